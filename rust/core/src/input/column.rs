//! A column as a list of borrowed chunks.

use std::ops::Range;

use super::BLOCK;
use super::key::{KeyType, Number};
use crate::runtime::simd::{Prefetch, prefetch, vectorized};

/// Packed booleans, least significant bit first.
#[derive(Clone, Copy, Debug)]
pub struct Bits<'a> {
    /// The packed bytes.
    pub bytes: &'a [u8],
    /// The position of the first bit.
    pub offset: usize,
    /// The number of bits.
    pub len: usize,
}

impl Bits<'_> {
    pub(crate) fn get(&self, index: usize) -> bool {
        self.bytes[(self.offset + index) / 8] >> ((self.offset + index) % 8) & 1 == 1
    }

    /// Calls `apply` on each item of `out` with its bit, counting bits from `start`.
    #[inline(always)]
    pub(crate) fn unpack<T>(&self, start: usize, out: &mut [T], apply: impl Fn(&mut T, bool)) {
        for (i, items) in out.chunks_mut(32).enumerate() {
            let bit = self.offset + start + 32 * i;
            let bytes = &self.bytes[bit / 8..];
            let word = match bytes.first_chunk() {
                Some(eight) => u64::from_le_bytes(*eight),
                None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
            };
            let word = (word >> (bit % 8)) as u32;
            for (j, item) in items.iter_mut().enumerate() {
                apply(item, word & (1 << j) != 0);
            }
        }
    }
}

/// Strings as 16-byte views: a length, then the text itself if it has at most 12 bytes (padded
/// with zeros), or else a prefix, a buffer's index and an offset into it.
#[derive(Clone, Debug)]
pub struct Text<'a> {
    /// One view a row.
    pub views: &'a [u128],
    /// The bytes of the long strings.
    pub buffers: Vec<&'a [u8]>,
}

impl<'a> Text<'a> {
    /// The longest string that a view holds itself.
    const INLINE: usize = 12;

    /// Borrows `strings`, and keeps a view of each in `views`.
    pub fn new(strings: impl IntoIterator<Item = &'a str>, views: &'a mut Vec<u128>) -> Self {
        let mut buffers = Vec::new();
        views.clear();
        for string in strings.into_iter().map(str::as_bytes) {
            let mut view = (string.len() as u128).to_le_bytes();
            if string.len() <= Self::INLINE {
                view[4..][..string.len()].copy_from_slice(string);
            } else {
                view[4..8].copy_from_slice(&string[..4]);
                view[8..12].copy_from_slice(&(buffers.len() as u32).to_le_bytes());
                buffers.push(string);
            }
            views.push(u128::from_le_bytes(view));
        }
        Self { views, buffers }
    }

    /// Whether a view does not hold its string itself.
    #[inline(always)]
    pub(crate) fn is_outside(view: u128) -> bool {
        view as u32 as usize > Self::INLINE
    }

    /// The string of a view, unless the view holds it itself.
    #[inline(always)]
    pub(crate) fn outside(&self, view: u128) -> Option<&'a [u8]> {
        let len = view as u32 as usize;
        Self::is_outside(view)
            .then(|| &self.buffers[(view >> 64) as u32 as usize][(view >> 96) as usize..][..len])
    }
}

/// The values of one chunk.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant is named for its type")]
pub enum Values<'a> {
    Bool(Bits<'a>),
    I8(&'a [i8]),
    I16(&'a [i16]),
    I32(&'a [i32]),
    I64(&'a [i64]),
    I128(&'a [i128]),
    U8(&'a [u8]),
    U16(&'a [u16]),
    U32(&'a [u32]),
    U64(&'a [u64]),
    F32(&'a [f32]),
    F64(&'a [f64]),
    Text(Text<'a>),
}

/// Expands `$body` for each numeric slice type, followed by the other arms.
macro_rules! match_numbers {
    ($values:expr, $slice:ident => $body:expr, $($rest:tt)*) => {
        match $values {
            Values::I8($slice) => $body,
            Values::I16($slice) => $body,
            Values::I32($slice) => $body,
            Values::I64($slice) => $body,
            Values::I128($slice) => $body,
            Values::U8($slice) => $body,
            Values::U16($slice) => $body,
            Values::U32($slice) => $body,
            Values::U64($slice) => $body,
            Values::F32($slice) => $body,
            Values::F64($slice) => $body,
            $($rest)*
        }
    };
}

/// Something that every number converts to.
pub(crate) trait FromNumber: Copy {
    fn from_number<N: Number>(number: N) -> Self;
}

impl FromNumber for f64 {
    #[inline(always)]
    fn from_number<N: Number>(number: N) -> Self {
        number.to_f64()
    }
}

impl FromNumber for u16 {
    #[inline(always)]
    fn from_number<N: Number>(number: N) -> Self {
        number.integer() as Self
    }
}

impl Values<'_> {
    fn len(&self) -> usize {
        match_numbers!(self, slice => slice.len(),
            Values::Bool(bits) => bits.len,
            Values::Text(text) => text.views.len(),
        )
    }

    /// The number in one `row`.
    pub(crate) fn get<T: FromNumber>(&self, row: usize) -> T {
        match_numbers!(self, slice => T::from_number(slice[row]),
            Values::Bool(bits) => T::from_number(u8::from(bits.get(row))),
            Values::Text(_) => unreachable!("text is no number"),
        )
    }

    /// Fills `out` from row `start` on, and says whether it met a NaN.
    fn read<T: FromNumber>(&self, start: usize, out: &mut [T]) -> bool {
        match_numbers!(self, slice => convert(&slice[start..], out),
            Values::Bool(bits) => vectorized(#[inline(always)] || {
                bits.unpack(start, out, |item, bit| *item = T::from_number(u8::from(bit)));
                false
            }),
            Values::Text(_) => unreachable!("text is refused before numbers are read"),
        )
    }
}

fn convert<N: Number, T: FromNumber>(numbers: &[N], out: &mut [T]) -> bool {
    // In two halves, as the CPU drops requests once too many are open.
    let half = out.len() / 2;
    prefetch(numbers, 2 * BLOCK, half);
    let nan = vectorized(
        #[inline(always)]
        || {
            // As wide as a float, which spares the loop from packing its lanes.
            let mut nan = 0u64;
            for (item, &number) in out.iter_mut().zip(numbers) {
                *item = T::from_number(number);
                nan |= if number.is_nan() { !0 } else { 0 };
            }
            nan != 0
        },
    );
    prefetch(numbers, 2 * BLOCK + half, half);
    nan
}

/// A stretch of a column that is contiguous in memory.
#[derive(Clone, Debug)]
pub struct Chunk<'a> {
    /// The values; those of null rows are arbitrary.
    pub values: Values<'a>,
    /// Which rows are not null, if any is.
    pub validity: Option<Bits<'a>>,
}

/// Chunks of one type, end to end.
#[derive(Clone, Debug, Default)]
pub struct Column<'a> {
    chunks: Vec<Chunk<'a>>,
    ends: Vec<usize>,
    has_nulls: bool,
}

impl<'a> FromIterator<Chunk<'a>> for Column<'a> {
    fn from_iter<I: IntoIterator<Item = Chunk<'a>>>(chunks: I) -> Self {
        let mut column = Self::default();
        for chunk in chunks {
            column.ends.push(column.len() + chunk.values.len());
            column.has_nulls |= chunk.validity.is_some();
            column.chunks.push(chunk);
        }
        column
    }
}

impl<'a> From<Values<'a>> for Column<'a> {
    fn from(values: Values<'a>) -> Self {
        Self::from_iter([Chunk { values, validity: None }])
    }
}

impl<'a> Column<'a> {
    pub(crate) fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    pub(crate) fn has_nulls(&self) -> bool {
        self.has_nulls
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.first(), Some(Values::Text(_)))
    }

    pub(crate) fn is_float(&self) -> bool {
        matches!(self.first(), Some(Values::F32(_) | Values::F64(_)))
    }

    /// Whether the column holds 32-bit floats.
    pub(crate) fn is_single(&self) -> bool {
        matches!(self.first(), Some(Values::F32(_)))
    }

    /// The narrowest type for the keys of `rows`.
    pub(crate) fn key_type(&self, rows: Range<usize>) -> KeyType {
        // Most decimals fit 64 bits, and the kernels gain more from that than this check costs.
        let is_wide = |(chunk, start, place): (&Chunk, usize, Range<usize>)| {
            let Values::I128(values) = chunk.values else { return false };
            vectorized(
                #[inline(always)]
                || {
                    let excess = |&value: &i128| (value >> 64) as i64 ^ (value as i64 >> 63);
                    values[start..][..place.len()]
                        .iter()
                        .map(excess)
                        .fold(0, |any, bits| any | bits)
                        != 0
                },
            )
        };
        let widest = self.widest_key_type();
        let is_narrow = widest == KeyType::Wide && !self.pieces(rows).any(is_wide);
        if is_narrow { KeyType::Signed } else { widest }
    }

    /// The type that holds the keys of any values of the column's type.
    pub(crate) fn widest_key_type(&self) -> KeyType {
        match self.first() {
            _ if self.is_float() => KeyType::Float,
            Some(Values::U64(_)) => KeyType::Unsigned,
            Some(Values::I128(_)) => KeyType::Wide,
            _ => KeyType::Signed,
        }
    }

    fn first(&self) -> Option<&Values<'a>> {
        self.chunks.first().map(|chunk| &chunk.values)
    }

    /// The chunks that hold `rows`: each with its first row to read, and its place among `rows`.
    pub(crate) fn pieces(
        &self,
        rows: Range<usize>,
    ) -> impl Iterator<Item = (&Chunk<'a>, usize, Range<usize>)> {
        let first = self.ends.partition_point(|&end| end <= rows.start);
        (first..self.chunks.len()).map_while(move |i| {
            let begin = i.checked_sub(1).map_or(0, |previous| self.ends[previous]);
            let (from, to) = (rows.start.max(begin), rows.end.min(self.ends[i]));
            (begin < rows.end)
                .then(|| (&self.chunks[i], from - begin, from - rows.start..to - rows.start))
        })
    }

    /// The numbers that `read` will ask for when it reads the block after the one at `row`.
    pub(crate) fn ahead(&self, row: usize) -> Prefetch {
        let row = row + 3 * BLOCK;
        let index = self.ends.partition_point(|&end| end <= row);
        let Some(chunk) = self.chunks.get(index) else { return Prefetch::default() };
        let start = row - index.checked_sub(1).map_or(0, |before| self.ends[before]);
        match_numbers!(&chunk.values, slice => Prefetch::of(slice, start), _ => Prefetch::default())
    }

    /// Converts `rows` into the front of `out`, and says whether it met a NaN.
    pub(crate) fn read<T: FromNumber>(&self, rows: Range<usize>, out: &mut [T]) -> bool {
        if let [only] = &self.chunks[..] {
            return only.values.read(rows.start, &mut out[..rows.len()]);
        }
        let pieces = self.pieces(rows);
        pieces.fold(false, |nan, (chunk, start, place)| {
            nan | chunk.values.read(start, &mut out[place])
        })
    }
}
