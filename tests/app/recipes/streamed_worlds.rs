//! A traveller crosses a world that is loaded round it, and those left behind go on when it comes back.

use super::*;

recipe! { "streamed_worlds":
    const SIDE: i32 = 32;
    const TILE: f32 = 16.0;

    fn chunk(index: IVec2) -> Result<impl Bundle> {
        let corner = index * SIDE;
        Ok((
            // The parts of a `bevy_ecs_tilemap` tilemap or a `TilemapChunk` would go here instead.
            NavTileArray::from_fn(UVec2::splat(SIDE as u32), Vec2::splat(TILE), |_| NavTile::OPEN)?,
            NavTilemap::default().offset(corner),
            Transform::from_translation((corner.as_vec2() * TILE).extend(0.0)),
        ))
    }
}

/// Loads the chunks round the traveller, drops the far ones, and lets only those who have ground stay awake.
fn stream(game: &mut Game, traveller: Entity) {
    let index =
        |game: &Game, entity| ((game.place(entity).xy() / TILE + 0.5) / SIDE as f32).floor().as_ivec2();
    let (here, mut loaded) = (index(game, traveller), Vec::new());
    for chunk in game.all::<NavTilemap>() {
        if (index(game, chunk) - here).abs().max_element() > 1 {
            game.edit(chunk).despawn();
        } else {
            loaded.push(index(game, chunk));
        }
    }
    for near in (0..9).map(|it| here + IVec2::new(it % 3 - 1, it / 3 - 1)).filter(|it| !loaded.contains(it)) {
        game.spawn(chunk(near).unwrap());
    }
    for agent in game.all::<FollowPath>() {
        match ((index(game, agent) - here).abs().max_element() > 1, game.get::<Disabled>(agent)) {
            (true, None) => _ = game.edit(agent).insert(Disabled),
            (false, Some(_)) => _ = game.edit(agent).remove::<Disabled>(),
            _ => {}
        }
    }
}

#[test]
fn traveller_gets_everywhere_and_sleepers_go_on() {
    for mut rng in players() {
        let mut game = new_game();
        let mut traveller = game.spawn(FollowPath::new(8.0));
        let mut snail = game.spawn((FollowPath::new(1.0), PathRequest::to(at(-20, 5)).or_wait()));
        let far = [(); 2].map(|()| at(rng.i32(80..120) * rng.choice([-1, 1]).unwrap(), rng.i32(-100..100)));
        for goal in [far[0], far[1], at(0, 0)] {
            game.edit(traveller).insert(PathRequest::to(goal).or_closest().or_wait());
            let (end, mut frames) = (centre(goal).translation.with_z(0.0), 0);
            while game.place(traveller).distance(end) > 0.01 {
                let ahead = game.place(traveller).move_towards(end, 4.0 * TILE);
                if frames % SECOND == 0 && ahead.length().min(ahead.distance(end)) > 28.0 * TILE {
                    let fence = NavObstacle::new(Footprint::rect(rng.u32(1..6), rng.u32(1..6)));
                    game.spawn((fence, Transform::from_translation(ahead)));
                }
                if frames == 5 * SECOND {
                    game.all::<NavTilemap>().into_iter().for_each(|chunk| game.edit(chunk).despawn());
                    let twins = game.reload_into(new_game());
                    [traveller, snail] = [twins[&traveller], twins[&snail]];
                }
                stream(&mut game, traveller);
                game.update();
                frames += 1;
                assert!(frames < 60 * SECOND, "{}, and not on {goal}", game.describe(traveller));
            }
        }
        game.run(20 * SECOND);
        assert_eq!((game.state(snail), game.position(snail)), (MotionState::Arrived, Vec2::new(-20.0, 5.0)));
    }
}
