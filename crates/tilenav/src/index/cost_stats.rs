use crate::rules::Exits;

/// The open cells whose costs share an exponent and the first three bits of the mantissa.
#[derive(Clone, Copy, Debug, Default)]
struct Band {
    number: u32,
    cells: u64,
    /// Sums over the rest of the costs' bits. Their variance is zero just when all costs are equal.
    sum: u64,
    sum_of_squares: u128,
}

const BAND_SHIFT: u32 = 20;

impl Band {
    fn uniform_cost(&self) -> Option<f32> {
        let is_uniform = u128::from(self.cells) * self.sum_of_squares == u128::from(self.sum).pow(2);
        is_uniform.then(|| f32::from_bits(self.number << BAND_SHIFT | (self.sum / self.cells) as u32))
    }

    fn lowest_cost(&self) -> f32 {
        self.uniform_cost().unwrap_or(f32::from_bits(self.number << BAND_SHIFT))
    }
}

/// A running summary of the open cells, exact under edits in constant space.
#[derive(Clone, Debug)]
pub(crate) struct CostStats {
    pub open: usize,
    /// The cells at which a jump has to stop.
    pub irregular: usize,
    /// In order of cost.
    bands: Vec<Band>,
    /// The rest is as of the last `conclude`. This is the cost of every open cell, if they are all alike.
    pub uniform: Option<f32>,
    /// A lower bound within an eighth of the lowest cost.
    pub cheapest: f32,
    /// About what most cells cost, and by how much all cheaper ones together fall short of that.
    pub usual: f32,
    pub bargains: f64,
}

impl Default for CostStats {
    fn default() -> Self {
        Self {
            open: 0,
            irregular: 0,
            bands: Vec::new(),
            uniform: None,
            cheapest: 1.0,
            usual: 1.0,
            bargains: 0.0,
        }
    }
}

impl CostStats {
    /// The band of a cost, and the rest of its bits.
    #[inline]
    fn band(&mut self, cost: f32) -> (&mut Band, u64) {
        let (number, rest) = (cost.to_bits() >> BAND_SHIFT, cost.to_bits() & ((1 << BAND_SHIFT) - 1));
        let index = self.bands.binary_search_by_key(&number, |band| band.number).unwrap_or_else(|index| {
            self.bands.insert(index, Band { number, ..Band::default() });
            index
        });
        (&mut self.bands[index], rest.into())
    }

    #[inline]
    pub fn add(&mut self, cost: f32) {
        if cost > 0.0 {
            self.open += 1;
            let (band, rest) = self.band(cost);
            band.cells += 1;
            band.sum += rest;
            band.sum_of_squares += u128::from(rest * rest);
        }
    }

    #[inline]
    pub fn remove(&mut self, cost: f32) {
        if cost > 0.0 {
            self.open -= 1;
            let (band, rest) = self.band(cost);
            band.cells -= 1;
            band.sum -= rest;
            band.sum_of_squares -= u128::from(rest * rest);
        }
    }

    #[inline]
    pub fn count_exits(&mut self, old: Exits, new: Exits) {
        self.irregular = self.irregular + usize::from(new.is_irregular()) - usize::from(old.is_irregular());
    }

    /// About what the open cells cost, with the number that cost so much.
    pub fn costs(&self) -> impl Iterator<Item = (f32, u64)> {
        self.bands.iter().map(|band| (band.lowest_cost(), band.cells))
    }

    /// Whether costs differ in more than a few places.
    pub fn is_varied(&self) -> bool {
        self.uniform.is_none() && self.irregular > self.open / 64
    }

    pub fn conclude(&mut self) {
        self.bands.retain(|band| band.cells > 0);
        self.uniform = if let [only] = &self.bands[..] { only.uniform_cost() } else { None };
        self.cheapest = self.bands.first().map_or(1.0, Band::lowest_cost);
        self.usual = self.bands.iter().max_by_key(|band| band.cells).map_or(1.0, Band::lowest_cost);
        let shortfall = |band: &Band| (f64::from(self.usual) - f64::from(band.lowest_cost())).max(0.0);
        self.bargains = self.bands.iter().map(|band| band.cells as f64 * shortfall(band)).sum();
    }
}
