//! A cache-sized block of keys, and which of its rows hold no usable value.

use std::ops::Range;

use super::{Column, Key, Rows, Values};
use crate::runtime::simd::{Aligned, for_each_where, vectorized};

/// Rows in a block.
pub(crate) const BLOCK: usize = 256;

const MISSING: u8 = 1;
const SPECIAL: u8 = 2;
const DROPPED: u8 = 4;

/// The rows of a block that are missing (null or NaN), special or dropped.
pub(crate) struct Gaps {
    marks: [u8; BLOCK],
    any: bool,
}

impl Gaps {
    pub fn new() -> Self {
        Self { marks: [0; BLOCK], any: false }
    }

    /// Marks the null and the dropped rows of the block `range`.
    pub fn load(&mut self, column: &Column, rows: &Rows, range: Range<usize>) {
        if std::mem::take(&mut self.any) {
            self.marks.fill(0);
        }
        if !column.has_nulls() && rows.keep.is_none() {
            return;
        }
        vectorized(
            #[inline(always)]
            || {
                for (chunk, start, place) in column.pieces(range.clone()) {
                    if let Some(validity) = &chunk.validity {
                        validity.unpack(start, &mut self.marks[place], |mark, valid| {
                            *mark = u8::from(!valid) * MISSING
                        });
                        self.any = true;
                    }
                }
                if let Some(keep) = &rows.keep {
                    for (chunk, start, place) in keep.pieces(range) {
                        if let Values::Bool(keep) = &chunk.values {
                            keep.unpack(start, &mut self.marks[place], |mark, kept| {
                                *mark |= u8::from(!kept) * DROPPED
                            });
                            self.any = true;
                        }
                    }
                }
            },
        );
    }

    /// Whether a row of the block holds a value that takes part.
    #[inline(always)]
    pub fn is_present(&self, row: usize) -> bool {
        self.marks[row] == 0
    }

    /// Writes the `code` of each present item. The items stand for the rows from `first` on.
    #[inline(always)]
    pub fn code_present<T: Copy>(
        &self,
        first: usize,
        items: &[T],
        codes: &mut [u32],
        mut code: impl FnMut(T) -> u32,
    ) {
        if !self.any {
            return vectorized(
                #[inline(always)]
                move || {
                    for (out, &item) in codes.iter_mut().zip(items) {
                        *out = code(item);
                    }
                },
            );
        }
        let marks = &self.marks[first..][..codes.len()];
        for_each_where(marks, |mark| mark == 0, |row| codes[row] = code(items[row]));
    }

    /// Codes missing and special rows as `cells` and dropped rows as `cells + 1`.
    pub fn overwrite(&self, codes: &mut [u32], cells: usize) {
        if self.any {
            vectorized(
                #[inline(always)]
                || {
                    for (code, &mark) in codes.iter_mut().zip(&self.marks) {
                        let spare = cells as u32 + u32::from(mark >= DROPPED);
                        *code = if mark == 0 { *code } else { spare };
                    }
                },
            );
        }
    }

    /// Puts `value` in place of the items of rows that are not present.
    pub fn fill<T: Copy>(&self, items: &mut [T], value: T) {
        if self.any {
            vectorized(
                #[inline(always)]
                || {
                    for (item, &mark) in items.iter_mut().zip(&self.marks) {
                        *item = if mark == 0 { *item } else { value };
                    }
                },
            );
        }
    }

    /// Moves the items of present rows to the front, and returns them.
    pub fn compact<'a, T: Copy>(&self, items: &'a mut [T]) -> &'a [T] {
        if !self.any {
            return items;
        }
        let mut kept = 0;
        for (row, &mark) in self.marks[..items.len()].iter().enumerate() {
            items[kept] = items[row];
            kept += usize::from(mark == 0);
        }
        &items[..kept]
    }
}

/// The keys of a block of rows.
pub(crate) struct Block<K> {
    keys: Aligned<[K; BLOCK]>,
    gaps: Gaps,
    special: Vec<(K, u32)>,
}

impl<K: Key> Block<K> {
    /// A block in which the `special` keys, each with the number of its bin, count as gaps.
    pub fn new(special: &[(i128, u32)]) -> Self {
        let held = special.iter().filter(|&&(key, _)| K::narrow(key).wide() == key);
        Self {
            keys: Aligned([K::default(); BLOCK]),
            gaps: Gaps::new(),
            special: held.map(|&(key, bin)| (K::narrow(key), bin)).collect(),
        }
    }

    pub fn keys(&self) -> &[K] {
        &self.keys.0
    }

    /// Codes the special rows of the block last read as `first` plus the number of their bin.
    pub fn code_special(&self, codes: &mut [u32], first: usize) {
        for &(special, bin) in &self.special {
            vectorized(
                #[inline(always)]
                || {
                    for ((code, &key), &mark) in
                        codes.iter_mut().zip(&self.keys.0).zip(&self.gaps.marks)
                    {
                        *code = if (key == special) & (mark == SPECIAL) {
                            first as u32 + bin
                        } else {
                            *code
                        };
                    }
                },
            );
        }
    }

    /// Reads `range`. The keys in its gaps are arbitrary.
    pub fn load(&mut self, column: &Column, rows: &Rows, range: Range<usize>) -> (&mut [K], &Gaps) {
        let (keys, gaps) = (&mut self.keys.0[..range.len()], &mut self.gaps);
        gaps.load(column, rows, range.clone());
        if column.read(range, keys) {
            gaps.any = true;
            vectorized(
                #[inline(always)]
                || {
                    for (mark, key) in gaps.marks.iter_mut().zip(&*keys) {
                        *mark |= u8::from(key.is_nan()) * MISSING;
                    }
                },
            );
        }
        for &(special, _) in &self.special {
            gaps.any |= vectorized(
                #[inline(always)]
                || {
                    let mut any = 0;
                    for (mark, &key) in gaps.marks.iter_mut().zip(&*keys) {
                        *mark |= u8::from(key == special) * SPECIAL;
                        any |= *mark;
                    }
                    any != 0
                },
            );
        }
        (keys, gaps)
    }
}

/// A block of `column`, or ones if there is none.
pub(crate) fn read_or_ones(column: &Option<Column>, range: Range<usize>) -> [f64; BLOCK] {
    let mut values = [1.0; BLOCK];
    column.iter().for_each(|column| _ = column.read(range.clone(), &mut values));
    values
}
