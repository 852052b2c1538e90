/// SplitMix64 (Steele, Lea and Flood 2014). Seeded results must not change with a dependency.
#[derive(Clone, Debug, Default)]
pub(crate) struct Random(pub u64);

impl Random {
    /// A number below `bound`, or 0 if that is 0.
    pub fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        (((bits >> 32) * u64::from(bound)) >> 32) as u32
    }
}
