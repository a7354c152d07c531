//! How the work meets the machine: vector instructions and threads.

pub(crate) mod simd;
mod workers;

pub use workers::Workers;
