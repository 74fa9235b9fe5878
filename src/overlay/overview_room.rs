//! Draws the room round the overview's miniature. It is a rest frame: it never moves, which keeps
//! the player steady while the miniature does. Sizes are in metres.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};

use crate::canvas::{Canvas, Layer, Plane};
use crate::game::Overview;
use crate::math::{forward, from_xz};

/// The floor has a ring for each metre, and a post for each spoke stands on the last.
const RING_COUNT: u8 = 5;
const SPOKE_COUNT: u8 = 12;
const LINE_WIDTH: f32 = 0.015;
const LINE_COLOUR: Vec4 = Vec4::new(0.16, 0.18, 0.22, 1.0);
const POST_PROFILE: [(f32, f32); 3] = [(0.0, 0.06), (3.0, 0.06), (3.0, 0.0)];
const POST_COLOUR: Vec3 = Vec3::new(0.2, 0.22, 0.27);

/// The board under the miniature: how far it sticks out, and how thick it is.
const BOARD_MARGIN: f32 = 0.02;
const BOARD_THICKNESS: f32 = 0.025;
const BOARD_TOP_COLOUR: Vec4 = Vec4::new(0.3, 0.2, 0.12, 1.0);
const BOARD_SIDE_COLOUR: Vec4 = Vec4::new(0.13, 0.085, 0.05, 1.0);

fn draw_board(canvas: &mut Canvas, overview: &Overview) {
    let miniature = &overview.miniature;
    let base = overview.shown_bounds().min.y;
    let shown = overview
        .shown_bounds()
        .grown(BOARD_MARGIN / miniature.scale);
    let [min, max] = [shown.min.xz(), shown.max.xz()];
    let corners = [min, min.with_x(max.x), max, max.with_x(min.x)];
    let top = Plane::on_miniature(miniature, base);
    canvas.fill(Layer::World, &top, corners, BOARD_TOP_COLOUR);
    for index in 0..corners.len() {
        let [from, to] =
            [index, (index + 1) % corners.len()].map(|corner| top.point(corners[corner]));
        let side = Plane {
            origin: from,
            right: to - from,
            up: Vec3::NEG_Y * BOARD_THICKNESS,
            ..top
        };
        canvas.fill(
            Layer::World,
            &side,
            [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y],
            BOARD_SIDE_COLOUR,
        );
    }
}

pub fn draw(canvas: &mut Canvas, overview: &Overview) {
    let centre = overview.initial_head.position.with_y(overview.floor);
    let floor = Plane::horizontal(centre);
    for radius in (1..=RING_COUNT).map(f32::from) {
        canvas.ring(
            Layer::World,
            &floor,
            radius - LINE_WIDTH / 2.0..radius + LINE_WIDTH / 2.0,
            LINE_COLOUR,
        );
    }
    for spoke in 0..SPOKE_COUNT {
        // The spokes are turned by half a step, so that no post stands right behind the miniature.
        let turn = (f32::from(spoke) + 0.5) / f32::from(SPOKE_COUNT);
        let outward = forward(overview.initial_head.yaw() + TAU * turn).xz();
        let foot = outward * f32::from(RING_COUNT);
        canvas.stroke(
            Layer::World,
            &floor,
            [outward, foot],
            LINE_WIDTH,
            LINE_COLOUR,
        );
        canvas.lathe(
            centre + from_xz(foot, 0.0),
            Vec3::Y,
            &POST_PROFILE,
            POST_COLOUR,
        );
    }
    draw_board(canvas, overview);
}
