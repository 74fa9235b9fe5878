//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::level::FilePlace;
use crate::level::Up;

const EXAMPLES: &str = "\
Examples:
  arcstep                                  play the built-in level
  arcstep castle.glb --scale 0.01 --up z   play an export in centimetres with Z up
  arcstep house.ifc structure.ifc          play two files as one level
  arcstep castle.glb --mark 'Lava*=noteleport' --set arc.speed=12
  arcstep audit castle.glb --map plan.png  see where a player can get to
  arcstep replay run.jsonl castle.glb      replay what --record wrote

Exit status: 0 done, 1 --check failed, 2 bad input, 3 something missing or lost on this machine.";

/// Opens a level or a building in a VR headset, and moves you through it with a teleport arc.
#[derive(Parser)]
#[command(name = "arcstep", version, after_help = EXAMPLES, subcommand_precedence_over_arg = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub play: Play,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// Judges one throw for each line of JSON on standard input
    Aim {
        /// One or more glTF, IFC, FBX or OBJ files [default: the built-in level]
        level: Vec<PathBuf>,
    },
    /// Runs a script and prints its events
    Replay(Replay),
    /// Prints a level's triangles, bounds, spawn, anchors and warnings
    Info {
        /// One or more glTF, IFC, FBX or OBJ files [default: the built-in level]
        level: Vec<PathBuf>,
        /// Prints JSON
        #[arg(long)]
        json: bool,
    },
    /// Finds where a player can get to, and where they get stuck
    Audit(Audit),
    /// Times stereo frames along the tour, off screen
    Bench(Bench),
    /// Checks OpenXR, the headset, Vulkan, the display and sound
    Doctor {
        /// Also writes a text file to send with a question, with the log of the last session
        #[arg(long, value_name = "FILE")]
        report: Option<PathBuf>,
    },
    /// Writes the extension that opens a scene from Blender with one button
    BlenderExtension {
        #[arg(value_name = "FILE.zip")]
        file: PathBuf,
    },
    /// Prints a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Mode {
    /// A headset, else a window, else the tour
    #[default]
    Auto,
    /// A headset
    Xr,
    /// A window
    Desktop,
    /// The autopilot, without a display
    Tour,
}

#[derive(Args, Default, PartialEq)]
pub struct Play {
    /// One or more glTF, IFC, FBX or OBJ files [default: the built-in level]
    pub level: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub mode: Mode,
    /// Writes events as they happen, as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
    /// Writes a script that `arcstep replay` plays back
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Lets the autopilot play in the window until somebody takes over
    #[arg(long)]
    pub demo: bool,
    #[command(flatten)]
    pub shot: Shot,
}

#[derive(Args, Default, PartialEq)]
pub struct Shot {
    /// Saves a picture of the last frame of a tour or a replay
    #[arg(long, value_name = "PNG")]
    pub shot: Option<PathBuf>,
    /// The size of the window, or of each eye's picture [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub size: Option<[u32; 2]>,
    /// Puts both eyes in the picture, side by side
    #[arg(long)]
    pub stereo: bool,
}

impl Shot {
    pub fn size(&self) -> [u32; 2] {
        self.size.unwrap_or([1280, 720])
    }
}

#[derive(Args)]
pub struct Replay {
    /// JSON Lines, or - for standard input
    pub script: PathBuf,
    /// One or more glTF, IFC, FBX or OBJ files [default: the built-in level]
    pub level: Vec<PathBuf>,
    /// Frames a second, for lines that last `for` some seconds
    #[arg(long, value_name = "N", default_value = "90", value_parser = parse_rate)]
    #[arg(allow_hyphen_values = true)]
    pub hz: f64,
    /// Adds a `frame` event for every frame
    #[arg(long)]
    pub trace: bool,
    /// Also writes the events to a file
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
    /// Saves what the player hears, as 16-bit stereo
    #[arg(long, value_name = "FILE")]
    pub wav: Option<PathBuf>,
    #[command(flatten)]
    pub shot: Shot,
}

#[derive(Args)]
pub struct Audit {
    /// One or more glTF, IFC, FBX or OBJ files [default: the built-in level]
    pub level: Vec<PathBuf>,
    /// Prints JSON
    #[arg(long)]
    pub json: bool,
    /// Draws a plan of each storey
    #[arg(long, value_name = "PNG")]
    pub map: Option<PathBuf>,
    /// Exits with 1 if there is a trap over audit.min_trap_m2, or an anchor out of reach
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct Bench {
    /// One or more glTF, IFC, FBX or OBJ files [default: the built-in level]
    pub level: Vec<PathBuf>,
    /// Prints JSON
    #[arg(long)]
    pub json: bool,
    /// The size of each eye
    #[arg(long, value_name = "WxH", default_value = "1024x1024", value_parser = parse_size)]
    pub size: [u32; 2],
    /// How many frames to time
    #[arg(long, value_name = "N", default_value = "120")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub frames: u32,
    /// Stays at the spawn instead of taking the tour
    #[arg(long)]
    pub still: bool,
    /// Only builds the pipelines, for a driver that reports on their shaders
    #[arg(long)]
    pub pipelines: bool,
    /// Looks at the overview instead
    #[arg(long)]
    pub overview: bool,
    /// Times the frame thread through a bake, hops, a reload, the overview and a change to NEXT_LEVEL
    #[arg(long, value_name = "NEXT_LEVEL", conflicts_with_all = ["frames", "still", "pipelines", "overview", "shot"])]
    pub play: Option<PathBuf>,
    /// Saves a picture of the last frame
    #[arg(long, value_name = "PNG")]
    pub shot: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// Reads this settings file instead of the user's
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Changes a setting for this run
    #[arg(long, global = true, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Marks the nodes whose names match
    #[arg(long, global = true, value_name = "GLOB=MARK", value_parser = parse_mark)]
    #[arg(allow_hyphen_values = true)]
    pub mark: Vec<(String, String)>,
    /// Metres for each unit of the file
    #[arg(long, global = true, value_name = "N", value_parser = parse_scale)]
    #[arg(allow_hyphen_values = true)]
    pub scale: Option<f32>,
    /// The file's up axis
    #[arg(long, global = true, value_parser = up_axis_parser(), ignore_case = true)]
    pub up: Option<Up>,
    /// Where to start, after --scale and --up; YAW is in degrees
    #[arg(long, global = true, value_name = "X,Y,Z[,YAW]", value_parser = parse_spawn)]
    #[arg(allow_hyphen_values = true)]
    pub spawn: Option<FilePlace>,
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |side: &str| side.parse().ok().filter(|&side| side > 0);
    let sides = text
        .split_once(['x', 'X'])
        .and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or("write a width and a height above 0, such as 1280x720")
}

fn up_axis_parser() -> impl TypedValueParser<Value = Up> {
    PossibleValuesParser::new(["y", "z"]).map(|axis| {
        if axis.eq_ignore_ascii_case("z") {
            Up::Z
        } else {
            Up::Y
        }
    })
}

fn parse_rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|hz| (0.1..=10_000.0).contains(hz))
        .ok_or("use a number from 0.1 to 10000")
}

fn parse_scale(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|scale: &f32| scale.is_finite() && *scale > 0.0)
        .ok_or("use a finite number above 0")
}

fn parse_mark(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((glob, mark)) if !glob.is_empty() && !mark.is_empty() => {
            Ok((glob.into(), mark.trim().into()))
        }
        _ => Err("write a glob and a mark, such as 'Water*=noteleport'"),
    }
}

fn parse_spawn(text: &str) -> Result<FilePlace, &'static str> {
    let numbers: Option<Vec<f64>> = text
        .split(',')
        .map(|part| part.trim().parse().ok())
        .collect();
    let place = match numbers.as_deref() {
        Some(&[x, y, z]) => Some(FilePlace([x, y, z, 0.0])),
        Some(&[x, y, z, yaw]) => Some(FilePlace([x, y, z, yaw])),
        _ => None,
    };
    place
        .filter(FilePlace::is_finite)
        .ok_or("write three or four finite numbers, such as 2,0,-5.5,90")
}
