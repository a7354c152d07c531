//! All foreign memory: a Series imported through the Arrow C stream interface, without a copy.

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{Array, ArrayRef, make_array, types::*};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{ArrowError, DataType};
use binsift_core::{Bits, Chunk, Text, Values};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// The chunks of a Polars Series of booleans, plain numbers or strings.
#[pyclass(frozen, module = "binsift._core")]
pub struct Column(Vec<ArrayRef>);

#[pymethods]
impl Column {
    #[new]
    fn new(series: &Bound<'_, PyAny>) -> PyResult<Self> {
        let capsule = series
            .call_method0(intern!(series.py(), "__arrow_c_stream__"))?
            .cast_into::<PyCapsule>()?;
        let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of this name holds a stream, which `from_raw` moves out of it.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
        let arrays = read(stream).map_err(|error| PyTypeError::new_err(error.to_string()))?;
        match arrays.first() {
            Some(array) if values(array).is_none() => {
                Err(PyTypeError::new_err(format!("cannot read {}", array.data_type())))
            }
            _ => Ok(Self(arrays)),
        }
    }
}

impl Column {
    pub fn view(&self) -> binsift_core::Column<'_> {
        fn chunk(array: &ArrayRef) -> Option<Chunk<'_>> {
            let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
            Some(Chunk { values: values(array)?, validity: nulls.map(|nulls| bits(nulls.inner())) })
        }
        self.0.iter().filter_map(chunk).collect()
    }
}

pub fn views(columns: &[Py<Column>]) -> Vec<binsift_core::Column<'_>> {
    columns.iter().map(|column| column.get().view()).collect()
}

/// Drains a stream. The library's reader would refuse Polars' own format for 128-bit integers.
fn read(mut stream: FFI_ArrowArrayStream) -> Result<Vec<ArrayRef>, ArrowError> {
    let failed = || ArrowError::CDataInterface("the column could not be exported".into());
    let (get_schema, get_next) =
        stream.release().and(stream.get_schema()).zip(stream.get_next()).ok_or_else(failed)?;
    let mut schema = FFI_ArrowSchema::empty();
    // SAFETY: the stream is not released, and `schema` is an empty struct for it to fill.
    if unsafe { get_schema(&raw mut stream, &raw mut schema) } != 0 {
        return Err(failed());
    }
    let data_type = match schema.format() {
        "_pli128" => DataType::Decimal128(38, 0),
        _ => DataType::try_from(&schema)?,
    };
    let mut arrays = Vec::new();
    loop {
        let mut array = FFI_ArrowArray::empty();
        // SAFETY: as above.
        if unsafe { get_next(&raw mut stream, &raw mut array) } != 0 {
            return Err(failed());
        }
        if array.is_released() {
            return Ok(arrays);
        }
        // SAFETY: every array of a stream is laid out as the stream's schema says.
        arrays.push(make_array(unsafe { from_ffi_and_data_type(array, data_type.clone()) }?));
    }
}

fn bits(buffer: &BooleanBuffer) -> Bits<'_> {
    Bits { bytes: buffer.values(), offset: buffer.offset(), len: buffer.len() }
}

fn values(array: &ArrayRef) -> Option<Values<'_>> {
    fn slice<T: ArrowPrimitiveType>(array: &ArrayRef) -> &[T::Native] {
        array.as_primitive::<T>().values()
    }
    Some(match array.data_type() {
        DataType::Boolean => Values::Bool(bits(array.as_boolean().values())),
        DataType::Int8 => Values::I8(slice::<Int8Type>(array)),
        DataType::Int16 => Values::I16(slice::<Int16Type>(array)),
        DataType::Int32 => Values::I32(slice::<Int32Type>(array)),
        DataType::Int64 => Values::I64(slice::<Int64Type>(array)),
        DataType::Decimal128(..) => Values::I128(slice::<Decimal128Type>(array)),
        DataType::UInt8 => Values::U8(slice::<UInt8Type>(array)),
        DataType::UInt16 => Values::U16(slice::<UInt16Type>(array)),
        DataType::UInt32 => Values::U32(slice::<UInt32Type>(array)),
        DataType::UInt64 => Values::U64(slice::<UInt64Type>(array)),
        DataType::Float32 => Values::F32(slice::<Float32Type>(array)),
        DataType::Float64 => Values::F64(slice::<Float64Type>(array)),
        DataType::Utf8View => {
            let text = array.as_string_view();
            Values::Text(Text {
                views: text.views(),
                buffers: text.data_buffers().iter().map(|buffer| buffer.as_slice()).collect(),
            })
        }
        _ => return None,
    })
}
