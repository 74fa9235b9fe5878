use glam::{Quat, Vec3};

use super::controller::Control;
use super::hint::Hint;
use super::{ControlNames, Family, Loading, UiState, draw, hands};
use crate::canvas::{Canvas, FontAtlas};
use crate::game::tests::{Tester, courtyard_game};
use crate::game::{Choice, Game, MenuPage};
use crate::math::Pose;
use crate::player::Input;
use crate::settings::{Changes, Settings, Side};

/// The height of Inter's capitals, on a line that is 1 high.
const CAPITAL_HEIGHT: f32 = 0.625;

pub const TOUCH: ControlNames = ControlNames {
    family: Family::Ringed,
    axis: Some("Stick"),
    undo: [Some("X"), Some("A")],
    menu: [Some("Y"), Some("B")],
};

pub fn in_headset() -> UiState<'static> {
    UiState {
        headset: true,
        interactive: true,
        controls: Some(TOUCH),
        ..UiState::default()
    }
}

fn drawn(game: &Game, ui: &UiState) -> Canvas {
    let mut canvas = Canvas::default();
    canvas.begin(game.head().position, [2000, 2000]);
    draw(&mut canvas, Some(game), ui, game.head().rotation);
    canvas
}

#[test]
fn no_capital_in_a_headset_is_under_a_degree_high() {
    let mut readout = Changes::default();
    let mut settings = courtyard_game().settings().clone();
    settings.hud.show = true;
    readout.include("hud.show", &settings);
    let page = |page| (true, Choice::Page(page));
    for (has_menu, choice) in [
        (false, Choice::Set(readout)),
        (false, Choice::Tape(true)),
        (false, Choice::Inspect(true)),
        (false, Choice::Overview(true)),
        page(MenuPage::Go),
        page(MenuPage::Tools),
        page(MenuPage::Comfort),
        page(MenuPage::Picture),
        page(MenuPage::Levels),
        page(MenuPage::Controls),
    ] {
        let mut game = courtyard_game();
        let mut input = Input::default();
        input.right.aim = Some(Pose::looking(Vec3::new(0.2, 1.3, -0.3), 0.0, -0.3));
        input.right.menu = has_menu;
        game.choose(std::slice::from_ref(&choice));
        game.step(&input, 0.5).unwrap();
        let ui = UiState {
            notice: Some("A notice"),
            loading: Some(Loading {
                name: "House",
                stage: "Reading",
                fraction: 0.5,
            }),
            ..in_headset()
        };
        assert!(Hint::current(&game, &ui).is_none());
        let canvases = [drawn(&game, &ui), drawn(&game, &in_headset())];
        let cells = canvases
            .iter()
            .flat_map(Canvas::sprites)
            .map(|[top, bottom]| top.angle_between(bottom).to_degrees());
        let degrees = cells.min_by(f32::total_cmp).unwrap() / FontAtlas::CELL.y * CAPITAL_HEIGHT;
        assert!(degrees >= 1.0, "{choice:?}: {degrees}");
    }
}

#[test]
fn a_hint_is_in_view_wherever_the_hand_is_and_points_at_its_control() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut game = courtyard_game();
    let ui = in_headset();
    for _ in 0..200 {
        let mut spread = |range: f32| (random.f32() * 2.0 - 1.0) * range;
        let mut input = Input {
            head: Some(Pose::looking(Vec3::Y * 1.7, spread(3.1), spread(1.2))),
            ..Input::default()
        };
        let hand = Vec3::new(spread(0.6), 1.2 + spread(0.4), spread(0.6));
        input.right.aim = Some(Pose::new(hand, Quat::from_rotation_y(spread(3.1))));
        game.step(&input, 0.01).unwrap();
        let hint = Hint::current(&game, &ui).unwrap();
        assert_eq!(hint.control, Control::Trigger);
        let trigger = hands::control_position(&game, &ui, hint.side, hint.control).unwrap();
        assert!(trigger.distance(game.hands()[1].unwrap().position) < 0.08);

        let mut canvas = Canvas::default();
        canvas.begin(game.head().position, [2000, 2000]);
        hint.draw_in_headset(&mut canvas, &game, &ui, game.head().rotation);
        let off_axis = canvas
            .sprites()
            .map(|[top, _]| top.angle_between(game.head().forward()));
        let degrees = off_axis.max_by(f32::total_cmp).unwrap().to_degrees();
        assert!(degrees < 38.0, "{degrees}");
    }
}

#[test]
fn a_tools_tips_leave_the_hand_that_holds_it_in_sight() {
    for (tool, side) in [Choice::Inspect(true), Choice::Tape(true)]
        .iter()
        .flat_map(|it| [(it, Side::Left), (it, Side::Right)])
    {
        let mut settings = Settings::default();
        settings.controls.hand = side;
        let mut tester = Tester::new(settings);
        tester.game.choose(std::slice::from_ref(tool));
        for x in [0.1, 0.2, 0.3] {
            // The hand points at the sky, so the tips are the only text.
            let hand = Some(Pose::looking(
                Vec3::new(x * side.x_sign(), 1.5, -0.45),
                0.0,
                0.5,
            ));
            (tester.input.left.aim, tester.input.right.aim) = (hand, hand);
            tester.run_for(0.1);
            let canvas = drawn(&tester.game, &in_headset());
            let towards = tester.game.hands()[side.index()].unwrap().position - canvas.camera;
            let angles = canvas.sprites().map(|[top, _]| top.angle_between(towards));
            let nearest = angles.min_by(f32::total_cmp).unwrap();
            assert!(nearest > 0.15, "{tool:?} {side:?} {x}: {nearest}");
        }
    }
}

#[test]
#[ignore = "a benchmark, which prints its times"]
fn the_overlays_time() {
    const FRAMES: u32 = 20;

    let in_window = UiState {
        interactive: true,
        ..UiState::default()
    };
    let unhinted = UiState {
        interactive: false,
        ..in_headset()
    };
    for (name, ui, has_menu, has_overview) in [
        ("arc", unhinted, false, false),
        ("hint", in_headset(), false, false),
        ("overview", in_headset(), false, true),
        ("menu", in_headset(), true, false),
        ("window", in_window, false, false),
    ] {
        let mut game = courtyard_game();
        let mut input = Input::default();
        game.step(&input, 0.5).unwrap();
        input.right.menu = has_menu;
        game.choose(&[Choice::Overview(has_overview)]);
        for _ in 0..50 {
            game.step(&input, 0.02).unwrap();
        }
        assert_eq!(
            (game.menu().is_some(), game.overview().is_some()),
            (has_menu, has_overview)
        );
        let mut canvas = Canvas::default();
        let batches = (0..50).map(|_| {
            let start = std::time::Instant::now();
            for _ in 0..FRAMES {
                canvas.begin(game.head().position, [2000, 2000]);
                draw(&mut canvas, Some(&game), &ui, game.head().rotation);
            }
            start.elapsed() / FRAMES
        });
        println!("{name}: {:?}", batches.min().unwrap());
    }
}
