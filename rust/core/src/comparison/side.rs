//! One set of rows in a column's bins, with intervals for its rates or means.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::count::{Shape, Tally};
use crate::fit::step;
use crate::search::Gaussian;
use crate::{Error, Fit, Options, Result};

/// The normal quantile of a 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// One set of rows in a column's bins.
pub struct Side {
    /// The statistics of the bins.
    pub fit: Fit,
    /// Whether the rows have a target. If not, only their number and weight mean anything.
    pub has_target: bool,
    pub(super) bins: Tally,
    /// The same rows in the finer bins that they were counted in.
    pub(super) fine: Tally,
    /// The rows of the unit that a row is in, on average.
    pub(super) unit_rows: f64,
    pub(super) shape: Shape,
    pub(super) values: usize,
    pub(super) ordered: bool,
}

/// Wilson's interval for a share of so many rows.
fn wilson(share: f64, rows: f64) -> [f64; 2] {
    let pull = Z * Z / rows;
    let half = (pull * (share * (1.0 - share) + pull / 4.0)).sqrt();
    let ends = [-half, half].map(|side| (share + pull / 2.0 + side) / (1.0 + pull));
    [ends[0].clamp(0.0, 1.0).min(share), ends[1].clamp(0.0, 1.0).max(share)]
}

/// Student's interval for a mean of so many rows, whose `deviation` divides by their number.
fn student(mean: f64, deviation: f64, rows: f64) -> [f64; 2] {
    let freedom = rows - 1.0 + 1e-12;
    let t = match StudentsT::new(0.0, 1.0, freedom) {
        // The library loses digits here, and the first term of the expansion is as good.
        _ if freedom > 1000.0 => Z + (Z * Z * Z + Z) / (4.0 * freedom),
        Ok(law) if freedom >= 1.0 => law.inverse_cdf(0.975),
        _ => f64::NAN,
    };
    [-t, t].map(|t| mean + t * deviation / freedom.sqrt())
}

impl Side {
    /// `sums` has bins of values, which merge between `edges` and may be `ordered`, and then all
    /// others. The unit that a row is in has so many rows, on average.
    pub fn new(
        options: &Options,
        sums: Vec<f64>,
        edges: &[usize],
        ordered: bool,
        has_target: bool,
        unit_rows: f64,
    ) -> Result<Self> {
        let shape = Shape::of(options);
        let fine = Tally::read(shape, sums)?;
        let Some(&aside) = edges.last().filter(|&&last| last <= fine.len() && edges.is_sorted())
        else {
            return Err(Error::Mismatch("the edges do not match the sums"));
        };
        let (bins, values) = (
            fine.between(&[edges, &Vec::from_iter(aside + 1..=fine.len())].concat()),
            edges.len() - 1,
        );
        let mut fit = Fit::of_sums(options, bins.clone().into_sums(), values, ordered, false)?;
        let total = bins.total();
        let varies = match shape.classes {
            Some(_) => shape.means(&total).all(|share| share < 1.0),
            None => Gaussian::moments(&total).1 > 0.0,
        };
        if !varies {
            (fit.explained, fit.iv) = (f64::NAN, vec![f64::NAN; fit.iv.len()]);
        }
        Ok(Self { fit, has_target, bins, fine, unit_rows, shape, values, ordered })
    }

    /// For each bin, its rows and its share. Then for the event or the mean, or else for each class:
    /// its value, the two ends of its 95% interval, and its lift. Without a target, those are NaN.
    pub fn figures(&self) -> Vec<Vec<f64>> {
        let (Self { fit, shape, .. }, rows) = (self, self.bins.total()[0]);
        let describe = |(number, bin): (usize, &[f64])| {
            let (mut figures, worth) = (vec![bin[0], fit.weights[number] / rows], shape.worth(bin));
            let means = fit
                .means
                .get(number)
                .map_or_else(|| shape.means(bin).collect(), |&mean| vec![mean]);
            for (mean, &overall) in means.into_iter().zip(&fit.overall) {
                let [low, high] = match shape.classes {
                    _ if mean.is_nan() => [mean; 2],
                    Some(_) => wilson(mean, worth),
                    None => student(mean, fit.deviations[number], worth),
                };
                let lift = if overall == 0.0 { f64::NAN } else { mean / overall };
                figures.extend(if self.has_target {
                    [mean, low, high, lift]
                } else {
                    [f64::NAN; 4]
                });
            }
            figures
        };
        self.bins.iter().enumerate().map(describe).collect()
    }

    /// The area under the ROC curve, with the bins ranked by `rates`.
    pub(super) fn auc(&self, rates: &[f64]) -> Option<f64> {
        let Fit { weights, means, .. } = &self.fit;
        let mut order: Vec<usize> = (0..rates.len()).filter(|&bin| weights[bin] > 0.0).collect();
        order.sort_by(|&a, &b| rates[a].total_cmp(&rates[b]));
        let (mut area, mut events, mut others) = (0.0, 0.0, 0.0);
        for tied in order.chunk_by(|&a, &b| step(rates[a], rates[b]) == 0.0) {
            let own: f64 = tied.iter().map(|&bin| weights[bin] * means[bin]).sum();
            let rest: f64 = tied.iter().map(|&bin| weights[bin] * (1.0 - means[bin])).sum();
            area += own * (others + rest / 2.0);
            (events, others) = (events + own, others + rest);
        }
        Some(area / (events * others)).filter(|auc| self.has_target && auc.is_finite())
    }
}
