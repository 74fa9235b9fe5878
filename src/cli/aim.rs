//! `arcstep aim`: one throw a line in, one verdict a line out.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

use crate::Judge;
use crate::frontend::lines::Lines;
use crate::frontend::setup::Setup;
use crate::frontend::terminal::{print_json, warn};
use crate::world::World;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Throw {
    from: Vec3,
    velocity: Vec3,
    head: Option<Vec3>,
}

#[derive(Serialize)]
struct Hit<'a> {
    point: Vec3,
    normal: Vec3,
    t: f32,
    node: &'a str,
}

#[derive(Serialize)]
struct Answer<'a> {
    hit: Option<Hit<'a>>,
    landing: Option<Vec3>,
    refused: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    facing: Option<f32>,
}

fn read_throw(lines: &mut Lines<impl std::io::Read>) -> Result<Option<Throw>> {
    let Some(line) = lines.next_line()? else { return Ok(None) };
    let throw: Throw = line.parse(r#"{"from": [0, 1.2, 0], "velocity": [8, 0, 0]}"#)?;
    match [("from", Some(throw.from)), ("velocity", Some(throw.velocity)), ("head", throw.head)]
        .iter()
        .find(|f| f.1.is_some_and(|v| !v.is_finite()))
    {
        Some((name, _)) => {
            Err(Error::input(format!("line {}: {name} is not finite", line.number), "use numbers below 1e38"))
        }
        None => Ok(Some(throw)),
    }
}

pub fn run(setup: &Setup) -> Result<()> {
    let level = setup.open_with_progress()?;
    let judge = Judge::new(World::new(&level), setup.settings.clone())?;
    warn(level.warnings().iter().chain(&crate::frontend::setup::complaints(&judge)));
    let mut lines = Lines::new(std::io::stdin().lock());
    while let Some(throw) = read_throw(&mut lines).map_err(|error| error.at("standard input"))? {
        let verdict = judge.throw(throw.from, throw.velocity, throw.head.unwrap_or(throw.from));
        print_json(&Answer {
            hit: verdict.hit.map(|hit| Hit {
                point: hit.point,
                normal: hit.normal,
                t: hit.t,
                node: judge.world().node_name(hit.node),
            }),
            landing: verdict.outcome.ok().map(|landing| landing.feet),
            refused: verdict.outcome.err().map(|refusal| refusal.name()),
            facing: verdict.outcome.ok().and_then(|landing| landing.facing).map(f32::to_degrees),
        })?;
    }
    Ok(())
}
