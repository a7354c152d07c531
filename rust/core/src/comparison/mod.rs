//! The same bins on two sets of rows: whether their sizes and their effect hold.

mod side;

use crate::count::{Tally, dot};
use crate::fit::step;
use crate::search::{Gaussian, term};
use crate::{Error, INFORMATIVE, Result};
pub use side::Side;

/// The customary limits of the population stability index: a moderate shift, and a major one.
const MODERATE_SHIFT: f64 = 0.1;
const MAJOR_SHIFT: f64 = 0.25;
/// An effect is lost if less than this share of it is left,
const KEPT_SHARE: f64 = 0.5;
/// and that is so many standard errors short of all of it.
const LOST_ERRORS: f64 = 2.0;

/// What became of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is informative, and nothing shows that it has changed.
    Stable,
    /// Its rows have moved between bins.
    Shifted,
    /// Its effect is lost.
    Overfit,
    /// It had none to lose.
    NoSignal,
}

/// The test rows against the train rows.
pub struct Comparison {
    /// The population stability index.
    pub psi: f64,
    /// The same in the finer bins.
    pub psi_fine: f64,
    /// For two classes, the area under the ROC curve of the train rates, on train and on test.
    pub auc: [Option<f64>; 2],
    /// The slope of the test rows' effect on the train rows': one if all of it holds.
    pub retained: Option<f64>,
    /// Whether neighbouring bins, or any two if they have no order, rank alike on both sides.
    pub order_holds: Option<bool>,
    /// What became of the column.
    pub verdict: Verdict,
}

impl Comparison {
    /// `score` is the column's on the train rows.
    pub fn new(train: &Side, test: &Side, score: f64) -> Result<Self> {
        let form = |side: &Side| (side.bins.len(), side.fine.len(), side.shape.classes);
        if form(train) != form(test) {
            return Err(Error::Mismatch("the two sides have different bins"));
        }
        let shifts =
            [shift([train, test], |side| &side.bins), shift([train, test], |side| &side.fine)];
        let has_moved = |limit: f64| shifts.iter().any(|&(psi, is_sure)| is_sure && psi >= limit);
        let has_signal = score < INFORMATIVE;
        let retained = test.has_target.then(|| retained(train, test)).flatten();
        let is_lost = |(slope, error)| slope < KEPT_SHARE && slope < 1.0 - LOST_ERRORS * error;
        let verdict = if has_moved(MAJOR_SHIFT) {
            Verdict::Shifted
        } else if has_signal && retained.is_some_and(is_lost) {
            Verdict::Overfit
        } else if has_moved(MODERATE_SHIFT) {
            Verdict::Shifted
        } else if has_signal {
            Verdict::Stable
        } else {
            Verdict::NoSignal
        };
        let neutral = |&rate: &f64| if rate.is_nan() { train.fit.overall[0] } else { rate };
        let rates: Vec<f64> = train.fit.means.iter().map(neutral).collect();
        Ok(Self {
            psi: shifts[0].0,
            psi_fine: shifts[1].0,
            auc: [train, test]
                .map(|side| (side.shape.classes == Some(2)).then(|| side.auc(&rates))?),
            retained: retained.map(|(slope, _)| slope),
            order_holds: test.has_target.then(|| order_holds(train, test)).flatten(),
            verdict,
        })
    }
}

/// The population stability index, and whether the bins would be informative about the side.
fn shift(sides: [&Side; 2], bins: impl Fn(&Side) -> &Tally) -> (f64, bool) {
    let totals = sides.map(|side| side.bins.total());
    let rows = [totals[0][0], totals[1][0]];
    // A column may be constant within units, whatever their targets do.
    let worth = [0, 1]
        .map(|side| sides[side].shape.worth(&totals[side]).min(rows[side] / sides[side].unit_rows));
    let pairs = bins(sides[0]).iter().zip(bins(sides[1]).iter());
    let (mut psi, mut evidence, mut bins) = (0.0, 0.0, 0.0);
    for pair in pairs.map(<[&[f64]; 2]>::from) {
        let shares = [0, 1].map(|side| {
            sides[side].shape.weight(pair[side]) / sides[side].shape.weight(&totals[side])
        });
        if shares == [0.0; 2] {
            continue;
        }
        // An empty bin counts as half a row, unless the other side's share is less than that.
        let [a, b] = [0, 1].map(|side| match shares[side] {
            0.0 => shares[1 - side].min(0.5 / rows[side]),
            share => share,
        });
        psi += (a - b) * (a / b).ln();
        let both = dot(&shares, &worth) / (worth[0] + worth[1]);
        evidence += (0..2).map(|side| worth[side] * term(shares[side], both)).sum::<f64>();
        bins += 1.0;
    }
    (psi, 2.0 * (bins - 1.0) - evidence < INFORMATIVE)
}

/// The slope of the test means on the train means, and its standard error.
///
/// Classes go by their lift, so that a rarer event alone changes nothing. A bin then counts by about
/// the logarithm of its lift, as in the score; else a small bin of a rare class would dominate.
fn retained(train: &Side, test: &Side) -> Option<(f64, f64)> {
    let (shape, total) = (test.shape, test.bins.total());
    let (before, now) =
        (Vec::from_iter(shape.means(&train.bins.total())), Vec::from_iter(shape.means(&total)));
    let (fitted, bins): (Vec<&[f64]>, Vec<&[f64]>) =
        train.bins.iter().zip(test.bins.iter()).filter(|(a, b)| a[0] > 0.0 && b[0] > 0.0).unzip();
    let weights: Vec<f64> = bins.iter().map(|bin| shape.weight(bin)).collect();
    // Measures each bin from the mean over the test rows.
    let centred = |mut values: Vec<Vec<f64>>| {
        for index in 0..now.len() {
            let sum: f64 =
                values.iter().zip(&weights).map(|(own, weight)| own[index] * weight).sum();
            let mean = sum / weights.iter().sum::<f64>();
            values.iter_mut().for_each(|own| own[index] = step(mean, own[index]));
        }
        values
    };
    let is_classes = shape.classes.is_some();
    let lift = |(mean, &overall): (f64, &f64)| {
        if is_classes { mean / overall.max(f64::MIN_POSITIVE) } else { mean }
    };
    let effects = centred(
        fitted.iter().map(|bin| shape.means(bin).zip(&before).map(lift).collect()).collect(),
    );
    let damp = |&effect: &f64| if is_classes { effect.asinh() } else { effect };
    let probes = centred(effects.iter().map(|own| own.iter().map(damp).collect()).collect());
    let covariance = |a: &[f64], b: &[f64]| match shape.classes {
        Some(_) => {
            (0..now.len()).map(|c| now[c] * a[c] * b[c]).sum::<f64>() - dot(&now, a) * dot(&now, b)
        }
        None => a[0] * b[0],
    };
    let (mut found, mut expected, mut spread) = (0.0, 0.0, 0.0);
    for (((bin, weight), effect), probe) in bins.iter().zip(&weights).zip(&effects).zip(&probes) {
        found += dot(probe, shape.totals(bin));
        expected += weight * covariance(probe, effect);
        spread += weight * covariance(probe, probe);
    }
    let variance = if is_classes { 1.0 } else { Gaussian::moments(&total).1 };
    // The train means are no surer than their own rows make them.
    let doubt = shape.worth(&total).recip() + train.shape.worth(&train.bins.total()).recip();
    let error = (variance * spread * shape.weight(&total) * doubt).sqrt() / expected;
    (expected > 0.0).then_some((found / expected, error))
}

fn order_holds(train: &Side, test: &Side) -> Option<bool> {
    let pairs = train.fit.means.iter().zip(&test.fit.means).take(train.values);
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
