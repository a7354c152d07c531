//! From the counted cells of an ordered column to its bins: runs the search, and compares its
//! result with a single bin and with every value as a bin.

use super::{MAX_FINE_PASSES, Numbers, Pass};
use crate::bins::LEAK_SHARE;
use crate::count::{Cells, FineGrid, Span};
use crate::fold::{ColumnState, Holdout, Validation};
use crate::options::Settings;
use crate::search::{
    ActiveConstraints, BestCuts, Dispersion, Partition, Scorer, best_cuts, cells_hiding_thresholds,
    merge_rare, nearest_bin, search_and_explain, subdivide, tie_tolerance,
};
use crate::{
    BinLayout, Bins, Domain, Error, FixedCuts, Origin, Plan, Result, Subdivision, Value, Workers,
};

/// An effect is strong if it explains this share of the target.
const STRONG: f64 = 0.03;
/// With a separate effect in each of more strata than this, a cell often stands apart by chance.
const FEW_STRATA: usize = 16;

/// Bins with their edges among the cells, or else the refusal.
type Searched = std::result::Result<(Bins, Vec<usize>), ColumnState>;

impl Numbers {
    /// Goes on from occupied `cells`: to the bins, to a fine pass, or to the validation rows.
    pub(super) fn search(
        self,
        cells: Cells,
        settings: Settings,
        workers: &Workers,
    ) -> Result<ColumnState> {
        let fit = match self.best(&cells, None, settings, workers)? {
            Ok((fit, edges)) => {
                let settings = Settings { dispersion: fit.dispersion, ..settings };
                let scorer = Scorer::new(&cells.tally, &cells.aside, settings);
                let is_noisy = settings.effect_varies && settings.target.strata > FEW_STRATA;
                let suspects = if self.fine_passes < MAX_FINE_PASSES && !is_noisy {
                    cells_hiding_thresholds(&scorer, &cells, &edges)
                } else {
                    Vec::new()
                };
                if let Some(rows) = suspects.iter().map(|&cell| cells.tally.rows(cell) as u64).max()
                {
                    let spans = suspects.iter().map(|&cell| cells.spans[cell]).collect();
                    let (fine_grid, fine_passes) =
                        (FineGrid::new(spans, rows, settings.target), self.fine_passes + 1);
                    return Ok(self.then(Pass::Refine { cells, fine_grid }, fine_passes));
                }
                match settings.options.subdivision {
                    Some(subdivision) if fit.origin != Origin::Fixed => {
                        self.subdivided(fit, edges, subdivision, &scorer, &cells)
                    }
                    _ => fit,
                }
            }
            Err(refused) => return Ok(refused),
        };
        if settings.options.constraints.validate && cells.len() > 0 {
            let layout = self.layout(&cells, self.cuts(&cells));
            return Ok(Validation::of(self.then(Pass::Validate(cells), 0), layout));
        }
        Ok(ColumnState::done(fit))
    }

    /// Searches the counted cells again, now that the validation rows are known.
    pub fn validated(
        self,
        holdout: &Holdout,
        settings: Settings,
        workers: &Workers,
    ) -> Result<ColumnState> {
        let Pass::Validate(cells) = &self.pass else { return Err(Error::OTHER_PASS) };
        let best = self.best(cells, Some(holdout), settings, workers)?;
        Ok(best.map_or_else(|refused| refused, |(fit, _)| ColumnState::done(fit)))
    }

    /// The best bins with their edges, or else the refusal. If they seem to show an effect, but
    /// their cells are overdispersed, they are searched for again with an allowance for that.
    fn best(
        &self,
        cells: &Cells,
        holdout: Option<&Holdout>,
        settings: Settings,
        workers: &Workers,
    ) -> Result<Searched> {
        let first = self.best_at_dispersion(cells, holdout, settings, workers)?;
        let dispersion = match &first {
            Ok((fit, edges))
                if edges.len() > 2
                    && settings.options.find_dispersion
                    && settings.is_corrected() =>
            {
                Dispersion::of(settings.layout(), cells, edges, fit.score)
            }
            _ => None,
        };
        let Some(Dispersion { factor, is_rough }) = dispersion else { return Ok(first) };
        let settings = Settings { dispersion: factor, ..settings };
        Ok(match self.best_at_dispersion(cells, holdout, settings, workers)? {
            Ok((fit, _)) if is_rough && fit.is_informative() => first,
            second => second,
        })
    }

    /// The best bins with their edges, or else the refusal, for the dispersion that `settings`
    /// have.
    fn best_at_dispersion(
        &self,
        cells: &Cells,
        holdout: Option<&Holdout>,
        settings: Settings,
        workers: &Workers,
    ) -> Result<Searched> {
        let scorer = Scorer::new(&cells.tally, &cells.aside, settings);
        let (constraints, tally) =
            (ActiveConstraints::new(&scorer, holdout), Holdout::beside(holdout, &cells.tally));
        let all = Vec::from_iter(0..=cells.len());
        let at = |edges: &[usize], missing_in, charge| {
            let bins = cells.between(edges);
            self.fit(&scorer, &bins, self.cuts(&bins), missing_in, charge)
        };
        let searched = |partition: &Partition| {
            at(
                &partition.edges,
                partition.missing_in,
                scorer.cut_charge(cells.len(), partition.edges.len() - 1),
            )
        };
        if cells.len() == 0 {
            return Ok(Ok((at(&all, None, 0.0), vec![0, 0])));
        }
        // A few values may each be a bin, which takes no search.
        let are_few = cells.len() <= settings.options.constraints.max_bins
            && cells.spans.iter().all(|s| s.is_point());
        // Only levels may be smaller than a bin that is searched for.
        let are_large = || self.plan == Plan::Ordinal || constraints.allow_all(&tally);
        let apart = (are_few && constraints.hold_unsearched(&tally) && are_large())
            .then(|| at(&all, None, 0.0));
        let is_kept = apart.is_some()
            && self.plan == Plan::Ordinal
            && settings.options.keeps_levels(cells.len());
        if is_kept && !settings.is_corrected() {
            return Ok(Ok((apart.expect("it is kept"), vec![0, cells.len()])));
        }
        let search =
            |constraints: &ActiveConstraints| best_cuts(&scorer, &tally, constraints, workers);
        let (BestCuts { mut partition, by_score, .. }, binding_constraints) =
            match search_and_explain(&constraints, |best: &BestCuts| best.searched_bins, search)? {
                Ok(choice) => choice,
                Err(_) if is_kept => return Ok(Ok((at(&all, None, 0.0), vec![0, cells.len()]))),
                Err(refusal) => return Ok(Err(ColumnState::refused(refusal))),
            };
        let mut fit = searched(&partition);
        // The score of a table has a stricter discount than the search, and may undo its result.
        let whole = Partition { edges: vec![0, cells.len()], missing_in: None, score: 0.0 };
        if partition.edges.len() > 2
            && !fit.is_informative()
            && constraints.hold_unsearched(&tally.between(&whole.edges))
        {
            let single = searched(&whole);
            if by_score.is_none() && single.score < fit.score - tie_tolerance(fit.score) {
                (fit, partition) = (single, whole);
            }
        }
        by_score.iter().for_each(|other| fit.score_at_most(&searched(other)));
        if let Some(mut apart) = apart.filter(|_| settings.is_corrected()) {
            let is_all = apart.is_informative() && !fit.is_informative();
            let must_merge = settings.options.subdivision.is_some()
                && fit.is_informative()
                && !apart.is_informative();
            if fit.score < 0.0 {
                apart.score_at_most(&fit);
            }
            if is_kept && !must_merge {
                return Ok(Ok((apart, vec![0, cells.len()])));
            }
            fit.score_at_most(&apart);
            if is_all {
                (fit, partition.edges) = (apart, all);
            }
        }
        if !fit.is_leak && settings.is_corrected() && scorer.explained(&cells.tally) >= LEAK_SHARE {
            let free = constraints.all_eased();
            fit.is_leak = search(&free)?.is_some_and(|best| searched(&best.partition).is_leak);
        }
        // The best of m cuts gains about ln(m) / 2 times what a given one does.
        let excess = ((cells.len() as f64).ln() / 2.0 - 1.0).max(0.0);
        fit.chance_iv += scorer.chance_iv(excess * (partition.edges.len() - 2) as f64);
        fit.note_binding_constraints(&scorer, cells.len(), binding_constraints);
        fit.origin = Origin::Searched {
            candidates: cells.len() - 1,
            best_edges: Vec::new(),
            gain_within_bins: 0.0,
        };
        Ok(Ok((fit, partition.edges)))
    }

    /// The bins of `best`, which has these `edges`, with equal-frequency cuts added. They keep its
    /// score. If `best` shows no effect, the equal-frequency cuts are used alone.
    fn subdivided(
        &self,
        best: Bins,
        edges: Vec<usize>,
        subdivision: Subdivision,
        scorer: &Scorer,
        cells: &Cells,
    ) -> Bins {
        let settings = scorer.settings;
        let is_kept = edges.len() > 2 && (best.is_informative() || !settings.is_corrected());
        let best_edges = if is_kept { edges } else { vec![0, cells.len()] };
        let is_strong = scorer.explained(&cells.tally.between(&best_edges)) >= STRONG;
        let count =
            if is_kept && is_strong { subdivision.bins_if_strong } else { subdivision.bins };
        let edges = subdivide(
            &cells.tally,
            best_edges.clone(),
            count,
            scorer.min_rows(),
            settings.options.constraints.max_bins,
        );
        let bins = cells.between(&edges);
        if !is_kept {
            return Bins {
                origin: Origin::EqualFrequency,
                ..self.fit(scorer, &bins, self.cuts(&bins), None, 0.0)
            };
        }
        let best_edges: Vec<usize> =
            (0..edges.len()).filter(|&edge| best_edges.contains(&edges[edge])).collect();
        // Merged missing rows stay within the bin that they joined.
        let joined = best.missing_in.and_then(|bin| {
            let parts = bins.tally.select(&Vec::from_iter(best_edges[bin]..best_edges[bin + 1]));
            Some(best_edges[bin] + nearest_bin(settings.layout(), &parts, scorer.missing())?)
        });
        let (cost, gain) = (&scorer.cost, scorer.gain(&cells.tally, false));
        let chance =
            (cost.parameters(cells.len()) - cost.parameters(bins.len())) / cost.slope(gain);
        let gain_within_bins = (gain - scorer.gain(&bins.tally, false) - chance).max(0.0);
        Bins {
            score: best.score,
            is_leak: best.is_leak,
            origin: Origin::Searched { candidates: cells.len() - 1, best_edges, gain_within_bins },
            ..self.fit(scorer, &bins, self.cuts(&bins), joined, 0.0)
        }
    }

    /// The bins that are left once each of `cells` under `min_rows` has joined a neighbour.
    pub(super) fn merge_rare(
        &self,
        cells: &Cells,
        min_rows: u64,
        settings: Settings,
    ) -> ColumnState {
        let bins = cells.between(&merge_rare(settings.layout(), &cells.tally, min_rows));
        let scorer = Scorer::new(&bins.tally, &bins.aside, settings);
        ColumnState::done(self.fit(&scorer, &bins, self.cuts(&bins), None, 0.0))
    }

    /// The shortest cut between each two neighbouring `bins`.
    pub(super) fn cuts(&self, bins: &Cells) -> Vec<Value> {
        let between = |pair: &[Span]| {
            let (left, right) = self.decimal_places.widen(pair[0].hi, pair[1].lo);
            self.domain.between(left, right)
        };
        bins.spans.windows(2).map(between).collect()
    }

    /// Turns a cut or a code back into an integer, if integers were read as floats. A knot may lie
    /// between two integers; other cuts have no need to.
    fn in_column_type(&self, cut: Value) -> Value {
        let is_knot = matches!(self.plan.fixed_cuts(), Some(FixedCuts::Knots(_)));
        let is_whole = !is_knot || cut.to_f64().fract() == 0.0;
        if self.as_float() && is_whole { Value::Int(Domain::Integer.key(cut)) } else { cut }
    }

    /// The sentinel codes that were found.
    pub fn sentinels(&self) -> Vec<Value> {
        self.sentinels.iter().map(|&key| self.in_column_type(self.domain.value(key))).collect()
    }

    fn layout(&self, bins: &Cells, cuts: Vec<Value>) -> BinLayout {
        if self.plan == Plan::Ordinal {
            return BinLayout::Ranges(bins.spans.iter().map(|span| (span.lo, span.hi)).collect());
        }
        let cuts = cuts.into_iter().map(|cut| self.in_column_type(cut)).collect();
        BinLayout::Cuts { cuts, sentinels: self.sentinels() }
    }

    /// The statistics of `bins` between `cuts`, which a search found at this `charge`.
    pub(super) fn fit(
        &self,
        scorer: &Scorer,
        bins: &Cells,
        cuts: Vec<Value>,
        missing_in: Option<usize>,
        charge: f64,
    ) -> Bins {
        Bins::new(scorer, self.layout(bins, cuts), &bins.tally, missing_in, charge, self.remark)
    }
}
