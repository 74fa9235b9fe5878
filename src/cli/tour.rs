//! `--mode tour`: the autopilot, without a display.

use glam::Vec3;

use super::args::Shot;
use super::screenshot::ScreenshotCamera;
use crate::error::Result;
use crate::game::{Autopilot, Game};
use crate::player::Event;
use crate::record::{Journal, JournalFiles};
use crate::streaming::{Prepared, Setup};
use crate::terminal::{is_shutdown_requested, is_stdout_closed, print, print_message};
use crate::world::World;

pub const FRAME: f32 = 1.0 / 90.0;

/// Prints the start and each hop, and counts the hops.
#[derive(Default)]
struct HopPrinter {
    hops: u32,
    last_feet: Vec3,
}

impl HopPrinter {
    fn print_event(&mut self, event: &Event, world: &World) -> Result<()> {
        match event {
            Event::Spawn(stance) => {
                self.last_feet = stance.feet;
                print(format_args!("start at {}", world.file_point(stance.feet)))
            }
            Event::Teleport(stance) => {
                let displacement = stance.feet - self.last_feet;
                self.last_feet = stance.feet;
                self.hops += 1;
                let to = world.file_point(stance.feet);
                print(format_args!(
                    "hop {} to {to}: {:.1} m, {:+.1} m in height",
                    self.hops,
                    displacement.length(),
                    displacement.y
                ))
            }
            _ => Ok(()),
        }
    }
}

/// Steps the game under the autopilot until the tour is complete, stuck or cancelled.
fn run_autopilot(setup: &Setup, game: &mut Game, journal: &mut Journal) -> Result<()> {
    let mut autopilot = Autopilot::default();
    let mut printer = HopPrinter::default();
    loop {
        let hops = printer.hops;
        let is_complete = hops >= setup.settings.tour.hops;
        if autopilot.is_stuck() && !is_complete {
            print_message(format_args!(
                "the tour ends after {hops} hops, because there is nowhere else to land"
            ));
        }
        let is_cancelled =
            is_shutdown_requested() || is_stdout_closed() && setup.outputs.is_empty();
        // After the last hop the autopilot aims once more, so that the screenshot shows an arc.
        if autopilot.is_stuck() || is_cancelled || is_complete && autopilot.is_about_to_pull() {
            return Ok(());
        }
        let input = autopilot.next_input(game.player(), FRAME).checked();
        game.step(&input, FRAME)?;
        journal.log_step(game, &input, FRAME);
        for event in &game.output().events {
            printer.print_event(event, game.world())?;
        }
    }
}

pub fn run(mut setup: Setup, prepared: Prepared, files: JournalFiles, shot: &Shot) -> Result<()> {
    setup.settings = Autopilot::settings_for(&setup.settings);
    let id = prepared.id.clone();
    let mut game = prepared.into_game(&setup.settings);
    let camera = ScreenshotCamera::for_shot(shot, &game)?;
    let mut journal = Journal::begin(files, setup.header(id, game.player()));
    let outcome = run_autopilot(&setup, &mut game, &mut journal);
    outcome.and(journal.close(&game))?;
    if let Some(camera) = camera {
        camera.capture(&setup, &game)?;
    }
    Ok(())
}
