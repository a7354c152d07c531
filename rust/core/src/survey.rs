//! What has to be known of a numeric target before it is used.

use serde::{Deserialize, Serialize};

use crate::sketch::{Run, quantiles};
use crate::{Domain, Value};

/// The values that a column takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// The number of rows that have a value.
    pub rows: u64,
    /// Every distinct value in order, if they are known; they are when there are at most 1,024.
    pub distinct: Option<Vec<Value>>,
    /// The least value, the three quartiles and the greatest value; empty without rows.
    pub quartiles: Vec<Value>,
}

impl Survey {
    pub(crate) fn new(domain: Domain, runs: &[Run]) -> Self {
        let mut quartiles = Vec::new();
        if let Some((first, last)) = runs.first().zip(runs.last()) {
            quartiles.push(domain.value(first.span.lo));
            quartiles.extend(quantiles(domain, runs, 4));
            quartiles.push(domain.value(last.span.hi));
        }
        Self {
            rows: runs.iter().map(|run| run.rows).sum(),
            distinct: runs
                .iter()
                .map(|run| run.span.is_point().then(|| domain.value(run.span.lo)))
                .collect(),
            quartiles,
        }
    }
}
