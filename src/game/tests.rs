//! Tests of the hints and of a visitor's turn, and the harness that the game's tests share.

use glam::{Vec2, Vec3};

use super::{Arrow, Autopilot, Choice, Game, GameEvent, Lesson, Row};
use crate::level::{Level, LoadOptions, Place};
use crate::math::Pose;
use crate::player::{Event, Input, Simulation};
use crate::settings::Settings;
use crate::teleport::Judge;
use crate::world::{NodeOptions, World, WorldBuilder};

const FRAME: f32 = 1.0 / 90.0;

pub fn courtyard_game() -> Game {
    let world = World::new(&Level::built_in(&LoadOptions::default()).unwrap());
    Game::new(Simulation::new(world, Settings::default()).unwrap())
}

pub fn bare_floor() -> WorldBuilder {
    let corners = [(-20.0, -20.0), (-20.0, 20.0), (20.0, 20.0), (20.0, -20.0)];
    let floor = corners.map(|(x, z)| Vec3::new(x, 0.0, z));
    let mut builder = World::builder();
    let mesh = builder.add_mesh(&floor, &[[0, 1, 2], [0, 2, 3]]).unwrap();
    builder.add_node(mesh, NodeOptions::named("Floor")).unwrap();
    builder
}

/// Steps a game with a given input, and collects its events and choices.
pub struct Tester {
    pub game: Game,
    pub input: Input,
    events: Vec<GameEvent>,
    pub chosen: Vec<Choice>,
}

impl Tester {
    pub fn new(settings: Settings) -> Self {
        Self::with_world(bare_floor().build(), settings)
    }

    pub fn with_world(world: World, settings: Settings) -> Self {
        let player =
            Simulation::starting_at(Judge::new(world, settings).unwrap(), Place::default());
        let mut tester = Self {
            game: Game::new(player),
            input: Input::default(),
            events: Vec::new(),
            chosen: Vec::new(),
        };
        tester.run_for(0.2);
        tester.events.clear();
        tester
    }

    pub fn with_defaults() -> Self {
        Self::new(Settings::default())
    }

    /// Steps the game for this long with the current input.
    pub fn run_for(&mut self, seconds: f32) {
        for _ in 0..(seconds / FRAME).round() as usize {
            self.game.step(&self.input, FRAME).unwrap();
            self.events.extend(self.game.events());
            self.chosen.extend_from_slice(self.game.chosen());
        }
    }

    /// Pulls both triggers, since either hand may be the one that aims.
    pub fn pull_triggers(&mut self) {
        for trigger in [1.0, 0.0] {
            self.input.left.trigger = trigger;
            self.input.right.trigger = trigger;
            self.run_for(0.15);
        }
    }

    pub fn toggle_menu(&mut self) {
        for held in [true, false] {
            self.input.right.menu = held;
            self.run_for(0.1);
        }
    }

    pub fn labels(&self) -> Vec<String> {
        let cells = self.game.menu().unwrap().cells.iter();
        cells
            .map(|cell| cell.row.label(self.game.menu_context()).into_owned())
            .collect()
    }

    /// The labels of the page's own rows, without the tabs and the buttons.
    pub fn rows(&self) -> Vec<String> {
        let cells = self.game.menu().unwrap().cells.iter().zip(self.labels());
        let page_cells = cells.filter(|(cell, _)| {
            !matches!(
                cell.row,
                Row::Tab(_) | Row::Scroll(_) | Row::Quit | Row::Close
            )
        });
        page_cells.map(|(_, label)| label).collect()
    }

    pub fn open_page(&mut self, page: &str) {
        self.toggle_menu();
        self.click(page, Arrow::Forward);
    }

    #[track_caller]
    pub fn click(&mut self, label: &str, arrow: Arrow) {
        let labels = self.labels();
        let index = labels
            .iter()
            .position(|shown| shown == label)
            .unwrap_or_else(|| panic!("{label} in {labels:?}"));
        let menu = self.game.menu().unwrap();
        let mut at = menu.cells[index].centre;
        if arrow == Arrow::Back {
            at.x = super::menu_layout::BACK_ARROW_X;
        }
        let hand = Pose::looking_at(
            Vec3::Y * 1.5,
            menu.pose.transform_point(at.extend(0.0) * menu.scale),
        );
        self.input.left.aim = Some(hand);
        self.input.right.aim = Some(hand);
        self.run_for(FRAME);
        self.pull_triggers();
    }

    pub fn feet(&self) -> Vec3 {
        self.game.output().stance.feet
    }

    /// Drains the events, and returns their kinds, such as "Teleport Menu".
    pub fn drain_events(&mut self) -> String {
        let kind = |event: GameEvent| match event {
            GameEvent::Player(event) => format!("{event:?}").split('(').next().unwrap().to_owned(),
            GameEvent::Menu { .. } => "Menu".into(),
            GameEvent::Setting(key) => key.into(),
            GameEvent::Overview => "Overview".into(),
            GameEvent::Measure(_) => "Measure".into(),
            GameEvent::Inspect(_) => "Inspect".into(),
            GameEvent::Thing(_) => "Thing".into(),
            GameEvent::Cue => "Cue".into(),
            GameEvent::SendRefused(_) => "SendRefused".into(),
            GameEvent::Quit => "Quit".into(),
        };
        Vec::from_iter(self.events.drain(..).map(kind)).join(" ")
    }
}

#[test]
fn a_visitors_turn_starts_with_their_first_move_and_ends_at_the_start() {
    let mut settings = Settings::default();
    settings.exhibit.turn = 3.0;
    let mut tester = Tester::new(settings);
    tester.run_for(10.0);
    tester.pull_triggers();
    tester.run_for(2.5);
    assert_eq!(tester.drain_events(), "Teleport");
    assert!(tester.game.hints().has_learnt(Lesson::Teleport));
    tester.run_for(10.0);
    assert_eq!(
        (tester.drain_events().as_str(), tester.feet()),
        ("Spawn", Vec3::ZERO)
    );
    assert_eq!(
        tester.game.hints().current(),
        Some((Lesson::Teleport, 1.0)),
        "the next visitor is taught anew"
    );
}

#[test]
fn each_control_teaches_its_own_lesson_alone() {
    type Act = fn(&mut Input);
    let lessons: [(Lesson, Act); 5] = [
        (Lesson::Teleport, |input| input.right.trigger = 1.0),
        (Lesson::Face, |input| input.right.stick = Vec2::Y),
        (Lesson::Turn, |input| input.right.stick = Vec2::X),
        (Lesson::Walk, |input| input.left.stick = Vec2::Y),
        (Lesson::Menu, |input| input.left.menu = true),
    ];
    for (learnt, act) in lessons {
        let mut tester = Tester::with_defaults();
        act(&mut tester.input);
        tester.run_for(2.0);
        for (lesson, _) in lessons {
            assert_eq!(
                tester.game.hints().has_learnt(lesson),
                lesson == learnt,
                "{lesson:?} after {learnt:?}"
            );
        }
    }
}

#[test]
fn hints_come_in_a_newcomers_order_and_end() {
    let lessons_shown = |tester: &mut Tester, seconds: u32| {
        let mut shown = Vec::from_iter((0..seconds).map(|_| {
            tester.run_for(1.0);
            tester.game.hints().current().map(|(lesson, _)| lesson)
        }));
        shown.dedup();
        shown
    };
    let mut tester = Tester::with_defaults();
    let first_four = [
        Lesson::Teleport,
        Lesson::Turn,
        Lesson::Menu,
        Lesson::Overview,
    ]
    .map(Some);
    assert_eq!(
        lessons_shown(&mut tester, 80),
        [&first_four[..], &first_four[..1]].concat()
    );

    let mut tester = Tester::with_defaults();
    tester.pull_triggers();
    tester.toggle_menu();
    tester.toggle_menu();
    let expected = [
        Lesson::Turn,
        Lesson::Overview,
        Lesson::Walk,
        Lesson::Undo,
        Lesson::Face,
        Lesson::Turn,
        Lesson::Overview,
    ];
    assert_eq!(
        lessons_shown(&mut tester, 100),
        [&expected.map(Some)[..], &[None]].concat()
    );
}

#[test]
fn an_autopilot_that_is_sent_back_before_every_hop_gives_up() {
    let mut settings = Settings::default();
    settings.exhibit.turn = 1.0;
    let mut game = Tester::new(settings).game;
    game.choose(&[Choice::Restart]);
    let mut autopilot = Autopilot::default();
    for _ in 0..2000 {
        game.step(&autopilot.next_input(game.player(), FRAME), FRAME)
            .unwrap();
        assert!(
            !game
                .events()
                .iter()
                .any(|event| matches!(event, GameEvent::Player(Event::Teleport(_))))
        );
    }
    assert!(autopilot.is_stuck());
}

#[test]
fn in_an_exhibition_the_next_wearer_gets_a_fresh_start() {
    let take_off: fn(&mut Input) = |input| input.worn = false;
    let unfocus: fn(&mut Input) = |input| input.focused = false;
    for (idle, leave, seconds, is_fresh) in [
        (30.0, take_off, 1.0, true),
        (30.0, unfocus, 2.0, true),
        (30.0, take_off, 0.2, false),
        (30.0, unfocus, 1.0, false),
        (0.0, take_off, 9.0, false),
    ] {
        let mut settings = Settings::default();
        settings.exhibit.idle = idle;
        settings.comfort.seated = true;
        let mut tester = Tester::new(settings);
        tester.pull_triggers();
        tester.toggle_menu();
        tester.run_for(20.0);
        leave(&mut tester.input);
        tester.run_for(seconds);
        tester.events.clear();
        tester.input = Input::default();
        if is_fresh {
            tester.input.head = Some(Pose::looking(Vec3::new(1.0, 1.1, 0.5), 2.0, 0.0));
        }
        tester.run_for(0.3);

        let game = &tester.game;
        let is_spawn = |event: &GameEvent| matches!(event, GameEvent::Player(Event::Spawn(_)));
        let signs = [
            tester.events.iter().any(is_spawn),
            game.output().stance.head.abs_diff_eq(Vec3::Y * 1.7, 1e-4),
            game.menu().is_none(),
            game.hints().current() == Some((Lesson::Teleport, 1.0)),
        ];
        assert_eq!(signs, [is_fresh; 4], "{idle} {seconds}");
        if is_fresh {
            tester.input.right.undo = true;
            tester.run_for(0.3);
            assert!(tester.feet().length() < 1e-4, "nothing is left to undo");
        }
    }
}

#[test]
fn the_hints_wait_for_the_wearer() {
    let mut game = courtyard_game();
    let on_the_desk = Input {
        focused: false,
        ..Input::default()
    };
    game.step(&on_the_desk, 40.0).unwrap();
    game.step(&Input::default(), FRAME).unwrap();
    assert_eq!(game.hints().current(), Some((Lesson::Teleport, 1.0)));
}

#[test]
fn a_hint_waits_while_a_lone_stick_walks() {
    for is_walking in [true, false] {
        let mut tester = Tester::with_defaults();
        tester.input.left.aim = None;
        tester.run_for(1.5);
        for is_down in [is_walking, false] {
            tester.input.right.stick_click = is_down;
            tester.run_for(0.1);
        }
        tester.run_for(30.0);
        let (lesson, _) = tester.game.hints().current().unwrap();
        assert_eq!(lesson == Lesson::Teleport, is_walking);
    }
}
