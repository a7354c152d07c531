//! The table of the dynamic program when each bin depends on the one before, as under a trend.
//!
//! The best continuation from a cell then depends on the mean of the bin that ends there. Of all
//! the bins that start at a cell, one is worth remembering only if no bin that is easier to step to
//! leads to as much gain. Those that are left form a Pareto front of mean against gain, sorted by
//! mean. A bin finds its best continuation as the last entry of the next front that it can step to.
//!
//! A falling step is treated as a rising one on negated means, which are called heights.

use std::cell::Cell;

use super::ActiveConstraints;
use super::table::{Table, TableRow, max};
use super::trend::{Means, Phase, Step};
use crate::input::FloatKey;
use crate::runtime::simd::vectorized;

/// The most gains to remember for one column: 512 MB of them.
const CAPACITY: usize = 1 << 26;
/// Numbers of bins that are tried side by side.
const LANES: usize = 8;

/// Gains by number of bins, from none on, in whole vectors.
type Gains = [[f64; LANES]];
const NOTHING: [f64; LANES] = [f64::NEG_INFINITY; LANES];

/// Raises each of `gains` to at least its `floor`.
#[inline(always)]
fn raise(gains: &mut Gains, floor: &Gains) {
    for (gain, floor) in gains.iter_mut().zip(floor) {
        *gain = std::array::from_fn(|i| max(floor[i], gain[i]));
    }
}

/// The bins that one step can lead to at one cell, the highest first.
#[derive(Clone, Default)]
struct ParetoFront {
    /// The heights of each bin.
    heights: Vec<Means>,
    /// For each bin, the best gains that it or any bin that is at least as high leads to.
    gains: Vec<[f64; LANES]>,
    /// The vectors of gains that each bin has.
    vectors: usize,
    /// How many bins were high enough last time. The next bin to ask differs by only one cell.
    reached: Cell<usize>,
}

impl ParetoFront {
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

    /// Calls `visit` with enough gains to cover every one of the first `count` bins that reaches
    /// `floor` on the validation rows.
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

/// The Pareto fronts of every start and every kind of step.
pub(super) struct ParetoTable {
    cells: usize,
    gap: f64,
    validates: bool,
    /// The most bins. With None, bins are not counted, and all gains are listed under one bin.
    max_bins: Option<usize>,
    /// Whether no phase turns, so that the bins before a step go the same way as it does.
    straight: bool,
    steps: Vec<Step>,
    /// The fronts by start, then by step.
    fronts: Vec<ParetoFront>,
    /// The gains of all cells, by step. They depend only on the step's phase.
    whole: Vec<Vec<[f64; LANES]>>,
    /// The most bins that the cells from any start so far could be cut into.
    longest: usize,
    /// The number of gains that all fronts hold.
    size: usize,
    /// The bins of the row being filled that lead anywhere, by mean: the key of that, the bin's
    /// length less one, and a bit for each step that can follow it.
    order: Vec<(FloatKey, u32, u32)>,
    /// For each bin of that row and each step with its bit set, the gains of the cells after it.
    following: Vec<[f64; LANES]>,
}

impl ParetoTable {
    pub fn new(
        cells: usize,
        max_bins: Option<usize>,
        phases: &[Phase],
        constraints: &ActiveConstraints,
    ) -> Self {
        let mut steps = Vec::new();
        for step in phases.iter().flat_map(|phase| phase.steps()) {
            if !steps.contains(step) {
                steps.push(*step);
            }
        }
        Self {
            cells,
            gap: constraints.gap(),
            validates: constraints.validate,
            max_bins,
            straight: phases.iter().all(|phase| Phase::STRAIGHT.contains(phase)),
            fronts: vec![ParetoFront::default(); cells * steps.len()],
            whole: vec![Vec::new(); steps.len()],
            steps,
            longest: 0,
            size: 0,
            order: Vec::new(),
            following: Vec::new(),
        }
    }

    /// Where the gain of `bins` bins is listed.
    fn lane(&self, bins: usize) -> usize {
        if self.max_bins.is_some() { bins } else { 1 }
    }

    /// The number of `step` among the table's steps.
    fn place(&self, step: &Step) -> usize {
        self.steps.iter().position(|known| known == step).expect("the phases were given")
    }

    /// For each bin of `row` and each step, looks up the best gains of the cells after that bin.
    #[inline(always)]
    fn look_ahead(&mut self, start: usize, row: &TableRow, vectors: usize) {
        let (steps, none_left) = (self.steps.len(), self.lane(0));
        self.order.clear();
        self.following.resize(row.gains.len() * steps * vectors, NOTHING);
        let before = row.before.filter(|_| self.straight);
        let bins = self.following.chunks_exact_mut(steps * vectors).zip(&row.gains).zip(&row.means);
        for (bin, ((out, gain), &means)) in bins.enumerate() {
            if !gain.is_finite() {
                continue;
            }
            let mut open = 0;
            for (place, (out, step)) in out.chunks_exact_mut(vectors).zip(&self.steps).enumerate() {
                // Bins that rise to this one cannot be above it when taken together.
                if before.is_some_and(|before| !step.may_lead(before, means)) {
                    continue;
                }
                let Some(front) = self.fronts.get((start + bin + 1) * steps + place) else {
                    out.fill(NOTHING);
                    (out[0][none_left], open) = (0.0, open | 1 << place);
                    continue;
                };
                front.reaching(
                    step.floors(means, self.gap),
                    self.validates,
                    #[inline(always)]
                    |gains| {
                        if open & 1 << place == 0 {
                            out.fill(NOTHING);
                        }
                        raise(out, gains);
                        open |= 1 << place;
                    },
                );
            }
            if open != 0 {
                self.order.push((FloatKey::new(means[0]), bin as u32, open));
            }
        }
        self.order.sort_unstable_by_key(|&(mean, ..)| mean);
    }

    /// Fills `front` for `step`, and returns the best over all its bins.
    #[inline(always)]
    fn build(&self, front: &mut ParetoFront, step: Step, row: &TableRow) -> Vec<[f64; LANES]> {
        let (next, vectors) = (step.then.steps(), front.vectors);
        let places = [self.place(&next[0]), self.place(&next[next.len() - 1])];
        let (mut known, mut whole) = (vec![NOTHING; vectors], vec![NOTHING; vectors]);
        for rank in 0..self.order.len() {
            let (_, bin, open) =
                self.order[if step.rises { self.order.len() - 1 - rank } else { rank }];
            let places = match places.map(|place| open >> place & 1 == 1) {
                [true, true] => places,
                [true, false] => [places[0]; 2],
                [false, true] => [places[1]; 2],
                [false, false] => continue,
            };
            let bin = bin as usize;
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
                let with_bin: [f64; LANES] = std::array::from_fn(|i| gain + max(a[i], b[i]));
                let shifted: [f64; LANES] = match self.max_bins {
                    Some(_) => {
                        std::array::from_fn(|i| if i == 0 { carried } else { with_bin[i - 1] })
                    }
                    None => with_bin,
                };
                carried = with_bin[LANES - 1];
                improves |= (0..LANES).fold(false, |any, i| any | (shifted[i] > known[i]));
                *known = std::array::from_fn(|i| max(shifted[i], known[i]));
            }
            if improves {
                front.heights.push(heights);
                front.gains.extend_from_slice(&known);
                raise(&mut whole, &known);
            }
        }
        whole
    }
}

impl Table for ParetoTable {
    const LINKED: bool = true;

    fn fill(&mut self, start: usize, row: &TableRow) -> bool {
        let most = self.max_bins.map_or(1, |most| most.min(self.longest + 1));
        let (vectors, bins) = ((most + 1).div_ceil(LANES), row.gains.len());
        let (heights, gains) = (Vec::with_capacity(bins), Vec::with_capacity(bins * vectors));
        let mut front = ParetoFront { heights, gains, vectors, reached: Cell::new(0) };
        vectorized(
            #[inline(always)]
            || {
                self.look_ahead(start, row, vectors);
                for place in 0..self.steps.len() {
                    front.heights.clear();
                    front.gains.clear();
                    let whole = self.build(&mut front, self.steps[place], row);
                    let longest = whole.as_flattened().iter().rposition(|gain| gain.is_finite());
                    self.longest = self.longest.max(longest.unwrap_or(0));
                    self.size += LANES * front.gains.len();
                    self.fronts[start * self.steps.len() + place] = front.clone();
                    self.whole[place] = whole;
                }
            },
        );
        self.size <= CAPACITY
    }

    fn whole(&self, phase: Phase, bins: usize) -> f64 {
        let gains = self.whole[self.place(&phase.steps()[0])].as_flattened();
        gains.get(self.lane(bins)).copied().unwrap_or(f64::NEG_INFINITY)
    }

    fn after(&self, phase: Phase, means: Means, start: usize, bins: usize) -> f64 {
        let mut best = f64::NEG_INFINITY;
        if start == self.cells {
            return if self.lane(bins) == self.lane(0) { 0.0 } else { best };
        }
        for step in phase.steps() {
            let front = &self.fronts[start * self.steps.len() + self.place(step)];
            front.reaching(step.floors(means, self.gap), self.validates, |gains| {
                best =
                    gains.as_flattened().get(self.lane(bins)).map_or(best, |&gain| max(gain, best));
            });
        }
        best
    }
}
