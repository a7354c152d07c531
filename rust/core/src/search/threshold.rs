//! Sharp thresholds that fall inside a cell, and would leave it as a sliver bin.
//!
//! A cell beside a cut is suspect if its target lies apart from both its sides while each side is
//! level. The fold then counts it in fine cells, of which the few around the best split are kept.

use std::ops::Range;

use super::Scorer;
use crate::count::{Cells, Tally, add};
use crate::sketch::thin;

/// How many cells on each side show the target's level near a cell.
const WINDOW: usize = 8;
/// The evidence for a jump large enough that its place within a cell can be told.
const JUMP: f64 = 30.0;
/// How many times the jump must outweigh the unevenness of its sides. On a straight slope it is 5.
const STEEPNESS: f64 = 25.0;
/// Even pieces that a suspect cell keeps, so that a narrow band inside it can be found too.
const PIECES: usize = 8;

/// Measures, as evidence, how much the target differs between two stretches of cells.
struct Contrast<'a> {
    scorer: &'a Scorer<'a>,
    cells: &'a Tally,
    slope: f64,
}

impl Contrast<'_> {
    /// The evidence that the cells `a` differ from the cells `b`.
    fn between(&self, a: Range<usize>, b: Range<usize>) -> f64 {
        let (mut a, b) = (self.cells.sum(a), self.cells.sum(b));
        let gain = |bin: &[f64]| self.scorer.cost.gain(bin, false);
        let apart = gain(&a) + gain(&b);
        add(&mut a, &b);
        self.slope * (apart - gain(&a))
    }

    /// The evidence that the two halves of `cells` differ.
    fn within(&self, cells: Range<usize>) -> f64 {
        let middle = cells.start.midpoint(cells.end);
        self.between(cells.start..middle, middle..cells.end)
    }

    /// Whether `cell` stands apart from both its sides, while each side is level. On a smooth
    /// slope the sides are not.
    fn is_sharp(&self, cell: usize, window: Range<usize>) -> bool {
        let (left, right) = (window.start..cell, cell + 1..window.end);
        let sides = [&left, &right].into_iter().filter(|side| !side.is_empty());
        let apart = sides
            .map(|side| self.between(side.clone(), cell..cell + 1))
            .reduce(f64::min)
            .unwrap_or(0.0);
        let chance = self.scorer.cost.parameters(2) - self.scorer.cost.parameters(1);
        let uneven = self.within(left.clone()) + self.within(right.clone()) - 2.0 * (chance - 1.0);
        // Short sides look level by luck more often.
        let caution = (2 * WINDOW) as f64 / (window.len() - 1) as f64;
        apart > chance + 3.0
            && apart.max(self.between(left, right))
                > chance + caution * (JUMP + STEEPNESS * uneven.max(0.0))
    }
}

/// The cells beside the chosen `edges` that seem to hide a threshold, in order.
pub(crate) fn cells_hiding_thresholds(
    scorer: &Scorer,
    cells: &Cells,
    edges: &[usize],
) -> Vec<usize> {
    let slope = scorer.cost.slope(scorer.gain(&cells.tally.between(edges), false));
    let contrast = Contrast { scorer, cells: &cells.tally, slope };
    let mut beside: Vec<usize> =
        edges[1..edges.len() - 1].iter().flat_map(|&edge| [edge - 1, edge]).collect();
    beside.dedup();
    beside.retain(|&cell| {
        let wide = cell.saturating_sub(WINDOW)..cells.len().min(cell + 1 + WINDOW);
        // A second threshold nearby must not make this one's side look uneven.
        let before = edges.iter().rfind(|&&edge| edge < cell).map_or(0, |&edge| edge);
        let after = edges.iter().find(|&&edge| edge > cell + 1).map_or(cells.len(), |&edge| edge);
        let clipped = wide.start.max(before)..wide.end.min(after);
        let is_clipped = clipped != wide && clipped.start + 3 <= cell && cell + 3 < clipped.end;
        !cells.spans[cell].is_point()
            && (contrast.is_sharp(cell, wide) || is_clipped && contrast.is_sharp(cell, clipped))
    });
    beside
}

/// Reduces `fine`, the fine cells within `cell`, to the few that are worth being candidates.
pub(crate) fn sharpen(scorer: &Scorer, cells: &Tally, cell: usize, fine: &Cells) -> Cells {
    let mut left = cells.sum(cell.saturating_sub(1)..cell);
    let all = cells.sum(cell.saturating_sub(1)..cells.len().min(cell + 2));
    let (mut best, mut split, mut right) = (f64::NEG_INFINITY, 0, all.clone());
    for edge in 0..=fine.len() {
        right.iter_mut().zip(&all).zip(&left).for_each(|((right, all), left)| *right = all - left);
        let gain = scorer.cost.gain(&left, false) + scorer.cost.gain(&right, false);
        if gain * (1.0 - 1e-12) > best {
            (best, split) = (gain, edge);
        }
        if edge < fine.len() {
            add(&mut left, fine.tally.cell(edge));
        }
    }
    // The threshold may still lie inside a neighbour of the best split: keep both whole.
    let mut edges = thin(fine.runs().map(|run| run.rows), PIECES);
    edges.extend(split.saturating_sub(1)..=fine.len().min(split + 1));
    edges.sort_unstable();
    edges.dedup();
    fine.between(&edges)
}
