//! The statistics of bins as one list for each component, and the same bins in another order.
//!
//! A component is the event or the mean, or else each of more than two classes.

use crate::{Bins, Error, Result, ShrunkMeans};

/// Turns a list for each bin into a list for each component.
fn by_component(by_bin: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let components = by_bin.first().map_or(0, Vec::len);
    (0..components).map(|component| by_bin.iter().map(|bin| bin[component]).collect()).collect()
}

/// The list of a single component, if the target has that figure.
fn single(values: &[f64]) -> Vec<Vec<f64>> {
    Vec::from_iter((!values.is_empty()).then(|| values.to_vec()))
}

/// Puts the first items of a list for each bin in `order`, unless the list is empty.
fn reorder<T: Clone>(items: &mut [T], order: &[usize]) {
    if !items.is_empty() {
        let moved = Vec::from_iter(order.iter().map(|&bin| items[bin].clone()));
        items[..order.len()].clone_from_slice(&moved);
    }
}

impl Bins {
    /// Each bin's share of the weight of all rows.
    pub fn shares(&self) -> Vec<f64> {
        let rows = self.rows.iter().sum::<u64>() as f64;
        self.weights.iter().map(|weight| weight / rows).collect()
    }

    /// For each component, every bin's event rate, mean, or share of the class.
    pub fn means_by_component(&self) -> Vec<Vec<f64>> {
        if self.class_woe.is_empty() {
            return single(&self.means);
        }
        let mut shares = by_component(&self.class_weights);
        for class in &mut shares {
            class.iter_mut().zip(&self.weights).for_each(|(share, weight)| *share /= weight);
        }
        shares
    }

    /// For each component, every bin's weight of evidence.
    pub fn woe_by_component(&self) -> Vec<Vec<f64>> {
        if self.class_woe.is_empty() { single(&self.woe) } else { by_component(&self.class_woe) }
    }

    /// For each component, one `figure` of every bin's shrunken statistics, if there are any.
    pub fn shrunk_by_component(&self, figure: fn(&ShrunkMeans) -> &Vec<Vec<f64>>) -> Vec<Vec<f64>> {
        self.shrunk.as_ref().map_or_default(|shrunk| by_component(figure(shrunk)))
    }

    /// Puts the statistics of the first bins in `order`. The layout and the origin stay as they are.
    pub fn reorder_statistics(&mut self, order: &[usize]) -> Result<()> {
        if order.len() > self.rows.len() || order.iter().any(|&bin| bin >= order.len()) {
            return Err(Error::Mismatch("the order is not one of the bins"));
        }
        reorder(&mut self.rows, order);
        for figure in
            [&mut self.weights, &mut self.means, &mut self.deviations, &mut self.woe, &mut self.iv]
        {
            reorder(figure, order);
        }
        let shrunk = self.shrunk.iter_mut().flat_map(|shrunk| [&mut shrunk.means, &mut shrunk.woe]);
        let adjusted = self.conditional.iter_mut().map(|effect| &mut effect.adjusted);
        let plain = [&mut self.class_weights, &mut self.class_woe, &mut self.sums];
        plain.into_iter().chain(shrunk).chain(adjusted).for_each(|figure| reorder(figure, order));
        Ok(())
    }
}
