//! `binsift._core`: Arrow import, error mapping and GIL release around `binsift-core`.
//!
//! Each class wraps the core's type of the same name. `python/binsift/_core.pyi` documents them.

mod arrays;
mod arrow;
mod assign;
mod byte_matrix;
mod clusters;
mod comparison;
mod digest;
mod fit;
mod fold;
mod joint;
mod macros;
mod numerals;
mod options;
mod pairs;
mod plan;
mod rows;
mod run;
mod survey;
mod tally;
mod target;
mod value_counts;
mod value_sample;
mod values;

// Each pass allocates tables anew, and the system's allocator would fault their pages in each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        arrays::{level_order, main_edges},
        arrow::Column,
        assign::{BinMapping, Unassigned, assign},
        byte_matrix::{Segments, contingency},
        clusters::{ClusterKeys, ClusterSums, Clusters},
        comparison::{BinnedSample, Comparison, OverallChange},
        digest::{Digest, digest},
        fit::{Fit, Layout, Refusal},
        fold::{Fold, Scan},
        joint::{JointColumns, JointTable, JointTables},
        numerals::NumeralCounts,
        pairs::{Associations, Correlations, Lifts, PairSums, ScaledColumn},
        plan::Plan,
        rows::Rows,
        survey::Survey,
        tally::{Tally, tabulate},
        target::{Target, Task},
        value_counts::ValueCounts,
        value_sample::{
            DuplicateRows, IntraclassCorrelation, ValueSample, correlations, sample_values,
        },
    };

    /// The number of threads that this process may run at once.
    #[pyfunction]
    fn available_threads() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))?;
        module.add("INFORMATIVE", binsift_core::INFORMATIVE)?;
        module.add("MIN_BIN_ROWS", binsift_core::MIN_BIN_ROWS)?;
        module.add("MAX_COLUMNS", binsift_core::MAX_COLUMNS)?;
        module.add("MAX_SEGMENTS", binsift_core::MAX_SEGMENTS)?;
        module.add("DEBUG", cfg!(debug_assertions))
    }
}
