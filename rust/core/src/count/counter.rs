//! The inner loop that adds each row's target to its cell.
//!
//! Rows first go to short-lived slots of four sums, or of one count, which vectorise and stay in
//! the cache. Every so often the slots are flushed to the tally, in the order of its `SumsLayout`.

use std::hint::black_box;
use std::ops::Range;

use super::Tally;
use crate::input::{BLOCK, Column, FromNumber, Rows};
use crate::runtime::simd::{Aligned, Prefetch, for_each_unrolled, vectorized};
use crate::target::SumsLayout;
use crate::{Target, Task};

/// Successive rows add to separate copies of a cell, so that ties do not wait on each other.
const LANES: usize = 2;
/// The copies of a cell that only counts rows. Counts are small, so they afford more than
/// [`LANES`].
const COUNT_LANES: usize = 4;

/// Adds blocks of coded rows to a tally. The code `cells` is missing; `cells + 1` is ignored.
pub(crate) struct Counter<'a> {
    rows: &'a Rows<'a>,
    layout: SumsLayout,

    /// The limits to clip the target to.
    clip: Option<[f64; 2]>,
    /// How much counts of a row's correlated weight beyond its weight.
    cluster_share: f64,
    /// Counts the same rows for the robust sums, if the layout has any.
    robust: Option<Box<Self>>,
    tally: Tally,
    /// Recent sums, by cell, class and lane. Moving them out now and then keeps rounding small.
    recent: Vec<[f64; 4]>,
    /// Recent counts by cell, class and lane. They replace `recent` for classes without weights or
    /// frequencies.
    counts: Vec<u32>,
    lanes: usize,
    /// The rows that were added since the last flush.
    pending: usize,
    slots: Aligned<[u32; BLOCK]>,
    classes: [u16; BLOCK],
    values: [f64; BLOCK],
    frequency: [f64; BLOCK],
    weights: [f64; BLOCK],
    correlated_weights: [f64; BLOCK],
}

#[inline(always)]
fn accumulate(sums: &mut [f64; 4], row: [f64; 4]) {
    *sums = std::array::from_fn(|i| sums[i] + row[i]);
}

/// The slots that a cell has in each lane.
fn parts(layout: SumsLayout) -> usize {
    match layout.task {
        Task::Classes(classes) => classes.count(),
        Task::Continuous { .. } => 1 + usize::from(layout.weighted),
    }
}

/// Reads `range` of a column, if there is one, and moves the picked items to the front.
fn read<T: FromNumber>(
    column: Option<&Column>,
    range: &Range<usize>,
    picks: Option<&[u16]>,
    out: &mut [T],
) {
    let Some(column) = column else { return };
    column.read(range.clone(), out);
    for (place, &row) in picks.into_iter().flatten().enumerate() {
        out[place] = out[usize::from(row)];
    }
}

impl<'a> Counter<'a> {
    pub fn new(cells: usize, target: &Target, rows: &'a Rows) -> Self {
        let robust = target.layout().has_robust.then(|| {
            let (clip, cluster_share) = (target.clip, target.cluster_share.unwrap_or(1.0));
            Box::new(Self {
                clip,
                cluster_share,
                ..Self::single(cells, target.for_robust_sums(), rows)
            })
        });
        let cluster_share = if target.cluster_share.is_some() { 0.0 } else { 1.0 };
        Self { robust, cluster_share, ..Self::single(cells, target.for_plain_sums(), rows) }
    }

    /// A counter for a `target` that has one set of sums.
    fn single(cells: usize, target: Target, rows: &'a Rows) -> Self {
        let layout = target.layout();
        let only_counts = match layout.task {
            Task::Classes(_) => !layout.weighted && rows.frequency.is_none(),
            Task::Continuous { .. } => false,
        };
        let lanes = if only_counts { COUNT_LANES } else { LANES };
        let strata = layout.strata.max(1);
        let slots = (cells + 2) * strata * lanes * parts(layout);
        Self {
            rows,
            layout,

            clip: None,
            cluster_share: 1.0,
            robust: None,
            tally: Tally::zeros(layout.stratum_width(), (cells + 1) * strata),
            recent: vec![[0.0; 4]; if only_counts { 0 } else { slots }],
            counts: vec![0; if only_counts { slots } else { 0 }],
            lanes,
            pending: 0,
            slots: Aligned([0; BLOCK]),
            classes: [0; BLOCK],
            values: [0.0; BLOCK],
            frequency: [1.0; BLOCK],
            weights: [1.0; BLOCK],
            correlated_weights: [1.0; BLOCK],
        }
    }

    /// Adds the block `range`: a code for every row, or else for each of the increasing `picks`.
    pub fn add(&mut self, range: Range<usize>, picks: Option<&[u16]>, codes: &[u32]) {
        if let Some(robust) = &mut self.robust {
            robust.add(range.clone(), picks, codes);
        }
        let Some(last) = (self.layout.strata as u32).checked_sub(1) else {
            return self.add_unstratified(range, picks, codes);
        };
        let (mut strata, mut crossed) = ([0u16; BLOCK], [0; BLOCK]);
        read(self.rows.strata.as_ref(), &range, picks, &mut strata);
        vectorized(
            #[inline(always)]
            || {
                for ((crossed, &code), &stratum) in crossed.iter_mut().zip(codes).zip(&strata) {
                    // The stratum of a dropped row is arbitrary.
                    *crossed = code * (last + 1) + u32::from(stratum).min(last);
                }
            },
        );
        self.add_unstratified(range, picks, &crossed[..codes.len().min(BLOCK)]);
    }

    fn add_unstratified(&mut self, range: Range<usize>, picks: Option<&[u16]>, codes: &[u32]) {
        let Rows { target, frequency, weights, correlated_weights, .. } = self.rows;
        read(frequency.as_ref(), &range, picks, &mut self.frequency);
        if self.layout.weighted {
            read(weights.as_ref(), &range, picks, &mut self.weights);
            read(
                correlated_weights.as_ref().or(weights.as_ref()),
                &range,
                picks,
                &mut self.correlated_weights,
            );
            if self.cluster_share < 1.0 {
                for (correlated, weight) in self.correlated_weights.iter_mut().zip(&self.weights) {
                    *correlated = weight + self.cluster_share * (*correlated - weight);
                }
            }
        }
        let codes = &codes[..codes.len().min(BLOCK)];
        let ahead =
            target.as_ref().map_or_else(Prefetch::default, |target| target.ahead(range.start));
        match self.layout.task {
            Task::Classes(classes) => {
                let count = classes.count();
                read(target.as_ref().filter(|_| count > 1), &range, picks, &mut self.classes);
                vectorized(
                    #[inline(always)]
                    || self.add_classes(codes, count as u32, ahead),
                );
            }
            Task::Continuous { center, scale } => {
                read(target.as_ref(), &range, picks, &mut self.values);
                vectorized(
                    #[inline(always)]
                    || self.add_values(codes, center, 1.0 / scale, ahead),
                );
            }
        }
        self.pending += codes.len();
        let limit = if self.counts.is_empty() { 32 * self.recent.len().max(512) } else { 1 << 31 };
        if self.pending >= limit {
            self.flush();
        }
    }

    #[inline(always)]
    fn add_classes(&mut self, codes: &[u32], count: u32, ahead: Prefetch) {
        let (slots, lanes) = (&mut self.slots.0[..codes.len()], self.lanes as u32);
        for (row, ((slot, &code), &class)) in
            slots.iter_mut().zip(codes).zip(&self.classes).enumerate()
        {
            // The target of a dropped row is arbitrary.
            let class = u32::from(class).min(count - 1);
            *slot = (code * count + class) * lanes + (row as u32 & (lanes - 1));
        }
        if self.counts.is_empty() {
            let recent = &mut self.recent[..];
            let weights = self.weights.iter().zip(&self.correlated_weights);
            for ((&slot, &f), (&w, &correlated)) in slots.iter().zip(&self.frequency).zip(weights) {
                accumulate(&mut recent[slot as usize], [f, f * w, f * w * correlated, 0.0]);
            }
        } else {
            let counts = &mut self.counts[..];
            for_each_unrolled(slots, ahead, |_, slot| counts[slot as usize] += 1);
        }
    }

    #[inline(always)]
    fn add_values(&mut self, codes: &[u32], center: f64, inverse_scale: f64, ahead: Prefetch) {
        if let Some([low, high]) = self.clip {
            self.values.iter_mut().for_each(|value| *value = value.max(low).min(high));
        }
        for value in &mut self.values[..codes.len()] {
            *value = (*value - center) * inverse_scale;
        }
        let recent = &mut self.recent[..];
        if self.layout.weighted {
            let rows = codes.iter().zip(&self.values).zip(&self.frequency).enumerate();
            for ((row, ((&code, &d), &f)), (&w, &correlated)) in
                rows.zip(self.weights.iter().zip(&self.correlated_weights))
            {
                let slot = 2 * LANES * code as usize + row % LANES;
                let (once, twice) = (f * w, f * w * correlated);
                accumulate(&mut recent[slot], [f, once, once * d, once * d * d]);
                accumulate(&mut recent[slot + LANES], [twice, twice * d, twice * d * d, 0.0]);
            }
        } else {
            // Were these known, the compiler would work out each of the four sums by itself.
            let [one, once, twice] =
                black_box([[1.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]]);
            let (values, frequency) = (&self.values, &self.frequency);
            for_each_unrolled(
                codes,
                ahead,
                #[inline(always)]
                |row, code| {
                    let (d, f) = (values[row % BLOCK], frequency[row % BLOCK]);
                    let term = |i: usize| f * (one[i] + d * (once[i] + d * twice[i]));
                    accumulate(
                        &mut recent[LANES * code as usize + row % LANES],
                        [term(0), term(1), term(2), term(3)],
                    );
                },
            );
        }
    }

    /// Moves the recent sums into the tally.
    fn flush(&mut self) {
        let parts = parts(self.layout);
        for index in 0..self.tally.len() {
            let cell = self.tally.cell_mut(index);
            for part in 0..parts {
                let lanes =
                    (index * parts + part) * self.lanes..(index * parts + part + 1) * self.lanes;
                let mut sums = [0.0; 4];
                match self.counts.get(lanes.clone()) {
                    Some(counts) => sums = [f64::from(counts.iter().sum::<u32>()); 4],
                    None => self.recent[lanes].iter().for_each(|&lane| accumulate(&mut sums, lane)),
                }
                match self.layout.task {
                    Task::Classes(_) => {
                        cell[0] += sums[0];
                        cell[1 + part] += sums[1];
                        if self.layout.weighted {
                            cell[1 + parts + part] += sums[2];
                        }
                    }
                    Task::Continuous { .. } => super::add(&mut cell[4 * part..], &sums),
                }
            }
        }
        self.recent.fill([0.0; 4]);
        self.counts.fill(0);
        self.pending = 0;
    }

    /// The sums of every cell, and last those of the missing rows.
    pub fn finish(mut self) -> Tally {
        self.flush();
        let strata = self.layout.strata;
        let plain = if strata > 0 { self.tally.stratified(strata) } else { self.tally };
        match self.robust {
            Some(robust) => plain.beside(&robust.finish()),
            None => plain,
        }
    }
}
