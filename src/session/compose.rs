//! Fills a [`Frame`] from the game. The three parts can be added in any order, and a frame can do
//! without each.

use std::sync::Arc;

use crate::game::Game;
use crate::lighting::LevelLights;
use crate::overlay::{self, Peephole, UiState};
use crate::render::{DrawItem, Environment, Frame, GpuLevel, Hole, MiniatureView};

/// Adds a level, with its light.
pub fn add_level(
    frame: &mut Frame,
    gpu_level: &Arc<GpuLevel>,
    lights: &LevelLights,
    environment: &Environment,
) {
    frame.items.push(DrawItem::in_place(gpu_level));
    frame.level_lights = lights.clone();
    frame.environment = Some(environment.clone());
}

/// Adds the state of the world: where the movers are, which doors are faded, what has been moved or
/// hidden, and the miniature.
pub fn add_world_state(frame: &mut Frame, game: &Game) {
    frame.miniature = game.overview().map(|overview| MiniatureView {
        placement: overview.miniature,
        clip_box: overview.shown_bounds(),
    });
    let output = game.output();
    let motions = output.motions.iter().map(|motion| motion.world_from_rest);
    frame.poses.world_from_rest.extend(motions);
    game.things().list_taken(&mut frame.poses.taken);
    let faded = output.doors.iter().filter(|door| door.opacity < 1.0);
    frame
        .poses
        .faded_doors
        .extend(faded.map(|door| (door.node.0, door.opacity)));
}

/// Adds all that is between the player and the level: the overlay, the fade, the vignette and the
/// peephole. While a level loads there is no game, and the player waits in an empty room.
pub fn add_overlay(frame: &mut Frame, game: Option<&Game>, ui: &UiState) {
    overlay::draw(&mut frame.canvas, game, ui, frame.views[0].pose.rotation);
    let Some(game) = game else {
        return frame.show_empty_room();
    };
    frame.fade = game.fade();
    frame.vignette = game.vignette();
    frame.hole = Peephole::from_output(game.output()).map(|peephole| Hole {
        centre: peephole.centre,
        radius: Peephole::RADIUS,
        normal: peephole.normal,
        half_depth: peephole.half_depth,
    });
}
