//! Draws what each search knows.

use bevy::color::palettes::tailwind::{
    AMBER_300, EMERALD_200, FUCHSIA_300, ORANGE_600, ROSE_200, SLATE_100, SLATE_600,
};
use bevy::prelude::*;
use bevy_tilenav::TileState;
use bevy_tilenav::prelude::*;

use crate::presets::HEURISTICS;
use crate::stage::Status;
use crate::{Lesson, Side};

const ROOM: Vec2 = Vec2::new(470.0, 420.0);
const CENTRES: [Vec2; 2] = [Vec2::new(-245.0, -62.0), Vec2::new(245.0, -62.0)];

#[derive(Component)]
pub struct Drawn;

/// The last column and row, and the size of a tile on the screen.
fn extent(lesson: &Lesson) -> (IVec2, f32) {
    let last = lesson.grid.levels().map(|level| level.1.max).sum::<IVec2>();
    (last, (ROOM / (last + 1).as_vec2()).min_element().floor())
}

fn tiles(lesson: &Lesson) -> impl Iterator<Item = NavPos> + use<> {
    let (last, _) = extent(lesson);
    (0..=last.y).flat_map(move |y| (0..=last.x).map(move |x| NavPos::new(x, y)))
}

fn point(lesson: &Lesson, centre: Vec2, pos: NavPos) -> Vec2 {
    let (last, size) = extent(lesson);
    (centre + (IVec2::new(pos.x, pos.y).as_vec2() - last.as_vec2() / 2.0) * size).round()
}

pub fn tile_at(lesson: &Lesson, cursor: Vec2) -> Option<NavPos> {
    let is_under =
        |centre, pos| (point(lesson, centre, pos) - cursor).abs().max_element() < extent(lesson).1 / 2.0;
    tiles(lesson).find(|&pos| CENTRES.into_iter().any(|centre| is_under(centre, pos)))
}

pub fn explain(mut status: Single<&mut Text, With<Status>>) {
    status.0 = "Each step closes the open tile (green) with the lowest F, and opens its neighbours. F (top) = G + H.\n\
                G (left) is the cost so far: 10 a step, 14 a diagonal. H (right) is a guess at the rest.\n\
                Yellow: just closed. Pink: closed. Violet: just found a cheaper way. Arrows lead back to the start."
        .into();
}

fn caption(side: &Side) -> String {
    let news = match (side.search.answer(), &side.last_step) {
        (Some(Ok(path)), _) => format!("The goal is closed. The path costs {}.", path.cost()),
        (Some(Err(PathError::Unreachable)), _) => "No open tile is left, so there is no path.".into(),
        (Some(Err(error)), _) => format!("No path: {error}."),
        (None, Some(step)) => format!("Opened {}, and improved {}.", step.opened.len(), step.improved.len()),
        (None, None) => "Only the start is open.".into(),
    };
    format!("{}: {} tiles expanded\n{news}", HEURISTICS[side.heuristic].0, side.search.expanded())
}

fn label(text: String, size: f32, color: Color, at: Vec2) -> impl Bundle {
    (
        Drawn,
        Text2d(text),
        TextFont::from_font_size(size),
        TextColor(color),
        Transform::from_translation(at.round().extend(1.0)),
    )
}

pub fn redraw(mut commands: Commands, lesson: Res<Lesson>, drawn: Query<Entity, With<Drawn>>) {
    for entity in &drawn {
        commands.entity(entity).despawn();
    }
    let (last, size) = extent(&lesson);
    for (side, centre) in lesson.sides.iter().zip(CENTRES) {
        commands.spawn(label(
            caption(side),
            16.0,
            Color::WHITE,
            centre + Vec2::Y * ((last.y + 1) as f32 * size / 2.0 + 28.0),
        ));
        for pos in tiles(&lesson) {
            let (at, step) = (point(&lesson, centre, pos), side.last_step.as_ref());
            let (color, scores) = match side.search.tile(&lesson.grid, pos) {
                TileState::Empty => (SLATE_100, None),
                TileState::Blocked => (SLATE_600, None),
                TileState::Open(scores) if step.is_some_and(|step| step.improved.contains(&pos)) => {
                    (FUCHSIA_300, Some(scores))
                }
                TileState::Open(scores) => (EMERALD_200, Some(scores)),
                TileState::Closed(scores) if step.is_some_and(|step| step.closed == pos) => {
                    (AMBER_300, Some(scores))
                }
                TileState::Closed(scores) => (ROSE_200, Some(scores)),
            };
            commands.spawn((
                Drawn,
                Sprite::from_color(color, Vec2::splat(size - 2.0)),
                Transform::from_translation(at.extend(0.0)),
            ));
            let figures = scores.into_iter().flat_map(|scores| {
                [
                    (scores.f, 0.26, [0.0, 0.32]),
                    (scores.g, 0.22, [-0.26, -0.33]),
                    (scores.h, 0.22, [0.26, -0.33]),
                ]
            });
            for (figure, height, offset) in figures {
                commands.spawn(label(
                    format!("{figure:.0}"),
                    size * height,
                    Color::BLACK,
                    at + Vec2::from(offset) * size,
                ));
            }
            for (symbol, name) in [('S', "start"), ('G', "goal")] {
                if lesson.preset.mark(symbol) == pos {
                    commands.spawn(label(name.into(), size * 0.27, Color::srgb(0.0, 0.2, 0.8), at));
                }
            }
        }
    }
}

pub fn draw_lines(mut gizmos: Gizmos, lesson: Res<Lesson>) {
    let size = extent(&lesson).1;
    for (side, centre) in lesson.sides.iter().zip(CENTRES) {
        let point = |pos| point(&lesson, centre, pos);
        for pos in tiles(&lesson) {
            if let TileState::Open(scores) | TileState::Closed(scores) = side.search.tile(&lesson.grid, pos)
                && let Some(parent) = scores.parent
            {
                let way = (point(parent) - point(pos)).normalize() * size * 0.17;
                gizmos.arrow_2d(point(pos) - way, point(pos) + way, SLATE_600).with_tip_length(size * 0.13);
            }
        }
        if let Some(Ok(path)) = side.search.answer() {
            for pos in path.tiles() {
                gizmos.rect_2d(point(pos), Vec2::splat(size - 4.0), ORANGE_600);
            }
        }
    }
}
