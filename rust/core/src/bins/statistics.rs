//! Computes the statistics of finished bins from their sums.

use super::{BinLayout, Bins, ConditionalEffect, Origin, Remark, Trend};
use crate::count::{Tally, add};
use crate::options::Settings;
use crate::search::{Scorer, nearest_bin, woe_and_iv};
use crate::target::{CellSums, SumsLayout};
use crate::{Classes, Constraint, Error, INFORMATIVE, Options, Result, Target, Task};

/// A column that explains this share of the target is more likely a copy of it than a cause.
pub(crate) const LEAK_SHARE: f64 = 0.95;

impl Bins {
    /// The statistics of bins with these `sums`. The first `value_bins` bins hold values, which may
    /// be `ordered`; then come the special bins and any missing bin. The layout is left empty.
    pub fn of_sums(
        target: &Target,
        options: &Options,
        sums: Vec<f64>,
        value_bins: usize,
        ordered: bool,
        has_missing: bool,
    ) -> Result<Self> {
        let mut bins = Tally::read(target.layout(), sums)?;
        if value_bins + usize::from(has_missing) > bins.len() {
            return Err(Error::Mismatch("the sums are too few"));
        }
        let mut aside = bins.split_off(value_bins);
        if !has_missing {
            aside.push(&vec![0.0; bins.width()]);
        }
        let layout = if ordered {
            BinLayout::Ranges(Vec::new())
        } else {
            BinLayout::Groups { groups: Vec::new(), pooled: None }
        };
        Ok(Self::describe(
            &Scorer::new(&bins, &aside, Settings::new(target, options)),
            layout,
            &bins,
            0.0,
            None,
        ))
    }

    /// Whether the score is below [`INFORMATIVE`].
    pub(crate) fn is_informative(&self) -> bool {
        self.score < INFORMATIVE
    }

    /// The statistics of `bins` that a search found at this `charge`. `remark` is about the values
    /// that are not set aside. Missing rows that are to merge join the bin `forced`, or else the
    /// nearest.
    pub(crate) fn new(
        scorer: &Scorer,
        layout: BinLayout,
        bins: &Tally,
        forced: Option<usize>,
        charge: f64,
        remark: Option<Remark>,
    ) -> Self {
        let (settings, missing) = (scorer.settings, scorer.missing());
        let options = settings.options;
        let missing_in = forced.or_else(|| {
            options
                .constraints
                .merge_missing
                .then(|| nearest_bin(settings.layout(), bins, missing))?
        });
        let Some(missing_in) = missing_in else {
            return Self::describe(scorer, layout, bins, charge, remark);
        };
        let (mut bins, mut aside) = (bins.clone(), scorer.aside.clone());
        add(bins.cell_mut(missing_in), missing);
        aside.cell_mut(options.special.len()).fill(0.0);
        // Picking the nearest bin is a search too.
        let charge = charge + scorer.charge((bins.len() as f64).ln());
        let remark = remark.filter(|&remark| remark != Remark::Constant);
        Self {
            missing_in: Some(missing_in),
            missing_rows: missing.rows() as u64,
            ..Self::describe(&Scorer::new(&bins, &aside, settings), layout, &bins, charge, remark)
        }
    }

    /// The statistics of `bins` and those that `scorer` has set aside, as they are.
    fn describe(
        scorer: &Scorer,
        layout: BinLayout,
        bins: &Tally,
        charge: f64,
        remark: Option<Remark>,
    ) -> Self {
        let missing_rows = scorer.missing().rows();
        let has_missing = missing_rows > 0.0;
        let aside = scorer.aside.iter().take(scorer.aside.len() - usize::from(!has_missing));
        let all: Vec<&[f64]> = bins.iter().chain(aside).collect();
        let (settings, score) = (scorer.settings, scorer.score(bins, charge));
        let plain = Scorer::new(bins, scorer.aside, settings.for_plain_sums());
        let mut fit = Self {
            has_missing,
            missing_in: None,
            missing_rows: missing_rows as u64,
            rows: all.iter().map(|bin| bin.rows() as u64).collect(),
            weights: Vec::new(),
            class_weights: Vec::new(),
            means: Vec::new(),
            overall: Vec::new(),
            deviations: Vec::new(),
            woe: Vec::new(),
            class_woe: Vec::new(),
            iv: Vec::new(),
            chance_iv: scorer
                .chance_iv(all.iter().filter(|bin| bin.rows() > 0.0).count() as f64 - 1.0),
            shrunk: None,
            score,
            delta_aic: plain.criterion(bins, false),
            explained: if all.len() > 1 { plain.explained(bins).clamp(0.0, 1.0) } else { 0.0 },
            is_leak: score < INFORMATIVE && scorer.explained(bins) >= LEAK_SHARE,
            dispersion: settings.dispersion,
            absent: Vec::new(),
            trend: None,
            binding_constraints: Vec::new(),
            conditional: None,
            sums: Vec::new(),
            has_robust: settings.layout().has_robust,
            origin: Origin::Fixed,
            remark: match remark {
                _ if missing_rows == scorer.total.rows() => Some(Remark::AllMissing),
                Some(Remark::Constant) if scorer.aside.total().rows() > 0.0 => None,
                remark => remark,
            },
            layout,
        };
        match scorer.settings.target.task {
            Task::Classes(classes) => {
                fit.describe_classes(&all, &scorer.total, settings.layout(), classes)
            }
            Task::Continuous { center, scale } => {
                fit.describe_values(&all, &scorer.total, center, scale)
            }
        }
        fit.sums = all.iter().map(|bin| bin.to_vec()).collect();
        if settings.target.strata > 0 {
            let (conditional, delta_aic) =
                ConditionalEffect::new(&Tally::of(bins.width(), all.concat()), settings);
            (fit.conditional, fit.delta_aic) = (Some(conditional), delta_aic);
        }
        if !matches!(fit.layout, BinLayout::Groups { .. }) {
            fit.trend = fit.means.get(..bins.len()).and_then(Trend::of);
            if settings.options.constraints.monotonic.is_some() && !fit.woe.is_empty() {
                fit.order_pure_bins(bins.len());
            }
        }
        fit
    }

    /// Keeps the weight of evidence of the first `value_bins` bins in the order of their rates. The
    /// padding of a bin that lacks a class may put it out of order; it then gets that of its
    /// neighbour.
    fn order_pure_bins(&mut self, value_bins: usize) {
        let forth = (1..value_bins).map(|bin| (bin, bin - 1));
        for (bin, beside) in forth.clone().chain(forth.rev().map(|(a, b)| (b, a))) {
            match self.means[bin] {
                0.0 => self.woe[bin] = self.woe[bin].max(self.woe[beside]),
                1.0 => self.woe[bin] = self.woe[bin].min(self.woe[beside]),
                _ => {}
            }
        }
    }

    /// Takes the score of other bins of the same column, if it is better.
    pub(crate) fn score_at_most(&mut self, other: &Self) {
        self.score = self.score.min(other.score);
        self.is_leak |= other.is_leak;
    }

    /// Notes what held a search over `cells` cells back: too few rows, or else these constraints.
    pub(crate) fn note_binding_constraints(
        &mut self,
        scorer: &Scorer,
        cells: usize,
        binding_constraints: Vec<Constraint>,
    ) {
        let rows = scorer.total.rows() - scorer.aside.total().rows();
        if cells > 1 && self.layout.len() == 1 && rows < 2.0 * scorer.min_rows() {
            self.remark = Some(Remark::TooSmall);
        } else {
            self.binding_constraints = binding_constraints;
        }
    }

    fn describe_classes(
        &mut self,
        bins: &[&[f64]],
        total: &[f64],
        layout: SumsLayout,
        classes: Classes,
    ) {
        let (weight, class_totals) = (layout.weight(total), layout.weights(total));
        let normaliser = total.rows() / weight;
        let normalised =
            |bin: &&[f64]| layout.weights(bin).iter().map(|class| class * normaliser).collect();
        self.class_weights = bins.iter().map(normalised).collect();
        self.weights = self.class_weights.iter().map(|bin| bin.iter().sum()).collect();
        // One class against the rest: its rate, its weight of evidence and its information value.
        let against = |bin: &[f64], class: usize| {
            let split = |weights: &[f64]| {
                [weights[class], weights[..class].iter().chain(&weights[class + 1..]).sum()]
            };
            let (in_bin @ [events, others], totals) = (split(bin), split(class_totals));
            // A group may lack a class.
            let is_empty = in_bin == [0.0; 2] || totals[0] == 0.0;
            let (woe, iv) = if is_empty {
                (0.0, 0.0)
            } else {
                woe_and_iv(in_bin, totals.map(|sum| sum * normaliser))
            };
            (events / (events + others), woe, iv)
        };
        match classes {
            Classes::One => {}
            Classes::Two { event } => {
                self.overall = vec![class_totals[event] / weight];
                (self.means, self.woe, self.iv) =
                    self.class_weights.iter().map(|bin| against(bin, event)).collect();
            }
            Classes::Several { count } => {
                self.overall = layout.means(total).collect();
                let woe = |bin: &Vec<f64>| (0..count).map(|class| against(bin, class).1).collect();
                self.class_woe = self.class_weights.iter().map(woe).collect();
            }
        }
    }

    fn describe_values(&mut self, bins: &[&[f64]], total: &[f64], center: f64, scale: f64) {
        self.overall = vec![center + scale * total.moments().mean()];
        for bin in bins.iter().map(|bin| bin.moments()) {
            self.weights.push(bin.weight * total.rows() / total.moments().weight);
            // A bin of zeros is to have the mean zero, not what rounding leaves of the center.
            let mean = center + scale * bin.mean();
            self.means.push(if mean.abs() < 1e-13 * center.abs() { 0.0 } else { mean });
            self.deviations.push(scale * bin.variance().sqrt());
        }
    }
}
