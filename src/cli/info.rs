//! `arcstep info`: what a level holds.

use std::collections::HashSet;
use std::fmt;

use serde::Serialize;

use crate::error::Result;
use crate::level::{FilePoint, Level, Place, Room, is_door_name};
use crate::streaming::{IfFloorless, Prepared, Setup};
use crate::teleport::Anchor;
use crate::terminal::{print, print_json};
use crate::world::World;

#[derive(Serialize)]
struct PlaceInfo {
    feet: FilePoint,
    yaw: f32,
}

impl PlaceInfo {
    fn new(Place { feet, yaw }: Place, world: &World) -> Self {
        Self {
            feet: world.file_point(feet),
            yaw: yaw.to_degrees(),
        }
    }
}

impl fmt::Display for PlaceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, facing {:.0}", self.feet, self.yaw)
    }
}

#[derive(Serialize)]
struct AnchorInfo<'a> {
    name: &'a str,
    #[serde(flatten)]
    place: PlaceInfo,
}

#[derive(Serialize)]
struct DoorInfo<'a> {
    name: &'a str,
    at: FilePoint,
}

#[derive(Serialize)]
struct RoomInfo<'a> {
    name: &'a str,
    storey: Option<&'a str>,
    /// The room's viewpoint, or the middle of its floor if nobody can stand in it.
    feet: FilePoint,
}

#[derive(Serialize)]
struct StoreyInfo<'a> {
    name: &'a str,
    y: f64,
}

/// A node that is named like a door, and is none.
#[derive(Serialize)]
struct NotDoorInfo<'a> {
    name: &'a str,
    why: &'a str,
}

fn not_doors<'a>(level: &'a Level, world: &World) -> Vec<NotDoorInfo<'a>> {
    let turned_down = world
        .rejected_doors
        .iter()
        .map(|&(node, why)| (node.0, why));
    let turned_down =
        turned_down.filter(|&(node, _)| is_door_name(&level.nodes[node as usize].name));
    // A node that is a door in its copies, or as a part of another, has no need of a reason.
    let is_door = |(node, _): &(u32, _)| world.is_door_part(*node);
    let doors = HashSet::<_>::from_iter(
        (0..)
            .zip(&level.nodes)
            .filter(is_door)
            .map(|(_, node)| node.source),
    );
    let all = level.not_doors.iter().copied().chain(turned_down);
    all.map(|(node, why)| (&level.nodes[node as usize], why))
        .filter(|(node, _)| !doors.contains(&node.source))
        .map(|(node, why)| NotDoorInfo {
            name: &node.name,
            why,
        })
        .collect()
}

#[derive(Serialize)]
struct LeftOutInfo<'a> {
    name: &'a str,
    why: &'a str,
}

#[derive(Serialize)]
struct LooseInfo<'a> {
    name: &'a str,
}

#[derive(Default, Serialize)]
struct BoundsInfo {
    min: FilePoint,
    max: FilePoint,
}

#[derive(Serialize)]
struct LevelInfo<'a> {
    triangles: u64,
    bounds: BoundsInfo,
    spawn: Option<PlaceInfo>,
    anchors: Vec<AnchorInfo<'a>>,
    viewpoints: Vec<AnchorInfo<'a>>,
    storeys: Vec<StoreyInfo<'a>>,
    rooms: Vec<RoomInfo<'a>>,
    doors: Vec<DoorInfo<'a>>,
    loose: Vec<LooseInfo<'a>>,
    left_out: Vec<LeftOutInfo<'a>>,
    not_doors: Vec<NotDoorInfo<'a>>,
    layers: &'a [String],
    warnings: Vec<&'a String>,
}

impl<'a> LevelInfo<'a> {
    fn new(prepared: &'a Prepared) -> Self {
        let Prepared {
            level,
            bounds,
            judge,
            start,
            warnings,
            ..
        } = prepared;
        let world = judge.world();
        let anchor_info = |anchor: &'a Anchor| AnchorInfo {
            name: &anchor.name,
            place: PlaceInfo::new(anchor.place, world),
        };
        let room_info = |(room, viewpoint): (&'a Room, &Option<Anchor>)| RoomInfo {
            name: &room.name,
            storey: room.storey.map(|storey| &*level.storeys[storey].name),
            feet: world.file_point(
                viewpoint
                    .as_ref()
                    .map_or(room.places[0], |it| it.place)
                    .feet,
            ),
        };
        Self {
            storeys: Vec::from_iter(level.storeys.iter().map(|storey| StoreyInfo {
                name: &storey.name,
                // To the millimetre, since the digits past it are the noise of an f32.
                y: ((level.origin.y + f64::from(storey.y)) * 1000.0).round() / 1000.0 + 0.0,
            })),
            rooms: Vec::from_iter(
                level
                    .rooms
                    .iter()
                    .zip(judge.room_viewpoints())
                    .map(room_info),
            ),
            triangles: level.triangle_count(),
            bounds: if bounds.is_empty() {
                BoundsInfo::default()
            } else {
                BoundsInfo {
                    min: world.file_point(bounds.min),
                    max: world.file_point(bounds.max),
                }
            },
            spawn: start.map(|start| PlaceInfo::new(start, world)),
            anchors: judge.anchors().iter().map(anchor_info).collect(),
            viewpoints: judge.viewpoints().map(anchor_info).collect(),
            doors: world
                .accepted_doors()
                .map(|door| DoorInfo {
                    name: &level.nodes[door.node as usize].name,
                    at: world.file_point(door.shape.centre),
                })
                .collect(),
            loose: Vec::from_iter(level.physics.bodies.iter().map(|it| LooseInfo {
                name: &level.nodes[it.node as usize].name,
            })),
            left_out: Vec::from_iter(level.left_out.iter().map(|it| LeftOutInfo {
                name: &level.nodes[it.node as usize].name,
                why: it.why,
            })),
            not_doors: not_doors(level, world),
            layers: &level.layers,
            warnings: warnings.iter().chain(&level.ignored_features).collect(),
        }
    }

    fn print(&self) -> Result<()> {
        print(format_args!("triangles  {}", self.triangles))?;
        print(format_args!(
            "bounds     {} to {}",
            self.bounds.min, self.bounds.max
        ))?;
        match &self.spawn {
            Some(spawn) => print(format_args!("spawn      {spawn}"))?,
            None => print("spawn      nowhere to stand")?,
        }
        print(format_args!("layers     {}", self.layers.join(", ")))?;
        for AnchorInfo { name, place } in &self.anchors {
            print(format_args!("anchor     {name} at {place}"))?;
        }
        for AnchorInfo { name, place } in &self.viewpoints {
            print(format_args!("viewpoint  {name} at {place}"))?;
        }
        for StoreyInfo { name, y } in &self.storeys {
            print(format_args!("storey     {name} at {y:.2}"))?;
        }
        for RoomInfo { name, storey, feet } in &self.rooms {
            let storey = storey.map(|it| format!(", in {it}")).unwrap_or_default();
            print(format_args!("room       {name} at {feet}{storey}"))?;
        }
        for DoorInfo { name, at } in &self.doors {
            print(format_args!("door       {name} at {at}"))?;
        }
        for NotDoorInfo { name, why } in &self.not_doors {
            print(format_args!("no door    {name}: {why}"))?;
        }
        for LooseInfo { name } in &self.loose {
            print(format_args!("loose      {name}"))?;
        }
        for LeftOutInfo { name, why } in &self.left_out {
            print(format_args!("left out   {name}: {why}"))?;
        }
        for warning in &self.warnings {
            print(format_args!("warning    {warning}"))?;
        }
        Ok(())
    }
}

pub fn run(setup: &Setup, json: bool) -> Result<()> {
    let prepared = setup.prepare(setup.open_with_progress()?, IfFloorless::AddGround);
    let info = LevelInfo::new(&prepared);
    if json {
        print_json(&info)
    } else {
        info.print()
    }
}
