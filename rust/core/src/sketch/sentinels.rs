//! Sentinel codes such as -9 or 365243: frequent, at one end, and detached from the other values.

use super::Run;
use super::ranks::Ranks;
use crate::Domain;

/// The most codes at one end.
const MOST_CODES: usize = 4;
/// The fewest rows that the codes of one end have together.
const FEWEST_ROWS: u64 = 5;
/// The least share of all rows that the codes of one end have together.
const LEAST_SHARE: f64 = 0.01;
/// Codes that lie this many times the range of the values away need as many times less of a share.
const FAR: f64 = 10.0;
/// Beside fewer values than this, any value may be far from the next, as on a list of prices.
const FEW_VALUES: usize = 8;
/// The gap before a code is at least this many times the widest between the other values.
const STEPS: f64 = 4.0;
/// The bulk of the values leaves out `1 / STRAYS` of the rows at each end.
const STRAYS: u64 = 200;

/// How many of the first and of the last `runs` are codes, if each holds a single value.
pub(crate) fn sentinels(domain: Domain, runs: &[Run]) -> [usize; 2] {
    let rows = runs.iter().map(|run| run.rows).sum::<u64>();
    let counts =
        (0..=MOST_CODES).rev().flat_map(|low| (0..=MOST_CODES).rev().map(move |high| [low, high]));
    let are_codes = |&[low, high]: &[usize; 2]| {
        let Some(end) = runs.len().checked_sub(high).filter(|&end| end >= low + 2) else {
            return false;
        };
        let values = Values { domain, runs: &runs[low..end], all_rows: rows };
        values.sets_apart(&runs[..low], true) && values.sets_apart(&runs[end..], false)
    };
    counts.filter(are_codes).max_by_key(|[low, high]| low + high).unwrap_or_default()
}

/// The runs that are left once some at the ends are taken for codes.
struct Values<'a> {
    domain: Domain,
    runs: &'a [Run],
    all_rows: u64,
}

impl Values<'_> {
    fn value(&self, key: i128) -> f64 {
        self.domain.value(key).to_f64()
    }

    /// Whether the runs `codes`, which lie below the values or else above, are sentinels. It is
    /// true of an empty list.
    fn sets_apart(&self, codes: &[Run], is_below: bool) -> bool {
        let (first, last) = (self.runs[0], self.runs[self.runs.len() - 1]);
        let (inner, neighbour) = match codes {
            [] => return true,
            [.., inner] if is_below => (inner, first),
            [inner, ..] => (inner, last),
        };
        let rows = codes.iter().map(|code| code.rows).sum::<u64>();
        let share = rows as f64 / self.all_rows as f64;
        if rows < FEWEST_ROWS
            || share < LEAST_SHARE / FAR
            || inner.rows < FEWEST_ROWS.min(rows / 20)
        {
            return false;
        }
        let gap = self.gap(if is_below { [inner, &neighbour] } else { [&neighbour, inner] });
        let is_time = matches!(self.domain, Domain::Time { .. });
        let value = |code: &Run| self.value(if is_below { code.span.lo } else { code.span.hi });
        if codes.iter().map(value).any(|code| !code.is_finite() || code == 0.0 && !is_time) {
            return false;
        }
        let steps =
            |runs: &[Run]| Vec::from_iter(runs.windows(2).map(|two| self.gap([&two[0], &two[1]])));
        // A negative whole number beside amounts or counts need only be off their scale.
        let is_negative = |code: &Run| value(code) < 0.0 && value(code).fract() == 0.0;
        if !is_time && codes.iter().all(is_negative) && self.value(first.span.lo) >= 0.0 {
            return gap >= 2.0 * steps(self.runs).into_iter().fold(f64::INFINITY, f64::min);
        }
        // Each of a few outliers may be repeated, but then no more often than its neighbour.
        let is_nines = |code: &Run| is_nines(value(code));
        let look_like_codes = codes.iter().all(is_nines);
        let stands_out = |code: &Run| {
            is_nines(code) || code.rows >= FEWEST_ROWS && code.rows >= 3 * neighbour.rows
        };
        let is_common = codes.len() == 1 && share >= 2.0 * LEAST_SHARE;
        if !(is_common || codes.iter().all(stands_out)) {
            return false;
        }
        let kept = self.runs.iter().map(|run| run.rows).sum::<u64>();
        let mut ranks = Ranks::new(self.runs, u64::MAX);
        let [from, to] = [kept / STRAYS, kept - 1 - kept / STRAYS].map(|rank| ranks.run(rank).0);
        let bulk = if from < to { &self.runs[from..=to] } else { self.runs };
        let range = self.distance(bulk[0].span.lo, bulk[bulk.len() - 1].span.hi);
        let is_detached = gap >= range / 2.0 && steps(bulk).iter().all(|step| gap >= STEPS * step);
        gap >= FAR * range && (self.runs.len() >= FEW_VALUES / 2 || look_like_codes)
            || is_detached
                && share >= LEAST_SHARE
                && (self.runs.len() >= FEW_VALUES || look_like_codes)
    }

    fn gap(&self, [lower, upper]: [&Run; 2]) -> f64 {
        self.distance(lower.span.hi, upper.span.lo)
    }

    fn distance(&self, lo: i128, hi: i128) -> f64 {
        if self.domain.is_float() {
            self.value(hi) - self.value(lo)
        } else {
            hi.abs_diff(lo) as f64
        }
    }
}

/// Whether a number is written as 9, 99.9, 998, 9997 and the like.
fn is_nines(number: f64) -> bool {
    let mut digits = format!("{:e}", number.abs());
    digits.truncate(digits.find('e').unwrap_or(0));
    digits.retain(|digit| digit != '.');
    let rest = digits.trim_start_matches('9');
    number.abs() >= 9.0
        && rest.len() < digits.len().min(2)
        && rest.chars().all(|digit| digit >= '6')
        && digits.len() as f64 > number.abs().log10()
}
