//! Macros for what many classes need: read-only attributes, and pickling.

/// Gives `$class` an attribute for each of these fields of the core value in its field `$inner`.
macro_rules! attributes {
    ($class:ident.$inner:tt { $($name:ident: $type:ty),* $(,)? }) => {
        #[pyo3::pymethods]
        impl $class {
            $(
                #[getter]
                fn $name(&self) -> $type {
                    Clone::clone(&self.$inner.$name)
                }
            )*
        }
    };
}

/// Lets each class be pickled through serde, so that it can travel between processes.
macro_rules! picklable {
    ($($class:ident),*) => {$(
        #[pyo3::pymethods]
        impl $class {
            fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (Vec<u8>,))> {
                let state = postcard::to_vec(&*this.try_borrow()?).map_err(crate::run::value_error)?;
                Ok((this.get_type().getattr("_restore")?, (state,)))
            }

            #[staticmethod]
            fn _restore(state: &[u8]) -> PyResult<Self> {
                postcard::from_bytes(state).map_err(crate::run::value_error)
            }
        }
    )*};
}

pub(crate) use {attributes, picklable};
