//! Numbers and strings in a form that sorts quickly, and as the values do.

use std::hash::Hash;

use serde::{Deserialize, Serialize};

use crate::fold::ColumnSlice;
use crate::input::{Gaps, Key, Values, read_or_ones};
use crate::sketch::for_each_present;
use crate::{Domain, Level, Result};

/// The bytes of a string that a [`TextKey`] holds without an allocation.
const HEAD: usize = 15;

/// One value of a column.
pub(super) trait Sortable: Clone + Hash + Ord + Send {
    /// Reads a level as a `Coder` spells it.
    fn from_bytes(bytes: &[u8]) -> Self;
    /// Calls `visit` with the value and the frequency of each row that has a value and takes part.
    fn for_each_row(slice: &ColumnSlice, visit: impl FnMut(Self, u64)) -> Result<()>;
    /// The number or the string.
    fn level(&self) -> Level;
    /// The nearest float; NaN for text.
    fn to_f64(&self) -> f64;
}

impl<K: Key + Hash> Sortable for K {
    fn from_bytes(bytes: &[u8]) -> Self {
        K::narrow(i128::from_le_bytes(bytes.try_into().expect("a key has 16 bytes")))
    }

    fn for_each_row(slice: &ColumnSlice, mut visit: impl FnMut(Self, u64)) -> Result<()> {
        for_each_present(slice, |keys, times, _| match times {
            Some(times) => keys.iter().zip(times).for_each(|(&key, &rows)| visit(key, rows as u64)),
            None => keys.iter().for_each(|&key| visit(key, 1)),
        })
    }

    fn level(&self) -> Level {
        let domain = if K::IS_FLOAT { Domain::Float64 } else { Domain::Integer };
        Level::Number(domain.value(self.wide()))
    }

    fn to_f64(&self) -> f64 {
        self.float()
    }
}

/// A string, most comparisons of which are one comparison of integers.
#[derive(Clone, Debug, Hash, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct TextKey {
    /// From the most significant byte down: the first [`HEAD`] bytes, padded with zeros, and then
    /// how many those are.
    head: u128,
    tail: Option<Box<[u8]>>,
}

impl Sortable for TextKey {
    fn from_bytes(bytes: &[u8]) -> Self {
        let (start, rest) = bytes.split_at(bytes.len().min(HEAD));
        let mut head = [0; HEAD + 1];
        head[..start.len()].copy_from_slice(start);
        head[HEAD] = start.len() as u8;
        Self { head: u128::from_be_bytes(head), tail: (!rest.is_empty()).then(|| rest.into()) }
    }

    fn for_each_row(slice: &ColumnSlice, mut visit: impl FnMut(Self, u64)) -> Result<()> {
        let mut gaps = Gaps::new();
        slice.blocks(|range| {
            gaps.load(slice.column, slice.rows, range.clone());
            let frequency = read_or_ones(&slice.rows.frequency, range.clone());
            for (chunk, start, rows) in slice.column.pieces(range) {
                let Values::Text(text) = &chunk.values else { continue };
                for (row, &view) in rows.zip(&text.views[start..]) {
                    if gaps.is_present(row) {
                        let inline = view.to_le_bytes();
                        let bytes = text.outside(view);
                        let bytes = bytes.unwrap_or_else(|| &inline[4..][..view as u32 as usize]);
                        visit(Self::from_bytes(bytes), frequency[row] as u64);
                    }
                }
            }
        })
    }

    fn level(&self) -> Level {
        let head = self.head.to_be_bytes();
        let bytes = [&head[..head[HEAD].into()], self.tail.as_deref().unwrap_or_default()].concat();
        Level::Text(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn to_f64(&self) -> f64 {
        f64::NAN
    }
}
