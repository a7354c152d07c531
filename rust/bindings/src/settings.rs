//! Reads a column's target and options from a dict. `_core.pyi` describes its form.

use binsift_core::{BinSize, Constraints, FrequencyBinning, Options, Subdivision, Target, Task};
use pyo3::prelude::*;

use crate::plan::{Member, Number};
use crate::run::value_error;

fn size(size: Number) -> PyResult<BinSize> {
    Ok(match size {
        Number::Int(rows) => BinSize::Rows(rows.try_into()?),
        Number::Float(share) => BinSize::Share(share),
    })
}

/// The variant of an enum with this `name`.
fn parse<T: std::str::FromStr>(name: &str, what: &str) -> PyResult<T> {
    name.parse().map_err(|_| value_error(format!("unknown {what}")))
}

/// The fields of [`Target`] and [`Options`], as the items of a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    task: (String, Number, Number),
    weighted: bool,
    repeats: Option<f64>,
    unit_share: Option<f64>,
    clip: Option<[f64; 2]>,
    find_dispersion: bool,
    find_sentinels: bool,
    max_pvalue: Option<f64>,
    spares_flags: bool,
    strata: usize,
    even: Option<(usize, usize)>,
    criterion: String,
    search_cost: String,
    min_bins: usize,
    max_bin_size: Option<Number>,
    min_events: u64,
    both_classes: bool,
    min_rate_gap: f64,
    monotonic: Option<String>,
    validate: bool,
    special: Vec<Vec<Member>>,
    merge_missing: bool,
    frequency: Option<(u64, Option<u64>, u64, Option<usize>)>,
    max_bins: Option<usize>,
    min_bin_size: Number,
    max_candidates: usize,
    group_levels: bool,
}

impl Settings {
    pub fn target(&self) -> PyResult<Target> {
        let task = match (self.task.0.as_str(), &self.task.1, &self.task.2) {
            ("classes", &Number::Int(count), &Number::Int(event))
                if (0..count).contains(&event) =>
            {
                Task::classes(count as usize, event as usize)
            }
            ("continuous", &Number::Float(center), &Number::Float(scale)) => {
                Task::Continuous { center, scale }
            }
            _ => return Err(value_error("unknown task")),
        };
        let Self { weighted, clip, strata, .. } = *self;
        Ok(Target {
            task,
            weighted,
            design_effect: self.repeats,
            cluster_share: self.unit_share,
            clip,
            strata,
        })
    }

    pub fn split(self) -> PyResult<(Target, Options)> {
        let target = self.target()?;
        let constraints = Constraints {
            merge_missing: self.merge_missing,
            validate: self.validate,
            both_classes: self.both_classes,
            monotonic: self.monotonic.map(|name| parse(&name, "trend")).transpose()?,
            min_rate_gap: self.min_rate_gap,
            max_pvalue: self.max_pvalue,
            min_bin_size: size(self.min_bin_size)?,
            min_events: self.min_events,
            max_bin_size: self.max_bin_size.map(size).transpose()?,
            min_bins: self.min_bins.max(1),
            max_bins: self.max_bins.unwrap_or(usize::MAX),
        };
        let options = Options {
            constraints,
            criterion: Some(parse(&self.criterion, "criterion")?),
            search_cost: parse(&self.search_cost, "search cost")?,
            find_dispersion: self.find_dispersion,
            pvalue_exempts_two_values: self.spares_flags,
            special: Member::groups(self.special),
            find_sentinels: self.find_sentinels,
            max_candidates: self.max_candidates,
            group_levels: self.group_levels,
            by_frequency: self.frequency.map(|(quantiles, rows, min_rows, max_levels)| {
                FrequencyBinning { rows, quantiles, min_rows, max_levels }
            }),
            subdivision: self
                .even
                .map(|(bins, bins_if_strong)| Subdivision { bins, bins_if_strong }),
        };
        Ok((target, options))
    }
}
