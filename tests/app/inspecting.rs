//! What an inspector sees of the components, and what its edits do.

use bevy::prelude::*;
use bevy::reflect::{ReflectFromReflect, TypeInfo};
use bevy_tilenav::prelude::*;

use crate::game::*;

#[test]
fn no_component_is_opaque() {
    let game = Game::empty();
    let registry = game.world().resource::<AppTypeRegistry>().read();
    let ours = registry.iter_with_data::<ReflectComponent>().map(|entry| entry.0.type_info());
    let ours: Vec<_> = ours.filter(|info| info.type_path().starts_with("bevy_tilenav")).collect();
    assert!(ours.len() > 20);
    for info in ours {
        assert!(!matches!(info, TypeInfo::Opaque(_)), "{}", info.type_path());
        assert!(registry.get_type_data::<ReflectFromReflect>(info.type_id()).is_some());
    }
}

#[test]
fn an_edit_to_a_field_takes_effect() {
    let mut game = Game::new("S...G");
    let (agent, tile) = (game.walker_to('S', 'G'), game.tile(at(3, 0)));
    game.paint(at(3, 0), NavTile::OPEN);
    game.update();
    *game.world_mut().get_mut::<NavTile>(tile).unwrap().path_mut("cost").unwrap() = Some(5.0_f32);
    *game.follow(agent).path_mut("paused").unwrap() = true;
    game.run(2);
    assert_eq!((game.state(agent), game.cost()), (MotionState::Paused, Some(8.0)));
}

fn dynamic(value: &impl PartialReflect) -> Box<dyn PartialReflect> {
    cfg_select! {
        bevy_0_20 => value.to_dynamic().unwrap(),
        _ => value.to_dynamic(),
    }
}

#[test]
fn a_copy_through_reflection_loses_nothing() {
    let mover = four_way().size(2).terrain_cost(WATER, 3.0);
    let mut copy = dynamic(&mover);
    assert_eq!(Mover::from_reflect(&*copy).as_ref(), Some(&mover));

    copy.reflect_mut().as_struct().unwrap().field_mut("size").unwrap().apply(&3_u32);
    let mut other = Mover::default();
    other.apply(&*copy);
    assert_eq!(other, mover.size(3));

    let tile = NavTile::OPEN.with_wall(NavDirection::North).one_way(NavDirection::East);
    assert_eq!(NavTile::from_reflect(&*dynamic(&tile)), Some(tile));
    let rules = NavTilemap::default().textures([3], tile).wrap(Wrap::X);
    assert_eq!(NavTilemap::from_reflect(&*dynamic(&rules)), Some(rules));
}
