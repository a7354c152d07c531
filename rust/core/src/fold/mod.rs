//! The engine: passes over batches, each a scan that merges, until every column has its bins.

mod digest;
pub(crate) mod validation;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::count::{Cells, SumsLayout, Tally};
use crate::fold::validation::Validation;
use crate::input::KeyType;
use crate::levels::{LevelCounts, Levels};
use crate::numbers::Numbers;
use crate::search::slack;
use crate::sketch::Sketch;
use crate::{
    BinLayout, Bins, Column, Domain, Error, Level, Options, Outcome, Plan, Refusal, Result, Rows,
    ValueSample, Workers,
};
pub use digest::{Digest, digest};

/// About what one column's step between passes costs, in values scanned.
const ADVANCE_EFFORT: usize = 1 << 15;

/// One thread's share of a pass: some rows of one column.
#[derive(Clone)]
pub(crate) struct ColumnSlice<'a> {
    pub column: &'a Column<'a>,
    pub rows: &'a Rows<'a>,
    pub range: Range<usize>,
    pub options: &'a Options,
    pub workers: &'a Workers<'a>,
    /// The type to read keys as, if an earlier pass or the plan has settled it.
    pub keys: Option<KeyType>,
    /// The keys that are set aside, each with the number of its special bin.
    pub special: &'a [(i128, u32)],
}

impl<'a> ColumnSlice<'a> {
    pub fn new(
        column: &'a Column,
        rows: &'a Rows,
        range: Range<usize>,
        options: &'a Options,
        workers: &'a Workers,
    ) -> Self {
        Self { column, rows, range, options, workers, keys: None, special: &[] }
    }

    pub fn blocks(&self, visit: impl FnMut(Range<usize>)) -> Result<()> {
        self.workers.blocks(self.range.clone(), visit)
    }

    pub fn key_type(&self) -> KeyType {
        self.keys.unwrap_or_else(|| self.column.key_type(self.range.clone()))
    }

    /// Checks that the column holds numbers of `domain`, or else text.
    pub fn expect(&self, domain: Option<Domain>) -> Result<()> {
        let kind = (!self.column.is_text()).then(|| self.column.is_float());
        if self.column.len() == self.rows.len
            && (self.rows.len == 0 || kind == domain.map(Domain::is_float))
        {
            Ok(())
        } else {
            Err(Error::Mismatch("a column's length or type does not match the fold"))
        }
    }
}

/// What one pass learns about one column from some of its rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum ColumnScan {
    /// There were no rows.
    Nothing,
    Sketch(Sketch),
    Cells(Cells),
    LevelCounts(LevelCounts),
    Tally(Tally),
    /// The same, for a column that may be an identifier.
    WithSample(Box<Self>, ValueSample),
}

impl ColumnScan {
    fn merge(mut self, other: Self) -> Result<Self> {
        match (&mut self, other) {
            (_, Self::Nothing) => {}
            (Self::Nothing, other) => return Ok(other),
            (Self::Sketch(own), Self::Sketch(more)) => own.merge(more),
            (Self::WithSample(own, ties), Self::WithSample(more, other)) => {
                **own = std::mem::replace(&mut **own, Self::Nothing).merge(*more)?;
                ties.merge(other);
            }
            (Self::Cells(own), Self::Cells(more)) if own.len() == more.len() => own.merge(&more),
            (Self::LevelCounts(own), Self::LevelCounts(more)) => own.merge(&more),
            (Self::Tally(own), Self::Tally(more)) if own.len() == more.len() => own.merge(&more),
            _ => return Err(Error::Mismatch("the scans are from different passes")),
        }
        Ok(self)
    }
}

/// What one pass learns from some rows. The scans of a pass merge in any order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scan {
    pass: usize,
    /// One for each pending column.
    partials: Vec<ColumnScan>,
}

impl Scan {
    /// The scan of the rows of both.
    pub fn merge(self, other: Self) -> Result<Self> {
        if (self.pass, self.partials.len()) != (other.pass, other.partials.len()) {
            return Err(Error::Mismatch("the scans are from different passes"));
        }
        let pairs = self.partials.into_iter().zip(other.partials);
        Ok(Self {
            pass: self.pass,
            partials: pairs.map(|(own, more)| own.merge(more)).collect::<Result<_>>()?,
        })
    }
}

/// Where a column stands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum ColumnState {
    Numbers(Numbers),
    Levels(Levels),
    Validation(Validation),
    Done(Outcome),
}

impl ColumnState {
    pub fn fit(fit: Bins) -> Self {
        Self::Done(Outcome::Bins(Box::new(fit)))
    }

    pub fn refused(refusal: Refusal) -> Self {
        Self::Done(Outcome::Refused(refusal))
    }

    fn advance(self, partial: ColumnScan, options: &Options, workers: &Workers) -> Result<Self> {
        match (self, partial) {
            (Self::Numbers(mut numbers), ColumnScan::WithSample(partial, ties)) => {
                numbers.identified(ties.is_identifier());
                numbers.advance(*partial, options, workers)
            }
            (Self::Levels(mut levels), ColumnScan::WithSample(partial, ties)) => {
                levels.is_identifier = Some(ties.is_identifier());
                levels.advance(*partial, options, workers)
            }
            (Self::Numbers(numbers), partial) => numbers.advance(partial, options, workers),
            (Self::Levels(levels), partial) => levels.advance(partial, options, workers),
            (Self::Validation(validation), partial) => {
                validation.advance(partial, options, workers)
            }
            _ => Err(Error::OTHER_PASS),
        }
    }

    /// Of two ways on from the same pass, one that wants a closer look, or else the better bins.
    fn or(self, other: Self) -> Self {
        match (&self, &other) {
            (Self::Done(Outcome::Bins(own)), Self::Done(Outcome::Bins(variant)))
                if own.score <= variant.score + slack(variant.score) =>
            {
                self
            }
            (Self::Done(_), _) => other,
            _ => self,
        }
    }
}

/// Columns on their way to their bins.
///
/// While any is [pending](Self::pending): [scan](Self::scan) every batch, merge the scans, and
/// [advance](Self::advance). Every pass must see the same rows, and at least one, unless it is
/// for [validation](Self::validating).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fold {
    options: Vec<Options>,
    pass: usize,
    columns: Vec<ColumnState>,
}

impl Fold {
    /// A fold with one column for each plan.
    pub fn new(plans: Vec<(Plan, Options)>) -> Self {
        let start = |(plan, options): (Plan, Options)| {
            let column = match plan {
                Plan::Nominal(domain) => ColumnState::Levels(Levels::new(domain, None)),
                Plan::Groups(domain, groups) => {
                    ColumnState::Levels(Levels::new(domain, Some(groups)))
                }
                Plan::Ordinal => {
                    ColumnState::Numbers(Numbers::new(plan, Domain::Integer, &options))
                }
                Plan::Search(domain) | Plan::Fixed(domain, _) | Plan::Survey(domain, _) => {
                    ColumnState::Numbers(Numbers::new(plan, domain, &options))
                }
            };
            (column, options)
        };
        let (columns, options) = plans.into_iter().map(start).unzip();
        Self { options, pass: 0, columns }
    }

    /// The columns that take part in the next pass.
    pub fn pending(&self) -> Vec<usize> {
        let which = |test: fn(&ColumnState) -> bool| -> Vec<usize> {
            (0..self.columns.len()).filter(|&index| test(&self.columns[index])).collect()
        };
        let fitting =
            which(|column| !matches!(column, ColumnState::Validation(_) | ColumnState::Done(_)));
        if fitting.is_empty() {
            which(|column| matches!(column, ColumnState::Validation(_)))
        } else {
            fitting
        }
    }

    /// The cells of each pending column if the next pass is over the validation rows, and else
    /// none. That pass reads, in place of each value, the number of its cell; after the cells
    /// come the special bins, missing values and unseen ones.
    pub fn validating(&self) -> Vec<&BinLayout> {
        let cells = |index: usize| match &self.columns[index] {
            ColumnState::Validation(validation) => Some(&validation.cells),
            _ => None,
        };
        self.pending().into_iter().filter_map(cells).collect()
    }

    /// Scans one batch: the pending `columns`, in order, and the `rows` they share.
    pub fn scan(&self, columns: &[Column], rows: &Rows, workers: &Workers) -> Result<Scan> {
        self.scan_groups(columns, &vec![0..rows.len; columns.len()], rows, workers)
    }

    /// The same, but each column is fitted on its own range of the rows, which may be empty.
    pub fn scan_groups(
        &self,
        columns: &[Column],
        ranges: &[Range<usize>],
        rows: &Rows,
        workers: &Workers,
    ) -> Result<Scan> {
        let pending = self.pending();
        if pending.len() != columns.len() || pending.len() != ranges.len() {
            return Err(Error::Mismatch("the batch must hold exactly the pending columns"));
        }
        for (&index, range) in pending.iter().zip(ranges) {
            // Validation rows may have weights or not, whatever the others have.
            rows.check(
                &self.options[index],
                matches!(self.columns[index], ColumnState::Validation(_)),
            )?;
            if range.end > rows.len {
                return Err(Error::Mismatch("a group lies outside the batch"));
            }
        }
        let values = ranges.iter().map(Range::len).sum();
        let shares: Vec<_> =
            ranges.iter().map(|range| workers.split(range.clone(), values)).collect();
        let tasks = pending.iter().zip(columns).zip(&shares);
        let tasks: Vec<_> =
            tasks.flat_map(|(task, own)| own.iter().map(move |range| (task, range))).collect();
        let merges = tasks.len() - pending.len();
        let effort = values + columns.len() * ADVANCE_EFFORT / 4;
        let parts = workers.map(tasks, effort, |((&index, column), range)| {
            let slice =
                ColumnSlice::new(column, rows, range.clone(), &self.options[index], workers);
            let (partial, needs_ties) = match &self.columns[index] {
                _ if range.is_empty() => return Ok(ColumnScan::Nothing),
                ColumnState::Numbers(numbers) => (numbers.scan(&slice)?, numbers.may_identify),
                ColumnState::Levels(levels) => {
                    (levels.scan(&slice)?, levels.is_identifier.is_none())
                }
                ColumnState::Validation(validation) => (validation.scan(&slice)?, false),
                ColumnState::Done(_) => unreachable!("only pending columns are scanned"),
            };
            if !needs_ties {
                return Ok(partial);
            }
            let ties = ValueSample::scan(&[column], None, rows, range.clone(), workers)?;
            Ok(ColumnScan::WithSample(Box::new(partial), ties))
        })?;
        let mut parts = parts.into_iter();
        let by_column: Vec<Vec<ColumnScan>> =
            shares.iter().map(|own| parts.by_ref().take(own.len()).collect()).collect();
        let partials = workers.map(by_column, merges * ADVANCE_EFFORT, |parts| {
            parts.into_iter().try_fold(ColumnScan::Nothing, ColumnScan::merge)
        })?;
        Ok(Scan { pass: self.pass, partials })
    }

    /// Ends a pass, given the merged scan of all its batches. After an error the fold is unchanged.
    pub fn advance(&mut self, scan: Scan, workers: &Workers) -> Result<()> {
        let pending = self.pending();
        if (scan.pass, scan.partials.len()) != (self.pass, pending.len()) {
            return Err(Error::OTHER_PASS);
        }
        self.step(pending.into_iter().zip(scan.partials).collect(), workers)
    }

    /// Spares columns their first pass, which needs no target. `scan` is the first of a fold that
    /// only counted the same rows; each of `places` pairs a column here with the same one there.
    pub fn resume(
        &mut self,
        scan: &Scan,
        places: &[(usize, usize)],
        workers: &Workers,
    ) -> Result<()> {
        let task = |&(here, there): &(usize, usize)| {
            let mut partial = scan.partials.get(there)?.clone();
            let options = self.options.get(here)?;
            if let ColumnScan::LevelCounts(level_counts) = &mut partial
                && SumsLayout::of(options) != SumsLayout::ROWS
            {
                level_counts.forget_sums();
            }
            (self.pass == 0 && scan.pass == 0).then_some((here, partial))
        };
        self.step(places.iter().map(task).collect::<Option<_>>().ok_or(Error::OTHER_PASS)?, workers)
    }

    fn step(&mut self, tasks: Vec<(usize, ColumnScan)>, workers: &Workers) -> Result<()> {
        let effort = tasks.len() * ADVANCE_EFFORT;
        let advanced = workers.map(tasks, effort, |(index, partial)| {
            let (column, options) = (&self.columns[index], &self.options[index]);
            let mut variants = options.variants();
            let last = variants.pop().expect("the options are among their rivals");
            let advance = |options| column.clone().advance(partial.clone(), options, workers);
            let others: Vec<ColumnState> = variants.iter().map(advance).collect::<Result<_>>()?;
            let last = column.clone().advance(partial, &last, workers)?;
            Ok((index, others.into_iter().rfold(last, |later, own| own.or(later))))
        })?;
        for (index, next) in advanced {
            if let ColumnState::Numbers(numbers) = &next
                && let codes @ [_, ..] = &numbers.sentinels()[..]
            {
                let options = &mut self.options[index];
                options.special = codes.iter().map(|&code| vec![Level::Number(code)]).collect();
                options.find_sentinels = false;
            }
            self.columns[index] = next;
        }
        self.pass += 1;
        Ok(())
    }

    /// The outcome of each column that is no longer pending, in order.
    pub fn finish(&self) -> Vec<&Outcome> {
        self.columns
            .iter()
            .filter_map(
                |column| if let ColumnState::Done(outcome) = column { Some(outcome) } else { None },
            )
            .collect()
    }
}
