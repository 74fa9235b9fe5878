//! The open menu: its pose, which page it shows, and what the hand points at.

use glam::{Vec2, Vec3};

use super::layout::{self, MenuCell, VISIBLE_ROWS};
use super::rows::{MenuContext, Row};
use super::setting_rows::Arrow;
use crate::game::choice::MenuPage;
use crate::math::Pose;

/// The panel's distance from the head, where no wall is nearer.
const DISTANCE: f32 = 1.25;
/// The half-size of the square that is kept in front of walls.
const CLEAR_SQUARE: f32 = 0.57;
/// The gap between the panel and a wall, as a fraction of the distance.
const WALL_GAP: f32 = 0.05;
/// The panel comes no nearer than this fraction of the distance, where the eyes could not focus on
/// it.
const MIN_SCALE: f32 = 0.5;
/// The rows a second that a fully pushed stick scrolls.
const SCROLL_SPEED: f32 = 9.0;
/// A stick that is pushed less than this does not scroll.
const STICK_DEAD_ZONE: f32 = 0.3;

/// The open menu. It is in stage space, so that it stays put in the room.
#[derive(Debug)]
pub struct MenuPanel {
    pub pose: Pose,
    /// Metres for each panel unit.
    pub scale: f32,
    pub page: MenuPage,
    pub cells: Vec<MenuCell>,
    /// All the rows of the page, shown or not.
    rows: Vec<Row>,
    /// The number of rows that have scrolled off the top.
    scroll_offset: f32,
    pub hand: Option<Pose>,
    /// Where the hand points on the panel, in panel units.
    pub pointer: Option<Vec2>,
}

impl MenuPanel {
    /// Places the panel in front of the head. Near a wall it comes closer and shrinks, so that it
    /// looks the same.
    pub fn in_front_of_head(context: MenuContext, page: MenuPage) -> Self {
        let player = context.player;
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
            let on_panel = (Vec2::from(corner) * CLEAR_SQUARE).extend(-DISTANCE);
            if let Some(wall) =
                body.obstacle_between(head.position, facing.transform_point(on_panel))
            {
                scale = scale.min(wall.t - WALL_GAP);
            }
        }
        if context.modes.overview.is_some() {
            // The overview has no walls, but the miniature is near.
            scale = MIN_SCALE;
        }
        let scale = scale.max(MIN_SCALE);
        let centre = facing.transform_point(Vec3::NEG_Z * DISTANCE * scale);
        // Subtracting first keeps the digits that an inverse would lose far from the origin.
        let world_from_stage = player.output().world_from_stage;
        let inverse_rotation = world_from_stage.rotation.inverse();
        let pose = Pose::new(
            inverse_rotation * (centre - world_from_stage.position),
            inverse_rotation * facing.rotation,
        );
        Self::new(pose, scale, page)
    }

    pub fn new(pose: Pose, scale: f32, page: MenuPage) -> Self {
        Self {
            pose,
            scale,
            page,
            cells: Vec::new(),
            rows: Vec::new(),
            scroll_offset: 0.0,
            hand: None,
            pointer: None,
        }
    }

    pub fn set_page(&mut self, page: MenuPage) {
        self.page = page;
        self.scroll_offset = 0.0;
    }

    pub fn scroll(&mut self, rows: f32) {
        self.scroll_offset += rows;
    }

    pub fn scroll_by_stick(&mut self, stick: Vec2, dt: f32) {
        if stick.y.abs() > STICK_DEAD_ZONE {
            self.scroll(-stick.y * SCROLL_SPEED * dt);
        }
    }

    /// Brings the cells up to date.
    pub fn lay_out(&mut self, context: MenuContext) {
        if !context.audience.has_page(self.page) {
            self.set_page(MenuPage::Go);
        }
        self.rows.clear();
        context.add_rows(self.page, &mut self.rows);
        let hidden = self.rows.len().saturating_sub(VISIBLE_ROWS);
        self.scroll_offset = self.scroll_offset.clamp(0.0, hidden as f32);
        let mut cells = Vec::new();
        layout::add_cells(
            &self.rows,
            self.scroll_offset.round() as usize,
            context.audience,
            &mut cells,
        );
        if cells != self.cells {
            self.cells = cells;
            self.log(context);
        }
    }

    /// Logs each cell's label and position. Tests find their rows by this.
    fn log(&self, context: MenuContext) {
        let described = self.cells.iter().map(|cell| {
            let position = self
                .pose
                .transform_point(cell.centre.extend(0.0) * self.scale);
            (cell.row.label(context), position)
        });
        log::debug!(
            "the menu shows {}",
            serde_json::json!(Vec::from_iter(described))
        );
    }

    /// The part of the page that is shown, from 0 at its top to 1. `None` if all of it is.
    pub(super) fn visible_range(&self) -> Option<[f32; 2]> {
        if self.rows.len() <= VISIBLE_ROWS {
            return None;
        }
        let first = self.scroll_offset.round();
        Some([first, first + VISIBLE_ROWS as f32].map(|row| row / self.rows.len() as f32))
    }

    pub fn update_pointer(&mut self, hand: Option<Pose>) {
        self.hand = hand;
        self.pointer = hand.and_then(|hand| self.intersect_ray(hand));
    }

    /// Where the hand's ray hits the front of the panel, in panel units.
    fn intersect_ray(&self, hand: Pose) -> Option<Vec2> {
        let to_panel = self.pose.rotation.inverse();
        let origin = to_panel * (hand.position - self.pose.position);
        let direction = to_panel * hand.forward();
        if origin.z <= 0.0 || direction.z >= 0.0 {
            return None;
        }
        let at = (origin - direction * (origin.z / direction.z)).truncate() / self.scale;
        at.abs().cmple(layout::HALF_SIZE).all().then_some(at)
    }

    /// The row under the pointer, and the direction in which a click would move its value.
    pub fn hovered(&self) -> Option<(Row, Arrow)> {
        let pointer = self.pointer?;
        let is_under = |cell: &&MenuCell| (cell.centre - pointer).abs().cmple(cell.half_size).all();
        let cell = self.cells.iter().find(is_under)?;
        let is_back = (pointer.x - layout::BACK_ARROW_X).abs() <= layout::BACK_ARROW_REACH;
        Some((cell.row, if is_back { Arrow::Back } else { Arrow::Forward }))
    }
}
