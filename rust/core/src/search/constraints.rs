//! The constraints on one column's bins, in the units of its sums.

use statrs::distribution::{ContinuousCDF, Normal};

use super::trend::{Means, Phase, agree};
use super::{Constraint, Scorer, host};
use crate::cost::BinSums;
use crate::count::{SumsLayout, Tally, add};
use crate::fold::validation::Holdout;
use crate::options::MIN_BIN_ROWS;
use crate::runtime::simd::vectorized;
use crate::{BinSize, Monotonic, Task};

/// What a partition must obey. With validation, the sums of those rows follow each cell's own.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ActiveConstraints {
    pub min_bins: usize,
    pub max_bins: usize,
    pub min_rows: f64,
    pub max_rows: f64,
    min_events: f64,
    both_classes: bool,
    pub gap: f64,
    /// The least squared z-score of the difference between neighbours.
    min_contrast: f64,
    pub monotonic: Option<Monotonic>,
    /// The fewest validation rows in a bin, if it must hold on them.
    held_rows: Option<f64>,
    /// The sums of the missing rows, if they are to join a bin.
    pub(super) joining: Option<Vec<f64>>,
    /// Whether levels that stay as they are must have `min_rows` too.
    sizes_all: bool,
    task: Task,
    layout: SumsLayout,
}

impl ActiveConstraints {
    pub fn new(scorer: &Scorer, holdout: Option<&Holdout>) -> Self {
        let (options, rows, missing) = (scorer.options, scorer.total[0], scorer.missing());
        let scale = if let Task::Continuous { scale, .. } = options.task { scale } else { 1.0 };
        let is_spared = options.spares_flags && scorer.cells == 2;
        Self {
            min_bins: options.min_bins,
            max_bins: options.max_bins,
            min_rows: scorer.min_rows(),
            max_rows: options.max_bin_size.map_or(f64::INFINITY, |size| size.at_most(rows)),
            min_events: options.min_events as f64,
            both_classes: options.both_classes,
            gap: options.min_rate_gap / scale,
            min_contrast: options.max_pvalue.filter(|_| !is_spared).map_or(0.0, |pvalue| {
                options.dispersion * Normal::standard().inverse_cdf(pvalue / 2.0).powi(2)
            }),
            monotonic: options.monotonic,
            held_rows: holdout.map(|held| options.min_bin_size.at_least(held.rows)),
            joining: (options.merge_missing && missing[0] > 0.0)
                .then(|| [missing, holdout.map_or(&[], |held| &held.missing)].concat()),
            sizes_all: !matches!(options.min_bin_size, BinSize::Rows(..=MIN_BIN_ROWS)),
            task: options.task,
            layout: SumsLayout::of(options),
        }
    }

    /// These rules for levels, which are put in order of their target. That is no trend, but it
    /// makes a gap between neighbours a gap between any two.
    pub fn for_levels(&self) -> Self {
        let monotonic = (self.gap > 0.0 || self.min_contrast > 0.0 || self.validates())
            .then_some(Monotonic::Increasing);
        Self { monotonic, ..self.clone() }
    }

    /// These rules for merging bins that are large enough already, into at least so many.
    pub fn for_merging(&self, min_bins: usize) -> Self {
        Self { min_bins, min_rows: 1.0, ..self.clone() }
    }

    /// These rules, less one constraint.
    pub fn without(&self, constraint: Constraint) -> Self {
        let mut constraints = self.clone();
        match constraint {
            Constraint::MinBins => constraints.min_bins = 1,
            Constraint::MaxBins => constraints.max_bins = usize::MAX,
            Constraint::MinBinSize => constraints.min_rows = 1.0,
            Constraint::MaxBinSize => constraints.max_rows = f64::INFINITY,
            Constraint::MinEvents => constraints.min_events = 0.0,
            Constraint::BothClasses => constraints.both_classes = false,
            Constraint::MinRateGap => constraints.gap = 0.0,
            Constraint::MaxPvalue => constraints.min_contrast = 0.0,
            Constraint::Monotonic => constraints.monotonic = None,
            Constraint::Validation => constraints.held_rows = None,
            Constraint::MergeMissing => constraints.joining = None,
        }
        constraints
    }

    /// These rules, with one constraint as it is by default.
    pub fn eased(&self, constraint: Constraint) -> Self {
        match constraint {
            Constraint::MaxBins | Constraint::MergeMissing | Constraint::MaxPvalue => self.clone(),
            Constraint::MinBinSize => {
                Self { min_rows: self.min_rows.min(MIN_BIN_ROWS as f64), ..self.clone() }
            }
            _ => self.without(constraint),
        }
    }

    pub fn validates(&self) -> bool {
        self.held_rows.is_some()
    }

    /// Whether bins in this phase depend on their neighbours.
    pub fn links(&self, phase: Phase) -> bool {
        phase != Phase::Free || self.gap > 0.0 || self.validates()
    }

    /// The number of sums that belong to the rows being fitted.
    fn width(&self) -> usize {
        self.layout.width()
    }

    /// Sets the gain of each bin that is not allowed to minus infinity. The bins start at the same
    /// cell and hold 1, 2, ... cells. If they run `from_first`, the longest cannot be any larger,
    /// and is excused from the limits that only guard against too fine a split.
    pub(super) fn forbid(&self, sums: BinSums, from_first: bool, gains: &mut [f64]) {
        let len = gains.len();
        // Most limits cut off the shortest bins, or the longest.
        let short = |sum: usize, least: f64| {
            sums.get(sum, len)[..len - usize::from(from_first)].partition_point(|&own| own < least)
        };
        let classes =
            [1, 2].map(|sum| if self.both_classes { short(sum, f64::MIN_POSITIVE) } else { 0 });
        let held = self.held_rows.map_or(0, |least| short(self.width(), least));
        gains[..short(0, self.min_rows).max(held).max(classes[0]).max(classes[1])]
            .fill(f64::NEG_INFINITY);
        gains[sums.get(0, len).partition_point(|&rows| rows <= self.max_rows)..]
            .fill(f64::NEG_INFINITY);
        if let Task::Classes { event, .. } = self.task
            && self.min_events > 0.0
        {
            let once = sums.get(1 + event, len);
            // Unevenly weighted events count as the fewer, equal ones that they are worth.
            let twice = if self.layout.weighted { sums.get(3 + event, len) } else { once };
            for ((gain, once), twice) in gains.iter_mut().zip(once).zip(twice) {
                if (1.0 + 1e-12) * once * once <= self.min_events * twice {
                    *gain = f64::NEG_INFINITY;
                }
            }
        }
    }

    /// Whether one bin is allowed.
    fn allows(&self, bin: &[f64], alone: bool) -> bool {
        let mut gain = [0.0];
        self.forbid(BinSums { values: bin, stride: 1 }, alone, &mut gain);
        gain[0].is_finite()
    }

    /// The means of so many bins. Without validation, the second of each is zero.
    pub(super) fn fill_means(&self, sums: BinSums, out: &mut [Means]) {
        let bins = out.len();
        for (side, first) in
            [0, self.width()].into_iter().enumerate().take(1 + usize::from(self.validates()))
        {
            let [one, two] = [1, 2].map(|sum| sums.get(first + sum, bins));
            let (top, of_second) = match self.task {
                Task::Classes { event, .. } => ([one, two][event], 1.0),
                Task::Continuous { .. } => (two, 0.0),
            };
            vectorized(
                #[inline(always)]
                || {
                    (0..bins).for_each(|bin| {
                        out[bin][side] = top[bin] / (one[bin] + of_second * two[bin])
                    })
                },
            );
        }
    }

    /// The means of one bin.
    pub(super) fn means(&self, bin: &[f64]) -> Means {
        let mut means = [Means::default()];
        self.fill_means(BinSums { values: bin, stride: 1 }, &mut means);
        means[0]
    }

    /// Whether `bin` is in the same order to each of `others` on the validation rows.
    pub(super) fn keeps_order(&self, others: &[Means], bin: Means) -> bool {
        !self.validates() || others.iter().all(|&other| agree(other, bin))
    }

    /// The same bins, with any missing rows that are to merge in the nearest.
    pub(super) fn merged(&self, mut bins: Tally) -> Tally {
        if let Some(missing) = &self.joining
            && let Some(bin) = host(self.task, &bins, missing)
        {
            add(bins.cell_mut(bin), missing);
        }
        bins
    }

    /// Whether each two neighbours differ by as much as `max_pvalue` asks: Pearson's test for rates,
    /// and the same with the pooled variance for means.
    pub(super) fn neighbours_differ(&self, bins: &Tally) -> bool {
        let layout = self.layout;
        let differs = |next: usize| {
            let both = bins.sum(next - 1..next + 1);
            let [a, b, both] =
                [bins.cell(next - 1), bins.cell(next), &both].map(|bin| &bin[layout.scored()]);
            let gap: f64 = layout.means(a).zip(layout.means(b)).map(|(a, b)| (a - b).powi(2)).sum();
            let noise = layout.variance(both)
                * (layout.effective_rows(a).recip() + layout.effective_rows(b).recip());
            noise > 0.0 && gap >= self.min_contrast * noise
        };
        self.min_contrast == 0.0 || (1..bins.len()).all(differs)
    }

    /// These rules, with at most so many bins.
    pub(super) fn with_max_bins(&self, max_bins: usize) -> Self {
        Self { max_bins, ..self.clone() }
    }

    /// Whether `bins` obey every rule but `max_pvalue`, starting in one of `phases`.
    pub(super) fn hold(&self, bins: &Tally, phases: &[Phase]) -> bool {
        phases.iter().any(|&phase| self.hold_from(bins, phase))
    }

    fn hold_from(&self, bins: &Tally, mut phase: Phase) -> bool {
        let count = bins.len();
        if !(self.min_bins..=self.max_bins).contains(&count) || !self.allow_all(bins) {
            return false;
        }
        if !self.links(phase) {
            return true;
        }
        let means: Vec<Means> = bins.iter().map(|bin| self.means(bin)).collect();
        (1..count).all(|next| {
            let step = phase.step(means[next - 1], means[next], self.gap);
            step.inspect(|step| phase = step.then).is_some()
                && self.keeps_order(&means[..next], means[next])
        })
    }

    /// The phases that a partition may start in.
    pub fn phases(&self) -> &'static [Phase] {
        match self.monotonic {
            None => &[Phase::Free],
            Some(Monotonic::Increasing) => &[Phase::Up],
            Some(Monotonic::Decreasing) => &[Phase::Down],
            Some(Monotonic::Peak) => &[Phase::Peak],
            Some(Monotonic::Valley) => &[Phase::Valley],
            Some(Monotonic::Either) => &Phase::STRAIGHT,
            Some(Monotonic::Auto) => &[Phase::Peak, Phase::Valley],
        }
    }

    /// Whether each of `cells` would do as a bin, whatever its neighbours.
    pub fn allow_all(&self, cells: &Tally) -> bool {
        cells.iter().all(|cell| self.allows(cell, cells.len() == 1))
    }

    /// Whether cells that are each left as a bin obey the rules.
    pub fn keep(&self, cells: &Tally) -> bool {
        let constraints =
            if self.sizes_all { self.clone() } else { self.without(Constraint::MinBinSize) };
        // Only a search can tell whether a turn pays for itself.
        let phases =
            if self.monotonic == Some(Monotonic::Auto) { &Phase::STRAIGHT } else { self.phases() };
        let bins = self.merged(cells.clone());
        constraints.hold(&bins, phases) && constraints.neighbours_differ(&bins)
    }
}
