//! The distinct rows of coded columns, or a sample of them that does not depend on their order.

use hashbrown::HashMap;

use super::{CodedColumn, CodedTable};
use crate::input::BLOCK;
use crate::runtime::simd::{for_each_where, vectorized};
use crate::{Result, Workers};

/// Spreads every bit of `value` over the result.
#[inline(always)]
pub(super) fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let value = (value ^ value >> 29).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    value ^ value >> 32
}

/// Distinct rows, each with how often it occurs.
pub(super) struct Distinct {
    codes: Vec<Vec<u8>>,
    frequency: Vec<f64>,
    /// Whether no row was left out.
    pub is_whole: bool,
}

impl Distinct {
    /// At most `limit` distinct rows of `coded`: those with the least hashes.
    pub fn of(coded: &CodedTable, limit: usize, seed: u64, workers: &Workers) -> Result<Self> {
        let mut by_hash: HashMap<u64, (usize, f64), foldhash::fast::FixedState> =
            HashMap::default();
        let (mut hashes, mut bound) = ([0; BLOCK], u64::MAX);
        workers.blocks(0..coded.len, |range| {
            let hashes = &mut hashes[..range.len()];
            vectorized(
                #[inline(always)]
                || {
                    hashes.fill(seed);
                    for columns in coded.columns.chunks(8) {
                        for (byte, column) in columns.iter().enumerate() {
                            for (hash, &code) in hashes.iter_mut().zip(&column.codes[range.clone()])
                            {
                                *hash ^= u64::from(code) << (8 * byte);
                            }
                        }
                        hashes.iter_mut().for_each(|hash| *hash = mix(hash.wrapping_add(1)));
                    }
                },
            );
            for_each_where(
                hashes,
                |hash| hash <= bound,
                |place| {
                    let row = range.start + place;
                    if coded.times(row) > 0.0 {
                        by_hash.entry(hashes[place]).or_insert((row, 0.0)).1 += coded.times(row);
                    }
                },
            );
            while by_hash.len() > limit {
                bound /= 2;
                by_hash.retain(|&hash, _| hash <= bound);
            }
        })?;
        let mut by_hash = Vec::from_iter(by_hash);
        by_hash.sort_unstable_by_key(|&(hash, _)| hash);
        let (rows, frequency): (Vec<usize>, _) =
            by_hash.into_iter().map(|(_, entry)| entry).unzip();
        let picked = |column: &CodedColumn| rows.iter().map(|&row| column.codes[row]).collect();
        let codes = coded.columns.iter().map(picked).collect();
        Ok(Self { codes, frequency, is_whole: bound == u64::MAX })
    }

    /// These rows of the columns of `like`.
    pub fn coded<'a>(&'a self, like: &CodedTable) -> CodedTable<'a> {
        let columns = like.columns.iter().zip(&self.codes);
        CodedTable {
            len: self.frequency.len(),
            columns: columns.map(|(like, codes)| CodedColumn { codes, ..*like }).collect(),
            frequency: Some(&self.frequency),
            starts: like.starts.clone(),
        }
    }
}
