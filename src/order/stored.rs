//! What saved scenes hold for a path. The names here are the format, version 1: a field may be added with a
//! default, but none may be renamed or removed.

use serde::{Deserialize, Serialize};
use tilenav::{Corner, Lattice, Leg, Terms};

use crate::{NavPos, PathRequest};

#[derive(Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "this is the stored form")]
pub(crate) struct Path {
    corners: Vec<(NavPos, Lattice, Leg)>,
    cost: f32,
    partial: bool,
    goal_index: Option<u32>,
    order: PathRequest,
    #[serde(default)]
    picked: bool,
    #[serde(default)]
    stopping: bool,
    #[serde(default)]
    rested_on: Option<NavPos>,
    #[serde(default)]
    rest_is_noted: bool,
    #[serde(default)]
    crowded_out: bool,
    #[serde(default)]
    departed: bool,
    #[serde(default)]
    terms: Terms,
}

impl From<crate::Path> for Path {
    fn from(path: crate::Path) -> Self {
        Self {
            corners: path
                .core
                .corners()
                .iter()
                .map(|corner| (NavPos::of(corner.pos), corner.lattice, corner.leg))
                .collect(),
            cost: path.cost(),
            partial: path.is_partial(),
            goal_index: path.goal_index().map(|index| index as u32),
            picked: path.is_picked,
            stopping: path.is_stopping,
            departed: path.has_departed,
            rested_on: path.rested_on,
            rest_is_noted: !path.may_lack_rest,
            crowded_out: path.is_crowded_out,
            terms: path.core.terms().clone(),
            order: (*path.order).clone(),
        }
    }
}

impl TryFrom<Path> for crate::Path {
    type Error = &'static str;

    fn try_from(stored: Path) -> Result<Self, Self::Error> {
        let corners: Vec<_> =
            stored.corners.iter().map(|&(pos, lattice, leg)| Corner::new(pos.core(), lattice, leg)).collect();
        let core = tilenav::Path::from_corners(&corners, stored.cost, stored.partial, stored.goal_index);
        let mut path = Self::new(
            core.ok_or("the path's corners do not join up")?.with_terms(stored.terms),
            stored.order,
        );
        path.is_loaded = true;
        path.is_picked = stored.picked;
        path.is_stopping = stored.stopping;
        path.has_departed = stored.departed;
        path.rested_on = stored.rested_on;
        path.may_lack_rest = !stored.rest_is_noted;
        path.is_crowded_out = stored.crowded_out;
        Ok(path)
    }
}

/// An entity as the number that scenes key it by.
pub(crate) mod entity {
    use bevy::prelude::Entity;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    #[expect(clippy::trivially_copy_pass_by_ref, reason = "serde's signature")]
    pub fn serialize<S: Serializer>(entity: &Entity, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(entity.to_bits())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Entity, D::Error> {
        Entity::try_from_bits(u64::deserialize(deserializer)?)
            .ok_or_else(|| D::Error::custom("not an entity"))
    }
}
