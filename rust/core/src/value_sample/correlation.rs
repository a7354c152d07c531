//! How far the rows of one value agree in another column: the intraclass correlation.
//!
//! It is the mean product of two residuals within a value, over the variance. The other column,
//! whose values are the rows' tags, is read as ranks or as classes, so outliers do not matter.

use foldhash::HashMap;

use super::{Entry, MOST_ROWS, ValueSample};
use crate::count::{add, dot};
use crate::{Result, Workers};

/// The fewest repeated values to judge from.
const FEWEST_VALUES: usize = 25;
/// Levels are told apart as this many classes.
const CLASSES: usize = 16;
/// The correlation must be this many standard errors above zero, as every column of a table is
/// tried.
const ERRORS: f64 = 4.0;
/// A sampled row takes about as long as scanning this many values.
const ENTRY_EFFORT: usize = 16;

/// The agreement between rows that share a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IntraclassCorrelation {
    /// The correlation, at most 1. It is NaN if too few values repeat, or the tags do not vary.
    pub value: f64,
    /// Whether the correlation is above zero beyond chance.
    pub is_sure: bool,
    /// The rows of the value that a row has, on average.
    pub size: f64,
    /// The rows for each distinct value.
    pub mean_size: f64,
}

/// Asks for the intraclass correlation of a sample's tags.
#[derive(Clone, Copy, Debug)]
pub struct CorrelationQuery<'a> {
    /// The sampled values, with their tagged rows.
    pub sample: &'a ValueSample,
    /// Whether to correlate the ranks of the tags, and not just their equality.
    pub tags_are_ordered: bool,
    /// Whether to count only what a value's rows do not also share with those of the values beside
    /// it, since a mere trend makes those agree too.
    pub beyond_neighbours: bool,
}

/// The residuals of the rows of one value.
struct Group<const N: usize> {
    rows: f64,
    sum: [f64; N],
    /// The sum of their squared norms.
    squares: f64,
}

impl ValueSample {
    /// Answers each of `queries`.
    pub fn correlations(
        queries: Vec<CorrelationQuery>,
        workers: &Workers,
    ) -> Result<Vec<IntraclassCorrelation>> {
        let effort = queries.iter().map(|query| query.sample.entries.len() * ENTRY_EFFORT).sum();
        workers.map(queries, effort, |query| {
            Ok(query.sample.correlation(query.tags_are_ordered, query.beyond_neighbours))
        })
    }

    /// The correlation of the tags, as a [`CorrelationQuery`] with these fields asks for it.
    fn correlation(&self, are_ordered: bool, beyond_neighbours: bool) -> IntraclassCorrelation {
        let sizes = || self.counts.values().filter(|&&rows| rows <= MOST_ROWS);
        let rows = sizes().sum::<u64>() as f64;
        let size = sizes().map(|rows| rows * rows).sum::<u64>() as f64 / rows.max(1.0);
        let unknown = IntraclassCorrelation {
            value: f64::NAN,
            is_sure: false,
            size,
            mean_size: rows / sizes().count().max(1) as f64,
        };
        let is_mostly_common = 2.0 * rows < self.rows() as f64;
        if sizes().filter(|&&rows| rows > 1).count() < FEWEST_VALUES
            || is_mostly_common
            || self.has_fractions
        {
            return unknown;
        }
        let entries = self.uncommon();
        if are_ordered {
            Self::agreement(&groups::<1>(&entries), beyond_neighbours, unknown)
        } else {
            Self::agreement(&groups::<CLASSES>(&entries), beyond_neighbours, unknown)
        }
    }

    /// The correlation within `groups`, or else `unknown`, which has their sizes.
    fn agreement<const N: usize>(
        groups: &[Group<N>],
        beyond_neighbours: bool,
        unknown: IntraclassCorrelation,
    ) -> IntraclassCorrelation {
        let rows: f64 = groups.iter().map(|group| group.rows).sum();
        let variance = groups.iter().map(|group| group.squares).sum::<f64>() / rows;
        // A product of two independent residuals has at most the square of that as its variance.
        let (mut excess, mut most, mut by_chance, mut observed) = (0.0, 0.0, 0.0, 0.0);
        for (index, group) in groups.iter().enumerate().filter(|(_, group)| group.rows > 1.0) {
            let Group { rows, sum, squares } = group;
            let within = (dot(sum, sum) - squares) / (rows - 1.0);
            let (mut beside, mut others) = ([0.0; N], 0.0);
            let neighbours = [index.wrapping_sub(1), index + 1].map(|other| groups.get(other));
            for other in neighbours.into_iter().flatten().filter(|_| beyond_neighbours) {
                add(&mut beside, &other.sum);
                others += other.rows;
            }
            let between = dot(sum, &beside) / f64::max(others, 1.0);
            excess += within - between;
            most += squares - between;
            by_chance += 2.0 * rows / (rows - 1.0) * variance * variance;
            observed += (within - between).powi(2);
        }
        // With a rare event, a few rows can agree by chance for more than that variance suggests.
        let is_sure = excess > ERRORS * by_chance.max(observed / 2.0).sqrt();
        if variance < 1e-12 || most <= 0.0 {
            return unknown;
        }
        IntraclassCorrelation { value: (excess / most).min(1.0), is_sure, ..unknown }
    }
}

/// The residuals of each value's tags, as one centred rank or as `N` classes less their shares.
/// They are in the order of the values.
fn groups<const N: usize>(entries: &[Entry]) -> Vec<Group<N>> {
    let mut order: Vec<(f64, usize)> = entries.iter().map(|entry| entry.tag).zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (rows, mut below) = (entries.len() as f64, 0.0);
    let (mut coded, mut means) = (vec![(0, 0.0); entries.len()], [0.0; N]);
    for (number, tied) in order.chunk_by(|a, b| a.0 == b.0).enumerate() {
        let share = tied.len() as f64 / rows;
        let code = if N == 1 { (0, below + share / 2.0) } else { (number % N, 1.0) };
        tied.iter().for_each(|&(_, row)| coded[row] = code);
        means[code.0] += share * code.1;
        below += share;
    }
    let norm = dot(&means, &means);
    let (mut places, mut groups) = (HashMap::default(), Vec::new());
    for (entry, (class, score)) in entries.iter().zip(coded) {
        let place = *places.entry(entry.hash).or_insert_with(|| {
            groups.push((entry, Group { rows: 0.0, sum: [0.0; N], squares: 0.0 }));
            groups.len() - 1
        });
        let group = &mut groups[place].1;
        group.rows += 1.0;
        group.sum[class] += score;
        group.squares += norm + score * (score - 2.0 * means[class]);
    }
    let mut order = Vec::from_iter(&groups);
    order.sort_unstable_by_key(|(entry, _)| (entry.value, entry.hash));
    let centred = |(_, group): &(_, Group<N>)| Group {
        sum: std::array::from_fn(|class| group.sum[class] - group.rows * means[class]),
        ..*group
    };
    order.into_iter().map(centred).collect()
}
