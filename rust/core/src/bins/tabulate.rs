//! Counts the target of other rows in finished bins.

use crate::count::{Counter, Tally};
use crate::fold::ColumnSlice;
use crate::input::{BLOCK, Gaps};
use crate::{BinMapping, CellTally, Column, Error, Options, Result, Rows, Target, Workers};

/// A column to be counted in finished bins.
pub struct BinnedColumn<'a> {
    /// The values.
    pub column: Column<'a>,
    /// Which bin a value falls in.
    pub mapping: &'a BinMapping,
    /// The number of bins before the missing one.
    pub bins: usize,
}

/// For each of `columns`, the sums of each bin, then of the missing values and of unlisted levels.
pub fn tabulate(
    columns: &[BinnedColumn],
    rows: &Rows,
    target: &Target,
    workers: &Workers,
) -> Result<Vec<CellTally>> {
    rows.check(target, false)?;
    if columns.iter().any(|column| column.mapping.bins() > column.bins) {
        return Err(Error::Mismatch("a mapping has more bins than its table"));
    }
    let (effort, options) = (columns.len() * rows.len, Options::default());
    let (ranges, every) = (workers.split(0..rows.len, effort), Rows::new(rows.len));
    let tasks = columns.iter().flat_map(|column| ranges.iter().map(move |range| (column, range)));
    let parts = workers.map(
        tasks.collect(),
        effort,
        |(BinnedColumn { column, mapping, bins }, range)| {
            let mut counter = Counter::new(bins + 1, target, rows);
            let (mut dropped, mut kept) = (Gaps::new(), [0; BLOCK]);
            // A mapping gives a dropped row the number of an unlisted level, so it is shown every
            // row.
            let slice = ColumnSlice::new(column, &every, range.clone(), *target, &options, workers);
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
        },
    )?;
    let whole = |column_parts: &[Tally]| {
        let mut whole = column_parts[0].clone();
        column_parts[1..].iter().for_each(|part| whole.merge(part));
        CellTally { target: *target, cells: whole }
    };
    Ok(parts.chunks(ranges.len()).map(whole).collect())
}
