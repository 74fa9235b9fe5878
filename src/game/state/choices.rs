//! Applies the player's choices to the game.

use super::{Game, GameEvent};
use crate::error::Result;
use crate::game::choice::{Choice, MenuPage};
use crate::game::menu::MenuPanel;
use crate::game::overview::Overview;
use crate::game::tape::Tape;
use crate::level::Place;

impl Game {
    /// Ignores held buttons until they are released, so that a press from before a change of mode
    /// does not act in the new mode.
    fn disarm(&mut self) {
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

    pub(super) fn show_overview(&mut self, open: bool) {
        if self.overview().is_some() == open {
            return;
        }
        self.disarm();
        // A teleport has faded the view to black already.
        if !self.overview().is_some_and(|overview| overview.is_closing) {
            self.overview_fade = 1.0;
        }
        self.modes.overview = None;
        if open {
            self.modes.tape = None;
            self.modes.overview = Some(Overview::open(&self.player, self.head));
        }
    }

    /// Marks the overview as closing, once a teleport out of it has begun.
    fn begin_closing_overview(&mut self) {
        if let Some(overview) = &mut self.modes.overview {
            overview.is_closing = true;
        }
    }

    pub(super) fn go_to(&mut self, place: Place) -> Result<()> {
        place.check()?;
        self.player.visit(place);
        self.begin_closing_overview();
        Ok(())
    }

    pub(super) fn apply_choice(&mut self, choice: &Choice) -> Result<()> {
        match (choice, &mut self.menu, &mut self.modes.overview) {
            (Choice::Set(changes), ..) => {
                self.change_settings(changes)?;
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
                self.last_page = Some(page);
            }
            (&Choice::Scroll(rows), Some(menu), _) => menu.scroll(rows as f32),
            (&Choice::Overview(open), ..) => self.show_overview(open),
            (&Choice::Storey(storeys), _, Some(overview)) => {
                overview.step_cut(&self.player, storeys)
            }
            (&Choice::Model(manipulation), _, Some(overview)) => {
                overview.manipulate(&self.player, manipulation)
            }
            (&Choice::Fly(on), ..) => {
                self.show_overview(false);
                self.modes.flying = on;
            }
            (&Choice::Through(on), ..) => {
                self.show_overview(false);
                self.modes.through = on;
                self.modes.tape = None;
            }
            (&Choice::Tape(on), ..) => {
                self.show_overview(false);
                self.disarm();
                self.modes.tape = on.then(Tape::default);
            }
            // These do nothing while the menu or the overview is closed.
            (Choice::Page(_) | Choice::Scroll(_) | Choice::Storey(_) | Choice::Model(_), ..) => {}
            (
                Choice::Look(_)
                | Choice::Screenshot
                | Choice::Recent(_)
                | Choice::Browse
                | Choice::Scale(_),
                ..,
            ) => {}
        }
        Ok(())
    }
}
