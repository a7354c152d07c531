//! Integer keys that sort as the values do, so that one kernel serves every type.

use super::column::FromNumber;

/// A primitive number in a column.
pub(crate) trait Number: Copy {
    fn float(self) -> f64;
    fn integer(self) -> i128;
    fn is_nan(self) -> bool;
}

macro_rules! numbers {
    ($($type:ty),* => |$x:pat_param| $nan:expr) => {$(
        impl Number for $type {
            #[inline(always)]
            fn float(self) -> f64 {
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
numbers!(i8, i16, i32, i64, i128, u8, u16, u32, u64 => |_| false);
numbers!(f32, f64 => |x| x.is_nan());

/// A key as the hot loops hold it. Everywhere else a key is an `i128`.
pub(crate) trait Key: FromNumber + Ord + Default + Send + Sync {
    const MIN: Self;
    const MAX: Self;
    /// How many values [`Key::octave`] takes; a power of two.
    const OCTAVES: usize;

    fn narrow(key: i128) -> Self;
    fn wide(self) -> i128;
    /// Which power of two the value lies under, with its sign. Increasing in the key.
    fn octave(self) -> usize;
    /// `(self - base) >> shift`, for a `base` at or below `self`.
    fn steps(self, base: Self, shift: u32) -> usize;

    #[inline(always)]
    fn is_nan(self) -> bool {
        false
    }
}

/// A float's magnitude bits with its sign, so that both zeros are the key 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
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
        f64::from_bits(self.0.unsigned_abs() | (self.0 & i64::MIN) as u64)
    }
}

impl FromNumber for FloatKey {
    #[inline(always)]
    fn from_number(number: impl Number) -> Self {
        Self::new(number.float())
    }
}

impl Key for FloatKey {
    const MIN: Self = Self(i64::MIN);
    const MAX: Self = Self(i64::MAX);
    const OCTAVES: usize = 4096;

    #[inline(always)]
    fn narrow(key: i128) -> Self {
        Self(key as i64)
    }
    #[inline(always)]
    fn wide(self) -> i128 {
        self.0.into()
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
    fn is_nan(self) -> bool {
        self.0.unsigned_abs() > Self::INFINITY as u64
    }
}

macro_rules! integer_keys {
    ($($signed:ty, $unsigned:ty;)*) => {$(
        impl FromNumber for $signed {
            #[inline(always)]
            fn from_number(number: impl Number) -> Self {
                number.integer() as Self
            }
        }

        impl Key for $signed {
            const MIN: Self = <$signed>::MIN;
            const MAX: Self = <$signed>::MAX;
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
            fn octave(self) -> usize {
                let sign = self >> (Self::BITS - 1);
                let length = Self::BITS - (self ^ sign).leading_zeros();
                usize::from((128 + length) as u8 ^ sign as u8)
            }
            #[inline(always)]
            fn steps(self, base: Self, shift: u32) -> usize {
                (self.wrapping_sub(base) as $unsigned).wrapping_shr(shift) as usize
            }
        }
    )*};
}
integer_keys!(i64, u64; i128, u128;);

/// Evaluates `$body` with `$K` as the narrowest key type that serves.
macro_rules! with_key {
    (float: $float:expr, wide: $wide:expr, $K:ident => $body:expr) => {
        if $float {
            type $K = $crate::input::FloatKey;
            $body
        } else if $wide {
            type $K = i128;
            $body
        } else {
            type $K = i64;
            $body
        }
    };
    ($column:expr, $K:ident => $body:expr) => {
        with_key!(float: $column.is_float(), wide: $column.is_wide(), $K => $body)
    };
}
pub(crate) use with_key;
