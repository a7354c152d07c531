//! Cuts by frequency: around each frequent value, and at quantiles in the gaps between those.

use super::Run;
use super::ranks::Ranks;
use crate::FrequencyBinning;

/// The runs of a column, to be cut into bins that each hold about `1 / quantiles` of all `rows`.
pub(crate) struct FrequencyCuts<'a> {
    runs: &'a [Run],
    rows: u64,
    quantiles: u64,
}

impl<'a> FrequencyCuts<'a> {
    pub fn new(runs: &'a [Run], frequency: FrequencyBinning) -> Self {
        let rows = frequency.rows.unwrap_or_else(|| runs.iter().map(|run| run.rows).sum());
        Self { runs, rows: rows.max(1), quantiles: frequency.quantiles.max(1) }
    }

    fn is_frequent(&self, run: &Run) -> bool {
        run.rows > self.rows / self.quantiles
    }

    /// The run that each bin ends in, and whether it is sure that the bin ends where the run does.
    fn ends(&self) -> Vec<(usize, bool)> {
        let (mut ends, mut first) = (Vec::new(), 0);
        for gap in self.runs.chunk_by(|a, b| !self.is_frequent(a) && !self.is_frequent(b)) {
            let rows: u64 = gap.iter().map(|run| run.rows).sum();
            let bins = (rows as f64 * self.quantiles as f64 / self.rows as f64).round().max(1.0);
            let mut ranks = Ranks::new(gap, u64::MAX);
            for part in 1..=bins as u128 {
                // The last row at or below the linearly interpolated quantile.
                let (index, before) =
                    ranks.run((u128::from(rows - 1) * part / bins as u128) as u64);
                let run = &gap[index];
                let is_last = before + 1 == run.rows && !self.is_frequent(run);
                ends.push((first + index, is_last || run.span.is_point()));
            }
            first += gap.len();
        }
        ends
    }

    /// The runs that may hide a frequent value or a quantile, in order.
    pub fn unsure(&self) -> Vec<Run> {
        let unsure = self.ends().into_iter().filter(|&(_, sure)| !sure);
        let mut runs: Vec<Run> = unsure.map(|(index, _)| self.runs[index]).collect();
        runs.dedup();
        runs
    }

    /// The greatest key of each bin but the last.
    pub fn cuts(&self) -> Vec<i128> {
        let mut cuts: Vec<i128> =
            self.ends().into_iter().map(|(index, _)| self.runs[index].span.hi).collect();
        cuts.dedup();
        cuts.pop();
        cuts
    }
}
