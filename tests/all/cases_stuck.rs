//! Rescue of a player who is wedged, or would fall for ever.

use arcstep::Event;
use arcstep::glam::{Vec2, Vec3};

use crate::support::test_level::*;
use crate::support::writer::Shape;

/// A crevice between two banks, from x = 2 to 4, that narrows to nothing 12 m down.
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
fn a_wedged_body_is_rescued_even_with_the_stick_held() {
    for (level, stick) in
        TestLevel::variants_of(crevice()).zip([Vec2::ZERO, Vec2::Y].into_iter().cycle())
    {
        let mut player = level.player("", Vec3::ZERO);
        walk_off(&mut player);
        come_to_rest(&mut player);
        player.input.left.stick = stick;
        assert!(is_rescued_within(&mut player, 3.0));
        player.input.left.stick = Vec2::ZERO;
        assert!(is_back_on_the_bank(&mut player));
    }
}

#[test]
fn undo_frees_a_body_from_a_crevice_without_an_earlier_teleport() {
    for level in TestLevel::variants_of(crevice()) {
        let mut player = level.player("", Vec3::ZERO);
        walk_off(&mut player);
        come_to_rest(&mut player);
        player.undo();
        assert!(is_back_on_the_bank(&mut player));
        player.run_for(3.0);
        let event_kinds = player.take_event_kinds();
        assert!(
            event_kinds.contains("Undo") && !event_kinds.contains("Rescue"),
            "{event_kinds}"
        );
    }
}

#[test]
fn a_fall_into_the_void_is_rescued_early() {
    for stray in [
        bar([50.0, 51.0], [-2000.0, -1999.0]),
        bar([-9.0, 9.0], [-2000.0, -1999.0]),
    ] {
        for level in TestLevel::variants_of(vec![
            ("Floor", bar([-3.0, 2.0], [-0.2, 0.0])),
            ("Lost", stray),
        ]) {
            let mut player = level.player("", Vec3::ZERO);
            player.step_off_the_edge();
            assert!(is_rescued_within(&mut player, 1.5) && is_back_on_the_bank(&mut player));
        }
    }
}

#[test]
fn a_long_fall_onto_ground_is_not_rescued() {
    for level in TestLevel::variants_with(bar([-3.0, 2.0], [79.0, 80.0])) {
        let mut player = level.player("", (0.0, 80.0, 0.0));
        walk_off(&mut player);
        assert!(!is_rescued_within(&mut player, 6.0));
        assert!(player.step().grounded && player.feet().y.abs() < 1e-3);
    }
}
