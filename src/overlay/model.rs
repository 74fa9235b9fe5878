//! What is drawn on the overview's model: the faces of the cut, the player's figure, the pins and
//! the pointer. Sizes are in metres of the room.

use glam::{Vec2, Vec3, Vec4};

use super::card::{self, ACCENT, Align};
use super::hands;
use super::markers::{ANCHOR, OUTLINE, REFUSED};
use crate::app::{Overview, Pin, Pointer};
use crate::canvas::{Canvas, Layer, Sheet};
use crate::level::Place;
use crate::math::{Miniature, forward};
use crate::player::Simulation;
use crate::teleport::Refusal;

const CUT: Vec4 = Vec4::new(0.035, 0.03, 0.03, 1.0);
/// So that a wall with no thickness shows from above.
const CUT_LINE: f32 = 0.0016;

/// A figure that is 1 high. It is true to scale, but never lower than the second length.
const FIGURE: [(f32, f32); 10] = [
    (0.0, 0.17),
    (0.1, 0.13),
    (0.66, 0.11),
    (0.72, 0.13),
    (0.78, 0.04),
    (0.8, 0.07),
    (0.85, 0.1),
    (0.93, 0.1),
    (0.98, 0.06),
    (1.0, 0.0),
];
const LEAST_FIGURE: f32 = 0.04;
const PLAYER: Vec3 = Vec3::new(1.0, 0.1, 0.5);
/// A ball round the origin, of radius 1.
const BALL: [(f32, f32); 5] = [(-1.0, 0.0), (-0.6, 0.8), (0.0, 1.0), (0.6, 0.8), (1.0, 0.0)];
const PIN_HEAD: f32 = 0.007;
const PIN_STEM: f32 = 0.0008;
const RAY_END: f32 = 0.003;
/// Marks on the ground are lifted by this, or they would flicker through it.
const LIFT: f32 = 0.0006;

/// A line of a label, for each metre that it is away.
const LABEL: f32 = 0.021;
/// In lines: the room that a label needs beside its text, and its height.
const LABEL_ROOM: Vec2 = Vec2::new(1.0, 1.5);
/// In characters: beside a pin, and for whatever is pointed at.
const LONGEST_NAME: usize = 20;
const LONGEST_WORDS: usize = 48;
/// More names would hide the model, so then only the pin that is pointed at has one.
const MOST_NAMES: usize = 8;

pub fn draw_the_cut(canvas: &mut Canvas, overview: &Overview) {
    let sheet = Sheet::on_model(&overview.model, overview.cut);
    for &[a, b, c] in &overview.section.solid {
        canvas.fill(Layer::World, &sheet, [a, b, c, c], CUT);
    }
    for &line in &overview.section.lines {
        canvas.stroke(
            Layer::World,
            &sheet,
            line,
            CUT_LINE / overview.model.scale,
            CUT,
        );
    }
}

/// Where the labels so far are: the way to each from the eye, and its width in lines.
#[derive(Default)]
struct Captions(Vec<(Vec3, f32)>);

impl Captions {
    /// No later label covers what is just over this point.
    fn spare(&mut self, eye: Vec3, point: Vec3) {
        self.0
            .push(((point - eye).normalize_or_zero(), LABEL_ROOM.y));
    }

    /// One that would cover an earlier one is left out.
    fn add(&mut self, canvas: &mut Canvas, over: Vec3, text: &str) {
        let (way, distance) = (over - canvas.eye).normalize_and_length();
        let sheet = canvas.facing_eye(over, LABEL * distance);
        let width = canvas.text_width(text, 1.0) + LABEL_ROOM.x;
        let is_covered = |&(other_way, other_width): &(Vec3, f32)| {
            let lines = |axis: Vec3| (other_way - way).dot(axis.normalize_or_zero()).abs() / LABEL;
            lines(sheet.right) < width.midpoint(other_width) && lines(sheet.up) < LABEL_ROOM.y
        };
        if !self.0.iter().any(is_covered) {
            self.0.push((way, width));
            card::draw(canvas, &sheet, Vec2::Y / 2.0, Align::BOTTOM, &[(text, 1.0)]);
        }
    }
}

/// Returns the top of its head.
fn figure(canvas: &mut Canvas, model: &Miniature, place: Place, height: f32, colour: Vec3) -> Vec3 {
    let height = (height * model.scale).max(LEAST_FIGURE);
    let feet = model.in_stage(place.feet);
    canvas.lathe(feet, Vec3::Y * height, &FIGURE, colour);
    let ahead = model.rotation() * forward(place.yaw) * height;
    let ground = Sheet {
        right: ahead.cross(Vec3::Y),
        up: ahead,
        ..Sheet::level(feet + Vec3::Y * LIFT)
    };
    canvas.ring(Layer::World, &ground, 0.24..0.28, OUTLINE);
    canvas.ring(Layer::World, &ground, 0.17..0.24, colour.extend(1.0));
    let arrow = [(0.0, 0.3), (0.17, 0.25), (0.0, 0.55), (-0.17, 0.25)];
    canvas.fill(
        Layer::World,
        &ground,
        arrow.map(Vec2::from),
        colour.extend(1.0),
    );
    feet + Vec3::Y * height
}

fn pins(canvas: &mut Canvas, captions: &mut Captions, player: &Simulation, overview: &Overview) {
    let viewpoints = player.judge().viewpoints().enumerate();
    let shown = viewpoints.filter(|(_, viewpoint)| overview.shown().contains(viewpoint.place.feet));
    let are_few = shown.clone().count() <= MOST_NAMES;
    for (index, viewpoint) in shown {
        let feet = viewpoint.place.feet;
        let head = Pin::head(&overview.model, feet);
        let is_met = overview
            .pointer
            .is_some_and(|pointer| pointer.pin == Some(index));
        let colour = if is_met { ACCENT } else { ANCHOR.truncate() };
        canvas.tube(
            [(overview.model.in_stage(feet), PIN_STEM), (head, PIN_STEM)],
            Vec3::ONE,
        );
        canvas.lathe(head, Vec3::Y * PIN_HEAD, &BALL, colour);
        if are_few && overview.is_uncovered(player, feet) {
            captions.add(
                canvas,
                head + Vec3::Y * PIN_HEAD,
                &card::shortened(&viewpoint.name, LONGEST_NAME),
            );
        }
    }
}

/// Returns the words for where it ends.
fn pointer<'a>(
    canvas: &mut Canvas,
    model: &Miniature,
    pointer: &Pointer,
    player: &'a Simulation,
    headset: bool,
) -> Option<(Vec3, &'a str)> {
    let colour = match pointer.outcome {
        Ok(_) => ACCENT,
        Err(Refusal::NoHit) => Vec3::splat(0.5),
        Err(_) => REFUSED,
    };
    if headset {
        hands::ray(canvas, pointer.hand, pointer.end, colour);
    }
    let end = pointer.end?;
    canvas.lathe(end, Vec3::Y * RAY_END, &BALL, colour);
    let words = match pointer.outcome {
        Ok(place) => {
            figure(canvas, model, place, player.settings().body.height, ACCENT);
            &player.judge().viewpoints().nth(pointer.pin?)?.name
        }
        Err(refusal) => refusal.explanation(),
    };
    Some((end + Vec3::Y * PIN_HEAD, words))
}

pub fn draw_the_marks(
    canvas: &mut Canvas,
    player: &Simulation,
    overview: &Overview,
    headset: bool,
) {
    let mut captions = Captions::default();
    if let Some(pointing) = &overview.pointer
        && let Some((over, words)) = pointer(canvas, &overview.model, pointing, player, headset)
    {
        captions.add(canvas, over, &card::shortened(words, LONGEST_WORDS));
    }
    let height = player.settings().body.height;
    let stance = player.output().stance;
    if overview.shown().contains(stance.feet) {
        let here = Place::new(stance.feet, stance.yaw);
        let top = figure(canvas, &overview.model, here, height, PLAYER);
        if overview.is_uncovered(player, stance.feet) {
            captions.add(canvas, top, "You");
            captions.spare(canvas.eye, overview.model.in_stage(stance.feet));
        }
    }
    pins(canvas, &mut captions, player, overview);
}
