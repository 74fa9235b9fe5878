//! What the desk does with the guide's keys, and what its plan shows.

use glam::{Vec2, Vec3};

use super::layout::Rect;
use super::painter::Painter;
use super::storey_plan::{NamedSpot, Snapshot};
use super::{Desk, DeskInput, DeskKey, DeskView, paint_plan};
use crate::canvas::{Canvas, Plane};
use crate::game::Choice;
use crate::game::tests::courtyard_game;
use crate::level::Place;
use crate::math::Pose;
use crate::player::Input;

#[test]
fn a_send_is_refused_at_the_desk_until_somebody_wears_the_headset() {
    let mut game = courtyard_game();
    for worn in [false, true] {
        game.step(
            &Input {
                worn,
                ..Input::default()
            },
            1.0,
        )
        .unwrap();
        let mut desk = Desk::default();
        let choices = desk.handle(DeskInput::Key(DeskKey::NextViewpoint), &game);
        assert_eq!(matches!(choices[..], [Choice::Send(_)]), worn);
        let status = desk.view(Some(&game), 1, [320, 200]).status;
        let expected = (!worn).then_some("Nobody wears the headset");
        assert_eq!(status.as_ref().map(|it| it.text.as_str()), expected);
    }
}

#[test]
fn the_plan_names_each_place_beside_it_and_leaves_out_a_name_that_has_no_space() {
    let mut plan = Snapshot::of(&courtyard_game()).plan(None);
    let pane = Rect::around(Vec2::ZERO, Vec2::splat(400.0));
    let (line, feet) = (20.0, Vec3::new(3.0, 0.0, -2.0));
    let pixel = plan
        .fitted_to(pane, line)
        .to_pixel(Vec2::new(feet.x, feet.z));
    // A room's name is on it, and a viewpoint's over or under its dot.
    for (is_room, count, named) in [(true, 1, 1), (false, 1, 1), (true, 9, 1), (false, 9, 2)] {
        let spot = NamedSpot {
            title: "Hall".into(),
            place: Place::new(feet, 0.0),
            is_room,
        };
        plan.spots = vec![spot; count];
        let mut canvas = Canvas::default();
        let mut painter = Painter {
            canvas: &mut canvas,
            plane: Plane::from_pose(Pose::default(), 1.0),
            line,
        };
        paint_plan::paint(&mut painter, pane, &plan, &DeskView::of_picture([800; 2]));
        let letters = Vec::from_iter(canvas.sprites().map(|[top, _]| top.truncate()));
        assert_eq!(letters.len(), "Hall".len() * named);
        assert!(letters.iter().all(|at| at.distance(pixel) < 2.5 * line));
    }
}
