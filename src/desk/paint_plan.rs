//! Draws a storey's plan, with the visitor on it. Sizes are in lines of text.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::layout::Rect;
use super::painter::Painter;
use super::storey_plan::{PlanMapping, StoreyPlan};
use super::view::DeskView;
use crate::canvas::Layer;
use crate::level::Place;
use crate::math::forward;
use crate::overlay::card;
use crate::overlay::theme::{ACCENT, MARKER, MUTED, PANEL, PLAYER, TEXT, TRACK};

/// The storey's own floor has this share of the track's colour, and each step of shade multiplies that,
/// up to a number of steps.
const FLOOR_BRIGHTNESS: f32 = 0.55;
const SHADE_FACTOR: f32 = 1.1;
const MAX_SHADES: i32 = 10;
const WALL_WIDTH: f32 = 0.06;
const PIN_RADIUS: f32 = 0.22;
const FIGURE_RADIUS: f32 = 0.3;
/// The wedge that shows where somebody looks: its length, its half-angle in radians, and its opacity.
const WEDGE_LENGTH: f32 = 2.2;
const WEDGE_ANGLE: f32 = 0.55;
const WEDGE_OPACITY: f32 = 0.45;
/// A visitor who is on another storey is this faint.
const ELSEWHERE_OPACITY: f32 = 0.25;
const LABEL_HEIGHT: f32 = 0.68;
const LABEL_PADDING: Vec2 = Vec2::new(0.2, 0.05);
const LABEL_OPACITY: f32 = 0.85;
const MAX_LABEL_WIDTH: f32 = 9.0;
/// Each label is tested against all before it, and a pane has space for no more.
const MAX_LABELS: usize = 300;

impl Painter<'_> {
    fn dot(&mut self, centre: Vec2, radius: f32, colour: Vec3, opacity: f32) {
        for (radius, colour) in [(1.3 * radius, PANEL), (radius, colour)] {
            let half_size = Vec2::splat(radius * self.line);
            let colour = colour.extend(opacity);
            self.canvas
                .rounded_rectangle(&self.plane, centre, half_size, half_size.x, colour);
        }
    }

    fn figure(&mut self, mapping: PlanMapping, place: Place, colour: Vec3, opacity: f32) {
        let centre = mapping.to_pixel(place.feet.xz());
        let ahead =
            (forward(place.yaw).xz() * mapping.scale).normalize() * WEDGE_LENGTH * self.line;
        let rim = |share: f32| centre + Vec2::from_angle(share * WEDGE_ANGLE).rotate(ahead);
        for shares in [[-1.0, -0.5, 0.0], [0.0, 0.5, 1.0]] {
            let [a, b, c] = shares.map(rim);
            let colour = colour.extend(WEDGE_OPACITY * opacity);
            self.canvas
                .fill(Layer::Top, &self.plane, [centre, a, b, c], colour);
        }
        self.dot(centre, FIGURE_RADIUS, colour, opacity);
    }

    fn floor_and_walls(&mut self, plan: &StoreyPlan, mapping: PlanMapping) {
        for run in &plan.floor_runs {
            let [min, max] = run.corners.map(|corner| mapping.to_pixel(corner));
            let shade = SHADE_FACTOR.powi(run.shade.clamp(-MAX_SHADES, MAX_SHADES));
            self.fill(Rect { min, max }, TRACK * FLOOR_BRIGHTNESS * shade);
        }
        let wall = MUTED.extend(1.0);
        for triangle in &plan.section.solid {
            let [a, b, c] = triangle.map(|corner| mapping.to_pixel(corner));
            self.canvas
                .fill(Layer::Top, &self.plane, [a, b, c, c], wall);
        }
        let width = (WALL_WIDTH * self.line).max(1.0);
        for line in &plan.section.lines {
            let ends = line.map(|end| mapping.to_pixel(end));
            self.canvas
                .stroke(Layer::Top, &self.plane, ends, width, wall);
        }
    }

    /// Draws each name on its room, or beside its viewpoint, wherever it covers no other.
    fn names(&mut self, pane: Rect, plan: &StoreyPlan, mapping: PlanMapping) {
        let mut taken: Vec<Rect> = Vec::new();
        for spot in plan.spots.iter().take(MAX_LABELS) {
            let title = card::elide(&spot.title, MAX_LABEL_WIDTH);
            let height = LABEL_HEIGHT * self.line;
            let size = Vec2::new(self.canvas.text_width(&title, height), height);
            let half_size = size / 2.0 + LABEL_PADDING * self.line;
            let clear_of_pin = half_size + 1.5 * PIN_RADIUS * self.line;
            let (sides, colour): (&[Vec2], _) = if spot.is_room {
                (&[Vec2::ZERO, Vec2::Y, Vec2::NEG_Y], TEXT)
            } else {
                (&[Vec2::Y, Vec2::NEG_Y, Vec2::X, Vec2::NEG_X], MARKER)
            };
            let at = mapping.to_pixel(spot.place.feet.xz());
            let is_free = |rect: &Rect| {
                let is_apart =
                    |it: &Rect| it.min.cmpge(rect.max).any() || it.max.cmple(rect.min).any();
                pane.contains(rect.min) && pane.contains(rect.max) && taken.iter().all(is_apart)
            };
            let mut rects = sides
                .iter()
                .map(|side| Rect::around(at + side * clear_of_pin, half_size));
            if let Some(rect) = rects.find(is_free) {
                let background = PANEL.extend(LABEL_OPACITY);
                self.canvas.rounded_rectangle(
                    &self.plane,
                    rect.centre(),
                    half_size,
                    height / 3.0,
                    background,
                );
                self.canvas.centred_text(
                    &self.plane,
                    rect.centre(),
                    height,
                    colour.extend(1.0),
                    &title,
                );
                taken.push(rect);
            }
        }
    }
}

pub fn paint(painter: &mut Painter, pane: Rect, plan: &StoreyPlan, view: &DeskView) {
    let mapping = plan.fitted_to(pane, painter.line);
    painter.floor_and_walls(plan, mapping);
    painter.names(pane, plan, mapping);
    for spot in plan.spots.iter().filter(|spot| !spot.is_room) {
        painter.dot(
            mapping.to_pixel(spot.place.feet.xz()),
            PIN_RADIUS,
            MARKER,
            1.0,
        );
    }
    if let Some(point) = view.beacon.filter(|&point| plan.region.surrounds(point)) {
        let plane = painter
            .plane
            .scaled_at(mapping.to_pixel(point.xz()), painter.line);
        painter
            .canvas
            .ring(Layer::Top, &plane, 0.4..0.55, MARKER.extend(1.0));
    }
    for (place, colour) in [(view.visitor, PLAYER), (view.target, ACCENT)] {
        if let Some(place) = place.filter(|place| plan.region.surrounds(place.feet)) {
            let opacity = if plan.shows(place.feet) {
                1.0
            } else {
                ELSEWHERE_OPACITY
            };
            painter.figure(mapping, place, colour, opacity);
        }
    }
}
