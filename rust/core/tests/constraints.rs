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

/// The least BIC of `train` in bins whose means also rise in `held_out`, by a naive recursion over
/// the last two bins.
fn least_bic_rising_in_both(train: &Cells, held_out: &Cells, max_bins: usize) -> f64 {
    let (len, all) = (train.len(), train.concat());
    let bin = |start: usize, end: usize| {
        let bins = [train, held_out].map(|cells| cells[start..end].concat());
        (start, end, squares(&bins[0]), bins.map(|bin| mean(&bin)))
    };
    let bins = Vec::from_iter(
        (0..len).flat_map(|start| (start + 1..=len).map(move |end| bin(start, end))),
    );
    // For each bin, the least sum of squares of all cells up to its end, in `count` bins.
    let mut least = Vec::from_iter(
        bins.iter().map(|&(start, _, squares, _)| if start == 0 { squares } else { f64::INFINITY }),
    );
    let (rows, mut best) = (all.len() as f64, f64::INFINITY);
    for count in 1..=max_bins {
        for (_, within) in bins.iter().zip(&least).filter(|((_, end, ..), _)| *end == len) {
            best = best.min((count - 1) as f64 * rows.ln() + rows * (within / squares(&all)).ln());
        }
        least = Vec::from_iter(bins.iter().map(|&(start, _, squares, means)| {
            let before = bins.iter().zip(&least).filter(|((_, end, _, lower), _)| {
                *end == start && lower[0] <= means[0] && lower[1] <= means[1]
            });
            squares + before.map(|(_, &sum)| sum).fold(f64::INFINITY, f64::min)
        }));
    }
    best
}

#[test]
fn validated_bins_rise_on_both_sets_of_rows() {
    let (monotonic, min_bin_size) = (Some(Monotonic::Increasing), BinSize::Rows(1));
    let constraints =
        Constraints { monotonic, min_bin_size, validate: true, ..Constraints::default() };
    let (task, workers) =
        (Task::Continuous { center: 1e3, scale: 4.0 }, Workers::new(1, &|| false));
    for seed in 0..20 {
        let (mut train, held_out) = (cells(30, seed, false), cells(30, seed + 1000, false));
        train
            .iter_mut()
            .zip(0..)
            .for_each(|(cell, number)| cell.iter_mut().for_each(|y| *y += f64::from(number)));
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
        assert_close(
            fitted.score,
            least_bic_rising_in_both(&train, &held_out, constraints.max_bins),
        );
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
fn an_outlier_draws_a_cut_only_without_the_correction() {
    let mut uniform = uniform(3);
    let x = Vec::from_iter((0..2000).map(|row| f64::from(row / 10)));
    let y = Vec::from_iter(
        (0..2000)
            .map(|row| if row == 1997 { 8.5 } else { uniform() + 0.5 * f64::from(row / 1000) }),
    );
    let bins = |options| {
        bin_column(ColumnValues::Floats(&x), TargetValues::Continuous(&y), &options).unwrap()
    };
    assert_eq!(bins(uncorrected(Constraints::default())).rows.last(), Some(&10));
    assert_eq!(bins(Options::default()).rows, [1000, 1000]);
}

#[test]
fn a_bin_of_great_variance_counts_for_less() {
    let bins = [[-1.0, 1.0].repeat(450), [-0.6, 2.6].repeat(50)];
    let sums = bins.iter().flat_map(|bin| {
        let rows = bin.len() as f64;
        [rows, rows, bin.iter().sum(), bin.iter().map(|y| y * y).sum()]
    });
    let target = Target::new(Task::Continuous { center: 0.0, scale: 1.0 });
    let fitted =
        Bins::of_sums(&target, &Options::default(), sums.collect(), 2, true, false).unwrap();
    assert_close(fitted.delta_aic, gaussian_bic(&bins));

    // The second bin's variance is capped at 1.25 times the target's, as if from four rows fewer.
    let (total, within, gain) = (squares(&bins.concat()), squares(&bins[1]), 100.0 * 0.9 * 0.9);
    let allowed = 1.25 * total / 1000.0 * (100.0 - 4.0);
    let weight = 100.0 * allowed / within * (gain / within).ln_1p() / (gain / within);
    let between = 900.0 * weight / (900.0 + weight);
    assert_close(fitted.score, 1000f64.ln() + 1000.0 * (1.0 - between / total).ln());
}
