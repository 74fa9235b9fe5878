//! The inspector, and marks that are made in play.

use super::*;
use crate::support::assert_near;
use crate::support::ifc::Ifc;
use crate::support::lighting::mean_difference;

/// A wall 3 m ahead, which has a name that its neighbour has too.
pub fn screened() -> Gltf {
    let mut file = yard();
    let brick = file.matte([0.6, 0.1, 0.05], None);
    file.json["materials"][brick]["name"] = "Brick".into();
    let screen = file.object(
        "Screen",
        &Shape::block([-1.0, 1.0], [0.0, 2.2], [-3.1, -3.0]),
        Some(brick),
    );
    file.json["nodes"][screen]["extras"] =
        json!({"Fire rating": "EI 30", "Maker": {"name": "Acme", "years": [1999]}});
    file.object(
        "Screen",
        &Shape::block([3.0, 5.0], [0.0, 2.2], [-3.1, -3.0]),
        Some(brick),
    );
    file
}

fn inspect() -> Vec<Value> {
    vec![json!({"for": 0.5, "chose": [{"inspect": true}]})]
}

#[test]
fn the_inspector_reports_a_name_a_material_a_size_and_properties() {
    let events = replay(
        &screened(),
        "",
        [
            inspect(),
            vec![json!({"for": 0.5, "right": {"trigger": 1}})],
        ]
        .concat(),
    );
    let [event] = of_kind(&events, "inspect")[..] else {
        panic!("{events:?}")
    };
    assert_eq!(
        (&event["node"], &event["material"]),
        (&json!("Screen"), &json!("Brick"))
    );
    assert_near(json_point(&event["size"]), (2.0, 2.2, 0.1), 1e-5);
    assert_eq!(
        event["properties"],
        json!({"Fire rating": "EI 30", "Maker.name": "Acme", "Maker.years[0]": 1999.0})
    );
    assert!(of_kind(&events, "teleport").is_empty());
}

#[test]
fn the_inspector_reads_the_property_sets_of_ifc() {
    let mut model = Ifc::new("IFC4", false, [0.0; 3]);
    model.storey("Ground", 0.0);
    model.element("IFCSLAB", "Slab", [[-5.0, 5.0], [-5.0, 5.0], [-0.2, 0.0]]);
    let wall = model.element(
        "IFCWALL",
        "North wall",
        [[-5.0, 5.0], [3.0, 3.2], [0.0, 3.0]],
    );
    let rating = model.add("IFCPROPERTYSINGLEVALUE('FireRating',$,IFCLABEL('EI 60'),$)".into());
    let set = model.rooted(
        "IFCPROPERTYSET",
        &format!("'Pset_WallCommon',$,(#{rating})"),
    );
    model.rooted(
        "IFCRELDEFINESBYPROPERTIES",
        &format!("$,$,(#{wall}),#{set}"),
    );
    let folder = TestDir::new();
    folder.write("model.ifc", model.text());
    let events = folder
        .run_with_stdin("replay - model.ifc --spawn 0,0,0,0", script(inspect()))
        .lines();
    let event = of_kind(&events, "inspect")[0];
    assert_eq!(
        (&event["node"], &event["properties"]),
        (
            &json!("North wall"),
            &json!({"Pset_WallCommon.FireRating": "EI 60"})
        )
    );
}

/// The verdict on the arc in each frame of a sweep over the level, after these lines.
fn verdicts(options: &str, first: Vec<Value>) -> Vec<Value> {
    const FRAMES: usize = 60;
    let sweep = (0..FRAMES).map(|it| json!({"right": {"yaw": 20.0 - 1.5 * it as f32, "pitch": 5}}));
    let options = format!("--trace --set arc.smoothing=false {options}");
    let events = replay(&screened(), &options, first.into_iter().chain(sweep));
    let frames = of_kind(&events, "frame");
    Vec::from_iter(
        frames[frames.len() - FRAMES..]
            .iter()
            .map(|it| json!([it["landing"], it["refused"]])),
    )
}

#[test]
fn a_mark_in_play_gives_the_verdicts_of_one_on_the_command_line_at_once_and_can_be_undone() {
    let plain = verdicts("", vec![wait(0.1)]);
    for (pattern, mark) in [
        ("nodes[2]", "noimp"),
        ("brick", "noimp"),
        ("Screen", "nocol"),
        ("nodes[2]", "door"),
        ("Floor", "noteleport"),
    ] {
        let wanted = verdicts(&format!("--mark {pattern}={mark}"), vec![wait(0.1)]);
        assert_ne!(wanted, plain, "{pattern}={mark}");
        // With `recorded`, the level is never loaded again, and the edit alone must do.
        for background in ["at_once", "recorded"] {
            let marked = vec![
                json!({"version": 2, "background": background}),
                wait(0.1),
                json!({"chose": [{"mark": [pattern, mark]}]}),
            ];
            assert_eq!(
                verdicts("", marked.clone()),
                wanted,
                "{pattern}={mark}, {background}"
            );
            assert_eq!(
                verdicts(
                    "",
                    [marked, vec![json!({"chose": [{"unmark": pattern}]})]].concat()
                ),
                plain
            );
        }
    }
}

#[test]
fn hiding_a_table_drops_what_is_loose_on_it_and_keeps_what_is_held() {
    let mut file = table_top();
    add(&mut file, "Crate-rigid", &cube(0.3), (0.6, 0.95, -0.8));
    let lifted = VASE + Vec3::Y * 0.5;
    let hide = vec![json!({"for": 2, "chose": [{"mark": ["Table", "noimp"]}]})];
    let aside = lifted + Vec3::X * -0.5;
    let lines = [
        grab_at(VASE),
        sweep(VASE, lifted, 30),
        hide,
        sweep(lifted, aside, 30),
        vec![wait(0.2)],
        let_go(2.0),
    ]
    .concat();
    let events = replay(&file, "", lines);
    assert_near(rest_of(&events, "Crate-rigid"), (0.6, 0.15, -0.8), 0.03);
    assert_near(rest_of(&events, "Vase"), aside.with_y(0.1), 0.03);
}

#[test]
fn a_visitors_marks_last_for_their_turn() {
    let play = |seconds: f32| {
        let mark =
            json!({"for": seconds, "right": {"yaw": 10}, "chose": [{"mark": ["Screen", "noimp"]}]});
        verdicts("--set exhibit.turn=3", vec![wait(0.1), mark])
    };
    assert_eq!(play(1.0), verdicts("--mark Screen=noimp", vec![wait(0.1)]));
    assert_eq!(play(4.0), verdicts("", vec![wait(0.1)]));
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn what_is_hidden_or_moved_is_drawn_as_if_the_file_had_it_so() {
    // There are enough posts to be batched, and the screen is an occluder.
    let level = |first_post: Vec3| {
        let mut file = screened();
        add(&mut file, "First", &cube(0.18), first_post);
        for index in 0..70u8 {
            add(
                &mut file,
                &format!("Post {index}"),
                &cube(0.18),
                (
                    0.5 * f32::from(index % 10) - 2.0,
                    0.09,
                    -1.5 - 0.6 * f32::from(index / 10),
                ),
            );
        }
        file
    };
    let home = vec3(0.0, 0.09, -0.8);
    let picture = |file: &Gltf, options: &str, lines: Vec<Value>| {
        let folder = TestDir::with_level(file);
        let look = json!({"head": {"pitch": -30}, "left": {"tracked": false}, "right": {"tracked": false}});
        let command = format!("replay - level.glb --shot shot.png --size 320x240 {options}");
        folder
            .run_with_stdin(&command, script([lines, vec![look]].concat()))
            .lines();
        image::open(folder.path("shot.png")).unwrap().to_rgb8()
    };
    let direct = "--set render.indirect=false";
    let marks = json!({"chose": [{"mark": ["Screen", "noimp"]}, {"mark": ["Post ?3", "noimp"]}]});
    let given = "--mark Screen=noimp --mark Post??3=noimp";
    let wanted = picture(&level(home), &format!("{direct} {given}"), Vec::new());
    let at_once = picture(
        &level(home),
        direct,
        vec![
            json!({"version": 2, "background": "recorded"}),
            marks.clone(),
        ],
    );
    let plain = picture(&level(home), direct, Vec::new());
    assert!(mean_difference(&at_once, &wanted) < 0.01 && mean_difference(&plain, &wanted) > 1.0);
    assert!(picture(&level(home), "", vec![marks]) == picture(&level(home), given, Vec::new()));

    let away = vec3(0.7, 0.09, -1.0);
    let carry = [
        grab_at(home),
        sweep(home, away, 45),
        vec![wait(0.2)],
        let_go(1.0),
    ]
    .concat();
    let wanted = picture(&level(away), direct, Vec::new());
    let [moved, unmoved] =
        [&picture(&level(home), direct, carry), &plain].map(|it| mean_difference(it, &wanted));
    assert!(moved < 0.1 * unmoved, "{moved} against {unmoved}");
}
