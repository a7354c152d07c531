//! The passes that a column of unordered levels goes through.
//!
//! One pass is enough for a few levels. With many, it only finds the frequent ones, and a second
//! pass counts those.

mod bins;
mod coder;
mod counts;
mod dictionary;
mod grouping;
mod order;
mod shrinkage;

use serde::{Deserialize, Serialize};

pub(crate) use coder::Coder;
pub use coder::Level;
pub(crate) use counts::LevelCounts;
pub(crate) use dictionary::Dictionary;

use crate::count::{Counter, SumsLayout, Tally, add};
use crate::fold::validation::{Holdout, Validation};
use crate::fold::{ColumnScan, ColumnSlice, ColumnState};
use crate::{Domain, Error, FrequencyBinning, Options, Pooled, Result, Workers};
use bins::LevelCells;
use counts::RARE_ROWS;
pub(crate) use order::first_axis;
pub use shrinkage::ShrunkMeans;

/// Before more levels than this are grouped, the rare ones are pooled, however many bins there may be.
const FEW_LEVELS: usize = 100;

/// The levels that may deserve a place of their own.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Shortlist {
    /// First those that the options name, which are never pooled.
    levels: Dictionary,
    named: usize,
    /// Those that turn out to have fewer rows are pooled.
    min_rows: u64,
    pooled: Pooled,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Pass {
    LevelCounts,
    Count(Shortlist),
    Validate(LevelCells),
}

/// A column of levels on its way to its bins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Levels {
    domain: Option<Domain>,
    /// The groups that the user gave.
    given: Option<Vec<Vec<Level>>>,
    pass: Pass,
    /// None while the next pass has yet to show it.
    pub is_identifier: Option<bool>,
}

impl Levels {
    pub fn new(domain: Option<Domain>, given: Option<Vec<Vec<Level>>>) -> Self {
        Self { domain, given, pass: Pass::LevelCounts, is_identifier: Some(false) }
    }

    pub fn scan(&self, slice: &ColumnSlice) -> Result<ColumnScan> {
        slice.expect(self.domain)?;
        let Pass::Count(Shortlist { levels, .. }) = &self.pass else {
            return LevelCounts::scan(slice).map(ColumnScan::LevelCounts);
        };
        let (other, mut coder) = (levels.len(), Coder::new(slice));
        let mut counter =
            Counter::new(other + 1, SumsLayout::of(slice.options), slice.rows, slice.options);
        slice.blocks(|range| {
            let codes = coder
                .code(range.clone(), other + 1, |level| levels.get(level).unwrap_or(other as u32));
            counter.add(range, None, codes);
        })?;
        Ok(ColumnScan::Tally(counter.finish()))
    }

    pub fn advance(
        mut self,
        partial: ColumnScan,
        options: &Options,
        workers: &Workers,
    ) -> Result<ColumnState> {
        let (shortlist, tally) =
            match (std::mem::replace(&mut self.pass, Pass::LevelCounts), partial) {
                (Pass::LevelCounts, ColumnScan::LevelCounts(level_counts)) => {
                    self.is_identifier = level_counts.is_identifier();
                    self.shortlist(level_counts, options)
                }
                (Pass::Count(shortlist), ColumnScan::Tally(tally)) => (shortlist, Some(tally)),
                _ => return Err(Error::OTHER_PASS),
            };
        let Some(tally) = tally else {
            return Ok(ColumnState::Levels(Self { pass: Pass::Count(shortlist), ..self }));
        };
        let counted = self.sort_out(shortlist, &tally, options);
        if self.given.is_some() || options.frequency.is_some() || counted.groups.is_empty() {
            Ok(counted.ungrouped(options))
        } else if options.validate {
            let cells = counted.layout();
            Ok(Validation::of(
                ColumnState::Levels(Self { pass: Pass::Validate(counted), ..self }),
                cells,
            ))
        } else {
            counted.search(None, options, workers)
        }
    }

    pub fn validated(
        self,
        holdout: &Holdout,
        options: &Options,
        workers: &Workers,
    ) -> Result<ColumnState> {
        let Pass::Validate(counted) = self.pass else { return Err(Error::OTHER_PASS) };
        counted.search(Some(holdout), options, workers)
    }

    fn shortlist(
        &self,
        mut level_counts: LevelCounts,
        options: &Options,
    ) -> (Shortlist, Option<Tally>) {
        let named = self.given.iter().flatten().chain(&options.special).flatten();
        let named =
            Dictionary::from(named.map(|level| level.to_bytes(self.domain)).collect::<Vec<_>>());
        let min_rows = match options.frequency {
            _ if self.given.is_some() => u64::MAX,
            Some(FrequencyBinning { min_rows, max_levels, .. }) => {
                min_rows.max(level_counts.min_rows(max_levels.unwrap_or(usize::MAX), options))
            }
            None => {
                let few = options.max_bins.min(if options.group_levels {
                    FEW_LEVELS
                } else {
                    usize::MAX
                });
                level_counts.min_rows(few.saturating_add(level_counts.known(&named)), options)
            }
        };
        let pooled = level_counts.pooled(min_rows, &named).map(|levels| {
            levels.into_iter().map(|level| Level::from_bytes(level, self.domain)).collect()
        });
        let (levels, tally) = level_counts.shortlist(min_rows, &named, self.domain.is_none());
        (Shortlist { levels, named: named.len(), min_rows, pooled }, tally)
    }

    /// `tally` has a cell for each listed level, one for all others, and one for missing rows.
    fn sort_out(&self, shortlist: Shortlist, tally: &Tally, options: &Options) -> LevelCells {
        let Shortlist { levels, named, mut min_rows, mut pooled } = shortlist;
        if let Some(most) =
            options.frequency.and_then(|own| own.max_levels).filter(|_| min_rows > 1)
        {
            // Levels with equally many rows fare alike, so that their names cannot matter.
            let mut rows: Vec<u64> =
                (0..levels.len()).map(|level| tally.rows(level) as u64).collect();
            rows.sort_unstable_by(|a, b| b.cmp(a));
            min_rows = min_rows.max(rows.get(most.saturating_sub(1)).map_or(0, |rows| rows + 1));
            pooled = None;
        }
        let sums = |groups: &[Vec<Level>]| {
            let code = |level: &Level| Some(levels.get(&level.to_bytes(self.domain))? as usize);
            let codes = groups.iter().map(|group| group.iter().filter_map(code).collect());
            tally.grouped(&codes.collect::<Vec<_>>())
        };
        let (given, layout) = (self.given.as_deref().unwrap_or_default(), SumsLayout::of(options));
        let (mut cells, mut aside) = (sums(given), sums(&options.special));
        aside.push(tally.last());
        let mut groups: Vec<Vec<Option<Level>>> =
            given.iter().map(|group| group.iter().cloned().map(Some).collect()).collect();
        let is_absent = |level: &&Level| {
            levels
                .get(&level.to_bytes(self.domain))
                .is_none_or(|code| tally.rows(code as usize) == 0.0)
        };
        let absent = given.iter().flatten().filter(is_absent).cloned().collect();
        let mut other = tally.cell(levels.len()).to_vec();
        for (level, cell) in levels.iter().zip(tally.iter()).skip(named) {
            // Many rows of a few units make a level no less rare.
            let is_thin = min_rows > 1
                && options.repeats.is_some()
                && layout.effective_rows(&cell[layout.scored()]) < RARE_ROWS as f64 - 1e-9;
            let (is_rare, level) =
                (cell[0] < min_rows as f64, Level::from_bytes(level, self.domain));
            if !(is_rare || is_thin) {
                groups.push(vec![Some(level)]);
                cells.push(cell);
                continue;
            }
            add(&mut other, cell);
            if let Some(pooled) = pooled.as_mut().filter(|_| !is_rare) {
                pooled.push(level);
            }
        }
        if other[0] > 0.0 {
            groups.push(vec![None]);
            cells.push(&other);
        }
        LevelCells {
            groups,
            pooled,
            cells,
            aside,
            absent,
            is_identifier: self.is_identifier == Some(true),
        }
    }
}
