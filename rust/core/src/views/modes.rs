//! k-modes from one start: each row joins the modes that it matches in the most columns.
//!
//! Rows are assigned and modes updated in turn until neither changes. The counts behind the modes
//! are updated only for the rows that change segments.

use std::ops::Range;

use super::CodedTable;
use crate::input::BLOCK;
use crate::runtime::simd::{for_each_where, vectorized};
use crate::{Result, Workers};

/// After this many single moves, a descent only goes on until its modes are those of its segments.
const MAX_MOVES: usize = 100;

/// How a row stands to a segment that it matches best: it matches no other so well, or it ties and
/// this is the first such segment, or it ties and belongs to an earlier one.
const SOLE: usize = 0;
const FIRST: usize = 1;
const LATER: usize = 2;

/// For each row of a block, its most matches with any segment's modes, and a bit for each segment
/// that has that many.
pub(super) struct Nearest {
    pub matches: [u16; BLOCK],
    pub winners: [u64; BLOCK],
}

impl Nearest {
    /// Matches the rows of `range`. `modes` has a bin of each column for each segment in turn.
    pub fn of(coded: &CodedTable, modes: &[u8], range: Range<usize>) -> Self {
        let mut nearest = Self { matches: [0; BLOCK], winners: [0; BLOCK] };
        vectorized(
            #[inline(always)]
            || {
                for (segment, modes) in modes.chunks(coded.columns.len()).enumerate() {
                    let mut matches = [0u16; BLOCK];
                    for (columns, modes) in coded.columns.chunks(255).zip(modes.chunks(255)) {
                        let mut partial = [0u8; BLOCK];
                        for (column, &mode) in columns.iter().zip(modes) {
                            let add =
                                |(partial, &code): (&mut u8, _)| *partial += u8::from(code == mode);
                            // A whole block has a length that the compiler knows.
                            match column.codes[range.clone()].as_array::<BLOCK>() {
                                Some(codes) => partial.iter_mut().zip(codes).for_each(add),
                                None => partial
                                    .iter_mut()
                                    .zip(&column.codes[range.clone()])
                                    .for_each(add),
                            }
                        }
                        matches
                            .iter_mut()
                            .zip(partial)
                            .for_each(|(all, partial)| *all += u16::from(partial));
                    }
                    let rows = nearest.matches.iter_mut().zip(&mut nearest.winners);
                    for ((most, winners), count) in rows.zip(matches) {
                        let kept = if count > *most { 0 } else { *winners };
                        *winners = kept | u64::from(count >= *most) << segment;
                        *most = count.max(*most);
                    }
                }
            },
        );
        nearest
    }

    /// The segment of a row: of those that tie, the first.
    #[inline(always)]
    pub fn segment(&self, row: usize) -> usize {
        self.winners[row].trailing_zeros() as usize
    }
}

/// Modes on their way to a local optimum, with counts that follow the rows that change segments.
pub(super) struct Descent<'a> {
    coded: &'a CodedTable<'a>,
    pub modes: Vec<u8>,
    winners: Vec<u64>,
    /// The rows of each item, for each segment and each standing.
    counts: Vec<f64>,
}

impl<'a> Descent<'a> {
    pub fn new(coded: &'a CodedTable, modes: Vec<u8>) -> Self {
        let counts = vec![0.0; 3 * coded.items() * (modes.len() / coded.columns.len())];
        Self { coded, modes, winners: vec![0; coded.len], counts }
    }

    /// Descends to a local optimum; each step lowers the cost. Where ties hide a better mode from
    /// the usual step, which goes by the rows in each segment, a single move finds it.
    pub fn run(&mut self, workers: &Workers) -> Result<()> {
        let mut moves = 0;
        loop {
            self.reassign(workers)?;
            let mut steps = self.improvements(&[SOLE, FIRST], &[SOLE, FIRST]);
            if steps.is_empty() && moves < MAX_MOVES {
                let single = self.improvements(&[SOLE, FIRST, LATER], &[SOLE]).into_iter();
                steps.extend(single.max_by(|a, b| a.2.total_cmp(&b.2)));
                moves += 1;
            }
            if steps.is_empty() {
                return Ok(());
            }
            steps.into_iter().for_each(|(place, mode, _)| self.modes[place] = mode);
        }
    }

    /// The rows of each item in a segment.
    pub fn counts(&self, segment: usize) -> impl Iterator<Item = f64> {
        (0..self.coded.items()).map(move |item| self.count(segment, &[SOLE, FIRST], item))
    }

    pub fn size(&self, segment: usize) -> f64 {
        self.counts(segment).take(self.coded.columns[0].bins).sum()
    }

    fn count(&self, segment: usize, standings: &[usize], item: usize) -> f64 {
        let items = self.coded.items();
        standings.iter().map(|standing| self.counts[(3 * segment + standing) * items + item]).sum()
    }

    /// Each mode that another bin beats, with that bin and its lead. A new mode wins a match in its
    /// rows of the standings `gains`, and the old one loses a match in its rows of the standings
    /// `loses`.
    fn improvements(&self, gains: &[usize], loses: &[usize]) -> Vec<(usize, u8, f64)> {
        let (coded, mut improved) = (self.coded, Vec::new());
        for (place, &mode) in self.modes.iter().enumerate() {
            let (segment, column) = (place / coded.columns.len(), place % coded.columns.len());
            let loss = self.count(segment, loses, coded.starts[column] + usize::from(mode));
            let mut best = (place, mode, 0.0);
            for (bin, item) in coded.value_items(column).enumerate() {
                let lead = self.count(segment, gains, item) - loss;
                if lead > best.2 && bin != usize::from(mode) {
                    best = (place, bin as u8, lead);
                }
            }
            improved.extend((best.1 != mode).then_some(best));
        }
        improved
    }

    /// Assigns each row to the current modes, and updates the counts.
    fn reassign(&mut self, workers: &Workers) -> Result<()> {
        let (coded, items) = (self.coded, self.coded.items());
        let (mut changes, mut differences) = (Vec::new(), [0; BLOCK]);
        workers.blocks(0..coded.len, |range| {
            let (new, old) = (
                Nearest::of(coded, &self.modes, range.clone()).winners,
                &mut self.winners[range.clone()],
            );
            differences
                .iter_mut()
                .zip(old.iter().zip(&new))
                .for_each(|(out, (old, new))| *out = old ^ new);
            changes.clear();
            for_each_where(
                &differences[..range.len()],
                |bits| bits != 0,
                |row| {
                    let times = coded.times(range.start + row);
                    for (winners, times) in [(old[row], -times), (new[row], times)] {
                        let (mut left, mut standing) =
                            (winners, if winners.is_power_of_two() { SOLE } else { FIRST });
                        while left != 0 {
                            changes.push((
                                row,
                                (3 * left.trailing_zeros() as usize + standing) * items,
                                times,
                            ));
                            (left, standing) = (left & (left - 1), LATER);
                        }
                    }
                    old[row] = new[row];
                },
            );
            for (column, &start) in coded.columns.iter().zip(&coded.starts) {
                let (codes, counts) = (&column.codes[range.clone()], &mut self.counts[start..]);
                for &(row, first, times) in &changes {
                    counts[first + usize::from(codes[row])] += times;
                }
            }
        })
    }
}
