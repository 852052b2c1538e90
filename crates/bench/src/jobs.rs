//! Every kind of query against the plainest code for the same job, on small and large inputs.

mod in_frames;
mod scene;

use std::path::Path;

use bevy::platform::collections::HashSet;
use bevy_tilenav::prelude::{FlowField, Goal, Mover, NavPos, PathRequest, Terrain};
use scene::Answers::{Equal, Unchecked};
use scene::{Scene, Size, THREAT};

use crate::Outcome;
use crate::field::Pair;
use crate::peers::STRAIGHT;
use crate::plain::{self, Node, in_tiles, node, toward};
use crate::table::{Table, geometric_mean};

type Job = fn(&mut Scene) -> Outcome<f64>;

const JOBS: [(&str, Job); 25] = [
    ("`find_path`", |scene| {
        scene.race(
            Equal,
            |[from, to]| Some(scene.grid().find_path(from, to).ok()?.cost()),
            |trip| scene.plain(trip),
        )
    }),
    ("`path_cost`", |scene| {
        scene.race(
            Equal,
            |trip| scene.grid().path_cost(&Mover::default(), &request(trip)).ok(),
            |trip| scene.plain(trip),
        )
    }),
    ("`NavQuery::find_path`", in_frames::through_nav_query),
    ("A `PathRequest` on an entity", in_frames::through_components),
    ("Under edits, upkeep included", in_frames::under_edits),
    ("A mover that no entity has", |scene| {
        let mover = Mover::default().ban(Terrain(9));
        scene.race(Equal, |trip| scene.solve(&mover, &request(trip)), |trip| scene.plain(trip))
    }),
    ("Such a mover of 2×2", big_unit),
    ("A cost layer", |scene| {
        let mover = Mover::default().cost_layer(THREAT);
        let plain = |[from, to]: Pair| {
            cost(plain::path(scene.layered.halves(), from, toward(to, 0, scene.cheapest), |&at| {
                at == node(to)
            }))
        };
        scene.race(Equal, |trip| scene.solve(&mover, &request(trip)), plain)
    }),
    ("A hook", hook),
    ("A cost limit", |scene| {
        scene.race(
            Equal,
            |trip| scene.solve(&Mover::default(), &request(trip).max_cost(5000.0)),
            |trip| scene.plain(trip),
        )
    }),
    ("A cost limit with `or_closest`", |scene| {
        let cut = |trip| scene.solve(&Mover::default(), &request(trip).max_cost(6.0).or_closest());
        scene.race(Unchecked, cut, |trip| scene.plain(trip))
    }),
    ("`within` 4 tiles", |scene| {
        let plain = |[from, to]: Pair| {
            cost(plain::path(scene.field.halves(), from, toward(to, 4, scene.cheapest), |&at| {
                squared(at, to) <= 16
            }))
        };
        scene.race(Equal, |[from, to]| scene.find(from, Goal::within(to, 4.0)), plain)
    }),
    ("`beside`", |scene| {
        let plain = |[from, to]: Pair| {
            cost(plain::path(scene.field.halves(), from, toward(to, 1, scene.cheapest), |&at| {
                squared(at, to) == 1
            }))
        };
        scene.race(Equal, |[from, to]| scene.find(from, Goal::beside(to)), plain)
    }),
    ("`in_sight`, from 5 tiles", |scene| {
        let sees = |(x, y): Node, to| {
            squared((x, y), to) <= 25 && plain::sees(&scene.field, (x.into(), y.into()), to)
        };
        let plain = |[from, to]: Pair| {
            cost(plain::path(scene.field.halves(), from, toward(to, 5, scene.cheapest), |&at| sees(at, to)))
        };
        scene.race(Unchecked, |[from, to]| scene.find(from, Goal::in_sight(to, 5.0)), plain)
    }),
    ("`retreat_from`", retreat),
    ("`any_of` 1,000", |scene| many_goals(scene, |tiles| Goal::any_of(tiles.iter().copied()), &[(0, 0)])),
    ("`cheapest_of` 1,000", |scene| {
        many_goals(
            scene,
            |tiles| Goal::cheapest_of(tiles.iter().copied().map(Goal::beside)),
            &[(1, 0), (0, 1), (-1, 0), (0, -1)],
        )
    }),
    ("`is_reachable`", |scene| {
        let ours = |[from, to]: Pair| scene.grid().is_reachable(&Mover::default(), from, to).then_some(1.0);
        scene.race(Equal, ours, |trip| scene.plain(trip).and(Some(1.0)))
    }),
    ("`would_cut_off`", would_cut_off),
    ("`movement_range`", |scene| {
        let most = scene.by_size([5, 8, 60]);
        let ours = |[from, _]: Pair| {
            Some(scene.grid().movement_range(&Mover::default(), from, most as f32).ok()?.iter().len() as f32)
        };
        scene.race(Equal, ours, |[from, _]| {
            Some(plain::range(&scene.field, from, 2 * STRAIGHT * most as u32).len() as f64)
        })
    }),
    ("`flow_field`", |scene| {
        let most = scene.by_size([1000, 15, 5000]);
        let ours = |[from, to]: Pair| {
            scene
                .grid()
                .fill_field(FlowField::new(Mover::default(), to).max_cost(most as f32))
                .ok()?
                .cost(from)
        };
        scene.race(Unchecked, ours, |[_, to]| {
            Some(plain::range(&scene.field, to, 2 * STRAIGHT * most as u32).len() as f64)
        })
    }),
    ("`random_reachable`", |scene| {
        let most = scene.by_size([8, 8, 60]);
        let ours = |[from, to]: Pair| {
            Some(scene.grid().random_reachable(&Mover::default(), from, most as f32, to.x as u64)?.x as f32)
        };
        let draw = |[from, to]: Pair| {
            let mut rng = fastrand::Rng::with_seed(to.x as u64);
            let tiles = std::iter::repeat_with(|| {
                NavPos::new(from.x + rng.i32(-most..=most), from.y + rng.i32(-most..=most))
            });
            tiles
                .filter(|&pos| squared(node(pos), from) <= most * most && scene.field.half(pos.x, pos.y) > 0)
                .find_map(|pos| scene.plain([from, pos]))
        };
        scene.race(Unchecked, ours, draw)
    }),
    ("`any_angle`", any_angle),
    ("`line_of_sight`", |scene| {
        // One line is too quick to time.
        let grid = scene.grid();
        let eyes = |[from, to]: Pair| {
            let eyes = (0..25).map(|index| NavPos::new(from.x + index % 5 - 2, from.y + index / 5 - 2));
            (eyes.filter(|eye| scene.field.half(eye.x, eye.y) > 0).collect::<Vec<_>>(), to)
        };
        scene.race_with(
            Unchecked,
            eyes,
            |(eyes, to)| Some(eyes.iter().filter(|&&eye| grid.line_of_sight(eye, *to)).count() as f32),
            |(eyes, to)| {
                Some(eyes.iter().filter(|eye| plain::sees(&scene.field, (eye.x, eye.y), *to)).count() as f64)
            },
        )
    }),
    ("`field_of_view`", |scene| {
        let range = scene.by_size([8, 12, 60]);
        let ours = |[from, _]: Pair| Some(scene.grid().field_of_view(from, range as f32).ok()?.len() as f32);
        scene.race(Unchecked, ours, |[from, _]| {
            Some(plain::field_of_view(&scene.field, from, range).len() as f64)
        })
    }),
];

pub fn jobs(_: &Path) -> Outcome {
    let mut table = Table::new(&[
        "Times as fast as the plain code",
        "32², equal costs",
        "Varied",
        "Short trips, equal costs",
        "Varied",
        "Long trips, equal costs",
        "Varied",
    ]);
    let sizes = [Size::Small, Size::Short, Size::Long].into_iter();
    let mut scenes = sizes
        .flat_map(|size| [false, true].map(|is_varied| Scene::new(size, is_varied)))
        .collect::<Outcome<Vec<_>>>()?;
    let mut rows = Vec::new();
    for (label, job) in JOBS {
        rows.push(
            scenes
                .iter_mut()
                .map(job)
                .collect::<Outcome<Vec<f64>>>()
                .map_err(|error| format!("{label}: {error}"))?,
        );
        table.row(label, rows[rows.len() - 1].clone());
    }
    table.row(
        "**geometric mean**",
        (0..scenes.len()).map(|column| geometric_mean(rows.iter().map(|row| row[column]))),
    );
    Ok(table)
}

fn request([from, to]: Pair) -> PathRequest {
    PathRequest::to(to).starting_at(from)
}

fn cost(path: Option<(Vec<Node>, u32)>) -> Option<f64> {
    path.map(|(_, cost)| in_tiles(cost))
}

fn squared((x, y): Node, to: NavPos) -> i32 {
    (i32::from(x) - to.x).pow(2) + (i32::from(y) - to.y).pow(2)
}

impl Scene {
    fn by_size(&self, values: [i32; 3]) -> i32 {
        values[self.size as usize]
    }

    fn plain(&self, [from, to]: Pair) -> Option<f64> {
        cost(plain::path(self.field.halves(), from, toward(to, 0, self.cheapest), |&at| at == node(to)))
    }

    fn solve(&self, mover: &Mover, request: &PathRequest) -> Option<f32> {
        Some(self.grid().solve(mover, request).ok()?.cost())
    }

    fn find(&self, from: NavPos, goal: Goal) -> Option<f32> {
        Some(self.grid().find_path(from, goal).ok()?.cost())
    }
}

fn big_unit(scene: &mut Scene) -> Outcome<f64> {
    let (mover, small) = (Mover::default().size(2), scene.field.halves());
    let half = |(x, y): Node| {
        let under = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)].map(small);
        if under.contains(&0) { 0 } else { under[0].max(under[1]).max(under[2]).max(under[3]) }
    };
    let plain = |[from, to]: Pair| {
        let search = || plain::path(half, from, toward(to, 0, scene.cheapest), |&at| at == node(to));
        cost((half(node(from)) > 0 && half(node(to)) > 0).then(search)?)
    };
    scene.race(Equal, |trip| scene.solve(&mover, &request(trip)), plain)
}

fn hook(scene: &mut Scene) -> Outcome<f64> {
    let is_dangerous = |x: i32, y: i32| scene.layered.half(x, y) != scene.field.half(x, y);
    let ours = |trip| {
        let hook = |_, to: NavPos| Some(if is_dangerous(to.x, to.y) { 3.0 } else { 0.0 });
        Some(scene.grid().solve_with(&Mover::default(), &request(trip), hook).ok()?.cost())
    };
    let steps = |&at: &Node| {
        let with_toll = |((x, y), cost): (Node, u32)| {
            ((x, y), cost + 6 * STRAIGHT * u32::from(is_dangerous(x.into(), y.into())))
        };
        plain::steps(scene.field.halves(), at).map(with_toll)
    };
    let plain = |[from, to]: Pair| {
        cost(pathfinding::prelude::astar(&node(from), steps, toward(to, 0, scene.cheapest), |&at| {
            at == node(to)
        }))
    };
    scene.race(Equal, ours, plain)
}

/// The threat stands three tiles away.
fn retreat(scene: &mut Scene) -> Outcome<f64> {
    let range = scene.by_size([10, 10, 80]);
    let threat = |from: NavPos| NavPos::new(if from.x < 16 { from.x + 3 } else { from.x - 3 }, from.y);
    let plain = |[from, _]: Pair| {
        let half = |at| if squared(at, threat(from)) < 4 { 0 } else { scene.field.halves()(at) };
        cost(plain::path(half, from, |_| 0, |&at| squared(at, threat(from)) >= range * range))
    };
    scene.race(
        Equal,
        |[from, _]| scene.find(from, Goal::retreat_from(threat(from), range as f32, 2.0)),
        plain,
    )
}

/// The trip's own goal is one of them. On a long trip all the others lie by the far side of the map. Each side is given a list of
/// tiles, and makes its goal or its set of that. `offsets` lead from each to the tiles that count.
fn many_goals(scene: &mut Scene, goal: fn(&[NavPos]) -> Goal, offsets: &[Node]) -> Outcome<f64> {
    let mut tiles = scene.field.random_tiles();
    let list = |[from, to]: Pair| {
        let least = scene.by_size([8, 30, 200]);
        let mut list: Vec<NavPos> =
            tiles.by_ref().filter(|&pos| squared(node(pos), from) >= least * least).take(999).collect();
        list.insert(500, to);
        (from, list)
    };
    let plain = |(from, list): &(NavPos, Vec<NavPos>)| {
        let mut ends: HashSet<Node> = HashSet::with_capacity(list.len() * offsets.len());
        ends.extend(
            list.iter()
                .map(|&pos| node(pos))
                .flat_map(|(x, y)| offsets.iter().map(move |(dx, dy)| (x + dx, y + dy))),
        );
        cost(plain::path(scene.field.halves(), *from, |_| 0, |at| ends.contains(at)))
    };
    scene.race_with(Equal, list, |(from, list)| scene.find(*from, goal(list)), plain)
}

/// The building is one tile in the middle of the trip.
fn would_cut_off(scene: &mut Scene) -> Outcome<f64> {
    let site = |[from, to]: Pair| NavPos::new(from.x.midpoint(to.x), from.y.midpoint(to.y));
    let ours = |trip: Pair| {
        (!scene.grid().would_cut_off(&Mover::default(), [site(trip)], [trip[0]], trip[1])).then_some(1.0)
    };
    let plain = |trip @ [from, to]: Pair| {
        let half = |at| if at == node(site(trip)) { 0 } else { scene.field.halves()(at) };
        let search = || plain::path(half, from, toward(to, 0, scene.cheapest), |&at| at == node(to));
        (!trip.contains(&site(trip))).then(search)?.and(Some(1.0))
    };
    scene.race(Equal, ours, plain)
}

/// The plain code drops each tile whose neighbours on the path see each other.
fn any_angle(scene: &mut Scene) -> Outcome<f64> {
    let plain = |[from, to]: Pair| {
        let (tiles, _) =
            plain::path(scene.field.halves(), from, toward(to, 0, scene.cheapest), |&at| at == node(to))?;
        let mut bends = vec![from];
        for pair in tiles.windows(2) {
            if !plain::sees(&scene.field, (pair[1].0.into(), pair[1].1.into()), bends[bends.len() - 1]) {
                bends.push(NavPos::new(pair[0].0.into(), pair[0].1.into()));
            }
        }
        Some(bends.len() as f64)
    };
    scene.race(Unchecked, |trip| scene.solve(&Mover::default(), &request(trip).any_angle()), plain)
}
