//! The first pass over an ordered column, and the cuts that follow from it.
//!
//! A sketch counts each distinct value while they are few, and else keeps a histogram with 1,024
//! buckets in each power of two. It depends only on which values occur how often: not on their
//! order or their batches.

mod by_frequency;
mod candidates;
mod decimals;
mod distinct;
mod fixed;
mod octave_builder;
mod octaves;
mod ranks;
mod sentinels;
mod survey;
mod tail;
mod windows;

use serde::{Deserialize, Serialize};

pub(crate) use by_frequency::FrequencyCuts;
pub(crate) use candidates::{candidates, heavy_rows, thin};
pub(crate) use decimals::DecimalPlaces;
use distinct::{Distinct, sorted};
pub(crate) use fixed::fixed_cuts;
use octave_builder::OctaveBuilder;
use octaves::Octaves;
pub(crate) use ranks::{Run, cell_spans};
pub(crate) use sentinels::sentinels;
pub use survey::Survey;

use crate::Result;
use crate::count::Span;
use crate::fold::ColumnSlice;
use crate::input::{BLOCK, Block, Key, KeyType, with_key};
use crate::runtime::simd::Prefetch;

/// A sketch stays exact up to at least this many distinct values.
const EXACT_VALUES: usize = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Counts {
    /// Every key with its count, in order.
    Exact(Vec<(i128, u64)>),
    Binned(Octaves),
}

/// The distribution of a column's values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sketch {
    counts: Counts,
    pub decimal_places: DecimalPlaces,
    /// The most distinct values that are counted exactly.
    limit: usize,
    float: bool,
}

impl Sketch {
    pub fn scan(slice: &ColumnSlice, float: bool) -> Result<Self> {
        let limit = EXACT_VALUES.max(slice.options.max_candidates);
        let mut decimal_places = DecimalPlaces::new(float);
        let counts =
            with_key!(slice.key_type(), K => Self::count::<K>(slice, limit, &mut decimal_places))?;
        Ok(Self { counts, decimal_places, limit, float })
    }

    fn count<K: Key>(
        slice: &ColumnSlice,
        limit: usize,
        decimal_places: &mut DecimalPlaces,
    ) -> Result<Counts> {
        let mut distinct = Distinct::<K>::new();
        let mut builder: Option<OctaveBuilder<K>> = None;
        for_each_present(slice, |keys, times, ahead| match &mut builder {
            Some(builder) => {
                decimal_places.add(keys);
                builder.add(keys, times, ahead);
            }
            None => {
                distinct.add(keys, times);
                builder = (distinct.len() > limit)
                    .then(|| OctaveBuilder::starting_with(distinct.counts()));
            }
        })?;
        decimal_places.add(distinct.keys());
        Ok(builder.map_or_else(
            || Counts::Exact(distinct.sorted()),
            |builder| Counts::Binned(builder.finish()),
        ))
    }

    pub fn merge(&mut self, other: Self) {
        self.decimal_places.merge(other.decimal_places);
        let counts = std::mem::replace(&mut self.counts, Counts::Exact(Vec::new()));
        self.counts = match (counts, other.counts) {
            (Counts::Exact(counts), Counts::Exact(other_counts)) => {
                match sorted([counts, other_counts].concat()) {
                    all if all.len() <= self.limit => Counts::Exact(all),
                    all => Counts::Binned(self.binned(Counts::Exact(all))),
                }
            }
            (counts, other_counts) => {
                let mut octaves = self.binned(counts);
                octaves.merge(&self.binned(other_counts));
                Counts::Binned(octaves)
            }
        };
    }

    fn binned(&self, counts: Counts) -> Octaves {
        match counts {
            Counts::Binned(octaves) => octaves,
            Counts::Exact(counts) => {
                with_key!(if self.float { KeyType::Float } else { KeyType::Wide }, K => {
                    let counts = counts.iter().map(|&(key, rows)| (K::narrow(key), rows));
                    OctaveBuilder::starting_with(counts).finish()
                })
            }
        }
    }

    /// The occupied stretches of the column, in order.
    pub fn into_runs(self) -> Vec<Run> {
        match self.counts {
            Counts::Exact(counts) => {
                counts.iter().map(|&(key, rows)| Run { span: Span::point(key), rows }).collect()
            }
            Counts::Binned(octaves) => {
                let mut runs = octaves.into_runs();
                self.decimal_places.narrow(&mut runs);
                runs
            }
        }
    }
}

/// Calls `visit` with the keys present in each block, their frequencies if rows have any, and the
/// numbers to fetch meanwhile.
pub(crate) fn for_each_present<K: Key>(
    slice: &ColumnSlice,
    mut visit: impl FnMut(&[K], Option<&[i64]>, Prefetch),
) -> Result<()> {
    let (mut block, mut frequency) = (Block::<K>::new(slice.special), [0; BLOCK]);
    slice.blocks(|range| {
        let (keys, gaps) = block.load(slice.column, slice.rows, range.clone());
        let times = slice.rows.frequency.as_ref().map(|column| {
            column.read::<i64>(range.clone(), &mut frequency);
            gaps.compact(&mut frequency[..range.len()])
        });
        visit(gaps.compact(keys), times, slice.column.ahead(range.start));
    })
}
