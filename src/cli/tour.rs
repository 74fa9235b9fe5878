//! `--mode tour`: the autopilot, without a display.

use super::args::Play;
use super::replay::Camera;
use crate::app::Autopilot;
use crate::error::Result;
use crate::frontend::journal::Journal;
use crate::frontend::setup::Setup;
use crate::frontend::terminal::{interrupted, print, say, show_point};
use crate::{Event, app::Game};

pub const FRAME: f32 = 1.0 / 90.0;

pub fn run(play: &Play, setup: &Setup, (level, mut simulation): (crate::Level, Game)) -> Result<()> {
    let camera = Camera::for_shot(&play.shot, &simulation)?;
    let mut journal = Journal::open(play.events.as_deref(), play.record.as_deref(), setup)?;
    let (mut autopilot, mut hops, mut last) = (Autopilot::default(), 0, None);
    // After the last hop it aims once more, so that the picture shows an arc.
    while !(autopilot.is_stuck() || interrupted() || hops >= setup.settings.tour.hops && autopilot.is_poised()) {
        let input = autopilot.steer(simulation.player(), FRAME);
        journal.step(&mut simulation, &input, FRAME)?;
        for event in simulation.events() {
            match event {
                crate::app::GameEvent::Player(Event::Spawn(stance)) => {
                    print(format_args!("start at {}", show_point(*last.insert(stance.feet))))?
                }
                crate::app::GameEvent::Player(Event::Teleport(stance)) => {
                    hops += 1;
                    let way = stance.feet - last.replace(stance.feet).unwrap_or(stance.feet);
                    let (to, far, rise) = (show_point(stance.feet), way.length(), way.y);
                    print(format_args!("hop {hops} to {to}: {far:.1} m, {rise:+.1} m in height"))?;
                }
                _ => {}
            }
        }
    }
    if autopilot.is_stuck() && hops < setup.settings.tour.hops {
        say(format_args!("the tour ends after {hops} hops, because there is nowhere else to land"));
    }
    journal.close(Some(&simulation))?;
    camera.map_or(Ok(()), |camera| camera.shoot(&level, &simulation))
}
