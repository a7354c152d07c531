//! Adds cuts at about equal frequencies, chosen among the edges of the cells that a search has
//! counted.

use crate::count::Tally;
use crate::target::CellSums;

/// The rows before each edge of `cells`.
fn ranks(cells: &Tally) -> Vec<f64> {
    let running =
        cells.iter().scan(0.0, |rows, cell| Some(*rows + cell.rows()).inspect(|&sum| *rows = sum));
    std::iter::once(0.0).chain(running).collect()
}

/// Adds to `edges`, which run from 0 to the number of `cells`, the edges nearest to the quantiles
/// for `bins` bins, coarsest first. No bin is left under `min_rows`, nor are there over `max_bins`.
pub(crate) fn subdivide(
    cells: &Tally,
    mut edges: Vec<usize>,
    bins: usize,
    min_rows: f64,
    max_bins: usize,
) -> Vec<usize> {
    let (ranks, last) = (ranks(cells), cells.len());
    let nearest = |part: usize| {
        let rank = ranks[last] * part as f64 / bins as f64;
        let above = ranks.partition_point(|&before| before < rank).max(1);
        // Beside a value that holds most rows, any cut is better than none.
        (above - usize::from(rank - ranks[above - 1] <= ranks[above] - rank)).clamp(1, last - 1)
    };
    let mut wanted: Vec<usize> = (1..last).collect();
    if last > bins {
        wanted = (1..bins).collect();
        wanted.sort_by_key(|part| std::cmp::Reverse(part.trailing_zeros()));
        wanted = wanted.into_iter().map(nearest).collect();
    }
    let chosen = edges.clone();
    for edge in wanted {
        let place = edges.partition_point(|&other| other < edge);
        // A cut right beside one that the target chose would only make a sliver.
        let is_clear = |other: usize| {
            let is_chosen = chosen[1..chosen.len() - 1].contains(&other);
            let least =
                if is_chosen { min_rows.max(0.5 * ranks[last] / bins as f64) } else { min_rows };
            (ranks[other] - ranks[edge]).abs() >= least
        };
        if edges.len() <= max_bins && is_clear(edges[place - 1]) && is_clear(edges[place]) {
            edges.insert(place, edge);
        }
    }
    edges
}
