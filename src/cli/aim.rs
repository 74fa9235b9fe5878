//! `arcstep aim`: reads one throw from each line of input, and prints one verdict for each.

use std::io::Read;

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::level::FilePoint;
use crate::record::Lines;
use crate::streaming::{Setup, markup_warnings};
use crate::teleport::Verdict;
use crate::terminal::{print_json, reader_has_gone, warn_of_all};
use crate::world::World;

const EXAMPLE: &str = r#"{"from": [0, 1.2, 0], "velocity": [8, 0, 0]}"#;

/// The tallest body that a throw may give, in metres. The setting `body.height` has the same limit.
const TALLEST: f32 = 10.0;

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
struct HitAnswer<'a> {
    point: FilePoint,
    normal: Vec3,
    t: f32,
    node: &'a str,
}

/// One line of output.
#[derive(Serialize)]
struct Answer<'a> {
    hit: Option<HitAnswer<'a>>,
    landing: Option<FilePoint>,
    refused: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    facing: Option<f32>,
}

impl<'a> Answer<'a> {
    fn of(verdict: &Verdict, world: &'a World) -> Self {
        let landing = verdict.outcome.ok();
        Self {
            hit: verdict.hit.map(|hit| HitAnswer {
                point: world.in_file(hit.point),
                normal: hit.normal,
                t: hit.t,
                node: world.node_name(hit.node),
            }),
            landing: landing.map(|landing| world.in_file(landing.feet)),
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
        && !(height > 0.0 && height <= TALLEST)
    {
        return Err(line.error(Error::input(
            format!("height can't be {height}"),
            format!("use metres above 0, and at most {TALLEST}"),
        )));
    }
    Ok(Some(throw))
}

pub fn run(setup: &Setup) -> Result<()> {
    let level = setup.open_with_progress()?;
    let judge = setup.judge(&level);
    warn_of_all(level.warnings());
    warn_of_all(&markup_warnings(&judge));
    let mut lines = Lines::new(std::io::stdin().lock());
    while !reader_has_gone() {
        let next = read_throw(&mut lines).map_err(|error| error.at("standard input"))?;
        let Some(throw) = next else { break };
        let to_world = |point: DVec3| (point - level.origin()).as_vec3();
        let head = to_world(throw.head.unwrap_or(throw.from));
        let mut thrower =
            judge.thrower_at(head, throw.height.unwrap_or(setup.settings.body.height));
        thrower.through = throw.through;
        let verdict = judge.throw_patiently(thrower, to_world(throw.from), throw.velocity);
        print_json(&Answer::of(&verdict, judge.world()))?;
    }
    Ok(())
}
