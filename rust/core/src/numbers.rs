//! The passes that an ordered column goes through.
//!
//! Sketch, then count. A survey zoom comes between them if the sketch lumps a crowd of rows in one
//! bucket, and a refining zoom after them if a threshold hides inside a cell.

use serde::{Deserialize, Serialize};

use crate::count::{Cells, Shape, Span, Zoom};
use crate::fold::{Next, Partial, Slice};
use crate::search::{Scorer, sharpen, suspects};
use crate::sketch::{Run, Sketch, candidates, fixed_cuts, heavy_rows};
use crate::{
    Domain, Error, Fit, Fixed, Layout, Options, Outcome, Plan, Remark, Result, Survey, Value,
    Workers,
};

/// The most zooms of either kind.
const MAX_ZOOMS: u8 = 2;
/// A bucket with fewer rows is not worth a pass.
const CROWD_ROWS: u64 = 16;
/// Fewer consecutive integers than this may well be a measurement.
const IDENTIFIER_ROWS: u64 = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Pass {
    Sketch,
    Survey {
        runs: Vec<Run>,
        zoom: Zoom,
    },
    Search {
        cuts: Vec<i128>,
    },
    Refine {
        cells: Cells,
        zoom: Zoom,
    },
    /// Levels that stay as they are, or fixed cuts.
    Count {
        cuts: Vec<Value>,
    },
}

/// An ordered column on its way to its bins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Numbers {
    plan: Plan,
    domain: Domain,
    pass: Pass,
    zooms: u8,
    identifier: bool,
}

impl Numbers {
    pub fn new(plan: Plan, domain: Domain) -> Self {
        let pass = match &plan {
            Plan::Fixed(_, Fixed::Cuts(cuts)) => Pass::Count { cuts: cuts.clone() },
            _ => Pass::Sketch,
        };
        Self { plan, domain, pass, zooms: 0, identifier: false }
    }

    pub fn scan(&self, slice: &Slice) -> Result<Partial> {
        slice.expect(Some(self.domain))?;
        Ok(match &self.pass {
            Pass::Sketch => Partial::Sketch(Sketch::scan(slice, self.domain.is_float())?),
            Pass::Survey { zoom, .. } | Pass::Refine { zoom, .. } => {
                Partial::Cells(zoom.count(slice)?)
            }
            Pass::Search { cuts } => Partial::Cells(Cells::count(cuts, slice)?),
            Pass::Count { cuts } => {
                let keys: Vec<i128> = cuts.iter().map(|&cut| self.domain.key(cut)).collect();
                Partial::Cells(Cells::count(&keys, slice)?)
            }
        })
    }

    pub fn advance(
        mut self,
        partial: Partial,
        options: &Options,
        workers: &Workers,
    ) -> Result<Next> {
        match (std::mem::replace(&mut self.pass, Pass::Sketch), partial) {
            (Pass::Sketch, Partial::Sketch(sketch)) => Ok(self.choose_cuts(sketch.runs(), options)),
            (Pass::Survey { runs, zoom }, Partial::Cells(counted)) => {
                let mut finer = Vec::with_capacity(runs.len());
                for run in runs {
                    match zoom.inside(run.span, &counted) {
                        Some(fine) => finer.extend(fine.runs()),
                        None => finer.push(run),
                    }
                }
                Ok(self.choose_cuts(finer, options))
            }
            (Pass::Search { .. }, Partial::Cells(cells)) => {
                self.search(cells.occupied(0..cells.len()), options, workers)
            }
            (Pass::Refine { cells, zoom }, Partial::Cells(counted)) => {
                let scorer = Scorer::new(&cells.tally, &cells.missing, options);
                let mut finer = cells.cleared();
                for (index, &span) in cells.spans.iter().enumerate() {
                    match zoom
                        .inside(span, &counted)
                        .map(|fine| sharpen(&scorer, &cells.tally, index, &fine))
                    {
                        Some(fine) => finer.extend(&fine, 0..fine.len()),
                        None => finer.extend(&cells, index..index + 1),
                    }
                }
                self.search(finer, options, workers)
            }
            (Pass::Count { cuts }, Partial::Cells(cells)) => {
                let scorer = Scorer::new(&cells.tally, &cells.missing, options);
                let bins = if self.plan == Plan::Ordinal || cuts.is_empty() {
                    &cells.occupied(0..cells.len())
                } else {
                    &cells
                };
                Ok(Next::fit(self.fit(&scorer, bins, cuts, 0.0)))
            }
            _ => Err(Error::Mismatch("the scan is from another pass")),
        }
    }

    fn then(self, pass: Pass, zooms: u8) -> Next {
        Next::Numbers(Self { pass, zooms, ..self })
    }

    fn choose_cuts(mut self, runs: Vec<Run>, options: &Options) -> Next {
        let resolution = match self.plan {
            Plan::Survey(_) => return Next::Done(Outcome::Survey(Survey::new(self.domain, &runs))),
            Plan::Fixed(_, Fixed::EqualWidth(_)) => 1,
            _ => options.max_candidates,
        };
        let crowd = heavy_rows(&runs, resolution).max(CROWD_ROWS);
        let crowded = || runs.iter().filter(|run| run.rows >= crowd && !run.span.is_point());
        if let Some(rows) = crowded().map(|run| run.rows).max().filter(|_| self.zooms < MAX_ZOOMS) {
            let zoom = Zoom::new(crowded().map(|run| run.span).collect(), rows, Shape::ROWS);
            let zooms = self.zooms + 1;
            return self.then(Pass::Survey { runs, zoom }, zooms);
        }
        self.identifier = self.plan == Plan::Search(Domain::Integer) && counts_up(&runs);
        let pass = match &self.plan {
            Plan::Fixed(_, fixed) => Pass::Count { cuts: fixed_cuts(self.domain, fixed, &runs) },
            Plan::Ordinal
                if options.keeps(runs.len()) && runs.iter().all(|run| run.span.is_point()) =>
            {
                Pass::Count { cuts: runs.iter().map(|run| Value::Int(run.span.hi)).collect() }
            }
            _ => Pass::Search { cuts: candidates(self.domain, &runs, options.max_candidates) },
        };
        self.then(pass, 0)
    }

    fn search(self, cells: Cells, options: &Options, workers: &Workers) -> Result<Next> {
        let scorer = Scorer::new(&cells.tally, &cells.missing, options);
        if cells.len() == 0 {
            return Ok(Next::fit(self.fit(&scorer, &cells, Vec::new(), 0.0)));
        }
        let (edges, charge) = scorer.best_cuts(&cells.tally, workers)?;
        let suspects =
            if self.zooms < MAX_ZOOMS { suspects(&scorer, &cells, &edges) } else { Vec::new() };
        if let Some(rows) = suspects.iter().map(|&cell| cells.tally.rows(cell) as u64).max() {
            let zoom = Zoom::new(
                suspects.iter().map(|&cell| cells.spans[cell]).collect(),
                rows,
                Shape::of(options),
            );
            let zooms = self.zooms + 1;
            return Ok(self.then(Pass::Refine { cells, zoom }, zooms));
        }
        let bins = cells.between(&edges);
        let cuts = bins
            .spans
            .windows(2)
            .map(|pair| self.domain.shortest(pair[0].hi, pair[1].lo - 1))
            .collect();
        let mut fit = self.fit(&scorer, &bins, cuts, charge);
        fit.note_size_limit(&scorer, cells.len());
        Ok(Next::fit(fit))
    }

    fn fit(&self, scorer: &Scorer, bins: &Cells, cuts: Vec<Value>, charge: f64) -> Fit {
        let layout = match self.plan {
            Plan::Ordinal => {
                Layout::Ranges(bins.spans.iter().map(|span| (span.lo, span.hi)).collect())
            }
            _ => Layout::Cuts(cuts),
        };
        let extent = bins.runs().filter(|run| run.rows > 0).map(|run| run.span).reduce(Span::join);
        let distinct = extent.map_or(0, |span| if span.is_point() { 1 } else { 2 });
        let mut fit = Fit::new(scorer, layout, &bins.tally, charge, distinct);
        if self.identifier {
            fit.remark = Some(Remark::Identifier);
        }
        fit
    }
}

/// Whether the runs are those of consecutive integers, each met once.
fn counts_up(runs: &[Run]) -> bool {
    runs.iter().all(|run| run.span.hi - run.span.lo + 1 == i128::from(run.rows))
        && runs.windows(2).all(|pair| pair[0].span.hi + 1 == pair[1].span.lo)
        && runs.iter().map(|run| run.rows).sum::<u64>() >= IDENTIFIER_ROWS
}
