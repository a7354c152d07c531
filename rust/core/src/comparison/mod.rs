//! The same bins on a train and a test sample: whether their sizes and their effect hold.
//!
//! | file | job |
//! |---|---|
//! | `sample` | one set of rows in a column's bins, and its figures |
//! | `shift` | whether rows have moved between bins |
//! | `effects` | the target by bin in both samples, on one scale and with its noise |
//! | `retention` | how much of the train effect the test rows show |
//! | `change` | whether the test rows show an effect that the train rows lack |
//! | `verdict` | the one word that sums those up |
//! | `overall` | the target's rate or mean in both samples |
//! | `interval` | confidence intervals |

mod change;
mod effects;
mod interval;
mod overall;
mod retention;
mod sample;
mod shift;
mod verdict;

use crate::Result;
use crate::bins::step;
use effects::Effects;
pub use overall::OverallChange;
use retention::Retention;
pub use sample::{BinnedSample, Estimate};
use serde::{Deserialize, Serialize};
use shift::Shift;
pub use verdict::{TrainScore, Verdict};

/// How a column's test rows differ from its train rows.
#[derive(Serialize, Deserialize)]
pub struct Comparison {
    /// The population stability index.
    pub psi: f64,
    /// The population stability index in the finer bins that the rows were counted in.
    pub psi_fine: f64,
    /// For two classes, the area under the ROC curve of the train rates, on train and on test.
    pub auc: [Option<f64>; 2],
    /// The slope of the test rows' effect on the train rows': one if all of it holds.
    pub retained: Option<f64>,
    /// Whether neighbouring bins, or any two if they have no order, rank alike in both samples.
    pub order_holds: Option<bool>,
    /// What became of the column.
    pub verdict: Verdict,
}

impl Comparison {
    /// Compares the two samples of one column, which has this `score` on the train rows.
    pub fn new(train: &BinnedSample, test: &BinnedSample, score: TrainScore) -> Result<Self> {
        train.require_same_bins(test)?;
        let samples = [train, test];
        let shifts = Shift::in_bins_and_fine_bins(samples);
        let effects = Effects::new(samples, samples.map(|sample| &sample.bins));
        let retention = effects.as_ref().and_then(Retention::new);
        let neutral = |&rate: &f64| if rate.is_nan() { train.fit.overall[0] } else { rate };
        let rates: Vec<f64> = train.fit.means.iter().map(neutral).collect();
        Ok(Self {
            psi: shifts[0].psi,
            psi_fine: shifts[1].psi,
            auc: samples.map(|sample| sample.layout.task.event().and_then(|_| sample.auc(&rates))),
            retained: retention.as_ref().map(|retention| retention.slope),
            order_holds: test.has_target.then(|| order_holds(train, test)).flatten(),
            verdict: Verdict::new(samples, score, &shifts, retention.as_ref()),
        })
    }
}

/// Whether the bins of values rank alike in both samples; `None` if the test bins are all equal.
fn order_holds(train: &BinnedSample, test: &BinnedSample) -> Option<bool> {
    let pairs = train.fit.means.iter().zip(&test.fit.means).take(train.value_bins);
    let mut means: Vec<(f64, f64)> =
        pairs.map(|(&a, &b)| (a, b)).filter(|(a, b)| !(a + b).is_nan()).collect();
    if !train.ordered {
        means.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    }
    let agrees =
        |pair: &[(f64, f64)]| step(pair[0].0, pair[1].0) * step(pair[0].1, pair[1].1) >= 0.0;
    let has_order = means.windows(2).any(|pair| step(pair[0].1, pair[1].1) != 0.0);
    has_order.then(|| means.windows(2).all(agrees))
}
