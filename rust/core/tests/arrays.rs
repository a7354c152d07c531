//! The order of levels and the main cuts of bins, against plain searches.

mod common;

use binsift_core::{level_order, main_edges};
use common::{mean, uniform};

#[test]
fn levels_go_by_their_shrunken_mean_and_then_by_number() {
    let codes = [0, 1, 1, 1, 1, 2, 2, 4, 4];
    let y = [1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    assert_eq!(level_order(&codes, &[&y], 5, 1e-9).unwrap(), [2, 4, 3, 1, 0]);
    assert_eq!(level_order(&codes, &[&y], 5, 10.0).unwrap(), [2, 4, 3, 0, 1]);
    assert_eq!(level_order(&codes, &[&[7.0; 9]], 5, 1.0).unwrap(), [0, 1, 2, 3, 4]);
    assert!(level_order(&codes, &[&y], 4, 1.0).is_err());
}

#[test]
fn levels_lie_along_the_axis_that_power_iteration_finds() {
    let mut random = uniform(5);
    for (levels, width) in [(12, 3), (5, 9)] {
        let codes = Vec::from_iter((0..200).map(|_| (random().powi(2) * levels as f64) as usize));
        let traits = Vec::from_iter((0..width).map(|_| Vec::from_iter((0..200).map(|_| random()))));
        let level_mean = |level: usize, values: &Vec<f64>| {
            let rows = (0..200).filter(|&row| codes[row] == level);
            rows.clone().map(|row| values[row] - mean(values)).sum::<f64>()
                / (rows.count() + 2) as f64
        };
        let means = Vec::from_iter(
            (0..levels).map(|level| Vec::from_iter(traits.iter().map(|t| level_mean(level, t)))),
        );
        let position = |level: usize, axis: &[f64]| -> f64 {
            means[level].iter().zip(axis).map(|(mean, loading)| mean * loading).sum()
        };
        let mut axis = vec![1.0; width];
        for _ in 0..300 {
            let loading = |t: usize| codes.iter().map(|&c| means[c][t] * position(c, &axis)).sum();
            let next: Vec<f64> = (0..width).map(loading).collect();
            let greatest = next.iter().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap();
            axis = next.iter().map(|loading| loading / greatest).collect();
        }
        let mut expected = Vec::from_iter(0..levels);
        expected.sort_by(|&a, &b| position(a, &axis).total_cmp(&position(b, &axis)));
        let traits = Vec::from_iter(traits.iter().map(Vec::as_slice));
        assert_eq!(level_order(&codes, &traits, levels, 2.0).unwrap(), expected);
    }
}

#[test]
fn main_edges_leave_the_least_variance() {
    let mut random = uniform(7);
    for bins in (2..12).cycle().take(100) {
        let [weights, means] = [(); 2].map(|()| Vec::from_iter((0..bins).map(|_| random())));
        let within = |edges: &Vec<usize>| -> f64 {
            let run = |&[start, end]: &[usize; 2]| {
                let sum = |f: &dyn Fn(f64) -> f64| {
                    (start..end).map(|b| weights[b] * f(means[b])).sum::<f64>()
                };
                let mean = sum(&|x| x) / sum(&|_| 1.0);
                sum(&|x| (x - mean).powi(2))
            };
            edges.array_windows().map(run).sum()
        };
        let least = |a: &Vec<usize>, b: &Vec<usize>| within(a).total_cmp(&within(b));
        let one = (1..bins).map(|a| vec![0, a, bins]).min_by(least).unwrap();
        let two =
            (1..bins).flat_map(|a| (a + 1..bins).map(move |b| vec![0, a, b, bins])).min_by(least);
        let explained = |edges: &Vec<usize>| within(&vec![0, bins]) - within(edges);
        let expected = two.filter(|two| explained(two) > 1.3 * explained(&one)).unwrap_or(one);
        assert_eq!(main_edges(&weights, &means).unwrap(), expected);
    }
    assert_eq!(main_edges(&[1.0; 4], &[0.0; 4]).unwrap(), [0, 1, 4]);
}
