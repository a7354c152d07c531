//! The cost of a column that is scored within strata, each with its own mean or shares.

use super::multinomial::g_term;
use super::residuals::Residuals;
use super::{BinSums, Cost, cost};
use crate::Options;
use crate::count::{SumsLayout, Tally};

/// A bin gains either in each stratum apart, or once for what its rows have in common. The first
/// finds any effect, and the second needs far fewer rows for one that is the same throughout.
pub(crate) struct Stratified {
    layout: SumsLayout,
    varies: bool,
    /// For each stratum that has rows, where its sums start, and its means.
    baselines: Vec<(usize, Vec<f64>)>,
    plain: Box<dyn Cost>,
    residual: Option<Box<dyn Cost>>,
    /// The gain if the bins explained all that the strata leave.
    full_gain: f64,
}

impl Stratified {
    pub fn new(options: &Options, total: &[f64]) -> Self {
        let layout = SumsLayout::of(options);
        let (residuals, mut baselines) = (Residuals(layout), Vec::new());
        let (mut left, mut entropy) = (vec![0.0; residuals.width()], 0.0);
        for first in (1..=layout.strata).map(|stratum| stratum * layout.plain()) {
            let cell = &total[first..][..layout.plain()];
            if cell[0] > 0.0 {
                let means: Vec<f64> = layout.means(cell).collect();
                residuals.add_cell(cell, &means, &mut left);
                entropy -= layout
                    .totals(cell)
                    .iter()
                    .map(|&own| g_term(own, layout.weight(cell)))
                    .sum::<f64>();
                baselines.push((first, means));
            }
        }
        Self {
            layout,
            varies: options.varies,
            baselines,
            plain: cost(&Options { strata: 0, ..options.clone() }, total),
            residual: residuals.cost(options, total, &left),
            full_gain: if layout.classes.is_some() { entropy } else { left[3] },
        }
    }

    /// Plain sums that keep only what the strata leave of each cell's target.
    pub fn adjusted(&self, cells: &Tally, total: &[f64]) -> Tally {
        let (layout, residuals) = (self.layout, Residuals(self.layout));
        let mut adjusted = Tally::zeros(layout.plain(), 0);
        for cell in cells.iter() {
            let mut left = vec![0.0; residuals.width()];
            for (first, means) in &self.baselines {
                residuals.add_cell(&cell[*first..], means, &mut left);
            }
            for (index, mean) in layout.means(total).enumerate() {
                match layout.classes {
                    Some(_) => {
                        left[1 + index] += mean * layout.weight(cell) - left[layout.plain() + index]
                    }
                    None => left[2] += mean * cell[1],
                }
            }
            adjusted.push(&left[..layout.plain()]);
        }
        adjusted
    }

    fn measure(&self) -> &dyn Cost {
        self.residual.as_deref().unwrap_or(&*self.plain)
    }
}

impl Stratified {
    /// Calls `visit` with the residual sums of so many `bins`: for each stratum if the effect
    /// varies, and else once. It is not called if the strata leave nothing to explain.
    fn for_each_residual(
        &self,
        sums: BinSums,
        bins: usize,
        mut visit: impl FnMut(&dyn Cost, BinSums),
    ) {
        let Some(cost) = self.residual.as_deref().filter(|_| bins > 0) else { return };
        let residuals = Residuals(self.layout);
        let mut left = vec![0.0; residuals.width() * bins];
        for (first, means) in &self.baselines {
            residuals.add(sums.skip(*first), bins, means, &mut left);
            if self.varies {
                visit(cost, BinSums { values: &left, stride: bins });
                left.fill(0.0);
            }
        }
        if !self.varies {
            visit(cost, BinSums { values: &left, stride: bins });
        }
    }
}

impl Cost for Stratified {
    fn gains(&self, sums: BinSums, guarded: bool, out: &mut [f64]) {
        out.fill(0.0);
        let (bins, mut gains) = (out.len(), vec![0.0; out.len()]);
        self.for_each_residual(sums, bins, |cost, left| {
            cost.gains(left, guarded, &mut gains);
            for ((total, gain), &rows) in out.iter_mut().zip(&gains).zip(left.get(0, bins)) {
                *total += if rows > 0.0 { *gain } else { 0.0 };
            }
        });
    }

    fn table_gain(&self, sums: BinSums, bins: usize) -> f64 {
        let mut total = 0.0;
        self.for_each_residual(sums, bins, |cost, left| total += cost.table_gain(left, bins));
        total
    }

    fn most_evidence(&self, bin: &[f64]) -> f64 {
        self.plain.most_evidence(bin)
    }

    fn evidence(&self, gain: f64) -> f64 {
        self.measure().evidence(gain)
    }

    fn slope(&self, gain: f64) -> f64 {
        self.measure().slope(gain)
    }

    fn explained(&self, gain: f64) -> f64 {
        if self.full_gain > 0.0 { gain / self.full_gain } else { 0.0 }
    }

    /// Before it is known which cells hold rows, each bin is taken to meet each stratum.
    fn parameters(&self, bins: usize) -> f64 {
        let strata = self.baselines.len();
        self.plain.parameters(if self.varies { strata * bins } else { strata + bins - 1 })
    }

    fn parameters_of(&self, bins: &[&[f64]]) -> f64 {
        if !self.varies {
            return self.parameters(bins.len());
        }
        let cells =
            |bin: &&[f64]| self.baselines.iter().filter(|(first, _)| bin[*first] > 0.0).count();
        self.plain.parameters(bins.iter().map(cells).sum())
    }
}
