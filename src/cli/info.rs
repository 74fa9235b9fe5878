//! `arcstep info`: what a level holds.

use glam::Vec3;
use serde::Serialize;

use crate::error::Result;
use crate::frontend::setup::{Floorless, Setup};
use crate::frontend::terminal::{print, print_json, show_point};

#[derive(Serialize)]
struct Place<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    feet: Vec3,
    yaw: f32,
}

#[derive(Serialize)]
struct Bounds {
    min: Vec3,
    max: Vec3,
}

#[derive(Serialize)]
struct Info<'a> {
    triangles: u64,
    bounds: Bounds,
    spawn: Option<Place<'a>>,
    anchors: Vec<Place<'a>>,
    layers: &'a [String],
    warnings: &'a [String],
}

pub fn run(setup: &Setup, json: bool) -> Result<()> {
    let stage = setup.prepare(setup.open_with_progress()?, Floorless::Leave)?;
    let place = |name, at: crate::Place| Place { name, feet: at.feet, yaw: at.yaw.to_degrees() };
    let bounds = Some(stage.level.bounds()).filter(|bounds| !bounds.is_empty());
    let info = Info {
        triangles: stage.level.triangle_count(),
        bounds: bounds
            .map_or(Bounds { min: Vec3::ZERO, max: Vec3::ZERO }, |bounds| Bounds { min: bounds.min, max: bounds.max }),
        spawn: stage.start.map(|start| place(None, start)),
        anchors: stage.judge.anchors().iter().map(|anchor| place(Some(&anchor.name), anchor.place)).collect(),
        layers: &stage.level.layers,
        warnings: &stage.warnings,
    };
    if json {
        return print_json(&info);
    }
    let show = |place: &Place| format!("{}, facing {:.0}", show_point(place.feet), place.yaw);
    print(format_args!("triangles  {}", info.triangles))?;
    print(format_args!("bounds     {} to {}", show_point(info.bounds.min), show_point(info.bounds.max)))?;
    print(format_args!("spawn      {}", info.spawn.as_ref().map_or("nowhere to stand".into(), show)))?;
    print(format_args!("layers     {}", info.layers.join(", ")))?;
    info.anchors.iter().try_for_each(|anchor| {
        print(format_args!("anchor     {} at {}", anchor.name.unwrap_or_default(), show(anchor)))
    })?;
    info.warnings.iter().try_for_each(|warning| print(format_args!("warning    {warning}")))
}
