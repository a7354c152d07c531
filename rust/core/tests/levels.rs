//! Levels: grouping against brute force, pooling of rare ones, and more than a dictionary holds.

mod common;

use binsift_core::*;
use common::*;
use proptest::prelude::*;

/// A column and a target in which each named level has `rows` rows, of which the first are events.
fn table<'a>(levels: &[(&'a str, usize, usize)]) -> (Vec<&'a str>, Vec<bool>) {
    levels
        .iter()
        .flat_map(|&(name, rows, events)| (0..rows).map(move |row| (name, row < events)))
        .unzip()
}

/// The sorted names in each bin, with `*` for the pool.
fn groups(fitted: &Bins) -> Vec<String> {
    let BinLayout::Groups { groups, .. } = &fitted.layout else { panic!("{:?}", fitted.layout) };
    let names = |group: &Vec<Option<Level>>| {
        let mut names = Vec::from_iter(group.iter().map(|level| match level {
            Some(Level::Text(name)) => name.as_str(),
            Some(Level::Number(_)) => panic!("the levels are text"),
            None => "*",
        }));
        names.sort_unstable();
        names.join(" ")
    };
    groups.iter().map(names).collect()
}

/// Every way to put `levels` into groups, each group with the target's values of its levels.
fn groupings(levels: &[Vec<f64>]) -> Vec<Vec<Vec<f64>>> {
    let Some((last, others)) = levels.split_last() else { return vec![Vec::new()] };
    let mut all = Vec::new();
    for groups in groupings(others) {
        for place in 0..=groups.len() {
            let mut groups = groups.clone();
            groups.resize(groups.len().max(place + 1), Vec::new());
            groups[place].extend(last);
            all.push(groups);
        }
    }
    all
}

proptest! {
    #![proptest_config(config(100))]

    /// The levels are equally large, since the search orders them by shrunken means.
    #[test]
    fn groups_are_the_best_of_all_groupings(
        count in 2..8usize,
        max_bins in 1..8usize,
        seed: u64,
        is_binary: bool,
    ) {
        let (names, mut uniform) = (["a", "b", "c", "d", "e", "f", "g"], uniform(seed));
        let level = |_| {
            let rate = 0.1 + 0.8 * uniform();
            let row = |_| if is_binary { f64::from(uniform() < rate) } else { rate + uniform() };
            Vec::from_iter((0..30).map(row))
        };
        let levels = Vec::from_iter((0..count).map(level));
        let (x, y) = (Vec::from_iter((0..30 * count).map(|row| names[row / 30])), levels.concat());
        let events = Vec::from_iter(y.iter().map(|&y| y == 1.0));
        let target = if is_binary { TargetValues::Binary(&events) } else { TargetValues::Continuous(&y) };
        let constraints = Constraints { max_bins, ..Constraints::default() };
        let options = Options { group_levels: true, ..uncorrected(constraints) };
        let fitted = bin_column(ColumnValues::Text(&x), target, &options).unwrap();

        let score = if is_binary { binary_aic } else { gaussian_bic };
        let allowed = groupings(&levels).into_iter().filter(|groups| groups.len() <= max_bins);
        assert_close(fitted.delta_aic, allowed.map(|groups| score(&groups)).fold(f64::MAX, f64::min));
    }
}

#[test]
fn few_levels_stay_as_they_are_and_missing_ones_get_a_bin() {
    let long = "a level that is too long to be held in its view";
    let (x, y) = table(&[("z", 40, 10), (long, 20, 5), ("", 3, 3), ("missing", 11, 1)]);
    let x =
        Vec::from_iter(x.into_iter().map(|level| Some(level).filter(|&level| level != "missing")));
    let fitted =
        bin_column(ColumnValues::OptionalText(&x), TargetValues::Binary(&y), &Options::default())
            .unwrap();
    assert_eq!(groups(&fitted), ["", long, "z"]);
    assert_eq!(fitted.class_weights, [[0.0, 3.0], [15.0, 5.0], [30.0, 10.0], [10.0, 1.0]]);
}

#[test]
fn a_grouping_is_charged_for_its_search() {
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];
    let levels = Vec::from_iter(
        names
            .iter()
            .zip(0..)
            .map(|(&name, n)| (name, 100, if n % 4 == 0 { 70 } else { 20 } + n / 4)),
    );
    let (x, y) = table(&levels);
    let options = Options::from(Constraints { max_bins: 5, ..Constraints::default() });
    let fitted = bin_column(ColumnValues::Text(&x), TargetValues::Binary(&y), &options).unwrap();
    assert_eq!(groups(&fitted), ["b c d f g h j k l", "a e i"]);
    // 11 ways to choose the sizes, and 220 to choose 3 of 12 levels; the groups have no order.
    let charged = fitted.delta_aic + 2.0 * (11.0 * 220.0 / 2.0f64).ln();
    // Twelve levels as they are would need ten more parameters, but no search.
    assert!(charged < fitted.delta_aic + 20.0);
    assert_close(fitted.score, charged);
}

#[test]
fn rare_levels_are_pooled_once_there_are_too_many() {
    let (x, y) = table(&[
        ("a", 100, 5),
        ("b", 100, 95),
        ("c", 9, 4),
        ("d", 9, 5),
        ("e", 9, 4),
        ("f", 10, 0),
    ]);
    let options = uncorrected(Constraints { max_bins: 4, ..Constraints::default() });
    let fitted = bin_column(ColumnValues::Text(&x), TargetValues::Binary(&y), &options).unwrap();
    assert_eq!(
        (groups(&fitted), &fitted.rows),
        (["a", "b", "f", "*"].map(String::from).into(), &vec![100, 100, 10, 27])
    );
    let expected = ["c", "d", "e"].map(|name| Level::Text(name.into()));
    assert!(
        matches!(&fitted.layout, BinLayout::Groups { pooled: Some(pooled), .. } if *pooled == expected)
    );
}

#[test]
fn frequent_levels_are_counted_exactly_among_very_many() {
    let name = |row: usize| match row % 1000 {
        0 => "low".to_string(),
        1 | 2 => "high".to_string(),
        _ => format!("customer number {row}"),
    };
    let names = Vec::from_iter((0..300_000).map(name));
    let x = Vec::from_iter(names.iter().map(String::as_str));
    let y = Vec::from_iter(
        x.iter().zip(0..).map(|(&x, row)| x == "high" || x != "low" && row % 2 == 0),
    );
    let fitted =
        bin_column(ColumnValues::Text(&x), TargetValues::Binary(&y), &Options::default()).unwrap();
    assert_eq!(groups(&fitted), ["high", "low", "*"]);
    assert_eq!(fitted.class_weights, [[0.0, 600.0], [300.0, 0.0], [149_700.0, 149_400.0]]);
    assert_eq!(fitted.remark, Some(Remark::Identifier));
}
