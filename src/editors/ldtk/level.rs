//! Applies the rules to one level. Pixels here count from its bottom left with y up, as the loader draws them.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use bevy_ecs_ldtk::ldtk::{LayerInstance, Level, Type};
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use tilenav::Shape;

use super::cells::{LdtkCells, Rule, TileLayer};
use super::project::{CellSize, Project};
use crate::editors::EditorGrid;
use crate::editors::live::cell_of;
use crate::editors::names::Findings;
use crate::editors::outline::{Outline, tile_at, whole_tiles};
use crate::editors::reading::{Frame, Meaning, Reading};
use crate::sources::Geometry;
use crate::{NavLevel, NavLink, NavPos};

pub(super) struct Reader<'a> {
    pub project: &'a Project<'a>,
    pub cell_size: CellSize,
    pub level: &'a Level,
    pub spawned: Spawned<'a>,
}

/// What the loader has spawned for a level.
pub(super) struct Spawned<'a> {
    pub level: Entity,
    /// The tilemaps, each with the uid of its layer.
    pub tilemaps: Vec<(Entity, i32)>,
    pub entities: &'a BTreeMap<&'a str, Entity>,
    /// The layers that it was told to leave out.
    pub excluded: &'a [String],
}

fn layers(level: &Level) -> impl DoubleEndedIterator<Item = &LayerInstance> {
    level.layer_instances.iter().flatten()
}

fn entities(level: &Level) -> impl Iterator<Item = (&LayerInstance, &EntityInstance)> {
    layers(level).flat_map(|layer| layer.entity_instances.iter().map(move |entity| (layer, entity)))
}

fn offset_of(layer: &LayerInstance) -> Vec2 {
    Vec2::new(layer.px_total_offset_x as f32, -(layer.px_total_offset_y as f32))
}

fn is_named(entity: &EntityInstance, name: &String) -> bool {
    entity.identifier == *name || entity.tags.contains(name)
}

fn outline_of(frame: &Frame, level: &Level, (layer, entity): (&LayerInstance, &EntityInstance)) -> Outline {
    let size = IVec2::new(entity.width, entity.height).as_vec2();
    let low = entity.px.as_vec2() - entity.pivot * size;
    let drawn = |Vec2 { x, y }| Vec2::new(x, level.px_hei as f32 - y) + offset_of(layer);
    Outline::closed(
        Outline::corners_of(Rect::from_corners(low, low + size))
            .map(|corner| frame.lattice_point(drawn(corner))),
    )
}

impl Reader<'_> {
    fn frame(&self, level: &Level) -> Result<Frame, String> {
        let (side, mut corner) = (self.cell_size.side as f32, NavPos::default().on(self.project.rules.level));
        if self.project.is_laid_out {
            let pixels = Vec2::new(level.world_x as f32, -(level.world_y as f32 + level.px_hei as f32));
            let tile = (pixels / side + 0.5).floor().as_ivec2();
            corner = NavPos::new(tile.x, tile.y)
                .on(NavLevel(corner.level.0.wrapping_add_signed(level.world_depth as i16)));
        }
        let cells = (IVec2::new(level.px_wid, level.px_hei).as_vec2() / side).ceil().as_uvec2();
        let origin = self.cell_size.offset + side / 2.0;
        Frame::new(
            Geometry { size: cells, map_type: TilemapType::Square, grid_size: Vec2::splat(side), origin },
            corner,
        )
    }

    /// The entity that stands for one of the file, unless the game has despawned it.
    fn owner(&self, layer: &LayerInstance, entity: &EntityInstance) -> Option<Entity> {
        let is_excluded = self.spawned.excluded.contains(&layer.identifier);
        self.spawned.entities.get(entity.iid.as_str()).copied().or(is_excluded.then_some(self.spawned.level))
    }

    pub fn read(&self, findings: &mut Findings) -> Result<Reading, String> {
        let (frame, rules) = (self.frame(self.level)?, self.project.rules);
        let cells = self.cells(frame)?;
        let is_uneven = |side: i32| self.level.px_hei.checked_rem(side) != Some(0);
        if is_uneven(self.cell_size.side) || is_uneven(self.cell_size.coarsest) {
            findings.warn(format!(
                "the height of `{}` is no whole number of cells, so the loader draws its tiles higher than LDtk does, and \
                 they count where they are drawn; resize the level",
                self.level.identifier
            ));
        }
        let mut objects = Vec::new();
        for placed @ (layer, entity) in entities(self.level) {
            let (outline, mut meaning) = (outline_of(&frame, self.level, placed), Meaning::default());
            if rules.obstacles.iter().any(|name| is_named(entity, name) || layer.identifier == *name) {
                meaning.cover = outline.cover(&frame.shape);
            }
            let fields = rules.links.iter().filter(|rule| is_named(entity, &rule.0));
            for field in fields.filter_map(|rule| LdtkFields::get_field(entity, &rule.1).ok()) {
                let (from, exits) =
                    (outline.middle(&frame.shape), self.exits(&frame, layer, field, findings));
                meaning
                    .links
                    .extend(exits.into_iter().filter_map(|to| Some(NavLink::one_way(NavPos::of(from?), to))));
            }
            objects.extend(self.owner(layer, entity).map(|owner| (owner, meaning)));
        }
        let corner = NavPos::of(frame.shape.corner);
        let editor_grid =
            EditorGrid { origin: NavPos { y: corner.y + frame.shape.height as i32 - 1, ..corner } };
        let wholes = self
            .spawned
            .tilemaps
            .iter()
            .map(|tilemap| tilemap.0)
            .chain(cells.entities.keys().copied())
            .collect();
        Ok(Reading { frame, editor_grid, cells: Box::new(cells), wholes, objects })
    }

    fn cells(&self, frame: Frame) -> Result<LdtkCells, String> {
        let (project, mut cells) = (self.project, LdtkCells::new(frame, self.project.rules.everywhere));
        let mut numbered = Vec::new();
        // From the bottom up, so that of one rule's layers the topmost tells the flip.
        for layer in layers(self.level).rev() {
            numbered.push((layer, cells.layers.len()));
            if layer.layer_instance_type == Type::Entities {
                continue;
            }
            Shape::new(layer.c_wid.max(0) as u32, layer.c_hei.max(0) as u32)
                .check()
                .map_err(|error| error.to_string())?;
            let shift = whole_tiles(
                &frame.shape,
                frame.placement.lattice_vector(offset_of(layer) - self.cell_size.offset),
            );
            let mut tiles = TileLayer::new(layer, (layer.grid_size / self.cell_size.side).max(1), shift);
            if self.spawned.excluded.contains(&layer.identifier) {
                tiles.fill_from_file(layer);
            }
            let own = self.spawned.tilemaps.iter().filter(|tilemap| tilemap.1 == layer.layer_def_uid);
            tiles.first_tilemap = own.clone().next().map(|tilemap| tilemap.0);
            cells.tilemaps.extend(own.map(|tilemap| (tilemap.0, cells.layers.len())));
            cells.layers.push(tiles);
        }
        for (matching, tile) in &project.rules.tiles {
            for &(layer, number) in &numbered {
                let definition =
                    project.json.defs.layers.iter().find(|known| known.uid == layer.layer_def_uid);
                let tileset = project.tileset(layer.override_tileset_uid.or(layer.tileset_def_uid));
                let Some(demands) = definition.and_then(|definition| matching.demands(definition, tileset))
                else {
                    continue;
                };
                let rule = match layer.layer_instance_type {
                    Type::Entities => self.entity_rule(&mut cells, layer, &demands.entity_names),
                    _ => Rule::Tiles { layer: number, demands },
                };
                cells.rules.push((rule, *tile));
            }
        }
        Ok(cells)
    }

    /// The rule that is to be added next.
    fn entity_rule(&self, cells: &mut LdtkCells, layer: &LayerInstance, names: &[String]) -> Rule {
        let (mut counts, shape) = (BTreeMap::new(), cells.frame.shape);
        for entity in
            layer.entity_instances.iter().filter(|entity| names.iter().all(|name| is_named(entity, name)))
        {
            let Some(owner) = self.owner(layer, entity) else { continue };
            let cover = outline_of(&cells.frame, self.level, (layer, entity)).cover(&shape);
            // A rule gives whole tiles, so of the two beside a thin entity it takes one.
            let tiles = cover.tiles.into_iter().chain(cover.walls.into_iter().map(|beside| beside[0]));
            let covered: BTreeSet<u32> = tiles.filter_map(|pos| cell_of(&shape, pos)).collect();
            for &cell in &covered {
                *counts.entry(cell).or_default() += 1;
            }
            cells.entities.entry(owner).or_default().push((cells.rules.len(), covered));
        }
        Rule::Entities(counts)
    }

    fn exits(
        &self,
        frame: &Frame,
        layer: &LayerInstance,
        field: &FieldValue,
        findings: &mut Findings,
    ) -> Vec<NavPos> {
        let at_point = |cell: &IVec2| {
            let own = Vec2::new(cell.x as f32 + 0.5, layer.c_hei as f32 - cell.y as f32 - 0.5)
                * layer.grid_size as f32;
            tile_at(&frame.shape, frame.lattice_point(own + offset_of(layer))).map(NavPos::of)
        };
        let mut at_entity = |target: &bevy_ecs_ldtk::ldtk::ReferenceToAnEntityInstance| {
            if !self.project.is_laid_out && target.level_iid != self.level.iid {
                findings.warn("a link to another level counts only with `UseWorldTranslation`".into());
                return None;
            }
            let far = self.project.levels.iter().find(|level| level.iid == target.level_iid)?;
            let (frame, exit) =
                (self.frame(far).ok()?, entities(far).find(|entry| entry.1.iid == target.entity_iid)?);
            outline_of(&frame, far, exit).middle(&frame.shape).map(NavPos::of)
        };
        match field {
            FieldValue::Point(cell) => cell.iter().filter_map(at_point).collect(),
            FieldValue::Points(cells) => cells.iter().flatten().filter_map(at_point).collect(),
            FieldValue::EntityRef(target) => target.iter().filter_map(&mut at_entity).collect(),
            FieldValue::EntityRefs(targets) => targets.iter().flatten().filter_map(&mut at_entity).collect(),
            _ => Vec::new(),
        }
    }
}
