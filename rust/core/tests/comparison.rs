//! Comparisons of a train and a test sample against figures worked out by formula.

mod common;

use binsift_core::*;
use common::assert_close;

/// A sample with these `sums` in ordered bins, and an empty bin for unseen levels.
fn sample<const N: usize>(task: Task, sums: Vec<[f64; N]>) -> BinnedSample {
    let (edges, sums) = (Vec::from_iter(0..=sums.len()), [sums.as_flattened(), &[0.0; N]].concat());
    BinnedSample::new(&Target::new(task), &Options::default(), sums, &edges, true, true, 1.0)
        .unwrap()
}

/// A binary sample with these rows and event rates in its bins.
fn binary(rows: [f64; 3], rates: [f64; 3]) -> BinnedSample {
    let bin = |(rows, rate): (f64, f64)| [rows, rows - rows * rate, rows * rate];
    sample(Task::BINARY, rows.into_iter().zip(rates).map(bin).collect())
}

/// A continuous sample with 1,000 rows of variance one about each of `means`, summed about `center`.
fn continuous(means: [f64; 3], center: f64, scale: f64) -> BinnedSample {
    let bin =
        |d: f64| [1.0, 1.0, d / scale, (d * d + 1.0) / (scale * scale)].map(|sum| 1000.0 * sum);
    sample(Task::Continuous { center, scale }, means.map(|mean| bin(mean - center)).into())
}

fn compare(train: &BinnedSample, test: &BinnedSample) -> Comparison {
    Comparison::new(train, test, TrainScore { score: train.fit.score, unpaid_search: 0.0 }).unwrap()
}

const EVEN: [f64; 3] = [2000.0; 3];
const RISING: [f64; 3] = [0.4, 0.5, 0.6];

#[test]
fn the_population_stability_index() {
    let psi = |test| compare(&binary([500.0, 300.0, 200.0], RISING), &binary(test, RISING)).psi;
    assert_close(psi([1000.0, 600.0, 400.0]), 0.0);
    assert_close(psi([600.0, 600.0, 800.0]), 0.2 * (0.5f64 / 0.3).ln() + 0.2 * 2f64.ln());
    // An empty bin counts as half a row.
    assert_close(psi([1400.0, 600.0, 0.0]), 0.2 * 1.4f64.ln() + (0.2 - 0.00025) * 800f64.ln());
}

#[test]
fn the_area_under_the_curve_ranks_both_samples_by_the_train_rates() {
    let comparison = compare(&binary(EVEN, RISING), &binary(EVEN, [0.6, 0.5, 0.4]));
    // The pairs of an event and another row in which the event ranks higher; ties count half.
    let area = (0.5 * 0.6 + 0.6 * (0.6 + 0.5) + (0.24 + 0.25 + 0.24) / 2.0) / (1.5 * 1.5);
    assert_close(comparison.auc[0].unwrap(), area);
    assert_close(comparison.auc[1].unwrap(), 1.0 - area);
    assert_eq!(comparison.order_holds, Some(false));
}

#[test]
fn retention_is_the_slope_of_the_test_effect() {
    let retained = |train, test| compare(&train, &test).retained.unwrap();
    assert_close(retained(binary(EVEN, RISING), binary(EVEN, [0.47, 0.5, 0.53])), 0.3);
    // Neither a new overall mean nor another center and scale of the sums is a change.
    assert_close(
        retained(continuous([-1.0, 0.0, 1.0], 0.5, 2.0), continuous([2.5, 3.0, 3.5], 7.0, 8.0)),
        0.5,
    );
}

#[test]
fn each_verdict_has_its_case() {
    let (flat, few) = ([0.5; 3], [10.0; 3]);
    for (train_rates, test_rows, test_rates, verdict) in [
        (RISING, EVEN, RISING, Verdict::Stable),
        (RISING, EVEN, [0.425, 0.5, 0.575], Verdict::Stable),
        (RISING, EVEN, [0.445, 0.5, 0.555], Verdict::Weaker),
        (RISING, EVEN, flat, Verdict::Overfit),
        (RISING, EVEN, [0.6, 0.5, 0.4], Verdict::Overfit),
        (RISING, EVEN, [0.3, 0.5, 0.7], Verdict::Changed),
        (RISING, EVEN, [0.35, 0.65, 0.55], Verdict::Changed),
        (RISING, few, RISING, Verdict::Inconclusive),
        (flat, EVEN, flat, Verdict::NoSignal),
        (flat, EVEN, RISING, Verdict::Changed),
        // Indexes of 0.06 and 0.14: only the second is a moderate shift.
        (RISING, [2600.0, 2000.0, 1400.0], RISING, Verdict::Stable),
        (RISING, [2900.0, 2000.0, 1100.0], RISING, Verdict::Shifted),
        // A lost effect outranks a moderate shift, but not a major one, of 0.28.
        (RISING, [2900.0, 2000.0, 1100.0], flat, Verdict::Overfit),
        (RISING, [3200.0, 2000.0, 800.0], flat, Verdict::Shifted),
        // Chance explains that index in few rows.
        (RISING, [16.0, 10.0, 4.0], RISING, Verdict::Inconclusive),
    ] {
        let comparison = compare(&binary(EVEN, train_rates), &binary(test_rows, test_rates));
        assert_eq!(comparison.verdict, verdict, "{train_rates:?} {test_rows:?} {test_rates:?}");
    }
}

#[test]
fn an_effect_is_weaker_only_under_two_thirds_however_sure_the_loss() {
    let verdict = |rates| compare(&binary([1e6; 3], RISING), &binary([1e6; 3], rates)).verdict;
    assert_eq!(verdict([0.43, 0.5, 0.57]), Verdict::Stable);
    assert_eq!(verdict([0.435, 0.5, 0.565]), Verdict::Weaker);
}

#[test]
fn intervals_are_wilsons_and_newcombes() {
    let z = 1.959_963_984_540_054_f64;
    let wilson = |rate: f64, rows: f64| {
        let half = z * (rate * (1.0 - rate) / rows + z * z / (4.0 * rows * rows)).sqrt();
        [-half, half].map(|half| (rate + z * z / (2.0 * rows) + half) / (1.0 + z * z / rows))
    };
    let (train, test) = (binary(EVEN, RISING), binary([100.0; 3], [0.2, 0.3, 0.4]));
    let [low, high] = wilson(0.2, 100.0);
    let first = test.estimates()[0][0];
    let actual = [test.fit.shares()[0], first.mean, first.low, first.high, first.lift];
    for (actual, expected) in actual.into_iter().zip([1.0 / 3.0, 0.2, low, high, 0.2 / 0.3]) {
        assert_close(actual, expected);
    }
    let change = OverallChange::compare(&train, &test).unwrap()[0];
    let (before, now) = (wilson(0.5, 6000.0), wilson(0.3, 300.0));
    assert_close(change.interval[0], -0.2 - (0.3 - now[0]).hypot(before[1] - 0.5));
    assert_close(change.interval[1], -0.2 + (now[1] - 0.3).hypot(0.5 - before[0]));
    assert!(change.is_beyond_chance);
}
