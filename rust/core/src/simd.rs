//! Run-time choice of vector instructions, and loops written so that they vectorise.

use std::ops::Range;

/// Runs `kernel` compiled for the best instruction set of this CPU.
///
/// The closure and its callees must be `#[inline(always)]`. Rust neither fuses nor reorders float
/// operations, so every instruction set gives the same bits.
#[multiversion::multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+bmi1+bmi2+lzcnt+popcnt",
    "x86_64+avx2+bmi1+bmi2+lzcnt+popcnt",
))]
pub fn vectorized<R>(kernel: impl FnOnce() -> R) -> R {
    kernel()
}

/// Asks for `items[range]`, as far as it exists, to be brought into the cache. Kernels pause
/// between blocks for too long for the CPU to see a stream of its own accord.
#[inline(always)]
pub fn prefetch<T>(items: &[T], range: Range<usize>) {
    let items = items.get(range.start..range.end.min(items.len())).unwrap_or_default();
    for line in items.chunks(64 / size_of::<T>()) {
        #[cfg(target_arch = "x86_64")]
        #[expect(unsafe_code, reason = "std has no safe prefetch")]
        // SAFETY: every x86-64 CPU has the instruction, and it cannot fault.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(
                line.as_ptr().cast(),
            );
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = line;
    }
}

/// Calls `visit` with the index of each item that passes `test`, without a branch for each item.
#[inline(always)]
pub fn each_where<T: Copy>(items: &[T], test: impl Fn(T) -> bool, mut visit: impl FnMut(usize)) {
    vectorized(
        #[inline(always)]
        || {
            let (groups, rest) = items.as_chunks::<64>();
            for (number, group) in groups.iter().enumerate() {
                let mut hits = (0..64).fold(0, |hits, i| hits | u64::from(test(group[i])) << i);
                while hits != 0 {
                    visit(64 * number + hits.trailing_zeros() as usize);
                    hits &= hits - 1;
                }
            }
            (items.len() - rest.len()..items.len())
                .filter(|&index| test(items[index]))
                .for_each(visit);
        },
    );
}

/// Calls `visit` with each item and its index, in a loop that the compiler unrolls.
#[inline(always)]
pub fn each_unrolled<T: Copy>(items: &[T], mut visit: impl FnMut(usize, T)) {
    let (groups, rest) = items.as_chunks::<8>();
    for (number, group) in groups.iter().enumerate() {
        (0..8).for_each(|i| visit(8 * number + i, group[i]));
    }
    rest.iter().zip(8 * groups.len()..).for_each(|(&item, index)| visit(index, item));
}

/// The natural logarithm of a positive normal number, without branches; finite at zero.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    use std::f64::consts::{FRAC_1_SQRT_2, LN_2};
    const TWO_52: f64 = (1u64 << 52) as f64;
    // x = m 2^e with m within a factor sqrt 2 of one, and ln m = 2 atanh((m - 1) / (m + 1)).
    let biased = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let e = f64::from_bits(TWO_52.to_bits() | (biased >> 52)) - (TWO_52 + 1023.0);
    let m = f64::from_bits((biased & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let t = (m - 1.0) / (m + 1.0);
    // The series in pairs of terms, which do not wait for each other as Horner's steps would.
    let t2 = t * t;
    let (t4, pair) = (t2 * t2, |odd: f64| 2.0 / odd + t2 * (2.0 / (odd + 2.0)));
    let t8 = t4 * t4;
    let series =
        (pair(1.0) + t4 * pair(5.0)) + t8 * ((pair(9.0) + t4 * pair(13.0)) + t8 * pair(17.0));
    e * LN_2 + t * series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ln_agrees_with_std() {
        let near_one = (1..2000).map(|i| f64::from(i) / 1000.0);
        let far = (-600..600).map(|i| 3.1f64.powi(i));
        for x in near_one.chain(far) {
            assert!((ln(x) - x.ln()).abs() <= 1e-15 * x.ln().abs(), "{x}");
        }
        assert_eq!(0.0 * ln(0.0), 0.0);
    }
}
