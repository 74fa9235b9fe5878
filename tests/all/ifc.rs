//! IFC files: what they mean, how they are saved, and how they are damaged.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::support::assert_near;
use crate::support::ifc::{Ifc, tower};
use crate::support::lighting::{colour_at, screenshot_in};
use crate::support::program::{TestDir, json_point, names};

fn folder_with(bytes: impl AsRef<[u8]>) -> TestDir {
    let folder = TestDir::new();
    folder.write("house.ifc", bytes);
    folder
}

fn info(bytes: impl AsRef<[u8]>, options: &str) -> Value {
    folder_with(bytes)
        .run(&format!("info house.ifc --json {options}"))
        .json()
}

pub fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        archive
            .start_file(name, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn each_schema_and_unit_gives_the_same_rooms_storeys_and_doors() {
    for (schema, in_millimetres, site) in [
        ("IFC2X3", false, [0.0; 3]),
        ("IFC4", true, [10.0, 20.0, 5.0]),
        ("IFC4X3_ADD2", false, [500_000.25, 5_400_000.5, 300.0]),
    ] {
        let mut file = Ifc::new(schema, in_millimetres, site);
        for (name, elevation) in [("Top", 3.0), ("Ladder deck-nocol", 0.0)] {
            file.storey(name, elevation);
            file.two_rooms();
            file.slab();
        }
        let info = info(file.text(), "");
        let local = |point: &Value| {
            let [x, y, z]: [f64; 3] = serde_json::from_value(point.clone()).unwrap();
            [x - site[0], y - site[2], z + site[1]].map(|it| it as f32)
        };
        assert_eq!(info["warnings"], json!([]), "{schema}");
        assert_near(local(&info["bounds"]["min"]), (-0.2, -0.2, -4.2), 2e-3);
        assert_near(local(&info["bounds"]["max"]), (8.2, 5.8, 0.2), 2e-3);
        assert_eq!(
            info["storeys"],
            json!([{"name": "Ladder deck-nocol", "y": site[2]}, {"name": "Top", "y": site[2] + 3.0}])
        );
        assert_eq!(names(&info["doors"]), ["Wall type 3"; 2]);
        assert_eq!(
            names(&info["rooms"]),
            ["1 Hall", "2 Küche", "1 Hall", "2 Küche"]
        );
        assert_eq!(names(&info["viewpoints"]), names(&info["rooms"]));
        assert_eq!(info["rooms"][2]["storey"], "Top");
        assert_near(local(&info["rooms"][2]["feet"]), (1.95, 3.0, -2.0), 0.01);
        // The middle of the kitchen has the island on it.
        let [x, y, z] = local(&info["rooms"][1]["feet"]);
        assert!(
            y.abs() < 1e-3 && (0.7..1.7).contains(&(x - 6.0).abs().max((z + 2.0).abs())),
            "{x} {y} {z}"
        );
    }
}

#[test]
fn the_arc_goes_through_a_door_and_its_spaces_but_not_through_a_window() {
    let folder = folder_with(tower(1).text());
    let throw = |from: [f64; 3]| {
        let throw = json!({"from": from, "velocity": [3, 0, 0]});
        folder
            .run_with_stdin("aim house.ifc", throw.to_string())
            .json()
    };
    assert_near(
        json_point(&throw([3.3, 1.2, -2.0])["landing"]),
        (4.784, 0.0, -2.0),
        0.01,
    );
    assert_eq!(throw([7.3, 1.2, -2.0])["hit"]["node"], "Garden door");
}

#[test]
fn a_mark_can_name_a_class_a_global_id_or_a_storey_and_properties_are_no_marks() {
    let mut file = tower(1);
    file.storey("Loft", 3.0);
    let slab = file.slab();
    let layer = file.add("IFCPROPERTYSINGLEVALUE('Layer',$,IFCLABEL('A-FLOR'),$)".into());
    let nocol = file.add("IFCPROPERTYSINGLEVALUE('nocol',$,IFCBOOLEAN(.T.),$)".into());
    let set = file.rooted("IFCPROPERTYSET", &format!("'Pset',$,(#{layer},#{nocol})"));
    file.rooted(
        "IFCRELDEFINESBYPROPERTIES",
        &format!("$,$,(#{slab}),#{set}"),
    );
    assert_eq!(info(file.text(), "")["layers"], json!(["default"]));

    let folder = folder_with(file.text());
    let drop = |mark: &str| folder.drop_at(&format!("house.ifc {mark}"), [2.0, 4.0, -2.0]);
    assert_eq!(json_point(&drop("")["landing"]).y, 3.0);
    assert_eq!(drop("--mark IfcSlab=noteleport")["refused"], "forbidden");
    for mark in [
        format!("--mark {slab:022}=nocol"),
        "--mark Loft=noimp".into(),
    ] {
        assert!(
            json_point(&drop(&mark)["hit"]["point"]).y.abs() < 1e-4,
            "{mark}"
        );
    }
}

#[test]
fn a_storey_with_no_slab_gets_a_floor_that_spans_its_doorways_and_leaves_the_stair_open() {
    let mut file = tower(1);
    let treads = Vec::from_iter((0..14).map(f64::from).map(|step| {
        file.solid([
            [0.2 + 0.25 * step, 0.45 + 0.25 * step],
            [0.0, 0.9],
            [0.0, 0.2 * (step + 1.0)],
        ])
    }));
    file.element_of("IFCSTAIR", "Stair", &treads);
    file.storey("Upper", 3.0);
    file.two_rooms();
    let folder = folder_with(file.text());
    for (x, z, node) in [
        (2.0, -3.0, "floor of Upper"),
        (4.05, -2.0, "floor of Upper"),
        (7.5, -0.5, "floor of Upper"),
        (2.55, -0.45, "Stair"),
        (1.05, -0.45, "Stair"),
    ] {
        assert_eq!(
            folder.drop_at("house.ifc", [x, 4.0, z])["hit"]["node"],
            node,
            "{x} {z}"
        );
    }
    let info = folder.run("info house.ifc --json").json();
    assert_eq!(
        info["warnings"],
        json!(["no slab is under `Upper`, so a floor was made of its spaces"])
    );
}

#[test]
fn a_shaft_in_a_storey_that_has_a_slab_stays_open() {
    let mut file = tower(1);
    file.space("3", "Shaft", [[10.0, 12.0], [0.0, 2.0], [0.0, 2.8]]);
    let folder = folder_with(file.text());
    assert_eq!(
        folder.drop_at("house.ifc", [11.0, 1.0, -1.0])["refused"],
        "no_hit"
    );
    let info = folder.run("info house.ifc --json").json();
    assert_eq!(
        [
            names(&info["rooms"]).len(),
            names(&info["viewpoints"]).len()
        ],
        [3, 2]
    );
}

#[test]
fn an_element_whose_shape_fails_is_a_warning_that_names_it() {
    let mut file = tower(1);
    let nonsense = file.add("IFCEXTRUDEDAREASOLID(#99999,$,$,1.)".into());
    let column = file.element_of("IFCCOLUMN", "Lost", &[nonsense]);
    let good = file.solid([[1.0, 1.2], [1.0, 1.2], [0.0, 1.0]]);
    file.element_of("IFCBEAM", "Half", &[good, nonsense]);
    let info = info(file.text(), "");
    let [lost, half] = &info["warnings"].as_array().unwrap()[..] else {
        panic!("{}", info["warnings"])
    };
    assert!(
        lost.as_str()
            .unwrap()
            .starts_with(&format!("#{column}, the IfcColumn `Lost`")),
        "{lost}"
    );
    assert!(half.as_str().unwrap().contains("`Half`"), "{half}");
    assert_eq!(names(&info["doors"]).len(), 1);
}

#[test]
fn the_clearance_round_an_element_is_not_part_of_it() {
    let mut file = tower(1);
    let air = file.solid([[0.5, 3.5], [0.5, 3.5], [0.0, 2.0]]);
    let clearance = file.add(format!(
        "IFCSHAPEREPRESENTATION(#5,'Clearance','SweptSolid',(#{air}))"
    ));
    let desk = file.element("IFCFURNITURE", "Desk", [[1.5, 2.5], [1.5, 2.5], [0.0, 0.7]]);
    let mut text = file.text();
    let (shape, list) = (
        text.rfind("IFCPRODUCTDEFINITIONSHAPE").unwrap(),
        "IFCPRODUCTDEFINITIONSHAPE($,$,(",
    );
    text.insert_str(shape + list.len(), &format!("#{clearance},"));
    let hit = &folder_with(&text).drop_at("house.ifc", [2.0, 2.5, -2.0])["hit"];
    assert_near(json_point(&hit["point"]), (2.0, 0.7, -2.0), 1e-4);

    let without_desk = text
        .lines()
        .filter(|line| !line.starts_with(&format!("#{desk}=")));
    let warnings = &info(String::from_iter(without_desk), "")["warnings"];
    assert!(
        warnings[0]
            .as_str()
            .unwrap()
            .contains(&format!("#{desk}, which is not in the file"))
    );
}

#[test]
fn storeys_that_are_all_placed_at_the_origin_are_at_their_elevations() {
    let mut file = tower(1);
    file.storey("Upper", 0.0);
    let mut text = file.text();
    let elevation = text.rfind("0.0000").unwrap();
    text.replace_range(elevation..=elevation, "3");
    assert_eq!(
        info(text, "")["storeys"][1],
        json!({"name": "Upper", "y": 3.0})
    );
}

#[test]
fn a_file_opens_however_it_was_saved() {
    let text = tower(1).text();
    let clean = info(&text, "");
    let marked = format!("\u{feff}{text}");
    for (name, bytes) in [
        ("My House.IFC", marked.clone().into_bytes()),
        ("comment.ifc", format!("/* a note */\n{text}").into()),
        ("crlf.ifc", text.replace('\n', "\r\n").into()),
        ("one-line.ifc", text.replace('\n', "").into()),
        (
            "wrapped.ifc",
            text.replace(",#", ",\n  #")
                .replace("DATA;", "DATA;/* it's a note; */")
                .into(),
        ),
        ("raw.ifc", text.replace("\\X2\\00FC\\X0\\", "ü").into()),
        (
            "utf-16.ifc",
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        (
            "house.IFCZIP",
            zipped(&[("a/House.IFC", &marked), ("__MACOSX/a/._House.IFC", "x")]),
        ),
    ] {
        let folder = TestDir::new();
        folder.write(name, bytes);
        let output = folder.command("info --json").arg(name).output().unwrap();
        assert_eq!(
            serde_json::from_slice::<Value>(&output.stdout).ok(),
            Some(clean.clone()),
            "{name}"
        );
    }
}

#[test]
fn a_cut_or_damaged_file_or_an_unknown_schema_is_an_error_that_says_where() {
    let text = tower(1).text();
    let archive = zipped(&[("a.ifc", &text)]);
    let with_size = |size: u32| {
        let mut archive = archive.clone();
        let directory = archive
            .array_windows()
            .position(|it| it == b"PK\x01\x02")
            .unwrap();
        archive[directory + 24..][..4].copy_from_slice(&size.to_le_bytes());
        archive
    };
    for (bytes, words) in [
        (
            text.as_bytes()[..text.len() / 2].to_vec(),
            &["line ", "cut off"][..],
        ),
        (
            text.replace("'IFC4'", "'AUTOMOTIVE_DESIGN'").into(),
            &["AUTOMOTIVE_DESIGN", "IFC2X3, IFC4 or IFC4X3"],
        ),
        (
            text.replace("'West'", "'West").into(),
            &["line ", "damaged"],
        ),
        (
            text.replace("'West',", "'West',,=(").into(),
            &["line ", "damaged"],
        ),
        (
            text.replacen("=IFCWALL", "IFCWALL", 1).into(),
            &["line ", "damaged"],
        ),
        (
            text.replace("West", "\0\0\0\0").into(),
            &["line ", "damaged"],
        ),
        (
            archive[..archive.len() / 2].to_vec(),
            &["can't be unpacked"],
        ),
        (with_size(100), &["can't be unpacked"]),
        (
            zipped(&[("a.ifc", &text), ("b.ifc", &text)]),
            &["2 .ifc files"],
        ),
        (zipped(&[("a.glb", "")]), &["unpack it"]),
        (zipped(&[("a.ifc", "hello")]), &["not an IFC file"]),
        (
            b"<?xml version=\"1.0\"?><ifcXML>".to_vec(),
            &["ifcXML", ".ifc"],
        ),
    ] {
        folder_with(bytes)
            .run("info house.ifc")
            .assert_exit(2, &[&["house.ifc"], words].concat());
    }
}

#[test]
fn a_zip_that_claims_a_size_past_the_limit_is_refused_before_it_is_unpacked() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file("a.ifc", SimpleFileOptions::default().large_file(true))
        .unwrap();
    archive.write_all(&[b' '; 0x1234]).unwrap();
    let mut bytes = archive.finish().unwrap().into_inner();
    let size = bytes
        .array_windows()
        .rposition(|it| *it == 0x1234u64.to_le_bytes())
        .unwrap();
    bytes[size + 4] = 2;
    folder_with(bytes)
        .run("info house.ifc")
        .assert_exit(2, &["house.ifc", "`a.ifc`, unpacked", "4 GiB"]);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn colours_are_drawn_and_glass_is_seen_through() {
    let mut file = Ifc::new("IFC2X3", false, [0.0; 3]);
    file.storey("Ground", 0.0);
    file.element("IFCSLAB", "Slab", [[-9.0, 9.0], [-9.0, 9.0], [-0.2, 0.0]]);
    for (x, y, colour, transparency) in [
        ([-3.0, 3.0], 5.0, [0.9, 0.1, 0.1], 0.0),
        ([-2.0, -0.2], 3.0, [0.1, 0.1, 0.9], 0.0),
        ([0.2, 2.0], 3.0, [0.1, 0.1, 0.9], 0.9),
    ] {
        let solid = file.solid([x, [y, y + 0.02], [0.0, 3.0]]);
        file.paint(solid, colour, transparency);
        file.element_of("IFCPLATE", "Plate", &[solid]);
    }
    let folder = TestDir::new();
    folder.write("level.glb", file.text());
    let picture = screenshot_in(&folder, 0.0, "--set render.indirect=false");
    let [[r1, _, b1], [r2, _, b2]] = [-1.0, 1.0].map(|x| colour_at(&picture, 0.0, (x, 1.7, -3.0)));
    assert!(b1 > r1 + 50 && r2 > b2 + 30, "{r1} {b1}, {r2} {b2}");
}
