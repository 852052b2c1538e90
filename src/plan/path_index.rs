//! Finds the agents whose paths an edit touches, without looking at the others.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bevy::ecs::entity::{EntityHashMap, MapEntities};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use tilenav::limits::MAX_JUMP;
use tilenav::{Changes, Corner, CostLayer, Cursor, Leg, Level, Pos, Revision, Shape, Wrap};

use crate::id::{NavId, sorted};
use crate::order::{CopyOnWrite, Invalidation, Order, OrderState, PathId};
use crate::schedule::units;
use crate::sources::{Applied, Locator};
use crate::{Mover, NavGrid, NavSettings, Path};

/// A chunk is 2⁵ tiles across, in lattice coordinates.
const CHUNK_BITS: i32 = 5;
/// With more edits than this in a chunk, pricing a path again is quicker than matching them to it.
const MOST_MATCHED: usize = 48;

type Chunk = (Level, [i32; 2]);

/// An agent, and the path for which it was filed.
type Filing = (Entity, PathId);

#[derive(Resource, Clone, Default)]
pub(crate) struct PathIndex {
    /// Old entries are dropped when a list is full.
    chunks: HashMap<Chunk, CopyOnWrite<Vec<Filing>>>,
    /// The last path of each agent. This tells most old entries without a look at their agents.
    filed: EntityHashMap<PathId>,
    /// With more chunks and agents than this, those that have only old entries are dropped.
    most_keys: usize,
    seen: Revision,
    /// Paths to be priced again, a budget's worth a frame. Meanwhile their steps are checked.
    doubted: VecDeque<Entity>,
    /// Whether a platformer's path has ever been filed.
    has_seen_gravity: bool,
}

impl MapEntities for PathIndex {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.chunks
            .values_mut()
            .flat_map(|entries| entries.iter_mut())
            .for_each(|filing| filing.0.map_entities(mapper));
        self.filed = self.filed.iter().map(|(&entity, &path)| (mapper.get_mapped(entity), path)).collect();
        self.doubted.map_entities(mapper);
    }
}

type Walker = (&'static NavId, &'static Path, &'static mut Order, Option<&'static Applied>);

/// Disabled agents are among them, so that they miss no edit.
#[derive(SystemParam)]
pub(super) struct Paths<'w, 's> {
    agents: Query<'w, 's, Walker, Allow<Disabled>>,
    locator: Locator<'w, 's>,
}

impl Paths<'_, '_> {
    fn is_current(&self, &(entity, id): &Filing) -> bool {
        self.agents.get(entity).is_ok_and(|(_, path, order, _)| path.id() == id && order.is_walking())
    }

    fn heeds(&self, entity: Entity, layer: CostLayer) -> bool {
        self.agents
            .get(entity)
            .is_ok_and(|agent| agent.2.mover().layers().iter().any(|entry| entry.0 == layer))
    }

    fn all(&self, is_concerned: impl Fn(Entity, &Path) -> bool) -> impl Iterator<Item = Entity> {
        let concerned = self.agents.iter().filter(|agent| is_concerned(agent.0.entity, agent.1));
        sorted(concerned.map(|agent| agent.0)).into_iter().map(|id| id.entity)
    }

    /// How far along its path an agent is.
    fn cursor(&self, grid: &NavGrid, entity: Entity, path: &Path, order: &Order) -> Cursor {
        // A follower that has not set out may yet be put anywhere on the path.
        let (start, tile) =
            (path.core.start(), || (!order.is_driven()).then(|| self.locator.tile(grid, entity))?);
        order
            .cursor(path)
            .or_else(|| tile().and_then(|tile| path.core.onward(start).find(|at| at.pos() == tile.core())))
            .unwrap_or(start)
    }

    fn cut(&mut self, entity: Entity) {
        if let Ok((_, _, mut order, _)) = self.agents.get_mut(entity) {
            order.invalidate(Invalidation::Cut);
        }
    }
}

fn mover_of<'a>(order: &'a Order, applied: Option<&Applied>, grid: &NavGrid) -> Cow<'a, Mover> {
    Applied::mover_of(applied, Cow::Borrowed(order.mover()), grid)
}

/// Files each new path under the chunks that it runs through.
pub(super) fn file_paths(
    grid: Res<NavGrid>,
    mut index: ResMut<PathIndex>,
    mut changed: Query<(&NavId, &Path, &mut Order), (Changed<Path>, Allow<Disabled>)>,
) {
    let PathIndex { chunks, filed, doubted, has_seen_gravity, .. } = &mut *index;
    let is_new = |&(id, path, order): &(&NavId, &Path, &Order)| {
        order.is_on(path) && filed.get(&id.entity) != Some(&path.id())
    };
    for NavId { entity, .. } in sorted(changed.iter().filter(is_new).map(|agent| agent.0)) {
        let Ok((_, path, mut order)) = changed.get_mut(entity) else { continue };
        let filing = (entity, path.id());
        filed.insert(entity, path.id());
        *has_seen_gravity |= path.core.terms().has_gravity;
        if !order.is_planned_on(grid.map.revision()) {
            order.invalidate(Invalidation::Doubt);
            doubted.push_back(entity);
        }
        let size = 2 * order.mover().to_centre().ceil().x as i32 + 1;
        // A leap strays from the straight line between its ends.
        let stray = order
            .mover()
            .jump()
            .map_or(0, |jump| jump.up().max(jump.across()).max(jump.get_body_height()).min(MAX_JUMP));
        let mut file = |chunk| {
            let entries = &mut **chunks.entry(chunk).or_default();
            if entries.len() == entries.capacity() {
                entries.retain(|(other, path)| filed.get(other) == Some(path));
                entries.reserve(entries.len());
            }
            entries.extend((entries.last() != Some(&filing)).then_some(filing));
        };
        // Floors, headroom and stairs lie on other levels of a stack.
        let reach = order.mover().0.level_reach();
        for_each_chunk(path.core.corners(), size, 2 * stray as i32, |(level, chunk)| {
            let reach = if grid.map.level(level).is_some_and(|level| level.is_stacked) { reach } else { 0 };
            (-reach..=reach).filter_map(|rise| level.raised(rise)).for_each(|level| file((level, chunk)));
        });
    }
}

/// Visits each chunk near the path at least once.
fn for_each_chunk(corners: &[Corner], size: i32, margin: i32, mut visit: impl FnMut(Chunk)) {
    let mut last: Option<(Level, IRect)> = None;
    for (index, corner) in corners.iter().enumerate() {
        let end = IVec2::from(corner.lattice.coordinates(corner.pos));
        let is_continuous =
            matches!(corner.leg, Leg::Walk(_) | Leg::Line | Leg::Escape | Leg::Jump | Leg::Fall);
        let start =
            if is_continuous { corner.lattice.coordinates(corners[index - 1].pos).into() } else { end };
        let pieces = ((end - start).abs().max_element() >> CHUNK_BITS) + 1;
        for piece in 0..pieces {
            let [a, b] = [piece, piece + 1].map(|piece| {
                start + ((end - start).as_i64vec2() * i64::from(piece) / i64::from(pieces)).as_ivec2()
            });
            let area = IRect {
                min: (a.min(b) - 2 - margin) >> CHUNK_BITS,
                max: (a.max(b) + size + 1 + margin) >> CHUNK_BITS,
            };
            let chunks = (area.min.y..=area.max.y)
                .flat_map(|y| (area.min.x..=area.max.x).map(move |x| IVec2::new(x, y)));
            let is_new = |&chunk: &IVec2| {
                !last.is_some_and(|(level, last)| level == corner.pos.level && last.contains(chunk))
            };
            chunks.filter(is_new).for_each(|chunk| visit((corner.pos.level, chunk.into())));
            last = Some((corner.pos.level, area));
        }
    }
}

/// The chunks under which paths near a tile are filed: on a wrapping level, those of its images too.
fn chunks_of(level: Shape, pos: Pos) -> impl Iterator<Item = Chunk> {
    let laps = if level.wrap == Wrap::None { 4..5 } else { 0..9 };
    laps.map(move |lap| {
        let x = pos.x.saturating_add((lap % 3 - 1) * level.width as i32);
        let y = pos.y.saturating_add((lap / 3 - 1) * level.height as i32);
        (pos.level, level.lattice.coordinates(Pos { x, y, ..pos }).map(|axis| axis >> CHUNK_BITS))
    })
}

impl PathIndex {
    /// Lists those to whom a change matters only because of their movers: one to a cost layer, or to where floors end.
    fn find_by_rules(&self, grid: &NavGrid, changes: Changes, paths: &Paths, doubts: &mut Vec<Entity>) {
        let mut wrapped = BTreeSet::new();
        for (layer, area, lattice) in changes.layer_areas() {
            let corner = area.anchor();
            if grid.map.level(corner.level).is_some_and(|level| level.wrap != Wrap::None) {
                wrapped.insert(layer);
            }
            let entries =
                self.chunks.get(&(corner.level, lattice.coordinates(corner).map(|axis| axis >> CHUNK_BITS)));
            let concerned = entries
                .into_iter()
                .flat_map(|entries| entries.iter())
                .filter(|entry| paths.heeds(entry.0, layer) && paths.is_current(entry));
            doubts.extend(concerned.map(|entry| entry.0));
        }
        let has_new_floors = self.has_seen_gravity && changes.has_new_bounds();
        if has_new_floors || !wrapped.is_empty() {
            doubts.extend(paths.all(|entity, path| {
                has_new_floors && path.core.terms().has_gravity
                    || wrapped.iter().any(|&layer| paths.heeds(entity, layer))
            }));
        }
    }

    /// Cuts the paths that edits have touched, and lists those that they may have.
    fn find_by_tiles(&self, grid: &NavGrid, changes: Changes, paths: &mut Paths, doubts: &mut Vec<Entity>) {
        let (map, mut rewritten) = (&grid.map, BTreeSet::new());
        for (area, lattice) in changes.areas() {
            let corner = area.anchor();
            if map.level(corner.level).is_some_and(|level| level.wrap != Wrap::None) {
                doubts.extend(paths.all(|_, _| true));
                break;
            }
            // The area lies within one chunk, and paths are filed with a margin for what lies beside them.
            rewritten.insert((corner.level, lattice.coordinates(corner).map(|axis| axis >> CHUNK_BITS)));
        }
        let entries =
            rewritten.iter().filter_map(|chunk| self.chunks.get(chunk)).flat_map(|entries| entries.iter());
        doubts.extend(entries.filter(|entry| paths.is_current(entry)).map(|entry| entry.0));
        let mut by_chunk: BTreeMap<Chunk, Vec<Pos>> = BTreeMap::new();
        for (level, edit) in changes.tiles().iter().filter_map(|&edit| Some((map.level(edit.level)?, edit))) {
            chunks_of(level, edit).for_each(|chunk| by_chunk.entry(chunk).or_default().push(edit));
        }
        for (chunk, edits) in by_chunk.into_iter().filter(|entry| !rewritten.contains(&entry.0)) {
            for &(entity, id) in self.chunks.get(&chunk).into_iter().flat_map(|entries| entries.iter()) {
                let Ok((_, path, order, applied)) = paths.agents.get(entity) else { continue };
                if path.id() != id || !order.is_walking() {
                    continue;
                }
                // The edits may be an agent's own extra cost, which it does not pay.
                let mover = mover_of(order, applied, grid);
                let is_sound = matches!(order.state(), OrderState::Following | OrderState::Checking);
                if !is_sound || edits.len() > MOST_MATCHED || mover.0.has_exceptions() {
                    doubts.push(entity);
                } else if map.affects(&mover.0, &path.core, paths.cursor(grid, entity, path, order), &edits) {
                    paths.cut(entity);
                }
            }
        }
    }

    /// In an endless world, agents keep coming to chunks that they never see again.
    fn drop_old_entries(&mut self, paths: &Paths) {
        if self.chunks.len() + self.filed.len() > self.most_keys {
            self.chunks.retain(|_, entries| {
                entries.retain(|entry| paths.is_current(entry));
                !entries.is_empty()
            });
            self.filed.retain(|&entity, _| paths.agents.contains(entity));
            self.most_keys = 1024 + 2 * (self.chunks.len() + self.filed.len());
        }
    }

    fn price_doubted(&mut self, grid: &NavGrid, paths: &mut Paths, mut budget: u64) {
        while budget > 0
            && let Some(entity) = self.doubted.pop_front()
        {
            let Ok((_, path, order, applied)) = paths.agents.get(entity) else { continue };
            if order.state() != OrderState::Checking {
                continue;
            }
            let is_over = path.core.after(paths.cursor(grid, entity, path, order)).is_none();
            let price = grid.map.price(&mover_of(order, applied, grid).0, &path.core);
            budget = budget.saturating_sub(300 + 40 * path.tiles().count() as u64);
            if !is_over && price.is_none_or(|price| (price - path.cost()).abs() > 1e-4 * price) {
                paths.cut(entity);
            } else if let Ok((_, _, mut order, _)) = paths.agents.get_mut(entity) {
                order.confirm();
            }
        }
    }
}

pub(super) fn find_touched(
    grid: Res<NavGrid>,
    settings: Res<NavSettings>,
    mut index: ResMut<PathIndex>,
    mut paths: Paths,
) {
    if grid.status() == Err(tilenav::PathError::NoMap) {
        return;
    }
    let mut doubts = Vec::new();
    if let Some(changes) = grid.map.changes_since(std::mem::replace(&mut index.seen, grid.map.revision())) {
        index.find_by_rules(&grid, changes, &paths, &mut doubts);
        index.find_by_tiles(&grid, changes, &mut paths, &mut doubts);
    } else {
        doubts.extend(paths.all(|_, _| true));
    }
    index.drop_old_entries(&paths);
    for entity in doubts {
        let Ok((_, _, mut order, _)) = paths.agents.get_mut(entity) else { continue };
        index.doubted.extend((order.state() == OrderState::Following).then_some(entity));
        order.invalidate(Invalidation::Doubt);
    }
    index.price_doubted(&grid, &mut paths, units(settings.plan_budget) / 2);
}
