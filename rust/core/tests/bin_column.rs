//! The one call: how it reads a target, and what it refuses.

mod common;

use binsift_core::*;
use common::assert_close;

#[test]
fn classes_are_numbered_in_the_order_of_their_labels() {
    let x = Vec::from_iter((0..90).map(|row| row / 30 * 10));
    let bins =
        |target| bin_column(ColumnValues::Integers(&x), target, &Options::default()).unwrap();
    let labels = Vec::from_iter((0..90).map(|row| ["pear", "apple", "fig"][row / 30]));
    let fitted = bins(TargetValues::Labels(&labels));
    assert_eq!(
        fitted.layout,
        BinLayout::Cuts { cuts: vec![Value::Int(0), Value::Int(10)], sentinels: vec![] }
    );
    assert_eq!(fitted.class_weights, [[0.0, 0.0, 30.0], [30.0, 0.0, 0.0], [0.0, 30.0, 0.0]]);
    let codes = Vec::from_iter(x.iter().map(|&x| if x == 0 { 7 } else { -3 }));
    assert_eq!(bins(TargetValues::Classes(&codes)).means, [1.0, 0.0]);
}

#[test]
fn a_continuous_target_keeps_its_digits_and_drops_its_nans() {
    let x =
        Vec::from_iter((0..200).map(|row| if row == 0 { f64::NAN } else { f64::from(row / 100) }));
    let y =
        Vec::from_iter((0..200).map(|row| {
            if row >= 190 { f64::NAN } else { 1e12 + f64::from(row / 100 * 10 + row % 2) }
        }));
    let fitted =
        bin_column(ColumnValues::Floats(&x), TargetValues::Continuous(&y), &Options::default())
            .unwrap();
    assert_eq!((&fitted.rows[..], fitted.has_missing), (&[99, 90, 1][..], true));
    assert_eq!(fitted.means[1], 1e12 + 10.5);
    assert_close(fitted.deviations[1], 0.5);
}

#[test]
fn the_scale_is_a_power_of_two_within_half_the_range() {
    let scale = |least, most| Task::continuous_in_range(least, least, most).center_and_scale().1;
    assert_eq!([scale(0.0, 100.0), scale(-8.0, 8.0), scale(0.0, 0.3)], [32.0, 8.0, 0.125]);
    assert_eq!(
        [scale(f64::MIN, f64::MAX), scale(0.0, 1e-320)],
        [2f64.powi(1023), 2f64.powi(-1000)]
    );
}

#[test]
fn bad_input_is_an_error() {
    use TargetValues::{Binary, Classes, Continuous};
    let error = |values, target, constraints: Constraints| {
        bin_column(values, target, &constraints.into()).unwrap_err()
    };
    let (x, default) = (ColumnValues::Floats(&[1.0, 2.0, 3.0]), Constraints::default());
    for target in [
        Binary(&[true; 3]),
        Binary(&[]),
        Continuous(&[]),
        Continuous(&[4.0; 3]),
        Continuous(&[f64::NAN; 3]),
        Continuous(&[1.0, 2.0, f64::INFINITY]),
    ] {
        assert!(matches!(error(x, target, default), Error::UnusableTarget(_)), "{target:?}");
    }
    for (values, target, constraints) in [
        (x, Binary(&[true, false]), default),
        (ColumnValues::OptionalText(&[None]), Binary(&[true, false]), default),
        (x, Classes(&[1, 2, 3]), Constraints { monotonic: Some(Monotonic::Peak), ..default }),
        (x, Continuous(&[1.0, 2.0, 3.0]), Constraints { min_events: 1, ..default }),
        (x, Binary(&[true, false, true]), Constraints { validate: true, ..default }),
    ] {
        assert!(matches!(error(values, target, constraints), Error::Mismatch(_)), "{target:?}");
    }
}

#[test]
fn names_are_stable() {
    let names: [&str; 4] = [
        Remark::AllMissing.into(),
        Verdict::NoSignal.into(),
        Constraint::MaxPvalue.into(),
        Trend::Peak.into(),
    ];
    assert_eq!(names, ["all_missing", "no_signal", "max_pvalue", "peak"]);
    assert_eq!(("aicc".parse(), "either".parse()), (Ok(Criterion::Aicc), Ok(Monotonic::Either)));
}
