//! Hashes of values and of rows. Equal numbers hash alike whatever their type.

use std::ops::Range;

use super::{BLOCK, Column, FromNumber, Gaps, Number, Rows, Text, Values};
use crate::runtime::simd::{for_each_where, vectorized};

/// The hash of a missing value, and of a row in which all are missing.
pub(crate) const NO_VALUE: u64 = 0;

#[inline(always)]
fn mix(bits: u64) -> u64 {
    let hash = (bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (hash ^ hash >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

/// A value, before it is mixed.
#[derive(Clone, Copy)]
struct Word(u64);

/// The word of a missing value. It mixes to [`NO_VALUE`].
const MISSING: Word = Word(0);
/// Moves the word of the number zero away from [`MISSING`].
const OFFSET: u64 = 0x5851_F42D_4C95_7F2D;

impl FromNumber for Word {
    #[inline(always)]
    fn from_number<N: Number>(number: N) -> Self {
        if !N::IS_FLOAT {
            let (low, high) = (number.integer() as i64, (number.integer() >> 64) as i64);
            return Self((low ^ (high ^ low >> 63).wrapping_mul(OFFSET as i64)) as u64 ^ OFFSET);
        }
        // Adding this leaves a whole number's digits in the low bits, in a way that vectorises.
        const SHIFT: f64 = (3u64 << 51) as f64;
        let value = number.to_f64();
        let is_whole = value + SHIFT - SHIFT == value && value.abs() < SHIFT / 3.0;
        let digits = (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits());
        let bits = if is_whole { digits } else { value.to_bits() };
        if value.is_nan() { MISSING } else { Self(bits ^ OFFSET) }
    }
}

/// The word of a string that its view holds itself.
#[inline(always)]
fn short_word(view: u128) -> Word {
    Word((view as u64 ^ OFFSET).wrapping_mul(OFFSET).rotate_left(32) ^ (view >> 64) as u64)
}

fn word(text: &Text, view: u128) -> Word {
    let Some(text) = text.outside(view) else { return short_word(view) };
    let pieces = text.as_chunks::<8>().0.iter().chain(text.last_chunk());
    Word(pieces.fold(text.len() as u64, |hash, &piece| mix(hash ^ u64::from_le_bytes(piece))))
}

/// Hashes blocks of rows.
pub(crate) struct Hasher {
    words: [Word; BLOCK],
    gaps: Gaps,
}

impl Hasher {
    pub fn new() -> Self {
        Self { words: [MISSING; BLOCK], gaps: Gaps::new() }
    }

    /// Adds each value in `range` to a row's sum in `out`, which [`mixed`] turns into its hash. The
    /// same value adds another number for each `place` that its column has among the keys.
    pub fn add(&mut self, column: &Column, place: usize, range: Range<usize>, out: &mut [u64]) {
        let Self { words, gaps } = self;
        let words = &mut words[..range.len()];
        gaps.load(column, &Rows::new(column.len()), range.clone());
        if !column.is_text() {
            column.read(range.clone(), words);
        }
        for (chunk, start, place) in column.pieces(range) {
            let Values::Text(text) = &chunk.values else { break };
            let (views, chunk_words) =
                (&text.views[start..][..place.len()], &mut words[place.clone()]);
            vectorized(
                #[inline(always)]
                || {
                    chunk_words
                        .iter_mut()
                        .zip(views)
                        .for_each(|(word, &view)| *word = short_word(view))
                },
            );
            for_each_where(views, Text::is_outside, |row| {
                if gaps.is_present(place.start + row) {
                    chunk_words[row] = word(text, views[row]);
                }
            });
        }
        gaps.fill(words, MISSING);
        let odd = mix(place as u64 + 1) | 1;
        vectorized(
            #[inline(always)]
            || {
                for (sum, Word(word)) in out.iter_mut().zip(&*words) {
                    *sum = sum.wrapping_add((word ^ word >> 32).wrapping_mul(odd));
                }
            },
        );
    }

    /// The hash of each row of `columns` in `range`.
    pub fn rows(&mut self, columns: &[&Column], range: Range<usize>) -> [u64; BLOCK] {
        let mut hashes = [NO_VALUE; BLOCK];
        for (place, column) in columns.iter().enumerate() {
            self.add(column, place, range.clone(), &mut hashes);
        }
        mixed(hashes)
    }
}

/// The hashes of a block of sums.
pub(crate) fn mixed(sums: [u64; BLOCK]) -> [u64; BLOCK] {
    vectorized(
        #[inline(always)]
        || sums.map(mix),
    )
}

/// The number in a `row` that is not missing, as an integer; `None` for a float with a fraction.
/// Text is zero.
pub(crate) fn whole(column: &Column, row: usize) -> Option<i128> {
    let (chunk, start, _) = column.pieces(row..row + 1).next().expect("the row is in the column");
    if column.is_text() {
        return Some(0);
    }
    let value: f64 = chunk.values.get(start);
    let is_whole = !column.is_float() || value.fract() == 0.0 && value.abs() < u64::MAX as f64;
    is_whole.then(|| chunk.values.get(start))
}

/// One value as a number that is equal for equal values, and in the order of numbers. A missing
/// value is the least.
pub(crate) fn comparable(column: &Column, row: usize) -> f64 {
    let (chunk, start, _) = column.pieces(row..row + 1).next().expect("the row is in the column");
    let value = if chunk.validity.is_some_and(|valid| !valid.get(start)) {
        f64::NAN
    } else if let Values::Text(text) = &chunk.values {
        (mix(word(text, text.views[start]).0) >> 11) as f64
    } else {
        chunk.values.get(start)
    };
    if value.is_nan() { f64::NEG_INFINITY } else { value + 0.0 }
}
