//! The passes that a column of unordered levels goes through.
//!
//! One pass is enough for a few levels. With many, it only finds the frequent ones, and a second
//! pass counts those.

mod census;
mod coder;
mod dictionary;
mod grouping;
mod order;

use serde::{Deserialize, Serialize};

pub(crate) use census::Census;
pub(crate) use coder::Coder;
pub use coder::Level;
pub(crate) use dictionary::Dictionary;

use crate::count::{Counter, Shape, Tally, add};
use crate::fold::{Next, Partial, Slice};
use crate::search::Scorer;
use crate::{Domain, Error, Fit, Layout, Options, Remark, Result, Workers};

/// The levels that may deserve a place of their own.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Shortlist {
    levels: Dictionary,
    /// Those that turn out to have fewer rows are pooled.
    min_rows: u64,
}

/// A column of levels on its way to its bins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Levels {
    domain: Option<Domain>,
    shortlist: Option<Shortlist>,
}

impl Levels {
    pub fn new(domain: Option<Domain>) -> Self {
        Self { domain, shortlist: None }
    }

    pub fn scan(&self, slice: &Slice) -> Result<Partial> {
        slice.expect(self.domain)?;
        let Some(Shortlist { levels, .. }) = &self.shortlist else {
            return Census::scan(slice).map(Partial::Census);
        };
        let (other, mut coder) = (levels.len(), Coder::new(slice));
        let mut counter =
            Counter::new(other + 1, Shape::of(slice.options), slice.rows, slice.options);
        slice.blocks(|range| {
            let codes = coder
                .code(range.clone(), other + 1, |level| levels.get(level).unwrap_or(other as u32));
            counter.add(range, None, codes);
        })?;
        Ok(Partial::Tally(counter.finish()))
    }

    pub fn advance(
        mut self,
        partial: Partial,
        options: &Options,
        workers: &Workers,
    ) -> Result<Next> {
        match (self.shortlist.take(), partial) {
            (None, Partial::Census(census)) => {
                let min_rows = census.min_rows(options.max_bins);
                match census.shortlist(min_rows) {
                    (levels, Some(tally)) => {
                        self.fit(&Shortlist { levels, min_rows }, &tally, options, workers)
                    }
                    (levels, None) => Ok(Next::Levels(Self {
                        shortlist: Some(Shortlist { levels, min_rows }),
                        ..self
                    })),
                }
            }
            (Some(shortlist), Partial::Tally(tally)) => {
                self.fit(&shortlist, &tally, options, workers)
            }
            _ => Err(Error::Mismatch("the scan is from another pass")),
        }
    }

    /// `counted` has a cell for each listed level, one for all others, and one for missing rows.
    fn fit(
        &self,
        shortlist: &Shortlist,
        counted: &Tally,
        options: &Options,
        workers: &Workers,
    ) -> Result<Next> {
        let listed = shortlist.levels.len();
        let (mut levels, mut cells) = (Vec::new(), Tally::zeros(counted.width(), 0));
        let mut other = counted.cell(listed).to_vec();
        for (level, cell) in shortlist.levels.iter().zip(counted.iter()) {
            if cell[0] >= shortlist.min_rows as f64 {
                levels.push(Some(Level::from_bytes(level, self.domain)));
                cells.push(cell);
            } else {
                add(&mut other, cell);
            }
        }
        let pooled = other[0] > 0.0;
        if pooled {
            levels.push(None);
            cells.push(&other);
        }

        let scorer = Scorer::new(&cells, counted.cell(listed + 1), options);
        let remark = (levels.len() == 1).then_some(if pooled {
            Remark::Identifier
        } else {
            Remark::Constant
        });
        let fit = if levels.len() <= 1 || options.keeps(levels.len()) {
            let groups = levels.into_iter().map(|level| vec![level]).collect();
            Fit::new(&scorer, Layout::Groups(groups), &cells, 0.0, remark)
        } else {
            let best = grouping::group(&scorer, &cells, workers)?;
            let groups = best
                .members
                .iter()
                .map(|group| group.iter().map(|&index| levels[index].take()).collect())
                .collect();
            let mut fit =
                Fit::new(&scorer, Layout::Groups(groups), &best.bins, best.charge, remark);
            fit.note_size_limit(&scorer, cells.len());
            fit
        };

        Ok(Next::fit(fit))
    }
}
