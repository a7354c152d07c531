//! From the counted cells of an ordered column to its bins.

use super::{MAX_ZOOMS, Numbers, Pass};
use crate::bins::LEAK_SHARE;
use crate::count::{Cells, FineGrid, Span, SumsLayout};
use crate::fold::ColumnState;
use crate::fold::validation::{Holdout, Validation};
use crate::search::{
    ActiveConstraints, BestCuts, Constraint, Dispersion, Partition, Scorer, best_cuts, choose,
    divide, host, merge_rare, slack, suspects,
};
use crate::{
    BinLayout, Bins, Domain, Error, Even, FixedCuts, Options, Origin, Plan, Result, Value, Workers,
};

/// An effect is strong if it explains this share of the target.
const STRONG: f64 = 0.03;
/// With an effect of its own in each of more strata, a cell often stands apart by chance alone.
const FEW_STRATA: usize = 16;

/// Bins with their edges among the cells, or else the refusal.
type Cut = std::result::Result<(Bins, Vec<usize>), ColumnState>;

impl Numbers {
    /// Goes on from occupied `cells`: to the bins, or to a closer look, or to the validation rows.
    pub(super) fn search(
        self,
        cells: Cells,
        options: &Options,
        workers: &Workers,
    ) -> Result<ColumnState> {
        let fit = match self.best(&cells, None, options, workers)? {
            Ok((fit, edges)) => {
                let options = &Options { dispersion: fit.dispersion, ..options.clone() };
                let scorer = Scorer::new(&cells.tally, &cells.aside, options);
                let is_noisy = options.varies && options.strata > FEW_STRATA;
                let suspects = if self.fine_passes < MAX_ZOOMS && !is_noisy {
                    suspects(&scorer, &cells, &edges)
                } else {
                    Vec::new()
                };
                if let Some(rows) = suspects.iter().map(|&cell| cells.tally.rows(cell) as u64).max()
                {
                    let spans = suspects.iter().map(|&cell| cells.spans[cell]).collect();
                    let (fine_grid, fine_passes) =
                        (FineGrid::new(spans, rows, SumsLayout::of(options)), self.fine_passes + 1);
                    return Ok(self.then(Pass::Refine { cells, fine_grid }, fine_passes));
                }
                match options.even {
                    Some(even) if fit.origin != Origin::Fixed => {
                        self.evened(fit, edges, even, &scorer, &cells)
                    }
                    _ => fit,
                }
            }
            Err(refused) => return Ok(refused),
        };
        if options.validate && cells.len() > 0 {
            let layout = self.layout(&cells, self.cuts(&cells));
            return Ok(Validation::of(self.then(Pass::Validate(cells), 0), layout));
        }
        Ok(ColumnState::fit(fit))
    }

    pub fn validated(
        self,
        holdout: &Holdout,
        options: &Options,
        workers: &Workers,
    ) -> Result<ColumnState> {
        let Pass::Validate(cells) = &self.pass else { return Err(Error::OTHER_PASS) };
        let best = self.best(cells, Some(holdout), options, workers)?;
        Ok(best.map_or_else(|refused| refused, |(fit, _)| ColumnState::fit(fit)))
    }

    /// The best bins with their edges, or else the refusal. If they seem to show an effect, but
    /// their cells are overdispersed, they are searched for again with an allowance for that.
    fn best(
        &self,
        cells: &Cells,
        holdout: Option<&Holdout>,
        options: &Options,
        workers: &Workers,
    ) -> Result<Cut> {
        let first = self.cut(cells, holdout, options, workers)?;
        let dispersion = match &first {
            Ok((fit, edges)) if edges.len() > 2 && options.find_dispersion && options.guarded() => {
                Dispersion::of(SumsLayout::of(options), cells, edges, fit.score)
            }
            _ => None,
        };
        let Some(Dispersion { factor, is_rough }) = dispersion else { return Ok(first) };
        let options = &Options { dispersion: factor, ..options.clone() };
        Ok(match self.cut(cells, holdout, options, workers)? {
            Ok((fit, _)) if is_rough && fit.is_informative() => first,
            second => second,
        })
    }

    /// The same for the dispersion that `options` have.
    fn cut(
        &self,
        cells: &Cells,
        holdout: Option<&Holdout>,
        options: &Options,
        workers: &Workers,
    ) -> Result<Cut> {
        let scorer = Scorer::new(&cells.tally, &cells.aside, options);
        let (constraints, tally) =
            (ActiveConstraints::new(&scorer, holdout), Holdout::beside(holdout, &cells.tally));
        let all = Vec::from_iter(0..=cells.len());
        let at = |edges: &[usize], host, charge| {
            let bins = cells.between(edges);
            self.fit(&scorer, &bins, self.cuts(&bins), host, charge)
        };
        let searched = |found: &Partition| {
            at(&found.edges, found.host, scorer.cut_charge(cells.len(), found.edges.len() - 1))
        };
        if cells.len() == 0 {
            return Ok(Ok((at(&all, None, 0.0), vec![0, 0])));
        }
        // A few values may each be a bin, which takes no search.
        let are_few = cells.len() <= options.max_bins && cells.spans.iter().all(|s| s.is_point());
        // Only levels may be smaller than a bin that is searched for.
        let are_large = || self.plan == Plan::Ordinal || constraints.allow_all(&tally);
        let apart =
            (are_few && constraints.keep(&tally) && are_large()).then(|| at(&all, None, 0.0));
        let is_kept = apart.is_some() && self.plan == Plan::Ordinal && options.keeps(cells.len());
        if is_kept && !options.guarded() {
            return Ok(Ok((apart.expect("it is kept"), vec![0, cells.len()])));
        }
        let search =
            |constraints: &ActiveConstraints| best_cuts(&scorer, &tally, constraints, workers);
        let (BestCuts { mut found, by_score, .. }, limits) =
            match choose(&constraints, |best: &BestCuts| best.searched_bins, search)? {
                Ok(choice) => choice,
                Err(_) if is_kept => return Ok(Ok((at(&all, None, 0.0), vec![0, cells.len()]))),
                Err(refusal) => return Ok(Err(ColumnState::refused(refusal))),
            };
        let mut fit = searched(&found);
        // The score of a table has a stricter guard than the search, and may undo its result.
        let whole = Partition { edges: vec![0, cells.len()], host: None, score: 0.0 };
        if found.edges.len() > 2
            && !fit.is_informative()
            && constraints.keep(&tally.between(&whole.edges))
        {
            let single = searched(&whole);
            if by_score.is_none() && single.score < fit.score - slack(fit.score) {
                (fit, found) = (single, whole);
            }
        }
        by_score.iter().for_each(|other| fit.score_at_most(&searched(other)));
        if let Some(mut apart) = apart.filter(|_| options.guarded()) {
            let is_all = apart.is_informative() && !fit.is_informative();
            let must_merge =
                options.even.is_some() && fit.is_informative() && !apart.is_informative();
            if fit.score < 0.0 {
                apart.score_at_most(&fit);
            }
            if is_kept && !must_merge {
                return Ok(Ok((apart, vec![0, cells.len()])));
            }
            fit.score_at_most(&apart);
            if is_all {
                (fit, found.edges) = (apart, all);
            }
        }
        if !fit.is_leak && options.guarded() && scorer.explained(&cells.tally) >= LEAK_SHARE {
            let free = Constraint::ALL
                .into_iter()
                .fold(constraints, |constraints, each| constraints.eased(each));
            fit.is_leak = search(&free)?.is_some_and(|best| searched(&best.found).is_leak);
        }
        // The best of m cuts gains about ln(m) / 2 times what a given one does.
        let more = ((cells.len() as f64).ln() / 2.0 - 1.0).max(0.0);
        fit.chance_iv += scorer.chance_iv(more * (found.edges.len() - 2) as f64);
        fit.note_limits(&scorer, cells.len(), limits);
        fit.origin = Origin::Cut { candidates: cells.len() - 1, own: Vec::new(), hidden: 0.0 };
        Ok(Ok((fit, found.edges)))
    }

    /// The bins of `best`, which has these `edges`, with even cuts among them; it keeps its score. If
    /// it has no effect, the even cuts alone.
    fn evened(
        &self,
        best: Bins,
        edges: Vec<usize>,
        even: Even,
        scorer: &Scorer,
        cells: &Cells,
    ) -> Bins {
        let options = scorer.options;
        let is_kept = edges.len() > 2 && (best.is_informative() || !options.guarded());
        let own = if is_kept { edges } else { vec![0, cells.len()] };
        let is_strong = scorer.explained(&cells.tally.between(&own)) >= STRONG;
        let count = if is_kept && is_strong { even.strong } else { even.bins };
        let edges = divide(&cells.tally, own.clone(), count, scorer.min_rows(), options.max_bins);
        let bins = cells.between(&edges);
        if !is_kept {
            return Bins {
                origin: Origin::Even,
                ..self.fit(scorer, &bins, self.cuts(&bins), None, 0.0)
            };
        }
        let own: Vec<usize> = (0..edges.len()).filter(|&edge| own.contains(&edges[edge])).collect();
        // Merged missing rows stay within the bin that they joined.
        let joined = best.missing_in.and_then(|bin| {
            let parts = bins.tally.select(&Vec::from_iter(own[bin]..own[bin + 1]));
            Some(own[bin] + host(options.task, &parts, scorer.missing())?)
        });
        let (cost, gain) = (&scorer.cost, scorer.gain(&cells.tally, false));
        let chance =
            (cost.parameters(cells.len()) - cost.parameters(bins.len())) / cost.slope(gain);
        let hidden = (gain - scorer.gain(&bins.tally, false) - chance).max(0.0);
        Bins {
            score: best.score,
            is_leak: best.is_leak,
            origin: Origin::Cut { candidates: cells.len() - 1, own, hidden },
            ..self.fit(scorer, &bins, self.cuts(&bins), joined, 0.0)
        }
    }

    pub(super) fn merge_rare(
        &self,
        cells: &Cells,
        min_rows: u64,
        options: &Options,
    ) -> ColumnState {
        let bins = cells.between(&merge_rare(options.task, &cells.tally, min_rows));
        let scorer = Scorer::new(&bins.tally, &bins.aside, options);
        ColumnState::fit(self.fit(&scorer, &bins, self.cuts(&bins), None, 0.0))
    }

    pub(super) fn cuts(&self, bins: &Cells) -> Vec<Value> {
        let between = |pair: &[Span]| {
            let (left, right) = self.decimal_places.widen(pair[0].hi, pair[1].lo);
            self.domain.between(left, right)
        };
        bins.spans.windows(2).map(between).collect()
    }

    /// Turns a cut or a code back into an integer, if integers were read as floats. A knot may lie
    /// between two integers; other cuts have no need to.
    fn in_own_type(&self, cut: Value) -> Value {
        let is_knot = matches!(self.plan, Plan::Fixed(_, FixedCuts::Knots(_)));
        let is_whole = !is_knot || cut.to_f64().fract() == 0.0;
        if self.as_float() && is_whole { Value::Int(Domain::Integer.key(cut)) } else { cut }
    }

    /// The sentinel codes that were found.
    pub fn sentinels(&self) -> Vec<Value> {
        self.sentinels.iter().map(|&key| self.in_own_type(self.domain.value(key))).collect()
    }

    fn layout(&self, bins: &Cells, cuts: Vec<Value>) -> BinLayout {
        match self.plan {
            Plan::Ordinal => {
                BinLayout::Ranges(bins.spans.iter().map(|span| (span.lo, span.hi)).collect())
            }
            _ => {
                let cuts = cuts.into_iter().map(|cut| self.in_own_type(cut));
                BinLayout::Cuts(cuts.collect(), self.sentinels())
            }
        }
    }

    pub(super) fn fit(
        &self,
        scorer: &Scorer,
        bins: &Cells,
        cuts: Vec<Value>,
        host: Option<usize>,
        charge: f64,
    ) -> Bins {
        Bins::new(scorer, self.layout(bins, cuts), &bins.tally, host, charge, self.remark)
    }
}
