//! Gestures, played through the real game.

use glam::{Vec3, vec3};

use super::{Fingertips, Fist, GestureRecogniser, HandSample, HandSource};
use crate::game::tests::Tester;
use crate::math::Pose;
use crate::player::Input;
use crate::settings::{ArcShow, Settings};

const FRAME: f32 = 1.0 / 90.0;
const LEFT: usize = 0;
const RIGHT: usize = 1;

struct TestHands {
    tester: Tester,
    gestures: GestureRecogniser,
    sources: [HandSource; 2],
}

fn bare(side: usize, shift: f32, palm_normal: Vec3, fingertips: Fingertips) -> HandSource {
    let aim = Pose::looking(vec3([-0.16, 0.16][side] + shift, 1.45, -0.4), 0.0, 0.0);
    HandSource::Bare(HandSample {
        aim,
        palm: aim,
        palm_normal,
        fingertips,
        fist: Fist::Open,
    })
}

fn pointing(fingertips: Fingertips) -> HandSource {
    bare(RIGHT, 0.0, Vec3::NEG_Y, fingertips)
}

impl TestHands {
    fn new(show: ArcShow) -> Self {
        let mut settings = Settings::default();
        settings.arc.show = show;
        let mut hands = Self {
            tester: Tester::new(settings),
            gestures: GestureRecogniser::default(),
            sources: [bare(LEFT, 0.0, Vec3::NEG_Y, Fingertips::Apart); 2],
        };
        hands.hold(RIGHT, pointing(Fingertips::Apart), 0.4);
        hands
    }

    fn hold(&mut self, side: usize, source: HandSource, seconds: f32) {
        self.sources[side] = source;
        for _ in 0..(seconds / FRAME).round() as usize {
            let aiming_hand = self.tester.game.output().aiming_hand;
            let input = &mut self.tester.input;
            [input.left, input.right] =
                self.gestures
                    .read(self.sources, input.head.unwrap(), aiming_hand, FRAME);
            self.tester.run_for(FRAME);
        }
    }

    /// Holds each of these sources in turn on one hand, for long enough to count. Returns the
    /// game's events.
    fn play(&mut self, side: usize, sources: &[HandSource]) -> String {
        for &source in sources {
            self.hold(side, source, 0.4);
        }
        self.tester.drain_events()
    }
}

#[test]
fn a_pinch_teleports_once_however_the_fingers_tremble() {
    use Fingertips::{Apart, Between, Touching};
    let mut hands = TestHands::new(ArcShow::Always);
    assert_eq!(
        hands.play(RIGHT, &[Between, Apart, Between].map(pointing)),
        ""
    );
    assert_eq!(
        hands.play(RIGHT, &[Touching, Between, Touching, Between].map(pointing)),
        "Teleport"
    );
    assert_eq!(
        hands.play(RIGHT, &[Apart, Touching].map(pointing)),
        "Teleport"
    );
}

#[test]
fn a_hand_that_leaves_the_view_or_comes_into_it_never_fires() {
    let [open, closed] = [Fingertips::Apart, Fingertips::Touching].map(pointing);
    let mut hands = TestHands::new(ArcShow::Always);
    hands.hold(RIGHT, closed, 0.04);
    assert_eq!(
        hands.play(
            RIGHT,
            &[HandSource::Untracked, closed, open, HandSource::Untracked]
        ),
        ""
    );
    hands.hold(RIGHT, open, 0.1);
    assert_eq!(hands.play(RIGHT, &[closed]), "");

    let mut hands = TestHands::new(ArcShow::Aiming);
    assert_eq!(hands.play(RIGHT, &[closed]), "");
    hands.hold(RIGHT, open, 0.04);
    assert_eq!(hands.play(RIGHT, &[HandSource::Untracked, open]), "");
    assert_eq!(hands.play(RIGHT, &[closed, open]), "Teleport");
}

#[test]
fn a_pull_only_turns_in_its_direction() {
    let facing_head = vec3(0.0, 0.6, 0.8);
    for (side, palm) in [
        (LEFT, Vec3::NEG_Y),
        (LEFT, facing_head),
        (RIGHT, facing_head),
    ] {
        for shift in [0.07, -0.07] {
            let mut hands = TestHands::new(ArcShow::Always);
            let pull = [
                bare(side, 0.0, palm, Fingertips::Touching),
                bare(side, shift, palm, Fingertips::Touching),
                bare(side, shift, palm, Fingertips::Apart),
            ];
            assert_eq!(hands.play(side, &pull), "Turn");
            let yaw = hands.tester.game.output().stance.yaw.to_degrees();
            assert!((yaw + 45.0 * shift.signum()).abs() < 1e-3);
        }
    }
}

#[test]
fn neither_a_head_that_moves_nor_a_hand_that_hangs_does_anything() {
    let mut hands = TestHands::new(ArcShow::Always);
    for (head, hand) in [(0.0, 0.0), (0.1, 0.0), (0.3, 0.3)] {
        hands.tester.input.head.as_mut().unwrap().position.x = head;
        assert_eq!(
            hands.play(LEFT, &[bare(LEFT, hand, Vec3::NEG_Y, Fingertips::Touching)]),
            ""
        );
    }
    let HandSource::Bare(mut hanging) = pointing(Fingertips::Touching) else {
        unreachable!()
    };
    hanging.aim.position.y = 0.85;
    assert_eq!(hands.play(RIGHT, &[HandSource::Bare(hanging)]), "");
}

#[test]
fn a_tap_with_the_palm_to_the_face_opens_and_closes_the_menu() {
    for side in [LEFT, RIGHT] {
        let mut hands = TestHands::new(ArcShow::Always);
        let tap = [Fingertips::Touching, Fingertips::Apart]
            .map(|fingertips| bare(side, 0.0, vec3(0.0, 0.6, 0.8), fingertips));
        for is_open in [true, false] {
            assert!(!hands.play(side, &tap).contains("Teleport"));
            assert_eq!(hands.tester.game.menu().is_some(), is_open);
        }
    }
}

#[test]
fn a_controller_takes_over_at_once_and_neither_change_fires() {
    let resting = Input::default().right;
    let squeezed = crate::player::Hand {
        trigger: 1.0,
        ..resting
    };
    let [open, closed] = [Fingertips::Apart, Fingertips::Touching].map(pointing);
    let mut hands = TestHands::new(ArcShow::Always);
    hands.hold(RIGHT, HandSource::Controller(squeezed), 2.0 * FRAME);
    assert_eq!(hands.tester.input.right, squeezed);
    assert_eq!(
        hands.play(RIGHT, &[squeezed, resting].map(HandSource::Controller)),
        ""
    );
    assert_eq!(
        hands.play(RIGHT, &[HandSource::Controller(squeezed)]),
        "Teleport"
    );

    let mut hands = TestHands::new(ArcShow::Aiming);
    let changes = [
        closed,
        HandSource::Controller(resting),
        HandSource::Controller(squeezed),
        open,
    ];
    assert_eq!(hands.play(RIGHT, &changes), "");
}

#[test]
fn a_lone_hands_trembling_pinch_is_no_tap_of_the_stick() {
    let mut hands = TestHands::new(ArcShow::Always);
    hands.hold(LEFT, HandSource::Untracked, 2.0);
    hands.hold(RIGHT, bare(RIGHT, 0.0, Vec3::Z, Fingertips::Apart), 0.4);
    for shift in [0.0, 0.004, 0.0, -0.004, 0.0] {
        hands.hold(
            RIGHT,
            bare(RIGHT, shift, Vec3::Z, Fingertips::Touching),
            0.1,
        );
        let output = hands.tester.game.output();
        assert!(output.is_one_handed && output.walking_hand != output.aiming_hand);
    }
}
