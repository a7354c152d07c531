//! The first pass over levels: a mergeable Misra-Gries sketch that finds the frequent ones in
//! bounded memory. While levels are few it sums the target too, which saves the second pass.

use serde::{Deserialize, Serialize};

use super::{Coder, Dictionary};
use crate::Result;
use crate::count::{Counter, Tally, add};
use crate::fold::ColumnSlice;
use crate::input::BLOCK;
use crate::options::Settings;
use crate::target::CellSums;
use crate::value_sample::is_mostly_distinct;

/// Any level with more than `1 / CAPACITY` of the rows is sure to be in the sketch.
const CAPACITY: usize = 1 << 16;
/// The most pairs of a level and a stratum to count.
const STRATIFIED: usize = 1 << 19;
/// The most sums to count for one column, which binds beyond about a hundred classes.
const MOST_SUMS: usize = 1 << 23;
/// When levels are pooled, so is any level with fewer independent rows than this.
pub(super) const RARE_ROWS: u64 = 10;
/// The most sums to keep during the first pass.
const EARLY_SUMS: usize = 1 << 13;
/// The most pooled levels that bins list, so as to tell them from unseen ones.
const LISTED: usize = 10_000;
/// The code of a missing row; a dropped row has the next.
const NO_LEVEL: usize = u32::MAX as usize - 1;

/// The levels of a column and how often they occur.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LevelCounts {
    levels: Dictionary,
    counts: Vec<u64>,
    /// How much any count may be short by. Zero until there have been too many levels.
    error: u64,
    rows: u64,
    /// The sums of the missing rows, then of each level, if no scan met too many.
    tally: Option<Tally>,
}

impl LevelCounts {
    pub fn scan(slice: &ColumnSlice) -> Result<Self> {
        let layout = slice.target.layout();
        let cells = (EARLY_SUMS / layout.width()).min(slice.range.len());
        let mut counter = Some(Counter::new(cells, &slice.target, slice.rows));
        let (mut level_counts, mut coder) = (Self::default(), Coder::new(slice));
        let (mut slots, mut frequency) = ([0; BLOCK], [1; BLOCK]);
        slice.blocks(|range| {
            let known = level_counts.levels.len();
            let codes =
                coder.code(range.clone(), NO_LEVEL, |level| level_counts.levels.insert(level));
            if let Some(counter) = counter.as_mut().filter(|_| level_counts.levels.len() <= cells) {
                for (slot, &code) in slots.iter_mut().zip(codes) {
                    *slot = if code < NO_LEVEL as u32 {
                        code
                    } else {
                        code - (NO_LEVEL - cells) as u32
                    };
                }
                return counter.add(range, None, &slots[..codes.len()]);
            }
            if let Some(counter) = counter.take() {
                level_counts.take_counts(&counter.finish(), known);
            }
            if let Some(column) = &slice.rows.frequency {
                column.read::<i64>(range, &mut frequency);
            }
            level_counts.counts.resize(level_counts.levels.len(), 0);
            for (&code, &times) in codes.iter().zip(&frequency) {
                level_counts.rows += if code as usize <= NO_LEVEL { times as u64 } else { 0 };
                if let Some(count) = level_counts.counts.get_mut(code as usize) {
                    *count += times as u64;
                }
            }
            if level_counts.prune() {
                coder = Coder::new(slice);
            }
        })?;
        if let Some(counted) = counter.map(Counter::finish) {
            level_counts.take_counts(&counted, level_counts.levels.len());
            let mut tally = Tally::zeros(layout.width(), 0);
            std::iter::once(cells)
                .chain(0..level_counts.levels.len())
                .for_each(|cell| tally.push(counted.cell(cell)));
            level_counts.tally = Some(tally);
        }
        Ok(level_counts)
    }

    /// Takes the counts of the first `levels` levels, and of all rows, from `counted`.
    fn take_counts(&mut self, counted: &Tally, levels: usize) {
        self.counts = (0..levels).map(|code| counted.rows(code) as u64).collect();
        self.rows = counted.sum(0..counted.len()).rows() as u64;
    }

    /// If there are too many levels, takes the same amount off every count and forgets those left
    /// with nothing. Each time, more than `CAPACITY` counts lose that amount, which bounds the
    /// error.
    fn prune(&mut self) -> bool {
        if self.levels.len() <= 2 * CAPACITY {
            return false;
        }
        let decrement = *self.counts.clone().select_nth_unstable_by(CAPACITY, |a, b| b.cmp(a)).1;
        let kept: Vec<usize> =
            (0..self.counts.len()).filter(|&code| self.counts[code] > decrement).collect();
        self.levels = self.levels.select(&kept);
        self.counts = kept.iter().map(|&code| self.counts[code] - decrement).collect();
        self.error += decrement;
        self.tally = None;
        true
    }

    pub fn merge(&mut self, other: &Self) {
        let codes = self.include(&other.levels);
        codes.iter().zip(&other.counts).for_each(|(&code, count)| self.counts[code] += count);
        self.tally = self.tally.take().zip(other.tally.as_ref()).map(|(mut tally, other_tally)| {
            let cells = std::iter::once(0).chain(codes.iter().map(|code| code + 1));
            cells.zip(other_tally.iter()).for_each(|(cell, sums)| add(tally.cell_mut(cell), sums));
            tally
        });
        self.error += other.error;
        self.rows += other.rows;
        self.prune();
    }

    /// Drops the sums, for when they are not those of the fold's target.
    pub fn forget_sums(&mut self) {
        self.tally = None;
    }

    /// The rows that a level needs to escape the pool. Up to `max_levels` levels all stay.
    pub fn min_rows(&self, max_levels: usize, settings: Settings) -> u64 {
        let roomy = (MOST_SUMS / settings.layout().width()).max(1);
        let capacity = CAPACITY.min(STRATIFIED / settings.target.strata.max(1)).min(roomy);
        if self.error == 0 && self.levels.len() <= max_levels.min(capacity) {
            1
        } else {
            RARE_ROWS.max(self.rows.div_ceil(capacity as u64))
        }
    }

    /// Whether a column with these levels is an identifier; `None` if they were too many to count.
    pub fn is_identifier(&self) -> Option<bool> {
        (self.error == 0)
            .then(|| is_mostly_distinct(self.counts.iter().sum(), self.levels.len() as u64))
    }

    /// How many of `levels` have been met.
    pub fn known(&self, levels: &Dictionary) -> usize {
        levels.iter().filter(|level| self.levels.get(level).is_some()).count()
    }

    /// Makes sure that `levels` are known, if only with no rows, and returns their codes.
    fn include(&mut self, levels: &Dictionary) -> Vec<usize> {
        let codes = levels.iter().map(|level| self.levels.insert(level) as usize).collect();
        self.counts.resize(self.levels.len(), 0);
        if let Some(tally) = &mut self.tally {
            let empty = vec![0.0; tally.width()];
            (tally.len()..=self.levels.len()).for_each(|_| tally.push(&empty));
        }
        codes
    }

    /// The levels under `min_rows`, bar the `named` ones. `None` if they are too many to list, or
    /// if most rows have a level to themselves: a new level is then the rule, and a list of the old
    /// ones would only give the rows away.
    pub fn pooled(&self, min_rows: u64, named: &Dictionary) -> Option<Vec<&[u8]>> {
        let rare = (0..self.counts.len()).filter(|&code| self.counts[code] < min_rows);
        let single = rare.clone().filter(|&code| self.counts[code] == 1).count() as u64;
        if self.error > 0 || rare.clone().count() > LISTED || 2 * single > self.counts.iter().sum()
        {
            return None;
        }
        let mut levels: Vec<&[u8]> = rare.map(|code| self.levels.level(code)).collect();
        levels.retain(|level| named.get(level).is_none());
        levels.sort_unstable();
        Some(levels)
    }

    /// The `named` levels, then the levels that may have `min_rows`, in a fixed order. If their
    /// sums are known already, also those sums, followed by the sums of all other levels and of the
    /// missing rows.
    pub fn shortlist(
        &mut self,
        min_rows: u64,
        named: &Dictionary,
        is_text: bool,
    ) -> (Dictionary, Option<Tally>) {
        let first = self.include(named);
        let (mut listed, others): (Vec<usize>, Vec<usize>) = (0..self.counts.len())
            .filter(|&code| first.is_empty() || named.get(self.levels.level(code)).is_none())
            .partition(|&code| self.counts[code] + self.error >= min_rows);
        // Numbers go by value, which is the same order whatever type they are stored in.
        let key =
            |level: &[u8]| level.try_into().ok().filter(|_| !is_text).map(i128::from_le_bytes);
        listed
            .sort_unstable_by_key(|&code| (key(self.levels.level(code)), self.levels.level(code)));
        let listed = [first, listed].concat();
        let tally = self.tally.as_ref().map(|counted| {
            let mut tally = Tally::zeros(counted.width(), listed.len() + 1);
            listed
                .iter()
                .enumerate()
                .for_each(|(place, code)| add(tally.cell_mut(place), counted.cell(code + 1)));
            others
                .iter()
                .for_each(|code| add(tally.cell_mut(listed.len()), counted.cell(code + 1)));
            tally.push(counted.cell(0));
            tally
        });
        (self.levels.select(&listed), tally)
    }
}
