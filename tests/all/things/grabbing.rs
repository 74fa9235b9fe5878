//! Picking up, carrying and throwing.

use super::*;
use crate::support::assert_near;
use crate::support::lighting::{FIXED_EXPOSURE, add_with_material, colour_at};

fn grabbed(events: &[Value]) -> Vec<&str> {
    of_kind(events, "grab")
        .into_iter()
        .map(|event| event["node"].as_str().unwrap())
        .collect()
}

#[test]
fn a_thing_with_no_markup_is_carried_put_down_and_tidied() {
    let aside = VASE + vec3(0.7, 0.2, 0.0);
    let moved = [
        grab_at(VASE),
        sweep(VASE, aside, 45),
        vec![wait(0.2)],
        let_go(2.0),
    ]
    .concat();
    let events = replay(&table_top(), "", moved.clone());
    assert_eq!(grabbed(&events), ["Vase"]);
    assert_eq!(of_kind(&events, "release").len(), 1);
    assert_near(rest_of(&events, "Vase"), aside.with_y(0.9), 0.01);

    let again = |choices: Value| {
        let lines = [
            moved.clone(),
            vec![json!({"chose": choices})],
            grab_at(VASE),
        ]
        .concat();
        grabbed(&replay(&table_top(), "", lines)).len()
    };
    assert_eq!([again(json!([])), again(json!(["tidy"]))], [1, 2]);
}

#[test]
fn the_grip_reaches_a_tenth_of_a_metre() {
    for (gap, count) in [(0.09, 1), (0.11, 0)] {
        assert_eq!(
            grabbed(&replay(
                &table_top(),
                "",
                grab_at(VASE + Vec3::Y * (0.1 + gap))
            ))
            .len(),
            count
        );
    }
}

#[test]
fn only_what_is_small_rests_and_is_not_built_in_can_be_taken() {
    let block = |x: [f32; 2], y, z| Shape::block(x, y, z);
    let near = [-0.8, -0.5];
    let thing = block([-0.15, 0.15], [0.0, 0.3], near);
    let slab = |y| block([-2.0, 2.0], y, [-2.0, -0.4]);
    let cases = [
        ("on the floor", thing.clone(), vec![], true),
        (
            "against a wall",
            thing.clone(),
            vec![block([0.15, 0.3], [0.0, 3.0], [-3.0, 0.0])],
            true,
        ),
        (
            "between books",
            thing.clone(),
            vec![
                block([0.15, 0.2], [0.0, 0.2], near),
                block([-0.2, -0.15], [0.0, 0.2], near),
            ],
            true,
        ),
        (
            "a little sunk",
            thing.clone().translated(0.0, -0.01, 0.0),
            vec![],
            true,
        ),
        (
            "too long",
            block([-0.7, 0.7], [0.0, 0.3], near),
            vec![],
            false,
        ),
        (
            "in the air",
            thing.clone().translated(0.0, 0.05, 0.0),
            vec![],
            false,
        ),
        (
            "set into a wall",
            thing.clone(),
            vec![block([0.05, 0.3], [0.0, 3.0], [-3.0, 0.0])],
            false,
        ),
        (
            "set into the floor",
            block([-0.15, 0.15], [-0.2, 0.3], near),
            vec![],
            false,
        ),
        (
            "a leg",
            thing.clone(),
            vec![block([-0.15, 2.0], [0.3, 0.35], [-2.0, -0.55])],
            false,
        ),
        (
            "filling a gap",
            thing.clone(),
            vec![
                block([0.15, 3.0], [0.0, 3.0], near),
                block([-3.0, -0.15], [0.0, 3.0], near),
            ],
            false,
        ),
        (
            "a tread",
            block([-0.5, 0.5], [0.0, 0.28], near),
            vec![slab([0.0, 0.5]).translated(0.0, 0.0, -0.4)],
            false,
        ),
        (
            "the player's ground",
            block([-0.5, 0.5], [0.0, 0.3], [-0.8, 0.3]),
            vec![],
            false,
        ),
    ];
    for (case, shape, others, can_be_taken) in cases {
        let mut file = yard();
        file.object("It", &shape, None);
        others
            .iter()
            .for_each(|other| _ = file.object("Other", other, None));
        let feet = if case == "the player's ground" {
            0.3
        } else {
            0.0
        };
        let lines = [
            vec![json!({"version": 2, "start": [0, feet, 0, 0]})],
            grab_at(vec3(0.0, 0.25 - feet, -0.47)),
        ]
        .concat();
        assert_eq!(
            grabbed(&replay(&file, "", lines)) == ["It"],
            can_be_taken,
            "{case}"
        );
    }
}

#[test]
fn a_hand_on_a_leg_takes_the_whole_stool() {
    let mut file = yard();
    let seat = file.mesh(&Shape::block([-0.2, 0.2], [0.45, 0.5], [-0.2, 0.2]), None);
    let leg = file.mesh(
        &Shape::block([-0.02, 0.02], [0.0, 0.45], [-0.02, 0.02]),
        None,
    );
    let mut parts = vec![file.add("nodes", json!({"name": "Seat", "mesh": seat}))];
    for at in [
        [-0.17, 0.0, -0.17],
        [-0.17, 0.0, 0.17],
        [0.17, 0.0, -0.17],
        [0.17, 0.0, 0.17],
    ] {
        parts.push(file.add(
            "nodes",
            json!({"name": "Leg", "mesh": leg, "translation": at}),
        ));
    }
    file.root(json!({"name": "Stool", "children": parts, "translation": [0, 0, -0.8]}));
    let hand = vec3(0.17, 0.2, -0.6);
    let lines = [
        grab_at(hand),
        sweep(hand, hand + vec3(0.5, 0.03, 0.0), 45),
        vec![wait(0.2)],
        let_go(2.0),
    ]
    .concat();
    assert_near(
        rest_of(&replay(&file, "", lines), "Stool"),
        (0.5, 0.25, -0.8),
        0.02,
    );
}

#[test]
fn the_grip_keeps_its_job_while_aiming_and_with_a_tool_or_the_overview() {
    for busy in [
        json!({"right": {"stick": [0, 1]}}),
        json!({"set": {"arc.show": "aiming"}, "right": {"trigger": 1}}),
        json!({"chose": [{"tape": true}]}),
        json!({"chose": [{"inspect": true}]}),
        json!({"overview": true}),
    ] {
        let lines = [vec![wait(0.1), busy.clone()], grab_at(VASE)].concat();
        assert!(
            grabbed(&replay(&table_top(), "", lines)).is_empty(),
            "{busy}"
        );
    }
}

#[test]
fn a_release_flies_at_the_hands_velocity() {
    for (speed, hz) in [(3.0, 90.0), (8.0, 120.0), (5.0, 72.0), (20.0, 90.0)] {
        let file = table_top();
        let from = vec3(1.5, 1.6, 0.0);
        let to = from + Vec3::X * speed * 6.0 / hz;
        let lines = [
            grab_at(VASE),
            sweep(VASE, from, 60),
            vec![wait(0.2)],
            sweep(from, to, 6),
            let_go(0.3),
        ]
        .concat();
        // The other hand catches it only if it is where that velocity has taken it.
        // It is drawn, and caught, one step of the solver behind.
        let seconds = (0.3 * hz).round() / hz - 1.0 / 90.0;
        let flown = to + vec3(speed * seconds, -0.5 * 9.81 * seconds * seconds, 0.0);
        let catches = |at: Vec3| {
            let catch = vec![
                json!({"dt": 0, "left": {"pos": at}}),
                json!({"dt": 0, "left": {"grip": 1}}),
            ];
            grabbed(&replay(
                &file,
                &format!("--hz {hz}"),
                [lines.clone(), catch].concat(),
            ))
            .len()
                == 2
        };
        // A hand reaches it from 0.2 m before or behind its middle.
        let miss = Vec3::X * (0.2 + 0.1 * speed * seconds);
        assert!(
            catches(flown) && !catches(flown + miss) && !catches(flown - miss),
            "{speed} m/s at {hz} Hz"
        );
    }
}

#[test]
fn a_held_thing_stops_at_a_wall() {
    let mut file = table_top();
    file.object(
        "Wall",
        &Shape::block([0.5, 0.501], [0.0, 3.0], [-3.0, 3.0]),
        None,
    );
    let beyond = VASE + vec3(1.1, 0.1, 0.0);
    for frames in [1, 10, 90] {
        let lines = [
            grab_at(VASE),
            sweep(VASE, beyond, frames),
            vec![wait(0.5)],
            let_go(3.0),
        ]
        .concat();
        let at = rest_of(&replay(&file, "", lines), "Vase");
        assert!((0.0..0.41).contains(&at.x), "{at}");
    }
}

#[test]
fn a_thing_passes_between_hands_and_comes_along_on_a_teleport() {
    let held = vec3(0.2, 1.3, -0.3);
    for transition in ["blink", "dash", "instant"] {
        let lines = [
            vec![json!({"set": {"teleport.transition": transition}})],
            grab_at(VASE),
            sweep(VASE, held, 30),
            vec![
                json!({"for": 0.1, "left": {"pos": held}}),
                json!({"for": 0.1, "left": {"grip": 1}}),
            ],
            // The arc starts inside the vase, and ignores it.
            vec![
                json!({"for": 0.5, "right": {"grip": 0, "yaw": -90}}),
                json!({"for": 1, "right": {"trigger": 1}}),
            ],
            vec![json!({"for": 3, "left": {"grip": 0}})],
        ];
        let events = replay(&table_top(), "", lines.concat());
        assert_eq!(
            (grabbed(&events).len(), of_kind(&events, "release").len()),
            (2, 1)
        );
        let feet = json_point(&of_kind(&events, "teleport")[0]["feet"]);
        assert!(feet.x > 4.0);
        assert_near(rest_of(&events, "Vase"), feet + held.with_y(0.1), 0.25);
    }
}

#[test]
fn a_thing_is_taken_and_thrown_from_a_desk() {
    let look = json!({"for": 0.1, "head": {"yaw": 20, "pitch": -53}});
    let lines = [
        wait(0.1),
        look,
        json!({"chose": [{"take": true}]}),
        json!({"for": 1, "head": {"yaw": -90, "pitch": 0}}),
        json!({"chose": ["throw"]}),
        wait(5.0),
    ];
    let at = rest_of(&replay(&table_top(), "", lines), "Vase");
    assert!(at.x > 6.0 && at.z.abs() < 0.2 * at.x, "{at}");
}

#[test]
fn a_ball_from_the_courtyards_table_knocks_its_stack_down() {
    // From this start, stage space is the level's but for this offset.
    let offset = vec3(3.0, 0.0, 11.0);
    let [ball, from, stack] = [
        vec3(2.6, 0.91, 10.2),
        vec3(3.0, 1.4, 10.5),
        vec3(5.2, 1.3, 6.0),
    ]
    .map(|it| it - offset);
    let to = from + (stack - from).normalize() * 1.2;
    let header = vec![json!({"version": 2, "start": [3, 0, 11, 0]})];
    let touched = [header.clone(), grab_at(ball), let_go(3.0)].concat();
    let events = TestDir::new()
        .run_with_stdin("replay -", script(touched))
        .lines();
    assert_eq!(of_kind(&events, "rest").len(), 1, "nothing else may move");
    let lines = [
        header,
        grab_at(ball),
        sweep(ball, from, 30),
        sweep(from, to, 6),
        let_go(10.0),
    ]
    .concat();
    let events = TestDir::new()
        .run_with_stdin("replay -", script(lines))
        .lines();
    assert_eq!(grabbed(&events), ["Ball.000"]);
    let has_fallen = |event: &&Value| {
        event["node"].as_str().unwrap().starts_with("Box") && json_point(&event["at"]).y < 0.2
    };
    assert!(
        of_kind(&events, "rest")
            .into_iter()
            .filter(has_fallen)
            .count()
            >= 2,
        "{events:?}"
    );
}

#[test]
fn a_collision_hull_beside_a_thing_goes_with_it() {
    let aside = VASE + vec3(0.7, 0.1, 0.0);
    for (side, options) in [(0.19, ""), (0.22, ""), (0.2, "--mark Vase=rigid")] {
        let mut file = table_top();
        add(
            &mut file,
            "UCX_Vase",
            &cube(side),
            VASE.with_y(0.8 + side / 2.0),
        );
        let lines = [
            grab_at(VASE),
            sweep(VASE, aside, 45),
            vec![wait(0.2)],
            let_go(2.0),
        ];
        assert_near(
            rest_of(&replay(&file, options, lines.concat()), "Vase"),
            aside.with_y(0.9),
            0.02,
        );
    }
}

#[test]
fn a_hand_reaches_under_a_table_but_not_through_a_wall() {
    let hand = vec3(0.0, 0.2, -0.62);
    let top = Shape::block([-1.0, 1.0], [0.7, 0.75], [-1.5, -0.3]);
    let wall = Shape::block([-1.0, 1.0], [0.0, 3.0], [-0.69, -0.64]);
    for (obstacle, count) in [(top, 1), (wall, 0)] {
        let mut file = yard();
        file.object("Obstacle", &obstacle, None);
        add(&mut file, "Stool", &cube(0.4), (0.0, 0.2, -0.9));
        assert_eq!(grabbed(&replay(&file, "", grab_at(hand))).len(), count);
    }
}

#[test]
fn a_thing_that_is_hidden_in_the_hand_is_released() {
    let hide = vec![json!({"for": 0.1, "chose": [{"mark": ["Vase", "noimp"]}]})];
    assert_eq!(
        of_kind(
            &replay(&table_top(), "", [grab_at(VASE), hide].concat()),
            "release"
        )
        .len(),
        1
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_thing_held_in_the_middle_of_a_hall_is_lit_like_a_static_one_in_its_place() {
    let (home, held) = (vec3(0.0, 0.08, -0.7), vec3(0.0, 1.7, -0.7));
    let colour_of_box = |at: Vec3, lines: Vec<Value>| {
        let mut file = yard();
        let material = file.matte([0.8; 3], None);
        for wall in [
            Shape::block([-5.0, 5.0], [6.0, 6.2], [-5.0, 5.0]),
            Shape::block([-5.2, -5.0], [0.0, 6.2], [-5.2, 5.2]),
            Shape::block([5.0, 5.2], [0.0, 6.2], [-5.2, 5.2]),
            Shape::block([-5.0, 5.0], [0.0, 6.2], [-5.2, -5.0]),
            Shape::block([-5.0, 5.0], [0.0, 6.2], [5.0, 5.2]),
        ] {
            file.object("Wall", &wall, Some(material));
        }
        let panel = Shape::block([-2.0, 2.0], [1.0, 3.0], [4.9, 5.0]);
        add_with_material(
            &mut file,
            &panel,
            json!({"emissiveFactor": [1, 0.3, 0.05],
            "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}}}),
        );
        let mesh = file.mesh(&cube(0.16), Some(material));
        file.root(json!({"name": "Box", "mesh": mesh, "translation": at}));
        let folder = TestDir::with_level(&file);
        let command = format!(
            "replay - level.glb --shot shot.png --size 320x240 --set render.ambient=0 {FIXED_EXPOSURE}"
        );
        folder.run_with_stdin(&command, script(lines)).lines();
        let picture = image::open(folder.path("shot.png")).unwrap().to_rgb8();
        colour_at(&picture, 0.0, held + Vec3::Z * 0.08)
    };
    let still = colour_of_box(held, vec![wait(0.1)]);
    // The hand is behind the box, where it hides none of it.
    let behind = Vec3::Z * -0.1;
    let lift = sweep(home + behind, held + behind, 60);
    let carried = colour_of_box(
        home,
        [grab_at(home + behind), lift, vec![wait(0.5)]].concat(),
    );
    assert!(
        still[0] > 80 && (0..3).all(|channel| (still[channel] - carried[channel]).abs() < 10),
        "{still:?} {carried:?}"
    );
}
