//! Reads the core's options from a `binsift.input.options.Options`, whose values are checked.

use std::str::FromStr;

use binsift_core::{
    BinSize, Constraints, Criterion, FrequencyBinning, Options, SearchCost, Subdivision,
};
use pyo3::intern;
use pyo3::prelude::*;

use crate::run::value_error;
use crate::target::Target;
use crate::values::Number;

/// The choice that a Python string names.
pub fn parse<T: FromStr<Err: ToString>>(name: Option<String>) -> PyResult<Option<T>> {
    name.map(|name| name.parse().map_err(value_error)).transpose()
}

fn size(size: Option<Number>) -> Option<BinSize> {
    size.map(|size| match size {
        Number::Int(rows) => BinSize::Rows(rows as u64),
        Number::Float(share) => BinSize::Share(share),
    })
}

/// The options for fitting a column against `target`. An option of `None` has the core's default.
pub fn read(options: &Bound<'_, PyAny>, target: &Target) -> PyResult<Options> {
    macro_rules! attribute {
        ($name:ident) => {
            options.getattr(intern!(options.py(), stringify!($name)))?
        };
    }
    macro_rules! optional {
        ($name:ident: $type:ty) => {
            attribute!($name).extract::<Option<$type>>()?
        };
    }
    let default = Constraints::default();
    let constraints = Constraints {
        merge_missing: attribute!(missing).eq("merge")?,
        validate: attribute!(validate).is_truthy()?,
        both_classes: attribute!(both_classes).is_truthy()?,
        monotonic: parse(optional!(monotonic: String).filter(|trend| trend != "none"))?,
        min_rate_gap: optional!(min_rate_gap: f64).unwrap_or(default.min_rate_gap),
        max_pvalue: optional!(pvalue_limit: f64),
        min_bin_size: size(optional!(min_bin_size: Number)).unwrap_or(default.min_bin_size),
        max_bin_size: size(optional!(max_bin_size: Number)),
        min_events: optional!(min_events: u64).unwrap_or(default.min_events),
        min_bins: optional!(min_bins: usize).unwrap_or(default.min_bins),
        max_bins: optional!(max_bins: usize).unwrap_or(usize::MAX),
    };
    let criterion: Option<Criterion> = parse(optional!(criterion: String))?;
    let search_cost = attribute!(search_cost);
    Ok(Options {
        constraints,
        criterion,
        search_cost: match (search_cost.eq("auto")?, search_cost.is_truthy()?) {
            (true, _) => SearchCost::Auto,
            (false, true) => SearchCost::On,
            (false, false) => SearchCost::Off,
        },
        find_dispersion: target.find_dispersion,
        pvalue_exempts_two_values: attribute!(max_pvalue).is_none(),
        special: Vec::new(),
        find_sentinels: attribute!(find_sentinels).is_truthy()?,
        max_candidates: optional!(max_candidates: usize)
            .unwrap_or_else(|| Options::default_candidates(criterion, &target.core)),
        group_levels: attribute!(group_levels).is_truthy()?,
        by_frequency: optional!(by_frequency: ByFrequency).map(
            |ByFrequency { quantiles, rows, min_rows, max_levels }| FrequencyBinning {
                rows,
                quantiles,
                min_rows,
                max_levels,
            },
        ),
        subdivision: optional!(subdivision: (usize, usize))
            .map(|(bins, bins_if_strong)| Subdivision { bins, bins_if_strong }),
    })
}

/// A `binsift.input.options.ByFrequency`.
#[derive(FromPyObject)]
struct ByFrequency {
    quantiles: u64,
    rows: Option<u64>,
    min_rows: u64,
    max_levels: Option<usize>,
}
