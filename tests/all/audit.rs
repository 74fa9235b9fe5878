//! The reachability audit, on levels whose answers are known.

use arcstep::glam::{Affine3A, Vec3, vec3};
use serde_json::Value;

use crate::cases_stuck::crevice;
use crate::support::live::count_pixels;
use crate::support::program::{TestDir, json_point};
use crate::support::test_level::{file_of, grating, stairs};
use crate::support::writer::{Gltf, Shape};

fn slab(x: [f32; 2], top: f32) -> Shape {
    Shape::block(x, [top - 0.5, top], [-5.0, 5.0])
}

fn with_spawn(shapes: impl IntoIterator<Item = Shape>) -> Gltf {
    let mut file = file_of(&Vec::from_iter(
        shapes.into_iter().map(|shape| ("Part", shape)),
    ));
    file.marker("spawn", [0.0; 3], 0.0);
    file
}

#[track_caller]
fn audit(file: &Gltf, options: &str, expected: [f64; 3]) -> Value {
    let report = TestDir::with_level(file)
        .run(&format!("audit level.glb --json {options}"))
        .json();
    for (name, expected) in ["reachable_m2", "trapped_m2", "unreachable_m2"]
        .into_iter()
        .zip(expected)
    {
        assert!(
            (report[name].as_f64().unwrap() - expected).abs() <= 0.1 * expected,
            "{name} should be {expected}: {report}"
        );
    }
    report
}

#[test]
fn islands_are_reachable_only_within_throwing_range() {
    let mut file = with_spawn([
        slab([-5.0, 5.0], 0.0),
        slab([15.6, 18.7], 0.0),
        slab([-22.0, -17.0], 0.0),
    ]);
    file.marker("Near-anchor", [17.0, 0.0, 0.0], 0.0);
    file.marker("Far-anchor", [-20.0, 0.0, 0.0], 0.0);
    let report = audit(&file, "", [131.0, 0.0, 50.0]);
    assert_eq!(
        [0, 1].map(|i| report["anchors"][i]["reachable"].as_bool()),
        [Some(true), Some(false)]
    );
    assert_eq!(report, audit(&file, "", [131.0, 0.0, 50.0]));
    TestDir::with_level(&file)
        .run("audit level.glb --check")
        .assert_exit(1, &["1 unreachable anchors"]);
    audit(&file, "--set arc.speed=12", [181.0, 0.0, 0.0]);
}

#[test]
fn a_sealed_room_is_unreachable_and_floor_under_a_solid_is_not_counted() {
    let walls = [
        ([2.0, 2.2], [-5.0, 5.0]),
        ([11.8, 12.0], [-5.0, 5.0]),
        ([2.2, 11.8], [-5.0, -4.8]),
        ([2.2, 11.8], [4.8, 5.0]),
    ];
    let room = walls
        .into_iter()
        .map(|(x, z)| Shape::block(x, [0.0, 3.0], z))
        .chain([slab([2.0, 12.0], 3.5), slab([-8.0, 12.0], 0.0)]);
    audit(&with_spawn(room), "", [200.0, 0.0, 88.0]);
    for height in [0.2, 3.0] {
        audit(
            &with_spawn([
                slab([-8.0, 12.0], 0.0),
                Shape::block([2.0, 12.0], [0.0, height], [-5.0, 5.0]),
            ]),
            "",
            [200.0, 0.0, 0.0],
        );
    }
}

#[test]
fn a_deep_pit_is_a_trap_and_the_map_shows_it() {
    let file = with_spawn([slab([-5.0, 5.0], 0.0), slab([5.0, 11.0], -9.0)]);
    for options in ["", "--set teleport.max_drop=1"] {
        let report = audit(&file, options, [160.0, 60.0, 0.0]);
        assert!(
            report["traps"].as_array().unwrap().len() == 1
                && json_point(&report["traps"][0]["at"]).y == -9.0
                && report["traps"][0]["node"] == "Part"
        );
    }
    let folder = TestDir::with_level(&file);
    folder
        .run("audit level.glb --check --map map.png")
        .assert_exit(1, &["1 traps"]);
    assert_eq!(
        folder
            .run("audit level.glb --check --set audit.min_trap_m2=70")
            .status,
        0
    );
    let map = image::open(folder.path("map.png")).unwrap().into_rgb8();
    let area = |colour| count_pixels(&map, [0.0, 1.0], [0.15, 1.0], |pixel| pixel == colour) as f32;
    assert!((area([205, 40, 30]) / area([64, 190, 150]) - 0.6).abs() < 0.06);
    audit(
        &with_spawn([slab([-5.0, 5.0], 0.0), slab([5.0, 11.0], -5.0)]),
        "",
        [160.0, 0.0, 0.0],
    );
}

#[test]
fn a_crevice_that_can_be_fallen_into_is_a_trap() {
    let parts = || crevice().into_iter().map(|(_, shape)| shape);
    let report = audit(&with_spawn(parts()), "", [120.0, 0.0, 0.0]);
    let [trap] = &report["traps"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    let at = json_point(&trap["at"]);
    assert!(
        trap["wedged"] == true
            && trap["node"] == "Part"
            && (at.x - 3.0).abs() < 0.01
            && at.y < -8.0,
        "{trap}"
    );
    let folder = TestDir::with_level(&with_spawn(parts()));
    let output = folder.run("audit level.glb --check --map map.png");
    assert!(output.status == 1 && output.stdout.contains("wedges"));
    let map = image::open(folder.path("map.png")).unwrap().into_rgb8();
    assert!(
        count_pixels(&map, [0.0, 1.0], [0.15, 1.0], |pixel| pixel
            == [205, 40, 30])
            > 1000
    );

    let far_off = parts().map(|shape| shape.translated(40.0, 0.0, 0.0));
    let file = with_spawn(far_off.chain([slab([-5.0, 5.0], 0.0)]));
    assert_eq!(
        audit(&file, "", [100.0, 0.0, 120.0])["traps"],
        serde_json::json!([])
    );
}

#[test]
fn small_wedges_are_counted_in_one_line() {
    let narrowed = |z: f32| {
        let place =
            Affine3A::from_translation(Vec3::Z * z) * Affine3A::from_scale(vec3(1.0, 1.0, 0.1));
        crevice()
            .into_iter()
            .map(move |(_, shape)| shape.transformed(place))
    };
    let folder = TestDir::with_level(&with_spawn([-3.0, 0.0, 3.0].into_iter().flat_map(narrowed)));
    let report = folder.run("audit level.glb --json").json();
    assert_eq!(report["traps"].as_array().unwrap().len(), 3, "{report}");
    let text = folder.run("audit level.glb").stdout;
    assert!(
        text.contains("wedges under 1 m²: 3") && !text.contains("trap of"),
        "{text}"
    );
    let strict = folder.run("audit level.glb --set audit.min_trap_m2=0");
    assert_eq!(strict.stdout.matches("trap of").count(), 3);
}

#[test]
fn stairs_and_gratings_are_walked_and_the_radius_is_reported() {
    audit(
        &with_spawn([slab([-5.0, 2.0], 0.0), stairs()]),
        "--set arc.speed=0",
        [140.0, 0.0, 0.0],
    );
    audit(
        &with_spawn([slab([-5.0, 2.0], 0.0), grating(0.0), slab([5.02, 9.0], 0.0)]),
        "--set arc.speed=0",
        [140.0, 0.0, 0.0],
    );
    let plain = with_spawn([Shape::block([-2e3, 2e3], [-1.0, 0.0], [-2e3, 2e3])]);
    assert_eq!(
        audit(&plain, "--set audit.radius=10", [314.0, 0.0, 0.0])["stopped_at_radius"],
        true
    );
    TestDir::with_level(&plain)
        .run("audit level.glb --set audit.radius=10")
        .assert_exit(0, &["stopped at audit.radius"]);
}

#[test]
fn a_throw_from_high_up_reaches_an_open_terrace_but_not_a_sealed_room() {
    let terrace = slab([9.0, 13.0], -30.0);
    let walls = [[-5.0, -4.8], [4.8, 5.0]].into_iter().flat_map(|z| {
        let x = z.map(|z| -11.0 + 0.4 * z);
        [
            Shape::block([-13.0, -9.0], [-30.0, -27.0], z),
            Shape::block(x, [-30.0, -27.0], [-5.0, 5.0]),
        ]
    });
    let hut = [slab([-13.0, -9.0], -30.0), slab([-13.0, -9.0], -27.0)];
    let shapes = [slab([-2.0, 2.0], 0.0), terrace].into_iter().chain(hut);
    audit(&with_spawn(shapes.chain(walls)), "", [120.0, 80.0, 31.0]);
}

#[test]
fn a_ledge_that_only_one_place_can_throw_at_is_reached() {
    for shift in [0.0, 0.7, 1.3] {
        // A roofed corridor in a field, with a landing, a pit and then the ledge.
        let corridor = [
            Shape::block([-4.0, 0.0], [0.0, 2.0], [-1.2, 1.2]),
            Shape::block([4.0, 7.0], [0.0, 3.0], [-1.2, 1.2]),
            Shape::block([-2.0, 7.0], [0.0, 5.5], [-1.4, -1.2]),
            Shape::block([-4.0, 7.0], [0.0, 5.5], [1.2, 1.4]),
            Shape::block([7.0, 7.2], [0.0, 5.5], [-1.4, 1.4]),
            Shape::block([-4.2, -4.0], [0.0, 5.5], [-1.4, 1.4]),
            Shape::block([-4.0, 7.2], [5.5, 5.7], [-1.4, 1.4]),
        ];
        let field = Shape::block([-15.0, 15.0], [-1.0, 0.0], [-12.0, 12.0]);
        let parts = corridor.map(|it| it.translated(shift, 0.0, 4.0 + shift));
        let mut file = with_spawn(parts.into_iter().chain([field]));
        file.marker("Ledge-anchor", [5.5 + shift, 3.0, 4.0 + shift], 0.0);
        let report = TestDir::with_level(&file)
            .run("audit level.glb --json --check")
            .json();
        assert_eq!(report["trapped_m2"], 0.0, "{report}");
    }
}
