//! The dynamic program for several classes, with and without the charge for the search, against
//! brute force.

mod common;

use binsift_core::*;
use common::{batch, config, cuts, fit};
use proptest::prelude::*;

const CLASSES: usize = 3;

fn log_likelihood(cells: &[[u32; CLASSES]]) -> f64 {
    let counts =
        [0, 1, 2].map(|class| cells.iter().map(|cell| f64::from(cell[class])).sum::<f64>());
    let rows: f64 = counts.iter().sum();
    counts.iter().filter(|&&count| count > 0.0).map(|count| count * (count / rows).ln()).sum()
}

/// What the search minimises for cutting after each cell in `cuts`, or infinity if the options forbid that.
fn score(cells: &[[u32; CLASSES]], cuts: &[usize], options: &Options, min_rows: u32) -> f64 {
    let edges: Vec<usize> =
        [0].into_iter().chain(cuts.iter().map(|cut| cut + 1)).chain([cells.len()]).collect();
    let bins = || edges.windows(2).map(|pair| &cells[pair[0]..pair[1]]);
    let too_small = bins().any(|bin| bin.as_flattened().iter().sum::<u32>() < min_rows);
    if !cuts.is_empty() && (too_small || cuts.len() >= options.constraints.max_bins) {
        return f64::INFINITY;
    }
    let g = 2.0 * (bins().map(log_likelihood).sum::<f64>() - log_likelihood(cells));
    let gaps = (cells.len() - 1) as f64;
    let among = |cut| if cut == 0 { gaps } else { (2.0 * gaps - 1.0).min(10.0) };
    let choices: f64 = (0..cuts.len()).map(among).product();
    let search = if options.search_cost == SearchCost::On { 2.0 * choices.ln() } else { 0.0 };
    2.0 * (cuts.len() * (CLASSES - 1)) as f64 - g + search
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn the_search_equals_brute_force(
        mut cells in prop::collection::vec([0..12u32, 0..12u32, 0..3u32], 2..11),
        max_bins in 1..12usize,
        min_rows in 1..30u32,
        search_cost in prop::sample::select(&[SearchCost::Off, SearchCost::On]),
    ) {
        cells[0] = cells[0].map(|count| count + 1);
        cells.retain(|cell| cell.iter().sum::<u32>() > 0);
        let (mut x, mut y) = (Vec::new(), Vec::new());
        for (value, cell) in cells.iter().enumerate() {
            for (class, &count) in cell.iter().enumerate() {
                x.extend((0..count).map(|_| value as f64));
                y.extend((0..count).map(|_| class as u16));
            }
        }
        let min_bin_size = BinSize::Rows(min_rows.into());
        let constraints = Constraints { max_bins, min_bin_size, ..Constraints::default() };
        let options = Options { search_cost, ..constraints.into() };
        let task = Task::classes(CLASSES, 0);
        let fitted = fit(Plan::Search(Domain::Float64), task, &options, &[batch(&x, &y)], 1);

        let gaps = cells.len() - 1;
        let subset = |mask: usize| (0..gaps).filter(|gap| mask >> gap & 1 == 1).collect::<Vec<_>>();
        let scores = (0..1 << gaps).map(|mask| score(&cells, &subset(mask), &options, min_rows));
        let least = scores.fold(f64::INFINITY, f64::min);
        let chosen: Vec<usize> = cuts(&fitted).into_iter().map(|cut| cut as usize).collect();
        let is_best = (score(&cells, &chosen, &options, min_rows) - least).abs() < 1e-8;
        if search_cost == SearchCost::Off {
            prop_assert!(is_best && (fitted.score - least).abs() < 1e-8);
        } else {
            // Every value may be a bin if only that is informative, as it takes no search.
            prop_assert!(is_best || chosen.len() == gaps && fitted.score < INFORMATIVE);
        }
    }
}

#[test]
fn ties_go_to_the_lower_cut() {
    let x: Vec<f64> = (0..60).map(|row| f64::from(row / 20)).collect();
    let y: Vec<u16> = (0..60).map(|row| u16::from(row / 20 == 1)).collect();
    let options = Options::from(Constraints { max_bins: 2, ..Constraints::default() });
    assert_eq!(
        cuts(&fit(Plan::Search(Domain::Float64), Task::BINARY, &options, &[batch(&x, &y)], 1)),
        [0.0]
    );
}
