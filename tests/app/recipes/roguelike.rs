//! A monster that sees the player steps closer, and the view has no holes.

use super::*;

const SIZE: UVec2 = UVec2::splat(24);

fn take_turn(grid: &NavGrid, mover: &Mover, player: NavPos, monsters: &mut [NavPos]) -> Result<Vec<NavPos>> {
    let mover = mover.clone();
    recipe! { "roguelike":
        let seen = grid.field_of_view(player, 8.0)?;
        let toward_player = grid.flow_field(&mover, player)?;
        for monster in monsters.iter_mut().filter(|monster| seen.contains(monster)) {
            *monster = toward_player.next(*monster).unwrap_or(*monster);
        }
    }
    Ok(seen)
}

#[test]
fn monsters_in_view_close_in() -> Result {
    recipe! { "roguelike":
        let mover = Mover::default().step_costs(1.0, 1.0).diagonals(Diagonals::OneSide);
    }
    for mut rng in players() {
        let mut grid = scattered(&mut rng, SIZE, 4);
        let (mut player, mut monsters) = (grid.nearest_open(&mover, at(12, 12)).unwrap(), Vec::new());
        let (mut kills, mut flights) = (0, 0);
        for _ in 0..600 {
            let (tile, beside) =
                (any_tile(&mut rng, SIZE), at(player.x + rng.i32(-1..2), player.y + rng.i32(-1..2)));
            let threat =
                monsters.iter().copied().find(|&monster| (2.0..4.0).contains(&range(monster, player)));
            match rng.u8(..10) {
                0 | 1 if is_open(&grid, &mover, tile) => monsters.push(tile),
                2 if grid.tile(beside).is_some() => grid.set_tile(beside, NavTile::OPEN)?,
                3 if tile != player && !monsters.contains(&tile) => grid.set_tile(tile, NavTile::BLOCKED)?,
                4 | 5 if let Some(threat) = threat => {
                    let flight = PathRequest::to(Goal::retreat_from(threat, 7.0, 1.5))
                        .starting_at(player)
                        .or_closest();
                    let path = grid.solve(&mover, &flight)?;
                    assert!(path.is_partial() || range(path.end(), threat) >= 7.0);
                    player = path.tiles().nth(1).unwrap_or(player);
                    flights += 1;
                }
                6 => grid = NavGrid::from_fn(GridLayout::default(), SIZE, |pos| grid.tile(pos).unwrap())?,
                _ if is_open(&grid, &mover, beside) => player = beside,
                _ => {}
            }
            let before = monsters.clone();
            let seen = take_turn(&grid, &mover, player, &mut monsters)?;
            let steps_from = |tile| grid.path_cost(&mover, &PathRequest::to(player).starting_at(tile)).ok();
            for (&from, &to) in before.iter().zip(&monsters) {
                let is_seen = range(from, player) <= 8.0 && grid.line_of_sight(from, player);
                let expected =
                    steps_from(from).map(|steps| if is_seen { (steps - 1.0).max(0.0) } else { steps });
                assert_eq!(steps_from(to), expected, "{from} to {to}");
            }
            // No seen floor in a straight line from the player ends in the dark.
            for way in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
                let line = (0..7).map(|steps| IVec2::new(player.x, player.y) + way * steps);
                for floor in line.take_while(|tile| is_open(&grid, &mover, at(tile.x, tile.y))) {
                    let sides =
                        [way, way.perp(), -way.perp()].map(|side| at(floor.x + side.x, floor.y + side.y));
                    let mut walls = sides.iter().filter(|&&tile| grid.tile(tile) == Some(NavTile::BLOCKED));
                    assert!(walls.all(|wall| seen.contains(wall)), "{floor} from {player}");
                }
            }
            kills += monsters.extract_if(.., |monster| *monster == player).count();
        }
        assert!(kills > 10 && flights > 3, "{kills} kills and {flights} flights");
    }
    Ok(())
}
