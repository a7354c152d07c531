//! Named access to the sums of one cell, or of several bins side by side.
//!
//! [`SumsLayout`](super::SumsLayout) has the table of which sum lies where.

/// The position of the number of rows.
const ROWS: usize = 0;
/// The position of the first class's weight.
pub(crate) const FIRST_CLASS: usize = 1;
/// The positions of a continuous target's [`Moments`], by weight and by squared weight.
const MOMENTS: [usize; 3] = [1, 2, 3];
const SQUARED_WEIGHT_MOMENTS: [usize; 3] = [4, 5, 6];

/// The weighted sums of a continuous target's scaled deviations `d`.
#[derive(Clone, Copy)]
pub(crate) struct Moments {
    /// `sum(w)`
    pub weight: f64,
    /// `sum(w d)`
    pub sum: f64,
    /// `sum(w d²)`
    pub squares: f64,
}

impl Moments {
    /// The weighted mean.
    #[inline(always)]
    pub fn mean(self) -> f64 {
        self.sum / self.weight
    }

    /// The variance, dividing by the weight. A variance within rounding of zero is zero.
    pub fn variance(self) -> f64 {
        let (mean, square) = (self.mean(), self.squares / self.weight);
        let variance = square - mean * mean;
        if variance < 1e-13 * square { 0.0 } else { variance }
    }

    /// The weighted sum of squared distances from `mean`.
    #[inline(always)]
    pub fn squares_about(self, mean: f64) -> f64 {
        self.squares - mean * (2.0 * self.sum - mean * self.weight)
    }
}

impl From<[f64; 3]> for Moments {
    #[inline(always)]
    fn from([weight, sum, squares]: [f64; 3]) -> Self {
        Self { weight, sum, squares }
    }
}

/// Reads the sums of one cell.
pub(crate) trait CellSums {
    /// The number of rows.
    fn rows(&self) -> f64;
    /// The weight of one class.
    fn class_weight(&self, class: usize) -> f64;
    /// Counts more unweighted rows of one class.
    fn add_rows_of_class(&mut self, class: usize, rows: f64);
    /// The moments of a continuous target.
    fn moments(&self) -> Moments;
    /// The moments of a weighted continuous target, with each row counted by its squared weight.
    fn squared_weight_moments(&self) -> Moments;
}

impl CellSums for [f64] {
    #[inline(always)]
    fn rows(&self) -> f64 {
        self[ROWS]
    }

    #[inline(always)]
    fn class_weight(&self, class: usize) -> f64 {
        self[FIRST_CLASS + class]
    }

    fn add_rows_of_class(&mut self, class: usize, rows: f64) {
        self[ROWS] += rows;
        self[FIRST_CLASS + class] += rows;
    }

    #[inline(always)]
    fn moments(&self) -> Moments {
        MOMENTS.map(|position| self[position]).into()
    }

    #[inline(always)]
    fn squared_weight_moments(&self) -> Moments {
        SQUARED_WEIGHT_MOMENTS.map(|position| self[position]).into()
    }
}

/// The sums of several bins, transposed so that loops over the bins vectorise: the sum at position
/// `s` of bin `i` is `values[s * stride + i]`. Each accessor takes the number of bins to read.
#[derive(Clone, Copy)]
pub(crate) struct BinSums<'a> {
    pub values: &'a [f64],
    pub stride: usize,
}

impl<'a> BinSums<'a> {
    /// The sums of a single bin.
    #[inline(always)]
    pub fn of_one(bin: &'a [f64]) -> Self {
        Self { values: bin, stride: 1 }
    }

    /// The sum at one `position` of each bin.
    #[inline(always)]
    pub fn get(&self, position: usize, bins: usize) -> &'a [f64] {
        &self.values[position * self.stride..][..bins]
    }

    /// The sums from position `first` on.
    #[inline(always)]
    pub fn skip(self, first: usize) -> Self {
        Self { values: &self.values[first * self.stride..], ..self }
    }

    /// The rows of each bin.
    #[inline(always)]
    pub fn rows(&self, bins: usize) -> &'a [f64] {
        self.get(ROWS, bins)
    }

    /// The weight of one class in each bin.
    #[inline(always)]
    pub fn class_weights(&self, class: usize, bins: usize) -> &'a [f64] {
        self.get(FIRST_CLASS + class, bins)
    }

    /// The three [`Moments`] of each bin.
    #[inline(always)]
    pub fn moments(&self, bins: usize) -> [&'a [f64]; 3] {
        MOMENTS.map(|position| self.get(position, bins))
    }

    /// The three [`Moments`] of each bin, with each row counted by its squared weight.
    #[inline(always)]
    pub fn squared_weight_moments(&self, bins: usize) -> [&'a [f64]; 3] {
        SQUARED_WEIGHT_MOMENTS.map(|position| self.get(position, bins))
    }
}

/// The sums of `cells`, laid out for [`BinSums`] with a stride of their number.
pub(crate) fn transposed(cells: &[&[f64]]) -> Vec<f64> {
    let mut values = vec![0.0; cells.len() * cells.first().map_or(0, |cell| cell.len())];
    for (index, cell) in cells.iter().enumerate() {
        for (position, &sum) in cell.iter().enumerate() {
            values[position * cells.len() + index] = sum;
        }
    }
    values
}
