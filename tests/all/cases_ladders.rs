//! Ladders: which things are one, where a hit on one lands, and the paths that climb them.

use arcstep::glam::{Affine3A, Vec3, vec3};
use arcstep::{Judge, Refusal};
use serde_json::json;

use crate::support::brute_force::shape_triangles;
use crate::support::program::{TestDir, json_point};
use crate::support::test_level::{
    HAND, LEVEL_THROW, TestLevel, bar, file_of, floor, settings, throw_at, world_of,
};
use crate::support::verdict_oracle::check_landing_near_ladder;
use crate::support::writer::Shape;
use crate::support::{iteration_count, random_between};

type Parts = Vec<(&'static str, Shape)>;

const HEAD: Vec3 = vec3(0.0, 1.6, 0.0);
const TOP: f32 = 8.0;
const WALKABLE: &str = "teleport.reach=walkable";

fn rails(height: f32) -> Shape {
    let rail = |z: f32| Shape::block([2.8, 2.85], [0.0, height], [z - 0.02, z + 0.02]);
    [-0.25, 0.25].into_iter().map(rail).collect()
}

fn rungs(height: f32) -> Shape {
    let heights = (1..=(height / 0.3) as u16).map(|count| 0.3 * f32::from(count));
    let rung = |y: f32| Shape::block([2.81, 2.84], [y - 0.03, y], [-0.25, 0.25]);
    heights.map(rung).collect()
}

/// A ladder just before x = 3, whose rails go on for a metre over `height`.
fn ladder(height: f32) -> Shape {
    [rails(height + 1.0), rungs(height)].into_iter().collect()
}

/// A tower from x = 3 to 9, with these parts.
fn tower_with(parts: impl IntoIterator<Item = (&'static str, Shape)>) -> Parts {
    let mut all = vec![("Floor", floor()), ("Tower", bar([3.0, 9.0], [0.0, TOP]))];
    all.extend(parts);
    all
}

pub fn tower() -> Parts {
    tower_with([("Ladder", ladder(TOP))])
}

/// A loft at y = 3 over the whole floor, with a wall at x = 3. A hatch is open at its ladder.
fn loft() -> Parts {
    let slab = |x, z| ("Loft", Shape::block(x, [2.8, 3.0], z));
    vec![
        ("Floor", floor()),
        ("Wall", bar([3.0, 3.1], [0.0, 6.0])),
        ("Ladder", ladder(3.0)),
        slab([-20.0, 2.2], [-20.0, 20.0]),
        slab([3.0, 20.0], [-20.0, 20.0]),
        slab([2.2, 3.0], [-20.0, -0.35]),
        slab([2.2, 3.0], [0.35, 20.0]),
    ]
}

fn throw(level: &TestLevel, changes: &str, target: [f32; 3]) -> Result<Vec3, Refusal> {
    let velocity = throw_at(target, false);
    level.throw(changes, HAND, HEAD, velocity).landing
}

/// Checks the height at which a throw at the ladder lands, in every variant.
#[track_caller]
fn assert_lands_at(parts: Parts, changes: &str, expected: Result<f32, Refusal>) {
    for level in TestLevel::variants_of(parts) {
        let landing = throw(&level, changes, [2.8, 1.05, 0.0]);
        assert_eq!(landing.map(|feet| feet.y.round().abs()), expected);
    }
}

#[test]
fn a_hit_on_a_rung_on_a_rail_or_between_them_lands_at_the_top() {
    for level in TestLevel::variants_of(tower()) {
        for target in [[2.8, 1.19, 0.0], [2.8, 1.05, 0.0], [2.8, 2.5, 0.25]] {
            for changes in ["", "teleport.assist=false", WALKABLE] {
                let feet = throw(&level, changes, target).unwrap();
                assert!(feet.abs_diff_eq(vec3(3.4, TOP, 0.0), 0.05), "{feet}");
            }
        }
        assert!(throw(&level, "", [3.0, 1.05, 0.5]).unwrap().y < 0.01);
    }
}

#[test]
fn from_the_top_a_hit_lands_at_the_foot() {
    for level in TestLevel::variants_of(tower()) {
        for changes in ["", WALKABLE] {
            let [hand, head] = [HAND, HEAD].map(|point| point + vec3(5.0, TOP, 0.0));
            let feet = level
                .throw(changes, hand, head, -LEVEL_THROW)
                .landing
                .unwrap();
            assert!(feet.abs_diff_eq(vec3(2.35, 0.0, 0.0), 0.05), "{feet}");
        }
    }
}

#[test]
fn a_player_teleports_up_a_ladder() {
    for level in TestLevel::variants_of(tower()) {
        let mut player = level.player(WALKABLE, Vec3::ZERO);
        player.hold_stick(0.0, 1.0, 2.0);
        player.hold_stick(0.0, 0.0, 0.5);
        assert!((player.feet().y - TOP).abs() < 0.01, "{}", player.feet());
    }
}

#[test]
fn ladders_are_known_however_they_are_built() {
    let leaning = Affine3A::from_translation(Vec3::NEG_X * 2.0)
        * Affine3A::from_cols_array(&[1., 0., 0., 0.25, 1., 0., 0., 0., 1., 0., 0., 0.]);
    let cage = [
        Shape::block([2.1, 2.12], [2.4, 9.0], [-0.36, 0.36]),
        Shape::block([2.1, 2.85], [2.4, 9.0], [-0.36, -0.34]),
        Shape::block([2.1, 2.85], [2.4, 9.0], [0.34, 0.36]),
    ];
    let far_one = ladder(TOP).translated(0.0, 0.0, 3.0);
    let pieces = (0..8u8).map(|index| {
        let piece: Shape = [rails(1.0), rungs(1.0)].into_iter().collect();
        ("SM_Ladder_1m", piece.translated(0.0, index.into(), 0.0))
    });
    let cases: [Parts; 7] = [
        vec![("RoofLadder-nocol", ladder(TOP))],
        vec![("Ladder rungs", rungs(TOP))],
        vec![(
            "Ladder-colonly",
            Shape::block([2.4, 3.0], [0.0, 9.0], [-0.3, 0.3]),
        )],
        vec![("Ladder", ladder(TOP).transformed(leaning))],
        vec![
            ("Ladder", ladder(TOP)),
            ("Ladder cage", cage.into_iter().collect()),
        ],
        vec![("Ladder", [ladder(TOP), far_one].into_iter().collect())],
        pieces.collect(),
    ];
    for (index, parts) in cases.into_iter().enumerate() {
        println!("case {index}");
        assert_lands_at(tower_with(parts), "", Ok(TOP));
    }
}

#[test]
fn the_mark_makes_a_ladder_of_a_node_and_its_children() {
    let mut file = file_of(&tower_with([]));
    let children = [rails(9.0), rungs(TOP)].map(|shape| {
        let mesh = file.mesh(&shape, None);
        file.add("nodes", json!({"mesh": mesh}))
    });
    file.root(json!({"children": children, "extras": {"ladder": true}}));
    for level in TestLevel::variants_of_file(&file) {
        assert!((throw(&level, "", [2.8, 1.05, 0.0]).unwrap().y - TOP).abs() < 0.01);
    }
}

#[test]
fn marking_a_material_makes_a_ladder_of_a_part_of_a_mesh() {
    let mut file = file_of(&[("Floor", floor())]);
    let steel = file.add("materials", json!({"name": "Steel"}));
    let primitives = [
        file.primitive(&bar([3.0, 9.0], [0.0, TOP]), None),
        file.primitive(&ladder(TOP), Some(steel)),
    ];
    let mesh = file.add("meshes", json!({"primitives": primitives}));
    file.root(json!({"mesh": mesh}));
    let throw = json!({"from": HAND, "velocity": LEVEL_THROW}).to_string();
    for (options, height) in [("", 0.0), ("--mark Steel=ladder", TOP)] {
        let output =
            TestDir::with_level(&file).run_with_stdin(&format!("aim level.glb {options}"), &throw);
        assert_eq!(json_point(&output.json()["landing"]).y, height);
    }
}

#[test]
fn what_is_misnamed_wide_or_low_is_no_ladder() {
    assert_lands_at(tower_with([("Bladder", ladder(TOP))]), "", Ok(0.0));
    let wall = bar([2.8, 3.0], [0.0, TOP]);
    assert_lands_at(tower_with([("Wall_Ladder", wall)]), "", Ok(0.0));
    for (height, expected) in [(1.45, 0.0), (1.6, 2.0)] {
        let parts = vec![
            ("Floor", floor()),
            ("Stage", bar([3.0, 9.0], [0.0, 1.6])),
            (
                "Ladder",
                [rails(height), rungs(height)].into_iter().collect(),
            ),
        ];
        assert_lands_at(parts, "", Ok(expected));
    }
}

#[test]
fn the_far_end_must_meet_the_landing_rules() {
    assert_lands_at(tower(), "teleport.max_rise=3", Err(Refusal::TooFar));
    let mut forbidden = tower();
    forbidden[1].0 = "Tower-noteleport";
    assert_lands_at(forbidden, "", Err(Refusal::Forbidden));
    let mut covered = tower();
    covered.push(("Lid-noteleport", bar([2.9, 9.0], [TOP + 1.4, TOP + 2.0])));
    assert_lands_at(covered, "", Ok(0.0));
}

#[test]
fn a_ladder_leads_through_an_open_hatch_and_never_through_a_shut_one_or_a_wall() {
    for level in TestLevel::variants_of(loft()) {
        let feet = throw(&level, "", [2.8, 1.05, 0.0]).unwrap();
        assert!((feet.y - 3.0).abs() < 0.01 && feet.x < 3.0, "{feet}");
    }
    let mut shut = loft();
    shut.push((
        "Hatch",
        Shape::block([2.2, 3.0], [2.9, 2.95], [-0.35, 0.35]),
    ));
    assert_lands_at(shut, "", Ok(0.0));
    let behind_wall = vec![
        ("Floor", floor()),
        ("Wall", bar([2.88, 2.9], [0.0, 12.0])),
        ("Gallery", bar([3.6, 9.0], [TOP - 0.2, TOP])),
        ("Ladder", ladder(TOP)),
    ];
    assert_lands_at(behind_wall, "", Ok(0.0));
}

#[test]
fn floors_only_counts_a_ladder_as_a_path_both_ways() {
    for (name, has_path) in [("Ladder", true), ("Pipes", false)] {
        let parts = vec![
            ("Floor", floor()),
            ("Stage", bar([3.0, 9.0], [0.0, 2.0])),
            (name, ladder(2.0).translated(0.0, 0.0, 3.0)),
        ];
        for level in TestLevel::variants_of(parts) {
            let up = level.throw(WALKABLE, HAND, HEAD, throw_at([5.0, 2.0, 0.0], true));
            let [hand, head] = [HAND, HEAD].map(|point| point + vec3(4.0, 2.0, 0.0));
            let down = level.throw(WALKABLE, hand, head, -LEVEL_THROW);
            let refusal = (!has_path).then_some(Refusal::NoPath);
            assert_eq!([up, down].map(|it| it.landing.err()), [refusal; 2]);
        }
    }
}

#[test]
fn the_audit_counts_a_ladder_as_a_path_both_ways() {
    for (options, reachable, trapped) in [
        ("", 0.0, 0.0),
        ("--mark Pipes=ladder", 60.0, 0.0),
        (
            "--mark Pipes=ladder --set teleport.reach=walkable",
            60.0,
            0.0,
        ),
        ("--mark Pipes=ladder --set teleport.max_rise=3", 0.0, 0.0),
    ] {
        let mut file = file_of(&[
            ("Floor", bar([-3.0, 3.0], [-0.2, 0.0])),
            ("Tower", bar([3.0, 9.0], [0.0, TOP])),
            ("Pipes", ladder(TOP)),
        ]);
        file.marker("spawn", [0.0; 3], 0.0);
        let folder = TestDir::with_level(&file);
        let report = folder
            .run(&format!("audit level.glb --json {options}"))
            .json();
        let area = |name: &str| report[name].as_f64().unwrap();
        assert!(
            (area("reachable_m2") - 57.0 - reachable).abs() < 3.0,
            "{options}: {report}"
        );
        assert_eq!(area("trapped_m2"), trapped, "{options}");
    }
}

#[test]
fn brute_force_accepts_every_landing_near_a_ladder() {
    let mut random = fastrand::Rng::with_seed(84);
    for (parts, top) in [(tower(), TOP), (loft(), 3.0)] {
        let judge = Judge::new(world_of(&file_of(&parts)), settings("")).unwrap();
        let all = Vec::from_iter(parts.iter().flat_map(|(_, shape)| shape_triangles(shape)));
        let rungs = shape_triangles(&parts[2].1);
        let mut climbs = [0; 2];
        for round in 0..iteration_count(400, 20_000) {
            let mut between = |low, high| random_between(&mut random, low, high);
            let storey = round % 2;
            let x = if storey == 1 && top == TOP {
                between(3.4, 6.0)
            } else {
                between(-1.0, 1.9)
            };
            let feet = vec3(x, top * storey as f32, between(-3.0, 3.0));
            let target = vec3(2.8, feet.y + between(0.3, 2.0), between(-0.5, 0.5));
            let velocity = (target - feet - HAND).normalize() * 8.0;
            let verdict = judge.throw(feet + HAND, velocity, feet + HEAD);
            let fault = check_landing_near_ladder(&all, &rungs, &verdict, 1.8);
            assert_eq!(fault, Ok(()), "{verdict:?}");
            let has_climbed = verdict.hit != verdict.contact
                && verdict
                    .outcome
                    .is_ok_and(|it| (it.feet.y - feet.y).abs() > 2.0);
            climbs[storey] += usize::from(has_climbed);
        }
        assert!(climbs.iter().all(|&count| count > 15), "{climbs:?}");
    }
}
