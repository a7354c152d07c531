//! Joint tables, best subsets and interactions against naive counting.

mod common;

use std::collections::BTreeMap;

use binsift_core::*;
use common::*;

/// Columns of random codes, with the given numbers of bins.
fn columns(rows: usize, bins: &[usize], seed: u64) -> Vec<Vec<u8>> {
    let mut uniform = uniform(seed);
    bins.iter().map(|&bins| (0..rows).map(|_| (bins as f64 * uniform()) as u8).collect()).collect()
}

/// Zeros and ones, at a rate for each row.
fn events(rows: usize, rate: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut uniform = uniform(99);
    (0..rows).map(|row| f64::from(uniform() < rate(row))).collect()
}

/// The target's values in each non-empty cell of the `chosen` columns.
fn count_naively(codes: &[Vec<u8>], chosen: &[usize], y: &[f64]) -> BTreeMap<Vec<u8>, Vec<f64>> {
    let mut cells = BTreeMap::<_, Vec<f64>>::new();
    for (row, &y) in y.iter().enumerate() {
        cells.entry(chosen.iter().map(|&column| codes[column][row]).collect()).or_default().push(y);
    }
    cells
}

fn with_joint<T>(
    codes: &[Vec<u8>],
    origin: Origin,
    (y, task): (&[f64], Task),
    options: &Options,
    work: impl Fn(&JointColumns) -> Result<T>,
) -> T {
    let axes = Vec::from_iter(codes.iter().map(|codes| {
        let bins = usize::from(*codes.iter().max().unwrap()) + 1;
        Axis { codes, bins, value_bins: bins, origin: origin.clone() }
    }));
    let rows = Rows { target: Some(Values::F64(y).into()), ..Rows::new(y.len()) };
    let workers = Workers::new(2, &|| false);
    work(&JointColumns::new(&axes, &rows, &Target::new(task), options, &workers).unwrap()).unwrap()
}

/// Checks the cells of a binary `table`, and returns their AIC.
#[track_caller]
fn assert_counted(table: &JointTable, codes: &[Vec<u8>], y: &[f64]) -> f64 {
    let cells = count_naively(codes, &table.columns, y);
    let sums = cells.values().flat_map(|cell| {
        let (rows, events) = (cell.len() as f64, cell.iter().sum::<f64>());
        [rows, rows - events, events]
    });
    assert_eq!(table.places, Vec::from_iter(cells.keys().flatten().copied()));
    assert_eq!(table.sums, Vec::from_iter(sums));
    binary_aic(&Vec::from_iter(cells.into_values()))
}

#[test]
fn dense_and_sparse_tables_equal_naive_counts() {
    for bins in [&[3][..], &[2, 5, 3], &[200, 90], &[40, 30, 20, 10]] {
        let (codes, y) = (columns(3000, bins, 1), events(3000, |_| 0.3));
        let table =
            with_joint(&codes, Origin::Fixed, (&y, Task::BINARY), &Options::default(), |joint| {
                joint.whole()
            });
        assert_close(table.delta_aic, assert_counted(&table, &codes, &y));
    }
}

/// The tables of one column with several others are counted as one, and then summed apart.
#[test]
fn every_pair_equals_naive_counts() {
    let (codes, y) = (columns(20_000, &[2, 3, 4, 2, 5], 7), events(20_000, |_| 0.3));
    let pairs =
        with_joint(&codes, Origin::Fixed, (&y, Task::BINARY), &Options::default(), |joint| {
            joint.interactions()
        });
    assert_eq!(pairs.len(), 10);
    pairs.iter().for_each(|table| _ = assert_counted(table, &codes, &y));
}

#[test]
fn every_subset_is_ranked_by_its_criterion() {
    let codes = columns(6000, &[2, 3, 2, 4, 2], 2);
    let y = events(6000, |row| {
        0.2 + 0.3 * f64::from(codes[0][row] ^ codes[4][row]) + 0.05 * f64::from(codes[1][row])
    });
    let search = SubsetSearch { max_size: 3, top: 100, exhaustive: Some(true) };
    let options = uncorrected(Constraints::default());
    let subsets = with_joint(&codes, Origin::Fixed, (&y, Task::BINARY), &options, |joint| {
        joint.best_subsets(search)
    });
    assert_eq!((subsets.sets.len(), subsets.exhaustive_to), (5 + 10 + 10, 3));
    assert_eq!(subsets.sets[0].columns, [0, 1, 4]);
    assert!(subsets.sets.is_sorted_by(|a, b| a.delta_aic <= b.delta_aic));
    for table in &subsets.sets {
        assert_close(table.delta_aic, assert_counted(table, &codes, &y));
    }
}

#[test]
fn the_beam_search_finds_a_set_and_charges_for_its_choice() {
    let codes = columns(4000, &[2; 12], 3);
    let y =
        events(4000, |row| 0.1 + 0.25 * f64::from(codes[2][row] + codes[7][row] + codes[9][row]));
    let search = SubsetSearch { max_size: 3, top: 1, exhaustive: Some(false) };
    let subsets =
        with_joint(&codes, Origin::Fixed, (&y, Task::BINARY), &Options::default(), |joint| {
            joint.best_subsets(search)
        });
    let best = &subsets.sets[0];
    assert!(subsets.beamed && best.columns == [2, 7, 9]);
    assert_close(best.score, best.delta_aic + 2.0 * 220f64.ln());
}

#[test]
fn bins_merge_down_to_those_that_matter() {
    let codes = columns(8000, &[8, 8], 4);
    let y = events(8000, |row| if codes[0][row] >= 3 && codes[1][row] >= 5 { 0.8 } else { 0.2 });
    let table = with_joint(
        &codes,
        Origin::EqualFrequency,
        (&y, Task::BINARY),
        &Options::default(),
        |joint| joint.whole(),
    );
    assert_eq!(table.edges, [[0, 3, 8], [0, 5, 8]]);
}

/// In a balanced table, the additive fit is the row's mean plus the column's, less the overall one.
#[test]
fn an_interaction_is_what_additive_means_leave() {
    let codes: Vec<Vec<u8>> = [(1, 3), (3, 4)]
        .map(|(period, bins)| (0..1200).map(|row| (row / period % bins) as u8).collect())
        .into();
    let mut uniform = uniform(5);
    let y = Vec::from_iter(
        (0..1200).map(|row| f64::from(codes[0][row] * codes[1][row]) + 4.0 * uniform()),
    );
    let (task, options) =
        (Task::Continuous { center: 3.0, scale: 4.0 }, uncorrected(Constraints::default()));
    let table =
        &with_joint(&codes, Origin::Fixed, (&y, task), &options, |joint| joint.interactions())[0];

    let [first, second, cells] =
        [&[0][..], &[1], &[0, 1]].map(|chosen| count_naively(&codes, chosen, &y));
    let (mut additive_squares, mut cell_squares) = (0.0, 0.0);
    assert_eq!(table.expected.len(), 12);
    for ((place, cell), &expected) in cells.iter().zip(&table.expected) {
        let additive = mean(&first[&place[..1]]) + mean(&second[&place[1..]]) - mean(&y);
        assert_close(expected, additive);
        additive_squares += cell.iter().map(|y| (y - additive).powi(2)).sum::<f64>();
        cell_squares += squares(cell);
    }
    assert_close(
        table.delta_aic,
        6.0 * 1200f64.ln() + 1200.0 * (cell_squares / additive_squares).ln(),
    );
    assert_close(table.explained, (additive_squares - cell_squares) / squares(&y));
}

#[test]
fn effects_that_add_up_in_rates_or_in_log_odds_do_not_interact() {
    let codes = columns(40_000, &[2, 2], 6);
    let score = |rates: [f64; 4]| {
        let y = events(40_000, |row| rates[usize::from(2 * codes[0][row] + codes[1][row])]);
        with_joint(&codes, Origin::Fixed, (&y, Task::BINARY), &Options::default(), |joint| {
            joint.interactions()
        })[0]
            .score
    };
    assert!(score([0.02, 0.3, 0.3, 0.58]) > INFORMATIVE);
    assert!(score([0.01, 0.1, 0.1, 0.55]) > INFORMATIVE);
    assert!(score([0.3, 0.4, 0.4, 0.3]) < INFORMATIVE);
}
