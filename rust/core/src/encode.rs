//! Turns a target into class codes, once for all columns.

use crate::count::Grid;
use crate::fold::Slice;
use crate::input::{BLOCK, Block, with_key};
use crate::levels::{Coder, Dictionary};
use crate::{Column, Domain, Level, Options, Result, Rows, Task, Value, Workers};

/// Which values of a target make each class.
#[derive(Clone, Debug)]
pub enum Classes {
    /// The stretches between these increasing cuts.
    Cuts(Domain, Vec<Value>),
    /// These levels: numbers of this domain, or else text.
    Levels(Option<Domain>, Vec<Level>),
}

/// The class of each row, in chunks. A row without one gets an arbitrary code, and is to be dropped.
pub fn encode(column: &Column, classes: &Classes, workers: &Workers) -> Result<Vec<Vec<u16>>> {
    let (rows, options) =
        (Rows::new(column.len()), Options::new(Task::Classes { count: 1, event: 0 }));
    workers.map(workers.split(rows.len, 1), rows.len, |range| {
        let mut out = Vec::with_capacity(range.len());
        let slice = Slice { column, rows: &rows, range, options: &options, workers, keys: None };
        let mut store = |codes: &[u32]| out.extend(codes.iter().map(|&code| code as u16));
        match classes {
            Classes::Cuts(domain, cuts) => {
                slice.expect(Some(*domain))?;
                let cuts: Vec<i128> = cuts.iter().map(|&cut| domain.key(cut)).collect();
                with_key!(slice.key_type().holding(&cuts), K => {
                    let (mut grid, mut block, mut codes) = (Grid::<K>::new(&cuts), Block::new(), [0; BLOCK]);
                    slice.blocks(|range| {
                        let codes = &mut codes[..range.len()];
                        grid.locate(block.load(column, &rows, range).0, codes);
                        store(codes);
                    })
                })
            }
            Classes::Levels(domain, levels) => {
                slice.expect(*domain)?;
                let known = Dictionary::from(levels.iter().map(|level| level.to_bytes(*domain)).collect::<Vec<_>>());
                let (mut coder, class) = (Coder::new(&slice), |level: &[u8]| known.get(level).unwrap_or(0));
                slice.blocks(|range| store(coder.code(range, 0, class)))
            }
        }?;
        Ok(out)
    })
}
