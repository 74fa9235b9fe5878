//! Turns the guide's mouse and keys into choices.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::state::{Desk, Drag, menu_context};
use super::storey_plan::{PlanMapping, StoreyPlan};
use crate::canvas::Icon;
use crate::game::{Choice, Game, MenuPage, MenuPanel, Row};
use crate::level::{FilePlace, Place, SavedView};
use crate::math::{Pose, from_xz, yaw_of};
use crate::overlay::theme;

/// A press this many lines from a viewpoint means that viewpoint, and a drag this long sets a facing.
const PICK_LINES: f32 = 0.6;
const DRAG_LINES: f32 = 0.6;
/// A beacon that is set on the plan floats this high, where the visitor's eyes will find it.
const PLAN_BEACON_HEIGHT: f32 = 1.2;
/// A beacon follows the mouse once that points this many metres away, which keeps recordings small.
const MIN_BEACON_MOVE: f32 = 0.02;
const MAX_NAME_CHARS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum DeskKey {
    /// Opens the menu, closes it, or cancels what is under way.
    Escape,
    Enter,
    Backspace,
    /// Shows the plan of the storey above or below.
    Storey(isize),
    NextViewpoint,
    NextArrangement,
}

pub enum DeskInput<'a> {
    /// The cursor's position in pixels from the window's top left, or `None` once it has left.
    Cursor(Option<Vec2>),
    Button {
        is_down: bool,
    },
    /// The wheel has turned this many notches up.
    Wheel(f32),
    /// The key that shows a beacon is down, or up.
    Pointing(bool),
    Key(DeskKey),
    Text(&'a str),
}

fn send(game: &Game, place: Place) -> Choice {
    Choice::Send(FilePlace::of(place, game.world().origin()))
}

impl Desk {
    /// Whether keys are text for now.
    pub fn is_typing(&self) -> bool {
        self.naming.is_some()
    }

    /// Returns what the input chooses.
    pub fn handle(&mut self, input: DeskInput, game: &Game) -> Vec<Choice> {
        let mut choices = self.choices_for(input, game);
        if !game.player().has_wearer() && choices.iter().any(Choice::needs_wearer) {
            choices.retain(|choice| !choice.needs_wearer());
            self.tell(Icon::Ban, theme::REFUSED, "Nobody wears the headset");
        }
        choices
    }

    fn choices_for(&mut self, input: DeskInput, game: &Game) -> Vec<Choice> {
        match input {
            DeskInput::Cursor(position) => {
                let window = self.layout().window;
                self.cursor =
                    position.map(|at| Vec2::new(window.min.x + at.x, window.max.y - at.y));
                self.turn_drag();
                Vec::from_iter(self.move_beacon(game))
            }
            DeskInput::Pointing(is_down) => {
                let was_down = std::mem::replace(&mut self.is_pointing, is_down);
                if was_down && !is_down {
                    return vec![Choice::Point(None)];
                }
                Vec::from_iter(self.move_beacon(game).filter(|_| !was_down))
            }
            DeskInput::Button { is_down: true } => self.press(game),
            DeskInput::Button { is_down: false } => {
                Vec::from_iter(self.drag.take().map(|drag| send(game, drag.place)))
            }
            DeskInput::Wheel(notches) => {
                if let Some(menu) = &mut self.menu {
                    menu.scroll(-notches);
                }
                Vec::new()
            }
            DeskInput::Text(text) => {
                if let Some((name, _)) = &mut self.naming {
                    let free = MAX_NAME_CHARS - name.chars().count();
                    name.extend(text.chars().filter(|it| !it.is_control()).take(free));
                }
                Vec::new()
            }
            DeskInput::Key(key) => Vec::from_iter(self.press_key(key, game)),
        }
    }

    fn press_key(&mut self, key: DeskKey, game: &Game) -> Option<Choice> {
        match (key, &mut self.naming) {
            (DeskKey::Enter, Some(_)) => return self.save_view(game),
            (DeskKey::Backspace, Some((name, _))) => _ = name.pop(),
            (DeskKey::Escape, Some(_)) => self.naming = None,
            (_, Some(_)) | (DeskKey::Enter, None) => {}
            (DeskKey::Backspace, None) => return Some(Choice::SendBack),
            (DeskKey::Escape, None) if self.drag.is_some() => self.drag = None,
            (DeskKey::Escape, None) => self.toggle_menu(),
            (DeskKey::Storey(up), None) => self.plans.change_storey(up),
            (DeskKey::NextArrangement, None) => self.arrangement = self.arrangement.next(),
            (DeskKey::NextViewpoint, None) => {
                let viewpoints = game.player().judge().viewpoints();
                let next = viewpoints.cycle().nth(self.viewpoints_visited)?;
                self.viewpoints_visited += 1;
                return Some(send(game, next.place));
            }
        }
        None
    }

    fn toggle_menu(&mut self) {
        self.menu = match self.menu {
            Some(_) => None,
            None => Some(MenuPanel::new(Pose::default(), 1.0, MenuPage::Visit)),
        };
    }

    /// The plan, if the cursor is on it, and the cursor.
    fn plan_under_cursor(&self) -> Option<(&StoreyPlan, PlanMapping, Vec2)> {
        let (layout, plan) = (self.layout(), self.plans.shown.as_deref()?);
        let pane = layout.guide?.plan;
        let cursor = self.cursor.filter(|&cursor| pane.contains(cursor))?;
        Some((plan, plan.fitted_to(pane, layout.line), cursor))
    }

    /// The point of the plan's floor that is under the cursor, whether or not there is ground.
    fn point_on_plan(&self, game: &Game) -> Option<Vec3> {
        let (plan, mapping, cursor) = self.plan_under_cursor()?;
        let point = mapping.to_world(cursor);
        let ground = plan
            .region
            .ground_at(&game.player().judge().body(), plan.index, point);
        Some(ground.unwrap_or(from_xz(point, plan.floor)))
    }

    /// The first thing that is drawn under the cursor in the picture.
    fn point_in_picture(&self, game: &Game) -> Option<Vec3> {
        let framing = self.framing(game.settings().xr.mirror_picture)?;
        let cursor = self
            .cursor
            .filter(|&cursor| framing.shown.contains(cursor))?;
        let from = framing.eye.pose.position;
        let to = from + framing.direction_at(self.layout().window, cursor);
        let [from, to] = [from, to].map(|point| match game.overview() {
            Some(overview) => overview.miniature.point_to_world(point),
            None => game.output().world_from_stage.transform_point(point),
        });
        let direction = (to - from).normalize();
        // What is over the miniature's cut is not drawn.
        let above_cut = game
            .overview()
            .map_or(0.0, |it| (from.y - it.cutaway.height) / -direction.y);
        let from = from + direction * above_cut.max(0.0);
        let hit = game
            .world()
            .cast_at_drawn(from, direction, &game.output().doors);
        Some(hit.filter(|_| from.is_finite())?.point)
    }

    fn move_beacon(&self, game: &Game) -> Option<Choice> {
        if !self.is_pointing {
            return None;
        }
        let on_plan = self
            .point_on_plan(game)
            .map(|floor| floor + Vec3::Y * PLAN_BEACON_HEIGHT);
        let point = on_plan.or_else(|| self.point_in_picture(game))?;
        let has_moved = game
            .beacon()
            .is_none_or(|old| old.distance(point) > MIN_BEACON_MOVE);
        has_moved.then(|| Choice::Point(Some(game.world().origin() + point.as_dvec3())))
    }

    fn press(&mut self, game: &Game) -> Vec<Choice> {
        if self.is_typing() {
            return Vec::new();
        }
        if self.menu.is_some() {
            return self.click_menu(game);
        }
        let (Some(panes), Some(cursor)) = (self.layout().guide, self.cursor) else {
            return Vec::new();
        };
        if panes.menu_button.contains(cursor) {
            self.toggle_menu();
        } else if let Some(index) = panes
            .storey_buttons
            .iter()
            .position(|it| it.contains(cursor))
        {
            self.plans.change_storey([-1, 1][index]);
        } else if !self.is_pointing {
            self.drag = self.place_on_plan(game).map(|place| Drag {
                from: cursor,
                place,
            });
        }
        Vec::new()
    }

    /// The viewpoint under the cursor, or else that point of the floor, with the visitor's own facing.
    fn place_on_plan(&self, game: &Game) -> Option<Place> {
        let (plan, mapping, cursor) = self.plan_under_cursor()?;
        let distance = |place: &Place| mapping.to_pixel(place.feet.xz()).distance(cursor);
        let viewpoints = plan
            .spots
            .iter()
            .filter(|spot| !spot.is_room)
            .map(|spot| spot.place);
        viewpoints
            .filter(|place| distance(place) < PICK_LINES * self.layout().line)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .or_else(|| {
                Some(Place::new(
                    self.point_on_plan(game)?,
                    game.output().stance.yaw,
                ))
            })
    }

    fn turn_drag(&mut self) {
        let min_length = DRAG_LINES * self.layout().line;
        if let (Some(drag), Some(cursor)) = (&mut self.drag, self.cursor)
            && cursor.distance(drag.from) > min_length
        {
            let way = cursor - drag.from;
            drag.place.yaw = yaw_of(Vec3::new(way.x, 0.0, -way.y));
        }
    }

    fn click_menu(&mut self, game: &Game) -> Vec<Choice> {
        self.lay_out_menu(game);
        let Some(menu) = &self.menu else {
            return Vec::new();
        };
        let Some((row, arrow)) = menu.hovered() else {
            // A click beside the panel closes it.
            let half_size = crate::game::menu_layout::HALF_SIZE;
            self.menu.take_if(|menu| {
                menu.pointer
                    .is_some_and(|at| at.abs().cmpgt(half_size).any())
            });
            return Vec::new();
        };
        if row == Row::SaveView {
            self.begin_naming(game);
        }
        let mut choices = row.choices_on_click(arrow, menu_context(game));
        // These are about this panel, and not the visitor's.
        choices.retain(|choice| {
            match (choice, &mut self.menu) {
                (Choice::Close, _) => self.menu = None,
                (&Choice::Page(page), Some(menu)) => menu.set_page(page),
                (&Choice::Scroll(rows), Some(menu)) => menu.scroll(rows as f32),
                _ => return true,
            }
            false
        });
        choices
    }

    /// Takes the visitor's place as it is now, since they may have moved on before it has a name.
    fn begin_naming(&mut self, game: &Game) {
        self.menu = None;
        match game.place_to_save() {
            Ok(place) => self.naming = Some((String::new(), place)),
            Err(refusal) => self.refuse(refusal),
        }
    }

    fn save_view(&mut self, game: &Game) -> Option<Choice> {
        let (typed, place) = self.naming.take()?;
        let is_free = |name: &String| game.views().iter().all(|view| view.name != *name);
        let name = match typed.trim() {
            "" => (1..).map(|number| format!("View {number}")).find(is_free)?,
            typed => typed.to_owned(),
        };
        self.tell(
            Icon::MapPin,
            theme::MARKER,
            format!("Saved the view {name}"),
        );
        let at = FilePlace::of(place, game.world().origin());
        Some(Choice::Save(SavedView { name, at }))
    }
}
