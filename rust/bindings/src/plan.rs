//! Reads plans and options from plain Python values. `_core.pyi` describes their form.

use binsift_core::{Criterion, Domain, Fixed, Level, MinSize, Options, Plan, Task, Value};
use pyo3::prelude::*;

use crate::run::value_error;

/// A Python `int` or `float`.
#[derive(FromPyObject, IntoPyObject)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    pub fn values(numbers: Vec<Self>) -> Vec<Value> {
        numbers.into_iter().map(Value::from).collect()
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        match number {
            Number::Int(number) => Self::Int(number),
            Number::Float(number) => Self::Float(number),
        }
    }
}

impl From<&Value> for Number {
    fn from(value: &Value) -> Self {
        match *value {
            Value::Int(number) => Self::Int(number),
            Value::Float(number) => Self::Float(number),
        }
    }
}

/// A level: a Python `str`, `int` or `float`.
#[derive(FromPyObject, IntoPyObject)]
pub enum Member {
    Text(String),
    Number(Number),
}

impl From<Member> for Level {
    fn from(member: Member) -> Self {
        match member {
            Member::Text(text) => Self::Text(text),
            Member::Number(number) => Self::Number(number.into()),
        }
    }
}

impl From<&Level> for Member {
    fn from(level: &Level) -> Self {
        match level {
            Level::Text(text) => Self::Text(text.clone()),
            Level::Number(value) => Self::Number(value.into()),
        }
    }
}

pub fn domain(kind: &Bound<'_, PyAny>) -> PyResult<Domain> {
    Ok(match kind.extract::<&str>() {
        Ok("float32") => Domain::Float32,
        Ok("float64") => Domain::Float64,
        Ok("integer") => Domain::Integer,
        Ok("decimal") => Domain::Decimal,
        _ => Domain::Time(kind.extract()?),
    })
}

pub fn plan(plan: &Bound<'_, PyAny>) -> PyResult<Plan> {
    let (method, kind, detail): (String, Bound<'_, PyAny>, Bound<'_, PyAny>) = plan.extract()?;
    Ok(match method.as_str() {
        "search" => Plan::Search(domain(&kind)?),
        "survey" => Plan::Survey(domain(&kind)?),
        "cuts" => Plan::Fixed(domain(&kind)?, Fixed::Cuts(Number::values(detail.extract()?))),
        "equal_width" => Plan::Fixed(domain(&kind)?, Fixed::EqualWidth(detail.extract()?)),
        "quantiles" => Plan::Fixed(domain(&kind)?, Fixed::Quantiles(detail.extract()?)),
        "fd" => Plan::Fixed(domain(&kind)?, Fixed::FreedmanDiaconis(detail.extract()?)),
        "ordinal" => Plan::Ordinal,
        "nominal" => Plan::Nominal((!kind.is_none()).then(|| domain(&kind)).transpose()?),
        _ => return Err(value_error(format!("unknown method {method:?}"))),
    })
}

/// The fields of [`Options`], as the items of a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    task: (String, Number, Number),
    weighted: bool,
    criterion: String,
    search_cost: bool,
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
            criterion: match settings.criterion.as_str() {
                "aic" => Criterion::Aic,
                "bic" => Criterion::Bic,
                "aicc" => Criterion::Aicc,
                _ => return Err(value_error("unknown criterion")),
            },
            search_cost: settings.search_cost,
            max_bins: settings.max_bins.unwrap_or(usize::MAX),
            min_bin_size: match settings.min_bin_size {
                Number::Int(rows) => MinSize::Rows(rows.try_into()?),
                Number::Float(share) => MinSize::Share(share),
            },
            max_candidates: settings.max_candidates,
            group_levels: settings.group_levels,
        })
    }
}
