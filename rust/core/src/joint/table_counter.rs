//! Counts the tables that some columns form with one further column.
//!
//! A row's cell is a number whose digits are its columns' bins. Where most cells would be empty,
//! the occupied ones are renumbered first. Several small tables are counted in one pass as a larger
//! one, from which each is then summed out.

use std::ops::Range;

use super::table::Numbering;
use super::{JointColumns, SparseTable};
use crate::count::{Counter, Tally, add};
use crate::input::BLOCK;
use crate::runtime::simd::vectorized;
use crate::{Error, Result};

/// The most sums in a table.
pub(super) const MAX_SUMS: usize = 1 << 24;
/// This many sums stay in the cache while rows are added to them.
const CACHED_SUMS: usize = 1 << 12;
/// A cell costs about as much to clear and to read as this many rows cost to count.
const CELL_ROWS: usize = 48;

/// Numbers the cells of some columns' table. Where most would be empty, it lists those with rows.
#[derive(Clone)]
pub(super) struct TableCounter<'a> {
    joint: &'a JointColumns<'a>,
    columns: Vec<usize>,
    /// How many of the columns, from the first on, have their cells listed.
    listed: usize,
    /// For each listed cell in turn, its bin of each of those columns.
    places: Vec<u8>,
    /// The listed cell of each row.
    numbers: Vec<u32>,
    /// The number of cells, listed ones times the bins of the other columns.
    cells: usize,
}

impl<'a> TableCounter<'a> {
    pub fn new(joint: &'a JointColumns, columns: &[usize]) -> Result<Self> {
        let mut table_counter = Self {
            joint,
            columns: Vec::new(),
            listed: 0,
            places: Vec::new(),
            numbers: Vec::new(),
            cells: 1,
        };
        for &column in columns {
            table_counter.push(column);
            if table_counter.cells > (joint.rows.len / 256).clamp(64, CACHED_SUMS) {
                table_counter.list()?;
            }
        }
        Ok(table_counter)
    }

    /// The table of all of `columns`.
    pub fn table(joint: &JointColumns, columns: &[usize]) -> Result<SparseTable> {
        let (&last, others) = columns.split_last().ok_or(Error::Mismatch("no column"))?;
        let mut counted = Err(Error::TooLarge);
        TableCounter::new(joint, others)?.for_each_table(&[last], |table| {
            counted = Ok(table);
            Ok(())
        })?;
        counted
    }

    /// Calls `visit` with the table that each of `extra` forms with the columns, unless that is too
    /// large. Where rows are many, one pass counts several small tables as a larger one.
    pub fn for_each_table(
        &self,
        mut extra: &[usize],
        mut visit: impl FnMut(SparseTable) -> Result<()>,
    ) -> Result<()> {
        let JointColumns { axes, rows, layout, .. } = self.joint;
        while let Some(&next) = extra.first() {
            let cells = self.cells * axes[next].bins;
            if cells > rows.len.max(CACHED_SUMS) || cells * layout.width() > MAX_SUMS {
                let mut sparse = self.clone();
                sparse.push(next);
                match sparse.list() {
                    Err(Error::TooLarge) => {}
                    listed => {
                        visit(sparse.occupied(&listed.and_then(|()| sparse.count(&[]))?, None))?
                    }
                }
                extra = &extra[1..];
                continue;
            }
            let most = (CACHED_SUMS / layout.width()).min(rows.len / CELL_ROWS);
            let sizes = extra.iter().scan(self.cells, |cells, &column| {
                *cells *= axes[column].bins;
                (*cells <= most).then_some(())
            });
            let bundle = extra.split_off(..sizes.count().max(1)).expect("the bundle is among them");
            let mut counted = self.count(bundle)?;
            // The last column moves fastest. Take its table, and then sum it away.
            for &column in bundle.iter().rev() {
                let (bins, width) = (axes[column].bins, layout.width());
                let (len, between) = (counted.len() / bins, counted.len() / bins / self.cells);
                let (mut table, mut rest) =
                    (Tally::zeros(width, self.cells * bins), Tally::zeros(width, len));
                for outer in 0..len {
                    let first = outer / between * bins;
                    for bin in 0..bins {
                        let cell = counted.cell(outer * bins + bin);
                        add(table.cell_mut(first + bin), cell);
                        add(rest.cell_mut(outer), cell);
                    }
                }
                visit(self.occupied(&table, Some(column)))?;
                counted = rest;
            }
        }
        Ok(())
    }

    /// The sums of every cell of the table with `extra` columns.
    pub fn count(&self, extra: &[usize]) -> Result<Tally> {
        let JointColumns { axes, rows, settings, workers, .. } = self.joint;
        let cells = extra.iter().fold(self.cells, |cells, &column| cells * axes[column].bins);
        let (mut counter, mut codes) = (Counter::new(cells, &settings.target, rows), [0; BLOCK]);
        workers.blocks(0..rows.len, |range| {
            let codes = self.code(extra, range.clone(), &mut codes);
            counter.add(range, None, codes);
        })?;
        let mut counted = counter.finish();
        counted.split_off(cells);
        Ok(counted)
    }

    fn push(&mut self, column: usize) {
        self.columns.push(column);
        self.cells *= self.joint.axes[column].bins;
    }

    /// Writes the cell of each row of `range` in the table with `extra` columns.
    fn code<'c>(&self, extra: &[usize], range: Range<usize>, codes: &'c mut [u32]) -> &'c [u32] {
        let codes = &mut codes[..range.len()];
        vectorized(
            #[inline(always)]
            || {
                match self.numbers.get(range.clone()) {
                    Some(numbers) => codes.copy_from_slice(numbers),
                    None => codes.fill(0),
                }
                for &column in self.columns[self.listed..].iter().chain(extra) {
                    let axis = &self.joint.axes[column];
                    let bins = axis.bins as u32;
                    for (code, &bin) in codes.iter_mut().zip(&axis.codes[range.clone()]) {
                        *code = *code * bins + u32::from(bin);
                    }
                }
            },
        );
        codes
    }

    /// Appends the bin of each column in a cell.
    fn locate(&self, mut cell: usize, places: &mut Vec<u8>) {
        let first = places.len();
        places.resize(first + self.columns.len(), 0);
        let (listed, others) = places[first..].split_at_mut(self.listed);
        for (place, &column) in others.iter_mut().zip(&self.columns[self.listed..]).rev() {
            let bins = self.joint.axes[column].bins;
            (*place, cell) = ((cell % bins) as u8, cell / bins);
        }
        listed.copy_from_slice(&self.places[cell * self.listed..][..self.listed]);
    }

    /// Renumbers the cells so that only those with rows are left.
    fn list(&mut self) -> Result<()> {
        let JointColumns { rows, layout, workers, .. } = self.joint;
        let mut numbering = Numbering::new(self.cells as u128, rows.len);
        let (mut numbers, mut places, mut codes) =
            (Vec::with_capacity(rows.len), Vec::new(), [0; BLOCK]);
        workers.blocks(0..rows.len, |range| {
            for &code in self.code(&[], range, &mut codes) {
                let known = numbering.len;
                numbers.push(numbering.number(code.into()));
                if numbering.len > known {
                    self.locate(code as usize, &mut places);
                }
            }
        })?;
        (self.listed, self.places, self.numbers, self.cells) =
            (self.columns.len(), places, numbers, numbering.len);
        if self.cells * layout.width() > MAX_SUMS { Err(Error::TooLarge) } else { Ok(()) }
    }

    /// The table of those cells of `counted` that have rows, with any `last` column among the
    /// others in their order.
    fn occupied(&self, counted: &Tally, last: Option<usize>) -> SparseTable {
        let unsorted: Vec<usize> = self.columns.iter().copied().chain(last).collect();
        let mut order: Vec<usize> = (0..unsorted.len()).collect();
        order.sort_unstable_by_key(|&axis| unsorted[axis]);
        let bins = last.map_or(1, |last| self.joint.axes[last].bins);
        let mut cells = Vec::with_capacity(counted.len());
        let (mut places, mut place) = (Vec::with_capacity(counted.len() * order.len()), Vec::new());
        for outer in 0..self.cells {
            place.clear();
            self.locate(outer, &mut place);
            place.push(0);
            for bin in (0..bins).filter(|bin| counted.rows(outer * bins + bin) > 0.0) {
                place[self.columns.len()] = bin as u8;
                places.extend(order.iter().map(|&axis| place[axis]));
                cells.push(outer * bins + bin);
            }
        }
        let columns = order.iter().map(|&axis| unsorted[axis]).collect();
        SparseTable { columns, places, sums: counted.select(&cells) }
    }
}
