//! What a session shows while a level is on its way, and as it arrives.

use std::time::Duration;

use super::*;
use crate::math::Pose;
use crate::overlay::UiState;
use crate::render::{Frame, Gpu, SystemVulkan, View};

// Makes cargo build the tests again when the variable changes.
const _: Option<&str> = option_env!("ARCSTEP_VULKAN");

fn new_device() -> Arc<RenderContext> {
    RenderContext::offscreen(&Gpu::new(&SystemVulkan, false).unwrap(), 1, 1).unwrap()
}

fn new_session() -> Session {
    let mut setup = Setup {
        is_unlisted: true,
        ..Setup::default()
    };
    setup.settings.render.indirect = false;
    setup.settings.audio.volume = 0.0;
    let launch = Launch {
        first: PendingLoad::with_head_start(&setup).unwrap(),
        setup,
        files: JournalFiles::default(),
        demo: false,
    };
    Session::new(launch, &new_device()).unwrap()
}

fn frame_of(session: &Session) -> Frame {
    let (mut frame, size) = (Frame::default(), [64; 2]);
    let view = View::window(Pose::default(), size);
    frame.begin(&[view], size, &session.settings().render);
    session.compose(&mut frame, UiState::default());
    frame
}

/// Polls until nothing is on its way, and checks what is shown meanwhile.
#[track_caller]
fn wait_through_load(session: &mut Session, name: &str) {
    let mut last = session.load_status().expect("a level is on its way");
    while let Some(status) = session.load_status() {
        assert_eq!(status.name, name);
        assert!(
            (last.fraction..=1.0).contains(&status.fraction),
            "{last:?} {status:?}"
        );
        let frame = frame_of(session);
        assert_eq!(frame.miniature.is_some(), frame.items.is_empty());
        assert_eq!(frame.fade, 0.0);
        last = status;
        std::thread::sleep(Duration::from_millis(2));
        session.poll().unwrap();
    }
}

#[track_caller]
fn fade_in(session: &mut Session) {
    let fades = [0; 5].map(|_| {
        let fade = frame_of(session).fade;
        session.step(&Input::default(), 0.2).unwrap();
        assert_eq!(session.game().unwrap().fade(), 0.0);
        fade
    });
    assert!(matches!(fades, [1.0, 0.1..0.9, _, _, 0.0]), "{fades:?}");
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_level_shows_its_progress_and_fades_in_whenever_it_arrives() {
    let mut session = new_session();
    wait_through_load(&mut session, "The courtyard");
    fade_in(&mut session);

    session.change_device(&new_device()).unwrap();
    wait_through_load(&mut session, "The courtyard");
    fade_in(&mut session);

    session.open(vec!["assets/courtyard.glb".into()]);
    wait_through_load(&mut session, "courtyard.glb");
    fade_in(&mut session);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_failure_ends_the_progress_and_a_reload_shows_none() {
    let mut session = new_session();
    wait_through_load(&mut session, "The courtyard");
    fade_in(&mut session);

    session.open(vec!["missing.glb".into()]);
    wait_through_load(&mut session, "missing.glb");
    session.reload();
    while session.loads < 2 {
        std::thread::sleep(Duration::from_millis(2));
        session.poll().unwrap();
        assert_eq!(
            (session.load_status(), frame_of(&session).fade),
            (None, 0.0)
        );
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_notice_waits_until_somebody_wears_the_headset() {
    let mut session = new_session();
    wait_through_load(&mut session, "The courtyard");
    session.notify("Read as centimetres");
    for worn in [false, true] {
        let input = Input {
            worn,
            ..Input::default()
        };
        for _ in 0..100 {
            session.step(&input, 0.2).unwrap();
        }
        assert_eq!(session.notice.is_none(), worn);
    }
}
