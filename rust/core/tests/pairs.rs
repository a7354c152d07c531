//! The statistics of pairs of columns, against computing them from the rows.

mod common;

use binsift_core::*;
use common::{assert_close, mean, squares, uniform};

const ROWS: usize = 400;
/// The bins of each coded column. The last bin of the first two holds their missing rows.
const BINS: [usize; 3] = [4, 3, 2];
const VALUE_BINS: [usize; 3] = [3, 2, 2];
const EVERY: LiftLimits =
    LiftLimits { min_lift: 0.0, min_count: 0.0, max_p: 1.0, corrected: false };

/// Three coded columns and two numbers, all related. The first number has gaps.
struct Table {
    codes: [Vec<u8>; 3],
    numbers: [Vec<f64>; 2],
}

impl Table {
    fn new() -> Self {
        let mut random = uniform(3);
        let common: Vec<f64> = (0..ROWS).map(|_| random()).collect();
        let mut related = || Vec::from_iter(common.iter().map(|value| (value + random()) / 2.0));
        let codes = BINS.map(|bins| related().iter().map(|x| (x * bins as f64) as u8).collect());
        let mut numbers = [related(), related()];
        numbers[0].iter_mut().step_by(7).for_each(|value| *value = f64::NAN);
        Self { codes, numbers }
    }

    /// The sums of two batches, merged.
    fn sums(&self) -> PairSums {
        let [first, second] = [0..150, 150..ROWS].map(|rows| {
            let coded = |c: usize| CodedColumn {
                codes: &self.codes[c][rows.clone()],
                bins: BINS[c],
                value_bins: VALUE_BINS[c],
            };
            let scaled = |n: usize| ScaledColumn {
                column: Values::F64(&self.numbers[n][rows.clone()]).into(),
                center: 0.4,
                scale: 0.5,
                has_gaps: n == 0,
            };
            let table = CodedTable::new(rows.len(), [0, 1, 2].map(coded).into(), None).unwrap();
            table.pair_sums(&[0, 1].map(scaled), &workers()).unwrap()
        });
        first.merge(&second).unwrap()
    }

    /// A coded column as numbers, with NaN where it is missing.
    fn values(&self, column: usize) -> Vec<f64> {
        let value = |&code: &u8| {
            if usize::from(code) < VALUE_BINS[column] { code.into() } else { f64::NAN }
        };
        self.codes[column].iter().map(value).collect()
    }
}

fn workers() -> Workers<'static> {
    Workers::new(1, &|| false)
}

/// The rows in which both have a value.
fn complete(x: &[f64], y: &[f64]) -> (Vec<f64>, Vec<f64>) {
    x.iter().zip(y).filter(|(x, y)| !x.is_nan() && !y.is_nan()).unzip()
}

fn pearson(x: &[f64], y: &[f64]) -> f64 {
    let (x_mean, y_mean) = (mean(x), mean(y));
    let products: f64 = x.iter().zip(y).map(|(x, y)| (x - x_mean) * (y - y_mean)).sum();
    products / (squares(x) * squares(y)).sqrt()
}

fn indicator(values: &[f64], level: usize) -> Vec<f64> {
    values.iter().map(|&x| if x.is_nan() { x } else { f64::from(x == level as f64) }).collect()
}

/// The sum of squares of `y` between three levels of `x`.
fn between(x: &[f64], y: &[f64]) -> f64 {
    let group =
        |level| Vec::from_iter((0..x.len()).filter(|&row| x[row] == level).map(|row| y[row]));
    squares(y) - [0.0, 1.0, 2.0].map(|level| squares(&group(level))).iter().sum::<f64>()
}

#[test]
fn associations_use_the_rows_that_have_both_values() {
    let table = Table::new();
    let is_number = [false, true, false, true, false];
    let columns = [
        table.values(0),
        table.numbers[0].clone(),
        table.values(1),
        table.numbers[1].clone(),
        table.values(2),
    ];
    let measured = table.sums().associations(&is_number, &workers()).unwrap();
    for (a, b) in (0..5).flat_map(|a| (0..5).map(move |b| (a, b))).filter(|(a, b)| a != b) {
        let (x, y) = complete(&columns[a], &columns[b]);
        let eta = |x: &[f64], y: &[f64]| (between(x, y) / squares(y)).sqrt();
        // Against a column of two levels, Cramér's V is the correlation ratio of its indicator.
        let expected = match (is_number[a], is_number[b]) {
            (true, true) => pearson(&x, &y),
            (true, false) => eta(&y, &x),
            (false, false) if b == 0 => eta(&y, &x),
            (false, _) => eta(&x, &y),
        };
        let freedom = if a == 0 || b == 0 { 2.0 } else { 1.0 };
        assert_close(measured.values[5 * a + b], expected);
        assert_close(measured.rows[5 * a + b], x.len() as f64);
        assert_close(measured.chance[5 * a + b], (freedom / (x.len() - 1) as f64).sqrt());
    }
}

#[test]
fn correlations_take_a_missing_value_as_the_mean() {
    let table = Table::new();
    // Of the first column, only the commoner of the two levels beside its pool.
    let pooled = PooledItems { pools: &[Some(2), None, None], max_bins: 1, min_share: 0.01 };
    let Correlations { items, matrix } = table.sums().correlations(pooled, &workers()).unwrap();
    assert_eq!(items, [1, 4, 5, 7, 8, 9, 10]);
    let bins =
        [(0, 1), (1, 0), (1, 1), (2, 0), (2, 1)].map(|(c, bin)| indicator(&table.values(c), bin));
    let filled = |values: &Vec<f64>| {
        let mean = mean(&complete(values, values).0);
        Vec::from_iter(values.iter().map(|&x| if x.is_nan() { mean } else { x }))
    };
    let variables = Vec::from_iter(bins.iter().chain(&table.numbers).map(filled));
    for (cell, &correlation) in matrix.iter().enumerate() {
        assert_close(correlation, pearson(&variables[cell / 7], &variables[cell % 7]));
    }
}

/// Fisher's one-sided p-value, from the chance of every possible count.
fn fisher(rows: usize, first: usize, second: usize, both: usize) -> f64 {
    let ln_factorial = |n: usize| (1..=n).map(|i| (i as f64).ln()).sum::<f64>();
    let ln_choose = |n, k| ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k);
    let chance =
        |k| ln_choose(first, k) + ln_choose(rows - first, second - k) - ln_choose(rows, second);
    (both..=first.min(second)).map(|k| chance(k).exp()).sum()
}

#[test]
fn lifts_agree_with_counting_and_fishers_test() {
    let table = Table::new();
    let sums = table.sums();
    let lifts = sums.lifts(EVERY, &workers()).unwrap();
    assert_eq!((lifts.len(), sums.lift_tests()), (25, 25));
    assert!(lifts.is_sorted_by(|a, b| a.lift >= b.lift));
    let items = Vec::from_iter((0..3).flat_map(|c| (0..BINS[c]).map(move |bin| (c, bin))));
    for pair in &lifts {
        let sides = pair.items.map(|item| items[item]);
        let code = |column: usize, row: usize| usize::from(table.codes[column][row]);
        let count = |rows: &[usize], sides: &[(usize, usize)]| {
            rows.iter().filter(|&&row| sides.iter().all(|&(c, bin)| code(c, row) == bin)).count()
        };
        let counts =
            |rows: &[usize]| [&sides[..1], &sides[1..], &sides].map(|sides| count(rows, sides));
        let mut rows = Vec::from_iter(0..ROWS);
        let [first, second, both] = counts(&rows);
        assert_eq!(pair.count, both as f64);
        assert_close(pair.lift, (both * ROWS) as f64 / (first * second) as f64);
        for (c, _) in sides.into_iter().filter(|&(c, bin)| bin < VALUE_BINS[c]) {
            rows.retain(|&row| code(c, row) < VALUE_BINS[c]);
        }
        let [first, second, both] = counts(&rows);
        assert_close(pair.p_value / fisher(rows.len(), first, second, both), 1.0);
    }
    let limits = LiftLimits { min_lift: 1.2, min_count: 30.0, max_p: 0.05, corrected: true };
    let passes =
        |pair: &&Lift| pair.lift >= 1.2 && pair.count >= 30.0 && 25.0 * pair.p_value <= 0.05;
    let listed =
        Vec::from_iter(sums.lifts(limits, &workers()).unwrap().iter().map(|pair| pair.items));
    assert!(!listed.is_empty());
    assert_eq!(listed, Vec::from_iter(lifts.iter().filter(passes).map(|pair| pair.items)));
}

#[test]
fn huge_tables_get_the_limits_of_fishers_test() {
    let p_value = |frequency: [f64; 4]| {
        let coded = |codes| CodedColumn { codes, bins: 2, value_bins: 2 };
        let columns = vec![coded(&[0, 0, 1, 1]), coded(&[0, 1, 0, 1])];
        let table = CodedTable::new(4, columns, Some(&frequency)).unwrap();
        let lifts = table.pair_sums(&[], &workers()).unwrap().lifts(EVERY, &workers()).unwrap();
        lifts.iter().find(|pair| pair.items == [0, 2]).unwrap().p_value
    };
    // Three standard deviations above the mean, once continuity is allowed for.
    let (more, fewer) = (1e10 + 150_000.0, 1e10 - 150_000.0);
    assert!((p_value([more, fewer, fewer, more]) / 0.001_349_9 - 1.0).abs() < 1e-4);
    // Ten rows of a rare level, each of which has the other level with a chance of a half.
    for (both, ways) in [(0.0, 1024.0), (2.0, 1013.0), (8.0, 56.0), (10.0, 1.0)] {
        assert_close(p_value([both, 10.0 - both, 1e10 - both, 1e10 - 10.0 + both]), ways / 1024.0);
    }
}
