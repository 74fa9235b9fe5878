//! The depth layer that real Monado is given, as the liar reads it back.

use arcstep::glam::{Quat, Vec3, vec3};
use arcstep::{Input, Pose};

use crate::desktop::lawn;
use crate::support::liar::{EyeDepth, Liar, Lies};
use crate::support::live::*;
use crate::support::miniature::{Miniature, pose_pointing_at};
use crate::support::monado::{MENU, Monado};
use crate::support::writer::Shape;

/// The player starts this far from a wall that is 0.6 m wide. The menu opens beyond it.
const WALL_DISTANCE: f32 = 0.5;
/// Anything further is the sky, or nothing.
const FAR: f32 = 1e4;

/// The depth in the direction of a point of the stage, over that point's own.
fn depth_ratio(eye: &EyeDepth, point: Vec3) -> f32 {
    let in_view = Quat::from_array(eye.rotation).inverse() * (point - Vec3::from(eye.position));
    let [left, right, down, up] = eye.tangents;
    let x = (in_view.x / -in_view.z - left) / (right - left);
    let y = (up - in_view.y / -in_view.z) / (up - down);
    let row = &eye.metres[(y * eye.metres.len() as f32) as usize];
    row[(x * row.len() as f32) as usize] / -in_view.z
}

#[track_caller]
fn assert_surface_at(liar: &Liar, point: Vec3, tolerance: f32) {
    let ratios = liar.depth().unwrap().map(|eye| depth_ratio(&eye, point));
    assert!(
        ratios.iter().all(|ratio| (ratio - 1.0).abs() < tolerance),
        "{ratios:?} at {point}"
    );
}

fn check_depth(options: &str) {
    let monado = Monado::start();
    let mut file = lawn();
    let face = 8.0 - WALL_DISTANCE;
    file.object(
        "Screen",
        &Shape::block([0.7, 1.3], [0.0, 2.2], [face - 0.4, face]),
        None,
    );
    monado.folder.write("level.glb", file.glb());
    let liar = Liar::new(
        &monado.folder,
        Lies {
            captures_depth: true,
            ..Lies::default()
        },
    );
    let mut command = monado.command(&format!(
        "level.glb --set render.indirect=false --set hud.hints=false {options}"
    ));
    command.env("RUST_LOG", "arcstep=debug");
    let mut game = monado.play(&mut liar.attach(command));
    let mut input = Input::default();
    let head_at = |z| Some(Pose::looking(vec3(0.0, 1.7, z), 0.0, 0.0));
    let on_wall = vec3(0.0, 1.7, -WALL_DISTANCE);
    assert_surface_at(&liar, on_wall, 0.002);
    // The left eye sees past this edge, and the right eye does not.
    let [left, right] = liar
        .depth()
        .unwrap()
        .map(|eye| depth_ratio(&eye, vec3(-0.6, 1.8, -2.0 * WALL_DISTANCE)));
    assert!(left > 2.0 && (right - 0.5).abs() < 0.01, "{left} {right}");

    // A partial fade leaves the wall in view. A full one leaves only the advice.
    monado.change_input(&game, &mut input, |input| {
        input.head = head_at(0.065 - WALL_DISTANCE)
    });
    let nearest = |eye: EyeDepth| eye.metres.concat().into_iter().fold(f32::MAX, f32::min);
    assert!(
        liar.depth()
            .unwrap()
            .map(nearest)
            .iter()
            .all(|it| (it - 0.065).abs() < 0.002)
    );
    monado.change_input(&game, &mut input, |input| {
        input.head = head_at(-0.1 - WALL_DISTANCE)
    });
    for eye in liar.depth().unwrap() {
        let all = eye.metres.concat();
        let near = Vec::from_iter(all.iter().filter(|&&metres| metres < FAR));
        assert!(
            (1..all.len() / 10).contains(&near.len()) && near.iter().all(|&&metres| metres > 0.5),
            "{near:?}"
        );
    }
    monado.change_input(&game, &mut input, |input| input.head = head_at(0.0));

    monado.click(&game, &mut input, MENU);
    let label = game.find_label("Comfort");
    assert!(-label.z > 1.1 * WALL_DISTANCE);
    assert_surface_at(&liar, label, 0.01);
    monado.screen.wait_for_screenshot("depth-menu", |_| true);

    monado.click_label(&game, &mut input, "Overview of the level");
    let miniature = wait_for("the overview", || {
        let last = game.skip_to_last_event();
        (last["event"] == "overview").then(|| Miniature::from_event(&last))
    });
    let on_lawn = miniature.to_stage([6.0, 0.0, 0.0]);
    monado.change_input(&game, &mut input, |input| {
        input.head = Some(pose_pointing_at(Vec3::new(0.0, 1.9, -0.3), on_lawn));
        input.right.aim = None;
        input.left.aim = None;
    });
    assert_surface_at(&liar, on_lawn, 0.02);
    monado
        .screen
        .wait_for_screenshot("depth-overview", |_| true);
    game.interrupt();
    game.expect_exit(0);
    game.check_replay();
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn depth_is_that_of_the_level_the_fade_the_menu_and_the_overview() {
    check_depth("--set render.scale=0.6");
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn depth_is_the_same_without_multisampling_at_a_fixed_resolution() {
    check_depth("--set render.scale=0.3 --set render.msaa=1 --set render.dynamic=false");
}
