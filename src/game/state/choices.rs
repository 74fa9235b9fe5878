//! Applies the player's choices to the game.

use glam::Vec3;

use super::{CLICK_HAPTIC, Game, GameEvent, GuidedMove};
use crate::error::Result;
use crate::game::choice::{Choice, MenuPage};
use crate::game::hints::Lesson;
use crate::game::inspector::Inspector;
use crate::game::menu::MenuPanel;
use crate::game::overview::{Cutter, Recut};
use crate::game::tape::Tape;
use crate::level::Place;
use crate::things::Holder;

impl Game {
    /// Ignores held buttons until they are released, so that a press from before a change of mode
    /// does not act in the new mode.
    pub(super) fn disarm(&mut self) {
        self.buttons.disarm();
        self.player.disarm();
    }

    /// Opens or closes the menu. A menu that is open already is put in front of the head again.
    pub(super) fn show_menu(&mut self, open: bool) {
        if self.menu.is_some() != open {
            self.events.push(GameEvent::Menu { open });
            self.disarm();
        }
        self.menu = None;
        if open {
            let default_page = match self.host.likely_scale {
                Some(_) => MenuPage::Levels,
                None => MenuPage::Go,
            };
            let page = self.last_page.unwrap_or(default_page);
            self.menu = Some(MenuPanel::in_front_of_head(self.menu_context(), page));
        }
    }

    /// Opens the menu at the card of what the inspector points at, if it points at anything.
    pub(super) fn show_card(&mut self) {
        if let Some(card) = self
            .modes
            .inspector
            .as_mut()
            .and_then(|it| it.card.as_mut())
        {
            card.open(self.things.level());
            self.ui_haptic = Some(CLICK_HAPTIC);
            self.show_menu(true);
            self.menu
                .iter_mut()
                .for_each(|menu| menu.set_page(MenuPage::Card));
        }
    }

    pub(super) fn show_overview(&mut self, open: bool) {
        if !open {
            self.cutter = Cutter::default();
        }
        if open && self.overview().is_none() && !self.cutter.is_opening() {
            self.recut(Recut::Open);
        } else if !open && let Some(overview) = self.modes.overview.take() {
            self.disarm();
            // A teleport has faded the view to black already.
            if !overview.is_closing {
                self.cut_fade = 1.0;
            }
        }
    }

    /// Makes an overview that is open, or opening, anew. It stays as it is until then.
    pub(super) fn reopen_overview(&mut self) {
        if self.overview().is_some() || self.cutter.is_opening() {
            self.cutter = Cutter::default();
            self.recut(Recut::Open);
        }
    }

    pub(super) fn recut(&mut self, reason: Recut) {
        self.cutter.push(reason);
        self.advance_cutter(reason == Recut::Open);
    }

    /// Goes on with the cuts. With `was_opening`, the overview may have just appeared.
    fn advance_cutter(&mut self, was_opening: bool) {
        self.cutter.advance(
            &mut self.modes.overview,
            &self.player,
            self.head,
            self.background,
        );
        if was_opening && !self.cutter.is_opening() {
            self.disarm();
            self.cut_fade = 1.0;
            self.hints.learn(Lesson::Overview);
            self.modes.put_tools_away();
        }
    }

    fn finish_cut(&mut self) -> Result<()> {
        let was_opening = self.cutter.is_opening();
        self.cutter
            .finish(&mut self.modes.overview, &self.player, self.head)?;
        self.advance_cutter(was_opening);
        Ok(())
    }

    /// Marks the overview as closing, once a teleport out of it has begun.
    pub(super) fn begin_closing_overview(&mut self) {
        if let Some(overview) = &mut self.modes.overview {
            overview.is_closing = true;
        }
        self.cutter = Cutter::default();
    }

    pub(super) fn go_to(&mut self, place: Place) -> Result<()> {
        place.check()?;
        self.player.visit(place);
        self.begin_closing_overview();
        Ok(())
    }

    /// Applies the queued choices that need no wearer. The rest wait for one, except a guide's moves,
    /// which would take a later visitor by surprise.
    pub(super) fn apply_choices_for_nobody(&mut self) -> Result<()> {
        let pending = &mut self.pending_choices;
        pending.retain(|choice| !matches!(choice, Choice::Send(_) | Choice::SendBack));
        // A recording has each choice in the frame in which it took hold.
        let choices = Vec::from_iter(pending.extract_if(.., |choice| !choice.needs_wearer()));
        for choice in &choices {
            match choice {
                Choice::StartOver => self.end_turn(),
                other => self.apply_choice(other)?,
            }
        }
        self.chosen = choices;
        Ok(())
    }

    pub(super) fn apply_choice(&mut self, choice: &Choice) -> Result<()> {
        match (choice, &mut self.menu, &mut self.modes.overview) {
            (Choice::Set(changes), ..) => {
                let before = self.settings.comfort.clone();
                self.change_settings(changes)?;
                // The eyes must not be seen to move, least of all by a guide's hand.
                let now = &self.settings.comfort;
                if (now.seated, now.eye_height) != (before.seated, before.eye_height) {
                    self.cut_fade = 1.0;
                    self.holds_cut_fade = true;
                }
                self.events.extend(changes.keys().map(GameEvent::Setting));
            }
            (Choice::Undo, ..) => {
                self.show_overview(false);
                self.player.undo();
            }
            (Choice::Restart, ..) => {
                self.player.restart();
                self.begin_closing_overview();
            }
            (&Choice::Viewpoint(index), ..) => {
                let viewpoint = self.player.judge().viewpoints().nth(index);
                if let Some(place) = viewpoint.map(|viewpoint| viewpoint.place) {
                    self.go_to(place)?;
                }
            }
            (Choice::Quit, ..) => self.events.push(GameEvent::Quit),
            (Choice::Close, ..) => self.show_menu(false),
            (&Choice::Page(page), Some(menu), _) => {
                menu.set_page(page);
                self.last_page = Some(page.tab());
            }
            (&Choice::Scroll(rows), Some(menu), _) => menu.scroll(rows as f32),
            (&Choice::Overview(open), ..) => self.show_overview(open),
            (&Choice::Storey(storeys), ..) => self.recut(Recut::Storeys(storeys)),
            (Choice::Cut, ..) => self.finish_cut()?,
            (&Choice::Model(manipulation), _, Some(overview)) => {
                if let Some(reason) = overview.manipulate(&self.player, manipulation) {
                    self.recut(reason);
                }
            }
            (&Choice::Fly(on), ..) => {
                self.show_overview(false);
                self.modes.flying = on;
            }
            (&Choice::Through(on), ..) => {
                self.show_overview(false);
                self.modes.through = on;
                self.modes.put_tools_away();
            }
            (&Choice::Tape(on), ..) => {
                self.show_overview(false);
                self.disarm();
                self.modes.tape = on.then(Tape::default);
                self.modes.inspector.take_if(|_| on);
            }
            (&Choice::Inspect(on), ..) => {
                self.show_overview(false);
                self.disarm();
                self.modes.inspector = on.then(Inspector::default);
                self.modes.tape.take_if(|_| on);
            }
            (Choice::Mark(pattern, mark), ..) => {
                let new = (pattern.clone(), mark.clone());
                if !self.marks.contains(&new) {
                    self.set_marks([&self.marks[..], &[new]].concat());
                }
            }
            (Choice::Unmark(pattern), ..) => {
                self.set_marks(
                    self.marks
                        .iter()
                        .filter(|it| it.0 != *pattern)
                        .cloned()
                        .collect(),
                );
            }
            (Choice::Tidy, ..) => self.tidy(),
            (Choice::Take(true), ..) => self.take_by_gaze(),
            (Choice::Take(false), ..) => self.things.release(Holder::Gaze, Some(Vec3::ZERO)),
            (Choice::Throw, ..) => self.throw_by_gaze(),
            (&Choice::Send(place), ..) => self.send_to(place),
            (Choice::SendBack, ..) => self.send_back(),
            (Choice::StartOver, ..) => self.begin_cue(GuidedMove::StartOver),
            (&Choice::Point(point), ..) => self.guiding.beacon = point,
            (Choice::Save(view), ..) => self.replace_view(&view.name, Some(view)),
            (Choice::Forget(name), ..) => self.replace_view(name, None),
            // These do nothing while the menu or the overview is closed.
            (Choice::Page(_) | Choice::Scroll(_) | Choice::Model(_), ..) => {}
            (
                Choice::Look(_)
                | Choice::Screenshot
                | Choice::Recent(_)
                | Choice::Browse
                | Choice::Scale(_)
                | Choice::Correct,
                ..,
            ) => {}
        }
        Ok(())
    }
}
