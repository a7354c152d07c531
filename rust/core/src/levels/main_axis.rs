//! Puts levels in a line by their means in any number of traits.
//!
//! `order.rs` does so for a target, from its sums. For many classes it takes the first axis of
//! correspondence analysis, which divides each class by its share. Traits here keep their scale.

use crate::count::{add_scaled, dot};
use crate::{Error, Result};

/// The most times that a matrix is squared, which is as good as 2^50 steps of power iteration.
const SQUARINGS: usize = 50;
/// Loadings this close, relative to their size, tie.
const TIE: f64 = 1e-9;

/// The `levels` in the order of their means along the first principal axis of those means.
///
/// `codes` has the level of each row, and each of `traits` a number for each row. A level's mean is
/// shrunk as if it had `prior_rows` more at the overall mean, which must be positive. The axis
/// points the way of the first trait with the greatest loading. Levels that tie go by their number.
pub fn level_order(
    codes: &[usize],
    traits: &[&[f64]],
    levels: usize,
    prior_rows: f64,
) -> Result<Vec<usize>> {
    if codes.iter().any(|&code| code >= levels) || traits.iter().any(|t| t.len() != codes.len()) {
        return Err(Error::Mismatch("the codes do not match their levels or their traits"));
    }
    let mut sizes = vec![0.0; levels];
    codes.iter().for_each(|&code| sizes[code] += 1.0);
    let shrunken_means = |values: &&[f64]| -> Vec<f64> {
        let overall = values.iter().sum::<f64>() / values.len() as f64;
        let mut sums = vec![0.0; levels];
        codes.iter().zip(*values).for_each(|(&code, value)| sums[code] += value - overall);
        sums.iter().zip(&sizes).map(|(sum, size)| sum / (size + prior_rows)).collect()
    };
    let means: Vec<Vec<f64>> = traits.iter().map(shrunken_means).collect();
    let weighted = |means: &Vec<f64>| -> Vec<f64> {
        means.iter().zip(&sizes).map(|(mean, size)| mean * size.sqrt()).collect()
    };
    let axis = first_axis(&Vec::from_iter(means.iter().map(weighted)));
    let mut positions = vec![0.0; levels];
    means.iter().zip(axis).for_each(|(means, loading)| add_scaled(&mut positions, means, loading));
    let mut order: Vec<usize> = (0..levels).collect();
    order.sort_by(|&a, &b| positions[a].total_cmp(&positions[b]));
    Ok(order)
}

/// The loading of each of `traits` on their first principal axis, scaled so that the first of the
/// greatest is 1. All are 0 if no trait varies.
fn first_axis(traits: &[Vec<f64>]) -> Vec<f64> {
    let levels = traits.first().map_or(0, Vec::len);
    // Either side of the matrix gives the axis, and the shorter one sooner.
    let axis = if traits.len() <= levels {
        leading_eigenvector(gram(&transposed(traits)))
    } else {
        let scores = leading_eigenvector(gram(traits));
        traits.iter().map(|values| dot(values, &scores)).collect()
    };
    let greatest = axis.iter().fold(0.0, |most, loading| loading.abs().max(most));
    match axis.iter().find(|loading| loading.abs() > (1.0 - TIE) * greatest) {
        Some(unit) => axis.iter().map(|loading| loading / unit).collect(),
        None => vec![0.0; traits.len()],
    }
}

/// A multiple of the first eigenvector of a symmetric `matrix` without negative eigenvalues.
///
/// Squaring leaves that vector in every row, however close the second eigenvalue is.
fn leading_eigenvector(mut matrix: Vec<Vec<f64>>) -> Vec<f64> {
    let trace = |matrix: &[Vec<f64>]| (0..matrix.len()).map(|i| matrix[i][i]).sum::<f64>();
    for _ in 0..SQUARINGS {
        let total = trace(&matrix).max(f64::MIN_POSITIVE);
        matrix.iter_mut().flatten().for_each(|entry| *entry /= total);
        matrix = gram(&matrix);
        // Near 1, the other eigenvalues were under a billionth of the first, and are now squared.
        let purity = trace(&matrix);
        if purity > 1.0 - 1e-9 || purity == 0.0 {
            break;
        }
    }
    let longest = (0..matrix.len()).max_by(|&a, &b| matrix[a][a].total_cmp(&matrix[b][b]));
    longest.map(|row| matrix.swap_remove(row)).unwrap_or_default()
}

/// The products of each column of `matrix` with each.
fn gram(matrix: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let width = matrix.first().map_or(0, Vec::len);
    let products = |column: usize| {
        let mut sums = vec![0.0; width];
        matrix.iter().for_each(|row| add_scaled(&mut sums, row, row[column]));
        sums
    };
    (0..width).map(products).collect()
}

fn transposed(matrix: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let width = matrix.first().map_or(0, Vec::len);
    (0..width).map(|column| matrix.iter().map(|row| row[column]).collect()).collect()
}
