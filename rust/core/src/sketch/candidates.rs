//! Which cuts the search may choose among.
//!
//! They are about evenly spaced in rank, denser in the tails, and on both sides of every heavily
//! repeated value. Each may move a little to a number with fewer digits.

use super::Run;
use super::ranks::Ranks;
use crate::Domain;
use crate::count::Span;

/// The smallest cell worth having in a tail: the score discounts bins under this size.
const TAIL_ROWS: f64 = 5.0;
/// Tail cells grow at least this fast towards the bulk.
const TAIL_GROWTH: f64 = 1.4;
/// How far a cut may move to lose digits, as a share of the cells beside it.
const LEEWAY: f64 = 0.25;

/// From how many rows on a value is heavily repeated, and gets a cell of its own.
pub(crate) fn heavy_rows(runs: &[Run], budget: usize) -> u64 {
    let rows: u64 = runs.iter().map(|run| run.rows).sum();
    (2 * rows).div_ceil(budget.min(256) as u64)
}

/// About `budget` increasing cuts: every gap if there are so few values, or else cuts around each
/// heavy run and even in rank over the others, denser in the tails.
pub(crate) fn candidates(domain: Domain, runs: &[Run], budget: usize) -> Vec<i128> {
    let Some((last, inner)) = runs.split_last() else { return Vec::new() };
    if runs.len() <= budget && runs.iter().all(|run| run.span.is_point()) {
        return inner.iter().map(|run| run.span.hi).collect();
    }
    let heavy = heavy_rows(runs, budget);
    let mut cuts = Vec::with_capacity(budget);
    for pair in runs.windows(2).filter(|pair| pair[0].rows.max(pair[1].rows) >= heavy) {
        cuts.push(pair[0].span.hi);
    }
    let light: u64 = runs.iter().map(|run| run.rows).filter(|&rows| rows < heavy).sum();
    let positions = positions(light as f64, budget.saturating_sub(cuts.len()).max(budget / 2));
    let mut ranks = Ranks::new(runs, heavy);
    for around in positions.windows(3).filter(|_| light > 1) {
        let leeway = LEEWAY * (around[1] - around[0]).min(around[2] - around[1]);
        let rows_below = |position: f64| (position.round() as u64).clamp(1, light - 1);
        let lo = ranks.key(rows_below(around[1] - leeway) - 1);
        let hi = ranks.key(rows_below(around[1] + leeway));
        cuts.push(domain.key(domain.shortest(lo, if hi > lo { hi - 1 } else { lo })));
    }
    cuts.sort_unstable();
    cuts.dedup();
    cuts.retain(|&cut| cut < last.span.hi);
    cuts
}

/// Zero, then how many of `rows` lie below each of `budget` cuts, then `rows`.
fn positions(rows: f64, budget: usize) -> Vec<f64> {
    let tail_rows = 2.0 * rows / budget as f64;
    let growth = TAIL_GROWTH.max((tail_rows / TAIL_ROWS).powf(8.0 / budget as f64));
    let tail = std::iter::successors(Some(TAIL_ROWS), |position| Some(position * growth));
    let tail: Vec<f64> =
        tail.take_while(|&position| position < tail_rows).take(budget / 8).collect();
    let edge = tail.last().copied().unwrap_or(0.0);
    let cells = budget - 2 * tail.len() + 1;
    let bulk = (1..cells).map(|cell| edge + (rows - 2.0 * edge) * cell as f64 / cells as f64);
    let lower = std::iter::once(0.0).chain(tail);
    lower.clone().chain(bulk).chain(lower.rev().map(|position| rows - position)).collect()
}

/// Edges, from 0 to the number of cells, that merge cells with these `rows` down to about `budget`.
pub(crate) fn thin(rows: impl Iterator<Item = u64>, budget: usize) -> Vec<usize> {
    let runs: Vec<Run> =
        rows.zip(0..).map(|(rows, index)| Run { span: Span::point(index), rows }).collect();
    let inner = candidates(Domain::Integer, &runs, budget).into_iter().map(|cut| cut as usize + 1);
    std::iter::once(0).chain(inner).chain([runs.len()]).collect()
}
