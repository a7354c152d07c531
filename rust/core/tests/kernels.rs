//! The counting kernels against naive counting, and the fold against any batching of the rows.

mod common;

use binsift_core::*;
use common::{batch, config, cuts, fit, uniform};
use proptest::prelude::*;

/// A column in one of the shapes that take different paths, and a target that steps and slopes.
fn table(rows: usize, shape: usize, seed: u64) -> (Vec<f64>, Vec<u16>) {
    let mut uniform = uniform(seed);
    let row = |_| {
        let u = uniform();
        let x = match (shape, uniform()) {
            (_, ..0.02) => f64::NAN,
            (0, _) => u - 0.4,
            (1, _) => (40.0 * (u - 0.5)).sinh(),
            (2, ..0.1) => -999.0,
            (2, _) => 1.7e9 + u,
            (3, ..0.4) => 0.123_456_789,
            (3, _) => u,
            (4, _) => (12.0 * u).exp().round(),
            (5, _) => (1030.0 * u).floor().sqrt(),
            (_, ..0.05) => f64::INFINITY.copysign(u - 0.5),
            _ => (1400.0 * (u - 0.5)).exp(),
        };
        (x, u16::from(u > 0.777 || uniform() < 0.3 * u))
    };
    (0..rows).map(row).unzip()
}

fn tables() -> impl Strategy<Value = (Vec<f64>, Vec<u16>)> {
    let rows = prop::sample::select(vec![300, 2000, 30_000, 140_000]);
    (rows, 0..7usize, any::<u64>()).prop_map(|(rows, shape, seed)| table(rows, shape, seed))
}

fn quantiles(domain: Domain, bins: usize) -> Plan {
    Plan::Fixed { domain, cuts: FixedCuts::Quantiles(bins) }
}

/// The rows of each class in each bin, with a last bin for any missing values.
fn count_naively(x: &[f64], y: &[u16], cuts: &[f64]) -> Vec<Vec<f64>> {
    let mut counts = vec![vec![0.0; 2]; cuts.len() + 1 + usize::from(x.iter().any(|x| x.is_nan()))];
    for (&x, &y) in x.iter().zip(y) {
        let bin = if x.is_nan() { cuts.len() + 1 } else { cuts.partition_point(|&cut| cut < x) };
        counts[bin][usize::from(y)] += 1.0;
    }
    counts
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn counts_equal_naive_counts((x, y) in tables(), bins in 1..600usize) {
        let fixed = |cuts| Plan::Fixed { domain: Domain::Float64, cuts };
        for plan in [Plan::Search(Domain::Float64), fixed(FixedCuts::Quantiles(bins)), fixed(FixedCuts::EqualWidth(bins))] {
            let options = Options { find_sentinels: false, ..Options::default() };
            let fitted = fit(plan, Task::BINARY, &options, &[batch(&x, &y)], 2);
            prop_assert_eq!(&fitted.class_weights, &count_naively(&x, &y, &cuts(&fitted)));
        }
    }

    #[test]
    fn quantiles_are_even_in_rank((x, y) in tables()) {
        let plan = quantiles(Domain::Float64, 4);
        let quartiles = cuts(&fit(plan, Task::BINARY, &Options::default(), &[batch(&x, &y)], 1));
        let mut sorted: Vec<f64> = x.into_iter().filter(|x| !x.is_nan()).collect();
        sorted.sort_by(f64::total_cmp);
        let share = |cut: f64| sorted.partition_point(|&x| x <= cut) as f64 / sorted.len() as f64;
        for quartile in [1, 2, 3].map(|part| sorted[part * (sorted.len() - 1) / 4]) {
            let is_at = |&cut: &f64| (share(cut) - share(quartile)).abs() < 0.005;
            prop_assert!(quartiles.iter().any(is_at), "{quartile} {quartiles:?}");
        }
    }

    #[test]
    fn batches_order_and_threads_do_not_matter((x, y) in tables(), parts in 2..40usize, sort: bool) {
        let mut rows: Vec<(f64, u16)> = x.iter().copied().zip(y.iter().copied()).rev().collect();
        if sort {
            rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        let (other_x, other_y): (Vec<f64>, Vec<u16>) = rows.into_iter().unzip();
        let size = x.len().div_ceil(parts);
        let batches: Vec<_> = other_x.chunks(size).zip(other_y.chunks(size)).map(|(x, y)| batch(x, y)).collect();
        for plan in [Plan::Search(Domain::Float64), quantiles(Domain::Float64, 500)] {
            let whole = fit(plan.clone(), Task::BINARY, &Options::default(), &[batch(&x, &y)], 1);
            let split = fit(plan, Task::BINARY, &Options::default(), &batches, 3);
            prop_assert_eq!((whole.layout, whole.class_weights, whole.score), (split.layout, split.class_weights, split.score));
        }
    }

    /// A short batch adds each key to the sketch by itself, and a long one through its windows.
    #[test]
    fn long_integer_columns_are_sketched_as_short_ones(seed: u64, bits in 12..64i32, center in -1.0..1.0f64) {
        let (x, _) = table(40_000, 0, seed);
        let x: Vec<i64> = x.iter().map(|x| (x * 2f64.powi(bits) + center * 2f64.powi(62)) as i64).collect();
        let layout = |size: usize| {
            let batches: Vec<_> = x.chunks(size).map(|x| (Values::I64(x).into(), Rows::new(x.len()))).collect();
            let plan = quantiles(Domain::Decimal, 500);
            let fitted = fit(plan, Task::ROWS_ONLY, &Options::default(), &batches, 1);
            (fitted.layout, fitted.rows)
        };
        prop_assert_eq!(layout(x.len()), layout(5000));
    }

    #[test]
    fn integer_sums_equal_naive_sums(
        rows in prop::collection::vec((any::<i64>(), 0..64u32, -9.0..9.0f64, any::<bool>()), 1..2000),
        offset in 0..20usize,
    ) {
        let x: Vec<i64> = rows.iter().map(|row| row.0 >> row.1).collect();
        let y: Vec<f64> = rows.iter().map(|row| row.2).collect();
        let mut bytes = vec![0u8; (offset + rows.len()).div_ceil(8)];
        for (bit, row) in (offset..).zip(&rows) {
            bytes[bit / 8] |= u8::from(row.3) << (bit % 8);
        }
        let validity = Some(Bits { bytes: &bytes, offset, len: rows.len() });
        let column = Column::from_iter([Chunk { values: Values::I64(&x), validity }]);
        let target = Rows { target: Some(Values::F64(&y).into()), ..Rows::new(x.len()) };
        let mut cuts: Vec<i64> = x.iter().copied().step_by(7).collect();
        cuts.sort_unstable();
        cuts.dedup();

        let given = FixedCuts::Given(cuts.iter().map(|&cut| Value::Int(cut.into())).collect());
        let plan = Plan::Fixed { domain: Domain::Integer, cuts: given };
        let fitted = fit(plan, Task::Continuous { center: 1.0, scale: 8.0 }, &Options::default(), &[(column, target)], 1);
        let mut bins = vec![Vec::new(); cuts.len() + 2];
        for (x, row) in x.iter().zip(&rows) {
            bins[if row.3 { cuts.partition_point(|cut| cut < x) } else { cuts.len() + 1 }].push(row.2);
        }
        prop_assert_eq!(fitted.rows.iter().sum::<u64>(), rows.len() as u64);
        for ((bin, &count), mean) in bins.iter().zip(&fitted.rows).zip(&fitted.means) {
            prop_assert_eq!(bin.len() as u64, count);
            prop_assert!(count == 0 || (bin.iter().sum::<f64>() / count as f64 - mean).abs() < 1e-12);
        }
    }
}

#[test]
fn a_batch_that_does_not_fit_is_refused() {
    let fold = Fold::new(vec![(
        Plan::Search(Domain::Integer),
        Target::new(Task::BINARY),
        Options::default(),
    )]);
    let (column, rows) = batch(&[1.0], &[0]);
    let scan = fold.scan(&[column], &rows, &Workers::new(1, &|| false));
    assert!(matches!(scan, Err(Error::Mismatch(_))));
}
