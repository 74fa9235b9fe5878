//! Outlines the real play area where it will lie after the teleport, so that the player can choose
//! a landing from which real steps reach what they want to see.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

use super::theme;
use super::ui_state::UiState;
use crate::canvas::{Canvas, Layer, Plane, Projection};
use crate::game::Game;
use crate::math::from_xz;
use crate::player::Output;

/// The sides are faint, and the corners strong for this fraction of each side.
const SIDE_OPACITY: f32 = 0.4;
const CORNER_OPACITY: f32 = 0.9;
const CORNER_FRACTION: f32 = 0.15;
/// The line's width, and what it gains for each metre of distance, since the ground is seen at a
/// grazing angle from afar.
const LINE_WIDTH: f32 = 0.015;
const LINE_WIDTH_PER_METRE: f32 = 0.007;
/// The outline is lifted this much, or it would z-fight with the ground.
const GROUND_OFFSET: f32 = 0.004;

/// The plane whose x and y are the stage's x and z after the teleport that is being aimed. That
/// turns the stage about the head, and puts the head over the landing.
fn stage_after_teleport(output: &Output) -> Option<Plane> {
    let (aim, feet) = (output.aim.as_ref()?, output.landing()?);
    let turn = Quat::from_rotation_y(if aim.turns {
        aim.facing - output.stance.yaw
    } else {
        0.0
    });
    let from_head = (output.world_from_stage.position - output.stance.head).xz();
    let rotation = turn * output.world_from_stage.rotation;
    Some(Plane {
        origin: feet + turn * from_xz(from_head, GROUND_OFFSET),
        right: rotation * Vec3::X,
        up: rotation * Vec3::Z,
        projection: Projection::Decal,
    })
}

pub fn draw(canvas: &mut Canvas, game: &Game, ui: &UiState) {
    let Some(corners) = ui.play_area.filter(|_| game.settings().hud.play_area) else {
        return;
    };
    let Some(plane) = stage_after_teleport(game.output()) else {
        return;
    };
    let centre = plane.point(corners[0].midpoint(corners[2]));
    let width = LINE_WIDTH + LINE_WIDTH_PER_METRE * centre.distance(canvas.camera);
    for (index, &from) in corners.iter().enumerate() {
        let to = corners[(index + 1) % corners.len()];
        let at = |fraction: f32| Vec2::lerp(from, to, fraction);
        for (ends, opacity) in [
            ([from, to], SIDE_OPACITY),
            ([from, at(CORNER_FRACTION)], CORNER_OPACITY),
            ([at(1.0 - CORNER_FRACTION), to], CORNER_OPACITY),
        ] {
            canvas.stroke(
                Layer::World,
                &plane,
                ends,
                width,
                theme::ACCENT.extend(opacity),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::tests::Tester;
    use crate::math::Pose;

    #[test]
    fn the_outline_is_where_the_teleport_takes_the_room() {
        for roll in [None, Some(Vec2::X), Some(Vec2::new(-0.6, -0.8))] {
            let mut tester = Tester::with_defaults();
            tester.input.head = Some(Pose::looking(Vec3::new(0.8, 1.6, -0.5), 0.7, -0.2));
            tester.input.right.aim = Some(Pose::looking(Vec3::new(0.9, 1.2, -0.7), 0.3, 0.1));
            let aim = roll.into_iter().flat_map(|roll| [Vec2::Y, roll]);
            for stick in [Vec2::X, Vec2::ZERO].into_iter().chain(aim) {
                tester.input.right.stick = stick;
                tester.run_for(0.3);
            }
            let promised = stage_after_teleport(tester.game.output()).unwrap();
            tester.input.right.stick = Vec2::ZERO;
            tester.pull_triggers();
            assert_eq!(tester.drain_events(), "Turn Teleport");
            let world_from_stage = tester.game.output().world_from_stage;
            for corner in [Vec2::new(1.5, -1.0), Vec2::new(-1.5, 2.0)] {
                let real = world_from_stage.transform_point(from_xz(corner, GROUND_OFFSET));
                assert!(promised.point(corner).abs_diff_eq(real, 1e-3), "{roll:?}");
            }
        }
    }

    #[test]
    fn there_is_no_outline_without_bounds_a_landing_or_the_setting() {
        let corners = Some([Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]);
        for (play_area, pitch, is_on, is_drawn) in [
            (corners, 0.0, true, true),
            (None, 0.0, true, false),
            (corners, 0.0, false, false),
            (corners, 0.7, true, false),
        ] {
            let mut settings = crate::settings::Settings::default();
            settings.hud.play_area = is_on;
            settings.teleport.max_distance = 7.0;
            let mut tester = Tester::new(settings);
            tester.input.right.aim = Some(Pose::looking(Vec3::Y * 1.2, 0.0, pitch));
            tester.run_for(0.3);
            let mut canvas = Canvas::default();
            let ui = UiState {
                play_area,
                ..UiState::default()
            };
            draw(&mut canvas, &tester.game, &ui);
            assert_eq!(!canvas.vertex_range(Layer::World).is_empty(), is_drawn);
        }
    }
}
