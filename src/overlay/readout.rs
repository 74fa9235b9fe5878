//! The text of the readout that F3 shows.

use super::ui_state::Timings;
use crate::math::horizontal_distance;
use crate::player::Simulation;

/// The readout's lines. Every number has a field of fixed width, so that changing digits don't move
/// their neighbours.
pub fn lines(player: &Simulation, timings: &Timings) -> [String; 9] {
    let Timings {
        frame_ms,
        cpu_ms,
        gpu_ms,
    } = timings;
    let output = player.output();
    // Adding the origin also turns -0 into 0.
    let feet = player.judge().world().origin() + output.stance.feet.as_dvec3();
    let hit = output.aim.and_then(|aim| aim.verdict.hit);
    let node = hit.map_or("-", |hit| player.judge().world().node_name(hit.node));
    let number = |value: Option<f32>| match value {
        Some(value) => format!("{value:8.2}"),
        None => format!("{:>8}", "-"),
    };
    let slope = number(hit.map(|hit| hit.normal.y.clamp(-1.0, 1.0).acos().to_degrees()));
    let distance = number(hit.map(|hit| horizontal_distance(hit.point, output.stance.head)));
    let flight = number(hit.map(|hit| hit.t));
    let raw = u8::from(output.raw_contact);
    let steady = u8::from(output.grounded);
    [
        format!("feet     {:7.2} {:7.2} {:7.2}", feet.x, feet.y, feet.z),
        format!("speed   {:8.2} m/s", output.speed),
        format!("hit       {node:<22.22}"),
        format!("slope   {slope} deg"),
        format!("distance{distance} m"),
        format!("flight  {flight} s"),
        format!(
            "contact {:8.2} raw {raw} steady {steady}",
            output.contact_level
        ),
        format!("frame   {frame_ms:8.1} ms"),
        format!("cpu, gpu{cpu_ms:8.1}{gpu_ms:8.1} ms"),
    ]
}

#[test]
fn the_readout_keeps_its_columns_as_values_change() {
    let mut game = crate::game::tests::courtyard_game();
    let mut input = crate::player::Input::default();
    game.step(&input, 0.01).unwrap();
    let still = lines(game.player(), &Timings::default());
    input.left.stick = glam::Vec2::NEG_X;
    game.step(&input, 4.5).unwrap();
    let moving = lines(
        game.player(),
        &Timings {
            frame_ms: 111.1,
            cpu_ms: 10.0,
            gpu_ms: 0.25,
        },
    );
    assert!(
        still[0].contains("12.00") && still[2].contains("Paving") && moving[1].contains("2.44"),
        "{still:?} {moving:?}"
    );
    let columns = |line: String| {
        (
            line.len(),
            Vec::from_iter(line.match_indices('.').map(|dot| dot.0)),
        )
    };
    assert_eq!(still.map(columns), moving.map(columns));
}
