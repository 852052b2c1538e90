//! Maps such as games generate. Each holds twice its tiles' costs, row by row, with 0 for a wall.

use fastrand::Rng;

/// Makes a square map of a given side.
pub type Generator = fn(i32) -> Vec<u8>;

/// Smooth random values from about 0 to 1, with features of about `size` tiles and three finer octaves.
fn noise(seed: u64, x: i32, y: i32, size: f32) -> f32 {
    let octave = |number: u64| {
        let [x, y] = [x, y].map(|along| along as f32 * (1 << number) as f32 / size);
        let value = |dx, dy| {
            Rng::with_seed((4 * seed + number) << 48 | (x as u64 + dx) << 24 | (y as u64 + dy)).f32()
        };
        let mix = |a: f32, b: f32, share: f32| a + (b - a) * share * share * (3.0 - 2.0 * share);
        let row = |dy| mix(value(0, dy), value(1, dy), x.fract());
        mix(row(0), row(1), y.fract()) / (1 << number) as f32
    };
    (0..4).map(octave).sum::<f32>() / 1.875
}

/// Sea and peaks that block, six biomes from plains (1) to swamp (5), and rivers that cost 8 to wade.
pub fn overworld(side: i32) -> Vec<u8> {
    let tile = |index: i32| {
        let (x, y) = (index % side, index / side);
        let (height, wetness) = (noise(1, x, y, 128.0), noise(2, x, y, 96.0));
        match (height, wetness) {
            (..0.3 | 0.76.., _) => 0,
            _ if (noise(3, x, y, 192.0) - 0.5).abs() < 0.006 => 16,
            (0.66.., _) => 8,
            (..0.42, 0.55..) => 10,
            (_, ..0.36) => 4,
            (_, ..0.48) => 2,
            (_, ..0.58) => 3,
            _ => 6,
        }
    };
    (0..side * side).map(tile).collect()
}

/// Rooms with doors that cost 3, between corridors. Rubble, furniture and floors differ tile by tile.
pub fn colony(side: i32) -> Vec<u8> {
    let mut rng = Rng::with_seed(6);
    let mut halves: Vec<u8> = (0..side * side).map(|_| [2, 2, 2, 3, 3, 4][rng.usize(..6)]).collect();
    let mut plots = vec![[0, 0, side, side]];
    while let Some([left, bottom, width, height]) = plots.pop() {
        if width.max(height) > 18 {
            // Large plots have a corridor between them, and small ones share a wall.
            let (long, gap) = (width.max(height), if width.max(height) > 40 { 2 } else { -1 });
            let cut = rng.i32(long / 3..2 * long / 3);
            plots.extend(if width > height {
                [[left, bottom, cut, height], [left + cut + gap, bottom, width - cut - gap, height]]
            } else {
                [[left, bottom, width, cut], [left, bottom + cut + gap, width, height - cut - gap]]
            });
            continue;
        }
        let (right, top) = (left + width - 1, bottom + height - 1);
        for (x, y) in (bottom..=top).flat_map(|y| (left..=right).map(move |x| (x, y))) {
            let (tile, is_wall) =
                (&mut halves[(y * side + x) as usize], x == left || x == right || y == bottom || y == top);
            *tile = match rng.u8(..20) {
                _ if is_wall => {
                    if *tile == 6 {
                        6
                    } else {
                        0
                    }
                }
                0 => 0,
                1 | 2 => 10,
                _ => *tile,
            };
        }
        let (x, y) = (rng.i32(left + 1..right), rng.i32(bottom + 1..top));
        for (x, y) in [(x, bottom), (x, top), (left, y), (right, y)].into_iter().filter(|_| rng.u8(..5) < 3) {
            halves[(y * side + x) as usize] = 6;
        }
    }
    halves
}
