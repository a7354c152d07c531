//! Bins one column that is in memory, in one call.

use super::Fold;
use crate::{
    Bins, Bits, Chunk, Column, Domain, Error, Options, Outcome, Plan, Refusal, Result, Rows,
    SearchCost, Target, Task, Text, Values, Workers,
};

/// The most classes that a target may have.
const MAX_CLASSES: usize = 1000;

/// The values of a column, for [`bin_column`].
#[derive(Clone, Copy, Debug)]
pub enum ColumnValues<'a> {
    /// Numbers to be cut. NaN is a missing value.
    Floats(&'a [f64]),
    /// Integers to be cut.
    Integers(&'a [i64]),
    /// Unordered levels to be grouped.
    Text(&'a [&'a str]),
    /// Unordered levels to be grouped. `None` is a missing value.
    OptionalText(&'a [Option<&'a str>]),
}

/// The values of a target, for [`bin_column`].
///
/// Classes are numbered in the order of their sorted labels. Of two, the greater is the event.
#[derive(Clone, Copy, Debug)]
pub enum TargetValues<'a> {
    /// Two classes, of which `true` is the event.
    Binary(&'a [bool]),
    /// Classes with integer labels.
    Classes(&'a [i64]),
    /// Classes with text labels.
    Labels(&'a [&'a str]),
    /// A continuous target. Rows in which it is NaN are left out.
    Continuous(&'a [f64]),
}

/// Finds the best bins of `values` against `target`, on the calling thread.
///
/// For weights, clusters, strata, validation rows, several columns or rows that come in batches,
/// use a [`Fold`]. The [crate's documentation](crate) has an example of each call.
///
/// # Errors
///
/// - [`Error::Mismatch`] if the lengths differ, or an option does not apply to this kind of target.
/// - [`Error::UnusableTarget`] if the target does not vary, has an infinite value, or has more than
///   1,000 classes.
/// - [`Error::Conflict`] or [`Error::TooLarge`] if the constraints allow no bins, or no search.
pub fn bin_column(values: ColumnValues, target: TargetValues, options: &Options) -> Result<Bins> {
    match target {
        TargetValues::Binary(labels) => against_classes(values, labels, options),
        TargetValues::Classes(labels) => against_classes(values, labels, options),
        TargetValues::Labels(labels) => against_classes(values, labels, options),
        TargetValues::Continuous(numbers) => against_numbers(values, numbers, options),
    }
}

fn against_classes<T: Ord>(values: ColumnValues, labels: &[T], options: &Options) -> Result<Bins> {
    let classes = Vec::from_iter(std::collections::BTreeSet::from_iter(labels));
    if !(2..=MAX_CLASSES).contains(&classes.len()) {
        return Err(Error::UnusableTarget("must have from 2 to 1,000 classes"));
    }
    let code = |label| classes.partition_point(|&class| class < label) as u16;
    let codes = Vec::from_iter(labels.iter().map(code));
    let rows = Rows { target: Some(Values::U16(&codes).into()), ..Rows::new(codes.len()) };
    bin_rows(values, &rows, Target::new(Task::classes(classes.len(), 1)), options)
}

fn against_numbers(values: ColumnValues, numbers: &[f64], options: &Options) -> Result<Bins> {
    const UNUSABLE: Error = Error::UnusableTarget("must be finite, and must vary");
    let (column, len) = (Column::from(Values::F64(numbers)), numbers.len());
    let plan = Plan::Survey { domain: Domain::Float64, max_distinct: 0 };
    let as_it_is = Options { find_sentinels: false, ..Options::default() };
    let Outcome::Survey(survey) =
        fold_one(plan, Target::ROWS_ONLY, &as_it_is, &column, &Rows::new(len))?
    else {
        unreachable!("a survey was planned")
    };
    let clip = survey.clip.filter(|_| options.search_cost != SearchCost::Off);
    let target = Target { clip, ..Target::new(Task::continuous(&survey).ok_or(UNUSABLE)?) };
    let bytes = pack_bits(numbers, |number| !number.is_nan());
    let keep = (survey.rows < len as u64)
        .then(|| Values::Bool(Bits { bytes: &bytes, offset: 0, len }).into());
    bin_rows(values, &Rows { target: Some(column), keep, ..Rows::new(len) }, target, options)
}

/// Bins `values` against a target that has been coded as `rows`.
fn bin_rows(values: ColumnValues, rows: &Rows, target: Target, options: &Options) -> Result<Bins> {
    options.check(target.task)?;
    if options.constraints.validate {
        return Err(Error::Mismatch("validation rows need a fold"));
    }
    let (mut views, bytes) = (Vec::new(), values.validity());
    let (plan, values) = match values {
        ColumnValues::Floats(numbers) => (Plan::Search(Domain::Float64), Values::F64(numbers)),
        ColumnValues::Integers(numbers) => (Plan::Search(Domain::Integer), Values::I64(numbers)),
        ColumnValues::Text(levels) => (
            Plan::Nominal { domain: None },
            Values::Text(Text::new(levels.iter().copied(), &mut views)),
        ),
        ColumnValues::OptionalText(levels) => {
            let levels = levels.iter().map(|level| level.unwrap_or_default());
            (Plan::Nominal { domain: None }, Values::Text(Text::new(levels, &mut views)))
        }
    };
    let validity = bytes.as_deref().map(|bytes| Bits { bytes, offset: 0, len: rows.len });
    match fold_one(plan, target, options, &Column::from_iter([Chunk { values, validity }]), rows)? {
        Outcome::Bins(bins) => Ok(*bins),
        Outcome::Refused(Refusal::Conflict(constraints)) => Err(Error::Conflict(constraints)),
        Outcome::Refused(Refusal::TooLarge) => Err(Error::TooLarge),
        Outcome::Survey(_) => unreachable!("no survey was planned"),
    }
}

impl ColumnValues<'_> {
    /// A bit for each value that is not `None`, if any can be.
    fn validity(self) -> Option<Vec<u8>> {
        if let Self::OptionalText(levels) = self {
            Some(pack_bits(levels, Option::is_some))
        } else {
            None
        }
    }
}

/// Takes one `column` through all its passes, as a single batch.
fn fold_one(
    plan: Plan,
    target: Target,
    options: &Options,
    column: &Column,
    rows: &Rows,
) -> Result<Outcome> {
    let (mut fold, workers) =
        (Fold::new(vec![(plan, target, options.clone())]), Workers::new(1, &|| false));
    while !fold.pending().is_empty() {
        let scan = fold.scan(std::slice::from_ref(column), rows, &workers)?;
        fold.advance(scan, &workers)?;
    }
    Ok(fold.finish()[0].clone())
}

/// Whether each of `items` passes `test`, as the bytes of [`Bits`].
fn pack_bits<T>(items: &[T], test: impl Fn(&T) -> bool) -> Vec<u8> {
    let pack = |eight: &[T]| eight.iter().rfold(0, |byte, item| byte << 1 | u8::from(test(item)));
    items.chunks(8).map(pack).collect()
}
