//! Finds the agents whose paths an edit touches, without looking at the others.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use tilenav::limits::MAX_JUMP;
use tilenav::{Changes, Corner, Cursor, Leg, Level, Pos, Revision, Shape, Wrap};

use super::meeting::Pursuers;
use crate::components::{Applied, ReplanCandidates, RequestState, Stride};
use crate::grid::Locator;
use crate::schedule::{in_fixed_order, units};
use crate::{Mover, NavGrid, NavSettings, Path};

/// A chunk is 2⁵ tiles across, in lattice coordinates.
const CHUNK_BITS: i32 = 5;
/// With more edits than this in a chunk, pricing a path again is quicker than matching them to it.
const MOST_MATCHED: usize = 48;

type Chunk = (Level, [i32; 2]);

#[derive(Resource, Default)]
pub(super) struct PathIndex {
    /// Agents with the number of their filing. Old entries are dropped when a list is full.
    chunks: HashMap<Chunk, Vec<(Entity, u64)>>,
    /// With more chunks than this, those that have only old entries are dropped.
    most_chunks: usize,
    last_filing: u64,
    /// The last of each agent, by entity index. This tells most old entries without a look at their agents.
    filings: Vec<u64>,
    seen: Revision,
    /// Paths to be priced again, a budget's worth a frame. Meanwhile their steps are checked.
    doubted: VecDeque<Entity>,
    /// Whether a platformer's path has ever been filed.
    has_seen_gravity: bool,
}

#[derive(SystemParam)]
pub(super) struct Paths<'w, 's> {
    agents: Query<'w, 's, (Entity, &'static Path, &'static mut RequestState, Option<&'static mut Stride>)>,
    stamps: Query<'w, 's, &'static Applied>,
    locator: Locator<'w, 's>,
}

impl Paths<'_, '_> {
    fn mover(&self, grid: &NavGrid, entity: Entity) -> Cow<'_, Mover> {
        Applied::mover_of(self.stamps.get(entity).ok(), self.locator.mover(entity), grid)
    }

    fn is_current(&self, &(entity, filing): &(Entity, u64)) -> bool {
        self.agents.get(entity).is_ok_and(|(_, path, request_state, _)| {
            request_state.filing == Some(filing) && !request_state.has_finished(path)
        })
    }

    fn doubt(&mut self, entity: Entity) {
        if let Ok((_, _, mut request_state, stride)) = self.agents.get_mut(entity) {
            request_state.is_doubted = true;
            if let Some(mut stride) = stride {
                stride.interrupt();
            }
        }
    }

    fn condemn(&mut self, entity: Entity, replan_candidates: &mut ReplanCandidates) {
        self.doubt(entity);
        if let Ok((_, _, mut request_state, _)) = self.agents.get_mut(entity) {
            request_state.needs_replan = true;
            replan_candidates.insert(entity);
        }
    }

    /// How far along its path an agent is.
    fn cursor(&self, grid: &NavGrid, entity: Entity, path: &Path, request_state: &RequestState) -> Cursor {
        // A follower that has not set out may yet be put anywhere on the path.
        let follows = self.agents.get(entity).is_ok_and(|(.., stride)| stride.is_some());
        let (start, tile) = (path.core.start(), || self.locator.tile(grid, entity).filter(|_| !follows));
        request_state
            .cursor
            .or_else(|| tile().and_then(|tile| path.core.onward(start).find(|at| at.pos() == tile.core())))
            .unwrap_or(start)
    }
}

/// Files each new path under the chunks that it runs through.
pub(super) fn file_paths(
    grid: Res<NavGrid>,
    mut index: ResMut<PathIndex>,
    (mut replan_candidates, mut pursuers): (ResMut<ReplanCandidates>, ResMut<Pursuers>),
    changed: Query<Entity, Changed<Path>>,
    mut paths: Paths,
) {
    let index = &mut *index;
    for entity in in_fixed_order(changed) {
        let Ok((_, path, mut request_state, _)) = paths.agents.get_mut(entity) else { continue };
        request_state.adopt(path);
        if request_state.filing.is_some() {
            continue;
        }
        index.last_filing += 1;
        index.has_seen_gravity |= path.core.terms().has_gravity;
        let filing = index.last_filing;
        request_state.filing = Some(filing);
        let place = entity.index_u32() as usize;
        index.filings.resize(index.filings.len().max(place + 1), 0);
        index.filings[place] = filing;
        if path.needs_watching() {
            replan_candidates.insert(entity);
        }
        let is_planned = request_state.planned_path == Some(path.id);
        if !is_planned {
            (request_state.planned_places, request_state.tried_for, request_state.waits_for_meeting) =
                (default(), None, false);
            request_state.last_request.iter_mut().for_each(|last_request| last_request.progress = None);
        }
        pursuers.note(
            entity,
            request_state
                .last_request
                .as_ref()
                .filter(|_| is_planned)
                .map_or(&path.order, |last_request| &last_request.order),
        );
        if !is_planned || request_state.planned_for != Some(grid.map.revision()) {
            request_state.is_doubted = true;
            index.doubted.push_back(entity);
        }
        let Ok((_, path, ..)) = paths.agents.get(entity) else { continue };
        let mover = paths.locator.mover(entity);
        let size = 2 * mover.to_centre().ceil().x as i32 + 1;
        // A leap strays from the straight line between its ends.
        let stray = mover
            .jump()
            .map_or(0, |jump| jump.up().max(jump.across()).max(jump.get_body_height()).min(MAX_JUMP));
        for_each_chunk(path.core.corners(), size, 2 * stray as i32, |chunk| {
            let entries = index.chunks.entry(chunk).or_default();
            if entries.len() == entries.capacity() {
                entries.retain(|(other, filing)| index.filings[other.index_u32() as usize] == *filing);
                entries.reserve(entries.len());
            }
            entries.extend((entries.last() != Some(&(entity, filing))).then_some((entity, filing)));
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
        let heeds = |entity, layer| paths.locator.mover(entity).layers().iter().any(|entry| entry.0 == layer);
        for (layer, area, lattice) in changes.layer_areas() {
            let corner = area.anchor();
            if grid.map.level(corner.level).is_some_and(|level| level.wrap != Wrap::None) {
                wrapped.insert(layer);
            }
            let entries =
                self.chunks.get(&(corner.level, lattice.coordinates(corner).map(|axis| axis >> CHUNK_BITS)));
            let concerned = entries
                .into_iter()
                .flatten()
                .filter(|entry| heeds(entry.0, layer) && paths.is_current(entry));
            doubts.extend(concerned.map(|entry| entry.0));
        }
        let has_new_floors = self.has_seen_gravity && changes.has_new_bounds();
        if has_new_floors || !wrapped.is_empty() {
            let concerned = paths.agents.iter().filter(|&(entity, path, ..)| {
                has_new_floors && path.core.terms().has_gravity
                    || wrapped.iter().any(|&layer| heeds(entity, layer))
            });
            doubts.extend(in_fixed_order(concerned.map(|agent| agent.0)));
        }
    }
}

pub(super) fn find_touched(
    grid: Res<NavGrid>,
    settings: Res<NavSettings>,
    mut index: ResMut<PathIndex>,
    mut replan_candidates: ResMut<ReplanCandidates>,
    mut paths: Paths,
) {
    if grid.status() == Err(tilenav::PathError::NoMap) {
        return;
    }
    let (index, map) = (&mut *index, &grid.map);
    let mut doubts = Vec::new();
    if let Some(changes) = map.changes_since(std::mem::replace(&mut index.seen, map.revision())) {
        index.find_by_rules(&grid, changes, &paths, &mut doubts);
        let mut rewritten = BTreeSet::new();
        for (area, lattice) in changes.areas() {
            let corner = area.anchor();
            if map.level(corner.level).is_some_and(|level| level.wrap != Wrap::None) {
                doubts.extend(in_fixed_order(paths.agents.iter().map(|agent| agent.0)));
                break;
            }
            // The area lies within one chunk, and paths are filed with a margin for what lies beside them.
            rewritten.insert((corner.level, lattice.coordinates(corner).map(|axis| axis >> CHUNK_BITS)));
        }
        let entries = rewritten.iter().filter_map(|chunk| index.chunks.get(chunk)).flatten();
        doubts.extend(entries.filter(|entry| paths.is_current(entry)).map(|entry| entry.0));
        let mut by_chunk: BTreeMap<Chunk, Vec<Pos>> = BTreeMap::new();
        for (level, edit) in changes.tiles().iter().filter_map(|&edit| Some((map.level(edit.level)?, edit))) {
            chunks_of(level, edit).for_each(|chunk| by_chunk.entry(chunk).or_default().push(edit));
        }
        for (chunk, edits) in by_chunk.into_iter().filter(|entry| !rewritten.contains(&entry.0)) {
            for &(entity, filing) in index.chunks.get(&chunk).into_iter().flatten() {
                let Ok((_, path, request_state, _)) = paths.agents.get(entity) else { continue };
                if request_state.filing != Some(filing) || request_state.is_finished {
                    continue;
                }
                // The edits may be an agent's own extra cost, which it does not pay.
                let mover = paths.mover(&grid, entity);
                if request_state.needs_replan || edits.len() > MOST_MATCHED || mover.0.has_exceptions() {
                    doubts.push(entity);
                } else if map.affects(
                    &mover.0,
                    &path.core,
                    paths.cursor(&grid, entity, path, request_state),
                    &edits,
                ) {
                    paths.condemn(entity, &mut replan_candidates);
                }
            }
        }
    } else {
        doubts.extend(in_fixed_order(paths.agents.iter().map(|agent| agent.0)));
    }
    // In an endless world, agents keep coming to chunks that they never see again.
    if index.chunks.len() > index.most_chunks {
        index.chunks.retain(|_, entries| {
            entries.retain(|entry| paths.is_current(entry));
            !entries.is_empty()
        });
        index.most_chunks = 1024 + 2 * index.chunks.len();
    }
    for entity in doubts {
        let Ok((_, _, request_state, _)) = paths.agents.get(entity) else { continue };
        if !request_state.is_finished {
            index.doubted.extend((!request_state.is_doubted).then_some(entity));
            // One that is doubted already must look again at the step that it is on.
            paths.doubt(entity);
        }
    }
    price_doubted(
        &grid,
        &mut index.doubted,
        &mut replan_candidates,
        &mut paths,
        units(settings.plan_budget) / 2,
    );
}

fn price_doubted(
    grid: &NavGrid,
    doubted: &mut VecDeque<Entity>,
    replan_candidates: &mut ReplanCandidates,
    paths: &mut Paths,
    mut budget: u64,
) {
    while budget > 0
        && let Some(entity) = doubted.pop_front()
    {
        let Ok((_, path, request_state, _)) = paths.agents.get(entity) else { continue };
        let is_over = request_state.is_finished
            || path.core.after(paths.cursor(grid, entity, path, request_state)).is_none();
        let price = grid.map.price(&paths.mover(grid, entity).0, &path.core);
        budget = budget.saturating_sub(300 + 40 * path.tiles().count() as u64);
        if !is_over && price.is_none_or(|price| (price - path.cost()).abs() > 1e-4 * price) {
            paths.condemn(entity, replan_candidates);
        } else if let Ok((_, _, mut request_state, _)) = paths.agents.get_mut(entity) {
            request_state.is_doubted = request_state.needs_replan;
        }
    }
}
