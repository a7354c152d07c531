//! What a column's bins show once their strata are known.
//!
//! It fits three nested models to the table of bins by strata: the strata alone, the strata and the
//! bins with effects that add up, and a mean for each cell. The second gives the adjusted means.

use serde::{Deserialize, Serialize};

use crate::INFORMATIVE;
use crate::count::{Tally, add};
use crate::joint::additive::{TwoWay, free_effects};
use crate::options::Settings;
use crate::search::Scorer;
use crate::target::CellSums;

/// The effect of a column within strata.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConditionalEffect {
    /// For each bin, the mean or the share of each class that it would have if its rows were spread
    /// over the strata as all rows are. The effects of bin and stratum are taken to add up.
    pub adjusted: Vec<Vec<f64>>,
    /// Whether the adjusted and the observed means both show an effect, and in opposite directions.
    pub reverses: bool,
    /// Whether the effect differs between strata, by as much as makes a column informative.
    pub varies: bool,
}

impl ConditionalEffect {
    /// The effect of `bins`, which include those aside. Also returns the plain criterion of the
    /// table of bins by strata, less that of the strata alone.
    pub(crate) fn new(bins: &Tally, settings: Settings) -> (Self, f64) {
        let (layout, plain) = (settings.layout(), settings.for_plain_sums());
        let (mut effect, delta_aic) = Self::of(&bins.part(plain.layout().scored()), plain);
        if layout.has_robust {
            let (robust, _) = Self::of(&bins.part(layout.scored()), settings.for_robust_sums());
            (effect.reverses, effect.varies) = (robust.reverses, robust.varies);
        }
        (effect, delta_aic)
    }

    /// The effect and the criterion of `bins` that have one set of sums.
    fn of(bins: &Tally, settings: Settings) -> (Self, f64) {
        let (layout, nothing) = (settings.layout(), Tally::zeros(bins.width(), 1));
        let [stratified, unstratified] =
            [Settings { effect_varies: true, ..settings }, settings.without_strata()]
                .map(|settings| Scorer::new(bins, &nothing, settings));
        let (total, sizes) = (&stratified.total, [layout.strata, bins.len()]);

        let (mut cells, mut places) = (Tally::zeros(layout.stratum_width(), 0), Vec::new());
        for (bin, sums) in bins.iter().enumerate() {
            for (stratum, cell) in layout.by_stratum(sums).enumerate() {
                if cell.rows() > 0.0 {
                    cells.push(cell);
                    places.push([stratum, bin]);
                }
            }
        }
        let table = TwoWay::new(layout, &cells, &places, sizes);
        let (effects, overall) = (table.fit(), Vec::from_iter(layout.means(total)));
        let strata = || layout.by_stratum(total).enumerate();
        let adjust = |bin: usize| {
            let (mut adjusted, mut predicted) = (vec![0.0; overall.len()], overall.clone());
            for (stratum, cell) in strata().filter(|(_, cell)| cell.rows() > 0.0) {
                effects.predict([stratum, bin], &mut predicted);
                predicted
                    .iter_mut()
                    .for_each(|mean| *mean *= layout.weight(cell) / layout.weight(total));
                add(&mut adjusted, &predicted);
            }
            if bins.rows(bin) > 0.0 { adjusted } else { vec![f64::NAN; overall.len()] }
        };
        let mut adjusted: Vec<Vec<f64>> = (0..bins.len()).map(adjust).collect();
        let mut agreement = 0.0;
        for (bin, adjusted) in bins.iter().zip(&adjusted).filter(|(bin, _)| bin.rows() > 0.0) {
            for ((observed, adjusted), overall) in layout.means(bin).zip(adjusted).zip(&overall) {
                agreement += layout.weight(bin) * (observed - overall) * (adjusted - overall);
            }
        }
        adjusted.iter_mut().flatten().for_each(|mean| *mean = settings.target.task.unscaled(*mean));

        // The strata alone, then with the column's effect added, then with a mean for each cell.
        let gain = stratified.gain(bins, false);
        let evidence = [0.0, (gain - table.misfit(&table.fitted(&effects))).max(0.0), gain]
            .map(|gain| stratified.cost.evidence(gain));
        let parameters = [
            stratified.cost.parameters(1),
            unstratified.cost.parameters(free_effects(places.iter().copied(), sizes)),
            unstratified.cost.parameters(places.len()),
        ];
        let pays = |model: usize| {
            stratified.price(parameters[model], parameters[model - 1]) + evidence[model - 1]
                - evidence[model]
                < INFORMATIVE
        };
        let reverses =
            agreement < 0.0 && pays(1) && unstratified.criterion(bins, true) < INFORMATIVE;
        (Self { adjusted, reverses, varies: pays(2) }, stratified.criterion(bins, false))
    }
}
