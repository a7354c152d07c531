//! Reads a column as levels: strings as their bytes, numbers as the bytes of their key.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::count::Cache;
use crate::fold::Slice;
use crate::input::{BLOCK, Block, Gaps, Key, Values, with_key};
use crate::{Domain, Value};

/// The longest string that a view holds itself.
const INLINE: usize = 12;

/// One value of an unordered column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Level {
    /// A number or a code.
    Number(Value),
    /// A string.
    Text(String),
}

impl Level {
    pub(super) fn from_bytes(bytes: &[u8], domain: Option<Domain>) -> Self {
        match domain.zip(bytes.try_into().ok()) {
            Some((domain, key)) => Self::Number(domain.value(i128::from_le_bytes(key))),
            None => Self::Text(String::from_utf8_lossy(bytes).into_owned()),
        }
    }

    pub(crate) fn to_bytes(&self, domain: Option<Domain>) -> Vec<u8> {
        match self {
            Self::Number(value) => {
                domain.unwrap_or(Domain::Integer).key(*value).to_le_bytes().to_vec()
            }
            Self::Text(text) => text.as_bytes().to_vec(),
        }
    }
}

/// Codes the blocks of a slice.
pub(crate) struct Coder<'a> {
    slice: &'a Slice<'a>,
    cache: Cache,
    gaps: Gaps,
    codes: [u32; BLOCK],
}

impl<'a> Coder<'a> {
    pub fn new(slice: &'a Slice) -> Self {
        Self { slice, cache: Cache::new(slice.range.len()), gaps: Gaps::new(), codes: [0; BLOCK] }
    }

    /// The codes of a block: what `look_up` gives for a level, `cells` for a missing row and
    /// `cells + 1` for a dropped one. `look_up` must always give a level the same code.
    pub fn code(
        &mut self,
        range: Range<usize>,
        cells: usize,
        mut look_up: impl FnMut(&[u8]) -> u32,
    ) -> &[u32] {
        let Slice { column, rows, .. } = self.slice;
        let (codes, cache) = (&mut self.codes[..range.len()], &mut self.cache);
        if !column.is_text() {
            with_key!(column.key_type(), K => {
                let mut block = Block::<K>::new();
                let (keys, gaps) = block.load(column, rows, range);
                gaps.code_present(0, keys, codes, |key| cache.get(key.wide(), || look_up(&key.wide().to_le_bytes())));
                gaps.overwrite(codes, cells);
            });
            return codes;
        }
        self.gaps.load(column, rows, range.clone());
        for (chunk, start, place) in column.pieces(range) {
            let Values::Text(text) = &chunk.values else { continue };
            self.gaps.code_present(
                place.start,
                &text.views[start..],
                &mut codes[place],
                #[inline(always)]
                |view| {
                    let len = view as u32 as usize;
                    if len <= INLINE {
                        cache.get(view as i128, || look_up(&view.to_le_bytes()[4..4 + len]))
                    } else {
                        look_up(
                            &text.buffers[(view >> 64) as u32 as usize][(view >> 96) as usize..]
                                [..len],
                        )
                    }
                },
            );
        }
        self.gaps.overwrite(codes, cells);
        codes
    }
}
