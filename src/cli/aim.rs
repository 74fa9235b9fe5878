//! `arcstep aim`: reads one throw from each line of input, and prints one verdict for each.

use std::io::Read;

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::level::FilePoint;
use crate::record::Lines;
use crate::streaming::{Setup, markup_warnings};
use crate::teleport::Verdict;
use crate::terminal::{is_stdout_closed, print_json, warn_all};
use crate::world::World;

const EXAMPLE: &str = r#"{"from": [0, 1.2, 0], "velocity": [8, 0, 0]}"#;

/// The tallest body that a throw may give, in metres. The setting `body.height` has the same limit.
const MAX_BODY_HEIGHT: f32 = 10.0;

/// One line of input.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Throw {
    from: DVec3,
    velocity: Vec3,
    head: Option<DVec3>,
    /// The body's height, in metres.
    height: Option<f32>,
    #[serde(default)]
    through: bool,
}

#[derive(Serialize)]
struct HitReport<'a> {
    point: FilePoint,
    normal: Vec3,
    t: f32,
    node: &'a str,
}

/// One line of output.
#[derive(Serialize)]
struct ThrowReport<'a> {
    hit: Option<HitReport<'a>>,
    landing: Option<FilePoint>,
    refused: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    facing: Option<f32>,
}

impl<'a> ThrowReport<'a> {
    fn new(verdict: &Verdict, world: &'a World) -> Self {
        let landing = verdict.outcome.ok();
        Self {
            hit: verdict.hit.map(|hit| HitReport {
                point: world.file_point(hit.point),
                normal: hit.normal,
                t: hit.t,
                node: world.node_name(hit.node),
            }),
            landing: landing.map(|landing| world.file_point(landing.feet)),
            refused: verdict.outcome.err().map(|refusal| refusal.name()),
            facing: landing
                .and_then(|landing| landing.facing)
                .map(f32::to_degrees),
        }
    }
}

fn read_throw(lines: &mut Lines<impl Read>) -> Result<Option<Throw>> {
    let Some(line) = lines.next_line()? else {
        return Ok(None);
    };
    let throw: Throw = line.parse(EXAMPLE)?;
    for (name, vector) in [
        ("from", throw.from.as_vec3()),
        ("velocity", throw.velocity),
        ("head", throw.head.unwrap_or_default().as_vec3()),
    ] {
        if !vector.is_finite() {
            return Err(line.error(Error::input(
                format!("{name} is not finite"),
                "use numbers below 1e38",
            )));
        }
    }
    if let Some(height) = throw.height
        && !(height > 0.0 && height <= MAX_BODY_HEIGHT)
    {
        return Err(line.error(Error::input(
            format!("height can't be {height}"),
            format!("use metres above 0, and at most {MAX_BODY_HEIGHT}"),
        )));
    }
    Ok(Some(throw))
}

pub fn run(setup: &Setup) -> Result<()> {
    let mut level = setup.open_with_progress()?;
    let judge = setup.judge(&mut level);
    warn_all(level.warnings());
    warn_all(&markup_warnings(&judge));
    let mut lines = Lines::new(std::io::stdin().lock());
    while !is_stdout_closed() {
        let next = read_throw(&mut lines).map_err(|error| error.at("standard input"))?;
        let Some(throw) = next else { break };
        let to_world = |point: DVec3| (point - level.origin()).as_vec3();
        let head = to_world(throw.head.unwrap_or(throw.from));
        let mut thrower =
            judge.thrower_at(head, throw.height.unwrap_or(setup.settings.body.height));
        thrower.through = throw.through;
        let verdict = judge.throw_blocking(thrower, to_world(throw.from), throw.velocity);
        print_json(&ThrowReport::new(&verdict, judge.world()))?;
    }
    Ok(())
}
