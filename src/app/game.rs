//! A player with the menu, the hints and a visitor's turn round them.

use super::hints::{Hints, Lesson};
use super::menu::{MenuButtons, MenuLayout, MenuPanel};
use super::rows::MenuChoice;
use super::visitor::Visitor;
use crate::error::Result;
use crate::level::Place;
use crate::player::{Event, Haptic, Input, Output, Simulation, Step};
use crate::settings::{Changes, Settings};
use crate::teleport::Judge;
use crate::world::World;

const CLICK: Haptic = Haptic {
    amplitude: 0.5,
    seconds: 0.025,
};

/// Something that happened during a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GameEvent {
    Player(Event),
    Menu {
        open: bool,
    },
    /// The menu changed the setting with this key.
    Setting(&'static str),
    Quit,
}

/// What decides the effect of a click in the menu.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clicks {
    /// Where the hand points.
    #[default]
    Pointed,
    /// Only [`Game::choose`], since the clicks were made on a menu that may have changed since.
    Recorded,
}

#[derive(Clone, Copy)]
pub struct MenuRules {
    pub layout: &'static MenuLayout,
    pub clicks: Clicks,
}

impl Default for MenuRules {
    fn default() -> Self {
        Self {
            layout: &MenuLayout::TODAY,
            clicks: Clicks::Pointed,
        }
    }
}

pub struct Game {
    player: Simulation,
    rules: MenuRules,
    buttons: MenuButtons,
    menu: Option<MenuPanel>,
    hints: Hints,
    visitor: Visitor,
    /// For the next step.
    pending: Vec<MenuChoice>,
    /// These two are of the last step.
    chosen: Vec<MenuChoice>,
    events: Vec<GameEvent>,
}

impl Game {
    pub fn new(player: Simulation, rules: MenuRules) -> Self {
        Self {
            player,
            rules,
            buttons: MenuButtons::at_rest(),
            menu: None,
            hints: Hints::default(),
            visitor: Visitor::default(),
            pending: Vec::new(),
            chosen: Vec::new(),
            events: Vec::new(),
        }
    }

    pub fn player(&self) -> &Simulation {
        &self.player
    }

    pub fn world(&self) -> &World {
        self.player.judge().world()
    }

    pub fn output(&self) -> &Output {
        self.player.output()
    }

    pub fn settings(&self) -> &Settings {
        self.player.settings()
    }

    /// `None` while it is closed.
    pub fn menu(&self) -> Option<&MenuPanel> {
        self.menu.as_ref()
    }

    pub fn hints(&self) -> &Hints {
        &self.hints
    }

    /// What a player who is stopped by something can do about it.
    pub fn advice(&self) -> Option<&'static str> {
        let output = self.output();
        match (output.head_in_wall, output.must_duck) {
            (true, true) => Some("Duck, step back, or undo"),
            (true, false) => Some("Step back, or undo"),
            (false, true) => Some("Duck to pass"),
            (false, false) => None,
        }
    }

    /// Seconds without input or head motion.
    pub fn idle(&self) -> f32 {
        self.visitor.idle
    }

    /// Seconds left of a visitor's turn.
    pub fn turn_left(&self) -> Option<f32> {
        self.visitor.time_left(self.settings().exhibit.turn)
    }

    /// What happened during the last step, in order.
    pub fn events(&self) -> &[GameEvent] {
        &self.events
    }

    /// What the menu did during the last step.
    pub fn chosen(&self) -> &[MenuChoice] {
        &self.chosen
    }

    pub fn haptics(&self) -> [Option<Haptic>; 2] {
        let output = self.output();
        let mut haptics = output.haptics;
        if !self.chosen.is_empty() {
            haptics[output.aiming_hand.index()] = Some(CLICK);
        }
        haptics
    }

    /// Changes settings from outside the menu, so with no event. It fails, and changes nothing, if
    /// one is wrong.
    pub fn change_settings(&mut self, changes: &Changes) -> Result<()> {
        let mut settings = self.settings().clone();
        changes.apply(&mut settings)?;
        self.player.set_settings(settings)
    }

    /// Swaps the level under the player.
    pub fn set_judge(&mut self, judge: Judge, start: Place) {
        self.player.set_judge(judge, start);
    }

    /// Makes the next step do this, in the place of whatever a click in it would do.
    pub fn choose(&mut self, choices: &[MenuChoice]) {
        self.pending.extend_from_slice(choices);
    }

    /// It fails only for a wrong setting that was given to [`Self::choose`].
    pub fn step(&mut self, input: &Input, dt: f32) -> Result<()> {
        self.events.clear();
        self.chosen.clear();
        let mut step = self.player.begin_step(input, dt, self.menu.is_some());
        if !step.has_player() {
            self.visitor.idle += step.dt;
            if self.player.care().waits_for_wearer {
                self.buttons.disarm();
            }
            return Ok(());
        }
        let before_menu = self.pass_on_events(0);
        self.use_menu(&step.input)?;
        self.mind_the_visitor(&step);
        if self.menu.is_some() {
            step.withdraw_aim();
        }
        self.player.finish_step(&step);
        self.pass_on_events(before_menu);
        self.hints
            .observe(&step.input, self.player.output(), step.dt);
        if self.greets_each_wearer() && self.visitor.has_left(&step.input) {
            self.end_turn();
            self.player.await_next_wearer();
        }
        Ok(())
    }

    /// Takes the player's events from the `first` on, and returns how many there have been.
    fn pass_on_events(&mut self, first: usize) -> usize {
        let events = &self.player.output().events;
        self.events
            .extend(events[first..].iter().copied().map(GameEvent::Player));
        events.len()
    }

    fn show_menu(&mut self, menu: Option<MenuPanel>) {
        if self.menu.is_some() != menu.is_some() {
            self.events.push(GameEvent::Menu {
                open: menu.is_some(),
            });
            self.buttons.disarm();
            self.player.disarm();
        }
        self.menu = menu;
    }

    fn use_menu(&mut self, input: &Input) -> Result<()> {
        let aiming_hand = self.output().aiming_hand;
        let presses = self.buttons.read(input, aiming_hand);
        let was_open = self.menu.is_some();
        if presses.toggle && was_open {
            self.show_menu(None);
        } else if presses.toggle || input.recentre && was_open {
            self.show_menu(Some(MenuPanel::before(&self.player, self.rules.layout)));
            self.hints.learn(Lesson::Menu);
        }

        let mut choices = std::mem::take(&mut self.pending);
        if let Some(menu) = &mut self.menu {
            // As with the marker, a click goes to the row that was lit before the trigger moved the
            // hand.
            if presses.click
                && choices.is_empty()
                && self.rules.clicks == Clicks::Pointed
                && let Some((row, arrow)) = menu.hovered()
            {
                choices = row.clicked(arrow, self.player.settings());
            }
            menu.point(if input.focused {
                input.hand(aiming_hand).aim
            } else {
                None
            });
        }
        for choice in &choices {
            self.carry_out(choice)?;
        }
        self.chosen = choices;
        Ok(())
    }

    fn carry_out(&mut self, choice: &MenuChoice) -> Result<()> {
        match choice {
            MenuChoice::Set(changes) => {
                self.change_settings(changes)?;
                self.events.extend(changes.keys().map(GameEvent::Setting));
            }
            MenuChoice::Undo => self.player.undo(),
            MenuChoice::Restart => self.player.restart(),
            MenuChoice::Quit => self.events.push(GameEvent::Quit),
            MenuChoice::Close => self.show_menu(None),
        }
        Ok(())
    }

    fn mind_the_visitor(&mut self, step: &Step) {
        self.visitor.observe(&step.input, step.dt);
        if self.turn_left() == Some(0.0) {
            self.end_turn();
            self.player.restart();
        }
    }

    /// In an exhibition, whoever puts the headset on next is somebody new.
    fn greets_each_wearer(&self) -> bool {
        let exhibit = &self.settings().exhibit;
        self.player.care().waits_for_wearer && (exhibit.idle > 0.0 || exhibit.turn > 0.0)
    }

    fn end_turn(&mut self) {
        self.visitor.end_turn();
        self.hints = Hints::default();
        self.show_menu(None);
    }
}
