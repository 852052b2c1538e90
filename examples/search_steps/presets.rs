use bevy::prelude::*;
use bevy_tilenav::prelude::*;

pub const HEURISTICS: [(&str, Heuristic); 7] = [
    ("A*, octile", Heuristic::OCTILE),
    ("A*, Manhattan", Heuristic::MANHATTAN),
    ("A*, Euclidean", Heuristic::EUCLIDEAN),
    ("A*, Chebyshev", Heuristic::CHEBYSHEV),
    ("A*, Hamming", Heuristic::HAMMING),
    ("A*, octile times 3", Heuristic::OCTILE.weight(3.0)),
    ("Dijkstra (H is 0)", Heuristic::NONE),
];

pub struct Preset {
    drawing: &'static str,
}

pub static PRESETS: [Preset; 4] = [
    Preset {
        drawing: "........
                  ....#...
                  ..S.#.G.
                  ....#...
                  ........
                  ........",
    },
    Preset {
        drawing: "........
                  ....#...
                  ....#...
                  ..S.#.G.
                  ........
                  ........",
    },
    Preset {
        drawing: "S.........
                  ..........
                  ..........
                  ....###...
                  ....#G#...
                  ....#.#...
                  ..........
                  ..........
                  ..........
                  ..........",
    },
    Preset {
        drawing: "...#...
                  S..#..G
                  ...#...",
    },
];

impl Preset {
    pub fn grid(&self) -> Result<NavGrid> {
        Ok(NavGrid::from_text(GridLayout::default(), self.drawing)?)
    }

    pub fn mark(&self, symbol: char) -> NavPos {
        let mut rows = self.drawing.split_whitespace().rev().zip(0..);
        rows.find_map(|(row, y)| Some(NavPos::new(row.find(symbol)? as i32, y))).unwrap_or_default()
    }
}

/// Whole costs are easy to add up by eye.
pub fn mover() -> Mover {
    Mover::default().step_costs(10.0, 14.0)
}
