//! What the property tests share.

use binsift_core::*;
use proptest::test_runner::{Config, RngSeed};

/// Seeded, so that a failure repeats.
pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Runs a fold over one column, which comes in these batches.
pub fn fit(plan: Plan, options: &Options, batches: &[(Column, Rows)], threads: usize) -> Bins {
    let (mut fold, workers) =
        (Fold::new(vec![(plan, options.clone())]), Workers::new(threads, &|| false));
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
    let BinLayout::Cuts(cuts, _) = &fit.layout else { panic!("{:?} has no cuts", fit.layout) };
    cuts.iter()
        .map(|cut| if let Value::Float(cut) = *cut { cut } else { panic!("{cut:?}") })
        .collect()
}
