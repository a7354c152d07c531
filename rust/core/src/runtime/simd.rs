//! Run-time choice of vector instructions, and loops written so that they vectorise.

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

/// A buffer whose vectors do not straddle cache lines.
#[repr(align(64))]
pub struct Aligned<T>(pub T);

/// Items that are to be read soon. Kernels pause between blocks for too long for the CPU to see a
/// stream by itself. The items may lie beyond their slice, as they are never read from here.
#[derive(Clone, Copy)]
pub struct Prefetch {
    address: usize,
    size: usize,
}

impl Default for Prefetch {
    /// One byte over and over. An address without memory would cost a look at the page tables.
    fn default() -> Self {
        Self { size: 0, ..Self::of(&[0u8], 0) }
    }
}

impl Prefetch {
    /// The `items` from `first` on.
    pub fn of<T>(items: &[T], first: usize) -> Self {
        Self { address: items.as_ptr().wrapping_add(first).addr(), size: size_of::<T>() }
    }

    /// Asks for one item to be brought into the cache.
    #[inline(always)]
    pub fn fetch(self, index: usize) {
        let _address =
            std::ptr::without_provenance::<i8>(self.address.wrapping_add(index * self.size));
        #[cfg(target_arch = "x86_64")]
        #[expect(unsafe_code, reason = "std has no safe prefetch")]
        // SAFETY: every x86-64 CPU has the instruction, and it cannot fault.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address);
        }
    }
}

/// Asks for `count` of `items` from `first` on at once. The CPU waits for most of them.
#[inline(always)]
pub fn prefetch<T>(items: &[T], first: usize, count: usize) {
    let (ahead, line) = (Prefetch::of(items, first), 64 / size_of::<T>());
    (0..count.div_ceil(line)).for_each(|number| ahead.fetch(number * line));
}

/// Calls `visit` with the index of each item that passes `test`, without a branch for each item.
#[inline(always)]
pub fn for_each_where<T: Copy>(
    items: &[T],
    test: impl Fn(T) -> bool,
    mut visit: impl FnMut(usize),
) {
    vectorized(
        #[inline(always)]
        || {
            let (groups, rest) = items.as_chunks::<32>();
            for (number, group) in groups.iter().enumerate() {
                let mut hits = 0u32;
                for (i, &item) in group.iter().enumerate() {
                    hits |= if test(item) { 1 << i } else { 0 };
                }
                while hits != 0 {
                    visit(32 * number + hits.trailing_zeros() as usize);
                    hits &= hits - 1;
                }
            }
            (items.len() - rest.len()..items.len())
                .filter(|&index| test(items[index]))
                .for_each(visit);
        },
    );
}

/// Calls `visit` with each item and its index, in a loop that the compiler unrolls. Such a loop
/// leaves memory idle, so it fetches as many items `ahead` at no cost.
#[inline(always)]
pub fn for_each_unrolled<T: Copy>(items: &[T], ahead: Prefetch, mut visit: impl FnMut(usize, T)) {
    let (groups, rest) = items.as_chunks::<8>();
    for (number, group) in groups.iter().enumerate() {
        ahead.fetch(8 * number);
        for (i, &item) in group.iter().enumerate() {
            visit(8 * number + i, item);
        }
    }
    for (i, &item) in rest.iter().enumerate() {
        visit(8 * groups.len() + i, item);
    }
}

/// `ln(a / b)`, without branches and with a single division. It is finite if either is zero.
#[inline(always)]
pub fn ln_ratio(a: f64, b: f64) -> f64 {
    const TWO_52: f64 = (1u64 << 52) as f64;
    const BIAS: u64 = 1 << 63;
    let [a, b] = [a, b].map(|x| if x > 1e-307 { x } else { 1e-307 });
    // a = m b 2^e with m within a factor 1.5 of one, and ln m = 2 atanh((m - 1) / (m + 1)).
    let biased = a.to_bits().wrapping_sub(b.to_bits()).wrapping_add(BIAS + (1 << 51)) >> 52;
    let e = f64::from_bits(TWO_52.to_bits() | biased) - (TWO_52 + 2048.0);
    let scaled = f64::from_bits(b.to_bits().wrapping_add(biased << 52 ^ BIAS));
    let t = (a - scaled) / (a + scaled);
    // The series in pairs of terms, which do not wait for each other as Horner's steps would.
    let t2 = t * t;
    let (t4, pair) = (t2 * t2, |odd: f64| 2.0 / odd + t2 * (2.0 / (odd + 2.0)));
    let t8 = t4 * t4;
    let series =
        (pair(1.0) + t4 * pair(5.0)) + t8 * ((pair(9.0) + t4 * pair(13.0)) + t8 * pair(17.0));
    e * std::f64::consts::LN_2 + t * series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ln_agrees_with_std() {
        let near_one = (1..2000).map(|i| f64::from(i) / 1000.0);
        let far = (-600..600).map(|i| 3.1f64.powi(i));
        for (x, b) in near_one.chain(far).flat_map(|x| [(x, 1.0), (x, 1.4), (x, 3000.0)]) {
            let expected = (x * b / b).ln();
            assert!((ln_ratio(x * b, b) - expected).abs() <= 2e-16 + 2e-15 * expected.abs(), "{x}");
        }
        assert_eq!(
            [0.0 * ln_ratio(0.0, 1.0), 0.0 * ln_ratio(1.0, 0.0), ln_ratio(0.0, 0.0)],
            [0.0; 3]
        );
    }
}
