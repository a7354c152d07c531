//! The constraints that a user can put on a column's bins.
//!
//! To add one, give it an entry in the list below, and enforce it in `search/constraints.rs`.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

/// The default least size of a bin.
pub const MIN_BIN_ROWS: u64 = 5;

/// Declares the struct [`Constraints`] and the enum [`Constraint`] from one list. An entry has a
/// variant, its field, the field's default, and the value at which it constrains nothing.
macro_rules! constraints {
    ($($(#[$doc:meta])* $variant:ident => $field:ident: $type:ty = $default:expr, lifted $lifted:expr;)*) => {
        /// What the searched bins of a column must obey. The special and missing bins are exempt.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub struct Constraints {
            $($(#[$doc])* pub $field: $type,)*
        }

        /// Names one field of [`Constraints`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
        #[strum(serialize_all = "snake_case")]
        pub enum Constraint {
            $($(#[$doc])* $variant,)*
        }

        impl Constraint {
            /// Every constraint, in the order in which to try leaving them out of a conflict.
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl Default for Constraints {
            fn default() -> Self {
                Self { $($field: $default),* }
            }
        }

        impl Constraints {
            /// These constraints with one of them lifted.
            pub(crate) fn without(self, constraint: Constraint) -> Self {
                match constraint {
                    $(Constraint::$variant => Self { $field: $lifted, ..self },)*
                }
            }
        }
    };
}

constraints! {
    /// Whether missing rows join the bin that is nearest in target.
    MergeMissing => merge_missing: bool = false, lifted false;
    /// Whether the bins must keep their order and their least size on validation rows.
    Validation => validate: bool = false, lifted false;
    /// Whether each of several bins must hold both classes of a binary target.
    BothClasses => both_classes: bool = false, lifted false;
    /// The trend to keep to, if the values have an order.
    Monotonic => monotonic: Option<Monotonic> = None, lifted None;
    /// The least difference between the rates or means of neighbours.
    MinRateGap => min_rate_gap: f64 = 0.0, lifted 0.0;
    /// The greatest p-value of the difference between neighbours.
    MaxPvalue => max_pvalue: Option<f64> = None, lifted None;
    /// The least size of a bin.
    MinBinSize => min_bin_size: BinSize = BinSize::Rows(MIN_BIN_ROWS), lifted BinSize::Rows(1);
    /// The fewest events of a binary target in a bin.
    MinEvents => min_events: u64 = 0, lifted 0;
    /// The greatest size of a bin.
    MaxBinSize => max_bin_size: Option<BinSize> = None, lifted None;
    /// The fewest bins.
    MinBins => min_bins: usize = 1, lifted 1;
    // Without a limit on the bins a search is slow, so this one is lifted last.
    /// The most bins.
    MaxBins => max_bins: usize = 20, lifted usize::MAX;
}

impl Constraints {
    /// Whether any constraint is about the events of a binary target.
    pub(crate) fn count_events(&self) -> bool {
        self.both_classes || self.min_events > 0
    }

    /// Whether any constraint compares the rates or means of neighbouring bins.
    pub(crate) fn compare_neighbours(&self) -> bool {
        self.monotonic.is_some()
            || self.min_rate_gap > 0.0
            || self.max_pvalue.is_some()
            || self.validate
    }
}

/// How the event rate or the mean must move from bin to bin. Equal neighbours are allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Monotonic {
    /// The mean never falls.
    Increasing,
    /// The mean never rises.
    Decreasing,
    /// The mean never rises again once it has fallen.
    Peak,
    /// The mean never falls again once it has risen.
    Valley,
    /// The better of increasing and decreasing.
    Either,
    /// The best of increasing, decreasing, peak and valley, but a turn must pay for itself.
    Auto,
}

/// A limit on the size of a bin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BinSize {
    /// A number of rows.
    Rows(u64),
    /// A share of all rows, missing ones included.
    Share(f64),
}

impl BinSize {
    /// Allows for rounding: 0.07 * 100 is just above 7, and 0.29 * 100 just below 29.
    const ROUNDING: f64 = 4.0 * f64::EPSILON;

    /// The fewest rows that reach this size, in a table of `total` rows.
    pub(crate) fn at_least(self, total: f64) -> f64 {
        (self.in_rows(total) * (1.0 - Self::ROUNDING)).ceil()
    }

    /// The most rows that stay within this size, in a table of `total` rows.
    pub(crate) fn at_most(self, total: f64) -> f64 {
        (self.in_rows(total) * (1.0 + Self::ROUNDING)).floor()
    }

    fn in_rows(self, total: f64) -> f64 {
        match self {
            Self::Rows(rows) => rows as f64,
            Self::Share(share) => share * total,
        }
    }
}
