//! The game state: a player's simulation, with the menu, the overview, the tools, the hints and an
//! exhibition's turn timer.

mod arrival;
mod choices;
mod grabbing;
mod guiding;
mod turns;
mod ui_input;

use super::buttons::Buttons;
use super::choice::{BackgroundTiming, Choice, MenuPage};
use super::hints::Hints;
use super::inspector::Inspected;
use super::menu::{Audience, HostState, MenuContext, MenuPanel};
use super::modes::Modes;
use super::outline::Outline;
use super::overview::{Cutter, Overview};
use super::tape::Measurement;
use super::visitor::Visitor;
use crate::error::Result;
use crate::level::Place;
use crate::math::{Miniature, Pose};
use crate::player::{Event, Hand, Haptic, Input, InputFocus, Output, Simulation};
use crate::settings::{ArcShow, Changes, PhysicsMode, Settings, Side};
use crate::teleport::{Judge, Refusal};
use crate::things::{ThingEvent, Things};
use crate::world::World;
use grabbing::Grabbing;
pub use guiding::GuidedMove;
use guiding::Guiding;

/// The view fades in from black over this time, after a cut: the overview has opened or closed,
/// or the eyes have another height.
const CUT_FADE_SECONDS: f32 = 0.2;

const CLICK_HAPTIC: Haptic = Haptic {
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
    /// The overview has opened, closed or been moved.
    Overview,
    /// An end of the tape has been set.
    Measure(Measurement),
    Inspect(Inspected),
    Thing(ThingEvent),
    /// The player is warned that the guide is about to move them.
    Cue,
    /// The guide's place has no landing. The player notices nothing of it.
    SendRefused(Refusal),
    Quit,
}

/// What decides the effect of a click in the menu.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClickSource {
    /// A click acts on the row that the hand points at.
    #[default]
    Pointed,
    /// Only [`Game::choose`] acts, since the clicks were made on a menu that may have changed
    /// since.
    Recorded,
}

/// The player's simulation and the user interface round it, stepped once a frame.
pub struct Game {
    player: Simulation,
    /// The live settings. The player is told only of changes to the locomotion's, since any change
    /// makes it build its rules anew and let go of its marker.
    settings: Settings,
    things: Things,
    grabbing: Grabbing,
    guiding: Guiding,
    /// The marks that the level should have. The host loads it again while those are not its own.
    marks: Vec<(String, String)>,
    /// The marks that each turn of an exhibition begins with.
    initial_marks: Vec<(String, String)>,
    pub clicks: ClickSource,
    pub background: BackgroundTiming,
    cutter: Cutter,
    buttons: Buttons,
    menu: Option<MenuPanel>,
    /// The page that the menu opens at: the last one chosen.
    last_page: Option<MenuPage>,
    modes: Modes,
    pub host: HostState,
    hints: Hints,
    visitor: Visitor,
    /// The last tracked pose of the head, in stage space.
    head: Pose,
    /// The hands' last input, in stage space.
    hands: [Hand; 2],
    /// The opacity of the fade to black that hides such a cut.
    cut_fade: f32,
    /// Whether it stays black for another step, since a new eye height shows only then.
    holds_cut_fade: bool,
    /// The miniature's transform and the cut's height at the last [`GameEvent::Overview`].
    reported_overview: Option<(Miniature, f32)>,
    /// The choices queued for the next step.
    pending_choices: Vec<Choice>,
    /// The choices made in the last step.
    chosen: Vec<Choice>,
    /// The events of the last step.
    events: Vec<GameEvent>,
    /// The haptic pulse that the user interface gave the aiming hand in the last step.
    ui_haptic: Option<Haptic>,
    grab_haptics: [Option<Haptic>; 2],
}

impl Game {
    /// A game in which nothing can be picked up, inspected or marked.
    pub fn new(player: Simulation) -> Self {
        Self::with_things(player, Things::default())
    }

    /// `things` must be those of the level that the player is in.
    pub fn with_things(player: Simulation, things: Things) -> Self {
        let mut game = Self {
            marks: things.level().catalogue.marks.clone(),
            initial_marks: things.level().catalogue.marks.clone(),
            things,
            grabbing: Grabbing::released(),
            guiding: Guiding::default(),
            grab_haptics: [None; 2],
            settings: player.settings().clone(),
            player,
            clicks: ClickSource::default(),
            background: BackgroundTiming::default(),
            cutter: Cutter::default(),
            buttons: Buttons::released(),
            menu: None,
            last_page: None,
            modes: Modes::default(),
            host: HostState::default(),
            hints: Hints::default(),
            visitor: Visitor::default(),
            head: Input::default().head.unwrap_or_default(),
            hands: Default::default(),
            cut_fade: 0.0,
            holds_cut_fade: false,
            reported_overview: None,
            pending_choices: Vec::new(),
            chosen: Vec::new(),
            events: Vec::new(),
            ui_haptic: None,
        };
        if !game.has_physics() {
            game.things.freeze(&mut game.player);
        }
        game.things.update_world(&mut game.player);
        game
    }

    pub fn things(&self) -> &Things {
        &self.things
    }

    pub fn marks(&self) -> &[(String, String)] {
        &self.marks
    }

    /// The outlines of the things that would be picked up.
    pub fn grab_outlines(&self) -> impl Iterator<Item = &Outline> {
        self.grabbing.outlines.iter().flatten()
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
        &self.settings
    }

    /// The menu, or `None` while it is closed.
    pub fn menu(&self) -> Option<&MenuPanel> {
        self.menu.as_ref()
    }

    pub fn modes(&self) -> &Modes {
        &self.modes
    }

    /// The overview, or `None` while it is closed.
    pub fn overview(&self) -> Option<&Overview> {
        self.modes.overview.as_ref()
    }

    pub fn menu_context(&self) -> MenuContext<'_> {
        MenuContext {
            player: &self.player,
            settings: &self.settings,
            modes: &self.modes,
            host: &self.host,
            marks: &self.marks,
            has_loose_things: self.things.has_loose(),
            views: self.views(),
            audience: if self.resets_for_each_wearer() && !self.host.is_at_desk {
                Audience::Visitor
            } else {
                Audience::Player
            },
        }
    }

    /// Whether the hand points a straight ray, and not the arc.
    pub fn uses_straight_ray(&self) -> bool {
        let is_pointing = self.modes.has_tool() && self.output().aim.is_none();
        self.menu.is_some() || self.overview().is_some() || is_pointing
    }

    /// The transform from stage space to *render space*, the space that a frame is drawn in: the
    /// world, or in the overview the stage.
    pub fn render_from_stage(&self) -> Pose {
        match self.overview() {
            Some(_) => Pose::default(),
            None => self.output().world_from_stage,
        }
    }

    /// The head's pose in render space.
    pub fn head(&self) -> Pose {
        match self.overview() {
            Some(_) => self.head,
            None => self.output().head,
        }
    }

    /// The poses at which to draw the hands, in render space.
    pub fn hands(&self) -> [Option<Pose>; 2] {
        match self.overview() {
            Some(_) => self.hands.map(|hand| hand.held_at),
            None => self.output().hands,
        }
    }

    pub fn hand_input(&self, side: Side) -> &Hand {
        &self.hands[side.index()]
    }

    /// Whether the menu, the overview or a tool is in use, and has the player's attention.
    pub fn is_busy(&self) -> bool {
        let Modes {
            flying, through, ..
        } = self.modes;
        self.menu.is_some()
            || self.overview().is_some()
            || self.modes.has_tool()
            || flying
            || through
    }

    /// The part of [`Self::fade`] that hides a change of place.
    pub fn blink(&self) -> f32 {
        self.output().blink.max(self.cut_fade)
    }

    /// The opacity of the fade to black.
    pub fn fade(&self) -> f32 {
        match self.overview() {
            Some(_) => self.blink(),
            None => self.output().fade.max(self.cut_fade),
        }
    }

    pub fn vignette(&self) -> f32 {
        match self.overview() {
            Some(_) => 0.0,
            None => self.output().vignette,
        }
    }

    pub fn hints(&self) -> &Hints {
        &self.hints
    }

    /// A message that tells a blocked player what to do.
    pub fn advice(&self) -> Option<&'static str> {
        let output = self.output();
        match (output.head_in_wall, output.must_duck) {
            _ if self.overview().is_some() => None,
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
    pub fn turn_time_left(&self) -> Option<f32> {
        self.visitor.time_left(self.settings().exhibit.turn)
    }

    /// The events of the last step, in order.
    pub fn events(&self) -> &[GameEvent] {
        &self.events
    }

    /// The choices made in the last step.
    pub fn chosen(&self) -> &[Choice] {
        &self.chosen
    }

    pub fn haptics(&self) -> [Option<Haptic>; 2] {
        let output = self.output();
        let mut haptics = [0, 1].map(|hand| self.grab_haptics[hand].or(output.haptics[hand]));
        let aiming = &mut haptics[output.aiming_hand.index()];
        *aiming = self.ui_haptic.or(*aiming);
        haptics
    }

    /// Changes settings from outside the menu, so with no event. Fails, and changes nothing, if a
    /// value is invalid.
    pub fn change_settings(&mut self, changes: &Changes) -> Result<()> {
        let mut settings = self.settings().clone();
        changes.apply(&mut settings)?;
        settings.check()?;
        if !settings.has_same_locomotion(&self.settings) {
            self.player.set_settings(settings.clone())?;
        }
        let had_physics = self.has_physics();
        self.settings = settings;
        if had_physics != self.has_physics() {
            self.tidy();
        }
        Ok(())
    }

    /// Replaces the level that the player is in.
    ///
    /// If it `is_remarked`, it differs only in its marks, and loose things stay where they are.
    pub fn set_level(&mut self, judge: Judge, start: Place, things: Things, is_remarked: bool) {
        self.carry_cue_to(judge.world());
        let old = std::mem::replace(&mut self.things, things);
        let (things, marks) = (&mut self.things, &self.marks);
        let has_physics = self.settings.level.physics == PhysicsMode::On;
        // The things come first, since the player may be standing on one.
        self.player.set_judge(judge, start, |player| {
            if !has_physics {
                things.freeze(player);
            } else if is_remarked {
                things.take_over(old, player);
            }
            things.update_world(player);
            things.preview_marks(player, marks);
        });
        self.show_saved_views();
        // The tools, the outlines and the overview all hold data from the old level.
        self.grabbing.outlines = Default::default();
        if self.modes.tape.is_some() {
            self.modes.tape = Some(Default::default());
        }
        if self.modes.inspector.is_some() && !is_remarked {
            self.modes.inspector = Some(Default::default());
        }
        self.reopen_overview();
    }

    /// Queues choices for the next step, where they replace whatever a click would do.
    pub fn choose(&mut self, choices: &[Choice]) {
        self.pending_choices.extend_from_slice(choices);
    }

    /// Advances the game by one frame. Fails only for an invalid setting that was given to
    /// [`Self::choose`].
    pub fn step(&mut self, input: &Input, dt: f32) -> Result<()> {
        self.events.clear();
        self.chosen.clear();
        self.ui_haptic = None;
        self.grab_haptics = [None; 2];
        let attention = match (self.overview(), self.menu()) {
            (Some(_), _) => InputFocus::Suspended,
            (None, Some(_)) => InputFocus::HandsBusy,
            (None, None) => InputFocus::Full,
        };
        let input = &input.checked();
        let mut step = self
            .player
            .begin_step(&self.modes.filter_input(input), dt, attention);
        self.head = input.head.unwrap_or(self.head);
        self.hands = Default::default();
        if input.focused {
            self.hands = [input.left, input.right];
        }
        if !std::mem::take(&mut self.holds_cut_fade) {
            self.cut_fade = (self.cut_fade - step.dt / CUT_FADE_SECONDS).max(0.0);
        }
        if !step.has_player() {
            self.visitor.idle += step.dt;
            self.buttons.disarm();
            return self.apply_choices_for_nobody();
        }
        let forwarded = self.forward_events(0);
        self.advance_cue(step.dt)?;
        let had_free_hands = self.can_grab();
        self.handle_ui_input(input, step.dt)?;
        self.update_visitor(input, step.dt);
        let is_pointing = self.modes.has_tool() && !step.aims_by_stick();
        if self.menu.is_some() || self.overview().is_some() || is_pointing {
            step.cancel_aim();
        }
        self.player.finish_step(&step);
        self.forward_events(forwarded);
        self.finish_starting_over();
        self.step_things(input, had_free_hands, step.dt);
        self.grabbing.was_aiming = self.output().aim.is_some()
            && (step.aims_by_stick() || self.settings.arc.show == ArcShow::Aiming);
        self.hints
            .observe(&step.input, self.player.output(), step.dt);
        // While a lone stick walks, a tip has the hint's place.
        if !self.is_busy() && self.output().walking_hand != self.output().aiming_hand {
            self.hints.advance(input.axis, step.dt);
        }
        if self.resets_for_each_wearer() && self.visitor.has_left(input) {
            self.end_turn();
            self.player.await_next_wearer();
        }
        self.update_modes(input, step.dt);
        Ok(())
    }

    /// Copies the player's events from index `first` on, and returns their total number.
    fn forward_events(&mut self, first: usize) -> usize {
        let events = &self.player.output().events;
        self.events
            .extend(events[first..].iter().copied().map(GameEvent::Player));
        events.len()
    }

    /// Updates the modes and the pointers after the player has stepped.
    fn update_modes(&mut self, input: &Input, dt: f32) {
        if self
            .output()
            .events
            .iter()
            .any(|event| matches!(event, Event::Teleport(_)))
        {
            self.modes.through = false;
            if self.overview().is_none() {
                // One that is still opening was cut for the old place.
                self.reopen_overview();
            }
        }
        if self.overview().is_some_and(|overview| overview.is_closing) && !self.player.is_jumping()
        {
            self.show_overview(false);
        }
        self.update_pointers(input, dt);
        let overview = self
            .overview()
            .map(|overview| (overview.miniature, overview.cutaway.height));
        if overview != self.reported_overview {
            self.reported_overview = overview;
            self.events.push(GameEvent::Overview);
        }
    }

    fn tidy(&mut self) {
        if self.has_physics() {
            self.things.tidy(&mut self.player);
        } else {
            self.things.freeze(&mut self.player);
        }
    }

    fn set_marks(&mut self, marks: Vec<(String, String)>) {
        if marks != self.marks {
            self.things.preview_marks(&mut self.player, &marks);
            self.marks = marks;
        }
    }
}
