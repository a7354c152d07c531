//! Overdispersion: neighbouring cells that differ by more than independent rows would.
//!
//! Rows that repeat, or that come several to a customer, share their value and so their cell. That
//! shows in a column of many values even if nothing else in the table tells of it.

use crate::count::{Cells, Tally};
use crate::target::{CellSums, SumsLayout};

/// The fewest cells to judge from.
const FEWEST_CELLS: usize = 24;
/// Where each value is a cell and has more rows than this, the values may truly differ.
const FEW_ROWS: f64 = 12.0;
/// This many cells on each side give the variance of a row.
const WINDOW: usize = 8;
/// No cell's squared z-score counts for more than this many times the mean.
const OUTLYING: f64 = 12.0;
/// The estimate must exceed one by this many standard errors.
const ERRORS: f64 = 3.0;
/// A true effect that is merely rough shows this many times more dispersion in cells twice as wide.
const ROUGH: f64 = 1.3;
/// Excess dispersion under this share of the effect itself is put down to that effect's roughness.
const SLIGHT: f64 = 0.01;

/// Overdispersion that is beyond chance.
pub(crate) struct Dispersion {
    /// The variance between cells over that of independent rows.
    pub factor: f64,
    /// Whether the dispersion may well be a true effect that is not smooth.
    pub is_rough: bool,
}

impl Dispersion {
    /// The overdispersion of `cells`, away from the `edges` of their bins, which have this `score`.
    pub fn of(layout: SumsLayout, cells: &Cells, edges: &[usize], score: f64) -> Option<Self> {
        let tally =
            cells.tally.part(layout.scored().start..layout.scored().start + layout.stratum_width());
        let are_values = cells.spans.iter().all(|span| span.is_point());
        if are_values && tally.total().rows() > FEW_ROWS * cells.len() as f64 {
            return None;
        }
        let (factor, count) = mean_square(layout, &tally, edges)?;
        // Wilson and Hilferty's cube root. Successive terms share cells, which doubles the
        // variance.
        let variance = 4.0 / (9.0 * count as f64);
        if factor.cbrt() < 1.0 - variance + ERRORS * variance.sqrt() {
            return None;
        }
        let pairs: Vec<usize> = (0..cells.len()).step_by(2).chain([cells.len()]).collect();
        let wide = mean_square(layout, &tally.between(&pairs), &[]);
        let is_slight = (factor - 1.0) * (cells.len() as f64) < -SLIGHT * score;
        Some(Self {
            factor,
            is_rough: is_slight || wide.is_some_and(|(wide, _)| wide > ROUGH * factor),
        })
    }
}

/// The mean squared z-score of a cell's distance from the line through its neighbours, and the
/// number of cells behind that. Cells beside an edge are left out, as are the small ones in a tail.
fn mean_square(layout: SumsLayout, cells: &Tally, edges: &[usize]) -> Option<(f64, usize)> {
    let mut sizes: Vec<f64> = cells.iter().map(|cell| cell.rows()).collect();
    let small = *sizes.select_nth_unstable_by(cells.len() / 2, f64::total_cmp).1 / 2.0;
    let square = |middle: usize| {
        let [a, b, c] = [middle - 1, middle, middle + 1].map(|cell| cells.cell(cell));
        if a.rows().min(b.rows()).min(c.rows()) < small
            || edges.iter().any(|&e| e == middle || e == middle + 1)
        {
            return None;
        }
        let along = (a.rows() + b.rows()) / (a.rows() + 2.0 * b.rows() + c.rows());
        let means = layout.means(a).zip(layout.means(b)).zip(layout.means(c));
        let gap: f64 = means.map(|((a, b), c)| (b - a - along * (c - a)).powi(2)).sum();
        let parts = [(a, 1.0 - along), (b, 1.0), (c, along)];
        let noise: f64 =
            parts.iter().map(|(cell, part)| part * part / layout.effective_rows(cell)).sum();
        let window = cells.sum(middle.saturating_sub(WINDOW)..cells.len().min(middle + WINDOW + 1));
        let variance = layout.variance(&window);
        (variance > 0.0).then(|| gap / (noise * variance))
    };
    let squares: Vec<f64> = (1..cells.len().saturating_sub(1)).filter_map(square).collect();
    let capped = |mean: f64, _| {
        squares.iter().map(|square| square.min(OUTLYING * mean)).sum::<f64>() / squares.len() as f64
    };
    (squares.len() >= FEWEST_CELLS).then(|| ((0..8).fold(1.0, capped), squares.len()))
}
