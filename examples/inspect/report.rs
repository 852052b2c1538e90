//! Prints what was read.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

/// A level that is larger than this many cells either way is not printed.
const LARGEST_PRINTED: i32 = 200;

/// A line for each level, and its cells if they are wanted.
pub fn levels(grid: &NavGrid, cells: EditorGrid, has_cells: bool) -> String {
    let (mover, mut lines) = (Mover::default().diagonals(Diagonals::Never), Vec::new());
    for (level, area) in grid.levels() {
        let rows = || {
            (area.min.y..=area.max.y)
                .rev()
                .map(|y| (area.min.x..=area.max.x).map(move |x| NavPos::new(x, y).on(level)))
        };
        let mut regions = BTreeMap::new();
        for pos in rows().flatten() {
            if let Some(region) = grid.region(&mover, pos) {
                regions.entry(region).or_insert((0, cells.to_editor(pos))).0 += 1;
            }
        }
        let mut regions: Vec<(u32, IVec2)> = regions.into_values().collect();
        regions.sort_by_key(|region| (std::cmp::Reverse(region.0), region.1.y, region.1.x));
        let (size, open) = (area.size() + 1, regions.iter().map(|region| region.0).sum::<u32>());
        lines.push(format!(
            "level {}: {}x{} cells, {open} open, regions: {}",
            level.0,
            size.x,
            size.y,
            regions.len()
        ));
        if !has_cells {
            continue;
        }
        lines.extend(
            regions
                .iter()
                .take(10)
                .map(|(count, first)| format!("  {count} cells from {},{}", first.x, first.y)),
        );
        if size.max_element() <= LARGEST_PRINTED {
            lines.push("# is blocked, a digit is a cost, - is cheap and + has a thin wall:".into());
            lines.extend(rows().map(|row| row.map(|pos| symbol(grid, pos)).collect::<String>()));
        }
    }
    lines.join("\n")
}

fn symbol(grid: &NavGrid, pos: NavPos) -> char {
    match grid.cost(&Mover::default(), pos) {
        None => '#',
        _ if grid.tile(pos).is_some_and(|tile| tile.walls().chain(tile.fences()).next().is_some()) => '+',
        Some(1.0) => '.',
        Some(..1.0) => '-',
        Some(cost) => char::from_digit((cost.round() as u32).min(9), 10).unwrap_or('9'),
    }
}
