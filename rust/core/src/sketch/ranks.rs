//! Reading the value at a rank off a sketch.

use serde::{Deserialize, Serialize};

use crate::count::Span;
use crate::{Domain, Value};

/// A number of rows, somewhere in a span of keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub span: Span,
    pub rows: u64,
}

/// For each stretch between `cuts` that `runs` reach into, the narrowest span sure to hold its
/// rows.
pub(crate) fn cell_spans(mut runs: &[Run], cuts: &[i128]) -> Vec<Span> {
    let (mut spans, mut lo) = (Vec::with_capacity(cuts.len() + 1), i128::MIN);
    for &hi in cuts.iter().chain([&i128::MAX]) {
        runs = &runs[runs.partition_point(|run| run.span.hi < lo)..];
        let inside = &runs[..runs.partition_point(|run| run.span.lo <= hi)];
        if let Some((first, last)) = inside.first().zip(inside.last()) {
            spans.push(Span { lo: first.span.lo.max(lo), hi: last.span.hi.min(hi) });
        }
        lo = hi.saturating_add(1);
    }
    spans
}

/// Walks along runs to the key at each rank asked for, taking rows as evenly spread in a run.
pub(super) struct Ranks<'a> {
    runs: &'a [Run],
    /// Runs with at least this many rows are left out of the ranking.
    skip: u64,
    index: usize,
    below: u64,
}

impl<'a> Ranks<'a> {
    pub fn new(runs: &'a [Run], skip: u64) -> Self {
        Self { runs, skip, index: 0, below: 0 }
    }

    fn rows(&self) -> u64 {
        Some(self.runs[self.index].rows).filter(|&rows| rows < self.skip).unwrap_or(0)
    }

    /// The run that holds the row with `rank` rows before it, and how many of its rows come before
    /// that one. Fastest when ranks come in order.
    pub fn run(&mut self, rank: u64) -> (usize, u64) {
        while rank < self.below {
            self.index -= 1;
            self.below -= self.rows();
        }
        while rank >= self.below + self.rows() {
            self.below += self.rows();
            self.index += 1;
        }
        (self.index, rank - self.below)
    }

    /// The key of the row with `rank` rows before it.
    pub fn key(&mut self, rank: u64) -> i128 {
        let (index, before) = self.run(rank);
        let Run { span, rows } = self.runs[index];
        let share = (before as f64 + 0.5) / rows as f64;
        let width = span.hi - span.lo;
        span.lo + width.min(((width as f64 + 1.0) * share) as i128)
    }
}

/// The point `part / parts` of the way from the key `lo` to the key `hi`.
pub(super) fn interpolate(domain: Domain, lo: i128, hi: i128, part: u64, parts: u64) -> Value {
    let share = part as f64 / parts as f64;
    if domain.is_float() {
        let (low, high) = (domain.value(lo).to_f64(), domain.value(hi).to_f64());
        let point = match high - low {
            width if width.is_finite() => low + width * share,
            _ if low.is_finite() && high.is_finite() => low * (1.0 - share) + high * share,
            _ => low,
        };
        // Drop the digits that only rounding put there, unless they are all that divides the ends.
        let key = domain.key(Value::Float(point));
        let slack = if lo < key - 2 && key + 2 < hi { 2 } else { 0 };
        return domain.shortest(key - slack, key + slack);
    }
    let (width, part, parts) = (hi.abs_diff(lo), u128::from(part), u128::from(parts));
    let whole = lo.wrapping_add_unsigned(width / parts * part + width % parts * part / parts);
    let remainder = (width % parts * part % parts) as i128;
    // A fraction is worth showing only where a float holds it well.
    if domain == Domain::Integer && remainder > 0 && whole.unsigned_abs() < 1 << 32 {
        Value::Float((whole * parts as i128 + remainder) as f64 / parts as f64)
    } else {
        Value::Int(whole)
    }
}

/// The `bins - 1` inner quantiles of non-empty `runs`, interpolated linearly between rows.
pub(super) fn quantiles(domain: Domain, runs: &[Run], bins: u64) -> Vec<Value> {
    let last = runs.iter().map(|run| run.rows).sum::<u64>() - 1;
    let mut ranks = Ranks::new(runs, u64::MAX);
    let quantile = |part: u64| {
        let position = u128::from(last) * u128::from(part);
        let (rank, remainder) =
            ((position / u128::from(bins)) as u64, (position % u128::from(bins)) as u64);
        interpolate(domain, ranks.key(rank), ranks.key(last.min(rank + 1)), remainder, bins)
    };
    (1..bins).map(quantile).collect()
}
