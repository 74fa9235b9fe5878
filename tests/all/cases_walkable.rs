//! `teleport.reach = "walkable"`: landings that need a walkable path.

use arcstep::glam::{Vec3, Vec3Swizzles, vec3};
use arcstep::{Pose, Refusal};

use crate::cases_doors::doorway;
use crate::cases_riding::{PLAY, shuttle, with_mover};
use crate::support::assert_near;
use crate::support::house::{BALCONIES, BED, ROOF, TABLE, house, treads};
use crate::support::program::TestDir;
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};

const WALKABLE: &str = "teleport.reach=walkable";
const LAWN: Vec3 = vec3(-4.0, 0.0, 0.0);

/// The landing of a throw from `feet` that peaks `apex` metres above both hand and target, and
/// comes down on the target.
fn lob(
    level: &TestLevel,
    changes: &str,
    feet: Vec3,
    target: Vec3,
    apex: f32,
) -> Result<Vec3, Refusal> {
    let hand = feet + HAND;
    let top = hand.y.max(target.y) + apex;
    let [up, down] = [hand.y, target.y].map(|y| (2.0 * (top - y) / 9.81).sqrt());
    level
        .throw(
            changes,
            hand,
            hand,
            ((target - hand) / (up + down)).with_y(9.81 * up),
        )
        .landing
}

#[test]
fn landings_on_a_table_a_bed_or_the_roof_are_refused() {
    for level in TestLevel::variants_of(house()) {
        for (feet, target, floor) in [
            (vec3(3.0, 0.0, 1.0), TABLE, Some(0.0)),
            (vec3(8.0, 3.0, 0.0), BED, Some(3.0)),
            (LAWN, vec3(6.0, ROOF, 0.0), None),
        ] {
            let lob = |changes: &str| {
                lob(
                    &level,
                    changes,
                    feet,
                    target,
                    if floor.is_some() { 0.3 } else { 4.0 },
                )
            };
            assert_near(lob("").unwrap(), target, 2e-3);
            assert_eq!(
                lob(&format!("{WALKABLE} teleport.assist=false")),
                Err(Refusal::NoPath)
            );
            match (lob(WALKABLE), floor) {
                (Ok(beside), Some(floor)) => {
                    assert!(
                        (beside.y - floor).abs() < 1e-3 && (beside - target).xz().length() <= 1.2
                    )
                }
                (outcome, floor) => assert_eq!((outcome, floor), (Err(Refusal::NoPath), None)),
            }
        }
    }
}

#[test]
fn every_tread_can_be_reached_from_below_and_from_above() {
    for level in TestLevel::variants_of(house()) {
        for &[low, _, high] in treads().iter().flat_map(|stair| stair.array_windows()) {
            for (feet, target) in [(low, high), (high, low)] {
                let landing = lob(&level, WALKABLE, feet, target, 0.01).unwrap();
                assert!((landing.y - target.y).abs() < 1e-3 && landing.distance(target) < 0.2);
                assert_eq!(Ok(landing), lob(&level, "", feet, target, 0.01));
            }
        }
    }
}

#[test]
fn a_step_that_is_too_narrow_does_not_fall_back_to_the_floor_beside_it() {
    for level in TestLevel::variants_with(bar([3.0, 3.18], [0.0, 0.3])) {
        let lob = lob(&level, WALKABLE, Vec3::ZERO, vec3(3.09, 0.3, 0.0), 0.5);
        assert_eq!(lob, Err(Refusal::NoFooting));
    }
}

#[test]
fn a_balcony_is_reached_by_the_stairs_if_they_are_there_and_near_enough() {
    let [first, second] = BALCONIES;
    for level in TestLevel::variants_of(house()) {
        for balcony in BALCONIES {
            assert_near(
                lob(&level, WALKABLE, LAWN, balcony, 2.0).unwrap(),
                balcony,
                2e-3,
            );
            assert_near(
                lob(&level, WALKABLE, balcony, LAWN, 1.0).unwrap(),
                LAWN,
                2e-3,
            );
        }
        let short = format!("{WALKABLE} teleport.max_walk=29 teleport.assist=false");
        assert!(lob(&level, &short, LAWN, first, 2.0).is_ok());
        assert_eq!(lob(&level, &short, LAWN, second, 2.0), Err(Refusal::NoPath));
    }
    let mut without_the_spiral = house();
    without_the_spiral.pop();
    for level in TestLevel::variants_of(without_the_spiral) {
        assert!(lob(&level, WALKABLE, LAWN, first, 2.0).is_ok());
        assert_eq!(
            lob(&level, WALKABLE, LAWN, second, 2.0),
            Err(Refusal::NoPath)
        );
    }
}

#[test]
fn a_small_drop_is_a_path_down_but_not_up_and_small_platforms_can_be_left() {
    let strict = format!("{WALKABLE} teleport.assist=false");
    for (half_side, height, may_leave) in [
        (3.0, 0.58, true),
        (3.0, 0.62, false),
        (2.0, 2.0, true),
        (2.4, 2.0, false),
    ] {
        let side = [-half_side, half_side];
        for level in TestLevel::variants_with(Shape::block(side, [0.0, height], side)) {
            let [top, lawn] = [Vec3::Y * height, Vec3::X * 6.0];
            assert_eq!(
                lob(&level, &strict, top, lawn, 1.0).is_ok(),
                may_leave,
                "{half_side} {height}"
            );
            assert_eq!(lob(&level, &strict, lawn, top, 2.0), Err(Refusal::NoPath));
        }
    }
}

#[test]
fn a_path_leads_through_a_door_unless_doors_are_solid() {
    let (mut file, _) = doorway(serde_json::json!({"name": "Door"}));
    // With a low wall, the arc has a gap to pass through and the body has none.
    file.json["meshes"][1] = {
        let piece = |z| Shape::block([2.9, 3.1], [0.0, 1.0], z);
        let low_wall = [piece([-20.0, -0.45]), piece([0.45, 20.0])]
            .into_iter()
            .collect();
        serde_json::json!({"primitives": [file.primitive(&low_wall, None)]})
    };
    for level in TestLevel::variants_of_file(&file) {
        let lob = |doors| {
            lob(
                &level,
                &format!("{WALKABLE} level.doors={doors}"),
                Vec3::Z * 4.0,
                vec3(6.0, 0.0, 4.0),
                1.0,
            )
        };
        assert_near(lob("open").unwrap(), (6.0, 0.0, 4.0), 2e-3);
        assert_eq!(lob("solid"), Err(Refusal::NoPath));
    }
}

#[test]
fn a_pending_marker_ignores_the_trigger_and_then_shows_its_path() {
    for level in TestLevel::variants_of(house()) {
        let mut player = level.player(
            &format!("{WALKABLE} arc.speed=12 arc.smoothing=false"),
            vec3(-6.0, 0.0, -3.0),
        );
        player.input.right.aim = Some(Pose::looking(HAND, 0.0, 69f32.to_radians()));
        let pending = player
            .step()
            .aim
            .unwrap()
            .verdict
            .pending
            .expect("the way is long")
            .feet;
        assert!((level.to_local(pending).y - BALCONIES[1].y).abs() < 1e-3);
        for trigger in [1.0, 0.0] {
            player.input.right.trigger = trigger;
            assert!(player.step().landing().is_none());
        }
        assert_eq!(player.take_event_kinds(), "");

        let feet = player.stance().feet;
        let output = player.run_for(8.0);
        assert_eq!(output.landing(), Some(pending));
        let path = &output.way;
        assert!(path[0].distance(feet) < 0.5 && path.last() == Some(&pending));
        for [a, b] in path.array_windows() {
            assert!(a.xz().distance(b.xz()) < 0.7, "{a} {b}");
        }
        for tread in treads().concat() {
            assert!(
                path.iter()
                    .any(|&point| level.to_local(point).distance(tread) < 0.6),
                "{tread}"
            );
        }
        player.pull_trigger();
        assert_eq!(player.take_event_kinds(), "Teleport");
    }
}

#[test]
fn a_lift_has_a_path_onto_it_only_while_it_is_down() {
    let deck = Shape::block([2.5, 5.5], [0.0, 0.1], [-1.5, 1.5]);
    for level in TestLevel::variants_of_file(&with_mover(deck, |file, node| {
        shuttle(file, node, [0.0, 1.0, 0.0])
    })) {
        let mut player = level.player(
            &format!("{PLAY} {WALKABLE} teleport.assist=false"),
            Vec3::ZERO,
        );
        player.point(11.0);
        assert!(player.run_for(0.5).landing().is_some());
        let up = player.run_for(3.8).aim.unwrap().verdict;
        assert!(
            up.outcome == Err(Refusal::NoPath) && up.pending.is_none(),
            "{up:?}"
        );
        player.run_for(3.8);
        player.pull_trigger();
        assert!((player.feet().y - 0.1).abs() < 1e-3);
        // The raised lift has no path to anywhere, so its rider may land anywhere.
        assert!(player.run_for(3.7).landing().is_some() && player.feet().y > 1.09);
    }
}

#[test]
fn the_audit_respects_walkable_reach() {
    let unreachable = |parts: &[(&str, Shape)], options: &str| {
        let command = format!("audit level.glb --json --spawn -4,0,0 --set arc.speed=16 {options}");
        TestDir::with_level(&file_of(parts)).run(&command).json()["unreachable_m2"]
            .as_f64()
            .unwrap()
    };
    let [roof, storey] = [80.0, 72.0];
    let parts = house();
    let walking = format!("--set {WALKABLE}");
    assert!(unreachable(&parts, "") < 2.0);
    assert!((unreachable(&parts, &walking) - roof).abs() < 10.0);
    assert!((unreachable(&parts[..parts.len() - 1], &walking) - roof - storey).abs() < 12.0);
}

fn bob(file: &mut Gltf, node: usize) {
    file.animate(
        node,
        "translation",
        "LINEAR",
        &[0.0, 1.0, 2.0],
        &[[0.0; 3], [0.0, 0.02, 0.0], [0.0; 3]],
    );
}

/// Where a player at `feet`, who aims along +X, may land once the path search has ended.
fn settled_landings(file: &Gltf, feet: Vec3, pitch: f32) -> Vec<Option<Vec3>> {
    let landing = |level: TestLevel| {
        let mut player = level.player(
            &format!("{WALKABLE} {PLAY} level.doors=open arc.speed=8"),
            feet,
        );
        player.point(pitch);
        let output = player.run_for(3.0);
        assert_eq!(output.aim.unwrap().verdict.pending, None);
        output.landing().map(|feet| level.to_local(feet))
    };
    TestLevel::variants_of_file(file)
        .take(3)
        .map(landing)
        .collect()
}

#[test]
fn no_path_leads_through_a_moving_fence_or_a_locked_animated_door() {
    let fence = |z| Shape::block([2.0, 2.1], [0.0, 1.3], z);
    let mut with_a_gate = file_of(&[
        ("Floor", floor()),
        ("Fence", fence([-20.0, 3.0])),
        ("Fence", fence([4.0, 20.0])),
    ]);
    let leaf = Shape::block([2.02, 2.07], [0.0, 2.1], [3.0, 4.0]);
    let gate = with_a_gate.object("Door", &leaf, None);
    shuttle(&mut with_a_gate, gate, [0.0, 0.0, 1.0]);
    let far_off = with_a_gate.object("Buoy", &leaf.translated(-15.0, 0.0, 0.0), None);
    bob(&mut with_a_gate, far_off);
    assert!(
        settled_landings(&with_a_gate, Vec3::ZERO, 30.0)
            .iter()
            .all(|feet| feet.unwrap().x > 6.0)
    );

    with_a_gate.json["nodes"][gate]["name"] = "Door-locked".into();
    for file in [with_a_gate, with_mover(fence([-20.0, 20.0]), bob)] {
        assert_eq!(settled_landings(&file, Vec3::ZERO, 30.0), [None; 3]);
    }
}

#[test]
fn a_rider_cannot_land_on_a_table_on_a_large_platform_or_a_large_floor_beside_it() {
    let table = Shape::block([3.0, 6.0], [0.0, 0.75], [-2.0, 2.0]);
    let deck = |half: f32| Shape::block([-half, half], [-0.2, 0.0], [-half, half]);
    let barge = [deck(7.0), table.clone()]
        .into_iter()
        .collect::<Shape>()
        .translated(0.0, 2.0, 0.0);
    let mut files = vec![with_mover(barge, bob)];
    // Whichever neighbouring floor is searched first, in one of these levels it is the ledge.
    for ledge in [
        [-2.0, -1.0, -1.0, 1.0],
        [-1.0, 0.5, 1.0, 2.0],
        [-1.0, 0.5, -2.0, -1.0],
    ] {
        let mut file = with_mover(deck(1.0).translated(0.0, 2.0, 0.0), bob);
        let [x0, x1, z0, z1] = ledge;
        file.object("Ledge", &Shape::block([x0, x1], [1.8, 2.0], [z0, z1]), None);
        file.object(
            "Storey",
            &Shape::block([1.0, 15.0], [1.8, 2.0], [-9.0, 9.0]),
            None,
        );
        file.object("Table", &table.clone().translated(0.0, 2.0, 0.0), None);
        files.push(file);
    }
    for file in files {
        for on_the_table in settled_landings(&file, Vec3::Y * 2.0, 10.0) {
            assert!(
                on_the_table.is_none_or(|feet| feet.y < 2.1),
                "{on_the_table:?}"
            );
        }
        assert!(
            settled_landings(&file, Vec3::Y * 2.0, -30.0)
                .iter()
                .all(Option::is_some)
        );
    }
}
