/// A running summary of the costs of the open cells, exact under edits in constant space.
#[derive(Clone, Debug)]
pub(crate) struct CostStats {
    pub open: usize,
    /// Sums over the costs' bit patterns: their variance is zero just when all costs are equal.
    sum: u64,
    sum_of_squares: u128,
    /// Counts by exponent and first three bits of mantissa.
    bands: Vec<u32>,
    lowest_band: usize,
    /// The cost of every open cell if they are all alike, as of the last `conclude`.
    pub uniform: Option<f32>,
}

const BAND_SHIFT: u32 = 20;
const BANDS: usize = 1 << (31 - BAND_SHIFT);

impl Default for CostStats {
    fn default() -> Self {
        Self { open: 0, sum: 0, sum_of_squares: 0, bands: vec![0; BANDS], lowest_band: BANDS, uniform: None }
    }
}

impl CostStats {
    pub fn add(&mut self, cost: f32) {
        if cost > 0.0 {
            let bits = u64::from(cost.to_bits());
            let band = (bits >> BAND_SHIFT) as usize;
            self.open += 1;
            self.sum += bits;
            self.sum_of_squares += u128::from(bits * bits);
            self.bands[band] += 1;
            self.lowest_band = self.lowest_band.min(band);
        }
    }

    pub fn remove(&mut self, cost: f32) {
        if cost > 0.0 {
            let bits = u64::from(cost.to_bits());
            self.open -= 1;
            self.sum -= bits;
            self.sum_of_squares -= u128::from(bits * bits);
            self.bands[(bits >> BAND_SHIFT) as usize] -= 1;
            while self.bands.get(self.lowest_band) == Some(&0) {
                self.lowest_band += 1;
            }
        }
    }

    pub fn conclude(&mut self) {
        let is_uniform =
            self.open > 0 && self.open as u128 * self.sum_of_squares == u128::from(self.sum).pow(2);
        self.uniform = is_uniform.then(|| f32::from_bits((self.sum / self.open as u64) as u32));
    }

    /// A lower bound within an eighth of the lowest cost.
    pub fn cheapest(&self) -> f32 {
        match self.open {
            0 => 1.0,
            _ => self.uniform.unwrap_or(f32::from_bits((self.lowest_band as u32) << BAND_SHIFT)),
        }
    }
}
