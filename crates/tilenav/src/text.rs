//! Maps as text: drawings, and the formats of the Moving AI benchmarks.

pub mod moving_ai;

use crate::{Map, MapError, Shape, Tile};

/// The usual meaning of a drawing's symbols: `#` is a wall, a digit from 1 to 9 is floor of that
/// cost, and `.` or a letter is floor of cost 1.
pub fn standard_legend(symbol: char) -> Option<Tile> {
    match symbol {
        '#' => Some(Tile::BLOCKED),
        '1'..='9' => symbol.to_digit(10).map(|cost| Tile::cost(cost as f32)),
        _ => (symbol == '.' || symbol.is_alphabetic()).then_some(Tile::OPEN),
    }
}

/// Reads a drawing with a symbol for each tile and its top row first. Blank lines and the
/// whitespace round a row are ignored.
///
/// # Errors
/// If the drawing is empty or too large, its rows differ in length, or the legend lacks a symbol.
pub fn drawing(text: &str, legend: impl Fn(char) -> Option<Tile>) -> Result<Map, MapError> {
    let rows: Vec<Line> = lines(text).collect();
    let width = rows.first().map_or(0, |row| row.text.chars().count());
    let shape = Shape::new(width.try_into().unwrap_or(u32::MAX), rows.len().try_into().unwrap_or(u32::MAX));
    map_of(shape, &tiles(&rows, shape, legend)?)
}

/// A line that is not blank, trimmed.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
}

impl Line<'_> {
    fn fault(self, fault: impl Into<String>) -> MapError {
        MapError::Text { line: self.number, fault: fault.into() }
    }
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let numbered = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')).zip(1..);
    numbered.map(|(text, number)| Line { number, text: text.trim() }).filter(|line| !line.text.is_empty())
}

/// The tiles of the rows, in reading order.
fn tiles(rows: &[Line], shape: Shape, legend: impl Fn(char) -> Option<Tile>) -> Result<Vec<Tile>, MapError> {
    shape.check()?;
    let mut tiles = Vec::new();
    for row in rows {
        let width = row.text.chars().count();
        if width != shape.width as usize {
            return Err(row.fault(format!("the row has {width} tiles, not {}", shape.width)));
        }
        for symbol in row.text.chars() {
            tiles.push(legend(symbol).ok_or_else(|| row.fault(format!("{symbol:?} is not a known tile")))?);
        }
    }
    Ok(tiles)
}

fn map_of(shape: Shape, tiles: &[Tile]) -> Result<Map, MapError> {
    let (width, height) = (shape.width as usize, shape.height as usize);
    Map::from_fn(shape, |pos| tiles[(height - 1 - pos.y as usize) * width + pos.x as usize])
}
