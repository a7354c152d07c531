//! From the counted cells of an ordered column to its bins.

use super::{MAX_ZOOMS, Numbers, Pass};
use crate::count::{Cells, Shape, Zoom};
use crate::fold::Next;
use crate::search::{Found, Rules, Scorer, best_cuts, choose, divide, host, merge_rare, suspects};
use crate::validation::{Holdout, Validation};
use crate::{Domain, Error, Even, Fit, Layout, Options, Origin, Plan, Result, Value, Workers};

/// An effect is strong if it explains this share of the target.
const STRONG: f64 = 0.03;
/// With an effect of its own in each of more strata, a cell often stands apart by chance alone.
const FEW_STRATA: usize = 16;

impl Numbers {
    /// Goes on from occupied `cells`: to the bins, or to a closer look, or to the validation rows.
    pub(super) fn search(self, cells: Cells, options: &Options, workers: &Workers) -> Result<Next> {
        let fit = match self.best(&cells, None, options, workers)? {
            Ok((fit, edges)) => {
                let scorer = Scorer::new(&cells.tally, &cells.aside, options);
                let is_noisy = options.varies && options.strata > FEW_STRATA;
                let suspects = if self.zooms < MAX_ZOOMS && !is_noisy {
                    suspects(&scorer, &cells, &edges)
                } else {
                    Vec::new()
                };
                if let Some(rows) = suspects.iter().map(|&cell| cells.tally.rows(cell) as u64).max()
                {
                    let spans = suspects.iter().map(|&cell| cells.spans[cell]).collect();
                    let (zoom, zooms) =
                        (Zoom::new(spans, rows, Shape::of(options)), self.zooms + 1);
                    return Ok(self.then(Pass::Refine { cells, zoom }, zooms));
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
        Ok(Next::fit(fit))
    }

    pub fn validated(
        self,
        holdout: &Holdout,
        options: &Options,
        workers: &Workers,
    ) -> Result<Next> {
        let Pass::Validate(cells) = &self.pass else { return Err(Error::OTHER_PASS) };
        let best = self.best(cells, Some(holdout), options, workers)?;
        Ok(best.map_or_else(|refused| refused, |(fit, _)| Next::fit(fit)))
    }

    /// The best bins with their edges, or else the refusal.
    fn best(
        &self,
        cells: &Cells,
        holdout: Option<&Holdout>,
        options: &Options,
        workers: &Workers,
    ) -> Result<std::result::Result<(Fit, Vec<usize>), Next>> {
        let scorer = Scorer::new(&cells.tally, &cells.aside, options);
        let (rules, tally) = (Rules::new(&scorer, holdout), Holdout::beside(holdout, &cells.tally));
        let may_keep = self.plan == Plan::Ordinal && options.keeps(cells.len());
        if cells.len() == 0 || may_keep && rules.keep(&tally) {
            let fit = self.fit(&scorer, cells, Vec::new(), None, 0.0);
            return Ok(Ok((fit, vec![0, cells.len()])));
        }
        let search = |rules: &Rules| best_cuts(&scorer, &tally, rules, workers);
        let (Found { edges, host, .. }, limits) =
            match choose(&rules, |found: &Found| found.edges.len() - 1, search)? {
                Ok(choice) => choice,
                Err(refusal) => return Ok(Err(Next::refused(refusal))),
            };
        let bins = cells.between(&edges);
        let charge = scorer.cut_charge(cells.len(), bins.len());
        let mut fit = self.fit(&scorer, &bins, self.cuts(&bins), host, charge);
        fit.note_limits(&scorer, cells.len(), limits);
        fit.origin = Origin::Cut { candidates: cells.len() - 1, own: Vec::new(), hidden: 0.0 };
        Ok(Ok((fit, edges)))
    }

    /// The bins of `best`, which has these `edges`, with even cuts among them; it keeps its score. If
    /// it has no effect, the even cuts alone.
    fn evened(
        &self,
        best: Fit,
        edges: Vec<usize>,
        even: Even,
        scorer: &Scorer,
        cells: &Cells,
    ) -> Fit {
        let options = scorer.options;
        let is_kept = edges.len() > 2 && (best.is_informative() || !options.guarded());
        let own = if is_kept { edges } else { vec![0, cells.len()] };
        let count = if is_kept && best.explained >= STRONG { even.strong } else { even.bins };
        let edges = divide(&cells.tally, own.clone(), count, scorer.min_rows(), options.max_bins);
        let bins = cells.between(&edges);
        if !is_kept {
            return Fit {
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
        Fit {
            score: best.score,
            origin: Origin::Cut { candidates: cells.len() - 1, own, hidden },
            ..self.fit(scorer, &bins, self.cuts(&bins), joined, 0.0)
        }
    }

    pub(super) fn merge_rare(&self, cells: &Cells, min_rows: u64, options: &Options) -> Next {
        let bins = cells.between(&merge_rare(options.task, &cells.tally, min_rows));
        let scorer = Scorer::new(&bins.tally, &bins.aside, options);
        Next::fit(self.fit(&scorer, &bins, self.cuts(&bins), None, 0.0))
    }

    fn cuts(&self, bins: &Cells) -> Vec<Value> {
        bins.spans.windows(2).map(|pair| self.domain.shortest(pair[0].hi, pair[1].lo - 1)).collect()
    }

    /// Turns a cut back into an integer, if integers were read as floats. A quantile may lie
    /// between two integers; a searched cut has no need to.
    fn in_own_type(&self, cut: Value) -> Value {
        let is_whole = matches!(self.plan, Plan::Search(_)) || cut.to_f64().fract() == 0.0;
        if self.as_float() && is_whole { Value::Int(Domain::Integer.key(cut)) } else { cut }
    }

    fn layout(&self, bins: &Cells, cuts: Vec<Value>) -> Layout {
        match self.plan {
            Plan::Ordinal => {
                Layout::Ranges(bins.spans.iter().map(|span| (span.lo, span.hi)).collect())
            }
            _ => Layout::Cuts(cuts.into_iter().map(|cut| self.in_own_type(cut)).collect()),
        }
    }

    pub(super) fn fit(
        &self,
        scorer: &Scorer,
        bins: &Cells,
        cuts: Vec<Value>,
        host: Option<usize>,
        charge: f64,
    ) -> Fit {
        Fit::new(scorer, self.layout(bins, cuts), &bins.tally, host, charge, self.remark)
    }
}
