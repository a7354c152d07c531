//! The table of the dynamic program when each bin depends on the one before.
//!
//! Of all the bins that start at a cell, one is worth remembering only if no bin that is easier to
//! step to leads to as much gain. Those that are left form a front.

use std::cell::Cell;

use super::table::{Row, Table, max};
use super::trend::{Means, Phase, Step};
use crate::simd::vectorized;

/// The most gains to remember for one column: 512 MB of them.
const CAPACITY: usize = 1 << 26;
/// Numbers of bins that are tried side by side.
const LANES: usize = 8;

/// Gains by number of bins, from none on, in whole vectors.
type Gains = [[f64; LANES]];
const NOTHING: [f64; LANES] = [f64::NEG_INFINITY; LANES];

/// Raises each of `gains` to at least `more`.
#[inline(always)]
fn raise(gains: &mut Gains, more: &Gains) {
    for (own, more) in gains.iter_mut().zip(more) {
        *own = std::array::from_fn(|i| max(more[i], own[i]));
    }
}

/// The bins that one step can lead to at one cell, the highest first.
#[derive(Clone, Default)]
struct Front {
    heights: Vec<Means>,
    /// For each, the best that it or any bin that is at least as high leads to.
    gains: Vec<[f64; LANES]>,
    vectors: usize,
    /// How many were high enough last time. The next bin to ask differs by only one cell.
    reached: Cell<usize>,
}

impl Front {
    #[inline(always)]
    fn gains(&self, bin: usize) -> &Gains {
        &self.gains[bin * self.vectors..][..self.vectors]
    }

    /// Calls `visit` with enough gains to cover every bin that reaches `floors`.
    #[inline(always)]
    fn reaching(&self, floors: Means, validates: bool, visit: impl FnMut(&Gains)) {
        let mut count = self.reached.get();
        while count > 0 && self.heights[count - 1][0] < floors[0] {
            count -= 1;
        }
        while self.heights.get(count).is_some_and(|heights| heights[0] >= floors[0]) {
            count += 1;
        }
        self.reached.set(count);
        self.among(count, floors[1], validates, visit);
    }

    /// The same among the first `count` bins, for a floor on the validation rows alone.
    #[inline(always)]
    fn among(&self, count: usize, floor: f64, validates: bool, mut visit: impl FnMut(&Gains)) {
        // A bin's gains cover those of each earlier bin that is no lower on the validation rows.
        let mut covered = f64::INFINITY;
        for (bin, heights) in self.heights[..count].iter().enumerate().rev() {
            if floor <= heights[1] && heights[1] < covered {
                visit(self.gains(bin));
                if !validates {
                    return;
                }
                covered = heights[1];
            }
        }
    }
}

pub(super) struct Fronts {
    cells: usize,
    gap: f64,
    validates: bool,
    steps: Vec<Step>,
    /// By start, then by step.
    fronts: Vec<Front>,
    /// The gains of all cells, by step. They depend only on the step's phase.
    whole: Vec<Vec<[f64; LANES]>>,
    max_bins: usize,
    /// The most bins that the cells from any start so far could be cut into.
    longest: usize,
    size: usize,
    /// The allowed bins of the row being filled: their mean, and their length less one.
    order: Vec<(f64, usize)>,
    /// For each of those bins and each step, the gains of the cells that follow it.
    following: Vec<[f64; LANES]>,
}

impl Fronts {
    pub fn new(cells: usize, max_bins: usize, phases: &[Phase], gap: f64, validates: bool) -> Self {
        let mut steps = Vec::new();
        for step in phases.iter().flat_map(|phase| phase.steps()) {
            if !steps.contains(step) {
                steps.push(*step);
            }
        }
        Self {
            cells,
            gap,
            validates,
            fronts: vec![Front::default(); cells * steps.len()],
            whole: vec![Vec::new(); steps.len()],
            steps,
            max_bins,
            longest: 0,
            size: 0,
            order: Vec::new(),
            following: Vec::new(),
        }
    }

    fn place(&self, step: &Step) -> usize {
        self.steps.iter().position(|own| own == step).expect("the phases were given")
    }

    #[inline(always)]
    fn look_ahead(&mut self, start: usize, row: &Row, vectors: usize) {
        let steps = self.steps.len();
        self.following.clear();
        self.following.resize(row.gains.len() * steps * vectors, NOTHING);
        let bins = self.following.chunks_exact_mut(steps * vectors).zip(&row.gains).zip(&row.means);
        for (end, ((out, gain), &means)) in (start + 1..).zip(bins) {
            if !gain.is_finite() {
                continue;
            }
            for (place, out) in out.chunks_exact_mut(vectors).enumerate() {
                match self.fronts.get(end * steps + place) {
                    Some(front) => front.reaching(
                        self.steps[place].floors(means, self.gap),
                        self.validates,
                        #[inline(always)]
                        |gains| raise(out, gains),
                    ),
                    None => out[0][0] = 0.0,
                }
            }
        }
    }

    /// The front of `step`, and the best over all its bins.
    #[inline(always)]
    fn front(&self, step: Step, row: &Row, vectors: usize) -> (Front, Vec<[f64; LANES]>) {
        let next = step.then.steps();
        let places = [self.place(&next[0]), self.place(&next[next.len() - 1])];
        let mut front = Front { vectors, ..Front::default() };
        let (mut known, mut whole) = (vec![NOTHING; vectors], vec![NOTHING; vectors]);
        for rank in 0..self.order.len() {
            let (_, bin) = self.order[if step.rises { self.order.len() - 1 - rank } else { rank }];
            let (gain, heights) = (row.gains[bin], step.heights(row.means[bin]));
            if self.validates {
                known.fill(NOTHING);
                front.among(
                    front.heights.len(),
                    heights[1],
                    true,
                    #[inline(always)]
                    |gains| raise(&mut known, gains),
                );
            }
            // Both lists count the bins that follow this one; `whole` and the front include it.
            let [a, b] = places.map(|place| {
                &self.following[(bin * self.steps.len() + place) * vectors..][..vectors]
            });
            let (mut improves, mut carried) = (false, f64::NEG_INFINITY);
            for ((known, a), b) in known.iter_mut().zip(a).zip(b) {
                let own: [f64; LANES] = std::array::from_fn(|i| gain + max(a[i], b[i]));
                let shifted: [f64; LANES] =
                    std::array::from_fn(|i| if i == 0 { carried } else { own[i - 1] });
                carried = own[LANES - 1];
                improves |= (0..LANES).fold(false, |any, i| any | (shifted[i] > known[i]));
                *known = std::array::from_fn(|i| max(shifted[i], known[i]));
            }
            if improves {
                front.heights.push(heights);
                front.gains.extend_from_slice(&known);
                raise(&mut whole, &known);
            }
        }
        (front, whole)
    }
}

impl Table for Fronts {
    const LINKED: bool = true;

    fn fill(&mut self, start: usize, row: &Row) -> bool {
        let allowed = (0..row.gains.len()).filter(|&bin| row.gains[bin].is_finite());
        self.order.clear();
        self.order.extend(allowed.map(|bin| (row.means[bin][0], bin)));
        self.order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let vectors = (self.max_bins.min(self.longest + 1) + 1).div_ceil(LANES);
        vectorized(
            #[inline(always)]
            || {
                self.look_ahead(start, row, vectors);
                for place in 0..self.steps.len() {
                    let (front, whole) = self.front(self.steps[place], row, vectors);
                    let longest = whole.as_flattened().iter().rposition(|gain| gain.is_finite());
                    self.longest = self.longest.max(longest.unwrap_or(0));
                    self.size += LANES * front.gains.capacity();
                    self.fronts[start * self.steps.len() + place] = front;
                    self.whole[place] = whole;
                }
            },
        );
        self.size <= CAPACITY
    }

    fn whole(&self, phase: Phase, bins: usize) -> f64 {
        let gains = self.whole[self.place(&phase.steps()[0])].as_flattened();
        gains.get(bins).copied().unwrap_or(f64::NEG_INFINITY)
    }

    fn after(&self, phase: Phase, means: Means, start: usize, bins: usize) -> f64 {
        let mut best = f64::NEG_INFINITY;
        if start == self.cells {
            return if bins == 0 { 0.0 } else { best };
        }
        for step in phase.steps() {
            let front = &self.fronts[start * self.steps.len() + self.place(step)];
            front.reaching(step.floors(means, self.gap), self.validates, |gains| {
                best = gains.as_flattened().get(bins).map_or(best, |&gain| max(gain, best));
            });
        }
        best
    }
}
