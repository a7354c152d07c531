//! What a column's integer keys stand for, and the shortest cut between two of them.

use serde::{Deserialize, Serialize};

use crate::Level;
use crate::input::FloatKey;

/// A cut or a value, in the column's physical unit.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Value {
    /// An exact integer.
    Int(i128),
    /// A float, or a fractional cut between two integers.
    Float(f64),
}

impl Value {
    pub(crate) fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

/// The type of an ordered column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Domain {
    /// Single precision: a cut is rounded to it before it is compared.
    Float32,
    /// Double precision.
    Float64,
    /// Integers and booleans.
    Integer,
    /// The unscaled value of decimals, between which there are no fractions.
    Decimal,
    /// Dates and times.
    Time {
        /// The ticks in a day: one for dates.
        ticks_per_day: i64,
    },
}

impl Domain {
    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Float32 | Self::Float64)
    }

    /// The greatest key that is at most `cut`.
    pub(crate) fn key(self, cut: Value) -> i128 {
        match (self, cut) {
            (Self::Float32, _) => FloatKey::new(f64::from(cut.to_f64() as f32)).0.into(),
            (Self::Float64, _) => FloatKey::new(cut.to_f64()).0.into(),
            (_, Value::Int(cut)) => cut,
            (_, Value::Float(cut)) => cut.floor() as i128,
        }
    }

    /// The keys of special codes, each still with its bin.
    pub(crate) fn keys<'a>(
        self,
        codes: impl Iterator<Item = (&'a Level, u32)>,
    ) -> Vec<(i128, u32)> {
        codes.filter_map(|(code, bin)| Some((code.key(self)?, bin))).collect()
    }

    /// The value that a `key` stands for.
    pub(crate) fn value(self, key: i128) -> Value {
        if self.is_float() { Value::Float(FloatKey(key as i64).value()) } else { Value::Int(key) }
    }

    /// The shortest cut between the keys of two neighbouring values. If their gap allows, both stay
    /// on their sides once they, or they and the cut, have been rounded to single precision.
    pub(crate) fn between(self, left: i128, right: i128) -> Value {
        if self == Self::Float64 {
            let [low, high] = [left, right].map(|key| self.value(key).to_f64() as f32);
            let key = |value: f32| i128::from(FloatKey::new(value.into()).0);
            let (lo, hi) = (left.max(key(low)), (right - 1).min(key(high.next_down())));
            if lo <= hi && low.is_finite() && high.is_finite() {
                return self.shortest(lo, hi);
            }
        }
        self.shortest(left, right - 1)
    }

    /// The cut with the fewest digits, and of those the lowest, whose key is in `lo..=hi`.
    pub(crate) fn shortest(self, lo: i128, hi: i128) -> Value {
        match self {
            Self::Time { ticks_per_day } => Value::Int(roundest_time(lo, hi, ticks_per_day.into())),
            _ if lo <= 0 && 0 <= hi => self.value(0),
            Self::Integer | Self::Decimal => Value::Int(shortest_integer(lo, hi)),
            Self::Float32 | Self::Float64 => Value::Float(self.shortest_float(lo, hi)),
        }
    }

    fn shortest_float(self, lo: i128, hi: i128) -> f64 {
        // A Float32 column holds nothing between its values, so the window may move down to them.
        let floor = |key: i128| match self.value(key).to_f64() {
            value if self == Self::Float64 => value,
            value if f64::from(value as f32) > value => (value as f32).next_down().into(),
            value => (value as f32).into(),
        };
        let (low, high) = (floor(lo), floor(hi));
        let lo = self.key(Value::Float(low));
        // Above minus infinity there is no lowest cut: stay near the finite values.
        let anchor = if low.is_finite() { low } else { high.min(-1.0) };
        if !anchor.is_finite() || anchor == 0.0 {
            return low;
        }
        let leading = anchor.abs().log10().floor() as i32;
        for exponent in (leading - 15..=leading).rev() {
            let nearest = times_ten_to(anchor, -exponent).round();
            for digits in [nearest - 1.0, nearest, nearest + 1.0] {
                let cut = decimal(digits, exponent);
                if cut.is_finite() && (lo..=hi).contains(&self.key(Value::Float(cut))) {
                    return cut;
                }
            }
        }
        anchor
    }
}

fn times_ten_to(x: f64, exponent: i32) -> f64 {
    x * 10f64.powi(exponent / 2) * 10f64.powi(exponent - exponent / 2)
}

/// The float nearest to `digits` x 10^`exponent`.
fn decimal(digits: f64, exponent: i32) -> f64 {
    // Powers of ten are exact up to 10^22, so one operation rounds once.
    match exponent {
        0..=22 => digits * 10f64.powi(exponent),
        -22..0 => digits / 10f64.powi(-exponent),
        _ => format!("{digits}e{exponent}").parse().expect("a finite number in scientific form"),
    }
}

/// The lowest multiple in `lo..=hi` of the first step that has one.
fn first_multiple(lo: i128, hi: i128, mut steps: impl Iterator<Item = i128>) -> i128 {
    let round_up = |step| lo.checked_add((step - lo.rem_euclid(step)) % step);
    steps.find_map(|step| round_up(step).filter(|&cut| cut <= hi)).unwrap_or(lo)
}

fn shortest_integer(lo: i128, hi: i128) -> i128 {
    first_multiple(lo, hi, (1..=lo.unsigned_abs().ilog10()).rev().map(|e| 10i128.pow(e)))
}

fn roundest_time(lo: i128, hi: i128, day: i128) -> i128 {
    let fractions = (0..9).map(|e| day / 86_400 / 10i128.pow(e));
    let steps = [day, day / 24, day / 1440].into_iter().chain(fractions);
    first_multiple(lo, hi, steps.filter(|&step| step > 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between(domain: Domain, left: f64, right: f64) -> f64 {
        let key = |x| domain.key(Value::Float(x));
        domain.shortest(key(left), key(right) - 1).to_f64()
    }

    #[test]
    fn cuts_are_short_and_separate() {
        for (left, right, cut) in [
            (6.0, 7.0, 6.0),
            (0.011, 0.013, 0.011),
            (0.1234, 0.31, 0.2),
            (-0.31, -0.1234, -0.3),
            (-3.0, 8.0, 0.0),
            (-1.5, 0.0, -1.0),
            (1.0, f64::INFINITY, 1.0),
            (f64::NEG_INFINITY, -5.0, -6.0),
            (1.23e-300, 1.4e-300, 1.3e-300),
            (0.1 + 0.2, (0.1f64 + 0.2).next_up(), 0.1 + 0.2),
            (f64::MAX, f64::INFINITY, f64::MAX),
        ] {
            assert_eq!(between(Domain::Float64, left, right), cut);
        }
        assert_eq!(between(Domain::Float32, 0.1, 0.2), 0.1);
        assert_eq!(between(Domain::Float32, f64::NEG_INFINITY, 0.0), -2.0);
        assert_eq!(between(Domain::Integer, 1234.0, 1900.0), 1300.0);
        assert_eq!(between(Domain::Integer, -1900.0, -1234.0), -1900.0);
        assert_eq!(between(Domain::Time { ticks_per_day: 86_400 }, 3601.0, 80_000.0), 7200.0);
    }
}
