//! The weighted contingency table of two columns of codes, which may have too many for a byte.

use crate::input::{BLOCK, Gaps, read_or_ones};
use crate::{Column, Error, Result, Rows};

/// The weight of the `rows` with each pair of `codes`, row by row in a table of this `shape`. A row
/// with a code beyond the table is left out.
pub fn contingency(codes: [&[u32]; 2], shape: [usize; 2], rows: &Rows) -> Result<Vec<f64>> {
    let shared = [&rows.keep, &rows.frequency, &rows.weights].into_iter().flatten();
    if !codes
        .map(<[u32]>::len)
        .into_iter()
        .chain(shared.map(Column::len))
        .all(|len| len == rows.len)
    {
        return Err(Error::Mismatch("the columns differ in length"));
    }
    let ([height, width], mut dropped) = (shape, Gaps::new());
    let mut table = vec![0.0; height * width];
    for start in (0..rows.len).step_by(BLOCK) {
        let range = start..rows.len.min(start + BLOCK);
        let [frequency, weights] =
            [&rows.frequency, &rows.weights].map(|column| read_or_ones(column, range.clone()));
        dropped.load(&Column::default(), rows, range.clone());
        for (row, (&first, &second)) in
            codes[0][range.clone()].iter().zip(&codes[1][range]).enumerate()
        {
            let (first, second) = (first as usize, second as usize);
            if first < height && second < width && dropped.is_present(row) {
                table[first * width + second] += frequency[row] * weights[row];
            }
        }
    }
    Ok(table)
}
