//! Reads plans from plain Python values. `_core.pyi` describes their form.

use binsift_core::{Domain, FixedCuts, Level, Plan, Value};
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

impl Member {
    pub fn groups(groups: Vec<Vec<Self>>) -> Vec<Vec<Level>> {
        groups.into_iter().map(|group| group.into_iter().map(Level::from).collect()).collect()
    }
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
        _ => Domain::Time { ticks_per_day: kind.extract()? },
    })
}

pub fn domain_or_text(kind: &Bound<'_, PyAny>) -> PyResult<Option<Domain>> {
    (!kind.is_none()).then(|| domain(kind)).transpose()
}

pub fn plan(plan: &Bound<'_, PyAny>) -> PyResult<Plan> {
    let (method, kind, detail): (String, Bound<'_, PyAny>, Bound<'_, PyAny>) = plan.extract()?;
    let fixed = |cuts| PyResult::Ok(Plan::Fixed { domain: domain(&kind)?, cuts });
    Ok(match method.as_str() {
        "search" => Plan::Search(domain(&kind)?),
        "survey" => Plan::Survey { domain: domain(&kind)?, max_distinct: detail.extract()? },
        "cuts" => fixed(FixedCuts::Given(Number::values(detail.extract()?)))?,
        "equal_width" => fixed(FixedCuts::EqualWidth(detail.extract()?))?,
        "quantiles" => fixed(FixedCuts::Quantiles(detail.extract()?))?,
        "knots" => fixed(FixedCuts::Knots(detail.extract()?))?,
        "fd" => fixed(FixedCuts::FreedmanDiaconis { max_bins: detail.extract()? })?,
        "ordinal" => Plan::Ordinal,
        "nominal" => Plan::Nominal { domain: domain_or_text(&kind)? },
        "groups" => Plan::Groups {
            domain: domain_or_text(&kind)?,
            groups: Member::groups(detail.extract()?),
        },
        _ => return Err(value_error(format!("unknown method {method:?}"))),
    })
}
