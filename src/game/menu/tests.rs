//! Tests of every row of every page, found by its label, on a bare floor.

use glam::{Vec2, Vec3};

use super::Arrow;
use crate::game::tests::{Tester, bare_floor};
use crate::game::{Choice, ClickSource, DebugView};
use crate::level::Place;
use crate::settings::{Settings, Side};

#[test]
fn both_arrows_of_every_setting_act_and_none_teleports() {
    // A row, its key, and the values after a click forward and after a click back.
    let comfort = [
        ("Teleport effect", "teleport.transition", "dash", "instant"),
        ("Turning", "turn.mode", "smooth", "smooth"),
        ("Aiming hand", "controls.hand", "left", "left"),
        ("Arc range", "arc.speed", "11.0", "9.0"),
        ("Walking speed", "walk.speed", "3.0", "2.0"),
        ("Show the arc", "arc.show", "aiming", "aiming"),
        ("Seated", "comfort.seated", "true", "true"),
        ("Vignette", "comfort.vignette", "false", "false"),
        ("Teleport to", "teleport.reach", "walkable", "anchors"),
        ("Eye height", "comfort.eye_height", "1.8", "1.6"),
        ("Show the play area", "hud.play_area", "false", "false"),
        ("Sound", "audio.volume", "0.8", "0.6"),
        ("Units", "hud.units", "imperial", "imperial"),
    ];
    let picture = [
        ("Time of day", "render.night", "true", "true"),
        ("Sun direction", "render.sun_turn", "30.0", "-30.0"),
        ("Sun height", "render.sun_height", "10.0", "-10.0"),
        ("Exposure", "render.exposure", "1.4142135", "0.70710677"),
        ("Eyes adapt", "render.auto_exposure", "false", "false"),
        ("Shadows", "render.shadows", "false", "false"),
        ("Indirect light", "render.indirect", "false", "false"),
    ];
    let mut rows = vec![(
        "Tools",
        ("Show position and frame times", "hud.show", "true", "true"),
    )];
    for (page, page_rows) in [("Comfort", &comfort[..]), ("Picture", &picture)] {
        let mut tester = Tester::with_defaults();
        tester.open_page(page);
        let mut shown = tester.rows();
        tester.game.choose(&[Choice::Scroll(99)]);
        tester.run_for(0.1);
        for label in tester.rows() {
            if !shown.contains(&label) {
                shown.push(label);
            }
        }
        assert_eq!(shown, Vec::from_iter(page_rows.iter().map(|row| row.0)));
        rows.extend(page_rows.iter().map(|&row| (page, row)));
    }

    for (page, (label, key, forward, back)) in rows {
        for (arrow, value, opposite) in [
            (Arrow::Forward, forward, Arrow::Back),
            (Arrow::Back, back, Arrow::Forward),
        ] {
            let mut tester = Tester::with_defaults();
            tester.open_page(page);
            if !tester.rows().iter().any(|shown| shown == label) {
                tester.click("Down", Arrow::Forward);
            }
            tester.click(label, arrow);
            assert_eq!(tester.drain_events(), format!("Menu {key}"));
            assert_eq!(tester.game.settings().get(key).unwrap(), value);
            tester.click(label, opposite);
            assert_eq!(
                (tester.drain_events().as_str(), tester.feet()),
                (key, Vec3::ZERO)
            );
            assert_eq!(tester.game.settings(), &Settings::default());
        }
    }
}

#[test]
fn every_button_acts_and_closes_the_menu() {
    // A row, its events after two teleports, and how many of the teleports remain.
    let rows = [
        ("Undo teleport", "Menu Undo", 1),
        ("Back to start", "Menu Spawn", 0),
        ("Quit", "Quit Menu", 2),
        ("Close menu", "Menu", 2),
    ];
    for (label, events, hops) in rows {
        let mut tester = Tester::with_defaults();
        let mut trail = vec![tester.feet()];
        for _ in 0..2 {
            tester.pull_triggers();
            trail.push(tester.feet());
        }
        tester.toggle_menu();
        assert_eq!(tester.drain_events(), "Teleport Teleport Menu");
        tester.click(label, Arrow::Forward);
        assert_eq!(
            (tester.drain_events().as_str(), tester.feet()),
            (events, trail[hops])
        );
        assert!(tester.game.menu().is_none());
    }
}

#[test]
fn more_range_raises_the_distance_limit_and_numbers_stop_at_their_ends() {
    let mut tester = Tester::with_defaults();
    tester.open_page("Comfort");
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
    let mut tester = Tester::with_defaults();
    tester.toggle_menu();
    tester.input.left.stick = Vec2::Y;
    tester.input.right.stick = Vec2::X;
    tester.input.right.trigger = 1.0;
    tester.run_for(0.5);
    assert!(
        tester.game.output().aim.is_none()
            && tester.game.output().hands[Side::Right.index()].is_some()
    );
    tester.input.left.stick = Vec2::ZERO;
    tester.toggle_menu();
    tester.run_for(0.5);
    assert_eq!(
        (tester.drain_events().as_str(), tester.feet()),
        ("Menu Menu", Vec3::ZERO)
    );
}

#[test]
fn only_a_change_to_the_locomotion_reaches_the_player() {
    let mut tester = Tester::with_defaults();
    tester.open_page("Picture");
    tester.click("Exposure", Arrow::Forward);
    assert!(tester.game.settings().render.exposure > 1.0);
    assert_eq!(tester.game.player().settings(), &Settings::default());
    tester.click("Comfort", Arrow::Forward);
    tester.click("Seated", Arrow::Forward);
    assert!(tester.game.player().settings().comfort.seated);
}

#[test]
fn in_a_recording_only_what_was_chosen_acts() {
    let mut tester = Tester::with_defaults();
    tester.game.clicks = ClickSource::Recorded;
    tester.toggle_menu();
    tester.click("Quit", Arrow::Forward);
    assert_eq!(tester.drain_events(), "Menu");
    tester.game.choose(&[Choice::Restart, Choice::Close]);
    tester.run_for(0.3);
    assert_eq!(tester.drain_events(), "Menu Spawn");
}

fn tester_with_viewpoints(count: u8) -> Tester {
    let mut builder = bare_floor();
    for number in 0..count {
        let place = Place::new(Vec3::new(f32::from(number) - 15.0, 0.0, 9.0), 1.0);
        builder
            .add_anchor(&format!("Room {number}"), place)
            .unwrap();
    }
    Tester::with_world(builder.build(), Settings::default())
}

#[test]
fn a_long_list_scrolls_by_buttons_and_by_stick_and_its_last_row_acts() {
    let mut tester = tester_with_viewpoints(30);
    tester.toggle_menu();
    let mut seen = std::collections::BTreeSet::from_iter(tester.rows());
    assert!(!tester.labels().contains(&"Up".into()));
    while tester.labels().contains(&"Down".into()) {
        tester.click("Down", Arrow::Forward);
        seen.extend(tester.rows());
    }
    assert_eq!(
        seen.iter()
            .filter(|label| label.starts_with("Room"))
            .count(),
        30
    );
    for (push, first) in [(1.0, "Overview of the level"), (-1.0, "Room 21")] {
        tester.input.left.stick = Vec2::Y * push;
        tester.run_for(4.0);
        assert_eq!(tester.rows()[0], first);
    }
    tester.input.left.stick = Vec2::ZERO;
    tester.click("Room 29", Arrow::Forward);
    assert_eq!(tester.drain_events(), "Menu Menu Teleport");
    assert_eq!(tester.feet(), Vec3::new(14.0, 0.0, 9.0));
    assert!((tester.game.output().stance.yaw - 1.0).abs() < 1e-5);
}

#[test]
fn flying_lasts_until_it_is_switched_off_and_going_through_for_one_teleport() {
    let mut tester = Tester::with_defaults();
    tester.toggle_menu();
    tester.click("Fly", Arrow::Forward);
    tester.input.head.as_mut().unwrap().rotation = glam::Quat::from_rotation_x(0.5);
    tester.input.left.stick = Vec2::Y;
    tester.run_for(1.0);
    assert!(tester.feet().y > 2.0);
    tester.input.left.stick = Vec2::ZERO;
    tester.toggle_menu();
    tester.click("Fly", Arrow::Forward);
    tester.run_for(0.5);
    assert_eq!(tester.feet().y, 0.0);

    tester.open_page("Tools");
    tester.click("Go through a door or wall", Arrow::Forward);
    assert!(tester.game.modes().through);
    tester.input = Default::default();
    tester.run_for(0.2);
    tester.drain_events();
    tester.pull_triggers();
    assert_eq!(tester.drain_events(), "Teleport");
    assert!(!tester.game.modes().through);
}

#[test]
fn the_menu_passes_on_what_only_the_program_can_do() {
    for (page, label, choice) in [
        ("Tools", "Show what is solid", Choice::Look(None)),
        (
            "Tools",
            "Show what is reachable",
            Choice::Look(Some(DebugView::Reachable)),
        ),
        ("Tools", "Take a screenshot", Choice::Screenshot),
        ("Levels", "b.glb", Choice::Recent(1)),
        ("Levels", "Open a file…", Choice::Browse),
        ("Levels", "Read it as millimetres", Choice::Scale(0.001)),
    ] {
        let mut tester = Tester::with_defaults();
        let host = &mut tester.game.host;
        host.debug_view = Some(DebugView::Solid);
        host.recent = vec!["a.glb".into(), "b.glb".into()];
        host.can_browse = true;
        host.likely_scale = Some(0.001);
        tester.open_page(page);
        tester.chosen.clear();
        tester.click(label, Arrow::Forward);
        assert_eq!(tester.chosen[0], choice);
    }
}

#[test]
fn over_the_overview_the_menu_can_leave_it_or_go_somewhere() {
    for (label, events) in [
        ("Leave the overview", "Menu Overview"),
        ("Room 0", "Menu Teleport Overview"),
        ("Back to start", "Menu Spawn Overview"),
        ("Fly", "Menu Overview Contact"),
    ] {
        let mut tester = tester_with_viewpoints(1);
        tester.toggle_menu();
        tester.click("Overview of the level", Arrow::Forward);
        tester.toggle_menu();
        assert_eq!(tester.drain_events(), "Menu Menu Overview Menu");
        tester.click(label, Arrow::Forward);
        assert_eq!(tester.drain_events(), events);
        assert!(tester.game.overview().is_none());
    }
}

#[test]
fn an_exhibitions_visitor_can_change_neither_the_reach_nor_the_eye_height() {
    for (turn, is_offered) in [(0.0, true), (600.0, false)] {
        let mut settings = Settings::default();
        settings.exhibit.turn = turn;
        let mut tester = Tester::new(settings);
        tester.open_page("Comfort");
        let mut rows = tester.rows();
        tester.click("Down", Arrow::Forward);
        rows.extend(tester.rows());
        let has = |label| rows.iter().any(|row| row == label);
        assert!(has("Units"));
        assert_eq!([has("Teleport to"), has("Eye height")], [is_offered; 2]);
    }
}
