//! Routes the hands' input to the menu, the overview or the tape, whichever is in front.
//!
//! As with the arc, a click goes to what was highlighted in the frame before, since pulling a
//! trigger jerks the hand.

use super::{CLICK, Clicks, Game, GameEvent};
use crate::app::buttons::{Presses, pushed_stick};
use crate::app::choice::{Choice, Handling};
use crate::app::hints::Lesson;
use crate::error::Result;
use crate::player::{Event, Haptic, Input};

/// A flick of the stick turns the miniature by this angle.
const MODEL_TURN: f32 = 30.0;

impl Game {
    pub(super) fn use_the_hands(&mut self, input: &Input, dt: f32) -> Result<()> {
        let presses = self.buttons.read(input, self.output().aiming_hand);
        if input.recentre && self.overview().is_some() {
            self.show_overview(false);
            self.show_overview(true);
        }
        let was_open = self.menu.is_some();
        if presses.toggle && was_open {
            self.show_menu(false);
        } else if presses.toggle || input.recentre && was_open {
            self.show_menu(true);
            self.hints.learn(Lesson::Menu);
        }

        let mut choices = std::mem::take(&mut self.pending);
        if let Some(menu) = &mut self.menu {
            menu.scroll_by_stick(pushed_stick(input), dt);
            if presses.click
                && choices.is_empty()
                && self.clicks == Clicks::Pointed
                && let Some((row, arrow)) = menu.hovered()
            {
                choices = row.clicked(arrow, self.situation());
                if !choices.is_empty() {
                    self.pulse = Some(CLICK);
                }
            }
        } else if !was_open {
            self.use_the_overview(input, &presses)?;
            self.use_the_tape(&presses)?;
        }
        for choice in &choices {
            self.carry_out(choice)?;
        }
        self.chosen = choices;
        Ok(())
    }

    fn use_the_overview(&mut self, input: &Input, presses: &Presses) -> Result<()> {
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
                    self.pulse = Some(Haptic::ARRIVAL);
                    return self.go_to(place);
                }
                Err(refusal) => {
                    self.pulse = Some(Haptic::REFUSAL);
                    self.events.push(GameEvent::Player(Event::Refused(refusal)));
                }
            }
        }
        overview.follow_grips(&self.player, input);
        overview.step_the_cut(&self.player, presses.flick.y);
        if presses.flick.x != 0 {
            let manipulation = Handling {
                about: overview.middle(),
                turn: MODEL_TURN * presses.flick.x as f32,
                ..Handling::default()
            };
            overview.handle(&self.player, manipulation);
        }
        // The Tab key teleports the player to the next anchor, as it does outside the overview.
        overview.is_closing |= input.next_anchor;
        Ok(())
    }

    fn use_the_tape(&mut self, presses: &Presses) -> Result<()> {
        let Some(tape) = &mut self.modes.tape else {
            return Ok(());
        };
        // While there is an arc, the grip is for cancelling that.
        if presses.cancel && self.player.output().aim.is_none() {
            return self.carry_out(&Choice::Tape(false));
        }
        if presses.click
            && let Some(measurement) = tape.click()
        {
            self.pulse = Some(CLICK);
            self.events.push(GameEvent::Measure(measurement));
        }
        Ok(())
    }

    /// Finds what the aiming hand points at, for the frame that is about to be drawn.
    pub(super) fn point(&mut self, input: &Input) {
        let mut hand = None;
        if input.focused {
            hand = input.hand(self.output().aiming_hand).aim;
        }
        if let Some(mut menu) = self.menu.take() {
            menu.lay_out(self.situation());
            menu.point(hand.take());
            self.menu = Some(menu);
        }
        match &mut self.modes.overview {
            Some(overview) if overview.is_closing => {}
            Some(overview) if self.menu.is_some() => overview.let_go(),
            Some(overview) => overview.point(&self.player, hand, self.head),
            None => {}
        }
        if let Some(tape) = &mut self.modes.tape {
            if self.player.output().aim.is_some() {
                hand = None;
            }
            tape.point(&self.player, hand);
        }
    }
}
