//! Faults that leave a player wedged, or falling for good.

use arcstep::Event;
use arcstep::glam::{Vec2, Vec3};

use crate::support::test_level::*;
use crate::support::writer::Shape;

/// Between two banks, from x = 2 to 4, narrowing to nothing 12 m down.
pub fn crevice() -> Vec<(&'static str, Shape)> {
    let banks = [bar([-5.0, 2.0], [-0.2, 0.0]), bar([4.0, 9.0], [-0.2, 0.0])];
    let sides = [
        sheet((2.0, 0.0), (3.0, -12.0)),
        sheet((3.0, -12.0), (4.0, 0.0)),
    ];
    vec![
        ("Banks", banks.into_iter().collect()),
        ("Crevice", sides.into_iter().collect()),
    ]
}

/// Walks ahead until the ground is left, and lets go of the stick.
fn walk_off(player: &mut Player) {
    player.input.left.stick = Vec2::Y;
    assert!((0..900).any(|_| !player.step().raw_contact));
    player.input.left.stick = Vec2::ZERO;
}

fn come_to_rest(player: &mut Player) {
    assert!((0..900).any(|_| player.step().speed < 0.01));
    assert!(player.feet().y < -5.0 && !player.take_event_kinds().contains("Rescue"));
}

fn is_back_on_the_bank(player: &mut Player) -> bool {
    player.run_for(0.3).grounded && player.feet().y.abs() < 1e-3 && player.feet().x < 1.91
}

fn is_rescued_within(player: &mut Player, seconds: f32) -> bool {
    let is_rescue = |event: &Event| matches!(event, Event::Rescue(_));
    (0..(seconds / FRAME) as usize).any(|_| player.step().events.iter().any(is_rescue))
}

#[test]
fn a_wedged_body_is_put_back_even_if_it_struggles() {
    for (scene, stick) in
        TestLevel::variants_of(crevice()).zip([Vec2::ZERO, Vec2::Y].into_iter().cycle())
    {
        let mut player = scene.player("", Vec3::ZERO);
        walk_off(&mut player);
        come_to_rest(&mut player);
        player.input.left.stick = stick;
        assert!(is_rescued_within(&mut player, 3.0));
        player.input.left.stick = Vec2::ZERO;
        assert!(is_back_on_the_bank(&mut player));
    }
}

#[test]
fn undo_pulls_a_body_out_of_a_crevice_with_no_teleport_to_take_back() {
    for scene in TestLevel::variants_of(crevice()) {
        let mut player = scene.player("", Vec3::ZERO);
        walk_off(&mut player);
        come_to_rest(&mut player);
        player.undo();
        assert!(is_back_on_the_bank(&mut player));
        player.run_for(3.0);
        let story = player.take_event_kinds();
        assert!(
            story.contains("Undo") && !story.contains("Rescue"),
            "{story}"
        );
    }
}

#[test]
fn a_fall_with_nothing_below_is_short() {
    for stray in [
        bar([50.0, 51.0], [-2000.0, -1999.0]),
        bar([-9.0, 9.0], [-2000.0, -1999.0]),
    ] {
        for scene in TestLevel::variants_of(vec![
            ("Floor", bar([-3.0, 2.0], [-0.2, 0.0])),
            ("Lost", stray),
        ]) {
            let mut player = scene.player("", Vec3::ZERO);
            walk_off(&mut player);
            assert!(is_rescued_within(&mut player, 1.5) && is_back_on_the_bank(&mut player));
        }
    }
}

#[test]
fn a_long_fall_onto_ground_is_left_to_land() {
    for scene in TestLevel::variants_with(bar([-3.0, 2.0], [79.0, 80.0])) {
        let mut player = scene.player("", (0.0, 80.0, 0.0));
        walk_off(&mut player);
        assert!(!is_rescued_within(&mut player, 6.0));
        assert!(player.step().grounded && player.feet().y.abs() < 1e-3);
    }
}
