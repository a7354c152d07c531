//! Heavy tails: a few rows that hold so much of a target's variance that they hide every effect.

use super::Run;
use crate::Domain;

/// The tail is this share of the rows that differ from the median, and at least one.
const TAIL_SHARE: f64 = 0.005;
/// A tail is heavy if it holds more than this share of all squared distances from the median.
const HEAVY_SHARE: f64 = 0.25;
/// The mean square of a heavy tail is then more than this many times that of the other rows.
const RATIO: f64 = HEAVY_SHARE / TAIL_SHARE * (1.0 - TAIL_SHARE) / (1.0 - HEAVY_SHARE);

/// For a heavy tail, the limits around the median within which no row's square is more than
/// [`RATIO`] times the mean square outside the tail. The run `middle` holds the `median`.
/// `None` if the tail is not heavy.
pub(super) fn clip_limits(
    domain: Domain,
    runs: &[Run],
    middle: usize,
    median: f64,
) -> Option<[f64; 2]> {
    // Halved, so that no difference overflows.
    let distance = |run: &Run| {
        let value = domain.value(run.span.lo.midpoint(run.span.hi)).to_f64();
        ((value / 2.0 - median / 2.0).abs(), run.rows as f64)
    };
    let sides = runs[..middle].iter().rev().chain(&runs[middle + 1..]);
    let mut rows: Vec<(f64, f64)> = sides.map(distance).collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let count: f64 = rows.iter().map(|(_, rows)| rows).sum();
    let tail = (TAIL_SHARE * count).max(1.0);
    let (rest, mut nearer) = (count - tail, 0.0);
    let passes_half = |(_, rows): &&(f64, f64)| {
        nearer += rows;
        nearer >= count / 2.0
    };
    let unit =
        rows.iter().find(passes_half).filter(|(distance, _)| rest > 0.0 && *distance > 0.0)?.0;

    // Outwards, until the limit lies before the next row.
    let (mut nearer, mut squares, mut in_tail, mut limit) = (0.0, 0.0, 0.0, None);
    for (distance, rows) in rows {
        let square = (distance / unit).min(1e100).powi(2);
        let room = rest / RATIO - (rest - nearer).max(0.0);
        if limit.is_none() && room > 0.0 && squares / room < square {
            limit = Some(unit * (squares / room).sqrt());
        }
        let before_tail = (rest - nearer).clamp(0.0, rows);
        squares += before_tail * square;
        in_tail += (rows - before_tail) * square;
        nearer += rows;
    }
    let limit = limit.filter(|_| in_tail / tail > RATIO * squares / rest)?;
    let limits = [-limit, limit].map(|limit| 2.0 * (median / 2.0 + limit));
    (limits[0] < limits[1] && limits.iter().all(|limit| limit.is_finite())).then_some(limits)
}
