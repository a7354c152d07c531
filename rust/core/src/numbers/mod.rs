//! The passes that an ordered column goes through.
//!
//! The first pass sketches the values, which gives candidate cuts, and the second counts the target
//! between those. A fine pass comes between them if the sketch lumps a crowd of rows in one bucket,
//! and another after them if a threshold hides inside a cell.

mod bins;

use serde::{Deserialize, Serialize};

use crate::count::{Cells, FineGrid, Span};
use crate::fold::{ColumnScan, ColumnSlice, ColumnState};
use crate::input::KeyType;
use crate::options::Settings;
use crate::search::{Scorer, sharpen};
use crate::sketch::{
    DecimalPlaces, FrequencyCuts, Run, Sketch, candidates, cell_spans, fixed_cuts, heavy_rows,
    sentinels,
};
use crate::value_sample::may_identify;
use crate::{
    Domain, Error, FixedCuts, FrequencyBinning, Options, Outcome, Plan, Remark, Result, Rows,
    Survey, Target, Value, Values, Workers,
};

/// The most fine passes before the count, and the most after it.
const MAX_FINE_PASSES: u8 = 2;
/// The most fine passes in binning by frequency, which may have to part a frequent value from its
/// bucket, and then find quantiles.
const MAX_FREQUENCY_PASSES: u8 = 4;
/// A bucket with fewer rows is not worth a pass.
const CROWD_ROWS: u64 = 16;
/// For weighted quantiles, the greatest weight counts as this many rows.
const WEIGHT_STEPS: u64 = 1 << 24;
/// Floats hold every integer below this.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// What the next pass over an ordered column does.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Pass {
    /// Sketches the values.
    Sketch,
    /// Splits the crowded buckets among the sketch's `runs`.
    Resolve { runs: Vec<Run>, fine_grid: FineGrid },
    /// Counts the target between candidate cuts, for a search.
    Search {
        spans: Vec<Span>,
        /// The sketch, if its crowded buckets were taken on trust to hold one value each.
        trusted: Option<Vec<Run>>,
    },
    /// Splits those of the counted `cells` that may hide a threshold.
    Refine { cells: Cells, fine_grid: FineGrid },
    /// Counts cells by frequency or between quantiles, of which any rare ones then merge.
    Frequent { spans: Vec<Span>, min_rows: u64 },
    /// Counts the target between fixed cuts.
    Count { spans: Vec<Span>, cuts: Vec<Value> },
    /// Waits for the validation rows to be counted in these cells.
    Validate(Cells),
}

impl Pass {
    /// Counts between `cuts`, keeping empty bins.
    fn fixed(domain: Domain, cuts: Vec<Value>) -> Self {
        let ends = cuts.iter().map(|&cut| domain.key(cut)).chain([i128::MAX]);
        Self::Count { spans: ends.map(|hi| Span { lo: i128::MIN, hi }).collect(), cuts }
    }
}

/// An ordered column on its way to its bins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Numbers {
    plan: Plan,
    domain: Domain,
    /// Integers are read as floats, which `domain` then describes, while that is exact: pandas
    /// stores integers with nulls as floats, and both forms are to get the same bins. Decimals
    /// are read as 64 bits once they are known to fit.
    keys: Option<KeyType>,
    pass: Pass,
    /// The fine passes that the current stage has taken.
    fine_passes: u8,
    /// What the sketch showed about the column.
    remark: Option<Remark>,
    decimal_places: DecimalPlaces,
    /// The keys of the sentinel codes. The fold makes them the special codes of later passes.
    sentinels: Vec<i128>,
    /// Whether the next pass is to show if the column is an identifier.
    pub may_identify: bool,
}

impl Numbers {
    pub fn new(plan: Plan, domain: Domain, options: &Options) -> Self {
        let pass = match plan.fixed_cuts() {
            Some(FixedCuts::Given(cuts)) => Pass::fixed(domain, cuts.clone()),
            _ => Pass::Sketch,
        };
        let is_exact = |&(key, _): &(i128, u32)| (key as f64).abs() < EXACT_INTEGERS;
        let as_float = matches!(
            plan,
            Plan::Search(Domain::Integer)
                | Plan::Fixed {
                    domain: Domain::Integer,
                    cuts: FixedCuts::Quantiles(_) | FixedCuts::Knots(_)
                }
        ) && domain.keys(options.special_codes()).iter().all(is_exact);
        let domain = if as_float { Domain::Float64 } else { domain };
        Self {
            plan,
            domain,
            keys: as_float.then_some(KeyType::Float),
            pass,
            fine_passes: 0,
            remark: None,
            decimal_places: DecimalPlaces::new(false),
            sentinels: Vec::new(),
            may_identify: false,
        }
    }

    /// Whether the column holds integers that are read as floats.
    fn as_float(&self) -> bool {
        self.keys == Some(KeyType::Float)
    }

    /// Whether ranks go by weight, and not by rows.
    fn is_weighted(&self, target: &Target) -> bool {
        target.weighted && matches!(self.plan.fixed_cuts(), Some(FixedCuts::Quantiles(_)))
    }

    /// Notes whether the column turned out to be an identifier.
    pub fn identified(&mut self, is_identifier: bool) {
        self.may_identify = false;
        self.remark = is_identifier.then_some(Remark::Identifier);
    }

    pub fn scan(&self, slice: &ColumnSlice) -> Result<ColumnScan> {
        slice.expect(Some(if self.as_float() { Domain::Integer } else { self.domain }))?;
        let special = self.domain.keys(slice.options.special_codes());
        let ranks_rows = matches!(self.pass, Pass::Sketch | Pass::Resolve { .. });
        let sizes = (ranks_rows && self.is_weighted(&slice.target)).then(|| sizes(slice));
        let frequency = sizes.as_deref().map(|sizes| Values::F64(sizes).into());
        let sized = frequency.is_some().then(|| Rows { frequency, ..slice.rows.clone() });
        let rows = sized.as_ref().unwrap_or(slice.rows);
        let slice = &ColumnSlice { keys: self.keys, special: &special, rows, ..slice.clone() };
        Ok(match &self.pass {
            Pass::Sketch => ColumnScan::Sketch(Sketch::scan(slice, self.domain.is_float())?),
            Pass::Resolve { fine_grid, .. } | Pass::Refine { fine_grid, .. } => {
                ColumnScan::Cells(fine_grid.count(slice)?)
            }
            Pass::Search { spans, trusted } => {
                ColumnScan::Cells(Cells::count(spans, trusted.is_some(), slice)?)
            }
            Pass::Count { spans, .. } => ColumnScan::Cells(Cells::count(spans, false, slice)?),
            Pass::Frequent { spans, .. } => ColumnScan::Cells(Cells::count(spans, true, slice)?),
            Pass::Validate(_) => return Err(Error::OTHER_PASS),
        })
    }

    pub fn advance(
        mut self,
        column_scan: ColumnScan,
        settings: Settings,
        workers: &Workers,
    ) -> Result<ColumnState> {
        match (std::mem::replace(&mut self.pass, Pass::Sketch), column_scan) {
            (Pass::Sketch, ColumnScan::Sketch(sketch)) => {
                self.decimal_places = sketch.decimal_places;
                Ok(self.sketched(sketch.into_runs(), settings))
            }
            (Pass::Sketch, ColumnScan::Nothing) if matches!(self.plan, Plan::Survey { .. }) => {
                Ok(ColumnState::Done(Outcome::Survey(Survey::default())))
            }
            (Pass::Resolve { runs, fine_grid }, ColumnScan::Cells(counted)) => {
                let mut finer = Vec::with_capacity(runs.len());
                for run in runs {
                    match fine_grid.inside(run.span, &counted) {
                        Some(fine) => finer.extend(fine.runs()),
                        None => finer.push(run),
                    }
                }
                Ok(self.choose_cuts(finer, settings))
            }
            (Pass::Search { trusted: Some(runs), .. }, ColumnScan::Cells(cells))
                if cells.runs().any(is_crowded(&runs, settings.options)) =>
            {
                Ok(self.resolve(runs, settings.options))
            }
            (Pass::Search { .. }, ColumnScan::Cells(cells)) => {
                self.search(cells.occupied(0..cells.len()), settings, workers)
            }
            (Pass::Refine { cells, fine_grid }, ColumnScan::Cells(counted)) => {
                let scorer = Scorer::new(&cells.tally, &cells.aside, settings);
                let mut finer = cells.cleared();
                for (index, &span) in cells.spans.iter().enumerate() {
                    match fine_grid
                        .inside(span, &counted)
                        .map(|fine| sharpen(&scorer, &cells.tally, index, &fine))
                    {
                        Some(fine) => finer.extend(&fine, 0..fine.len()),
                        None => finer.extend(&cells, index..index + 1),
                    }
                }
                self.search(finer, settings, workers)
            }
            (Pass::Count { cuts, .. }, ColumnScan::Cells(cells)) => {
                let scorer = Scorer::new(&cells.tally, &cells.aside, settings);
                let bins = if cuts.is_empty() { &cells.occupied(0..cells.len()) } else { &cells };
                Ok(ColumnState::done(self.fit(&scorer, bins, cuts, None, 0.0)))
            }
            (Pass::Frequent { min_rows, .. }, ColumnScan::Cells(cells)) => {
                Ok(self.merge_rare(&cells.occupied(0..cells.len()), min_rows, settings))
            }
            _ => Err(Error::OTHER_PASS),
        }
    }

    /// The column's state with this next `pass`.
    fn then(self, pass: Pass, fine_passes: u8) -> ColumnState {
        ColumnState::Numbers(Self { pass, fine_passes, ..self })
    }

    /// Settles the type of the keys, now that their range is known.
    fn sketched(mut self, runs: Vec<Run>, settings: Settings) -> ColumnState {
        let ends = runs.first().zip(runs.last());
        let ends = ends.map_or([0, 0], |(first, last)| [first.span.lo, last.span.hi]);
        let is_exact = |key| self.domain.value(key).to_f64().abs() < EXACT_INTEGERS;
        if self.as_float() && !ends.into_iter().all(is_exact) {
            // Sketch again, as integers.
            return ColumnState::Numbers(Self { domain: Domain::Integer, keys: None, ..self });
        }
        if self.domain == Domain::Decimal {
            self.keys = Some(KeyType::Signed.holding(&ends));
        }
        self.choose_cuts(runs, settings)
    }

    /// Plans a fine pass over the crowded ones among `runs`.
    fn resolve(self, mut runs: Vec<Run>, options: &Options) -> ColumnState {
        let is_crowded = is_crowded(&runs, options);
        // A heavy value may open its bucket, and the cut below it needs to know of the gap.
        runs.dedup_by(|run, before| {
            let joins = is_crowded(*run) && !is_crowded(*before) && touch(before, run);
            if joins {
                *before = Run { span: before.span.join(run.span), rows: before.rows + run.rows };
            }
            joins
        });
        let crowded: Vec<Run> = runs.iter().copied().filter(|&run| is_crowded(run)).collect();
        self.look_into(&crowded, runs)
    }

    /// Plans a fine pass over the `unsure` ones among `runs`.
    fn look_into(self, unsure: &[Run], runs: Vec<Run>) -> ColumnState {
        let rows = unsure.iter().map(|run| run.rows).max().expect("a bucket is in doubt");
        let fine_grid =
            FineGrid::new(unsure.iter().map(|run| run.span).collect(), rows, Target::ROWS_ONLY);
        let fine_passes = self.fine_passes + 1;
        self.then(Pass::Resolve { runs, fine_grid }, fine_passes)
    }

    fn cut_by_frequency(self, runs: Vec<Run>, frequency: FrequencyBinning) -> ColumnState {
        let frequent = FrequencyCuts::new(&runs, frequency);
        let cuts = if self.plan == Plan::Ordinal {
            runs[..runs.len() - 1].iter().map(|run| run.span.hi).collect()
        } else if let unsure @ [_, ..] = &frequent.unsure()[..]
            && self.fine_passes < MAX_FREQUENCY_PASSES
        {
            return self.look_into(unsure, runs);
        } else {
            frequent.cuts()
        };
        self.then(
            Pass::Frequent { spans: cell_spans(&runs, &cuts), min_rows: frequency.min_rows },
            0,
        )
    }

    /// Plans the next pass from the sketch's `runs`, or ends a survey.
    fn choose_cuts(mut self, mut runs: Vec<Run>, settings: Settings) -> ColumnState {
        let options = settings.options;
        let is_given = matches!(self.plan, Plan::Fixed { .. } | Plan::Ordinal);
        if options.find_sentinels && !is_given {
            let [low, high] = sentinels(self.domain, &runs);
            let values = low..runs.len() - high;
            let codes = [&runs[..low], &runs[values.end..]].concat();
            let unsure = Vec::from_iter(codes.iter().copied().filter(|run| !run.span.is_point()));
            if unsure.is_empty() && !codes.is_empty() {
                self.sentinels = codes.iter().map(|code| code.span.lo).collect();
                runs = runs[values].to_vec();
            } else if !unsure.is_empty() && self.fine_passes == 0 {
                return self.look_into(&unsure, runs);
            }
        }
        let is_constant = matches!(runs[..], [only] if only.span.is_point());
        self.remark = is_constant.then_some(Remark::Constant);
        let are_integers = self.as_float() || self.domain == Domain::Integer;
        self.may_identify = are_integers && !is_given && may_identify(self.domain, &runs);
        if let Plan::Survey { max_distinct, .. } = self.plan {
            let survey = match runs[..] {
                [] => Survey { distinct: Some(Vec::new()), ..Survey::default() },
                _ => Survey::of(self.domain, &runs, max_distinct),
            };
            let (sentinels, may_identify) = (self.sentinels(), self.may_identify);
            return ColumnState::Done(Outcome::Survey(Survey {
                sentinels,
                may_identify,
                ..survey
            }));
        }
        if let Some(frequency) = options.by_frequency.filter(|_| !runs.is_empty()) {
            return self.cut_by_frequency(runs, frequency);
        }

        let is_crowded = is_crowded(&runs, options);
        let needs_ranks = !matches!(self.plan.fixed_cuts(), Some(FixedCuts::EqualWidth(_)));
        let is_unsure = needs_ranks
            && self.fine_passes < MAX_FINE_PASSES
            && runs.iter().copied().any(is_crowded);
        // A crowded bucket between empty ones nearly always holds one value. The count can check
        // that.
        let stands_alone =
            |pair: &[Run]| !(touch(&pair[0], &pair[1]) && pair.iter().copied().any(is_crowded));
        let may_trust = self.fine_passes == 0 && matches!(self.plan, Plan::Search(_));
        if is_unsure && !(may_trust && runs.windows(2).all(stands_alone)) {
            return self.resolve(runs, options);
        }
        let pass = match self.plan.fixed_cuts() {
            _ if runs.is_empty() => Pass::fixed(self.domain, Vec::new()),
            Some(fixed @ FixedCuts::Quantiles(_)) => {
                // Equal weights are to give the quantiles of no weights.
                let shared = runs.iter().map(|run| run.rows.trailing_zeros()).min().unwrap_or(0);
                let shift = if self.is_weighted(&settings.target) {
                    shared.min(WEIGHT_STEPS.ilog2())
                } else {
                    0
                };
                runs.iter_mut().for_each(|run| run.rows >>= shift);
                let cuts = fixed_cuts(self.domain, fixed, &runs);
                let keys = Vec::from_iter(cuts.into_iter().map(|cut| self.domain.key(cut)));
                Pass::Frequent { spans: cell_spans(&runs, &keys), min_rows: 0 }
            }
            Some(fixed) => Pass::fixed(self.domain, fixed_cuts(self.domain, fixed, &runs)),
            None if self.plan == Plan::Ordinal && options.keeps_levels(runs.len()) => {
                Pass::Search { spans: runs.iter().map(|run| run.span).collect(), trusted: None }
            }
            None => Pass::Search {
                spans: cell_spans(&runs, &candidates(self.domain, &runs, options.max_candidates)),
                trusted: is_unsure.then_some(runs),
            },
        };
        self.then(pass, 0)
    }
}

/// A test for the runs of this sketch that are heavy, and may hold several values.
fn is_crowded(runs: &[Run], options: &Options) -> impl Fn(Run) -> bool + Copy + use<> {
    let crowd = heavy_rows(runs, options.max_candidates).max(CROWD_ROWS);
    move |run| run.rows >= crowd && !run.span.is_point()
}

/// Whether no key lies between two runs.
fn touch(lower: &Run, upper: &Run) -> bool {
    lower.span.hi + 1 == upper.span.lo
}

/// For each row of the slice, a whole number in proportion to its weight times its frequency.
fn sizes(slice: &ColumnSlice) -> Vec<f64> {
    let (mut sizes, mut weights) = (vec![0.0; slice.rows.len], vec![1.0; slice.range.len()]);
    let slice_sizes = &mut sizes[slice.range.clone()];
    slice_sizes.fill(1.0);
    for (column, out) in
        [(&slice.rows.frequency, &mut *slice_sizes), (&slice.rows.weights, &mut weights)]
    {
        column.iter().for_each(|column| _ = column.read(slice.range.clone(), out));
    }
    for (size, weight) in slice_sizes.iter_mut().zip(weights) {
        // The limit keeps the sum of 2^20 such rows from overflowing.
        *size = (*size * weight * WEIGHT_STEPS as f64).round().clamp(1.0, (1u64 << 43) as f64);
    }
    sizes
}
