//! Enforces the user's constraints on the bins of one column.
//!
//! A constraint on a single bin belongs in [`ActiveConstraints::forbid`], which the dynamic program
//! calls for every possible bin. Trends and gaps between neighbours are steps in `trend.rs`.

use std::ops::Deref;

use statrs::distribution::{ContinuousCDF, Normal};

use super::trend::{Means, Phase, agree};
use super::{Scorer, nearest_bin};
use crate::count::{Tally, add};
use crate::fold::Holdout;
use crate::options::MIN_BIN_ROWS;
use crate::runtime::simd::vectorized;
use crate::target::{BinSums, CellSums, SumsLayout};
use crate::{BinSize, Constraint, Constraints, Monotonic};

/// The [`Constraints`] that a search is to obey, with what it takes to check them on one column.
///
/// With validation, the sums of the validation rows follow those of each cell that is checked.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ActiveConstraints {
    /// The user's constraints, less those that cannot apply to this column.
    constraints: Constraints,
    layout: SumsLayout,
    /// The rows of the column, missing ones included.
    total_rows: f64,
    /// The least squared z-score of the difference between neighbours that `max_pvalue` allows.
    min_contrast: f64,
    /// The fewest validation rows in a bin.
    min_validation_rows: f64,
    /// The sums of the missing rows, if the user asked to merge them.
    missing: Option<Vec<f64>>,
    /// Whether `min_bin_size` also binds levels that stay as they are. The default size does not.
    size_binds_levels: bool,
}

impl Deref for ActiveConstraints {
    type Target = Constraints;

    fn deref(&self) -> &Constraints {
        &self.constraints
    }
}

impl ActiveConstraints {
    pub fn new(scorer: &Scorer, holdout: Option<&Holdout>) -> Self {
        let (options, missing) = (scorer.settings.options, scorer.missing());
        let asked = options.constraints;
        let is_exempt = options.pvalue_exempts_two_values && scorer.cells == 2;
        let min_contrast = asked.max_pvalue.filter(|_| !is_exempt).map_or(0.0, |pvalue| {
            scorer.settings.dispersion * Normal::standard().inverse_cdf(pvalue / 2.0).powi(2)
        });
        let merge_missing = asked.merge_missing && missing.rows() > 0.0;
        let constraints = Constraints {
            min_bin_size: BinSize::Rows(scorer.min_rows() as u64),
            max_pvalue: asked.max_pvalue.filter(|_| min_contrast != 0.0),
            validate: holdout.is_some(),
            merge_missing,
            ..asked
        };
        Self {
            constraints,
            layout: scorer.settings.layout(),
            total_rows: scorer.total.rows(),
            min_contrast,
            min_validation_rows: holdout
                .map_or(0.0, |holdout| asked.min_bin_size.at_least(holdout.rows)),
            missing: merge_missing
                .then(|| [missing, holdout.map_or(&[], |holdout| &holdout.missing)].concat()),
            size_binds_levels: !matches!(asked.min_bin_size, BinSize::Rows(..=MIN_BIN_ROWS)),
        }
    }

    /// Other `constraints` on the same column.
    pub fn with(&self, constraints: Constraints) -> Self {
        Self { constraints, ..self.clone() }
    }

    /// These constraints for levels, which are put in order of their target. That is no trend, but
    /// it makes a gap between neighbours a gap between any two.
    pub fn for_levels(&self) -> Self {
        let compares_bins = self.gap() > 0.0 || self.max_pvalue.is_some() || self.validate;
        self.with(Constraints {
            monotonic: compares_bins.then_some(Monotonic::Increasing),
            ..**self
        })
    }

    /// These constraints for merging bins that are large enough already into at least `min_bins`.
    pub fn for_merging(&self, min_bins: usize) -> Self {
        self.with(Constraints { min_bins, ..self.constraints.without(Constraint::MinBinSize) })
    }

    /// These constraints with one of them lifted.
    pub fn without(&self, constraint: Constraint) -> Self {
        self.with(self.constraints.without(constraint))
    }

    /// These constraints with one of them no stricter than by default, if it can prevent a split.
    pub fn eased(&self, constraint: Constraint) -> Self {
        use Constraint::{MaxBins, MaxPvalue, MergeMissing, MinBinSize};
        if [MaxBins, MergeMissing, MaxPvalue].contains(&constraint) {
            self.clone()
        } else if constraint == MinBinSize {
            let min_bin_size = BinSize::Rows(MIN_BIN_ROWS.min(self.min_rows() as u64));
            self.with(Constraints { min_bin_size, ..**self })
        } else {
            self.without(constraint)
        }
    }

    /// These constraints with every one of them [eased](Self::eased).
    pub fn all_eased(&self) -> Self {
        Constraint::ALL.iter().fold(self.clone(), |eased, &constraint| eased.eased(constraint))
    }

    /// The fewest rows in a bin.
    pub fn min_rows(&self) -> f64 {
        self.min_bin_size.at_least(self.total_rows)
    }

    /// The least difference between neighbours' means, on the scale of the sums.
    pub fn gap(&self) -> f64 {
        self.min_rate_gap / self.layout.task.center_and_scale().1
    }

    /// The sums of the missing rows, if they are to join a bin.
    pub(super) fn missing_to_merge(&self) -> Option<&[f64]> {
        self.missing.as_deref().filter(|_| self.merge_missing)
    }

    /// Whether bins in this phase depend on their neighbours.
    pub fn links(&self, phase: Phase) -> bool {
        phase != Phase::Free || self.gap() > 0.0 || self.validate
    }

    /// Sets the gain of each bin that is not allowed to minus infinity. The bins start at the same
    /// cell and hold 1, 2, ... cells. If they run `from_first`, the longest cannot be any larger,
    /// and is excused from the limits that only prevent too fine a split.
    pub(super) fn forbid(&self, sums: BinSums, from_first: bool, gains: &mut [f64]) {
        let (len, layout) = (gains.len(), self.layout);
        // Sums grow with the bin, so most limits cut off the shortest bins, or the longest.
        let count_under = |sums: &[f64], least: f64| {
            sums[..len - usize::from(from_first)].partition_point(|&sum| sum < least)
        };
        let mut too_short = count_under(sums.rows(len), self.min_rows());
        if self.validate {
            let validation_rows = sums.skip(layout.width()).rows(len);
            too_short = too_short.max(count_under(validation_rows, self.min_validation_rows));
        }
        if self.both_classes {
            let lacking = |class| count_under(sums.class_weights(class, len), f64::MIN_POSITIVE);
            too_short = too_short.max(lacking(0)).max(lacking(1));
        }
        gains[..too_short].fill(f64::NEG_INFINITY);
        if let Some(size) = self.max_bin_size {
            let max_rows = size.at_most(self.total_rows);
            gains[sums.rows(len).partition_point(|&rows| rows <= max_rows)..]
                .fill(f64::NEG_INFINITY);
        }
        if let Some(event) = layout.task.event().filter(|_| self.min_events > 0) {
            // Unevenly weighted events count as the fewer, equal ones that they are worth.
            let squared = sums.skip(layout.squared_weight_offset());
            let events =
                sums.class_weights(event, len).iter().zip(squared.class_weights(event, len));
            let min_events = self.min_events as f64;
            for (gain, (weight, squared_weight)) in gains.iter_mut().zip(events) {
                if (1.0 + 1e-12) * weight * weight <= min_events * squared_weight {
                    *gain = f64::NEG_INFINITY;
                }
            }
        }
    }

    /// Whether each of `cells` would do as a bin, whatever its neighbours.
    pub fn allow_all(&self, cells: &Tally) -> bool {
        cells.iter().all(|cell| {
            let mut gain = [0.0];
            self.forbid(BinSums::of_one(cell), cells.len() == 1, &mut gain);
            gain[0].is_finite()
        })
    }

    /// Writes the means of each bin. Without validation, the second of each is left as it is.
    pub(super) fn fill_means(&self, sums: BinSums, out: &mut [Means]) {
        for sample in 0..=usize::from(self.validate) {
            let sums = sums.skip(sample * self.layout.width());
            vectorized(
                #[inline(always)]
                || {
                    self.layout.for_each_mean(
                        sums,
                        out.len(),
                        #[inline(always)]
                        |bin, mean| out[bin][sample] = mean,
                    )
                },
            );
        }
    }

    /// The means of one bin.
    pub(super) fn means(&self, bin: &[f64]) -> Means {
        let mut means = [Means::default()];
        self.fill_means(BinSums::of_one(bin), &mut means);
        means[0]
    }

    /// Whether `bin` ranks against each of `others` on the validation rows as on the fitted ones.
    pub(super) fn keeps_order(&self, others: &[Means], bin: Means) -> bool {
        !self.validate || others.iter().all(|&other| agree(other, bin))
    }

    /// Adds any missing rows that are to merge to the nearest of `bins`.
    pub(super) fn with_missing_merged(&self, mut bins: Tally) -> Tally {
        if let Some(missing) = self.missing_to_merge()
            && let Some(bin) = nearest_bin(self.layout, &bins, missing)
        {
            add(bins.cell_mut(bin), missing);
        }
        bins
    }

    /// Whether each two neighbours differ by as much as `max_pvalue` asks: by Pearson's test for
    /// rates, and by a z-test with the pooled variance for means.
    pub(super) fn neighbours_differ(&self, bins: &Tally) -> bool {
        let layout = self.layout;
        let differs = |next: usize| {
            let both = bins.sum(next - 1..next + 1);
            let [a, b, both] =
                [bins.cell(next - 1), bins.cell(next), &both].map(|bin| &bin[layout.scored()]);
            let inverse_rows = layout.effective_rows(a).recip() + layout.effective_rows(b).recip();
            let noise = layout.variance(both) * inverse_rows;
            noise > 0.0 && layout.squared_distance(a, b) >= self.min_contrast * noise
        };
        self.max_pvalue.is_none() || (1..bins.len()).all(differs)
    }

    /// Whether `bins` obey every constraint but `max_pvalue`, starting in one of `phases`.
    pub(super) fn hold(&self, bins: &Tally, phases: &[Phase]) -> bool {
        (self.min_bins..=self.max_bins).contains(&bins.len())
            && self.allow_all(bins)
            && phases.iter().any(|&phase| !self.links(phase) || self.steps_hold(bins, phase))
    }

    /// Whether each step from one of `bins` to the next is allowed, if the first is in `phase`.
    fn steps_hold(&self, bins: &Tally, mut phase: Phase) -> bool {
        let means: Vec<Means> = bins.iter().map(|bin| self.means(bin)).collect();
        (1..bins.len()).all(|next| {
            let step = phase.step(means[next - 1], means[next], self.gap());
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

    /// Whether `cells` obey the constraints if each is left as a bin, without a search.
    pub fn hold_unsearched(&self, cells: &Tally) -> bool {
        let constraints = if self.size_binds_levels {
            self.clone()
        } else {
            self.without(Constraint::MinBinSize)
        };
        // Only a search can tell whether a turn pays for itself.
        let phases =
            if self.monotonic == Some(Monotonic::Auto) { &Phase::STRAIGHT } else { self.phases() };
        let bins = self.with_missing_merged(cells.clone());
        constraints.hold(&bins, phases) && constraints.neighbours_differ(&bins)
    }
}
