//! Turns a target into class codes, once for all columns.

use crate::count::Grid;
use crate::fold::Slice;
use crate::input::{BLOCK, Block, with_key};
use crate::levels::{Coder, Dictionary};
use crate::simd::vectorized;
use crate::{Column, Domain, Level, Options, Result, Rows, Task, Value, Workers};

/// Which values of a target make each class.
#[derive(Clone, Debug)]
pub enum Classes {
    /// The stretches between these increasing cuts.
    Cuts(Domain, Vec<Value>),
    /// These levels: numbers of this domain, or else text.
    Levels(Option<Domain>, Vec<Level>),
}

/// The class of each of `len` rows. Rows that have none get some class too, and are to be dropped.
pub fn encode(
    column: &Column,
    len: usize,
    classes: &Classes,
    workers: &Workers,
) -> Result<Vec<u16>> {
    let (rows, options) = (Rows::new(len), Options::new(Task::Classes { count: 1, event: 0 }));
    let mut codes = vec![0; len];
    let ranges = workers.split(len, 1);
    let parts = codes.chunks_mut(ranges[0].len().max(1));
    workers.map(ranges.into_iter().zip(parts).collect(), len, |(range, out)| {
        let slice = Slice { column, rows: &rows, range, options: &options, workers };
        let mut blocks = out.chunks_mut(BLOCK);
        let mut store = |codes: &[u32], last: usize| {
            let out = blocks.next().expect("a block of output for each of input");
            vectorized(#[inline(always)] move || out.iter_mut().zip(codes).for_each(|(out, &code)| *out = code.min(last as u32) as u16));
        };
        match classes {
            Classes::Cuts(domain, cuts) => {
                slice.expect(Some(*domain))?;
                let cuts: Vec<i128> = cuts.iter().map(|&cut| domain.key(cut)).collect();
                with_key!(slice.key_type().holding(&cuts), K => {
                    let (mut grid, mut block, mut codes) = (Grid::<K>::new(&cuts), Block::new(), [0; BLOCK]);
                    slice.blocks(|range| {
                        let codes = &mut codes[..range.len()];
                        grid.locate(block.load(column, &rows, range).0, codes);
                        store(codes, cuts.len());
                    })
                })
            }
            Classes::Levels(domain, levels) => {
                slice.expect(*domain)?;
                let mut known = Dictionary::default();
                for level in levels { known.insert(&level.to_bytes(*domain)); }
                let mut coder = Coder::new(&slice);
                slice.blocks(|range| store(coder.code(range, 0, |level| known.get(level).unwrap_or(0)), levels.len().saturating_sub(1)))
            }
        }
    })?;
    Ok(codes)
}
