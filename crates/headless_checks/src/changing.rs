//! Scenarios that edit the map between queries.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use tilenav::text::moving_ai::{self, Command};

pub fn check(scenario: &std::path::Path) -> Result {
    let read = |ending| std::fs::read_to_string(scenario.with_extension(ending));
    let (shape, commands) = moving_ai::changing(&read("scen")?, &read("patch")?)?;
    let grid =
        NavGrid::from_fn(GridLayout::default(), UVec2::new(shape.width, shape.height), |_| NavTile::OPEN)?;
    let (mut app, mut asked, nav) = (App::new(), 0, |pos: tilenav::Pos| NavPos::new(pos.x, pos.y));
    app.add_plugins((MinimalPlugins, TileNavPlugin::default())).insert_resource(grid);
    for command in commands {
        match command {
            Command::Edit(tiles) => {
                let mut grid = app.world_mut().resource_mut::<NavGrid>();
                tiles.into_iter().try_for_each(|(pos, tile)| {
                    grid.set_tile(nav(pos), tile.cost.map_or(NavTile::BLOCKED, NavTile::cost))
                })?;
            }
            Command::Ask(problem) => {
                let agent = app
                    .world_mut()
                    .spawn(PathRequest::to(nav(problem.goal)).starting_at(nav(problem.start)))
                    .id();
                while app.world().get::<PathRequest>(agent).is_some() {
                    app.update();
                }
                let cost = app.world().get::<Path>(agent).map(Path::cost);
                if !problem.accepts(cost) {
                    return Err(format!("{}: {problem:?} got {cost:?}", scenario.display()).into());
                }
                app.world_mut().despawn(agent);
                asked += 1;
            }
        }
    }
    println!("{}: all {asked} lengths are right", scenario.display());
    Ok(())
}
