//! The counts of a column's values, against sorting all its rows.

mod common;

use std::collections::BTreeMap;

use binsift_core::*;
use common::uniform;

fn count(values: Values, rows: &Rows, max_exact: usize) -> ValueCounts {
    ValueCounts::of(&values.into(), rows, max_exact, &Workers::new(2, &|| false)).unwrap()
}

fn streamed(values: &[f64], batch: usize, max_exact: usize) -> ValueCounts {
    let batches =
        values.chunks(batch).map(|x| count(Values::F64(x), &Rows::new(x.len()), max_exact));
    batches.reduce(|a, b| a.merge(b).unwrap()).unwrap()
}

/// Each distinct value with its rows, the commonest first and then the least.
fn by_count<T: Ord>(values: impl IntoIterator<Item = T>) -> Vec<(T, u64)> {
    let mut counts = BTreeMap::new();
    values.into_iter().for_each(|value| *counts.entry(value).or_insert(0) += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, rows)| std::cmp::Reverse(rows));
    counts
}

#[test]
fn numbers_agree_with_their_sorted_rows() {
    let mut random = uniform(1);
    // The first are hashed, and the last are sorted on two threads.
    for (rows, span) in [(3000, 20.0), (1002, 700.0), (140_003, 1e6)] {
        let mut x: Vec<f64> = (0..rows).map(|_| ((random() - 0.5) * span).round()).collect();
        let mut sorted = x.clone();
        sorted.sort_by(f64::total_cmp);
        x.insert(7, f64::NAN);
        let expected = by_count(sorted.iter().map(|&value| value as i64));
        let level = |&(value, rows): &(i64, u64)| (Level::Number(Value::Float(value as f64)), rows);
        let quartile = |quarters: usize| {
            let rank = (quarters * (rows - 1)) as f64 / 4.0;
            let (low, high) = (sorted[rank as usize], sorted[rank.ceil() as usize]);
            Value::Float(low + (high - low) * rank.fract())
        };
        let edges = [sorted[0], 0.0, 3.0, span];
        let bar = |bar: usize| {
            let is_above = |value| bar == 0 || value > edges[bar];
            sorted.iter().filter(|&&value| is_above(value) && value <= edges[bar + 1]).count()
                as u64
        };
        for counts in [streamed(&x, x.len(), 2), streamed(&x, rows / 3, expected.len())] {
            assert!(counts.is_exact() && counts.look_whole());
            assert_eq!((counts.rows(), counts.distinct()), (rows as u64, expected.len() as u64));
            assert_eq!(counts.commonest(6), Vec::from_iter(expected[..6].iter().map(level)));
            assert_eq!(counts.quartiles(false), [0, 1, 2, 3, 4].map(quartile));
            assert_eq!(counts.quantile(0.125), Some(sorted[rows.div_ceil(8) - 1]));
            assert_eq!(counts.histogram(&edges), [0, 1, 2].map(bar));
        }
    }
}

#[test]
fn text_keeps_its_order_and_its_frequencies() {
    let long = "fifteen bytes..";
    let words = ["", "\0", "a", "a\0", "é", long, &format!("{long}b"), &format!("{long}a"), "a"];
    // Few rows are sorted, and many are hashed.
    for repeats in [1, 100] {
        let (words, mut views) = (words.repeat(repeats), Vec::new());
        let frequency = vec![3.0; words.len()];
        let rows =
            Rows { frequency: Some(Values::F64(&frequency).into()), ..Rows::new(words.len()) };
        let counts = count(Values::Text(Text::new(words.iter().copied(), &mut views)), &rows, 100);
        let level = |(word, rows): (&str, u64)| (Level::Text(word.into()), 3 * rows);
        assert_eq!(counts.commonest(9), Vec::from_iter(by_count(words).into_iter().map(level)));
        assert_eq!(counts.quartiles(false), []);
    }
}

#[test]
fn wide_integers_stay_exact_and_ticks_round_down() {
    let (narrow, wide) = ([-7, 0], [1 << 100]);
    let first = count(Values::I128(&narrow), &Rows::new(2), 9);
    assert_eq!(first.quartiles(true), [-7, -6, -4, -2, 0].map(Value::Int));
    let both = first.merge(count(Values::I128(&wide), &Rows::new(1), 9)).unwrap();
    assert_eq!(both.quartiles(false)[4], Value::Int(1 << 100));
    assert!(both.merge(count(Values::F64(&[1.0]), &Rows::new(1), 9)).is_err());
}

#[test]
fn a_stream_of_too_many_values_is_estimated() {
    let x: Vec<f64> = (0..50_000)
        .map(|row| if row % 50 == 1 { 777.0 } else { f64::from(row * 7919 % 50_000) })
        .collect();
    let (exact, estimated) = (streamed(&x, x.len(), 2), streamed(&x, 5000, 4096));
    assert!(!estimated.is_exact());
    assert_eq!(estimated.rows(), exact.rows());
    assert!(estimated.distinct().abs_diff(exact.distinct()) < 2500);
    assert_eq!(estimated.commonest(1)[0].0, exact.commonest(1)[0].0);
    for (share, error) in [(0.0, 0.0), (0.3, 100.0), (0.9, 100.0), (1.0, 0.0)] {
        assert!(
            (estimated.quantile(share).unwrap() - exact.quantile(share).unwrap()).abs() <= error
        );
    }
}
