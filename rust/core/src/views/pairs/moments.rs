//! Sums of products of numbers with each other, and their sums in each bin of coded columns.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::ColumnCounts;
use crate::count::add;
use crate::input::{BLOCK, Gaps};
use crate::runtime::simd::vectorized;
use crate::views::{CodedTable, LANES, Lanes};
use crate::{Column, Error, Result, Rows, Workers};

/// With more panels than this, threads share out panels and not rows, which bounds their memory.
const FEW_PANELS: usize = 16;

/// A column whose values are read as z = (value - center) / scale, and as 0 if they are not finite.
#[derive(Clone, Debug)]
pub struct ScaledColumn<'a> {
    /// The values.
    pub column: Column<'a>,
    /// A value near the median.
    pub center: f64,
    /// About the size of the range.
    pub scale: f64,
    /// Whether any row of the whole table lacks a finite value.
    pub has_gaps: bool,
}

/// Sums over rows of one term times another.
///
/// The terms of a row are each z, then for each number with gaps whether it has a value, then 1.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct CrossProducts {
    /// The number of terms.
    terms: usize,
    /// For each number, the term that is 1 where it has a value.
    present: Vec<usize>,
    /// A row for each term and then for each item, and a column for each term and then for each z².
    /// A z² has no product with a z, nor with an item of a column whose bins all hold values.
    sums: Vec<f64>,
}

/// Among some rows, how many have a value of a number, and the sums of its z and z².
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    pub rows: f64,
    pub sum: f64,
    pub squares: f64,
}

impl CrossProducts {
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.present != other.present {
            return Err(Error::Mismatch("the batches differ in their numbers"));
        }
        add(&mut self.sums, &other.sums);
        Ok(())
    }

    /// How many numbers were summed.
    pub fn numbers(&self) -> usize {
        self.present.len()
    }

    /// The sum of the products of two numbers.
    pub fn product(&self, first: usize, second: usize) -> f64 {
        self.row(first)[second]
    }

    /// The moments of `number` in the rows in which the number `other` has a value.
    pub fn beside(&self, number: usize, other: usize) -> Moments {
        self.moments(number, self.present[other])
    }

    /// The moments of `number` in the rows of `item`. Only a column with a missing bin has squares.
    pub fn in_item(&self, number: usize, item: usize) -> Moments {
        self.moments(number, self.terms + item)
    }

    /// The moments of `number` in the rows in which a coded `column` has a value.
    pub fn in_values(&self, number: usize, column: &ColumnCounts) -> Moments {
        let mut total = Moments::default();
        for bin in column.value_items().map(|item| self.in_item(number, item)) {
            total.rows += bin.rows;
            total.sum += bin.sum;
            total.squares += bin.squares;
        }
        if column.value_bins == column.rows.len() {
            total.squares = self.moments(number, self.terms - 1).squares;
        }
        total
    }

    fn moments(&self, number: usize, row: usize) -> Moments {
        let row = self.row(row);
        Moments {
            rows: row[self.present[number]],
            sum: row[number],
            squares: row[self.terms + number],
        }
    }

    fn row(&self, row: usize) -> &[f64] {
        let width = self.terms + self.numbers();
        &self.sums[row * width..][..width]
    }
}

/// A block of rows of `LANES` terms.
type Panel = [Lanes; BLOCK];

/// Sums the products of `numbers`, a panel at a time.
struct ProductSummer<'a> {
    coded: &'a CodedTable<'a>,
    numbers: &'a [ScaledColumn<'a>],
    terms: usize,
    /// The panels that the terms take up. Those of the squares follow.
    plain: usize,
}

impl CodedTable<'_> {
    /// The cross-products of `numbers`, which have the same rows as the codes.
    pub(super) fn cross_products(
        &self,
        numbers: &[ScaledColumn],
        workers: &Workers,
    ) -> Result<CrossProducts> {
        if numbers.iter().any(|number| number.column.len() != self.len || number.column.is_text()) {
            return Err(Error::Mismatch("the numbers do not match their rows"));
        }
        if numbers.is_empty() {
            return Ok(CrossProducts::default());
        }
        let terms = numbers.len() + numbers.iter().filter(|number| number.has_gaps).count() + 1;
        let summer = ProductSummer { coded: self, numbers, terms, plain: terms.div_ceil(LANES) };
        let effort = self.len * summer.panels() * (terms + self.columns.len());
        let (ranges, shares) = match summer.panels() {
            ..=FEW_PANELS => (workers.split(0..self.len, self.len), 1),
            _ => (Vec::from([0..self.len; 1]), workers.threads().min(summer.panels())),
        };
        let tasks = ranges.iter().flat_map(|range| (0..shares).map(move |share| (range, share)));
        let parts = workers.map(tasks.collect(), effort, |(range, share)| {
            let panels: Vec<usize> = (share..summer.panels()).step_by(shares).collect();
            summer.sum(range.clone(), &panels, workers).map(|sums| (panels, sums))
        })?;

        let (width, padded) = (terms + numbers.len(), summer.plain * LANES);
        let mut sums = vec![0.0; (terms + self.items()) * width];
        for (&panel, panel_sums) in parts.iter().flat_map(|(panels, sums)| panels.iter().zip(sums))
        {
            let columns = match panel.checked_sub(summer.plain) {
                None => panel * LANES..terms,
                Some(squares) => terms + squares * LANES..width,
            };
            for (row, lanes) in
                sums.chunks_mut(width).zip(panel_sums[..terms].iter().chain(&panel_sums[padded..]))
            {
                add(&mut row[columns.clone()], &lanes.0);
            }
        }
        for term in 0..terms {
            (0..term).for_each(|other| sums[term * width + other] = sums[other * width + term]);
        }
        let mut gap_terms = numbers.len()..;
        let present = |number: &ScaledColumn| {
            number.has_gaps.then(|| gap_terms.next()).flatten().unwrap_or(terms - 1)
        };
        Ok(CrossProducts { terms, present: numbers.iter().map(present).collect(), sums })
    }
}

impl ProductSummer<'_> {
    fn panels(&self) -> usize {
        self.plain + self.numbers.len().div_ceil(LANES)
    }

    /// For each of the `chosen` panels, its products with the terms up to that panel, and with the
    /// items.
    fn sum(
        &self,
        rows: Range<usize>,
        chosen: &[usize],
        workers: &Workers,
    ) -> Result<Vec<Vec<Lanes>>> {
        let (coded, padded, count) = (self.coded, self.plain * LANES, self.coded.columns.len());
        let mut sums = vec![vec![Lanes::default(); padded + coded.items()]; chosen.len()];
        let (mut panels, mut items) =
            (vec![[Lanes::default(); BLOCK]; self.plain], vec![0; BLOCK * count]);
        let mut weighed: Panel = [Lanes::default(); BLOCK];
        let (mut order, whole): (Vec<usize>, Vec<usize>) = (0..count)
            .partition(|&column| coded.columns[column].value_bins < coded.columns[column].bins);
        let with_gaps = order.len();
        order.extend(whole);
        for start in rows.clone().step_by(BLOCK) {
            workers.check()?;
            let range = start..rows.end.min(start + BLOCK);
            self.load(range.clone(), &mut panels);
            for (place, &column) in order.iter().enumerate() {
                let (codes, first) =
                    (&coded.columns[column].codes[range.clone()], coded.starts[column] as u32);
                for (items, &code) in items.chunks_exact_mut(count).zip(codes) {
                    items[place] = first + u32::from(code);
                }
            }
            for (&panel, sums) in chosen.iter().zip(&mut sums) {
                let (is_square, weighed) = (panel >= self.plain, &mut weighed[..range.len()]);
                let partners =
                    if is_square { self.numbers.len() / LANES..self.plain } else { 0..panel + 1 };
                let (products, by_item) = sums.split_at_mut(padded);
                let summed = if is_square { with_gaps } else { count };
                vectorized(
                    #[inline(always)]
                    || {
                        let source = &panels[if is_square { panel - self.plain } else { panel }];
                        for ((out, z), row) in weighed.iter_mut().zip(source).zip(range.clone()) {
                            let times = coded.times(row);
                            out.0 = z.0.map(|z| z * if is_square { times * z } else { times });
                        }
                        for partner in partners {
                            multiply(&panels[partner], weighed, &mut products[partner * LANES..]);
                        }
                        // Columns take turns, so that rows of one bin do not wait on each other.
                        for (lanes, items) in weighed.iter().zip(items.chunks_exact(count.max(1))) {
                            items[..summed]
                                .iter()
                                .for_each(|&item| by_item[item as usize].add(lanes, 1.0));
                        }
                    },
                );
            }
        }
        Ok(sums)
    }

    /// Writes the terms of the block `range` to `panels`.
    fn load(&self, range: Range<usize>, panels: &mut [Panel]) {
        let (mut values, mut gaps) = ([0.0; BLOCK], Gaps::new());
        let (values, every) = (&mut values[..range.len()], Rows::new(self.coded.len));
        let mut put = |term: usize, values: &[f64], read: &dyn Fn(&[f64], &mut [f64])| {
            let mut terms = [0.0; BLOCK];
            read(values, &mut terms);
            for (lanes, value) in panels[term / LANES].iter_mut().zip(terms) {
                lanes.0[term % LANES] = value;
            }
        };
        let mut next = self.numbers.len();
        for (term, ScaledColumn { column, center, scale, has_gaps }) in
            self.numbers.iter().enumerate()
        {
            column.read(range.clone(), values);
            gaps.load(column, &every, range.clone());
            gaps.fill(values, f64::NAN);
            // Scaling first keeps the difference finite.
            let (shrink, shift) = (1.0 / scale, center / scale);
            let z = |value: f64| if value.is_finite() { value * shrink - shift } else { 0.0 };
            put(term, values, &|values, out| map(values, out, z));
            if *has_gaps {
                put(next, values, &|values, out| {
                    map(values, out, |value| value.is_finite().into())
                });
                next += 1;
            }
        }
        put(self.terms - 1, values, &|_, out| out.fill(1.0));
    }
}

fn map(values: &[f64], out: &mut [f64], function: impl Fn(f64) -> f64) {
    vectorized(
        #[inline(always)]
        || out.iter_mut().zip(values).for_each(|(out, &value)| *out = function(value)),
    );
}

/// Adds the products of each term of `left` with the terms of `right` to the front of `sums`.
#[inline(always)]
fn multiply(left: &Panel, right: &[Lanes], sums: &mut [Lanes]) {
    let mut recent = [Lanes::default(); LANES];
    for (left, right) in left.iter().zip(right) {
        for (lanes, &term) in recent.iter_mut().zip(&left.0) {
            lanes.add(right, term);
        }
    }
    sums.iter_mut().zip(&recent).for_each(|(sums, lanes)| sums.add(lanes, 1.0));
}
