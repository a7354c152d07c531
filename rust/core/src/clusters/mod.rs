//! Clusters of dependent rows, such as the orders of one customer.
//!
//! One pass sums the target by cluster, which gives its intraclass correlation. Each row then gets
//! a correlated weight: the weight that moves with it. A fold reads that beside the weights, so
//! that a bin counts for only the independent rows that it is worth.

mod sums;

use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::input::{BLOCK, Hasher, NO_VALUE, mixed, read_or_ones};
use crate::value_sample::MOST_ROWS;
use crate::{Column, Error, Result, Rows, Workers};
pub use sums::ClusterSums;

/// If clusters are sampled, the rows of all are counted in this many buckets, in which large
/// clusters stand out.
const BUCKETS: usize = 1 << 20;
/// A bucket holds a large cluster if it is this many standard deviations fuller than the others.
const DEVIATIONS: f64 = 4.0;

/// The columns whose values together say which cluster a row is in.
#[derive(Clone, Copy)]
pub struct ClusterKeys<'a> {
    /// The key columns.
    pub columns: &'a [Column<'a>],
    /// A row in which this many of the first columns are all missing has no cluster.
    pub naming: usize,
}

impl ClusterKeys<'_> {
    /// Calls `visit` with each block of `rows` and the hash of each of its rows' clusters.
    fn for_each_block(
        self,
        rows: &Rows,
        workers: &Workers,
        mut visit: impl FnMut(Range<usize>, &[u64]),
    ) -> Result<()> {
        if self.columns.iter().any(|key| key.len() != rows.len) {
            return Err(Error::Mismatch("the keys do not match their rows"));
        }
        let mut hasher = Hasher::new();
        workers.blocks(0..rows.len, |range| {
            let (mut sums, mut is_named) = ([NO_VALUE; BLOCK], [false; BLOCK]);
            for (place, key) in self.columns.iter().enumerate() {
                hasher.add(key, place, range.clone(), &mut sums);
                if place + 1 == self.naming {
                    is_named = sums.map(|sum| sum != NO_VALUE);
                }
            }
            let hashes =
                mixed(std::array::from_fn(|row| if is_named[row] { sums[row] } else { NO_VALUE }));
            visit(range.clone(), &hashes[..range.len()]);
        })
    }
}

/// The bucket of a cluster with this `hash`.
fn bucket(hash: u64) -> usize {
    (hash >> 20) as usize % BUCKETS
}

/// How large each cluster is.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Sizes {
    /// The weight of each cluster of several rows, by its hash.
    Listed(HashMap<u64, f64>),
    /// The rows of a cluster: in each bucket that stands out as `large`, and else `usual`.
    Estimated { large: HashMap<usize, f64>, usual: f64 },
}

impl Sizes {
    /// Estimates the sizes from the rows in `buckets`. The cluster that a row is in has `size` rows
    /// on average.
    fn of_buckets(buckets: &[u32], size: f64) -> Self {
        let mean = buckets.iter().map(|&rows| f64::from(rows)).sum::<f64>() / BUCKETS as f64;
        let chance = DEVIATIONS * (mean * size).sqrt();
        let excess = buckets.iter().map(|&rows| f64::from(rows) - mean).enumerate();
        let mut large = Vec::from_iter(excess.filter(|&(_, rows)| rows > size + chance));
        // A value in very many rows is a common one, and no cluster.
        large
            .iter_mut()
            .filter(|(_, rows)| *rows > MOST_ROWS as f64 + chance)
            .for_each(|(_, rows)| *rows = 1.0);
        let [rows, squares] =
            [1, 2].map(|power| large.iter().map(|(_, rows)| rows.powi(power)).sum::<f64>());
        let all = mean * BUCKETS as f64;
        let usual = ((size * all - squares) / (all - rows)).max(1.0).min(size);
        Self::Estimated { large: large.into_iter().collect(), usual }
    }
}

/// The clusters of a table. A row without one is a cluster by itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clusters {
    /// The number of clusters; an estimate if they were sampled.
    pub count: u64,
    /// The rows of the cluster that a row is in, on average.
    pub size: f64,
    /// The correlation of the target between two rows of a cluster, from 0 to 1.
    pub intraclass_correlation: f64,
    /// How many rows are worth one independent row; `None` if every row is.
    pub design_effect: Option<f64>,
    sizes: Sizes,
}

impl Clusters {
    /// For each of `rows`, its value of [`Rows::correlated_weights`].
    pub fn correlated_weights(
        &self,
        keys: ClusterKeys,
        rows: &Rows,
        workers: &Workers,
    ) -> Result<Vec<f64>> {
        let mut correlated = Vec::with_capacity(rows.len);
        keys.for_each_block(rows, workers, |range, hashes| {
            correlated.extend(hashes.iter().zip(read_or_ones(&rows.weights, range)).map(
                |(hash, weight)| {
                    let cluster_weight = match &self.sizes {
                        _ if *hash == NO_VALUE => weight,
                        Sizes::Listed(weights) => *weights.get(hash).unwrap_or(&weight),
                        Sizes::Estimated { large, usual } => {
                            weight * large.get(&bucket(*hash)).unwrap_or(usual)
                        }
                    };
                    weight + self.intraclass_correlation * (cluster_weight - weight).max(0.0)
                },
            ));
        })?;
        Ok(correlated)
    }
}
