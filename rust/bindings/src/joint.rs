//! Joint tables of coded columns, held in the core until one is asked for.

use binsift_core::{self as core, Axis, Error, JointColumns, JointTable, Origin, SubsetSearch};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::batch::Rows;
use crate::outcome::dict;
use crate::pickle::{Reduced, reduce, restore};
use crate::run::{run, value_error};
use crate::settings::Settings;

/// A column's codes, its number of bins and of bins of values, and their origin.
type Coded<'py> = (PyReadonlyArray1<'py, u8>, usize, usize, (String, usize, Vec<usize>, f64));

/// Joint tables, best first.
#[pyclass(frozen, module = "binsift._core")]
pub struct Crossings(Vec<JointTable>);

fn axis<'a>((codes, bins, values, (kind, number, list, hidden)): &'a Coded) -> PyResult<Axis<'a>> {
    let origin = match kind.as_str() {
        "fixed" => Origin::Fixed,
        "even" => Origin::EqualFrequency,
        "cut" => Origin::Searched {
            candidates: *number,
            best_edges: list.clone(),
            gain_within_bins: *hidden,
        },
        "grouped" => Origin::Grouped { sizes: list.clone() },
        _ => return Err(value_error("unknown origin")),
    };
    Ok(Axis { codes: codes.as_slice()?, bins: *bins, value_bins: *values, origin })
}

fn with_joint<T: Send>(
    py: Python<'_>,
    (columns, rows, settings, threads): Input,
    work: impl FnOnce(&JointColumns) -> core::Result<T> + Send,
) -> PyResult<T> {
    let axes: Vec<Axis> = columns.iter().map(axis).collect::<PyResult<_>>()?;
    let (target, options) = settings.split()?;
    run(py, threads, |workers| {
        work(&JointColumns::new(&axes, &rows.get().view(), &target, &options, workers)?)
    })
}

type Input<'py> = (Vec<Coded<'py>>, Py<Rows>, Settings, usize);

#[pymethods]
impl Crossings {
    /// The best sets, the size up to which all were tried, and whether a beam search ran.
    #[staticmethod]
    fn subsets(
        py: Python<'_>,
        input: Input,
        max_size: usize,
        top: usize,
        exhaustive: Option<bool>,
    ) -> PyResult<(Self, usize, bool)> {
        let found = with_joint(py, input, |joint| {
            joint.best_subsets(SubsetSearch { max_size, top, exhaustive })
        })?;
        Ok((Self(found.sets), found.exhaustive_to, found.beamed))
    }

    /// The table of all the columns, unless it is too large.
    #[staticmethod]
    fn whole(py: Python<'_>, input: Input) -> PyResult<Self> {
        with_joint(py, input, |joint| match joint.whole() {
            Err(Error::TooLarge) => Ok(Self(Vec::new())),
            found => Ok(Self(vec![found?])),
        })
    }

    #[staticmethod]
    fn interactions(py: Python<'_>, input: Input) -> PyResult<Self> {
        with_joint(py, input, |joint| joint.interactions()).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn overview<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let floats =
            |read: fn(&JointTable) -> f64| PyArray1::from_iter(py, self.0.iter().map(read));
        let counts = |read: fn(&JointTable) -> usize| {
            PyArray1::from_iter(py, self.0.iter().map(|own| read(own) as i64))
        };
        dict!(py,
            columns: PyArray1::from_iter(py, self.0.iter().flat_map(|own| &own.columns).map(|&own| own as i64)),
            size: counts(|own| own.columns.len()),
            n_cells: counts(JointTable::cells),
            score: floats(|own| own.score),
            delta_aic: floats(|own| own.delta_aic),
            explained: floats(|own| own.explained),
        )
    }

    fn find<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<usize>,
    ) -> PyResult<Option<Bound<'py, PyDict>>> {
        let written = |own: &JointTable| {
            dict!(py,
                edges: &own.edges,
                places: PyArray1::from_slice(py, &own.places),
                sums: PyArray1::from_slice(py, &own.sums),
                expected: PyArray1::from_slice(py, &own.expected),
                score: own.score,
                delta_aic: own.delta_aic,
                explained: own.explained,
            )
        };
        self.0.iter().find(|own| own.columns == columns).map(written).transpose()
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduce(this, &this.get().0)
    }

    #[staticmethod]
    fn _restore(state: &[u8]) -> PyResult<Self> {
        restore(state).map(Self)
    }
}
