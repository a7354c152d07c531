//! Tells whether two passes met the same rows, in whatever order and batches.
//!
//! A hash would not do: a query that sums floats in parallel rounds them differently on each run.
//! So each value becomes a mark that changes little when a float does, and the marks are added up.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::input::{BLOCK, FromNumber, Gaps, Number, Values};
use crate::runtime::simd::vectorized;
use crate::{Column, Error, Result, Rows, Workers};

/// This many rows of each column are read at a time.
const STRETCH: usize = 32 * BLOCK;
const LANES: usize = 16;
/// The mark of a missing value.
const MISSING: f64 = 0.618;
/// The share of their size by which the sums of the same rows may differ. Centring a column
/// magnifies the rounding of its mean, so this is well above the precision of a float.
const ROUNDING: f64 = 1e-10;
/// The share by which the sums may differ if 32-bit floats took part.
const SINGLE_ROUNDING: f64 = 1e-6;

/// The sum over rows of a column's mark times the mark of the row's target and weights.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Digest {
    rows: u64,
    sum: f64,
    squares: f64,
    /// Whether 32-bit floats took part.
    single: bool,
}

impl Digest {
    /// Combines the digests of two sets of rows.
    pub fn merge(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
            single: self.single || other.single,
        }
    }

    /// Whether the rows behind both differ by no more than the rounding of floats.
    pub fn matches(self, other: Self) -> bool {
        let size = (self.rows as f64 * self.squares).sqrt();
        let rounding = if self.single { SINGLE_ROUNDING } else { ROUNDING };
        self.rows == other.rows && (self.sum - other.sum).abs() <= rounding * size
    }

    /// Adds a block of a column's `marks`, each times the mark that its row has in `shared`.
    fn add(&mut self, marks: &[Mark; BLOCK], shared: &[f64; BLOCK]) {
        let (sums, squares) = vectorized(
            #[inline(always)]
            || {
                let (mut sums, mut squares) = ([0.0; LANES], [0.0; LANES]);
                let pairs = marks.as_chunks::<LANES>().0.iter().zip(shared.as_chunks::<LANES>().0);
                for (marks, shared) in pairs {
                    for lane in 0..LANES {
                        let term = marks[lane].0 * shared[lane];
                        sums[lane] += term;
                        squares[lane] += term * term;
                    }
                }
                (sums, squares)
            },
        );
        self.sum += sums.iter().sum::<f64>();
        self.squares += squares.iter().sum::<f64>();
    }
}

/// About `log2(1 + |x|)` with the sign of a float, or else a hash between -1 and 1.
#[derive(Clone, Copy)]
struct Mark(f64);

impl Mark {
    #[inline(always)]
    fn hash(low: u64, high: u64) -> Self {
        let hash = (low ^ high.rotate_left(29)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let hash = (hash ^ hash >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93);
        Self(f64::from_bits(2f64.to_bits() | hash >> 12) - 3.0)
    }
}

impl FromNumber for Mark {
    #[inline(always)]
    fn from_number<N: Number>(number: N) -> Self {
        if !N::IS_FLOAT {
            return Self::hash(number.integer() as u64, (number.integer() >> 64) as u64);
        }
        let value = number.to_f64();
        let octaves = (value.abs() + 1.0).to_bits().wrapping_sub(1f64.to_bits()) >> 11;
        let size = f64::from_bits(2048f64.to_bits() | octaves) - 2048.0;
        Self(if value.is_nan() { MISSING } else { size.copysign(value) })
    }
}

/// Writes the marks of a block, and zeros after them.
fn read(column: &Column, range: Range<usize>, gaps: &mut Gaps, marks: &mut [Mark; BLOCK]) {
    marks[range.len()..].fill(Mark(0.0));
    gaps.load(column, &Rows::new(column.len()), range.clone());
    if !column.is_text() {
        column.read(range.clone(), marks);
    }
    for (chunk, start, place) in column.pieces(range.clone()) {
        let Values::Text(text) = &chunk.values else { break };
        for (row, &view) in place.zip(&text.views[start..]).filter(|&(row, _)| gaps.is_present(row))
        {
            // A long string is known by its length and its ends.
            let rest = text.outside(view).and_then(<[u8]>::last_chunk);
            let rest = rest.map_or((view >> 64) as u64, |&end| u64::from_le_bytes(end));
            marks[row] = Mark::hash(view as u64, rest);
        }
    }
    gaps.fill(&mut marks[..range.len()], Mark(MISSING));
}

/// The digest of each of `columns`, whose rows have their target and weights in `shared`.
pub fn digest(columns: &[Column], shared: &[Column], workers: &Workers) -> Result<Vec<Digest>> {
    let rows = columns.first().map_or(0, Column::len);
    if columns.iter().chain(shared).any(|column| column.len() != rows) {
        return Err(Error::Mismatch("the columns differ in length"));
    }
    let blank = |column: &Column| Digest {
        single: column.is_single() || shared.iter().any(Column::is_single),
        ..Digest::default()
    };
    let parts = workers.map(workers.split(0..rows, rows), rows * columns.len(), |range| {
        let mut digests: Vec<Digest> = columns.iter().map(blank).collect();
        let (mut gaps, mut marks) = (Gaps::new(), [Mark(0.0); BLOCK]);
        let mut factors = vec![[0.0; BLOCK]; STRETCH / BLOCK];
        for start in range.clone().step_by(STRETCH) {
            workers.check()?;
            let end = range.end.min(start + STRETCH);
            let blocks = || (start..end).step_by(BLOCK).map(|row| row..end.min(row + BLOCK));
            factors.fill([MISSING; BLOCK]);
            for column in shared {
                for (block, factors) in blocks().zip(&mut factors) {
                    read(column, block, &mut gaps, &mut marks);
                    factors.iter_mut().zip(&marks).for_each(|(factor, mark)| *factor += mark.0);
                }
            }
            for (column, digest) in columns.iter().zip(&mut digests) {
                for (block, factors) in blocks().zip(&factors) {
                    read(column, block, &mut gaps, &mut marks);
                    digest.add(&marks, factors);
                }
                digest.rows += (end - start) as u64;
            }
        }
        Ok(digests)
    })?;
    let whole = |index: usize| parts.iter().map(|part| part[index]).reduce(Digest::merge);
    Ok((0..columns.len()).filter_map(whole).collect())
}
