//! The open menu: where it stands, which page it shows, and what the hand points at.

use glam::{Vec2, Vec3};

use super::dials::Arrow;
use super::layout::{MenuCell, MenuLayout, SHOWN_ROWS};
use super::rows::{Row, Situation};
use crate::app::choice::MenuPage;
use crate::math::Pose;

/// A stick that is pushed all the way scrolls these rows a second, and one under the second length
/// none.
const SCROLL_SPEED: f32 = 9.0;
const STICK_AT_REST: f32 = 0.3;

/// It is in stage space, so that it stays put in the room.
#[derive(Debug)]
pub struct MenuPanel {
    pub layout: &'static MenuLayout,
    pub pose: Pose,
    /// Metres for each panel unit.
    pub scale: f32,
    pub page: MenuPage,
    pub cells: Vec<MenuCell>,
    /// Of the whole page, and how many of them have gone off the top.
    rows: Vec<Row>,
    scrolled: f32,
    pub hand: Option<Pose>,
    /// Where the hand points on it.
    pub pointer: Option<Vec2>,
}

impl MenuPanel {
    /// In front of the head. Before a wall it comes nearer and shrinks, so that it looks the same.
    pub fn before(situation: Situation, layout: &'static MenuLayout, page: MenuPage) -> Self {
        let player = situation.player;
        let head = player.output().head;

        let facing = Pose::looking(head.position, head.yaw(), head.pitch());
        let body = player.judge().body();
        let mut scale = 1f32;
        for corner in [
            (0.0, 0.0),
            (-1.0, -1.0),
            (1.0, -1.0),
            (-1.0, 1.0),
            (1.0, 1.0),
        ] {
            let on_panel = (Vec2::from(corner) * layout.clear_square).extend(-layout.distance);
            if let Some(wall) =
                body.obstacle_between(head.position, facing.transform_point(on_panel))
            {
                scale = scale.min(wall.t - layout.wall_gap);
            }
        }
        if situation.modes.overview.is_some() {
            // There are no walls then, but the model is near.
            scale = layout.least_scale;
        }
        let scale = scale.max(layout.least_scale);
        let middle = facing.transform_point(Vec3::NEG_Z * layout.distance * scale);
        // Subtracting first keeps the digits that an inverse would lose far from the origin.
        let world_from_stage = player.output().world_from_stage;
        let back = world_from_stage.rotation.inverse();
        let pose = Pose::new(
            back * (middle - world_from_stage.position),
            back * facing.rotation,
        );
        Self {
            layout,
            pose,
            scale,
            page,
            cells: Vec::new(),
            rows: Vec::new(),
            scrolled: 0.0,
            hand: None,
            pointer: None,
        }
    }

    pub fn turn_to(&mut self, page: MenuPage) {
        self.page = page;
        self.scrolled = 0.0;
    }

    pub fn scroll(&mut self, rows: f32) {
        self.scrolled += rows;
    }

    pub fn scroll_by_stick(&mut self, stick: Vec2, dt: f32) {
        if stick.y.abs() > STICK_AT_REST {
            self.scroll(-stick.y * SCROLL_SPEED * dt);
        }
    }

    /// Brings the cells up to date.
    pub fn lay_out(&mut self, situation: Situation) {
        self.rows.clear();
        situation.add_rows(self.page, &mut self.rows);
        let hidden = self.rows.len().saturating_sub(SHOWN_ROWS);
        self.scrolled = self.scrolled.clamp(0.0, hidden as f32);
        let mut cells = Vec::new();
        self.layout
            .add_cells(&self.rows, self.scrolled.round() as usize, &mut cells);
        if cells != self.cells {
            self.cells = cells;
            self.log(situation);
        }
    }

    /// Tests find their rows by this.
    fn log(&self, situation: Situation) {
        let described = self.cells.iter().map(|cell| {
            let place = self
                .pose
                .transform_point(cell.middle.extend(0.0) * self.scale);
            (cell.row.label(situation), place)
        });
        log::debug!(
            "the menu shows {}",
            serde_json::json!(Vec::from_iter(described))
        );
    }

    /// The part of the page that is shown, from 0 at its top to 1. `None` if all of it is.
    pub fn shown_part(&self) -> Option<[f32; 2]> {
        if self.rows.len() <= SHOWN_ROWS {
            return None;
        }
        let first = self.scrolled.round();
        Some([first, first + SHOWN_ROWS as f32].map(|row| row / self.rows.len() as f32))
    }

    pub fn point(&mut self, hand: Option<Pose>) {
        self.hand = hand;
        self.pointer = hand.and_then(|hand| self.met_by(hand));
    }

    fn met_by(&self, hand: Pose) -> Option<Vec2> {
        let to_panel = self.pose.rotation.inverse();
        let from = to_panel * (hand.position - self.pose.position);
        let along = to_panel * hand.forward();
        if from.z <= 0.0 || along.z >= 0.0 {
            return None;
        }
        let at = (from - along * (from.z / along.z)).truncate() / self.scale;
        at.abs().cmple(self.layout.half_size()).all().then_some(at)
    }

    /// The row under the pointer, and the way that a click would move it.
    pub fn hovered(&self) -> Option<(Row, Arrow)> {
        let pointer = self.pointer?;
        let is_under = |cell: &&MenuCell| (cell.middle - pointer).abs().cmple(cell.half).all();
        let cell = self.cells.iter().find(is_under)?;
        let is_back = (pointer.x - self.layout.back_arrow).abs() <= self.layout.arrow_reach;
        Some((cell.row, if is_back { Arrow::Back } else { Arrow::Forward }))
    }
}
