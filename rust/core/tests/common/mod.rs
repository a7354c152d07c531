//! What the tests share.

#![allow(dead_code, reason = "each test file uses a part")]

use binsift_core::*;
use proptest::test_runner::{Config, RngSeed};

/// Seeded, so that a failure repeats.
pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Seeded numbers that are uniform from 0 to 1.
pub fn uniform(mut state: u64) -> impl FnMut() -> f64 {
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// Options whose score is the plain criterion.
pub fn uncorrected(constraints: Constraints) -> Options {
    Options { search_cost: SearchCost::Off, find_sentinels: false, ..constraints.into() }
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-8 * expected.abs().max(1.0), "{actual} != {expected}");
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sum of squared distances from the mean.
pub fn squares(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum()
}

/// Minus twice the log-likelihood of zeros and ones at their observed rate.
pub fn deviance(values: &[f64]) -> f64 {
    let shares = [mean(values), 1.0 - mean(values)].into_iter().filter(|&share| share > 0.0);
    -2.0 * values.len() as f64 * shares.map(|share| share * share.ln()).sum::<f64>()
}

/// The AIC of a rate for each of `bins`, less that of one rate.
pub fn binary_aic(bins: &[Vec<f64>]) -> f64 {
    let within: f64 = bins.iter().map(|bin| deviance(bin)).sum();
    2.0 * (bins.len() - 1) as f64 + within - deviance(&bins.concat())
}

/// The BIC of a mean for each of `bins`, less that of one mean.
pub fn gaussian_bic(bins: &[Vec<f64>]) -> f64 {
    let (all, within) = (bins.concat(), bins.iter().map(|bin| squares(bin)).sum::<f64>());
    let rows = all.len() as f64;
    (bins.len() - 1) as f64 * rows.ln() + rows * (within / squares(&all)).ln()
}

/// Runs a fold over one column, which comes in these batches.
pub fn fit(
    plan: Plan,
    task: Task,
    options: &Options,
    batches: &[(Column, Rows)],
    threads: usize,
) -> Bins {
    let (mut fold, workers) = (
        Fold::new(vec![(plan, Target::new(task), options.clone())]),
        Workers::new(threads, &|| false),
    );
    while !fold.pending().is_empty() {
        let scans = batches
            .iter()
            .map(|(column, rows)| fold.scan(std::slice::from_ref(column), rows, &workers).unwrap());
        let scan = scans.reduce(|a, b| a.merge(b).unwrap()).unwrap();
        fold.advance(scan, &workers).unwrap();
    }
    match fold.finish()[0] {
        Outcome::Bins(fit) => Bins::clone(fit),
        other => unreachable!("{other:?} has no bins"),
    }
}

/// One batch of floats and their classes.
pub fn batch<'a>(x: &'a [f64], y: &'a [u16]) -> (Column<'a>, Rows<'a>) {
    (Values::F64(x).into(), Rows { target: Some(Values::U16(y).into()), ..Rows::new(x.len()) })
}

/// The cuts of a column of floats.
pub fn cuts(fit: &Bins) -> Vec<f64> {
    let BinLayout::Cuts { cuts, .. } = &fit.layout else { panic!("{:?} has no cuts", fit.layout) };
    cuts.iter()
        .map(|cut| if let Value::Float(cut) = *cut { cut } else { panic!("{cut:?}") })
        .collect()
}
