//! The `.map` and `.scen` files of the Moving AI benchmarks (Sturtevant 2012), and the changing
//! scenarios of the Grid-based Path Planning Competition.
//!
//! The files count rows from the top. Everything that is returned here counts them from the bottom.

use std::iter::Peekable;
use std::str::FromStr;

use super::{Line, lines, map_of, tiles};
use crate::{Map, MapError, Pos, Shape, Terrain, Tile};

/// The terrain of `S`, which is open.
pub const SWAMP: Terrain = Terrain(1);
/// The terrain of `W`, which can be crossed and left, but [not entered from land](Tile::exit_only).
pub const WATER: Terrain = Terrain(2);
/// The terrain of `T`, which is blocked.
pub const TREES: Terrain = Terrain(3);

/// A start and a goal with the published length of the best path.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// The start.
    pub start: Pos,
    /// The goal.
    pub goal: Pos,
    /// The length; `None` if there is no path, which a file gives as -1, or as 0 between different tiles.
    pub length: Option<f64>,
}

impl Problem {
    /// Whether a path's cost, or its absence, is the published answer to two decimals.
    pub fn accepts(&self, cost: Option<f32>) -> bool {
        match (self.length, cost) {
            (Some(length), Some(cost)) => (length - f64::from(cost)).abs() <= 0.01,
            (length, cost) => length.is_none() && cost.is_none(),
        }
    }
}

/// One line of a changing scenario.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Sets these tiles.
    Edit(Vec<(Pos, Tile)>),
    /// Asks for a path.
    Ask(Problem),
}

fn legend(symbol: char) -> Option<Tile> {
    let (mut tile, terrain) = match symbol.to_ascii_uppercase() {
        '.' | 'G' => (Tile::OPEN, Terrain::GROUND),
        '@' | 'O' => (Tile::BLOCKED, Terrain::GROUND),
        'S' => (Tile::OPEN, SWAMP),
        'W' => (Tile::OPEN, WATER),
        'T' => (Tile::BLOCKED, TREES),
        _ => return None,
    };
    (tile.terrain, tile.exit_only) = (terrain, terrain == WATER);
    Some(tile)
}

/// Reads a `.map` file.
///
/// # Errors
/// Names the line of the first fault.
pub fn map(text: &str) -> Result<Map, MapError> {
    let mut reader = Reader::new(text, lines(text));
    let (shape, tiles) = reader.store()?;
    match reader.lines.next() {
        Some(extra) => Err(extra.fault(format!("the map has more than its {} rows", shape.height))),
        None => map_of(shape, &tiles),
    }
}

/// Reads a `.scen` file for a map of the given shape.
///
/// # Errors
/// Names the line of the first fault.
pub fn scenario(text: &str, shape: Shape) -> Result<Vec<Problem>, MapError> {
    let mut reader = Reader::new(text, lines(text));
    let first = reader.next("a `version` line")?;
    if value_of(first, "version").is_none() {
        return Err(first.fault("expected a `version` line"));
    }
    let read = |line: Line| {
        let fields: Vec<&str> = line.text.split_whitespace().collect();
        // The map's name may hold spaces, so fields are counted from the end.
        let [_, _, .., width, height, a, b, c, d, length] = fields[..] else {
            return Err(line.fault(format!("a problem has 9 fields, not {}", fields.len())));
        };
        let size: [u32; 2] = [number(line, width)?, number(line, height)?];
        if size != [shape.width, shape.height] {
            return Err(line.fault(format!(
                "the problem is for {width}×{height} tiles, not {}×{}",
                shape.width, shape.height
            )));
        }
        problem(line, shape, [a, b, c, d, length])
    };
    reader.lines.map(read).collect()
}

/// Reads a changing scenario and its `.patch` file. The map starts all open.
///
/// # Errors
/// Names the line of the first fault, in the patches if they have one.
pub fn changing(scenario: &str, patches: &str) -> Result<(Shape, Vec<Command>), MapError> {
    let (mut reader, mut stamps) = (Reader::new(patches, lines(patches)), Vec::new());
    while reader.lines.peek().is_some() {
        stamps.push(reader.store()?);
    }
    let mut reader = Reader::new(scenario, lines(scenario));
    let shape = reader.header("commands")?;
    let read = |line: Line| match line.text.split_whitespace().collect::<Vec<_>>()[..] {
        ["Q" | "q", _, a, b, c, d, length] => problem(line, shape, [a, b, c, d, length]).map(Command::Ask),
        ["P" | "p", _, id, x, y] => {
            let (patch, tiles) = stamps
                .get(number::<usize>(line, id)?)
                .ok_or_else(|| line.fault(format!("there is no patch {id}")))?;
            let (corner, width) = (tile(line, shape, x, y)?, patch.width as i32);
            let places = (0..).map(|index: i32| Pos::new(corner.x + index % width, corner.y - index / width));
            let edits: Vec<(Pos, Tile)> = places.zip(tiles.iter().copied()).collect();
            let fits = edits.last().is_some_and(|last| shape.contains(last.0));
            if fits { Ok(Command::Edit(edits)) } else { Err(line.fault("the patch runs off the map")) }
        }
        _ => Err(line.fault("expected `P` with 4 fields or `Q` with 6")),
    };
    Ok((shape, reader.lines.map(read).collect::<Result<_, _>>()?))
}

struct Reader<'a, I: Iterator<Item = Line<'a>>> {
    text: &'a str,
    lines: Peekable<I>,
}

impl<'a, I: Iterator<Item = Line<'a>>> Reader<'a, I> {
    fn new(text: &'a str, lines: I) -> Self {
        Self { text, lines: lines.peekable() }
    }

    fn next(&mut self, expected: &str) -> Result<Line<'a>, MapError> {
        let fault = || MapError::Text {
            line: self.text.lines().count() + 1,
            fault: format!("the file ends before {expected}"),
        };
        self.lines.next().ok_or_else(fault)
    }

    /// Reads lines of a key and a value, up to the line `end`.
    fn header(&mut self, end: &str) -> Result<Shape, MapError> {
        let (mut width, mut height) = (None, None);
        loop {
            let line = self.next(&format!("the line `{end}`"))?;
            if line.text.eq_ignore_ascii_case(end) {
                let (width, height) =
                    width.zip(height).ok_or_else(|| line.fault("`width` and `height` must come first"))?;
                let shape = Shape::new(width, height);
                return shape.check().map(|()| shape).map_err(|error| line.fault(error.to_string()));
            } else if let Some(value) = value_of(line, "width") {
                width = Some(number(line, value)?);
            } else if let Some(value) = value_of(line, "height") {
                height = Some(number(line, value)?);
            } else if !["type", "version", "cost", "patch", "patches"]
                .iter()
                .any(|key| value_of(line, key).is_some())
            {
                return Err(line.fault(format!("expected `type`, `height`, `width` or `{end}`")));
            }
        }
    }

    fn store(&mut self) -> Result<(Shape, Vec<Tile>), MapError> {
        let shape = self.header("map")?;
        let rows: Vec<Line> =
            (0..shape.height).map(|_| self.next("the map's last row")).collect::<Result<_, _>>()?;
        Ok((shape, tiles(&rows, shape, legend)?))
    }
}

fn value_of<'a>(line: Line<'a>, key: &str) -> Option<&'a str> {
    let (word, value) = line.text.split_once(char::is_whitespace)?;
    word.eq_ignore_ascii_case(key).then(|| value.trim())
}

fn number<T: FromStr>(line: Line, field: &str) -> Result<T, MapError> {
    field.parse().map_err(|_| line.fault(format!("`{field}` is not a valid number here")))
}

fn tile(line: Line, shape: Shape, x: &str, y: &str) -> Result<Pos, MapError> {
    let (column, row): (u32, u32) = (number(line, x)?, number(line, y)?);
    if column >= shape.width || row >= shape.height {
        return Err(line.fault(format!("({x}, {y}) is off the map")));
    }
    Ok(Pos::new(column as i32, (shape.height - 1 - row) as i32))
}

fn problem(line: Line, shape: Shape, [a, b, c, d, length]: [&str; 5]) -> Result<Problem, MapError> {
    let value: f64 = number(line, length)?;
    if !value.is_finite() {
        return Err(line.fault(format!("`{length}` is not a length")));
    }
    let (start, goal) = (tile(line, shape, a, b)?, tile(line, shape, c, d)?);
    let has_path = value > 0.0 || value == 0.0 && start == goal;
    Ok(Problem { start, goal, length: has_path.then_some(value) })
}
