//! Units of dependent rows: how far their target moves together, and the weight that moves with
//! each row.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::cost::squares_about;
use crate::count::{Tally, add};
use crate::input::{BLOCK, Gaps, Hasher, NO_VALUE, mixed};
use crate::levels::first_axis;
use crate::value_sample::MOST_ROWS;
use crate::{Column, Error, Options, Result, Rows, Task, Workers};

/// Of inferred units, those of about so many rows are summed.
const SAMPLE_ROWS: f64 = (1 << 17) as f64;
/// The rows of all units are then counted in so many buckets, in which large units stand out.
const BUCKETS: usize = 1 << 20;
/// A bucket holds a large unit if it is so many standard deviations fuller than the others.
const DEVIATIONS: f64 = 4.0;

/// The axis of many classes is found from a table of at most so many sums.
const AXIS_SUMS: usize = 1 << 16;

/// The rows of one unit and class, then their `w`, `wd`, `wd²`, `w²`, `w²d` and `w²d²`.
type Sums = ((u64, u16), [f64; 7]);

/// The sums of the target by unit. They merge in any order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClusterSums {
    sums: Vec<Sums>,
    /// How many of them were left when they were last added up.
    compact: usize,
    /// The share of the units that is summed.
    rate: f64,
    buckets: Vec<u32>,
    is_inferred: bool,
    is_continuous: bool,
}

/// Calls `visit` with each block and the hash of its rows' units. A row in which the first `named`
/// of the `keys` are all missing has no unit.
fn for_each_block(
    (keys, named): (&[&Column], usize),
    rows: &Rows,
    workers: &Workers,
    mut visit: impl FnMut(std::ops::Range<usize>, &[u64]),
) -> Result<()> {
    if keys.iter().any(|key| key.len() != rows.len) {
        return Err(Error::Mismatch("the keys do not match their rows"));
    }
    let mut hasher = Hasher::new();
    workers.blocks(0..rows.len, |range| {
        let (mut sums, mut is_named) = ([NO_VALUE; BLOCK], [false; BLOCK]);
        for (place, key) in keys.iter().enumerate() {
            hasher.add(key, place, range.clone(), &mut sums);
            if place + 1 == named {
                is_named = sums.map(|sum| sum != NO_VALUE);
            }
        }
        let hashes =
            mixed(std::array::from_fn(|row| if is_named[row] { sums[row] } else { NO_VALUE }));
        visit(range.clone(), &hashes[..range.len()]);
    })
}

/// A block of a column, or else ones.
fn read(column: &Option<Column>, range: std::ops::Range<usize>) -> [f64; BLOCK] {
    let mut values = [1.0; BLOCK];
    column.iter().for_each(|column| _ = column.read(range.clone(), &mut values));
    values
}

fn bucket(hash: u64) -> usize {
    (hash >> 20) as usize % BUCKETS
}

impl ClusterSums {
    /// Sums one batch. Units that were inferred are sampled by hash if the table, which has
    /// `all_rows`, is large; named ones are all kept.
    pub fn scan(
        keys: (&[&Column], usize),
        rows: &Rows,
        options: &Options,
        all_rows: u64,
        workers: &Workers,
    ) -> Result<Self> {
        let (is_inferred, task) = (options.cluster_share.is_some(), options.for_robust_sums().task);
        let rate = if is_inferred { (SAMPLE_ROWS / all_rows as f64).min(1.0) } else { 1.0 };
        let (limit, mut dropped) = ((rate * u64::MAX as f64) as u64, Gaps::new());
        let (mut sums, mut buckets) =
            (Vec::new(), vec![0u32; if rate < 1.0 { BUCKETS } else { 0 }]);
        let [low, high] = options.clip.unwrap_or([f64::MIN, f64::MAX]);
        // Rows without a unit are not sampled, so in a sample they would count for too much.
        let is_summed = |hash: u64| hash <= limit && (rate == 1.0 || hash != NO_VALUE);
        for_each_block(keys, rows, workers, |range, hashes| {
            let [target, frequency, weights] =
                [&rows.target, &rows.frequency, &rows.weights].map(|own| read(own, range.clone()));
            dropped.load(&Column::default(), rows, range);
            for (row, &hash) in hashes.iter().enumerate().filter(|own| dropped.is_present(own.0)) {
                if let Some(count) = buckets.get_mut(bucket(hash)) {
                    *count = count.saturating_add(u32::from(hash != NO_VALUE));
                }
                let (class, d) = match task {
                    _ if !is_summed(hash) => continue,
                    Task::Classes { .. } => (target[row] as u16, 0.0),
                    Task::Continuous { center, scale } => {
                        (0, (target[row].clamp(low, high) - center) / scale)
                    }
                };
                let (f, w) = (frequency[row], weights[row]);
                let (once, twice) = (f * w, f * w * w);
                let own = [f, once, once * d, once * d * d, twice, twice * d, twice * d * d];
                sums.push(((hash, class), own));
            }
        })?;
        let is_continuous = matches!(task, Task::Continuous { .. });
        Ok(Self { sums, compact: 0, rate, buckets, is_inferred, is_continuous }.compacted())
    }

    fn compacted(mut self) -> Self {
        self.sums.sort_by_key(|own| own.0);
        self.sums.dedup_by(|next, kept| {
            if next.0 == kept.0 {
                add(&mut kept.1, &next.1);
            }
            next.0 == kept.0
        });
        Self { compact: self.sums.len(), ..self }
    }

    /// The sums of the rows of both.
    pub fn merge(mut self, other: Self) -> Self {
        self.sums.extend(other.sums);
        let pairs = self.buckets.iter_mut().zip(other.buckets);
        pairs.for_each(|(own, more)| *own = own.saturating_add(more));
        if self.sums.len() > 2 * self.compact { self.compacted() } else { self }
    }

    /// More than two classes as scores along the axis on which units differ most. Their correlation
    /// over all axes would understate the one that makes noise pass.
    fn along_first_axis(mut self) -> Self {
        let count = self.sums.iter().map(|own| usize::from(own.0.1) + 1).max().unwrap_or(0);
        if count <= 2 {
            return self;
        }
        let units = self.sums.chunk_by(|a, b| a.0.0 == b.0.0);
        let units = units.filter(|unit| unit.len() > 1 || unit[0].1[0] > 1.0);
        let mut table = Tally::zeros(1 + count, 0);
        for unit in units.filter(|unit| unit[0].0.0 != NO_VALUE).take(AXIS_SUMS / count) {
            let mut cell = vec![0.0; 1 + count];
            unit.iter().for_each(|((_, class), own)| cell[1 + usize::from(*class)] = own[1]);
            table.push(&cell);
        }
        let scores = first_axis(&table, &table.total()[1..], 0);
        for ((_, class), [_, w, wd, wdd, ww, wwd, wwdd]) in &mut self.sums {
            let d = scores.get(usize::from(std::mem::take(class))).copied().unwrap_or(0.0);
            [*wd, *wdd, *wwd, *wwdd] = [*w * d, *w * d * d, *ww * d, *ww * d * d];
        }
        Self { is_continuous: true, ..self }.compacted()
    }

    /// The units, with a correlation of at least `least`.
    pub fn finish(self, least: f64) -> Clusters {
        let whole = self.compacted();
        let whole = if whole.is_inferred { whole.along_first_axis() } else { whole };
        let Self { sums, rate, buckets, is_inferred, is_continuous, .. } = whole;
        let (mut total, mut shares) = ([0.0; 7], HashMap::<u16, f64>::default());
        for ((_, class), own) in &sums {
            add(&mut total, own);
            *shares.entry(*class).or_default() += own[1];
        }
        let (mean, share) = (total[2] / total[1], |class: &u16| shares[class] / total[1]);
        let purity =
            sums.iter().map(|((_, class), own)| own[1] * share(class)).sum::<f64>() / total[1];

        // The square of each unit's summed residuals, and what to expect of that if its rows are
        // independent, or if they move as one.
        let (mut together, mut apart, mut most) = (0.0, 0.0, 0.0);
        let mut units: Vec<(u64, f64, f64)> = Vec::new();
        for unit in sums.chunk_by(|a, b| a.0.0 == b.0.0) {
            let [rows, weight] = [0, 1].map(|sum| unit.iter().map(|own| own.1[sum]).sum::<f64>());
            if unit[0].0.0 == NO_VALUE || rows < 2.0 || is_inferred && rows > MOST_ROWS as f64 {
                continue;
            }
            units.push((unit[0].0.0, rows, weight));
            together += if is_continuous { 0.0 } else { weight * weight * purity };
            for &((_, class), [_, w, wd, wdd, ww, wwd, wwdd]) in unit {
                if is_continuous {
                    together += (wd - mean * w).powi(2);
                    apart += squares_about(mean, [ww, wwd, wwdd]);
                    most += weight * squares_about(mean, [w, wd, wdd]);
                } else {
                    // A residual is a row's class, as a one among zeros, less each class's share.
                    let norm = 1.0 - 2.0 * share(&class) + purity;
                    together += w * (w - 2.0 * weight * share(&class));
                    (apart, most) = (apart + ww * norm, most + weight * w * norm);
                }
            }
        }
        let is_known = most - apart > 1e-12 * most;
        let correlation = if is_known { (together - apart) / (most - apart) } else { 0.0 };
        let correlation = correlation.max(least).clamp(0.0, 1.0);

        let sizes = || units.iter().map(|unit| unit.1);
        let single = total[0] - sizes().sum::<f64>();
        let effective_rows =
            single + sizes().map(|rows| rows / (1.0 + correlation * (rows - 1.0))).sum::<f64>();
        let size = (single + sizes().map(|rows| rows * rows).sum::<f64>()) / total[0].max(1.0);
        Clusters {
            count: ((single + units.len() as f64) / rate).round() as u64,
            size,
            correlation,
            repeats: (correlation > 0.0 && !units.is_empty()).then(|| total[0] / effective_rows),
            sizes: match buckets[..] {
                [] => Sizes::Listed(units.into_iter().map(|unit| (unit.0, unit.2)).collect()),
                _ => Sizes::of_buckets(&buckets, size),
            },
        }
    }
}

/// How large each unit is.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Sizes {
    /// The weight of each unit of several rows.
    Listed(HashMap<u64, f64>),
    /// The rows of the units in each bucket that stands out, and of a unit elsewhere.
    Estimated(HashMap<usize, f64>, f64),
}

impl Sizes {
    /// The unit that a row is in has `size` rows on average.
    fn of_buckets(buckets: &[u32], size: f64) -> Self {
        let mean = buckets.iter().map(|&rows| f64::from(rows)).sum::<f64>() / BUCKETS as f64;
        let chance = DEVIATIONS * (mean * size).sqrt();
        let excess = buckets.iter().map(|&rows| f64::from(rows) - mean).enumerate();
        let mut large = Vec::from_iter(excess.filter(|own| own.1 > size + chance));
        let is_unit = |rows: f64| rows <= MOST_ROWS as f64 + chance;
        large.iter_mut().filter(|own| !is_unit(own.1)).for_each(|own| own.1 = 1.0);
        let [rows, squares] =
            [1, 2].map(|power| large.iter().map(|own| own.1.powi(power)).sum::<f64>());
        let all = mean * BUCKETS as f64;
        let usual = ((size * all - squares) / (all - rows)).max(1.0).min(size);
        Self::Estimated(large.into_iter().collect(), usual)
    }
}

/// The units of a table. A row without one is a unit by itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clusters {
    /// Their number; an estimate if they were sampled.
    pub count: u64,
    /// The rows of the unit that a row is in, on average.
    pub size: f64,
    /// The correlation of the target between two rows of a unit, from 0 to 1.
    pub correlation: f64,
    /// How many rows are worth one independent row, unless each is.
    pub repeats: Option<f64>,
    sizes: Sizes,
}

impl Clusters {
    /// For each row, the weight that moves with it: its own, and a part of the rest of its unit's.
    pub fn reach(
        &self,
        keys: (&[&Column], usize),
        rows: &Rows,
        workers: &Workers,
    ) -> Result<Vec<f64>> {
        let mut reach = Vec::with_capacity(rows.len);
        for_each_block(keys, rows, workers, |range, hashes| {
            reach.extend(hashes.iter().zip(read(&rows.weights, range)).map(|(hash, own)| {
                let whole = match &self.sizes {
                    _ if *hash == NO_VALUE => own,
                    Sizes::Listed(weights) => *weights.get(hash).unwrap_or(&own),
                    Sizes::Estimated(large, usual) => {
                        own * large.get(&bucket(*hash)).unwrap_or(usual)
                    }
                };
                own + self.correlation * (whole - own).max(0.0)
            }));
        })?;
        Ok(reach)
    }
}
