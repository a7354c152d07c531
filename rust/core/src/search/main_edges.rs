//! The one or two cuts that sum up how a mean moves across a few finished bins.
//!
//! The partition search does not serve here: it needs a target's sums and constraints, and lets
//! scores within a tolerance tie.

use crate::{Error, Result};

/// Two cuts are kept if they explain more than this many times what the best single one does.
const SECOND_CUT_PAYS: f64 = 1.3;
/// With this many bins or more, only evenly spaced cuts are tried in pairs.
const PAIRED_CUTS: usize = 40;

/// The edges, from 0 to the number of bins, of the two or three runs of bins that explain the most
/// of the variance of their `means`. Ties go to the lower cuts.
///
/// The means should be centred and scaled, so that their squares neither cancel nor overflow.
pub fn main_edges(weights: &[f64], means: &[f64]) -> Result<Vec<usize>> {
    let bins = weights.len();
    if bins < 2 || means.len() != bins {
        return Err(Error::Mismatch("there must be two bins or more, each with a mean"));
    }
    let (mut totals, mut sums) = (vec![0.0], vec![0.0]);
    for (bin, (weight, mean)) in weights.iter().zip(means).enumerate() {
        totals.push(totals[bin] + weight);
        sums.push(sums[bin] + weight * mean);
    }
    let run_gain = |&[start, end]: &[usize; 2]| -> f64 {
        (sums[end] - sums[start]).powi(2) / f64::max(totals[end] - totals[start], 1e-300)
    };
    let gain = |edges: &[usize]| edges.array_windows().map(run_gain).sum::<f64>();
    let better =
        |best: Vec<usize>, next: Vec<usize>| if gain(&next) > gain(&best) { next } else { best };

    let one_cut = (2..bins).map(|cut| vec![0, cut, bins]).fold(vec![0, 1, bins], better);
    let step = 1 + bins / PAIRED_CUTS;
    let cuts_from = |first: usize| (first..bins).step_by(step);
    let pairs = cuts_from(1).flat_map(|a| cuts_from(a + step).map(move |b| vec![0, a, b, bins]));
    let explained = |edges: &[usize]| gain(edges) - gain(&[0, bins]);
    let pays = |two_cuts: &Vec<usize>| explained(two_cuts) > SECOND_CUT_PAYS * explained(&one_cut);
    Ok(pairs.reduce(better).filter(pays).unwrap_or(one_cut))
}
