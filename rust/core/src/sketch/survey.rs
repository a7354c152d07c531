//! What has to be known of a column of numbers before it serves as a target, or in a view.

use serde::{Deserialize, Serialize};

use super::Run;
use super::ranks::Ranks;
use super::tail::clip_limits;
use crate::{Domain, Value};

/// The values that a column takes, bar any sentinel codes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// The number of rows that have a value.
    pub rows: u64,
    /// Every distinct value in order with its rows, if there are no more than the plan's limit.
    pub distinct: Option<Vec<(Value, u64)>>,
    /// The least and the greatest value, if there is any.
    pub range: Option<(Value, Value)>,
    /// About the median.
    pub center: f64,
    /// If the values have a heavy tail, the limits to clip them to.
    pub clip: Option<[f64; 2]>,
    /// The sentinel codes, if they were looked for.
    pub sentinels: Vec<Value>,
    /// Whether the values are integers that could each be in one row alone, as those of an
    /// identifier are.
    pub may_identify: bool,
}

impl Survey {
    /// The survey of non-empty `runs`, which lists up to `limit` distinct values.
    pub(crate) fn of(domain: Domain, runs: &[Run], limit: usize) -> Self {
        let rows = runs.iter().map(|run| run.rows).sum::<u64>();
        let are_listed = runs.len() <= limit && runs.iter().all(|run| run.span.is_point());
        let listed = runs.iter().map(|run| (domain.value(run.span.lo), run.rows));
        let mut ranks = Ranks::new(runs, u64::MAX);
        let center = domain.value(ranks.key(rows / 2)).to_f64();
        let ends = [runs[0].span.lo, runs[runs.len() - 1].span.hi].map(|key| domain.value(key));
        let within = |limit: f64| limit.clamp(ends[0].to_f64(), ends[1].to_f64());
        Self {
            rows,
            distinct: are_listed.then(|| listed.collect()),
            range: Some(ends.into()),
            center,
            clip: clip_limits(domain, runs, ranks.run(rows / 2).0, center)
                .map(|limits| limits.map(within)),
            ..Self::default()
        }
    }
}
