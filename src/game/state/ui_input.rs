//! Routes the hands' input to the menu, the overview or a tool, whichever is in front.
//!
//! As with the arc, a click goes to what was highlighted in the frame before, since pulling a
//! trigger jerks the hand.

use super::{BackgroundTiming, CLICK_HAPTIC, ClickSource, Game, GameEvent};
use crate::error::Result;
use crate::game::buttons::{Presses, dominant_stick};
use crate::game::choice::{Choice, Manipulation};
use crate::game::hints::Lesson;
use crate::game::tape::Tape;
use crate::player::{Event, Haptic, Input};

/// A flick of the stick turns the miniature by this angle.
const FLICK_TURN_DEGREES: f32 = 30.0;
/// A fully pushed stick resizes the miniature by this factor in a second.
const ZOOM_PER_SECOND: f32 = 2.5;
/// A stick that is pushed less than this does not resize it.
const ZOOM_DEAD_ZONE: f32 = 0.3;

impl Game {
    pub(super) fn handle_ui_input(&mut self, input: &Input, dt: f32) -> Result<()> {
        let presses = self.buttons.read(input, self.output().aiming_hand);
        if input.recentre {
            self.reopen_overview();
        }
        let was_open = self.menu.is_some();
        if presses.menu && was_open {
            self.show_menu(false);
        } else if presses.menu || input.recentre && was_open {
            self.show_menu(true);
            self.hints.learn(Lesson::Menu);
        }

        let mut choices = std::mem::take(&mut self.pending_choices);
        if let Some(menu) = &mut self.menu {
            menu.scroll_by_stick(dominant_stick(input), dt);
            if presses.click
                && choices
                    .iter()
                    .all(|choice| matches!(choice, Choice::Point(_)))
                && self.clicks == ClickSource::Pointed
                && let Some((row, arrow)) = menu.hovered()
            {
                let clicked = row.choices_on_click(arrow, self.menu_context());
                if !clicked.is_empty() {
                    self.ui_haptic = Some(CLICK_HAPTIC);
                }
                choices.extend(clicked);
            }
        } else if !was_open {
            self.handle_overview_input(input, &presses, dt)?;
            self.handle_tool_input(&presses);
        }
        if self.background == BackgroundTiming::WhenDone && self.cutter.is_ready() {
            choices.insert(0, Choice::Cut);
        }
        for choice in &choices {
            self.apply_choice(choice)?;
        }
        self.chosen = choices;
        Ok(())
    }

    fn handle_overview_input(&mut self, input: &Input, presses: &Presses, dt: f32) -> Result<()> {
        let Some(overview) = &mut self.modes.overview else {
            return Ok(());
        };
        if overview.is_closing {
            return Ok(());
        }
        if presses.undo {
            self.show_overview(false);
            return Ok(());
        }
        if presses.click
            && let Some(pointer) = overview.pointer
        {
            match pointer.outcome {
                Ok(place) => {
                    self.ui_haptic = Some(Haptic::ARRIVAL);
                    return self.go_to(place);
                }
                Err(refusal) => {
                    self.ui_haptic = Some(Haptic::REFUSAL);
                    self.events.push(GameEvent::Player(Event::Refused(refusal)));
                }
            }
        }
        // The Tab key teleports the player to the next anchor, as it does outside the overview.
        overview.is_closing |= input.next_anchor;
        if let Some(manipulation) = overview.update_grips(input) {
            self.apply_choice(&Choice::Model(manipulation))?;
        }
        if presses.is_gripping && self.output().is_one_handed {
            self.resize_by_stick(input, dt)?;
        } else if presses.flick.y != 0 {
            self.apply_choice(&Choice::Storey(presses.flick.y))?;
        }
        if presses.flick.x != 0
            && let Some(overview) = self.overview()
        {
            let manipulation = Manipulation {
                about: overview.centre(),
                turn: FLICK_TURN_DEGREES * presses.flick.x as f32,
                ..Manipulation::default()
            };
            self.apply_choice(&Choice::Model(manipulation))?;
        }
        Ok(())
    }

    /// Resizes the miniature about the point that the hand points at, for a player who has no second
    /// hand to stretch it with.
    fn resize_by_stick(&mut self, input: &Input, dt: f32) -> Result<()> {
        let stick = dominant_stick(input);
        if let Some(overview) = self.overview()
            && stick.y.abs() > stick.x.abs().max(ZOOM_DEAD_ZONE)
        {
            let pointed_at = overview.pointer.and_then(|pointer| pointer.end);
            let manipulation = Manipulation {
                about: pointed_at.unwrap_or_else(|| overview.centre()),
                zoom: ZOOM_PER_SECOND.powf(stick.y * dt),
                ..Manipulation::default()
            };
            self.apply_choice(&Choice::Model(manipulation))?;
        }
        Ok(())
    }

    fn handle_tool_input(&mut self, presses: &Presses) {
        // While there is an arc, the grip is for cancelling that.
        if self.modes.has_tool() && presses.cancel && self.player.output().aim.is_none() {
            self.disarm();
            self.modes.put_tools_away();
        } else if presses.click {
            self.show_card();
            if let Some(measurement) = self.modes.tape.as_mut().and_then(Tape::click) {
                self.ui_haptic = Some(CLICK_HAPTIC);
                self.events.push(GameEvent::Measure(measurement));
            }
        }
    }

    /// Finds what the aiming hand points at, for the frame that is about to be drawn.
    pub(super) fn update_pointers(&mut self, input: &Input, dt: f32) {
        let mut hand = None;
        if input.focused {
            hand = input.hand(self.output().aiming_hand).aim;
        }
        if let Some(mut menu) = self.menu.take() {
            menu.lay_out(self.menu_context());
            menu.update_pointer(hand.take());
            self.menu = Some(menu);
        }
        match &mut self.modes.overview {
            Some(overview) if overview.is_closing => {}
            Some(overview) if self.menu.is_some() => overview.release(),
            Some(overview) => overview.update_pointer(&self.player, hand, self.head),
            None => {}
        }
        if self.player.output().aim.is_some() {
            hand = None;
        }
        if let Some(tape) = &mut self.modes.tape {
            tape.update_pointer(&self.player, hand);
        }
        if let Some(inspector) = &mut self.modes.inspector {
            if self.menu.is_none() {
                inspector.update_pointer(&self.player, &self.things, hand, self.settings.hud.units);
            }
            let report = inspector
                .card
                .as_mut()
                .and_then(|card| card.take_report(dt));
            self.events.extend(report.map(GameEvent::Inspect));
        }
    }
}
