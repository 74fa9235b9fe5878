//! Stairs as they are built: steep, low, narrow and winding.

use arcstep::Pose;
use arcstep::glam::{Vec3, vec3};

use crate::support::assert_near;
use crate::support::stairs::{Flight, on_spiral, spiral};
use crate::support::test_level::*;
use crate::support::writer::Shape;

const STEEP: Flight = Flight {
    degrees: 60.0,
    rise: 0.22,
    count: 12,
    width: 0.6,
    is_open: true,
};

/// The flight from x = 2 between two walls, the floor above, and a ceiling 1.85 m over the nosings.
fn stairwell(flight: Flight) -> Vec<(&'static str, Shape)> {
    let top = flight.top() + Vec3::X * 2.0;
    let walls = [-1.0f32, 1.0].map(|side| {
        let near = side * flight.width / 2.0;
        Shape::block(
            [2.0, top.x],
            [0.0, 6.0],
            [near.min(near + side * 0.1), near.max(near + side * 0.1)],
        )
    });
    vec![
        ("Floor", floor()),
        ("Stairs", flight.shape().translated(2.0, 0.0, 0.0)),
        ("Upstairs", bar([top.x, 15.0], [top.y - 0.15, top.y])),
        ("Walls", walls.into_iter().collect()),
        (
            "Ceiling",
            sheet((2.0, flight.rise + 1.85), (top.x, top.y + 1.85)),
        ),
    ]
}

fn flights() -> impl Iterator<Item = Flight> {
    [
        (60.0, 0.22, true),
        (60.0, 0.34, false),
        (52.0, 0.2, false),
        (38.0, 0.19, false),
        (30.0, 0.16, true),
    ]
    .into_iter()
    .map(|(degrees, rise, is_open)| Flight {
        degrees,
        rise,
        is_open,
        count: (2.6 / rise) as u16,
        ..STEEP
    })
    .inspect(|flight| println!("{flight:?}"))
}

/// Holds the stick for a while, and returns the darkest that the view got.
fn walk(player: &mut Player, forward: f32, seconds: f32) -> f32 {
    player.input.left.stick.y = forward;
    (0..(seconds / FRAME) as usize)
        .map(|_| player.step().fade)
        .fold(0.0, f32::max)
}

#[test]
fn a_steep_low_narrow_flight_is_walked_both_ways_with_no_fade() {
    for flight in flights() {
        for level in TestLevel::variants_of(stairwell(flight)) {
            let mut player = level.player("", (0.0, 0.0, 0.02));
            assert_eq!(walk(&mut player, 1.0, 4.0), 0.0);
            assert!(player.feet().x > 2.5 + flight.top().x, "{}", player.feet());
            assert!((player.feet().y - flight.top().y).abs() < 1e-3);
            assert_eq!(walk(&mut player, -1.0, 4.5), 0.0);
            assert!(
                player.feet().x < 1.5 && player.feet().y.abs() < 1e-3,
                "{}",
                player.feet()
            );
            assert_eq!(player.take_event_kinds(), "");
        }
    }
}

#[test]
fn each_tread_is_a_landing() {
    for flight in flights() {
        for level in TestLevel::variants_of(stairwell(flight)) {
            for centre in flight.tread_centres().map(|centre| centre + Vec3::X * 2.0) {
                let hand = centre + Vec3::Y;
                let landing = level
                    .throw("teleport.assist=false", hand, hand, Vec3::ZERO)
                    .landing;
                assert_near(landing.unwrap(), centre, 1e-3);
            }
        }
    }
}

#[test]
fn a_flight_over_60_degrees_and_a_smooth_slope_are_not_climbed() {
    let too_steep = Flight {
        degrees: 66.0,
        ..STEEP
    };
    for parts in [
        stairwell(too_steep),
        vec![("Floor", floor()), ("Slope", ramp(50.0, 4.0))],
    ] {
        for level in TestLevel::variants_of(parts) {
            let mut player = level.player("", Vec3::ZERO);
            walk(&mut player, 1.0, 3.0);
            assert!(player.feet().y < 0.5, "{}", player.feet());
        }
    }
}

#[test]
fn on_a_flight_everything_else_still_blocks() {
    let flight = Flight {
        degrees: 45.0,
        rise: 0.2,
        ..STEEP
    };
    // A rope across the fifth tread, a crate on it, and a beam that is lower than a stooped body.
    for y in [[1.5, 1.52], [1.0, 1.5], [2.3, 2.5]] {
        let mut parts = stairwell(flight);
        parts.push(("Obstacle", bar([2.82, 2.98], y)));
        for level in TestLevel::variants_of(parts) {
            let mut player = level.player("", Vec3::ZERO);
            walk(&mut player, 1.0, 3.0);
            assert!(
                (2.1..2.9).contains(&player.feet().x),
                "{y:?}: {}",
                player.feet()
            );
        }
    }
}

#[test]
fn nobody_walks_into_a_flight_from_its_side() {
    let flight = Flight {
        is_open: false,
        ..STEEP
    };
    for level in TestLevel::variants_with(flight.shape()) {
        for centre in flight.tread_centres().skip(1) {
            let mut player = level.player("", vec3(centre.x, 0.0, -1.5));
            player.input.left.stick.x = 1.0;
            for _ in 0..120 {
                player.step();
                let feet = player.feet();
                let is_under_a_tread = feet.z.abs() < 0.29
                    && feet.y + 0.01 < (feet.x / flight.going()).floor() * flight.rise;
                assert!(!is_under_a_tread || feet.x > flight.top().x, "{feet}");
            }
        }
    }
}

#[test]
fn a_spiral_stair_is_walked_both_ways() {
    for level in TestLevel::variants_with(spiral(14)) {
        let mut player = level.player("walk.speed=1", on_spiral(0.5, -1.5));
        let mirror = if level.variant.mirrored { -1.0 } else { 1.0 };
        let up = (0..14u8).map(f32::from);
        for tread in up.clone().chain(up.rev()) {
            let goal = on_spiral(0.5, tread + 0.5);
            for _ in 0..60 {
                let offset = goal - player.feet();
                if offset.with_y(0.0).length() < 0.03 {
                    break;
                }
                player.input.head = Some(Pose::looking(
                    Vec3::Y * 1.7,
                    mirror * (-offset.z).atan2(offset.x),
                    0.0,
                ));
                walk(&mut player, 1.0, FRAME * 1.5);
            }
            assert_near(player.feet(), goal.with_y(0.2 * (tread + 1.0)), 0.05);
        }
    }
}
