//! Merging by likeness of the target: missing rows into a bin, and rare bins into a neighbour.

use crate::count::{Tally, add};
use crate::target::{CellSums, SumsLayout};

/// The candidate whose target is nearest to that of `cell`. Of equally near ones, the smallest,
/// then the first.
fn nearest<'a>(
    layout: SumsLayout,
    cell: &[f64],
    candidates: impl Iterator<Item = (usize, &'a [f64])> + Clone,
) -> Option<usize> {
    let occupied = candidates.filter(|(_, bin)| bin.rows() > 0.0);
    let least = occupied.clone().map(|(_, bin)| layout.distance(cell, bin)).reduce(f64::min)?;
    let tied =
        occupied.filter(|(_, bin)| layout.distance(cell, bin) <= least * (1.0 + 1e-9) + 1e-15);
    tied.min_by_key(|(_, bin)| bin.rows() as u64).map(|(index, _)| index)
}

/// The bin that `missing` rows would join, if there are any and a bin holds rows.
pub(crate) fn nearest_bin(layout: SumsLayout, bins: &Tally, missing: &[f64]) -> Option<usize> {
    let candidates = (0..bins.len()).map(|index| (index, bins.cell(index)));
    nearest(layout, missing, candidates.filter(|_| missing.rows() > 0.0))
}

/// The edges that are left once each bin under `min_rows`, the smallest first, has joined the
/// nearer of its neighbours.
pub(crate) fn merge_rare(layout: SumsLayout, cells: &Tally, min_rows: u64) -> Vec<usize> {
    let mut bins: Vec<Vec<f64>> = cells.iter().map(<[f64]>::to_vec).collect();
    let mut edges: Vec<usize> = (0..=cells.len()).collect();
    loop {
        let rare = (0..bins.len()).map(|bin| (bins[bin].rows() as u64, bin)).min();
        let Some((_, rare)) = rare.filter(|&(rows, _)| rows < min_rows) else { return edges };
        let beside = [rare.wrapping_sub(1), rare + 1].into_iter();
        let beside = beside.filter_map(|bin| Some((bin, &bins.get(bin)?[..])));
        let Some(neighbour) = nearest(layout, &bins[rare], beside) else { return edges };
        let upper = rare.max(neighbour);
        let sums = bins.remove(upper);
        add(&mut bins[upper - 1], &sums);
        edges.remove(upper);
    }
}
