//! Sums of what is left of the target once a baseline, such as each stratum's mean, is taken out.

use super::gaussian::Gaussian;
use super::{Cost, Multinomial, g_term};
use crate::count::add;
use crate::runtime::simd::vectorized;
use crate::target::{BinSums, CellSums, FIRST_CLASS, Moments, SumsLayout};
use crate::{Target, Task};

/// A baseline that leaves less than this share of the variance leaves only rounding.
const ROUNDING: f64 = 1e-11;

/// Turns plain sums of this layout into residual sums, which add up as plain sums do.
///
/// The residual sums of a continuous target are taken about the baseline's mean. Those of classes
/// are the plain sums, followed by the weight that the baseline expects of each class.
#[derive(Clone, Copy)]
pub(crate) struct Residuals(pub SumsLayout);

impl Residuals {
    /// The number of residual sums of a cell.
    pub fn width(self) -> usize {
        match self.0.task {
            Task::Classes(classes) => self.0.stratum_width() + classes.count(),
            Task::Continuous { .. } => self.0.stratum_width(),
        }
    }

    /// Adds the residual sums of `bins` bins to `out`, whose stride is `bins`. All of the bins have
    /// the same `baseline`: a mean, or a share for each class.
    pub fn add(self, sums: BinSums, bins: usize, baseline: &[f64], out: &mut [f64]) {
        let (layout, mean, plain_width) = (self.0, baseline[0], self.0.stratum_width());
        vectorized(
            #[inline(always)]
            || {
                for (position, out) in out.chunks_exact_mut(bins).enumerate() {
                    let before = |back: usize| sums.get(position - back, bins);
                    match layout.task {
                        Task::Classes(_) if position >= plain_width => {
                            let share = baseline[position - plain_width];
                            // Without weights, the rows are the weight.
                            let classes = FIRST_CLASS..FIRST_CLASS + baseline.len();
                            for part in if layout.weighted { classes } else { 0..1 } {
                                for (out, weight) in out.iter_mut().zip(sums.get(part, bins)) {
                                    *out += share * weight;
                                }
                            }
                        }
                        // After the rows, each three sums are a weight, a sum and squares.
                        Task::Continuous { .. } if position % 3 == 2 => {
                            for ((out, weight), sum) in out.iter_mut().zip(before(1)).zip(before(0))
                            {
                                *out += sum - mean * weight;
                            }
                        }
                        Task::Continuous { .. } if position % 3 == 0 && position > 0 => {
                            let moments = before(2).iter().zip(before(1)).zip(before(0));
                            for (out, ((&weight, &sum), &squares)) in out.iter_mut().zip(moments) {
                                *out += Moments { weight, sum, squares }.squares_about(mean);
                            }
                        }
                        Task::Classes(_) | Task::Continuous { .. } => add(out, before(0)),
                    }
                }
            },
        );
    }

    /// Adds the residual sums of one `cell` with this `baseline` to `out`.
    pub fn add_cell(self, cell: &[f64], baseline: &[f64], out: &mut [f64]) {
        self.add(BinSums::of_one(cell), 1, baseline, out);
    }

    /// Turns the `residual` sums of `cell` back into plain sums, whose means are those of `total`
    /// plus the mean residuals.
    pub fn recentre(self, residual: &mut Vec<f64>, cell: &[f64], total: &[f64]) {
        let (layout, plain_width) = (self.0, self.0.stratum_width());
        for (component, mean) in layout.means(total).enumerate() {
            residual[layout.totals_range().start + component] += match layout.task {
                Task::Classes(_) => mean * layout.weight(cell) - residual[plain_width + component],
                Task::Continuous { .. } => mean * cell.moments().weight,
            };
        }
        residual.truncate(plain_width);
    }

    /// The gain of bins that explain all that the strata of `total` leave, which is `residual`.
    pub fn full_gain(self, total: &[f64], residual: &[f64]) -> f64 {
        let layout = self.0;
        match layout.task {
            Task::Classes(_) => {
                let occupied = layout.by_stratum(total).filter(|stratum| stratum.rows() > 0.0);
                occupied.fold(0.0, |deviance, stratum| {
                    let term = |&class: &f64| g_term(class, layout.weight(stratum));
                    deviance - layout.totals(stratum).iter().map(term).sum::<f64>()
                })
            }
            Task::Continuous { .. } => residual.moments().squares,
        }
    }

    /// The cost of bins whose residual sums add up to `residual`. `None` if the baseline leaves
    /// nothing of the target, whose plain sums are `total`.
    pub fn cost(self, target: &Target, total: &[f64], residual: &[f64]) -> Option<Box<dyn Cost>> {
        match self.0.task {
            Task::Classes(_) => {
                Some(Box::new(Multinomial::new(self.0, residual).expecting(self.0.stratum_width())))
            }
            Task::Continuous { .. }
                if residual.moments().squares <= ROUNDING * total.moments().squares =>
            {
                None
            }
            Task::Continuous { .. } => Some(Box::new(Gaussian::new(target, residual))),
        }
    }
}
