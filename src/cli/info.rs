//! `arcstep info`: what a level holds.

use std::fmt;

use glam::Vec3;
use serde::Serialize;

use crate::error::Result;
use crate::level::Place;
use crate::session::{Floorless, Prepared, Setup};
use crate::terminal::{print, print_json, show_point};

#[derive(Serialize)]
struct PlaceInfo {
    feet: Vec3,
    yaw: f32,
}

impl From<Place> for PlaceInfo {
    fn from(Place { feet, yaw }: Place) -> Self {
        Self {
            feet,
            yaw: yaw.to_degrees(),
        }
    }
}

impl fmt::Display for PlaceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, facing {:.0}", show_point(self.feet), self.yaw)
    }
}

#[derive(Serialize)]
struct AnchorInfo<'a> {
    name: &'a str,
    #[serde(flatten)]
    place: PlaceInfo,
}

#[derive(Default, Serialize)]
struct BoundsInfo {
    min: Vec3,
    max: Vec3,
}

#[derive(Serialize)]
struct Info<'a> {
    triangles: u64,
    bounds: BoundsInfo,
    spawn: Option<PlaceInfo>,
    anchors: Vec<AnchorInfo<'a>>,
    layers: &'a [String],
    warnings: &'a [String],
}

impl<'a> Info<'a> {
    fn of(
        Prepared {
            level,
            judge,
            start,
            warnings,
        }: &'a Prepared,
    ) -> Self {
        let bounds = level.bounds();
        let anchors = judge.anchors().iter().map(|anchor| AnchorInfo {
            name: &anchor.name,
            place: anchor.place.into(),
        });
        Self {
            triangles: level.triangle_count(),
            bounds: if bounds.is_empty() {
                BoundsInfo::default()
            } else {
                BoundsInfo {
                    min: bounds.min,
                    max: bounds.max,
                }
            },
            spawn: start.map(PlaceInfo::from),
            anchors: anchors.collect(),
            layers: &level.layers,
            warnings,
        }
    }

    fn print(&self) -> Result<()> {
        print(format_args!("triangles  {}", self.triangles))?;
        print(format_args!(
            "bounds     {} to {}",
            show_point(self.bounds.min),
            show_point(self.bounds.max)
        ))?;
        match &self.spawn {
            Some(spawn) => print(format_args!("spawn      {spawn}"))?,
            None => print("spawn      nowhere to stand")?,
        }
        print(format_args!("layers     {}", self.layers.join(", ")))?;
        for AnchorInfo { name, place } in &self.anchors {
            print(format_args!("anchor     {name} at {place}"))?;
        }
        for warning in self.warnings {
            print(format_args!("warning    {warning}"))?;
        }
        Ok(())
    }
}

pub fn run(setup: &Setup, json: bool) -> Result<()> {
    let prepared = setup.prepare(setup.open_with_progress()?, Floorless::Leave);
    let info = Info::of(&prepared);
    if json {
        print_json(&info)
    } else {
        info.print()
    }
}
