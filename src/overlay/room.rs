//! Draws the room round the overview's miniature. It is a rest frame: it never moves, which keeps
//! the player steady while the miniature does. Sizes are in metres.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};

use crate::app::Overview;
use crate::canvas::{Canvas, Layer, Sheet};
use crate::math::{forward, raised};

/// The floor has a ring for each metre, and a post for each spoke stands on the last.
const RINGS: u8 = 5;
const SPOKES: u8 = 12;
const LINE: f32 = 0.015;
const LINE_COLOUR: Vec4 = Vec4::new(0.16, 0.18, 0.22, 1.0);
const POST: [(f32, f32); 3] = [(0.0, 0.06), (3.0, 0.06), (3.0, 0.0)];
const POST_COLOUR: Vec3 = Vec3::new(0.2, 0.22, 0.27);

/// The board under the miniature: how far it sticks out, and how thick it is.
const RIM: f32 = 0.02;
const THICKNESS: f32 = 0.025;
const BOARD_TOP: Vec4 = Vec4::new(0.3, 0.2, 0.12, 1.0);
const BOARD_SIDE: Vec4 = Vec4::new(0.13, 0.085, 0.05, 1.0);

fn board(canvas: &mut Canvas, overview: &Overview) {
    let miniature = &overview.model;
    let base = overview.shown().min.y;
    let shown = overview.shown().grown(RIM / miniature.scale);
    let [min, max] = [shown.min.xz(), shown.max.xz()];
    let corners = [min, min.with_x(max.x), max, max.with_x(min.x)];
    let top = Sheet::on_model(miniature, base);
    canvas.fill(Layer::World, &top, corners, BOARD_TOP);
    for index in 0..corners.len() {
        let [from, to] =
            [index, (index + 1) % corners.len()].map(|corner| top.point(corners[corner]));
        let side = Sheet {
            origin: from,
            right: to - from,
            up: Vec3::NEG_Y * THICKNESS,
            ..top
        };
        canvas.fill(
            Layer::World,
            &side,
            [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y],
            BOARD_SIDE,
        );
    }
}

pub fn draw(canvas: &mut Canvas, overview: &Overview) {
    let centre = overview.first_head.position.with_y(overview.floor);
    let floor = Sheet::level(centre);
    for radius in (1..=RINGS).map(f32::from) {
        canvas.ring(
            Layer::World,
            &floor,
            radius - LINE / 2.0..radius + LINE / 2.0,
            LINE_COLOUR,
        );
    }
    for spoke in 0..SPOKES {
        // The spokes are turned by half a step, so that no post stands right behind the miniature.
        let turn = (f32::from(spoke) + 0.5) / f32::from(SPOKES);
        let outward = forward(overview.first_head.yaw() + TAU * turn).xz();
        let foot = outward * f32::from(RINGS);
        canvas.stroke(Layer::World, &floor, [outward, foot], LINE, LINE_COLOUR);
        canvas.lathe(centre + raised(foot, 0.0), Vec3::Y, &POST, POST_COLOUR);
    }
    board(canvas, overview);
}
