//! The binary and the Gaussian search, under trends and other constraints, against brute force.

mod common;

use binsift_core::*;
use common::*;
use proptest::prelude::*;

/// The target's values at each value 0, 1, ... of a column.
type Cells = Vec<Vec<f64>>;

/// Cells of 3 to 14 rows, whose means follow a noisy slope and bend.
fn cells(count: usize, seed: u64, is_binary: bool) -> Cells {
    let mut uniform = uniform(seed);
    let (slope, bend) = (uniform() - 0.5, uniform() - 0.5);
    let cell = |number: usize| {
        let place = 2.0 * number as f64 / count as f64 - 1.0;
        let mean = 0.2 + 0.6 * uniform() + slope * place + bend * (place * place - 0.5);
        let rows = 3 + (12.0 * uniform()) as usize;
        let row = |_| {
            if is_binary {
                f64::from(uniform() < mean)
            } else {
                1e3 + 7.0 * (mean + 0.3 * uniform())
            }
        };
        (0..rows).map(row).collect()
    };
    let mut cells: Cells = (0..count).map(cell).collect();
    if is_binary {
        cells[0].extend([0.0, 1.0]);
    }
    cells
}

/// The column and the target of `cells`.
fn rows(cells: &Cells) -> (Vec<f64>, Vec<f64>) {
    cells.iter().zip(0..).flat_map(|(cell, x)| cell.iter().map(move |&y| (f64::from(x), y))).unzip()
}

/// The bins that are left if each cell that `is_cut` ends one.
fn merged(cells: &Cells, is_cut: impl Fn(usize) -> bool) -> Cells {
    let mut bins = vec![Vec::new()];
    for (number, cell) in cells.iter().enumerate() {
        bins.last_mut().unwrap().extend(cell);
        bins.extend((number + 1 < cells.len() && is_cut(number)).then(Vec::new));
    }
    bins
}

fn obeys(bins: &Cells, constraints: &Constraints) -> bool {
    let steps = Vec::from_iter(bins.windows(2).map(|pair| mean(&pair[1]) - mean(&pair[0])));
    let goes = |steps: &[f64], sign: f64| steps.iter().all(|step| sign * step > -1e-9);
    let turns = |sign: f64| {
        (0..=steps.len()).any(|at| goes(&steps[..at], sign) && goes(&steps[at..], -sign))
    };
    let keeps_trend = match constraints.monotonic {
        None => true,
        Some(Monotonic::Increasing) => goes(&steps, 1.0),
        Some(Monotonic::Decreasing) => goes(&steps, -1.0),
        Some(Monotonic::Either) => goes(&steps, 1.0) || goes(&steps, -1.0),
        Some(Monotonic::Peak) => turns(1.0),
        Some(Monotonic::Valley) => turns(-1.0),
        Some(Monotonic::Auto) => unreachable!("it is no constraint but a choice"),
    };
    let BinSize::Rows(min_rows) = constraints.min_bin_size else { unreachable!() };
    let has_events = |bin: &Vec<f64>| bin.iter().sum::<f64>() >= constraints.min_events as f64;
    keeps_trend
        && steps.iter().all(|step| step.abs() >= constraints.min_rate_gap)
        && (constraints.min_bins..=constraints.max_bins).contains(&bins.len())
        && (bins.len() == 1 || bins.iter().all(|bin| bin.len() as u64 >= min_rows))
        && bins.iter().all(has_events)
}

/// Checks that `fitted` is as good as the best of all ways to cut `cells`. `score` takes a test for
/// the cuts, and gives `None` if they are not allowed.
fn assert_is_best(
    fitted: Result<Bins>,
    cells: &Cells,
    score: impl Fn(&dyn Fn(usize) -> bool) -> Option<f64>,
) {
    let scores =
        (0..1 << (cells.len() - 1)).filter_map(|mask: usize| score(&|cell| mask >> cell & 1 == 1));
    let Some(least) = scores.reduce(f64::min) else {
        return assert!(matches!(fitted, Err(Error::Conflict(_))), "{fitted:?}");
    };
    let fitted = fitted.unwrap();
    let cuts = cuts(&fitted);
    assert_close(
        score(&|cell| cuts.contains(&(cell as f64))).expect("the cuts are allowed"),
        least,
    );
    assert_close(fitted.score, least);
}

fn constraints() -> impl Strategy<Value = Constraints> {
    use Monotonic::*;
    let trend = prop::option::weighted(
        0.8,
        prop::sample::select(&[Increasing, Decreasing, Either, Peak, Valley]),
    );
    let gap = prop::sample::select(&[0.0, 0.0, 0.070_123, 0.210_987]);
    (trend, gap, 1..5usize, 0..8usize, 1..20u64).prop_map(
        |(monotonic, min_rate_gap, min_bins, extra, rows)| Constraints {
            monotonic,
            min_rate_gap,
            min_bins,
            max_bins: min_bins + extra,
            min_bin_size: BinSize::Rows(rows),
            ..Constraints::default()
        },
    )
}

fn check_gaussian(cells: &Cells, constraints: Constraints) {
    let (x, y) = rows(cells);
    let fitted = bin_column(
        ColumnValues::Floats(&x),
        TargetValues::Continuous(&y),
        &uncorrected(constraints),
    );
    assert_is_best(fitted, cells, |is_cut| {
        let bins = merged(cells, is_cut);
        obeys(&bins, &constraints).then(|| gaussian_bic(&bins))
    });
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn binary_bins_are_the_best_allowed(
        count in 2..11usize,
        seed: u64,
        constraints in constraints(),
        min_events in prop::sample::select(&[0, 0, 0, 4]),
    ) {
        let (cells, constraints) = (cells(count, seed, true), Constraints { min_events, ..constraints });
        let (x, y) = rows(&cells);
        let y = Vec::from_iter(y.iter().map(|&y| y == 1.0));
        let options = uncorrected(constraints);
        let fitted = bin_column(ColumnValues::Floats(&x), TargetValues::Binary(&y), &options);
        assert_is_best(fitted, &cells, |is_cut| {
            let bins = merged(&cells, is_cut);
            obeys(&bins, &constraints).then(|| binary_aic(&bins))
        });
    }

    #[test]
    fn gaussian_bins_are_the_best_allowed(count in 2..11usize, seed: u64, constraints in constraints()) {
        let min_rate_gap = 7.0 * constraints.min_rate_gap;
        check_gaussian(&cells(count, seed, false), Constraints { min_rate_gap, ..constraints });
    }
}

/// The table of a monotone search holds its numbers of bins in vectors of eight.
#[test]
fn a_trend_may_have_more_than_eight_bins() {
    for seed in 0..6 {
        let mut cells = cells(13, seed, false);
        for (cell, number) in cells.iter_mut().zip(0..) {
            let rise = if number == 3 + seed { -8.0 } else { 0.0 } + 4.0 * number as f64;
            cell.iter_mut().for_each(|y| *y += rise);
        }
        let (monotonic, min_bin_size) = (Some(Monotonic::Increasing), BinSize::Rows(1));
        check_gaussian(
            &cells,
            Constraints { monotonic, min_bin_size, min_bins: 9, ..Constraints::default() },
        );
    }
}

#[test]
fn validated_bins_rise_on_both_sets_of_rows() {
    let (monotonic, min_bin_size) = (Some(Monotonic::Increasing), BinSize::Rows(1));
    let constraints =
        Constraints { monotonic, min_bin_size, validate: true, ..Constraints::default() };
    let (task, workers) =
        (Task::Continuous { center: 1e3, scale: 4.0 }, Workers::new(1, &|| false));
    for seed in 0..200 {
        let (train, held_out) = (cells(9, seed, false), cells(9, seed + 1000, false));
        let plan = Plan::Search(Domain::Float64);
        let mut fold = Fold::new(vec![(plan, Target::new(task), uncorrected(constraints))]);
        while !fold.pending().is_empty() {
            let validates = !fold.validating().is_empty();
            let (x, y) = rows(if validates { &held_out } else { &train });
            let cell_numbers = Vec::from_iter(x.iter().map(|&x| x as u8));
            let column = if validates { Values::U8(&cell_numbers) } else { Values::F64(&x) };
            let rows = Rows { target: Some(Values::F64(&y).into()), ..Rows::new(y.len()) };
            fold.advance(fold.scan(&[column.into()], &rows, &workers).unwrap(), &workers).unwrap();
        }
        let Outcome::Bins(fitted) = fold.finish()[0].clone() else { panic!("one bin is allowed") };
        assert_is_best(Ok(*fitted), &train, |is_cut| {
            let bins = [&train, &held_out].map(|cells| merged(cells, is_cut));
            bins.iter().all(|bins| obeys(bins, &constraints)).then(|| gaussian_bic(&bins[0]))
        });
    }
}

/// Without limits on the bins, the rising ones of the greatest information value are the steps of
/// isotonic regression. That serves where the cells are too many for brute force.
#[test]
fn many_rising_bins_of_the_greatest_information_value_are_isotonic() {
    for seed in 0..10 {
        let mut uniform = uniform(seed);
        let cell = |number: u32| {
            let events = 1 + number + (15.0 * uniform()) as u32;
            Vec::from_iter((0..60).map(|row| f64::from(row < events)))
        };
        let (cells, mut steps): (Cells, Cells) = ((0..40).map(cell).collect(), Vec::new());
        for mut step in cells.iter().cloned() {
            while let Some(before) = steps.pop_if(|before| mean(before) >= mean(&step) - 1e-12) {
                step.extend(before);
            }
            steps.push(step);
        }
        let (x, y) = rows(&cells);
        let y = Vec::from_iter(y.iter().map(|&y| y == 1.0));
        let constraints = Constraints {
            monotonic: Some(Monotonic::Increasing),
            max_bins: 40,
            ..Constraints::default()
        };
        let options = Options { criterion: Some(Criterion::Iv), ..uncorrected(constraints) };
        let fitted =
            bin_column(ColumnValues::Floats(&x), TargetValues::Binary(&y), &options).unwrap();
        assert_eq!(fitted.rows, Vec::from_iter(steps.iter().map(|step| step.len() as u64)));
    }
}

#[test]
fn a_conflict_names_only_the_constraints_that_cause_it() {
    let (x, y) = rows(&cells(8, 1, false));
    let constraints = Constraints {
        min_bins: 3,
        min_bin_size: BinSize::Share(0.4),
        max_pvalue: Some(0.9),
        ..Constraints::default()
    };
    let refused =
        bin_column(ColumnValues::Floats(&x), TargetValues::Continuous(&y), &constraints.into());
    assert_eq!(
        refused.unwrap_err(),
        Error::Conflict(vec![Constraint::MinBinSize, Constraint::MinBins])
    );
}

#[test]
fn only_the_corrected_score_sees_through_an_outlier() {
    let mut uniform = uniform(3);
    let x = Vec::from_iter((0..2000).map(f64::from));
    let y = Vec::from_iter((0..2000).map(|row| if row == 900 { 4.0 } else { uniform() }));
    let score = |options| {
        bin_column(ColumnValues::Floats(&x), TargetValues::Continuous(&y), options).unwrap().score
    };
    let constraints = Constraints::default();
    let plain = uncorrected(constraints);
    let corrected = Options::default();
    assert!(score(&plain) < 0.0);
    assert_eq!(score(&corrected), 0.0);
}
