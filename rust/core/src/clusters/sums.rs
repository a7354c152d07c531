//! Sums the target by cluster, and estimates its intraclass correlation by the method of moments.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{BUCKETS, ClusterKeys, Clusters, Sizes, bucket};
use crate::count::{Tally, add};
use crate::input::{Gaps, NO_VALUE, read_or_ones};
use crate::target::{CellSums, FIRST_CLASS, first_axis};
use crate::value_sample::MOST_ROWS;
use crate::{Column, Result, Rows, Target, Task, Workers};

/// Inferred clusters are sampled down to about this many rows.
const SAMPLE_ROWS: f64 = (1 << 17) as f64;
/// The axis of many classes is found from a table of at most this many sums.
const AXIS_SUMS: usize = 1 << 16;

/// The rows of one class in one cluster. A continuous target is all of class 0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Entry {
    /// The hash of the cluster's key.
    cluster: u64,
    class: u16,
    /// The sums of a cell with a weighted continuous target, which is zero for classes.
    sums: [f64; 7],
}

impl Entry {
    fn key(&self) -> (u64, u16) {
        (self.cluster, self.class)
    }

    fn weight(&self) -> f64 {
        self.sums.moments().weight
    }
}

/// The sums of `rows` rows that all have the target `d`, given their total weight and squared
/// weight.
fn sums_at(d: f64, rows: f64, weight: f64, squared: f64) -> [f64; 7] {
    [rows, weight, weight * d, weight * d * d, squared, squared * d, squared * d * d]
}

/// The sums of the target by cluster. They merge in any order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClusterSums {
    task: Task,
    entries: Vec<Entry>,
    /// How many entries were left when they were last compacted.
    compact_len: usize,
    /// The share of the clusters that is summed.
    rate: f64,
    /// If that is not all of them, the rows of all clusters by [`bucket`].
    buckets: Vec<u32>,
    is_inferred: bool,
}

impl ClusterSums {
    /// Sums one batch. Clusters that were inferred are sampled by hash if the table, which has
    /// `all_rows`, is large; named ones are all kept.
    pub fn scan(
        keys: ClusterKeys,
        rows: &Rows,
        target: &Target,
        all_rows: u64,
        workers: &Workers,
    ) -> Result<Self> {
        let (is_inferred, task) = (target.cluster_share.is_some(), target.for_robust_sums().task);
        let rate = if is_inferred { (SAMPLE_ROWS / all_rows as f64).min(1.0) } else { 1.0 };
        let (limit, mut dropped) = ((rate * u64::MAX as f64) as u64, Gaps::new());
        let (mut entries, mut buckets) =
            (Vec::new(), vec![0u32; if rate < 1.0 { BUCKETS } else { 0 }]);
        let [low, high] = target.clip.unwrap_or([f64::MIN, f64::MAX]);
        // Rows without a cluster are not sampled, so in a sample they would count for too much.
        let is_summed = |hash: u64| hash <= limit && (rate == 1.0 || hash != NO_VALUE);
        keys.for_each_block(rows, workers, |range, hashes| {
            let [values, frequency, weights] = [&rows.target, &rows.frequency, &rows.weights]
                .map(|column| read_or_ones(column, range.clone()));
            dropped.load(&Column::default(), rows, range);
            for (row, &cluster) in
                hashes.iter().enumerate().filter(|&(row, _)| dropped.is_present(row))
            {
                if let Some(count) = buckets.get_mut(bucket(cluster)) {
                    *count = count.saturating_add(u32::from(cluster != NO_VALUE));
                }
                if !is_summed(cluster) {
                    continue;
                }
                let (class, d) = match task {
                    Task::Classes(_) => (values[row] as u16, 0.0),
                    Task::Continuous { center, scale } => {
                        (0, (values[row].clamp(low, high) - center) / scale)
                    }
                };
                let (f, w) = (frequency[row], weights[row]);
                entries.push(Entry { cluster, class, sums: sums_at(d, f, f * w, f * w * w) });
            }
        })?;
        Ok(Self { task, entries, compact_len: 0, rate, buckets, is_inferred }.compacted())
    }

    /// Sorts the entries, and adds up those of the same cluster and class.
    fn compacted(mut self) -> Self {
        self.entries.sort_by_key(Entry::key);
        self.entries.dedup_by(|next, kept| {
            if next.key() == kept.key() {
                add(&mut kept.sums, &next.sums);
            }
            next.key() == kept.key()
        });
        Self { compact_len: self.entries.len(), ..self }
    }

    /// Combines the sums of two sets of rows.
    pub fn merge(mut self, other: Self) -> Self {
        self.entries.extend(other.entries);
        for (count, other_count) in self.buckets.iter_mut().zip(other.buckets) {
            *count = count.saturating_add(other_count);
        }
        if self.entries.len() > 2 * self.compact_len { self.compacted() } else { self }
    }

    /// The entries of each cluster, once they are compacted.
    fn by_cluster(&self) -> impl Iterator<Item = &[Entry]> {
        self.entries.chunk_by(|a, b| a.cluster == b.cluster)
    }

    /// Turns more than two classes into scores along the axis on which clusters differ most. Their
    /// correlation over all axes would understate the one that makes noise pass.
    fn along_first_axis(mut self) -> Self {
        let count =
            self.entries.iter().map(|entry| usize::from(entry.class) + 1).max().unwrap_or(0);
        if count <= 2 {
            return self;
        }
        let is_shared = |cluster: &&[Entry]| {
            (cluster.len() > 1 || cluster[0].sums.rows() > 1.0) && cluster[0].cluster != NO_VALUE
        };
        let mut table = Tally::zeros(FIRST_CLASS + count, 0);
        for cluster in self.by_cluster().filter(is_shared).take(AXIS_SUMS / count) {
            let mut cell = vec![0.0; FIRST_CLASS + count];
            cluster
                .iter()
                .for_each(|entry| cell[FIRST_CLASS + usize::from(entry.class)] = entry.weight());
            table.push(&cell);
        }
        let scores = first_axis(&table, &table.total()[FIRST_CLASS..], 0);
        for Entry { class, sums, .. } in &mut self.entries {
            let score = scores.get(usize::from(std::mem::take(class))).copied().unwrap_or(0.0);
            *sums = sums_at(
                score,
                sums.rows(),
                sums.moments().weight,
                sums.squared_weight_moments().weight,
            );
        }
        Self { task: Task::Continuous { center: 0.0, scale: 1.0 }, ..self }.compacted()
    }

    /// Describes the clusters, with an intraclass correlation of at least `min_correlation`.
    pub fn finish(mut self, min_correlation: f64) -> Clusters {
        self = self.compacted();
        if self.is_inferred {
            self = self.along_first_axis();
        }
        let (mut total, mut class_weights) = ([0.0; 7], HashMap::<u16, f64>::default());
        for entry in &self.entries {
            add(&mut total, &entry.sums);
            *class_weights.entry(entry.class).or_default() += entry.weight();
        }
        let (all_rows, all_weight, mean) =
            (total.rows(), total.moments().weight, total.moments().mean());
        let share = |entry: &Entry| class_weights[&entry.class] / all_weight;
        let purity = self.entries.iter().map(|entry| entry.weight() * share(entry)).sum::<f64>()
            / all_weight;

        // The square of each cluster's summed residuals, and what to expect of that if its rows are
        // independent, or if they move as one.
        let (mut observed, mut independent, mut identical) = (0.0, 0.0, 0.0);
        let mut clusters: Vec<(u64, f64, f64)> = Vec::new();
        for entries in self.by_cluster() {
            let rows: f64 = entries.iter().map(|entry| entry.sums.rows()).sum();
            let (hash, weight) =
                (entries[0].cluster, entries.iter().map(Entry::weight).sum::<f64>());
            if hash == NO_VALUE || rows < 2.0 || self.is_inferred && rows > MOST_ROWS as f64 {
                continue;
            }
            clusters.push((hash, rows, weight));
            match self.task {
                Task::Classes(_) => {
                    observed += weight * weight * purity;
                    for entry in entries {
                        // A residual is a row's class, as a one among zeros, less each class's
                        // share.
                        let (w, norm) = (entry.weight(), 1.0 - 2.0 * share(entry) + purity);
                        observed += w * (w - 2.0 * weight * share(entry));
                        independent += entry.sums.squared_weight_moments().weight * norm;
                        identical += weight * w * norm;
                    }
                }
                Task::Continuous { .. } => {
                    let (sums, moments) = (entries[0].sums, entries[0].sums.moments());
                    observed += (moments.sum - mean * moments.weight).powi(2);
                    independent += sums.squared_weight_moments().squares_about(mean);
                    identical += weight * moments.squares_about(mean);
                }
            }
        }
        let is_known = identical - independent > 1e-12 * identical;
        let correlation =
            if is_known { (observed - independent) / (identical - independent) } else { 0.0 };
        let correlation = correlation.max(min_correlation).clamp(0.0, 1.0);

        let sizes = || clusters.iter().map(|&(_, rows, _)| rows);
        let single = all_rows - sizes().sum::<f64>();
        let effective_rows =
            single + sizes().map(|rows| rows / (1.0 + correlation * (rows - 1.0))).sum::<f64>();
        let size = (single + sizes().map(|rows| rows * rows).sum::<f64>()) / all_rows.max(1.0);
        Clusters {
            count: ((single + clusters.len() as f64) / self.rate).round() as u64,
            size,
            intraclass_correlation: correlation,
            design_effect: (correlation > 0.0 && !clusters.is_empty())
                .then(|| all_rows / effective_rows),
            sizes: match self.buckets[..] {
                [] => Sizes::Listed(
                    clusters.into_iter().map(|(hash, _, weight)| (hash, weight)).collect(),
                ),
                _ => Sizes::of_buckets(&self.buckets, size),
            },
        }
    }
}
