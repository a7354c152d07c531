//! Reads a column's options from a dict. `_core.pyi` describes its form.

use binsift_core::{
    BinSize, Criterion, Even, FrequencyBinning, Monotonic, Options, SearchCost, Task,
};
use pyo3::prelude::*;

use crate::plan::{Member, Number};
use crate::run::value_error;

fn size(size: Number) -> PyResult<BinSize> {
    Ok(match size {
        Number::Int(rows) => BinSize::Rows(rows.try_into()?),
        Number::Float(share) => BinSize::Share(share),
    })
}

fn monotonic(name: &str) -> PyResult<Monotonic> {
    Ok(match name {
        "increasing" => Monotonic::Increasing,
        "decreasing" => Monotonic::Decreasing,
        "peak" => Monotonic::Peak,
        "valley" => Monotonic::Valley,
        "either" => Monotonic::Either,
        "auto" => Monotonic::Auto,
        _ => return Err(value_error("unknown trend")),
    })
}

/// The fields of [`Options`], as the items of a dict.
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

impl TryFrom<Settings> for Options {
    type Error = PyErr;

    fn try_from(settings: Settings) -> PyResult<Self> {
        Ok(Self {
            task: match (settings.task.0.as_str(), settings.task.1, settings.task.2) {
                ("classes", Number::Int(count), Number::Int(event))
                    if (0..count).contains(&event) =>
                {
                    Task::Classes { count: count as usize, event: event as usize }
                }
                ("continuous", Number::Float(center), Number::Float(scale)) => {
                    Task::Continuous { center, scale }
                }
                _ => return Err(value_error("unknown task")),
            },
            weighted: settings.weighted,
            repeats: settings.repeats,
            cluster_share: settings.unit_share,
            clip: settings.clip,
            find_dispersion: settings.find_dispersion,
            ignores_clip: false,
            dispersion: 1.0,
            find_sentinels: settings.find_sentinels,
            max_pvalue: settings.max_pvalue,
            spares_flags: settings.spares_flags,
            strata: settings.strata,
            varies: true,
            even: settings.even.map(|(bins, strong)| Even { bins, strong }),
            criterion: match settings.criterion.as_str() {
                "aic" => Criterion::Aic,
                "bic" => Criterion::Bic,
                "aicc" => Criterion::Aicc,
                "iv" => Criterion::Iv,
                _ => return Err(value_error("unknown criterion")),
            },
            search_cost: match settings.search_cost.as_str() {
                "off" => SearchCost::Off,
                "on" => SearchCost::On,
                "auto" => SearchCost::Auto,
                _ => return Err(value_error("unknown search cost")),
            },
            max_bins: settings.max_bins.unwrap_or(usize::MAX),
            min_bins: settings.min_bins.max(1),
            min_bin_size: size(settings.min_bin_size)?,
            max_bin_size: settings.max_bin_size.map(size).transpose()?,
            min_events: settings.min_events,
            both_classes: settings.both_classes,
            min_rate_gap: settings.min_rate_gap,
            monotonic: settings.monotonic.as_deref().map(monotonic).transpose()?,
            validate: settings.validate,
            special: Member::groups(settings.special),
            merge_missing: settings.merge_missing,
            frequency: settings.frequency.map(|(quantiles, rows, min_rows, max_levels)| {
                FrequencyBinning { rows, quantiles, min_rows, max_levels }
            }),
            max_candidates: settings.max_candidates,
            group_levels: settings.group_levels,
        })
    }
}
