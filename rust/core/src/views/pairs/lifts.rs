//! The pairs of bins, from two columns, that occur together more often than chance would have it.

use super::fisher::TwoByTwo;
use super::{Crosstab, Margins, PairSums};
use crate::{Result, Workers};

/// Beyond this many rows, Fisher's test takes too long, and its limiting forms are as good.
const EXACT_ROWS: f64 = (1u64 << 31) as f64;

/// What a pair of bins must reach to be listed.
#[derive(Clone, Copy, Debug)]
pub struct LiftLimits {
    /// The least lift.
    pub min_lift: f64,
    /// The fewest rows in both bins.
    pub min_count: f64,
    /// The greatest p-value.
    pub max_p: f64,
    /// Whether p-values are multiplied by [`PairSums::lift_tests`], as Bonferroni has it.
    pub corrected: bool,
}

/// Two bins that occur together.
#[derive(Clone, Copy, Debug)]
pub struct Lift {
    /// The two items, as [`PairSums`] numbers them. The lesser comes first.
    pub items: [usize; 2],
    /// The rows in both.
    pub count: f64,
    /// That count over what independence would give.
    pub lift: f64,
    /// That of Fisher's one-sided test, after any correction.
    pub p_value: f64,
}

impl PairSums {
    /// The number of pairs of bins from two columns, but for those of two missing bins.
    pub fn lift_tests(&self) -> usize {
        let (mut tests, mut earlier_bins, mut earlier_missing) = (0, 0, 0);
        for column in &self.columns {
            let (bins, missing) = (column.rows.len(), column.rows.len() - column.value_bins);
            tests += earlier_bins * bins - earlier_missing * missing;
            earlier_bins += bins;
            earlier_missing += missing;
        }
        tests
    }

    /// The pairs of bins that reach `limits`: the greatest lift first, and then the greatest count.
    pub fn lifts(&self, limits: LiftLimits, workers: &Workers) -> Result<Vec<Lift>> {
        let (columns, tests) = (self.columns.len(), self.lift_tests());
        let correction = if limits.corrected { tests as f64 } else { 1.0 };
        let by_column = workers.map((0..columns).collect(), tests, |first| {
            let (mut lifts, mut margins) = (Vec::new(), Margins::default());
            for second in first + 1..columns {
                let table = self.crosstab(first, second);
                margins.load(&table);
                for ([a, b], count, lift) in self.frequent_cells(&table, limits) {
                    workers.check()?;
                    let tested = tested_rows(&table, &margins, a, b);
                    let p_value =
                        if self.rows > EXACT_ROWS { tested.limit_p() } else { tested.exact_p() };
                    let p_value = (correction * p_value).clamp(0.0, 1.0);
                    if p_value <= limits.max_p {
                        let items = [table.first.first_item + a, table.second.first_item + b];
                        lifts.push(Lift { items, count, lift, p_value });
                    }
                }
            }
            Ok(lifts)
        })?;
        let mut lifts = by_column.concat();
        lifts.sort_unstable_by(|a, b| {
            b.lift.total_cmp(&a.lift).then(b.count.total_cmp(&a.count)).then(a.items.cmp(&b.items))
        });
        Ok(lifts)
    }

    /// The bins, the count and the lift of each cell of `table` that is worth a test.
    fn frequent_cells(
        &self,
        table: &Crosstab,
        limits: LiftLimits,
    ) -> impl Iterator<Item = ([usize; 2], f64, f64)> {
        let Crosstab { first, second, .. } = *table;
        (0..first.rows.len()).flat_map(move |a| {
            let partners = if a < first.value_bins { second.rows.len() } else { second.value_bins };
            table.row(a)[..partners].iter().enumerate().filter_map(move |(b, &count)| {
                let lift = count * self.rows / (first.rows[a] * second.rows[b]);
                (count >= limits.min_count && lift >= limits.min_lift).then_some((
                    [a, b],
                    count,
                    lift,
                ))
            })
        })
    }
}

/// The rows on which the bins `a` and `b` are tested.
///
/// A bin of values is compared only with the other values of its column. Otherwise two columns that
/// are missing together would make all their levels go together.
fn tested_rows(table: &Crosstab, margins: &Margins, a: usize, b: usize) -> TwoByTwo {
    let (rows, first, second) = if a >= table.first.value_bins {
        (table.second.value_rows(), margins.first[a], table.second.rows[b])
    } else if b >= table.second.value_bins {
        (table.first.value_rows(), table.first.rows[a], margins.second[b])
    } else {
        (margins.both, margins.first[a], margins.second[b])
    };
    TwoByTwo { rows, first, second, both: table.row(a)[b] }
}
