//! Borrowed columns, read a block at a time whatever their type and chunking.

mod block;
mod column;
mod domain;
mod hashes;
mod key;
mod numerals;
mod rows;

pub(crate) use block::{BLOCK, Block, Gaps, read_or_ones};
pub(crate) use column::FromNumber;
pub use column::{Bits, Chunk, Column, Text, Values};
pub use domain::{Domain, Value};
pub(crate) use hashes::{Hasher, NO_VALUE, comparable, mixed, whole};
pub(crate) use key::{FloatKey, Key, KeyRange, KeyType, Number, with_key};
pub use numerals::NumeralCounts;
pub use rows::Rows;
