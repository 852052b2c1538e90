//! Heights, cost layers, hooks, turns and the rest of a game's own rules, in every mix, against brute force.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use tilenav::{
    Budget, CostLayer, Direction, Feature, Field, Goal, LayerRule, Leg, Link, Map, MapError, Mover, Path,
    PathError, Pos, Query, ReachQuery, Search, Shape, Stepper, Terrain, Tile, TileState, text,
};

use crate::scene::{Mix, Scene};
use crate::{is_close, seeds};

const THREAT: CostLayer = CostLayer(1);
const ALLIES: CostLayer = CostLayer(2);
const ZONE: CostLayer = CostLayer(3);

type Hook = fn(Pos, Pos) -> Option<f32>;

fn uneven_hook(from: Pos, to: Pos) -> Option<f32> {
    [None, Some(0.5), Some(3.0)]
        .get((from.x * 7 + to.y * 3 + to.x).rem_euclid(11) as usize)
        .copied()
        .unwrap_or(Some(0.0))
}

/// It leaves room for lines.
fn sparse_hook(from: Pos, to: Pos) -> Option<f32> {
    if (from.x + 3 * to.y) % 7 == 0 { uneven_hook(from, to) } else { Some(0.0) }
}

struct Battle {
    scene: Scene,
    hook: Option<Hook>,
}

impl Battle {
    fn new(seed: u64, sides: std::ops::Range<u32>) -> Self {
        let mix = [Mix::Plain, Mix::Sparse, Mix::Costs, Mix::Everything, Mix::Everything][seed as usize % 5];
        let mut scene = Scene::new(seed, mix, sides);
        let Scene { mover, rng, .. } = &mut scene;
        let [climbs, pays_to_climb, turns, fears, has_allies, is_pinned, is_hooked] =
            [(); 7].map(|()| rng.u8(0..3) == 0);
        if climbs {
            mover.set_climb(rng.u16(0..3), rng.u16(0..4));
        }
        if pays_to_climb {
            mover.set_climb_costs(1.5, [0.0, 0.25][rng.usize(..2)]);
        }
        if turns {
            mover.set_turn_cost([0.1, 1.0, 6.0][rng.usize(..3)] * mover.straight);
        }
        let layers = [
            (fears, THREAT, LayerRule::Cost),
            (has_allies, ALLIES, LayerRule::PassOnly),
            (is_pinned, ZONE, LayerRule::EndsMove),
        ];
        layers.into_iter().filter(|layer| layer.0).for_each(|(_, layer, rule)| mover.add_layer(layer, rule));
        scene.map.index_only([&scene.mover, &Mover::DEFAULT]);
        let mut battle = Self { scene, hook: is_hooked.then_some(uneven_hook) };
        (0..12).for_each(|_| battle.edit());
        battle
    }

    fn edit(&mut self) {
        let (corner, other) = (self.scene.pos(), self.scene.place());
        let Scene { map, model, rng, .. } = &mut self.scene;
        let patch = Shape::new(rng.u32(1..7), rng.u32(1..7)).at(corner);
        let tiles: Vec<Pos> = patch.tiles().filter(|pos| model.tiles.contains_key(pos)).collect();
        match rng.u8(0..8) {
            0..3 => {
                let height = rng.i16(-2..4);
                for pos in tiles {
                    model.upper.remove(&pos);
                    let tile = model.tiles.get_mut(&pos).unwrap();
                    tile.height = height;
                    map.set_tile(pos, *tile).unwrap();
                }
            }
            3 if corner != other && rng.u8(0..4) == 0 => {
                let mut link = Link::new(corner, other, 1.0);
                (link.terrain, link.is_restricted) = (Terrain(1), true);
                map.add_link(link).unwrap();
                model.links.push(link);
            }
            _ => {
                let layer = [THREAT, ALLIES, ZONE][rng.usize(..3)];
                let values = [0.0, 0.0, 0.0, 0.3, 4.0, f32::INFINITY];
                let costs: Vec<_> = tiles.into_iter().map(|pos| (pos, values[rng.usize(..6)])).collect();
                model.layers.extend(costs.iter().map(|&(pos, cost)| ((layer, pos), cost)));
                map.set_layer_costs(layer, costs).unwrap();
            }
        }
    }

    fn churn(&mut self) {
        self.edit();
        self.edit();
        self.scene.churn();
    }

    fn facing(&mut self, pos: Pos) -> Option<Direction> {
        let (sides, rng) = (self.scene.model.sides(pos), &mut self.scene.rng);
        // These exist on every lattice.
        rng.choice(sides.into_iter().filter(|side| side.offset().contains(&0)).collect::<Vec<_>>())
            .filter(|_| rng.bool())
    }

    fn is_marked(&self, rule: LayerRule, pos: Pos) -> bool {
        let Scene { model, mover, .. } = &self.scene;
        model
            .footprint(mover, pos)
            .into_iter()
            .any(|tile| model.layer_values(mover, rule, tile).any(|value| value != 0.0))
    }

    fn turn(&self, pos: Pos, from: Option<Direction>, to: Option<Direction>) -> f64 {
        let is_hex = self.scene.model.shape(pos).lattice.is_hex();
        let ring = if is_hex { self.scene.model.sides(pos) } else { Direction::ALL.to_vec() };
        let [Some(a), Some(b)] = [from, to].map(|way| ring.iter().position(|&side| Some(side) == way)) else {
            return 0.0;
        };
        a.abs_diff(b).min(ring.len() - a.abs_diff(b)) as f64 * f64::from(self.scene.mover.turn_cost())
    }

    /// Each step and link from a tile, with the heading after it and its whole cost.
    fn moves(&self, from: Pos, heading: Option<Direction>) -> Vec<(Pos, Option<Direction>, f64)> {
        let Scene { model, mover, .. } = &self.scene;
        let height =
            |pos| model.footprint(mover, pos).iter().map(|tile| model.tiles[tile].height).max().unwrap();
        let steps = Direction::ALL.into_iter().filter_map(|way| {
            let (to, cost) = model.step(mover, from, way)?;
            let (rise, [up, down]) = (f32::from(height(to) - height(from)), mover.climb_costs());
            Some((
                to,
                Some(way),
                cost + f64::from((rise * up).max(-rise * down)) + self.turn(from, heading, Some(way)),
            ))
        });
        let moves = steps.chain(model.jumps(mover, from).map(|(to, cost)| (to, None, cost)));
        let added = |to| self.hook.map_or(Some(0.0), |hook| hook(from, to)).map(f64::from);
        moves.filter_map(|(to, way, cost)| Some((to, way, cost + added(to)?))).collect()
    }

    /// Dijkstra over tiles and headings: what it costs to end on each tile.
    fn ends(&self, start: Pos, facings: [Option<Direction>; 2]) -> BTreeMap<Pos, f64> {
        let (mut ends, mut seen) = (BTreeMap::new(), BTreeSet::new());
        let code = |way: Option<Direction>| {
            way.filter(|_| self.scene.mover.turn_cost() > 0.0).map(|way| way as usize)
        };
        let first =
            self.scene.model.cost(&self.scene.mover, start).map(|_| Reverse((0, start, code(facings[0]))));
        let mut open: BinaryHeap<_> = first.into_iter().collect();
        while let Some(Reverse((bits, pos, heading))) = open.pop() {
            if !seen.insert((pos, heading)) {
                continue;
            }
            let (cost, heading) = (f64::from_bits(bits), heading.map(|index| Direction::ALL[index]));
            if pos == start || !self.is_marked(LayerRule::PassOnly, pos) {
                let best = ends.entry(pos).or_insert(f64::INFINITY);
                *best = (cost + self.turn(pos, heading, facings[1])).min(*best);
            }
            if bits == 0 || !self.is_marked(LayerRule::EndsMove, pos) {
                let moves = self.moves(pos, heading).into_iter();
                open.extend(moves.map(|(to, way, step)| Reverse(((cost + step).to_bits(), to, code(way)))));
            }
        }
        ends
    }

    /// What a path costs, which must be legal.
    fn walk(&self, path: &Path, [mut heading, end_facing]: [Option<Direction>; 2]) -> f64 {
        let (tiles, mut sum): (Vec<_>, _) = (path.onward(path.start()).collect(), 0.0);
        for (index, pair) in tiles.windows(2).enumerate() {
            let (from, to, leg) = (pair[0].pos(), pair[1].pos(), path.corners()[pair[1].corner()].leg);
            assert!(index == 0 || !self.is_marked(LayerRule::EndsMove, from), "the move ends on {from}");
            let moves =
                self.moves(from, heading).into_iter().filter(|step| (step.0, step.1) == (to, leg.heading()));
            sum += moves
                .map(|step| step.2)
                .reduce(f64::min)
                .unwrap_or_else(|| panic!("{from} to {to} is not legal"));
            heading = leg.heading();
        }
        sum + self.turn(path.end(), heading, end_facing)
    }

    fn query(&mut self) -> Query {
        let mut query = Query::new(self.scene.place(), self.scene.goal()).by(self.scene.mover.clone());
        (query.start_facing, query.end_facing) = (self.facing(query.start), self.facing(query.start));
        query.is_passing_start = self.scene.rng.bool();
        query
    }

    fn solve(&self, query: &Query) -> Result<Path, PathError> {
        match self.hook {
            Some(hook) => self.scene.map.find_path_with(query, &hook),
            None => self.scene.map.find_path(query),
        }
    }

    /// Tells whether there was a path.
    #[track_caller]
    fn assert_best(&self, query: &Query, answer: Result<Path, PathError>, seed: u64) -> bool {
        let (facings, Scene { map, mover, .. }) = ([query.start_facing, query.end_facing], &self.scene);
        let mut ends = self.ends(query.start, facings);
        ends.retain(|&pos, _| !(query.is_passing_start && self.is_marked(LayerRule::PassOnly, pos)));
        let on_goal = ends.iter().filter(|end| self.scene.satisfies(&query.goal, *end.0));
        let best = on_goal.map(|end| *end.1).reduce(f64::min);
        let path = answer.ok();
        assert_eq!(
            best.is_some(),
            path.as_ref().is_some_and(|path| !path.is_partial()),
            "seed {seed}: {query:?}"
        );
        assert!(path.is_some() || !query.or_closest || ends.is_empty(), "seed {seed}");
        let Some(path) = path else { return false };
        let cost = self.walk(&path, [facings[0], facings[1].filter(|_| best.is_some())]);
        assert!(ends.contains_key(&path.end()), "seed {seed}: no path may end there");
        assert!(is_close(cost, path.cost().into()), "seed {seed}: {cost} is given as {}", path.cost());
        assert!(is_close(cost, map.price(mover, &path).unwrap().into()), "seed {seed}");
        if let [_, .., last] = map.costs_along(mover, &path)[..] {
            assert!(is_close(cost, last.into()), "seed {seed}");
        }
        let most = best.map_or(cost, |best| best * (1.000_02 + f64::from(query.tolerance)));
        assert!(cost <= most, "seed {seed}: {cost} for {best:?}, {query:?}");
        best.is_some()
    }
}

#[test]
fn paths_are_the_cheapest_under_every_mix_of_rules() {
    let mut found = 0;
    for seed in seeds(400) {
        let mut battle = Battle::new(seed, 5..19);
        for round in 0..4 {
            battle.churn();
            let mut query = battle.query();
            (query.or_closest, query.tolerance) = (round == 2, if round == 3 { 0.2 } else { 0.0 });
            found += u32::from(battle.assert_best(&query, battle.solve(&query), seed));
        }
    }
    assert!(found > 600, "only {found} paths");
}

#[test]
fn landmarks_stay_true_under_those_rules() {
    for seed in seeds(10) {
        let mut battle = Battle::new(seed, 72..76);
        (0..40).for_each(|_| battle.edit());
        battle.scene.map.settle();
        battle.churn();
        let start = battle.scene.place();
        let ends = battle.ends(start, [None; 2]);
        for goal in [(); 30].map(|()| battle.scene.place()) {
            let cost = battle
                .solve(&Query::new(start, goal).by(battle.scene.mover.clone()))
                .ok()
                .map(|path| path.cost());
            assert_eq!(cost.is_some(), ends.contains_key(&goal), "seed {seed}");
            assert!(cost.is_none_or(|cost| is_close(cost.into(), ends[&goal])), "seed {seed}");
        }
    }
}

#[test]
fn paused_searches_follow_edits_to_heights_and_layers() {
    for seed in seeds(250) {
        let mut battle = Battle { hook: None, ..Battle::new(seed, 8..22) };
        let query = battle.query();
        let mut search = Search::new(query.clone());
        let answer = loop {
            match search.run(&battle.scene.map, &mut Budget::new(4000)) {
                Some(answer) => break answer,
                None if seed % 2 == 0 => battle.edit(),
                None => battle.churn(),
            }
        };
        battle.assert_best(&query, answer, seed);
    }
}

#[test]
fn ranges_and_reachability_keep_to_the_rules() {
    for seed in seeds(200) {
        let mut battle = Battle::new(seed, 5..17);
        battle.churn();
        let start = battle.scene.place();
        let mut query = ReachQuery::new(start, 7.13 * battle.scene.mover.straight);
        query.facing = battle.facing(start);
        query.hook = battle.hook.as_ref().map(|hook| hook as _);
        let (Scene { map, mover, .. }, ends) = (&battle.scene, battle.ends(start, [query.facing, None]));
        let Ok(reach) = map.solve_reach(mover, &query) else {
            assert!(ends.is_empty(), "seed {seed}");
            continue;
        };
        let within = ends.iter().filter(|end| *end.1 <= f64::from(query.max_cost) * 1.000_01);
        assert!(within.map(|end| *end.0).eq(reach.iter().map(|tile| tile.0)), "seed {seed}");
        for (pos, cost) in reach.iter() {
            let path = reach.path_to(pos).unwrap();
            let prices = [
                cost.into(),
                battle.walk(&path, [query.facing, None]),
                map.price(mover, &path).unwrap().into(),
            ];
            assert!(prices.into_iter().all(|price| is_close(price, ends[&pos])), "seed {seed}");
            let half = map.path_up_to(mover, &path, cost / 2.0).unwrap();
            assert!(is_close(half.cost().into(), battle.walk(&half, [query.facing, None])), "seed {seed}");
            assert!(ends.contains_key(&half.end()), "seed {seed}");
        }
        for pos in battle.scene.model.shape(start).tiles().step_by(3).filter(|_| battle.hook.is_none()) {
            assert_eq!(map.is_reachable(mover, start, pos), ends.contains_key(&pos), "seed {seed}: {pos}");
        }
    }
}

#[test]
fn fields_are_mended_after_edits_to_heights_and_layers() {
    for seed in seeds(200) {
        let mut battle = Battle { hook: None, ..Battle::new(seed, 5..17) };
        let goal = battle.scene.place();
        let mut field = Field::new(goal.into(), battle.scene.mover.clone());
        for _ in 0..4 {
            battle.churn();
            _ = field.update(&battle.scene.map, &mut Budget::unlimited());
            for start in [(); 3].map(|()| battle.scene.place()).into_iter().filter(|&start| start != goal) {
                let (best, path) = (
                    battle.ends(start, [None; 2]),
                    field.path(&battle.scene.map, start, false, &mut Budget::unlimited()),
                );
                assert_eq!(path.is_some(), best.contains_key(&goal), "seed {seed}");
                let costs = path.iter().flat_map(|path| [path.cost().into(), battle.walk(path, [None; 2])]);
                assert!(costs.into_iter().all(|cost| is_close(cost, best[&goal])), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_field_leads_a_mover_that_pays_for_turns_from_any_facing() {
    let mut ways = 0;
    for seed in seeds(120) {
        let mut battle =
            Battle { hook: None, ..Battle::new(seed, if seed % 8 == 0 { 34..40 } else { 5..15 }) };
        let mover = &mut battle.scene.mover;
        mover.set_turn_cost([0.1, 1.0, 6.0][seed as usize % 3] * mover.straight);
        let goal = battle.scene.place();
        let mut field = Field::new(goal.into(), battle.scene.mover.clone());
        for _ in 0..5 {
            battle.churn();
            _ = field.update(&battle.scene.map, &mut Budget::new(5000));
            battle.edit();
            _ = field.update(&battle.scene.map, &mut Budget::unlimited());
            let start = battle.scene.place();
            let facing = battle.facing(start);
            let best = battle.ends(start, [facing, None]).get(&goal).copied();
            let cost = facing.map_or(field.cost(start), |facing| field.cost_facing(start, facing));
            let path = field.path_facing(&battle.scene.map, start, facing, false, &mut Budget::unlimited());
            if start == goal {
                continue;
            }
            assert_eq!([cost.is_some(), path.is_some()], [best.is_some(); 2], "seed {seed}");
            let (Some(best), Some(cost), Some(path)) = (best, cost, path) else { continue };
            let costs = [cost.into(), path.cost().into(), battle.walk(&path, [facing, None])];
            assert!(costs.into_iter().all(|cost| is_close(cost, best)), "seed {seed}: {costs:?} for {best}");
            let next = facing.map_or(field.next(start), |facing| field.next_facing(start, facing));
            assert_eq!(next, path.tiles().nth(1), "seed {seed}");
            ways += 1;
        }
    }
    assert!(ways > 200, "only {ways} ways");
}

#[test]
fn a_field_with_turns_stays_true_while_most_of_its_chunks_go() {
    let mut map =
        Map::from_fn(Shape::new(256, 64), |pos| Tile::cost(1.0 + (pos.x * pos.y % 3) as f32)).unwrap();
    let (mut mover, goal) = (Mover::DEFAULT, Pos::new(3, 3));
    mover.set_turn_cost(0.7);
    let mut field = Field::new(goal.into(), mover.clone());
    for x in (32..256).step_by(32).rev() {
        map.set_tiles(Shape::new(32, 64).at(Pos::new(x, 0)).tiles().map(|pos| (pos, Tile::BLOCKED))).unwrap();
        map.set_tile(Pos::new(4, x / 32), Tile::BLOCKED).unwrap();
        field.update(&map, &mut Budget::unlimited()).unwrap();
        for facing in Direction::ALL {
            let mut query = Query::new(Pos::new(x - 1, 50), goal).by(mover.clone());
            query.start_facing = Some(facing);
            let costs = [field.cost_facing(query.start, facing).unwrap(), map.find_cost(&query).unwrap()];
            assert!(is_close(costs[0].into(), costs[1].into()), "{costs:?}");
        }
    }
}

#[test]
fn any_angle_paths_keep_every_rule_and_cost_no_more_unless_turns_cost() {
    let [mut lines, mut tolled_lines] = [0; 2];
    for seed in seeds(900) {
        let mut battle = Battle::new(seed, 8..22);
        battle.hook = battle.hook.and(Some([uneven_hook, sparse_hook][seed as usize % 2]));
        let mut query = battle.query();
        let on_grid = battle.solve(&query);
        query.any_angle = true;
        let (answer, Scene { map, model, mover, .. }) = (battle.solve(&query), &battle.scene);
        if mover.turn_cost() > 0.0 {
            assert_eq!(answer, Err(PathError::Incompatible(Feature::TurnCost, Feature::AnyAngle)));
            continue;
        }
        assert_eq!(answer.as_ref().err(), on_grid.as_ref().err(), "seed {seed}");
        let (Ok(path), Ok(on_grid)) = (answer, on_grid) else { continue };
        let has_tolls =
            battle.hook.is_some() || mover.has(Feature::ClimbCosts) || mover.has(Feature::MoveEndingTiles);
        let (tiles, mut tolls): (Vec<_>, _) = (path.onward(path.start()).collect(), 0.0);
        for (index, pair) in tiles.windows(2).enumerate() {
            let (from, to, leg) = (pair[0].pos(), pair[1].pos(), path.corners()[pair[1].corner()].leg);
            assert!(index == 0 || !battle.is_marked(LayerRule::EndsMove, from), "seed {seed}");
            let is_taken = |way: Option<Direction>| way == leg.heading() || leg == Leg::Line && way.is_some();
            let step = battle.moves(from, None).into_iter().find(|step| step.0 == to && is_taken(step.1));
            let (_, way, cost) = step.unwrap_or_else(|| panic!("seed {seed}: {from} to {to} is not legal"));
            let toll = way.map_or(0.0, |way| cost - model.step(mover, from, way).unwrap().1);
            assert!(leg != Leg::Line || toll == 0.0, "seed {seed}");
            tolls += toll;
            lines += u32::from(leg == Leg::Line);
            tolled_lines += u32::from(leg == Leg::Line && has_tolls);
        }
        assert!(is_close(path.cost().into(), map.price(mover, &path).unwrap().into()), "seed {seed}");
        assert!(f64::from(path.cost()) >= tolls, "seed {seed}");
        // A line costs its true length, which some movers' diagonal steps do not.
        let has_short_diagonals = mover.diagonal < 1.414 * mover.straight;
        assert!(has_short_diagonals || path.cost() <= 1.0001 * on_grid.cost(), "seed {seed}");
    }
    assert!(lines > 500 && tolled_lines > 250, "{lines} steps on lines, {tolled_lines} with tolls");
}

#[test]
fn a_stepper_shows_every_tile_that_it_reaches_under_those_rules() {
    for seed in seeds(150) {
        let mut battle = Battle { hook: None, ..Battle::new(seed, 5..14) };
        let (query, map) = (battle.query(), &battle.scene.map);
        let (mut stepper, mut opened) = (Stepper::new(map, query.clone()), BTreeSet::from([query.start]));
        while let Some(step) = stepper.step(map) {
            assert!(opened.contains(&step.closed), "seed {seed}");
            assert!(step.improved.iter().all(|tile| opened.contains(tile)), "seed {seed}");
            assert!(step.opened.into_iter().all(|tile| opened.insert(tile)), "seed {seed}");
        }
        let answer = stepper.answer().unwrap().clone();
        if let Some(path) = answer.as_ref().ok().filter(|_| query.end_facing.is_none()) {
            let TileState::Closed(scores) = stepper.tile(map, path.end()) else { panic!("seed {seed}") };
            assert!(is_close(scores.g.into(), path.cost().into()), "seed {seed}");
        }
        battle.assert_best(&query, answer, seed);
    }
}

#[test]
fn field_of_view_holds_the_tiles_in_line_of_sight_and_only_walls_besides() {
    for seed in seeds(150) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..50);
        scene.churn();
        // That leaves walls that are not stored.
        scene.stream();
        let (eye, range) = (scene.pos(), [0.0, 4.5, 11.0, f32::INFINITY][seed as usize % 4]);
        let is_seen =
            |&pos: &Pos| scene.model.range(eye, pos) <= range.into() && scene.map.line_of_sight(eye, pos);
        let seen: BTreeSet<Pos> = scene.model.shape(eye).tiles().filter(is_seen).collect();
        let mut view = scene.map.field_of_view(eye, range).unwrap();
        let is_wall = |pos: &Pos| scene.map.cost(&Mover::DEFAULT, *pos).is_none();
        view.retain(|pos| seen.contains(pos) || !is_wall(pos));
        assert_eq!(view, Vec::from_iter(seen), "seed {seed}");
    }
}

#[test]
fn a_layer_rebuilds_no_index_and_spoils_no_other_search() {
    let shape = Shape::new(96, 96);
    let mut map = Map::from_fn(shape, |pos| Tile::cost(1.0 + (pos.x * pos.y % 3) as f32)).unwrap();
    let mut wary = Mover::DEFAULT;
    wary.add_layer(THREAT, LayerRule::Cost);
    map.index_only([&wary, &Mover::DEFAULT]);
    map.settle();
    let (indexes, query) = (map.memory().indexes, Query::new(Pos::new(0, 0), Pos::new(95, 70)));
    let (mut search, mut frames) = (Search::new(query.clone()), 0);
    let path = loop {
        frames += 1;
        map.set_layer_costs(THREAT, shape.tiles().map(|pos| (pos, frames as f32))).unwrap();
        assert!(map.is_settled() && map.memory().indexes == indexes);
        if let Some(answer) = search.run(&map, &mut Budget::new(2000)) {
            break answer.unwrap();
        }
    };
    let undisturbed = map.find_path(&query).unwrap();
    assert!(frames > 2 && (path.cost(), path.expanded()) == (undisturbed.cost(), undisturbed.expanded()));
    assert!(map.find_cost(&query.clone().by(wary.clone())).unwrap() > 2.0 * path.cost());
    map.clear_layer(THREAT);
    assert!(is_close(map.find_cost(&query.by(wary)).unwrap().into(), path.cost().into()));
}

#[test]
fn bad_rules_are_refused_by_name() {
    let mut map = text::drawing("...", text::standard_legend).unwrap();
    let query = Query::new(Pos::new(0, 0), Goal::Tile(Pos::new(2, 0)));
    let mut mover = Mover::DEFAULT;
    mover.set_turn_cost(-1.0);
    assert_eq!(map.find_path(&query.clone().by(mover)), Err(PathError::InvalidAddedCost(-1.0)));
    assert_eq!(map.find_path_with(&query, &|_, _| Some(-2.0)), Err(PathError::InvalidAddedCost(-2.0)));
    assert_eq!(map.set_layer_costs(THREAT, [(Pos::new(0, 0), -3.0)]), Err(MapError::InvalidLayerCost(-3.0)));
    assert_eq!(map.field_of_view(Pos::new(0, 0), -4.0), Err(PathError::InvalidRange(-4.0)));
    map.set_level(Shape::new(3, 1).lattice(tilenav::Lattice::Hex)).unwrap();
    let mut facing_a_corner = query;
    facing_a_corner.end_facing = Some(Direction::NorthEast);
    assert_eq!(map.find_path(&facing_a_corner), Err(PathError::InvalidFacing(Direction::NorthEast)));
}
