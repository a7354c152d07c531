//! Integer keys that sort as the values do, so that one kernel serves every type.

use serde::{Deserialize, Serialize};

use super::column::FromNumber;

/// A primitive number in a column.
pub(crate) trait Number: Copy {
    const IS_FLOAT: bool;

    fn to_f64(self) -> f64;
    fn integer(self) -> i128;
    fn is_nan(self) -> bool;
}

macro_rules! numbers {
    ($($type:ty),* => $float:literal, |$x:pat_param| $nan:expr) => {$(
        impl Number for $type {
            const IS_FLOAT: bool = $float;

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn integer(self) -> i128 {
                self as i128
            }
            #[inline(always)]
            fn is_nan(self) -> bool {
                let $x = self;
                $nan
            }
        }
    )*};
}
numbers!(i8, i16, i32, i64, i128, u8, u16, u32, u64 => false, |_| false);
numbers!(f32, f64 => true, |x| x.is_nan());

/// A key as the hot loops hold it. Everywhere else a key is an `i128`.
pub(crate) trait Key: FromNumber + Ord + Default + Send + Sync {
    const MIN: Self;
    const MAX: Self;
    /// How many values [`Key::octave`] takes; a power of two.
    const OCTAVES: usize;
    const IS_FLOAT: bool = false;

    /// Converts from the `i128` form.
    fn narrow(key: i128) -> Self;
    /// Converts to the `i128` form.
    fn wide(self) -> i128;
    /// The value, or a float near it. It never decreases as the key grows.
    fn float(self) -> f64;
    /// Which power of two the value lies under, with its sign. Increasing in the key.
    fn octave(self) -> usize;
    /// `(self - base) >> shift`, for a `base` at or below `self`.
    fn steps(self, base: Self, shift: u32) -> usize;
    /// The difference, which wraps around.
    fn less(self, other: Self) -> Self;

    #[inline(always)]
    fn is_nan(self) -> bool {
        false
    }
}

/// A range of keys, held so that one subtraction and one comparison tell them from others.
#[derive(Clone, Copy)]
pub(crate) struct KeyRange<K> {
    /// What to subtract to take the first key of the range to the least key.
    offset: K,
    /// The key after the last, less `offset`.
    end: K,
}

impl<K: Key> KeyRange<K> {
    pub const NONE: Self = Self { offset: K::MIN, end: K::MIN };

    pub fn new(lo: i128, hi: i128) -> Self {
        let offset = K::narrow(lo).less(K::MIN);
        Self { offset, end: K::narrow(hi.wrapping_add(1)).less(offset) }
    }

    #[inline(always)]
    pub fn has(self, key: K) -> bool {
        key.less(self.offset) < self.end
    }
}

/// A float's magnitude bits with its sign, so that both zeros are the key 0.
#[derive(
    Clone, Copy, Debug, Default, Hash, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
#[repr(transparent)]
pub(crate) struct FloatKey(pub i64);

impl FloatKey {
    pub const INFINITY: i64 = f64::INFINITY.to_bits() as i64;

    #[inline(always)]
    pub fn new(value: f64) -> Self {
        let bits = value.to_bits() as i64;
        Self(if bits < 0 { i64::MIN.wrapping_sub(bits) } else { bits })
    }

    #[inline(always)]
    pub fn value(self) -> f64 {
        // The mapping is its own inverse.
        f64::from_bits(Self::new(f64::from_bits(self.0 as u64)).0 as u64)
    }
}

impl FromNumber for FloatKey {
    #[inline(always)]
    fn from_number<N: Number>(number: N) -> Self {
        Self::new(number.to_f64())
    }
}

impl Key for FloatKey {
    const MIN: Self = Self(i64::MIN);
    const MAX: Self = Self(i64::MAX);
    const OCTAVES: usize = 4096;
    const IS_FLOAT: bool = true;

    #[inline(always)]
    fn narrow(key: i128) -> Self {
        Self(key as i64)
    }
    #[inline(always)]
    fn wide(self) -> i128 {
        self.0.into()
    }
    #[inline(always)]
    fn float(self) -> f64 {
        self.value()
    }
    #[inline(always)]
    fn octave(self) -> usize {
        ((self.0 >> 52) + 2048) as usize
    }
    #[inline(always)]
    fn steps(self, base: Self, shift: u32) -> usize {
        self.0.steps(base.0, shift)
    }
    #[inline(always)]
    fn less(self, other: Self) -> Self {
        Self(self.0.less(other.0))
    }
    #[inline(always)]
    fn is_nan(self) -> bool {
        self.0.unsigned_abs() > Self::INFINITY as u64
    }
}

macro_rules! integer_keys {
    ($($type:ty, $unsigned:ty;)*) => {$(
        impl FromNumber for $type {
            #[inline(always)]
            fn from_number<N: Number>(number: N) -> Self {
                number.integer() as Self
            }
        }

        impl Key for $type {
            const MIN: Self = <$type>::MIN;
            const MAX: Self = <$type>::MAX;
            const OCTAVES: usize = 256;

            #[inline(always)]
            fn narrow(key: i128) -> Self {
                key as Self
            }
            #[inline(always)]
            fn wide(self) -> i128 {
                self as i128
            }
            #[inline(always)]
            fn float(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn octave(self) -> usize {
                // All ones if negative. A branch on the sign would be mispredicted half the time.
                let sign = (self.wide() >> 127) as Self;
                usize::from((128 + Self::BITS - (self ^ sign).leading_zeros()) as u8 ^ sign as u8)
            }
            #[inline(always)]
            fn steps(self, base: Self, shift: u32) -> usize {
                (self.wrapping_sub(base) as $unsigned).wrapping_shr(shift) as usize
            }
            #[inline(always)]
            fn less(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )*};
}
integer_keys!(i64, u64; u64, u64; i128, u128;);

/// The types that implement [`Key`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum KeyType {
    Float,
    Signed,
    Unsigned,
    Wide,
}

impl KeyType {
    /// This type if it can hold every one of `keys`, or else the widest.
    pub fn holding(self, keys: &[i128]) -> Self {
        let fits = |&key: &i128| match self {
            Self::Signed => i64::try_from(key).is_ok(),
            Self::Unsigned => u64::try_from(key).is_ok(),
            Self::Float | Self::Wide => true,
        };
        if keys.iter().all(fits) { self } else { Self::Wide }
    }
}

/// Evaluates `$body` with `$K` as the type that a [`KeyType`] names.
macro_rules! with_key {
    ($type:expr, $K:ident => $body:expr) => {
        with_key!($type, $K => $body; Float $crate::input::FloatKey, Signed i64, Unsigned u64, Wide i128)
    };
    ($type:expr, $K:ident => $body:expr; $($variant:ident $key:ty),*) => {
        match $type {
            $($crate::input::KeyType::$variant => {
                type $K = $key;
                $body
            })*
        }
    };
}
pub(crate) use with_key;
