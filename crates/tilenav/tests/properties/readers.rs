use fastrand::Rng;
use tilenav::text::{self, moving_ai};
use tilenav::{Map, MapError, Pos, Shape, Tile};

use crate::seeds;

const MAP: &str = "type octile\nheight 2\nwidth 3\nmap\n.@T\nGSW\n";
const SCENARIO: &str = "version 1\n0\tmaps/a b.map\t3\t2\t0\t0\t1\t1\t2.00\n";
const CHANGING: &str =
    "version 2\nheight 2\nwidth 3\ncost octile\npatch a.patch\ncommands\nP 0 0 1 0\nQ 0 0 0 2 1 -1\n";
const PATCHES: &str = "type patch\npatches 1\npatch 0\nheight 2\nwidth 1\nmap\n@\n@\n";

fn tiles(map: &Map) -> Vec<Option<Tile>> {
    map.levels().flat_map(|shape| shape.tiles()).map(|pos| map.tile(pos)).collect()
}

#[test]
fn rows_are_flipped_so_that_y_grows_up() {
    let map = moving_ai::map(MAP).unwrap();
    assert_eq!(map.tile(Pos::new(1, 1)), Some(Tile::BLOCKED));
    assert_eq!(map.tile(Pos::new(1, 0)).unwrap().terrain, moving_ai::SWAMP);
    let problem = moving_ai::scenario(SCENARIO, Shape::new(3, 2)).unwrap()[0];
    assert_eq!((problem.start, problem.goal, problem.length), (Pos::new(0, 1), Pos::new(1, 0), Some(2.0)));
    let (_, commands) = moving_ai::changing(CHANGING, PATCHES).unwrap();
    assert_eq!(
        commands[0],
        moving_ai::Command::Edit(vec![(Pos::new(1, 1), Tile::BLOCKED), (Pos::new(1, 0), Tile::BLOCKED)])
    );
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let habits: [fn(&str) -> String; 7] = [
        |text| text.replace('\n', "\r"),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', " \t\n\n"),
        |text| text.replace(' ', "\t"),
        |text| format!("\u{feff}{}", text.trim_end()),
        str::to_uppercase,
        str::to_lowercase,
    ];
    for habit in habits {
        assert_eq!(tiles(&moving_ai::map(&habit(MAP)).unwrap()), tiles(&moving_ai::map(MAP).unwrap()));
        let shape = Shape::new(3, 2);
        assert_eq!(moving_ai::scenario(&habit(SCENARIO), shape), moving_ai::scenario(SCENARIO, shape));
        assert_eq!(
            moving_ai::changing(&habit(CHANGING), &habit(PATCHES)),
            moving_ai::changing(CHANGING, PATCHES)
        );
    }
}

#[test]
fn faults_name_their_line() {
    let faults = [
        ("GSW", "GS", 6),
        ("GSW", "G?W", 6),
        ("GSW\n", "", 6),
        ("width 3", "width x", 3),
        ("height 2", "height 0", 4),
    ];
    for (good, bad, expected) in
        faults.into_iter().chain([("GSW", "GSW\n...", 7), ("width 3", "width 4000000000", 4)])
    {
        let error = moving_ai::map(&MAP.replace(good, bad)).unwrap_err();
        assert!(matches!(error, MapError::Text { line, .. } if line == expected), "{bad}: {error}");
    }
    let error = moving_ai::scenario(&SCENARIO.replace("1\t1", "9\t1"), Shape::new(3, 2)).unwrap_err();
    assert_eq!(error.to_string(), "line 2: (9, 1) is off the map");
}

fn mutated(text: &str, rng: &mut Rng) -> String {
    const SPLICES: [&str; 12] =
        ["", "\n", " ", "0", "-1", "4294967296", "16384", "NaN", "é", "map", "P", "\0"];
    let mut text = text.to_owned();
    for _ in 0..rng.u8(1..5) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..4));
        text.replace_range(start..end, SPLICES[rng.usize(..SPLICES.len())]);
    }
    text
}

#[test]
fn mangled_files_are_read_or_refused_with_a_line() {
    let mut refused = 0;
    for seed in seeds(20_000) {
        let rng = &mut Rng::with_seed(seed);
        let errors = [
            moving_ai::map(&mutated(MAP, rng)).err(),
            moving_ai::scenario(&mutated(SCENARIO, rng), Shape::new(3, 2)).err(),
            moving_ai::changing(&mutated(CHANGING, rng), PATCHES).err(),
            moving_ai::changing(CHANGING, &mutated(PATCHES, rng)).err(),
            text::drawing(&mutated("..#....\n.3.....\n.....#.\n", rng), text::standard_legend).err(),
        ];
        for error in errors.into_iter().flatten() {
            assert!(matches!(error, MapError::Text { line: 1.., .. }), "seed {seed}: {error}");
            refused += 1;
        }
    }
    assert!(refused > 20_000);
}
