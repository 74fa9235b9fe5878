//! Draws the desk's window on a canvas.

use glam::{Vec2, Vec3};

use super::camera::Framing;
use super::layout::{GuidePanes, Rect};
use super::paint_plan;
use super::painter::Painter;
use super::view::DeskView;
use crate::canvas::{Canvas, Icon, Plane};
use crate::math::Pose;
use crate::overlay::card::{self, Card};
use crate::overlay::draw_menu_panel;
use crate::overlay::theme::{ACCENT, MARKER, MUTED, PANEL, RAISED, TEXT, TRACK};

/// The keys in the bar, the most needed first, since a narrow window has space for only some.
const KEYS: [(&str, &str); 6] = [
    ("Click the plan", "Send them there"),
    ("Drag", "Facing"),
    ("Hold Space", "Point"),
    ("↑ ↓", "Storey"),
    ("Backspace", "Undo"),
    ("P", "Layout"),
];
/// Sizes in lines.
const KEY_HEIGHT: f32 = 0.85;
const KEY_GAPS: [f32; 2] = [0.4, 1.3];
const BUTTON_INSET: f32 = 0.3;
const BUTTON_RADIUS: f32 = 0.4;

impl Painter<'_> {
    /// Draws text `height` lines high, and returns its width.
    fn text(&mut self, left: Vec2, height: f32, colour: Vec3, text: &str) -> f32 {
        self.canvas.text(
            &self.plane,
            left,
            height * self.line,
            colour.extend(1.0),
            text,
        );
        self.canvas.text_width(text, height * self.line)
    }

    fn button(&mut self, rect: Rect, icon_at: Vec2, icon: Icon, colour: Vec3) {
        let half_size = rect.size() / 2.0 - BUTTON_INSET * self.line;
        let radius = BUTTON_RADIUS * self.line;
        self.canvas.rounded_rectangle(
            &self.plane,
            rect.centre(),
            half_size,
            radius,
            RAISED.extend(1.0),
        );
        self.canvas
            .icon(&self.plane, icon_at, self.line, colour.extend(1.0), icon);
    }

    /// Draws the eye's image, and black all round the part of the window that shows it.
    fn picture(&mut self, window: Rect, Framing { eye, shown, .. }: Framing) {
        let ahead = Pose::new(eye.pose.transform_point(Vec3::NEG_Z), eye.pose.rotation);
        let [left, right, down, up] = eye.tangents.to_array();
        let plane = Plane::from_pose(ahead, 1.0);
        self.canvas
            .picture(&plane, Vec2::new(left, down), Vec2::new(right, up));
        let Rect { min, max } = window;
        for (min, max) in [
            (min, max.with_x(shown.min.x)),
            (min.with_x(shown.max.x), max),
            (min, max.with_y(shown.min.y)),
            (min.with_y(shown.max.y), max),
        ] {
            self.fill(Rect { min, max }, Vec3::ZERO);
        }
    }

    fn title(&mut self, panes: &GuidePanes, view: &DeskView) {
        self.fill(panes.title, PANEL);
        let left = panes.title.centre().with_x(panes.title.min.x + self.line);
        let width = (panes.storey_buttons[0].min.x - left.x) / self.line;
        let Some(plan) = &view.plan else {
            self.text(left, 1.0, MUTED, &card::elide("Drawing the plan…", width));
            return;
        };
        self.text(left, 1.1, TEXT, &card::elide(&plan.title, width / 1.1));
        let has_more = [plan.index > 0, plan.index + 1 < plan.region.plan_count()];
        for (index, icon) in [Icon::ChevronDown, Icon::ChevronUp].into_iter().enumerate() {
            let rect = panes.storey_buttons[index];
            self.button(
                rect,
                rect.centre(),
                icon,
                if has_more[index] { TEXT } else { TRACK },
            );
        }
    }

    fn bar(
        &mut self,
        GuidePanes {
            bar, menu_button, ..
        }: &GuidePanes,
    ) {
        self.fill(*bar, PANEL);
        let mut at = bar.centre().with_x(bar.min.x + 1.2 * self.line);
        self.button(*menu_button, at, Icon::Menu, ACCENT);
        self.text(at + Vec2::X * 0.8 * self.line, KEY_HEIGHT, TEXT, "Menu");
        at.x = menu_button.max.x + KEY_GAPS[0] * self.line;
        for (key, action) in KEYS {
            let widths = [key, action].map(|text| self.canvas.text_width(text, KEY_HEIGHT));
            if at.x + (widths[0] + KEY_GAPS[0] + widths[1]) * self.line > bar.max.x {
                break;
            }
            at.x += self.text(at, KEY_HEIGHT, ACCENT, key) + KEY_GAPS[0] * self.line;
            at.x += self.text(at, KEY_HEIGHT, MUTED, action) + KEY_GAPS[1] * self.line;
        }
    }

    fn card(&mut self, at: Vec2, card: Card, lines: &[impl AsRef<str>]) {
        card.draw(self.canvas, &self.plane.scaled_at(at, self.line), lines);
    }
}

/// The frame must be drawn with [`DeskView::camera`], faded to black, and have the eye's image as its
/// picture.
pub fn paint(canvas: &mut Canvas, view: &DeskView) {
    let layout = &view.layout;
    let mut painter = Painter {
        canvas,
        plane: Plane::on_screen(Vec2::ZERO, 2.0 / layout.window.size().y),
        line: layout.line,
    };
    let middle = layout.picture.centre();
    match view.framing {
        Some(framing) => painter.picture(layout.window, framing),
        None => painter.card(middle, Card::ABOVE, &["The headset shows nothing yet"]),
    }
    if let Some(panes) = &layout.guide {
        painter.fill(panes.plan, PANEL);
        if let Some(plan) = &view.plan {
            paint_plan::paint(&mut painter, panes.plan, plan, view);
        }
        painter.title(panes, view);
        painter.bar(panes);
    }
    if let Some((menu, pose, scale)) = &view.menu {
        let plane = painter.plane.scaled_at(pose.position.truncate(), *scale);
        draw_menu_panel(painter.canvas, plane, menu, false);
    }
    if let Some(name) = &view.name {
        let card = Card {
            heading_lines: 1,
            ..Card::ABOVE.with_icon(Icon::MapPin, MARKER)
        };
        let typed = format!("Name this view: {name}_");
        painter.card(middle, card, &[&typed, "Enter saves it, and Esc cancels"]);
    }
    if let Some(status) = &view.status {
        let at = middle.with_y(layout.picture.min.y + layout.line);
        let lines = card::wrap(&status.text, layout.picture.size().x / layout.line - 4.0);
        painter.card(
            at,
            Card::ABOVE.with_icon(status.icon, status.colour),
            &lines,
        );
    }
}
