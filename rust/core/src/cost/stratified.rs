//! The cost of a column that is scored within strata, each with its own mean or shares.
//!
//! Each stratum's mean is taken out of the sums, and the ordinary cost scores the residuals.

use super::{Cost, Residuals, cost};
use crate::count::Tally;
use crate::options::Settings;
use crate::target::{BinSums, CellSums, SumsLayout};

/// A cost under which a bin gains either in each stratum apart, or once for what its rows have in
/// common. The first finds any effect, and the second needs far fewer rows for one that is the same
/// throughout.
pub(crate) struct Stratified {
    layout: SumsLayout,
    /// Whether a bin gains in each stratum apart.
    varies: bool,
    /// For each stratum that has rows, where its sums start, and its means.
    baselines: Vec<(usize, Vec<f64>)>,
    /// The cost without strata.
    plain: Box<dyn Cost>,
    /// The cost of the residuals, unless the strata leave nothing to explain.
    residual: Option<Box<dyn Cost>>,
    /// The gain if the bins explained all that the strata leave.
    full_gain: f64,
}

impl Stratified {
    pub fn new(settings: Settings, total: &[f64]) -> Self {
        let layout = settings.layout();
        let (residuals, mut baselines) = (Residuals(layout), Vec::new());
        let mut residual = vec![0.0; residuals.width()];
        for (stratum, cell) in layout.by_stratum(total).enumerate() {
            if cell.rows() > 0.0 {
                let means: Vec<f64> = layout.means(cell).collect();
                residuals.add_cell(cell, &means, &mut residual);
                baselines.push(((1 + stratum) * layout.stratum_width(), means));
            }
        }
        Self {
            layout,
            varies: settings.effect_varies,
            baselines,
            plain: cost(settings.without_strata(), total),
            residual: residuals.cost(&settings.target, total, &residual),
            full_gain: residuals.full_gain(total, &residual),
        }
    }

    /// Plain sums that keep only what the strata leave of each cell's target.
    pub fn adjusted(&self, cells: &Tally, total: &[f64]) -> Tally {
        let (layout, residuals) = (self.layout, Residuals(self.layout));
        let mut adjusted = Tally::zeros(layout.stratum_width(), 0);
        for cell in cells.iter() {
            let mut residual = vec![0.0; residuals.width()];
            for (first, means) in &self.baselines {
                residuals.add_cell(&cell[*first..], means, &mut residual);
            }
            residuals.recentre(&mut residual, cell, total);
            adjusted.push(&residual);
        }
        adjusted
    }

    /// The cost that turns gains into evidence.
    fn measure(&self) -> &dyn Cost {
        self.residual.as_deref().unwrap_or(&*self.plain)
    }

    /// Calls `visit` with the residual sums of `bins` bins: for each stratum if the effect varies,
    /// and else once. It is not called if the strata leave nothing to explain.
    fn for_each_residual(
        &self,
        sums: BinSums,
        bins: usize,
        mut visit: impl FnMut(&dyn Cost, BinSums),
    ) {
        let Some(cost) = self.residual.as_deref().filter(|_| bins > 0) else { return };
        let residuals = Residuals(self.layout);
        let mut residual = vec![0.0; residuals.width() * bins];
        for (first, means) in &self.baselines {
            residuals.add(sums.skip(*first), bins, means, &mut residual);
            if self.varies {
                visit(cost, BinSums { values: &residual, stride: bins });
                residual.fill(0.0);
            }
        }
        if !self.varies {
            visit(cost, BinSums { values: &residual, stride: bins });
        }
    }
}

impl Cost for Stratified {
    fn gains(&self, sums: BinSums, discounted: bool, out: &mut [f64]) {
        out.fill(0.0);
        let (bins, mut gains) = (out.len(), vec![0.0; out.len()]);
        self.for_each_residual(sums, bins, |cost, residual| {
            cost.gains(residual, discounted, &mut gains);
            for ((total, gain), &rows) in out.iter_mut().zip(&gains).zip(residual.rows(bins)) {
                *total += if rows > 0.0 { *gain } else { 0.0 };
            }
        });
    }

    fn table_gain(&self, sums: BinSums, bins: usize) -> f64 {
        let mut total = 0.0;
        self.for_each_residual(sums, bins, |cost, residual| {
            total += cost.table_gain(residual, bins)
        });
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
        let cells = |bin: &&[f64]| {
            self.baselines.iter().filter(|(first, _)| bin[*first..].rows() > 0.0).count()
        };
        self.plain.parameters(bins.iter().map(cells).sum())
    }
}
