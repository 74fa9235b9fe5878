//! Loose things, grabbing, the inspector and marks made in play, through the real program.

mod bodies;
mod grabbing;
mod inspector;
mod live;
mod player;

use arcstep::glam::{Vec3, vec3};
use serde_json::{Value, json};

use crate::support::program::{TestDir, json_point};
use crate::support::test_level::{file_of, floor};
use crate::support::writer::{Gltf, Shape};

/// The middle of the vase of [`table_top`], where a hand takes it.
const VASE: Vec3 = vec3(-0.2, 0.9, -0.55);

fn cube(side: f32) -> Shape {
    let range = [-side / 2.0, side / 2.0];
    Shape::block(range, range, range)
}

fn add(file: &mut Gltf, name: &str, shape: &Shape, at: impl Into<Vec3>) -> usize {
    let mesh = file.mesh(shape, None);
    file.root(json!({"name": name, "mesh": mesh, "translation": at.into()}))
}

/// A floor with the spawn at the origin, so that stage space is at first the level's.
fn yard() -> Gltf {
    let mut file = file_of(&[("Floor", floor())]);
    file.marker("spawn", [0.0; 3], 0.0);
    file
}

/// A table before the player, with a vase on it that nothing marks.
fn table_top() -> Gltf {
    let mut file = yard();
    file.object(
        "Table",
        &Shape::block([-1.0, 1.0], [0.0, 0.8], [-1.2, -0.35]),
        None,
    );
    add(&mut file, "Vase", &cube(0.2), VASE);
    file
}

fn script(lines: impl IntoIterator<Item = Value>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}

fn replay(file: &Gltf, options: &str, lines: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let folder = TestDir::with_level(file);
    folder.write("script", script(lines));
    folder
        .run(&format!("replay script level.glb {options}"))
        .lines()
}

fn of_kind<'a>(events: &'a [Value], kind: &str) -> Vec<&'a Value> {
    events
        .iter()
        .filter(|event| event["event"] == kind)
        .collect()
}

/// Where a thing last came to rest.
#[track_caller]
fn rest_of(events: &[Value], node: &str) -> Vec3 {
    let rest = of_kind(events, "rest")
        .into_iter()
        .rfind(|event| event["node"] == node);
    json_point(&rest.unwrap_or_else(|| panic!("{node} never came to rest"))["at"])
}

fn wait(seconds: f32) -> Value {
    json!({"for": seconds})
}

/// Puts the right hand somewhere, and squeezes it.
fn grab_at(at: Vec3) -> Vec<Value> {
    vec![
        json!({"for": 0.1, "right": {"pos": at, "grip": 0}}),
        json!({"for": 0.1, "right": {"grip": 1}}),
    ]
}

/// Moves the right hand evenly, in this many frames.
fn sweep(from: Vec3, to: Vec3, frames: u16) -> Vec<Value> {
    let at = |frame| from.lerp(to, f32::from(frame) / f32::from(frames));
    Vec::from_iter((1..=frames).map(|frame| json!({"right": {"pos": at(frame)}})))
}

fn let_go(seconds: f32) -> Vec<Value> {
    vec![json!({"for": seconds, "right": {"grip": 0}})]
}
