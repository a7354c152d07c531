//! Merging by likeness of the target: missing rows into a bin, and rare bins into a neighbour.

use crate::Task;
use crate::count::{Tally, add};

/// How far apart the means of two non-empty bins are, or their shares of each class.
fn distance(task: Task, a: &[f64], b: &[f64]) -> f64 {
    let Task::Classes { count, .. } = task else { return (a[2] / a[1] - b[2] / b[1]).abs() };
    let (a, b) = (&a[1..=count], &b[1..=count]);
    let (of_a, of_b) = (a.iter().sum::<f64>(), b.iter().sum::<f64>());
    a.iter().zip(b).map(|(a, b)| (a / of_a - b / of_b).powi(2)).sum::<f64>().sqrt()
}

/// The candidate that is nearest to `own`. Of equally near ones, the smallest, then the first.
fn nearest<'a>(
    task: Task,
    own: &[f64],
    candidates: impl Iterator<Item = (usize, &'a [f64])> + Clone,
) -> Option<usize> {
    let occupied = candidates.filter(|(_, bin)| bin[0] > 0.0);
    let least = occupied.clone().map(|(_, bin)| distance(task, own, bin)).reduce(f64::min)?;
    let tied = occupied.filter(|(_, bin)| distance(task, own, bin) <= least * (1.0 + 1e-9) + 1e-15);
    tied.min_by_key(|(_, bin)| bin[0] as u64).map(|(index, _)| index)
}

/// The bin that `missing` rows would join, if there are any and a bin holds rows.
pub(crate) fn host(task: Task, bins: &Tally, missing: &[f64]) -> Option<usize> {
    let candidates = (0..bins.len()).map(|index| (index, bins.cell(index)));
    nearest(task, missing, candidates.filter(|_| missing[0] > 0.0))
}

/// The edges that are left once each bin under `min_rows`, the smallest first, has joined the
/// nearer of its neighbours.
pub(crate) fn merge_rare(task: Task, cells: &Tally, min_rows: u64) -> Vec<usize> {
    let mut bins: Vec<Vec<f64>> = cells.iter().map(<[f64]>::to_vec).collect();
    let mut edges: Vec<usize> = (0..=cells.len()).collect();
    loop {
        let rare = (0..bins.len()).map(|bin| (bins[bin][0] as u64, bin)).min();
        let Some((_, rare)) = rare.filter(|&(rows, _)| rows < min_rows) else { return edges };
        let beside = [rare.wrapping_sub(1), rare + 1].into_iter();
        let beside = beside.filter_map(|bin| Some((bin, &bins.get(bin)?[..])));
        let Some(neighbour) = nearest(task, &bins[rare], beside) else { return edges };
        let upper = rare.max(neighbour);
        let sums = bins.remove(upper);
        add(&mut bins[upper - 1], &sums);
        edges.remove(upper);
    }
}
