//! Applies finished bins to rows. The same code turns a target into its classes.

use std::ops::Range;

use crate::count::Locator;
use crate::fold::ColumnSlice;
use crate::input::with_key;
use crate::levels::{Coder, Dictionary};
use crate::runtime::simd::vectorized;
use crate::{Column, Domain, Error, Level, Options, Result, Rows, Task, Value, Workers};

/// Which bin a value falls in.
#[derive(Clone, Debug)]
pub enum BinMapping {
    /// The number of these increasing cuts that lie below it. The special bins follow those of
    /// the cuts, and each code comes with the number of its own among them.
    Cuts(Domain, Vec<Value>, Vec<(Level, u32)>),
    /// Distinct levels, each with its bin: numbers of this domain, or else text.
    Levels(Option<Domain>, Vec<(Level, u32)>),
}

/// One column to be binned.
pub struct Assignment<'a, T> {
    /// The values to bin.
    pub column: Column<'a>,
    /// How to bin them.
    pub mapping: &'a BinMapping,
    /// What to write for each bin, then for a missing value, and last for an unlisted level.
    pub values: &'a [T],
    /// One item for each row.
    pub out: &'a mut [T],
}

/// How many rows found no bin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unassigned {
    /// Those that are null or NaN.
    pub missing: usize,
    /// Those with an unlisted level.
    pub unlisted: usize,
}

/// Carries out `assignments`, whose columns are of equal length.
pub fn assign<T: Copy + Send + Sync>(
    assignments: &mut [Assignment<T>],
    workers: &Workers,
) -> Result<Vec<Unassigned>> {
    let rows = Rows::new(assignments.first().map_or(0, |first| first.column.len()));
    let (columns, options) =
        (assignments.len(), Options::new(Task::Classes { count: 1, event: 0 }));
    let ranges = workers.split(0..rows.len, columns * rows.len);
    let mut tasks = Vec::new();
    for Assignment { column, mapping, values, out } in assignments {
        if out.len() != rows.len || values.len() < mapping.bins() + 2 {
            return Err(Error::Mismatch("the output does not match the column or the rule"));
        }
        let mut rest = &mut **out;
        for range in &ranges {
            let out = rest.split_off_mut(..range.len()).expect("the ranges cover the rows");
            let slice = ColumnSlice::new(column, &rows, range.clone(), &options, workers);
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
    Ok(parts.chunks(ranges.len()).map(|own| own.iter().fold(Unassigned::default(), add)).collect())
}

impl BinMapping {
    pub(crate) fn bins(&self) -> usize {
        let (first, listed) = match self {
            Self::Cuts(_, cuts, special) => (cuts.len() + 1, special),
            Self::Levels(_, levels) => (0, levels),
        };
        first + listed.iter().map(|&(_, bin)| bin as usize + 1).max().unwrap_or(0)
    }

    fn apply<T: Copy>(
        &self,
        slice: &ColumnSlice,
        values: &[T],
        out: &mut [T],
    ) -> Result<Unassigned> {
        let (missing, mut assigned) = (values.len() - 2, Unassigned::default());
        let store = |range: Range<usize>, codes: &[u32]| {
            let out = &mut out[range.start - slice.range.start..];
            vectorized(
                #[inline(always)]
                || {
                    let count = |wanted: usize| {
                        codes.iter().map(|&code| u32::from(code == wanted as u32)).sum::<u32>()
                    };
                    assigned.missing += count(missing) as usize;
                    assigned.unlisted += count(missing + 1) as usize;
                    for (item, &code) in out.iter_mut().zip(codes) {
                        *item = values[(code as usize).min(values.len() - 1)];
                    }
                },
            );
        };
        self.visit(slice, missing, store)?;
        Ok(assigned)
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
            Self::Cuts(domain, cuts, special) => {
                slice.expect(Some(*domain))?;
                let cuts: Vec<i128> = cuts.iter().map(|&cut| domain.key(cut)).collect();
                let special = domain.keys(special.iter().map(|(code, bin)| (code, *bin)));
                let slice = &ColumnSlice { special: &special, ..slice.clone() };
                with_key!(slice.key_type().holding(&cuts), K => {
                    let mut locator = Locator::<K>::new(slice, &cuts, missing);
                    slice.blocks(|range| store(range.clone(), locator.locate(range).1))
                })
            }
            Self::Levels(domain, levels) => {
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
