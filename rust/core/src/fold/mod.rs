//! The engine: passes over batches of rows, until every column has its bins.
//!
//! A [`Fold`] holds a state for each column. In a pass, each batch is read into a [`Scan`], the
//! scans merge in any order, and the merged scan advances every state. The states themselves are in
//! `numbers` and `levels`. Folds and scans serialise, so batches may be scanned in other processes.

mod bin_column;
mod digest;
mod validation;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::count::{Cells, Tally};
use crate::input::KeyType;
use crate::levels::{LevelCounts, Levels};
use crate::numbers::Numbers;
use crate::options::Settings;
use crate::search::tie_tolerance;
use crate::sketch::Sketch;
use crate::{
    BinLayout, Bins, Column, Domain, Error, Level, Options, Outcome, Plan, Refusal, Result, Rows,
    Target, ValueSample, Workers,
};
pub use bin_column::{ColumnValues, TargetValues, bin_column};
pub use digest::{Digest, digest};
pub(crate) use validation::{Holdout, Validation};

/// About what one column's step between passes costs, in values scanned.
const ADVANCE_EFFORT: usize = 1 << 15;

/// One thread's share of a pass: some rows of one column.
#[derive(Clone)]
pub(crate) struct ColumnSlice<'a> {
    pub column: &'a Column<'a>,
    pub rows: &'a Rows<'a>,
    pub range: Range<usize>,
    pub target: Target,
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
        target: Target,
        options: &'a Options,
        workers: &'a Workers,
    ) -> Self {
        Self { column, rows, range, target, options, workers, keys: None, special: &[] }
    }

    /// Calls `visit` with each block of the slice's rows.
    pub fn blocks(&self, visit: impl FnMut(Range<usize>)) -> Result<()> {
        self.workers.blocks(self.range.clone(), visit)
    }

    /// The type to read the column's keys as.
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
    /// Another scan, and a sample of the values that shows whether the column is an identifier.
    WithSample(Box<Self>, ValueSample),
}

impl ColumnScan {
    fn merge(mut self, other: Self) -> Result<Self> {
        match (&mut self, other) {
            (_, Self::Nothing) => {}
            (Self::Nothing, other) => return Ok(other),
            (Self::Sketch(sketch), Self::Sketch(other)) => sketch.merge(other),
            (Self::WithSample(scan, sample), Self::WithSample(other_scan, other_sample)) => {
                **scan = std::mem::replace(&mut **scan, Self::Nothing).merge(*other_scan)?;
                sample.merge(other_sample);
            }
            (Self::Cells(cells), Self::Cells(other)) if cells.len() == other.len() => {
                cells.merge(&other)
            }
            (Self::LevelCounts(counts), Self::LevelCounts(other)) => counts.merge(&other),
            (Self::Tally(tally), Self::Tally(other)) if tally.len() == other.len() => {
                tally.merge(&other)
            }
            _ => return Err(Error::Mismatch("the scans are from different passes")),
        }
        Ok(self)
    }
}

/// What one pass learns from some rows. The scans of a pass merge in any order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scan {
    pass: usize,
    /// The scan of each pending column.
    columns: Vec<ColumnScan>,
}

impl Scan {
    /// Combines the scans of two sets of rows from the same pass.
    pub fn merge(self, other: Self) -> Result<Self> {
        if (self.pass, self.columns.len()) != (other.pass, other.columns.len()) {
            return Err(Error::Mismatch("the scans are from different passes"));
        }
        let pairs = self.columns.into_iter().zip(other.columns);
        Ok(Self {
            pass: self.pass,
            columns: pairs.map(|(first, second)| first.merge(second)).collect::<Result<_>>()?,
        })
    }
}

/// How far a column has come on the way to its bins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum ColumnState {
    Numbers(Numbers),
    Levels(Levels),
    Validation(Validation),
    Done(Outcome),
}

impl ColumnState {
    pub fn done(fit: Bins) -> Self {
        Self::Done(Outcome::Bins(Box::new(fit)))
    }

    pub fn refused(refusal: Refusal) -> Self {
        Self::Done(Outcome::Refused(refusal))
    }

    fn advance(
        self,
        column_scan: ColumnScan,
        settings: Settings,
        workers: &Workers,
    ) -> Result<Self> {
        match (self, column_scan) {
            (Self::Numbers(mut numbers), ColumnScan::WithSample(column_scan, sample)) => {
                numbers.identified(sample.is_identifier());
                numbers.advance(*column_scan, settings, workers)
            }
            (Self::Levels(mut levels), ColumnScan::WithSample(column_scan, sample)) => {
                levels.is_identifier = Some(sample.is_identifier());
                levels.advance(*column_scan, settings, workers)
            }
            (Self::Numbers(numbers), column_scan) => {
                numbers.advance(column_scan, settings, workers)
            }
            (Self::Levels(levels), column_scan) => levels.advance(column_scan, settings, workers),
            (Self::Validation(validation), column_scan) => {
                validation.advance(column_scan, settings, workers)
            }
            _ => Err(Error::OTHER_PASS),
        }
    }

    /// Chooses between the states that two variants of the settings led to: one that wants another
    /// pass, or else the better bins.
    fn better_of(self, other: Self) -> Self {
        match (&self, &other) {
            (Self::Done(Outcome::Bins(first)), Self::Done(Outcome::Bins(second)))
                if first.score <= second.score + tie_tolerance(second.score) =>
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
    setups: Vec<(Target, Options)>,
    pass: usize,
    columns: Vec<ColumnState>,
}

impl Fold {
    /// A fold with one column for each plan. Each column's options must pass [`Options::check`] for
    /// its kind of target, or a later [`Self::advance`] may panic.
    pub fn new(plans: Vec<(Plan, Target, Options)>) -> Self {
        let start = |(plan, target, options): (Plan, Target, Options)| {
            let numbers = |plan, domain| ColumnState::Numbers(Numbers::new(plan, domain, &options));
            let column = match plan {
                Plan::Nominal { domain } => ColumnState::Levels(Levels::new(domain, None)),
                Plan::Groups { domain, groups } => {
                    ColumnState::Levels(Levels::new(domain, Some(groups)))
                }
                Plan::Ordinal => numbers(plan, Domain::Integer),
                Plan::Search(domain) | Plan::Fixed { domain, .. } | Plan::Survey { domain, .. } => {
                    numbers(plan, domain)
                }
            };
            (column, (target, options))
        };
        let (columns, setups) = plans.into_iter().map(start).unzip();
        Self { setups, pass: 0, columns }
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
            ColumnState::Numbers(_) | ColumnState::Levels(_) | ColumnState::Done(_) => None,
        };
        self.pending().into_iter().filter_map(cells).collect()
    }

    /// Scans one batch: the pending `columns`, in order, and the `rows` they share.
    pub fn scan(&self, columns: &[Column], rows: &Rows, workers: &Workers) -> Result<Scan> {
        self.scan_groups(columns, &vec![0..rows.len; columns.len()], rows, workers)
    }

    /// Scans one batch in which each pending column has its separate range of the rows. A range may
    /// be empty.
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
                &self.setups[index].0,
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
        let tasks: Vec<_> = tasks
            .flat_map(|(task, ranges)| ranges.iter().map(move |range| (task, range)))
            .collect();
        let merges = tasks.len() - pending.len();
        let effort = values + columns.len() * ADVANCE_EFFORT / 4;
        let parts = workers.map(tasks, effort, |((&index, column), range)| {
            let (target, options) = &self.setups[index];
            let slice = ColumnSlice::new(column, rows, range.clone(), *target, options, workers);
            let (column_scan, needs_sample) = match &self.columns[index] {
                _ if range.is_empty() => return Ok(ColumnScan::Nothing),
                ColumnState::Numbers(numbers) => (numbers.scan(&slice)?, numbers.may_identify),
                ColumnState::Levels(levels) => {
                    (levels.scan(&slice)?, levels.is_identifier.is_none())
                }
                ColumnState::Validation(validation) => (validation.scan(&slice)?, false),
                ColumnState::Done(_) => unreachable!("only pending columns are scanned"),
            };
            if !needs_sample {
                return Ok(column_scan);
            }
            let sample = ValueSample::scan(&[column], None, rows, range.clone(), workers)?;
            Ok(ColumnScan::WithSample(Box::new(column_scan), sample))
        })?;
        let mut parts = parts.into_iter();
        let by_column: Vec<Vec<ColumnScan>> =
            shares.iter().map(|ranges| parts.by_ref().take(ranges.len()).collect()).collect();
        let merged = workers.map(by_column, merges * ADVANCE_EFFORT, |parts| {
            parts.into_iter().try_fold(ColumnScan::Nothing, ColumnScan::merge)
        })?;
        Ok(Scan { pass: self.pass, columns: merged })
    }

    /// Ends a pass, given the merged scan of all its batches. After an error the fold is unchanged.
    pub fn advance(&mut self, scan: Scan, workers: &Workers) -> Result<()> {
        let pending = self.pending();
        if (scan.pass, scan.columns.len()) != (self.pass, pending.len()) {
            return Err(Error::OTHER_PASS);
        }
        self.step(pending.into_iter().zip(scan.columns).collect(), workers)
    }

    /// Spares columns their first pass, which needs no target. `scan` is the first scan of a fold
    /// that only counted the same rows. Each of `places` pairs the number of a column in this fold
    /// with its number in that one.
    pub fn resume(
        &mut self,
        scan: &Scan,
        places: &[(usize, usize)],
        workers: &Workers,
    ) -> Result<()> {
        let task = |&(here, there): &(usize, usize)| {
            let mut column_scan = scan.columns.get(there)?.clone();
            let (target, _) = self.setups.get(here)?;
            if let ColumnScan::LevelCounts(level_counts) = &mut column_scan
                && target.layout() != Target::ROWS_ONLY.layout()
            {
                level_counts.forget_sums();
            }
            (self.pass == 0 && scan.pass == 0).then_some((here, column_scan))
        };
        self.step(places.iter().map(task).collect::<Option<_>>().ok_or(Error::OTHER_PASS)?, workers)
    }

    /// Advances each column of `tasks` by its scan, under every variant of its settings.
    fn step(&mut self, tasks: Vec<(usize, ColumnScan)>, workers: &Workers) -> Result<()> {
        let effort = tasks.len() * ADVANCE_EFFORT;
        let advanced = workers.map(tasks, effort, |(index, column_scan)| {
            let (column, (target, options)) = (&self.columns[index], &self.setups[index]);
            let mut variants = Settings::new(target, options).variants();
            let last = variants.pop().expect("the settings are among their variants");
            let advance = |settings| column.clone().advance(column_scan.clone(), settings, workers);
            let others: Vec<ColumnState> =
                variants.into_iter().map(advance).collect::<Result<_>>()?;
            let last = column.clone().advance(column_scan, last, workers)?;
            Ok((index, others.into_iter().rfold(last, |later, earlier| earlier.better_of(later))))
        })?;
        for (index, next) in advanced {
            if let ColumnState::Numbers(numbers) = &next
                && let codes @ [_, ..] = &numbers.sentinels()[..]
            {
                let (_, options) = &mut self.setups[index];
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
