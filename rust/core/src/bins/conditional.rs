//! What a column's bins show once their strata are known.

use serde::{Deserialize, Serialize};

use crate::count::{SumsLayout, Tally, add};
use crate::joint::additive::{TwoWay, free_effects};
use crate::search::Scorer;
use crate::{INFORMATIVE, Options};

/// A column within strata.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConditionalEffect {
    /// For each bin, the mean or the share of each class that it would have if its rows were spread
    /// over the strata as all rows are. The effects of bin and stratum are taken to add up.
    pub adjusted: Vec<Vec<f64>>,
    /// Whether those and the bins' own means both show an effect, and in opposite directions.
    pub reverses: bool,
    /// Whether the effect differs between strata, by as much as makes a column informative.
    pub varies: bool,
}

impl ConditionalEffect {
    /// `bins` has all bins, those aside included. Also returns the plain criterion of the table of
    /// bins by strata, less that of the strata alone.
    pub(crate) fn new(bins: &Tally, options: &Options) -> (Self, f64) {
        let (layout, textbook) = (SumsLayout::of(options), options.textbook());
        let (mut own, delta_aic) =
            Self::of(&bins.part(SumsLayout::of(&textbook).scored()), &textbook);
        if layout.has_robust {
            let (robust, _) = Self::of(&bins.part(layout.scored()), &options.for_robust_sums());
            (own.reverses, own.varies) = (robust.reverses, robust.varies);
        }
        (own, delta_aic)
    }

    fn of(bins: &Tally, options: &Options) -> (Self, f64) {
        let (layout, nothing) = (SumsLayout::of(options), Tally::zeros(bins.width(), 1));
        let (apart, alone) =
            (Options { varies: true, ..options.clone() }, Options { strata: 0, ..options.clone() });
        let [apart, alone] = [&apart, &alone].map(|options| Scorer::new(bins, &nothing, options));
        let (total, sizes) = (&apart.total, [layout.strata, bins.len()]);

        let (mut cells, mut places) = (Tally::zeros(layout.plain(), 0), Vec::new());
        for (bin, sums) in bins.iter().enumerate() {
            for (stratum, cell) in sums.chunks_exact(layout.plain()).skip(1).enumerate() {
                if cell[0] > 0.0 {
                    cells.push(cell);
                    places.push([stratum, bin]);
                }
            }
        }
        let table = TwoWay::new(layout, &cells, &places, sizes);
        let (effects, overall) = (table.fit(), Vec::from_iter(layout.means(total)));
        let strata = || total.chunks_exact(layout.plain()).skip(1).enumerate();
        let adjust = |bin: usize| {
            let (mut adjusted, mut own) = (vec![0.0; overall.len()], overall.clone());
            for (stratum, cell) in strata().filter(|(_, cell)| cell[0] > 0.0) {
                effects.predict([stratum, bin], &mut own);
                own.iter_mut().for_each(|mean| *mean *= layout.weight(cell) / layout.weight(total));
                add(&mut adjusted, &own);
            }
            if bins.rows(bin) > 0.0 { adjusted } else { vec![f64::NAN; overall.len()] }
        };
        let mut adjusted: Vec<Vec<f64>> = (0..bins.len()).map(adjust).collect();
        let mut agreement = 0.0;
        for (bin, adjusted) in bins.iter().zip(&adjusted).filter(|(bin, _)| bin[0] > 0.0) {
            for ((own, adjusted), overall) in layout.means(bin).zip(adjusted).zip(&overall) {
                agreement += layout.weight(bin) * (own - overall) * (adjusted - overall);
            }
        }
        adjusted.iter_mut().flatten().for_each(|mean| *mean = options.task.unscaled(*mean));

        // The strata alone, then with the column's effect added, then with a mean for each cell.
        let gain = apart.gain(bins, false);
        let evidence = [0.0, (gain - table.misfit(&table.fitted(&effects))).max(0.0), gain]
            .map(|gain| apart.cost.evidence(gain));
        let parameters = [
            apart.cost.parameters(1),
            alone.cost.parameters(free_effects(places.iter().copied(), sizes)),
            alone.cost.parameters(places.len()),
        ];
        let pays = |model: usize| {
            apart.price(parameters[model], parameters[model - 1]) + evidence[model - 1]
                - evidence[model]
                < INFORMATIVE
        };
        let reverses = agreement < 0.0 && pays(1) && alone.criterion(bins, true) < INFORMATIVE;
        (Self { adjusted, reverses, varies: pays(2) }, apart.criterion(bins, false))
    }
}
