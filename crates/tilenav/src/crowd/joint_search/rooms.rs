//! The rooms into which some pieces cut the floor.

use super::{Kind, Spot};

const NO_ROOM: Spot = Spot::MAX;

/// A room is named by its lowest tile.
#[derive(Clone, Debug, Default)]
pub(super) struct Rooms {
    by_tile: Vec<Spot>,
    sizes: Vec<u16>,
    open: Vec<Spot>,
    pub names: Vec<Spot>,
}

impl Rooms {
    pub fn survey(&mut self, floor: &Kind, is_blocked: &[bool]) {
        self.by_tile.clear();
        self.by_tile.resize(is_blocked.len(), NO_ROOM);
        self.sizes.resize(is_blocked.len(), 0);
        self.names.clear();
        for first in 0..is_blocked.len() {
            if is_blocked[first] || self.by_tile[first] != NO_ROOM || floor.bodies[first].is_empty() {
                continue;
            }
            let name = first as Spot;
            self.by_tile[first] = name;
            self.sizes[first] = 0;
            self.names.push(name);
            self.open.push(name);
            while let Some(tile) = self.open.pop() {
                self.sizes[first] += 1;
                for &next in &floor.exits[usize::from(tile)] {
                    if !is_blocked[usize::from(next)] && self.by_tile[usize::from(next)] == NO_ROOM {
                        self.by_tile[usize::from(next)] = name;
                        self.open.push(next);
                    }
                }
            }
        }
    }

    #[inline]
    pub fn of(&self, tile: Spot) -> Option<Spot> {
        Some(self.by_tile[usize::from(tile)]).filter(|&name| name != NO_ROOM)
    }

    pub fn size(&self, room: Spot) -> usize {
        self.sizes[usize::from(room)].into()
    }

    /// The free tiles of a room, given a tile in the room of each loose piece.
    pub fn holes(&self, room: Spot, loose: &[Spot]) -> usize {
        self.size(room).saturating_sub(loose.iter().filter(|&&tile| self.of(tile) == Some(room)).count())
    }

    /// Tells which room each tile would be in if some of the blocked ones were free, without a new survey.
    pub fn with_free(&self, floor: &Kind, freed: &[Spot]) -> impl Fn(Spot) -> Spot {
        let name = |tile| self.of(tile).unwrap_or(tile);
        let follow = |renames: &[[Spot; 2]], name: Spot| {
            renames.iter().fold(name, |name, &[old, new]| if name == old { new } else { name })
        };
        let mut renames = Vec::new();
        for &tile in freed {
            for &next in &floor.exits[usize::from(tile)] {
                let [a, b] = [tile, name(next)].map(|name| follow(&renames, name));
                if a != b && (self.of(next).is_some() || freed.contains(&next)) {
                    renames.push([a.max(b), a.min(b)]);
                }
            }
        }
        move |tile| follow(&renames, name(tile))
    }

    /// Two neighbours of a tile that can be free at once, so that two pieces can change places there.
    pub fn sidings(&self, floor: &Kind, junction: Spot, loose: &[Spot]) -> Option<[Spot; 2]> {
        let mut found: Option<(Spot, Spot)> = None;
        for &tile in &floor.exits[usize::from(junction)] {
            let Some(room) = self.of(tile) else { continue };
            if self.holes(room, loose) > usize::from(found.is_some_and(|first| first.1 == room)) {
                match found {
                    Some((first, _)) if first != tile => return Some([first, tile]),
                    _ => found = Some((tile, room)),
                }
            }
        }
        None
    }
}
