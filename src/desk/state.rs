//! The desk's state, and the view that is made of it.

use std::time::{Duration, Instant};

use glam::Vec2;

use super::camera::{Framing, SteadyCamera};
use super::layout::{Arrangement, Layout};
use super::plans::Plans;
use super::view::{DeskView, Status};
use crate::canvas::Icon;
use crate::game::{
    Audience, Game, GameEvent, GuidedMove, MenuContext, MenuPanel, MenuView, menu_layout,
};
use crate::level::Place;
use crate::overlay::theme;
use crate::render::View;
use crate::settings::MirrorPicture;
use crate::teleport::Refusal;

const STATUS_DURATION: Duration = Duration::from_secs(4);
/// The menu fills at most this share of the picture's pane, and its unit is at most this many lines.
const MENU_SHARE: f32 = 0.86;
const MAX_MENU_LINES: f32 = 24.0;

/// A press on the plan, which sends the visitor when it is let go.
pub(super) struct Drag {
    pub from: Vec2,
    pub place: Place,
}

#[derive(Default)]
pub struct Desk {
    pub(super) window_size: [u32; 2],
    pub(super) arrangement: Arrangement,
    camera: SteadyCamera,
    /// The eye that the last picture was drawn from, in stage space, and when.
    pub(super) last_eye: Option<(View, Instant)>,
    pub(super) plans: Plans,
    pub(super) cursor: Option<Vec2>,
    pub(super) drag: Option<Drag>,
    pub(super) is_pointing: bool,
    pub(super) menu: Option<MenuPanel>,
    /// The name that is being typed for a view, and the place that it is for.
    pub(super) naming: Option<(String, Place)>,
    /// How many viewpoints the Tab key has gone through.
    pub(super) viewpoints_visited: usize,
    status: Option<(Status, Instant)>,
}

pub(super) fn menu_context(game: &Game) -> MenuContext<'_> {
    MenuContext {
        audience: Audience::Guide,
        ..game.menu_context()
    }
}

impl Desk {
    pub(super) fn layout(&self) -> Layout {
        Layout::new(self.window_size, self.arrangement)
    }

    pub(super) fn framing(&self, picture: MirrorPicture) -> Option<Framing> {
        Some(self.camera.frame(self.last_eye?.0, &self.layout(), picture))
    }

    pub(super) fn tell(&mut self, icon: Icon, colour: glam::Vec3, text: impl Into<String>) {
        let text = text.into();
        log::debug!("the desk says: {text}");
        self.status = Some((Status { icon, colour, text }, Instant::now()));
    }

    pub(super) fn refuse(&mut self, refusal: Refusal) {
        let reason = match refusal {
            Refusal::NoHit => "there is no floor",
            Refusal::Forbidden => "it is off limits",
            Refusal::TooSteep => "it is too steep",
            Refusal::NoFooting => "it is too narrow",
            Refusal::NoAnchor => "only viewpoints are allowed",
            _ => "there is no room",
        };
        self.tell(
            Icon::Ban,
            theme::REFUSED,
            format!("Nobody can stand there: {reason}"),
        );
    }

    /// Whether a frame of the game should replace the picture. The steady one holds its last frame
    /// through a blink.
    pub fn wants_picture(game: Option<&Game>) -> bool {
        game.is_none_or(|game| {
            game.blink() == 0.0 || game.settings().xr.mirror_picture == MirrorPicture::Eye
        })
    }

    /// Notes that the picture is now that of this eye, which is in stage space.
    pub fn set_picture(&mut self, eye: View) {
        let now = Instant::now();
        let since = self.last_eye.map_or(now, |(_, at)| at);
        self.camera.follow(&eye, (now - since).as_secs_f32());
        self.last_eye = Some((eye, now));
    }

    /// Notes that the window has shown something else, so that there is no picture.
    pub fn forget_picture(&mut self) {
        self.last_eye = None;
    }

    /// Takes the events of the step that the game has just made.
    pub fn observe(&mut self, game: &Game) {
        for event in game.events() {
            if let GameEvent::SendRefused(refusal) = event {
                self.refuse(*refusal);
            }
        }
    }

    /// Brings the menu's place, rows and pointer up to date.
    pub(super) fn lay_out_menu(&mut self, game: &Game) {
        let layout = self.layout();
        let Some(menu) = &mut self.menu else { return };
        let pane = match self.arrangement {
            Arrangement::LargePlan => layout.window,
            _ => layout.picture,
        };
        let fitting = (MENU_SHARE * pane.size() / (2.0 * menu_layout::HALF_SIZE)).min_element();
        menu.scale = fitting.min(MAX_MENU_LINES * layout.line);
        menu.pose.position = pane.centre().extend(0.0);
        menu.pointer = self
            .cursor
            .map(|cursor| (cursor - pane.centre()) / menu.scale);
        menu.lay_out(menu_context(game));
    }

    /// What a window of this size shows now. `loads` counts the levels that have arrived.
    pub fn view(&mut self, game: Option<&Game>, loads: u32, window_size: [u32; 2]) -> DeskView {
        self.window_size = window_size;
        let picture = game.map(|game| game.settings().xr.mirror_picture);
        let mut view = DeskView::empty(self.layout(), self.framing(picture.unwrap_or_default()));
        let Some(game) = game else { return view };
        if let Some(panes) = view.layout.guide {
            self.plans.update(game, loads, panes.plan, view.layout.line);
            view.plan.clone_from(&self.plans.shown);
        }
        let stance = game.output().stance;
        view.visitor = Some(Place::new(stance.feet, stance.yaw));
        view.target = match (&self.drag, game.cue()) {
            (Some(drag), _) => Some(drag.place),
            (None, Some(GuidedMove::To(feet, yaw))) => {
                Some(Place::new(game.world().attached_position(feet), yaw))
            }
            _ => None,
        };
        view.beacon = game.beacon();
        self.lay_out_menu(game);
        view.menu = self.menu.as_ref().map(|menu| {
            (
                MenuView::of(menu, menu_context(game)).into_owned(),
                menu.pose,
                menu.scale,
            )
        });
        view.name = self.naming.as_ref().map(|(name, _)| name.clone());
        self.status
            .take_if(|(_, since)| since.elapsed() > STATUS_DURATION);
        view.status = self.status.as_ref().map(|(status, _)| status.clone());
        view
    }
}
