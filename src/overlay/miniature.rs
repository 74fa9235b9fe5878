//! Draws on the overview's miniature: the caps of the cut, the player's figure, the pins and the
//! pointer. Sizes are in metres of stage space.

use glam::{Vec2, Vec3, Vec4};

use super::card::{self, Card};
use super::hands;
use super::theme::{ACCENT, MARKER, PANEL, PLAYER, REFUSED, SMALL_TEXT, UNDECIDED};
use crate::canvas::{Canvas, FlatStyle, Layer, Plane};
use crate::game::{Overview, Pin, Pointer};
use crate::level::Place;
use crate::math::{Miniature, forward};
use crate::player::Simulation;
use crate::teleport::Refusal;

const CUT_COLOUR: Vec4 = Vec4::new(0.035, 0.03, 0.03, 1.0);
/// The cut's outlines have this width, so that a wall with no thickness shows from above.
const CUT_LINE_WIDTH: f32 = 0.0016;

/// The profile of a figure that is 1 high. It is drawn to scale, but never lower than
/// `MIN_FIGURE_HEIGHT`.
const FIGURE_PROFILE: [(f32, f32); 10] = [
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
const MIN_FIGURE_HEIGHT: f32 = 0.04;
/// The profile of a unit sphere round the origin.
const SPHERE_PROFILE: [(f32, f32); 5] =
    [(-1.0, 0.0), (-0.6, 0.8), (0.0, 1.0), (0.6, 0.8), (1.0, 0.0)];
const PIN_HEAD_RADIUS: f32 = 0.007;
const PIN_STEM_RADIUS: f32 = 0.0008;
const RAY_END_RADIUS: f32 = 0.003;
/// Marks on the ground are lifted by this, or they would z-fight with it.
const GROUND_OFFSET: f32 = 0.0006;

/// The space that a label needs, in lines: a margin beside its text, and its height.
const LABEL_CLEARANCE: Vec2 = Vec2::new(2.0, 2.0);
/// The longest labels, in line heights: beside a pin, and for whatever is pointed at.
const MAX_NAME_WIDTH: f32 = 8.0;
const MAX_POINTER_LABEL_WIDTH: f32 = 22.0;
/// More names would hide the miniature, so then only the pin that is pointed at has one. Rooms have
/// theirs wherever there is space, as on a plan.
const MAX_NAMED_PINS: usize = 8;

pub fn draw_cut(canvas: &mut Canvas, overview: &Overview) {
    let style = FlatStyle {
        plane: Plane::on_miniature(&overview.miniature, overview.cutaway.height),
        line_width: CUT_LINE_WIDTH / overview.miniature.scale,
        colour: CUT_COLOUR,
    };
    let section = &overview.cutaway.section;
    canvas
        .flat_shapes
        .set(style, &section.solid, &section.lines);
}

/// The labels that are placed so far: each one's direction from the camera, and its width in lines.
#[derive(Default)]
struct LabelLayout(Vec<(Vec3, f32)>);

impl LabelLayout {
    /// Keeps later labels from covering what is just over this point.
    fn reserve(&mut self, camera: Vec3, point: Vec3) {
        self.0
            .push(((point - camera).normalize_or_zero(), LABEL_CLEARANCE.y));
    }

    /// Draws a label, unless it would overlap an earlier one.
    fn add(&mut self, canvas: &mut Canvas, over: Vec3, text: &str) {
        let direction = (over - canvas.camera).normalize_or_zero();
        let plane = canvas.billboard(over, SMALL_TEXT);
        let width = canvas.text_width(text, 1.0) + LABEL_CLEARANCE.x;
        let overlaps = |&(other_direction, other_width): &(Vec3, f32)| {
            let lines = |axis: Vec3| {
                (other_direction - direction)
                    .dot(axis.normalize_or_zero())
                    .abs()
                    / SMALL_TEXT
            };
            lines(plane.right) < width.midpoint(other_width) && lines(plane.up) < LABEL_CLEARANCE.y
        };
        if !self.0.iter().any(overlaps) {
            self.0.push((direction, width));
            Card::ABOVE.draw(canvas, &plane.scaled_at(Vec2::Y / 2.0, 1.0), &[text]);
        }
    }
}

/// Draws a figure with an arrow for its facing. Returns the top of its head.
fn draw_figure(
    canvas: &mut Canvas,
    miniature: &Miniature,
    place: Place,
    height: f32,
    colour: Vec3,
) -> Vec3 {
    let height = (height * miniature.scale).max(MIN_FIGURE_HEIGHT);
    let feet = miniature.point_to_stage(place.feet);
    canvas.lathe(feet, Vec3::Y * height, &FIGURE_PROFILE, colour);
    let ahead = miniature.rotation() * forward(place.yaw) * height;
    let ground = Plane {
        right: ahead.cross(Vec3::Y),
        up: ahead,
        ..Plane::horizontal(feet + Vec3::Y * GROUND_OFFSET)
    };
    canvas.ring(Layer::World, &ground, 0.24..0.28, PANEL.extend(1.0));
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

fn draw_pins(
    canvas: &mut Canvas,
    labels: &mut LabelLayout,
    player: &Simulation,
    overview: &Overview,
) {
    let viewpoints = player.judge().viewpoints().enumerate();
    let shown =
        viewpoints.filter(|(_, viewpoint)| overview.shown_bounds().contains(viewpoint.place.feet));
    let rooms = player.judge().room_viewpoints().iter().flatten().count();
    let first_room = player.judge().viewpoints().count() - rooms;
    let shows_names = shown
        .clone()
        .filter(|(index, _)| *index < first_room)
        .count()
        <= MAX_NAMED_PINS;
    for (index, viewpoint) in shown {
        let feet = viewpoint.place.feet;
        let is_room = index >= first_room;
        if is_room && !overview.is_uncovered(player, feet) {
            continue;
        }
        let head = Pin::head(&overview.miniature, feet);
        let is_hovered = overview
            .pointer
            .is_some_and(|pointer| pointer.pin == Some(index));
        let colour = if is_hovered { ACCENT } else { MARKER };
        canvas.tube(
            [
                (overview.miniature.point_to_stage(feet), PIN_STEM_RADIUS),
                (head, PIN_STEM_RADIUS),
            ],
            Vec3::ONE,
        );
        canvas.lathe(head, Vec3::Y * PIN_HEAD_RADIUS, &SPHERE_PROFILE, colour);
        if is_room || shows_names && overview.is_uncovered(player, feet) {
            labels.add(
                canvas,
                head + Vec3::Y * PIN_HEAD_RADIUS,
                &card::elide(&viewpoint.title, MAX_NAME_WIDTH),
            );
        }
    }
}

/// Draws the pointer. Returns the position and the text of the label for where it ends.
fn draw_pointer<'a>(
    canvas: &mut Canvas,
    miniature: &Miniature,
    pointer: &Pointer,
    player: &'a Simulation,
    in_headset: bool,
) -> Option<(Vec3, &'a str)> {
    let colour = match pointer.outcome {
        Ok(_) => ACCENT,
        Err(Refusal::NoHit) => UNDECIDED,
        Err(_) => REFUSED,
    };
    if in_headset {
        hands::draw_ray(canvas, pointer.hand, pointer.end, colour);
    }
    let end = pointer.end?;
    canvas.lathe(end, Vec3::Y * RAY_END_RADIUS, &SPHERE_PROFILE, colour);
    let text = match pointer.outcome {
        Ok(place) => {
            draw_figure(
                canvas,
                miniature,
                place,
                player.settings().body.height,
                ACCENT,
            );
            &player.judge().viewpoints().nth(pointer.pin?)?.title
        }
        Err(refusal) => refusal.explanation(),
    };
    Some((end + Vec3::Y * PIN_HEAD_RADIUS, text))
}

/// Draws the pointer, the player's figure and the pins. Their labels take priority in that order.
pub fn draw_markers(
    canvas: &mut Canvas,
    player: &Simulation,
    overview: &Overview,
    in_headset: bool,
) {
    let mut labels = LabelLayout::default();
    if let Some(pointing) = &overview.pointer
        && let Some((over, text)) =
            draw_pointer(canvas, &overview.miniature, pointing, player, in_headset)
    {
        labels.add(canvas, over, &card::elide(text, MAX_POINTER_LABEL_WIDTH));
    }
    let height = player.settings().body.height;
    let stance = player.output().stance;
    if overview.shown_bounds().contains(stance.feet) {
        let here = Place::new(stance.feet, stance.yaw);
        let top = draw_figure(canvas, &overview.miniature, here, height, PLAYER);
        if overview.is_uncovered(player, stance.feet) {
            labels.add(canvas, top, "You");
            labels.reserve(
                canvas.camera,
                overview.miniature.point_to_stage(stance.feet),
            );
        }
    }
    draw_pins(canvas, &mut labels, player, overview);
}
