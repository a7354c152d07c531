//! Counts the target of other rows in finished bins.

use crate::count::{Counter, SumsLayout, Tally};
use crate::fold::ColumnSlice;
use crate::input::{BLOCK, Gaps};
use crate::{BinMapping, Column, Error, Options, Result, Rows, Workers};

/// A column, its rule, and how many bins it has before the missing one.
pub type Binned<'a> = (Column<'a>, &'a BinMapping, usize);

/// For each of `columns`, the sums of each bin, then of the missing values and of unlisted levels.
pub fn tabulate(
    columns: &[Binned],
    rows: &Rows,
    options: &Options,
    workers: &Workers,
) -> Result<Vec<Vec<f64>>> {
    rows.check(options, false)?;
    if columns.iter().any(|(_, mapping, bins)| mapping.bins() > *bins) {
        return Err(Error::Mismatch("a rule has more bins than its table"));
    }
    let effort = columns.len() * rows.len;
    let (ranges, every) = (workers.split(0..rows.len, effort), Rows::new(rows.len));
    let tasks = columns.iter().flat_map(|own| ranges.iter().map(move |range| (own, range)));
    let parts = workers.map(tasks.collect(), effort, |((column, mapping, bins), range)| {
        let mut counter = Counter::new(bins + 1, SumsLayout::of(options), rows, options);
        let (mut dropped, mut kept) = (Gaps::new(), [0; BLOCK]);
        // A rule gives a dropped row the number of an unlisted level, so it is shown every row.
        let slice = ColumnSlice::new(column, &every, range.clone(), options, workers);
        mapping.visit(&slice, *bins, |range, codes| {
            if rows.keep.is_none() {
                return counter.add(range, None, codes);
            }
            let kept = &mut kept[..codes.len()];
            kept.copy_from_slice(codes);
            dropped.load(&Column::default(), rows, range.clone());
            dropped.overwrite(kept, bins + 1);
            counter.add(range, None, kept);
        })?;
        Ok(counter.finish())
    })?;
    let whole = |own: &[Tally]| {
        let mut whole = own[0].clone();
        own[1..].iter().for_each(|part| whole.merge(part));
        whole.into_sums()
    };
    Ok(parts.chunks(ranges.len()).map(whole).collect())
}
