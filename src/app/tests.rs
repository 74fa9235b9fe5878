//! The menu and a visitor's turn, on a bare floor.

use glam::{Vec2, Vec3};

use super::{
    Arrow, Autopilot, Clicks, Game, GameEvent, Lesson, MenuChoice, MenuLayout, MenuRules, Row,
};
use crate::level::{Level, LoadOptions, Place};
use crate::math::Pose;
use crate::player::{Event, Input, Simulation};
use crate::settings::{Settings, Side};
use crate::teleport::Judge;
use crate::world::World;

const FRAME: f32 = 1.0 / 90.0;

pub fn in_courtyard() -> Game {
    let world = World::new(&Level::built_in(&LoadOptions::default()).unwrap());
    Game::new(
        Simulation::new(world, Settings::default()).unwrap(),
        MenuRules::default(),
    )
}

pub struct Tester {
    pub game: Game,
    pub input: Input,
    events: Vec<GameEvent>,
}

impl Tester {
    pub fn new(settings: Settings, rules: MenuRules) -> Self {
        let corners = [(-20.0, -20.0), (-20.0, 20.0), (20.0, 20.0), (20.0, -20.0)];
        let floor = corners.map(|(x, z)| Vec3::new(x, 0.0, z));
        let world = World::from_triangles(&floor, &[[0, 1, 2], [0, 2, 3]]).unwrap();
        let player =
            Simulation::starting_at(Judge::new(world, settings).unwrap(), Place::default());
        let mut tester = Self {
            game: Game::new(player, rules),
            input: Input::default(),
            events: Vec::new(),
        };
        tester.hold(0.2);
        tester.events.clear();
        tester
    }

    fn plain() -> Self {
        Self::new(Settings::default(), MenuRules::default())
    }

    pub fn hold(&mut self, seconds: f32) {
        for _ in 0..(seconds / FRAME).round() as usize {
            self.game.step(&self.input, FRAME).unwrap();
            self.events.extend(self.game.events());
        }
    }

    /// Pulls both triggers, since either hand may be the one that aims.
    fn pull(&mut self) {
        for trigger in [1.0, 0.0] {
            self.input.left.trigger = trigger;
            self.input.right.trigger = trigger;
            self.hold(0.15);
        }
    }

    fn toggle_menu(&mut self) {
        for held in [true, false] {
            self.input.right.menu = held;
            self.hold(0.1);
        }
    }

    fn click(&mut self, label: &str, arrow: Arrow) {
        let layout = &MenuLayout::TODAY;
        let index = layout
            .rows
            .iter()
            .position(|row| row.label() == label)
            .unwrap();
        let x = if arrow == Arrow::Back {
            layout.back_arrow
        } else {
            0.3
        };
        let hand = Pose::looking(Vec3::new(x, 1.7 + layout.row_y(index), 0.0), 0.0, 0.0);
        self.input.left.aim = Some(hand);
        self.input.right.aim = Some(hand);
        self.hold(FRAME);
        self.pull();
    }

    fn feet(&self) -> Vec3 {
        self.game.output().stance.feet
    }

    /// The kinds of the events since this was last asked, such as "Teleport Menu".
    pub fn story(&mut self) -> String {
        let kind = |event: GameEvent| match event {
            GameEvent::Player(event) => format!("{event:?}").split('(').next().unwrap().to_owned(),
            GameEvent::Menu { .. } => "Menu".into(),
            GameEvent::Setting(key) => key.into(),
            GameEvent::Quit => "Quit".into(),
        };
        Vec::from_iter(self.events.drain(..).map(kind)).join(" ")
    }
}

#[test]
fn both_arrows_of_every_setting_act_and_none_teleports() {
    // A row, its key, and the values after a click forward and after a click back.
    let rows = [
        ("Transition", "teleport.transition", "dash", "instant"),
        ("Turning", "turn.mode", "smooth", "smooth"),
        ("Aiming hand", "controls.hand", "left", "left"),
        ("Seated", "comfort.seated", "true", "true"),
        ("Vignette", "comfort.vignette", "false", "false"),
        ("Arc range", "arc.speed", "11.0", "9.0"),
        ("Walking speed", "walk.speed", "3.0", "2.0"),
        ("Show the arc", "arc.show", "aiming", "aiming"),
    ];
    let has_value = |row: &&Row| row.value(&Settings::default()).is_some();
    let in_menu = MenuLayout::TODAY
        .rows
        .iter()
        .filter(has_value)
        .map(|row| row.label());
    assert_eq!(Vec::from_iter(in_menu), rows.map(|row| row.0));

    for (label, key, forward, back) in rows {
        for (arrow, value, opposite) in [
            (Arrow::Forward, forward, Arrow::Back),
            (Arrow::Back, back, Arrow::Forward),
        ] {
            let mut tester = Tester::plain();
            tester.toggle_menu();
            tester.click(label, arrow);
            assert_eq!(tester.story(), format!("Menu {key}"));
            assert_eq!(tester.game.settings().get(key).unwrap(), value);
            tester.click(label, opposite);
            assert_eq!((tester.story().as_str(), tester.feet()), (key, Vec3::ZERO));
            assert_eq!(tester.game.settings(), &Settings::default());
        }
    }
}

#[test]
fn every_button_acts_and_closes_the_menu() {
    // A row, what it does after two teleports, and how many of them still stand.
    let rows = [
        ("Undo teleport", "Menu Undo", 1),
        ("Back to start", "Menu Spawn", 0),
        ("Quit", "Quit Menu", 2),
        ("Close menu", "Menu", 2),
    ];
    let is_button = |row: &&Row| row.value(&Settings::default()).is_none();
    let in_menu = MenuLayout::TODAY
        .rows
        .iter()
        .filter(is_button)
        .map(|row| row.label());
    assert_eq!(Vec::from_iter(in_menu), rows.map(|row| row.0));

    for (label, story, hops) in rows {
        for arrow in [Arrow::Forward, Arrow::Back] {
            let mut tester = Tester::plain();
            let mut trail = vec![tester.feet()];
            for _ in 0..2 {
                tester.pull();
                trail.push(tester.feet());
            }
            tester.toggle_menu();
            assert_eq!(tester.story(), "Teleport Teleport Menu");
            tester.click(label, arrow);
            assert_eq!(
                (tester.story().as_str(), tester.feet()),
                (story, trail[hops])
            );
            assert!(tester.game.menu().is_none());
        }
    }
}

#[test]
fn more_range_raises_the_distance_limit_and_numbers_stop_at_their_ends() {
    let mut tester = Tester::plain();
    tester.toggle_menu();
    for _ in 0..12 {
        tester.click("Arc range", Arrow::Forward);
        tester.click("Walking speed", Arrow::Back);
    }
    let settings = tester.game.settings();
    assert_eq!(
        (
            settings.arc.speed,
            settings.teleport.max_distance,
            settings.walk.speed
        ),
        (20.0, 41.0, 0.5)
    );
}

#[test]
fn an_open_menu_takes_the_hands_and_what_is_held_at_its_close_does_nothing() {
    let mut tester = Tester::plain();
    tester.toggle_menu();
    tester.input.left.stick = Vec2::Y;
    tester.input.right.stick = Vec2::X;
    tester.input.right.trigger = 1.0;
    tester.hold(0.5);
    assert!(
        tester.game.output().aim.is_none()
            && tester.game.output().hands[Side::Right.index()].is_some()
    );
    tester.input.left.stick = Vec2::ZERO;
    tester.toggle_menu();
    tester.hold(0.5);
    assert_eq!(
        (tester.story().as_str(), tester.feet()),
        ("Menu Menu", Vec3::ZERO)
    );
}

#[test]
fn in_a_recording_only_what_was_chosen_acts() {
    let rules = MenuRules {
        clicks: Clicks::Recorded,
        ..MenuRules::default()
    };
    let mut tester = Tester::new(Settings::default(), rules);
    tester.toggle_menu();
    tester.click("Quit", Arrow::Forward);
    assert_eq!(tester.story(), "Menu");
    tester
        .game
        .choose(&[MenuChoice::Restart, MenuChoice::Close]);
    tester.hold(0.3);
    assert_eq!(tester.story(), "Menu Spawn");
}

#[test]
fn a_visitors_turn_starts_with_their_first_move_and_ends_at_the_start() {
    let mut settings = Settings::default();
    settings.exhibit.turn = 3.0;
    let mut tester = Tester::new(settings, MenuRules::default());
    tester.hold(10.0);
    tester.pull();
    tester.hold(2.5);
    assert_eq!(tester.story(), "Teleport");
    assert_eq!(tester.game.hints().opacity(Lesson::Teleport), 0.0);
    tester.hold(10.0);
    assert_eq!(
        (tester.story().as_str(), tester.feet()),
        ("Spawn", Vec3::ZERO)
    );
    assert_eq!(
        tester.game.hints().opacity(Lesson::Teleport),
        1.0,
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
        let mut tester = Tester::plain();
        act(&mut tester.input);
        tester.hold(2.0);
        for (lesson, _) in lessons {
            let opacity = tester.game.hints().opacity(lesson);
            assert_eq!(
                opacity,
                f32::from(lesson != learnt),
                "{lesson:?} after {learnt:?}"
            );
        }
    }
}

#[test]
fn an_autopilot_that_is_sent_back_before_every_hop_gives_up() {
    let mut settings = Settings::default();
    settings.exhibit.turn = 1.0;
    let mut game = Tester::new(settings, MenuRules::default()).game;
    game.choose(&[MenuChoice::Restart]);
    let mut autopilot = Autopilot::default();
    for _ in 0..2000 {
        game.step(&autopilot.steer(game.player(), FRAME), FRAME)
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
        let mut tester = Tester::new(settings, MenuRules::default());
        tester.pull();
        tester.toggle_menu();
        tester.hold(20.0);
        leave(&mut tester.input);
        tester.hold(seconds);
        tester.events.clear();
        tester.input = Input::default();
        if is_fresh {
            tester.input.head = Some(Pose::looking(Vec3::new(1.0, 1.1, 0.5), 2.0, 0.0));
        }
        tester.hold(0.3);

        let game = &tester.game;
        let is_spawn = |event: &GameEvent| matches!(event, GameEvent::Player(Event::Spawn(_)));
        let signs = [
            tester.events.iter().any(is_spawn),
            game.output().stance.head.abs_diff_eq(Vec3::Y * 1.7, 1e-4),
            game.menu().is_none(),
            game.hints().opacity(Lesson::Teleport) * game.hints().opening_opacity() == 1.0,
        ];
        assert_eq!(signs, [is_fresh; 4], "{idle} {seconds}");
        if is_fresh {
            tester.input.right.undo = true;
            tester.hold(0.3);
            assert!(tester.feet().length() < 1e-4, "nothing is left to undo");
        }
    }
}

#[test]
fn the_hints_wait_for_the_wearer() {
    let mut game = in_courtyard();
    let on_the_desk = Input {
        focused: false,
        ..Input::default()
    };
    game.step(&on_the_desk, 15.0).unwrap();
    game.step(&Input::default(), FRAME).unwrap();
    assert_eq!(game.hints().opening_opacity(), 1.0);
}
