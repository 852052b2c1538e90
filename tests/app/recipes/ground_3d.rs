//! The agent gets to every chest, upstairs too, and keeps its feet on the ground.

use super::*;

recipe! { "ground_3d":
    const UPSTAIRS: NavLevel = NavLevel(1);

    fn build_upstairs(mut commands: Commands, mut grid: ResMut<NavGrid>) -> Result {
        let layout = GridLayout::default().level(UPSTAIRS).elevation(3.0);
        grid.insert_level(layout, UVec2::splat(16), |_| NavTile::OPEN)?;
        commands.spawn(NavLink::two_way(NavPos::new(4, 4), NavPos::new(4, 5).on(UPSTAIRS)));
        Ok(())
    }
}

const SIZE: UVec2 = UVec2::splat(16);

fn landscape(grid: NavGrid) -> Game {
    let mut game = new_game_with(TileNavPlugin::default().plane(NavPlane::XZ).height_step(0.5));
    game.insert_resource(grid);
    game.world_mut().run_system_cached::<(), _, _>(build_upstairs).unwrap();
    game
}

#[test]
fn every_chest_is_reached_on_foot() {
    recipe! { "ground_3d":
        let hill = |pos: NavPos| NavTile::OPEN.with_height(pos.y.min(4) as i16);
    }
    for mut rng in players() {
        let mut game = landscape(NavGrid::from_fn(GridLayout::default(), SIZE, hill).unwrap());
        let (app, chest) = (&mut *game, Vec3::new(3.0, 2.0, 9.0));
        recipe! { "ground_3d":
            app.world_mut().spawn((
                Transform::from_xyz(0.0, 0.9, 0.0),
                Mover::default().climb(1, 2),
                FollowPath::new(4.0),
                Steering::new(0.35).facing(Dir2::NEG_Y),
                PathRequest::to(chest.xz()),
            ));
        }
        let (mut goal, mut chests) = (at(3, 9), 0);
        for frame in 0..180 * SECOND {
            if frame % (45 * SECOND) == 100 {
                game.reload_into(landscape(game.saved_grid(SIZE)));
            }
            // Pillars and pits stand apart, and off the stairs, so that there is always a way round.
            let agent = game.all::<Steering>()[0];
            let plot = at(3 * rng.i32(0..5) + 2, 3 * rng.i32(0..5) + 2);
            let is_free = plot != goal && game.place(agent).xz().distance(on(plot).translation.xy()) > 1.0;
            if rng.u8(..10) == 0 && is_free {
                let height = plot.y.min(4) + rng.choice([0, 0, 4, -4]).unwrap();
                game.grid_mut().set_tile(plot, NavTile::OPEN.with_height(height as i16)).unwrap();
            }
            game.update();
            let (place, level) = (game.place(agent), *game.get::<NavLevel>(agent).unwrap());
            let ground = if level == UPSTAIRS { 3.0 } else { 0.5 * place.z.clamp(0.0, 4.0) };
            assert!((place.y - 0.9 - ground).abs() < 0.26, "frame {frame}: it is at {place}");
            assert_eq!(game.get(agent).map(NoPath::error), None, "frame {frame}");
            if game.state(agent) == MotionState::Arrived {
                assert!(
                    place.distance(game.grid().to_world(goal).unwrap() + 0.9 * Vec3::Y) < 0.05,
                    "{place}"
                );
                goal = at(3 * rng.i32(0..6), rng.i32(0..16)).on(NavLevel(rng.u16(..2)));
                game.edit(agent).insert(PathRequest::to(goal));
                chests += 1;
            }
        }
        assert!(chests > 30, "{chests}");
    }
}
