//! The text of the readout that F3 shows.

use super::card;
use super::ui_state::Timings;
use crate::game::Game;
use crate::math::horizontal_distance;

/// The width of a node's name, in line heights.
const MAX_NAME_WIDTH: f32 = 11.0;

/// A number in a field of fixed width, so that changing digits don't move their neighbours. A figure
/// space and a minus sign are as wide as a digit.
fn field(value: f64, decimals: usize) -> String {
    format!("{value:\u{2007}>7.decimals$}").replace('-', "−")
}

pub fn lines(game: &Game, timings: &Timings) -> [String; 9] {
    let (output, world) = (game.output(), game.world());
    // Adding the origin also turns -0 into 0.
    let feet = world.origin() + output.stance.feet.as_dvec3();
    let hit = output.aim.and_then(|aim| aim.verdict.hit);
    let node = hit.map_or("", |hit| world.node_name(hit.node));
    let number = |value: Option<f32>, unit: &str| {
        value.map_or(String::new(), |value| {
            format!("{} {unit}", field(value.into(), 2))
        })
    };
    let slope = hit.map(|hit| hit.normal.y.clamp(-1.0, 1.0).acos().to_degrees());
    let distance = hit.map(|hit| horizontal_distance(hit.point, output.stance.head));
    let (unit, metres) = game.settings().hud.units.base();
    let [frame, cpu, gpu] =
        [timings.frame_ms, timings.cpu_ms, timings.gpu_ms].map(|it| field(it.into(), 1));
    [
        format!(
            "Position\t{} m",
            feet.to_array().map(|it| field(it, 2)).concat()
        ),
        format!("Speed\t{}/s", number(Some(output.speed / metres), unit)),
        format!("Hit\t{}", card::elide(node, MAX_NAME_WIDTH)),
        format!("Slope\t{}", number(slope, "°")),
        format!("Distance\t{}", number(distance.map(|it| it / metres), unit)),
        format!("Flight\t{}", number(hit.map(|hit| hit.t), "s")),
        format!(
            "Contact\t{} raw {}, steady {}",
            field(output.contact_level.into(), 2),
            u8::from(output.raw_contact),
            u8::from(output.grounded)
        ),
        format!("Frame\t{frame} ms"),
        format!("CPU, GPU\t{cpu}{gpu} ms"),
    ]
}

#[test]
fn the_readout_keeps_its_columns_as_values_change() {
    let mut game = crate::game::tests::courtyard_game();
    let mut input = crate::player::Input::default();
    game.step(&input, 0.01).unwrap();
    let still = lines(&game, &Timings::default());
    input.left.stick = glam::Vec2::NEG_X;
    game.step(&input, 4.5).unwrap();
    let timings = Timings {
        frame_ms: 111.1,
        cpu_ms: 10.0,
        gpu_ms: 0.25,
    };
    let moving = lines(&game, &timings);
    assert!(
        still[0].contains("12.00") && still[2].contains("Paving") && moving[1].contains("2.44"),
        "{still:?} {moving:?}"
    );
    let points = |line: &str| {
        let before = line.match_indices('.').map(|(index, _)| &line[..index]);
        Vec::from_iter(before.map(crate::canvas::plain_text_width))
    };
    for (still, moving) in still.iter().zip(&moving) {
        let (still, moving) = (points(still), points(moving));
        assert_eq!(still.len(), moving.len());
        assert!(
            still.iter().zip(moving).all(|(a, b)| (a - b).abs() < 0.03),
            "{still:?}"
        );
    }
}
