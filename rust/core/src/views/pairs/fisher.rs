//! Fisher's one-sided test of a two-by-two table, and its limiting forms for huge tables.

use std::f64::consts::{SQRT_2, TAU};

/// A sum of falling terms stops at one that is this small a share of it.
const NEGLIGIBLE: f64 = 1e-14;
/// The count is binomial if the rarer trait has less than one row in this many.
const RARE: f64 = 1000.0;

/// Some rows, and how many have the first of two traits, the second, and both.
pub(super) struct TwoByTwo {
    pub rows: f64,
    pub first: f64,
    pub second: f64,
    pub both: f64,
}

impl TwoByTwo {
    /// The hypergeometric chance that this many rows or more have both traits; NaN without rows.
    pub fn exact_p(&self) -> f64 {
        let Self { rows, first, second, both } = *self;
        if rows == 0.0 {
            f64::NAN
        } else if both * rows < first * second {
            // Below the mean, count instead the rows that have the first trait but not the second.
            1.0 - hypergeometric_tail(first - both + 1.0, rows, first, rows - second)
        } else {
            hypergeometric_tail(both, rows, first, second)
        }
    }

    /// The binomial limit of `exact_p` if a trait is rare, and else the normal one.
    pub fn limit_p(&self) -> f64 {
        let (fewer, more) = (self.first.min(self.second), self.first.max(self.second));
        let (rows, both) = (self.rows.max(2.0), self.both);
        let mean = fewer * more / rows;
        let (share, rest) = (more / rows, (rows - more) / rows);
        if fewer >= rows / RARE {
            let variance = mean * (1.0 - share) * (rows - fewer) / (rows - 1.0);
            libm::erfc((both - 0.5 - mean) / variance.max(1e-9).sqrt() / SQRT_2) / 2.0
        } else if both <= mean {
            1.0 - binomial_tail(fewer - both + 1.0, fewer, rest, share)
        } else {
            binomial_tail(both, fewer, share, rest)
        }
    }
}

/// The chance of `count` or more, given that of just `count` and the `ratio` of the chance of the
/// next count to that of any count. The chances must fall.
fn tail(mut count: f64, chance: f64, ratio: impl Fn(f64) -> f64) -> f64 {
    let (mut term, mut total) = (1.0, 1.0);
    while chance > 0.0 && term > NEGLIGIBLE * total {
        term *= ratio(count);
        total += term;
        count += 1.0;
    }
    chance * total
}

/// The chance that `count` or more of `drawn` among some `rows` are among `marked` ones.
fn hypergeometric_tail(count: f64, rows: f64, marked: f64, drawn: f64) -> f64 {
    if count > marked.min(drawn) {
        return 0.0;
    }
    // The logarithm of a! b! / (a + b + 1)!.
    let split = |a: f64, b: f64| ln_beta(a + 1.0, b + 1.0);
    let unmarked = rows - marked;
    let ln_chance = split(marked, 0.0) + split(unmarked, 0.0) + split(rows - drawn, drawn)
        - split(count, marked - count)
        - split(drawn - count, unmarked - drawn + count)
        - split(rows, 0.0);
    tail(count, ln_chance.exp(), |k| {
        (marked - k) * (drawn - k) / ((k + 1.0) * (unmarked - drawn + k + 1.0))
    })
}

/// The chance of `count` or more successes in some `trials`, where `count` is positive. The chances
/// of `success` and `failure` are both given, as either may be too close to 1 to yield the other.
fn binomial_tail(count: f64, trials: f64, success: f64, failure: f64) -> f64 {
    if count > trials {
        return 0.0;
    }
    // The chance is taken from the excess over the mean, since huge factorials would cancel.
    let (rest, mean, mean_rest) = (trials - count, trials * success, trials * failure);
    let excess = if success < failure { count - mean } else { mean_rest - rest };
    let mut ln_chance = -count * (excess / mean).ln_1p();
    if rest > 0.0 {
        ln_chance += -rest * (-excess / mean_rest).ln_1p()
            + (trials / (TAU * count * rest)).ln() / 2.0
            + (stirling_error(trials) - stirling_error(count) - stirling_error(rest));
    }
    tail(count, ln_chance.exp(), |k| (trials - k) * success / ((k + 1.0) * failure))
}

/// The logarithm of the beta function.
fn ln_beta(a: f64, b: f64) -> f64 {
    let ln_gamma = |x| stirling(x) + stirling_error(x);
    let (small, large) = (a.min(b), a.max(b));
    if large <= 1e6 * small {
        return ln_gamma(large) + (ln_gamma(small) - ln_gamma(a + b));
    }
    // Two of the three terms all but cancel, so their difference is taken as one.
    let growth = (large - 0.5) * (small / large).ln_1p() - small + small * (a + b).ln();
    ln_gamma(small) - growth + (stirling_error(large) - stirling_error(a + b))
}

/// Stirling's approximation to the logarithm of the gamma function.
fn stirling(x: f64) -> f64 {
    (x - 0.5) * x.ln() - x + 0.918_938_533_204_672_8
}

/// The logarithm of the gamma function, less [`stirling`].
fn stirling_error(x: f64) -> f64 {
    if x < 16.0 {
        return libm::lgamma(x) - stirling(x);
    }
    let series = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0, 1.0 / 1188.0];
    let step = 1.0 / (x * x);
    series.iter().rfold(0.0, |sum, term| term + sum * step) / x
}
