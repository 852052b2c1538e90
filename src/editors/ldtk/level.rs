//! Applies the rules to one level.

use bevy::prelude::*;
use bevy_ecs_ldtk::ldtk::{Definitions, Level};
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use tilenav::Shape;

use super::NavLdtk;
use crate::editors::EditorGrid;
use crate::editors::reading::{Prop, Reading};
use crate::sources::{DenseTiles, Geometry};
use crate::{NavLevel, NavLink, NavPos};

pub(super) struct Reader<'a> {
    pub rules: &'a NavLdtk,
    pub definitions: &'a Definitions,
    /// In pixels.
    pub cell_size: i32,
    /// Whether the loader puts levels where they are in the world, and not all at the origin.
    pub is_laid_out: bool,
}

fn checked_size(width: i32, height: i32) -> Result<IVec2, String> {
    Shape::new(width.max(0) as u32, height.max(0) as u32).check().map_err(|error| error.to_string())?;
    Ok(IVec2::new(width, height))
}

fn entities(level: &Level) -> impl Iterator<Item = (&LayerInstance, &EntityInstance)> {
    level
        .layer_instances
        .iter()
        .flatten()
        .flat_map(|layer| layer.entity_instances.iter().map(move |entity| (layer, entity)))
}

impl Reader<'_> {
    fn size(&self, level: &Level) -> IVec2 {
        (IVec2::new(level.px_wid, level.px_hei).as_vec2() / self.cell_size as f32).ceil().as_ivec2()
    }

    /// The level's bottom-left tile.
    fn corner(&self, level: &Level) -> NavPos {
        if !self.is_laid_out {
            return NavPos::default().on(self.rules.level);
        }
        let pixels = Vec2::new(level.world_x as f32, -(level.world_y as f32 + level.px_hei as f32));
        let tile = (pixels / self.cell_size as f32).round().as_ivec2();
        NavPos::new(tile.x, tile.y)
            .on(NavLevel(self.rules.level.0.wrapping_add_signed(level.world_depth as i16)))
    }

    fn cells(&self, level: &Level) -> EditorGrid {
        let corner = self.corner(level);
        EditorGrid {
            origin: NavPos { y: corner.y.saturating_add(self.size(level).y).saturating_sub(1), ..corner },
        }
    }

    /// In cells from the level's top left.
    fn area(&self, entity: &EntityInstance) -> Rect {
        let size = IVec2::new(entity.width, entity.height).as_vec2();
        let min = entity.px.as_vec2() - entity.pivot * size;
        Rect { min: min / self.cell_size as f32, max: (min + size) / self.cell_size as f32 }
    }

    fn tile_of(&self, level: &Level, entity: &EntityInstance) -> NavPos {
        self.cells(level).to_nav(self.area(entity).center().floor().as_ivec2())
    }

    pub fn read<'l>(
        &self,
        level: &'l Level,
        other_level: impl Fn(&String) -> Option<&'l Level>,
        owner: impl Fn(&str) -> Option<Entity>,
    ) -> Result<Reading, String> {
        let size = checked_size(self.size(level).x, self.size(level).y)?;
        let mut tiles = vec![self.rules.everywhere; size.element_product() as usize];
        for (matching, tile) in &self.rules.tiles {
            for layer in level.layer_instances.iter().flatten() {
                let definition =
                    self.definitions.layers.iter().find(|known| known.uid == layer.layer_def_uid);
                let Some(definition) = definition.filter(|known| matching.may_match(self.definitions, known))
                else {
                    continue;
                };
                let (layer_size, scale) =
                    (checked_size(layer.c_wid, layer.c_hei)?, (definition.grid_size / self.cell_size).max(1));
                let matches = matching.cells(self.definitions, definition, layer);
                for (index, slot) in tiles.iter_mut().enumerate() {
                    let cell = IVec2::new(index as i32 % size.x, size.y - 1 - index as i32 / size.x) / scale;
                    if cell.cmplt(layer_size).all() && matches[(cell.y * layer_size.x + cell.x) as usize] {
                        *slot = *tile;
                    }
                }
            }
        }
        let mut props = Vec::new();
        for (layer, entity) in entities(level) {
            let is_named = |name: &String| entity.identifier == *name || entity.tags.contains(name);
            let obstacle = self.rules.obstacles.iter().any(is_named).then(|| self.obstacle(level, entity));
            let fields = self
                .rules
                .links
                .iter()
                .filter(|rule| is_named(&rule.0))
                .filter_map(|rule| LdtkFields::get_field(entity, &rule.1).ok());
            let exits = fields.filter_map(|field| self.exit(level, layer, field, &other_level));
            let links = exits.map(|exit| Prop::Link(NavLink::one_way(self.tile_of(level, entity), exit)));
            props.extend(obstacle.into_iter().chain(links).map(|prop| (owner(&entity.iid), prop)));
        }
        let grid_size = Vec2::splat(self.cell_size as f32);
        let geometry = Geometry {
            size: size.as_uvec2(),
            map_type: TilemapType::Square,
            grid_size,
            origin: grid_size / 2.0,
        };
        Ok(Reading {
            dense_tiles: DenseTiles { geometry, tiles: tiles.into() },
            corner: self.corner(level),
            cells: self.cells(level),
            props,
        })
    }

    fn obstacle(&self, level: &Level, entity: &EntityInstance) -> Prop {
        let area = self.area(entity);
        let (first, end) = (area.min.round().as_ivec2(), area.max.round().as_ivec2());
        if first.cmplt(end).all() {
            Prop::Obstacle(
                self.cells(level).to_nav(IVec2::new(first.x, end.y - 1)),
                end.saturating_sub(first).as_uvec2(),
            )
        } else {
            Prop::Obstacle(self.tile_of(level, entity), UVec2::ONE)
        }
    }

    fn exit<'l>(
        &self,
        level: &'l Level,
        layer: &LayerInstance,
        field: &FieldValue,
        other_level: impl Fn(&String) -> Option<&'l Level>,
    ) -> Option<NavPos> {
        match field {
            FieldValue::Point(Some(cell)) => {
                let scale = layer.grid_size as f32 / self.cell_size as f32;
                Some(self.cells(level).to_nav(((cell.as_vec2() + 0.5) * scale).floor().as_ivec2()))
            }
            // Levels that all sit at the origin have no place for a link to another.
            FieldValue::EntityRef(Some(target)) if self.is_laid_out || target.level_iid == level.iid => {
                let far = other_level(&target.level_iid)?;
                entities(far)
                    .find(|entry| entry.1.iid == target.entity_iid)
                    .map(|entry| self.tile_of(far, entry.1))
            }
            _ => None,
        }
    }
}
