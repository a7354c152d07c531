//! Applies finished bins to rows. The same code turns a target into its classes.

use std::ops::Range;

use crate::count::Locator;
use crate::fold::ColumnSlice;
use crate::input::with_key;
use crate::levels::{Coder, Dictionary};
use crate::runtime::simd::vectorized;
use crate::{Column, Domain, Error, Level, Options, Result, Rows, Target, Value, Workers};

/// Says which bin a value falls in.
#[derive(Clone, Debug)]
pub enum BinMapping {
    /// A number's bin is the number of cuts below it.
    Cuts {
        /// The type of the numbers.
        domain: Domain,
        /// The cuts, in increasing order.
        cuts: Vec<Value>,
        /// Each special code, with the number of its bin among the special bins. Those follow the
        /// bins between the cuts.
        special: Vec<(Level, u32)>,
    },
    /// A level's bin is looked up.
    Levels {
        /// The type of the levels if they are numbers; `None` for text.
        domain: Option<Domain>,
        /// Distinct levels, each with its bin.
        levels: Vec<(Level, u32)>,
    },
}

/// One column to be binned.
pub struct Assignment<'a, T> {
    /// The values to bin.
    pub column: Column<'a>,
    /// How to bin the values.
    pub mapping: &'a BinMapping,
    /// What to write for each bin, then for a missing value, and last for an unlisted level.
    pub values: &'a [T],
    /// Where to write, with one item for each row.
    pub out: &'a mut [T],
}

/// How many rows found no bin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unassigned {
    /// The rows that are null or NaN.
    pub missing: usize,
    /// The rows with an unlisted level.
    pub unlisted: usize,
}

/// Carries out `assignments`, whose columns are of equal length.
pub fn assign<T: Copy + Send + Sync>(
    assignments: &mut [Assignment<T>],
    workers: &Workers,
) -> Result<Vec<Unassigned>> {
    let rows = Rows::new(assignments.first().map_or(0, |first| first.column.len()));
    let (columns, options) = (assignments.len(), Options::default());
    let ranges = workers.split(0..rows.len, columns * rows.len);
    let mut tasks = Vec::new();
    for Assignment { column, mapping, values, out } in assignments {
        if out.len() != rows.len || values.len() < mapping.bins() + 2 {
            return Err(Error::Mismatch("the output does not match the column or the rule"));
        }
        let mut rest = &mut **out;
        for range in &ranges {
            let out = rest.split_off_mut(..range.len()).expect("the ranges cover the rows");
            let slice = ColumnSlice::new(
                column,
                &rows,
                range.clone(),
                Target::ROWS_ONLY,
                &options,
                workers,
            );
            tasks.push((slice, *mapping, *values, out));
        }
    }
    let parts = workers.map(tasks, columns * rows.len, |(slice, mapping, values, out)| {
        mapping.apply(&slice, values, out)
    })?;
    let add = |sum: Unassigned, part: &Unassigned| Unassigned {
        missing: sum.missing + part.missing,
        unlisted: sum.unlisted + part.unlisted,
    };
    Ok(parts
        .chunks(ranges.len())
        .map(|column_parts| column_parts.iter().fold(Unassigned::default(), add))
        .collect())
}

impl BinMapping {
    /// The number of bins, special ones included.
    pub(crate) fn bins(&self) -> usize {
        let (first, listed) = match self {
            Self::Cuts { cuts, special, .. } => (cuts.len() + 1, special),
            Self::Levels { levels, .. } => (0, levels),
        };
        first + listed.iter().map(|&(_, bin)| bin as usize + 1).max().unwrap_or(0)
    }

    /// Writes the item of `values` for the bin of each row of `slice` to `out`.
    fn apply<T: Copy>(
        &self,
        slice: &ColumnSlice,
        values: &[T],
        out: &mut [T],
    ) -> Result<Unassigned> {
        let (missing, mut unassigned) = (values.len() - 2, Unassigned::default());
        let store = |range: Range<usize>, codes: &[u32]| {
            let out = &mut out[range.start - slice.range.start..];
            vectorized(
                #[inline(always)]
                || {
                    let count = |wanted: usize| {
                        codes.iter().map(|&code| u32::from(code == wanted as u32)).sum::<u32>()
                    };
                    unassigned.missing += count(missing) as usize;
                    unassigned.unlisted += count(missing + 1) as usize;
                    for (item, &code) in out.iter_mut().zip(codes) {
                        *item = values[(code as usize).min(values.len() - 1)];
                    }
                },
            );
        };
        self.visit(slice, missing, store)?;
        Ok(unassigned)
    }

    /// Calls `store` with the bin of each row of each block: `missing` for a missing value, and the
    /// next number for an unlisted level.
    pub(crate) fn visit(
        &self,
        slice: &ColumnSlice,
        missing: usize,
        mut store: impl FnMut(Range<usize>, &[u32]),
    ) -> Result<()> {
        match self {
            Self::Cuts { domain, cuts, special } => {
                slice.expect(Some(*domain))?;
                let cuts: Vec<i128> = cuts.iter().map(|&cut| domain.key(cut)).collect();
                let special = domain.keys(special.iter().map(|(code, bin)| (code, *bin)));
                let slice = &ColumnSlice { special: &special, ..slice.clone() };
                with_key!(slice.key_type().holding(&cuts), K => {
                    let mut locator = Locator::<K>::new(slice, &cuts, missing);
                    slice.blocks(|range| store(range.clone(), locator.locate(range).1))
                })
            }
            Self::Levels { domain, levels } => {
                slice.expect(*domain)?;
                let (mut known, mut bins) = (Dictionary::default(), Vec::new());
                for (level, bin) in levels {
                    let code = known.insert(&level.to_bytes(*domain));
                    bins.resize(bins.len().max(code as usize + 1), *bin);
                }
                let bin = |level: &[u8]| {
                    known.get(level).map_or(missing as u32 + 1, |code| bins[code as usize])
                };
                let mut coder = Coder::new(slice);
                slice.blocks(|range| store(range.clone(), coder.code(range, missing, bin)))
            }
        }
    }
}
