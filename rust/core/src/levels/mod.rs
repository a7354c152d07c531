//! The passes that a column of unordered levels goes through.
//!
//! One pass is enough for a few levels. With many, it only finds the frequent ones, and a second
//! pass counts those. Rare levels are pooled in one cell, and the cells are then kept or grouped.

mod bins;
mod coder;
mod counts;
mod dictionary;
mod grouping;
mod main_axis;
mod order;
mod shrinkage;

use serde::{Deserialize, Serialize};

pub(crate) use coder::Coder;
pub use coder::Level;
pub(crate) use counts::LevelCounts;
pub(crate) use dictionary::Dictionary;

use crate::count::{Counter, Tally, add};
use crate::fold::{ColumnScan, ColumnSlice, ColumnState, Holdout, Validation};
use crate::options::Settings;
use crate::target::CellSums;
use crate::{Domain, Error, FrequencyBinning, Pooled, Result, Workers};
use bins::LevelCells;
use counts::RARE_ROWS;

pub use main_axis::level_order;
pub use shrinkage::ShrunkMeans;

/// Before more levels than this are grouped, the rare ones are pooled, however many bins there may
/// be.
const FEW_LEVELS: usize = 100;

/// The levels that may deserve a place of their own.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Shortlist {
    /// The levels, starting with the `named` ones of given groups and special bins, which are never
    /// pooled.
    levels: Dictionary,
    named: usize,
    /// Levels that turn out to have fewer rows are pooled.
    min_rows: u64,
    pooled: Pooled,
}

/// What the next pass over a column of levels does.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Pass {
    /// Finds the levels and how often they occur.
    LevelCounts,
    /// Counts the target of the shortlisted levels.
    Count(Shortlist),
    /// Waits for the validation rows to be counted in these cells.
    Validate(LevelCells),
}

/// A column of levels on its way to its bins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Levels {
    domain: Option<Domain>,
    /// The groups that the user gave.
    given: Option<Vec<Vec<Level>>>,
    pass: Pass,
    /// Whether the column is an identifier; `None` while the next pass has yet to show it.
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
        let mut counter = Counter::new(other + 1, &slice.target, slice.rows);
        slice.blocks(|range| {
            let codes = coder
                .code(range.clone(), other + 1, |level| levels.get(level).unwrap_or(other as u32));
            counter.add(range, None, codes);
        })?;
        Ok(ColumnScan::Tally(counter.finish()))
    }

    pub fn advance(
        mut self,
        column_scan: ColumnScan,
        settings: Settings,
        workers: &Workers,
    ) -> Result<ColumnState> {
        let (shortlist, tally) =
            match (std::mem::replace(&mut self.pass, Pass::LevelCounts), column_scan) {
                (Pass::LevelCounts, ColumnScan::LevelCounts(level_counts)) => {
                    self.is_identifier = level_counts.is_identifier();
                    self.shortlist(level_counts, settings)
                }
                (Pass::Count(shortlist), ColumnScan::Tally(tally)) => (shortlist, Some(tally)),
                _ => return Err(Error::OTHER_PASS),
            };
        let Some(tally) = tally else {
            return Ok(ColumnState::Levels(Self { pass: Pass::Count(shortlist), ..self }));
        };
        let counted = self.pool_rare(shortlist, &tally, settings);
        if self.given.is_some()
            || settings.options.by_frequency.is_some()
            || counted.groups.is_empty()
        {
            Ok(counted.ungrouped(settings))
        } else if settings.options.constraints.validate {
            let cells = counted.layout();
            Ok(Validation::of(
                ColumnState::Levels(Self { pass: Pass::Validate(counted), ..self }),
                cells,
            ))
        } else {
            counted.search(None, settings, workers)
        }
    }

    /// Searches the counted levels, now that the validation rows are known.
    pub fn validated(
        self,
        holdout: &Holdout,
        settings: Settings,
        workers: &Workers,
    ) -> Result<ColumnState> {
        let Pass::Validate(counted) = self.pass else { return Err(Error::OTHER_PASS) };
        counted.search(Some(holdout), settings, workers)
    }

    /// The levels that may escape the pool, and their sums if the first pass has them already.
    fn shortlist(
        &self,
        mut level_counts: LevelCounts,
        settings: Settings,
    ) -> (Shortlist, Option<Tally>) {
        let named = self.given.iter().flatten().chain(&settings.options.special).flatten();
        let named =
            Dictionary::from(named.map(|level| level.to_bytes(self.domain)).collect::<Vec<_>>());
        let min_rows = match settings.options.by_frequency {
            _ if self.given.is_some() => u64::MAX,
            Some(FrequencyBinning { min_rows, max_levels, .. }) => {
                min_rows.max(level_counts.min_rows(max_levels.unwrap_or(usize::MAX), settings))
            }
            None => {
                let few = settings
                    .options
                    .constraints
                    .max_bins
                    .min(if settings.options.group_levels { FEW_LEVELS } else { usize::MAX });
                level_counts.min_rows(few.saturating_add(level_counts.known(&named)), settings)
            }
        };
        let pooled = level_counts.pooled(min_rows, &named).map(|levels| {
            levels.into_iter().map(|level| Level::from_bytes(level, self.domain)).collect()
        });
        let (levels, tally) = level_counts.shortlist(min_rows, &named, self.domain.is_none());
        (Shortlist { levels, named: named.len(), min_rows, pooled }, tally)
    }

    /// Forms the cells: given groups, levels with enough rows, and the pool of all others. `tally`
    /// has a cell for each listed level, one for all others, and one for missing rows.
    fn pool_rare(&self, shortlist: Shortlist, tally: &Tally, settings: Settings) -> LevelCells {
        let Shortlist { levels, named, mut min_rows, mut pooled } = shortlist;
        if let Some(most) = settings
            .options
            .by_frequency
            .and_then(|binning| binning.max_levels)
            .filter(|_| min_rows > 1)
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
        let (given, layout) = (self.given.as_deref().unwrap_or_default(), settings.layout());
        let (mut cells, mut aside) = (sums(given), sums(&settings.options.special));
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
            // Many rows of a few clusters make a level no less rare.
            let is_thin = min_rows > 1
                && settings.target.design_effect.is_some()
                && layout.effective_rows(&cell[layout.scored()]) < RARE_ROWS as f64 - 1e-9;
            let (is_rare, level) =
                (cell.rows() < min_rows as f64, Level::from_bytes(level, self.domain));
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
        if other.rows() > 0.0 {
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
