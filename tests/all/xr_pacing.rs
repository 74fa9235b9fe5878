//! The resolution and the count of missed frames, on real Monado with the liar's display and GPU.

use crate::support::liar::{Display, Liar, Lies};
use crate::support::lighting::mean_difference;
use crate::support::live::{count_pixels, is_green, wait_for};
use crate::support::monado::Monado;

/// So slow a display leaves the real frame thread idle, however busy the machine is.
const HERTZ: f32 = 4.0;

fn liar_with(monado: &Monado, display: Display) -> Liar<'_> {
    let lies = Lies {
        display: Some(display),
        ..Lies::default()
    };
    Liar::new(&monado.folder, lies)
}

/// The scale of each frame so far.
fn scales_of(liar: &Liar) -> Vec<f32> {
    let calls = liar.calls("xrEndFrame at a scale of");
    Vec::from_iter(calls.iter().map(|scale| scale.parse::<f32>().unwrap()))
}

/// Plays this many frames after the start, and returns the scale of each and the program's output.
fn play(display: Display, frames: usize) -> (Vec<f32>, String) {
    let monado = Monado::start();
    let liar = liar_with(&monado, display);
    let command = monado.command("level.glb --set render.scale=0.3 --set render.indirect=false");
    let mut game = monado.play(&mut liar.attach(command));
    let scales = || scales_of(&liar);
    let start = scales().len();
    wait_for("frames", || {
        (scales().len() >= start + frames).then_some(())
    });
    game.interrupt();
    let log = game.expect_exit(0);
    (scales().split_off(start), log)
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_half_rate_that_the_user_chose_gets_the_full_resolution_and_misses_nothing() {
    let display = Display {
        hertz: HERTZ,
        gpu_load: 1.4,
        compositor_load: 0.1,
        holds_half_rate: true,
    };
    let (scales, log) = play(display, 80);
    assert!(scales[50..].iter().all(|&scale| scale == 1.0), "{scales:?}");
    assert!(!log.contains("missed"), "{log}");
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn missed_frames_lower_the_resolution_until_the_compositor_has_room() {
    let mut display = Display {
        hertz: HERTZ,
        gpu_load: 0.85,
        compositor_load: 0.1,
        holds_half_rate: false,
    };
    let (scales, log) = play(display, 40);
    assert!(
        scales.iter().all(|&scale| scale == 1.0) && !log.contains("missed"),
        "{scales:?}"
    );

    display.compositor_load = 0.35;
    let (scales, log) = play(display, 150);
    let fitting = scales
        .iter()
        .filter(|&scale| 0.85 * scale * scale + 0.35 <= 1.0);
    assert!(
        fitting.count() > scales.len() * 2 / 3 && scales.iter().all(|&scale| scale > 0.65),
        "{scales:?}"
    );
    assert!(log.contains("missed"), "{log}");
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn dynamic_resolution_drops_on_a_slow_gpu_and_the_view_stays_the_same() {
    let [scaled, full] = [(true, 0.5), (false, 1.0)].map(|(is_dynamic, expected)| {
        let monado = Monado::start();
        let display = Display {
            hertz: HERTZ,
            gpu_load: 4.0,
            compositor_load: 0.0,
            holds_half_rate: false,
        };
        let liar = liar_with(&monado, display);
        let command = monado.command(&format!(
            "level.glb --set hud.hints=false --set render.indirect=false \
             --set render.dynamic={is_dynamic}"
        ));
        let mut game = monado.play(&mut liar.attach(command));
        wait_for("twenty frames", || {
            game.complete_lines("run.jsonl").get(20).map(drop)
        });
        let image = monado
            .screen
            .wait_for_screenshot(&format!("dynamic-{is_dynamic}"), |image| {
                count_pixels(image, [0.0, 0.75], [0.0, 1.0], is_green) > 20_000
            });
        game.interrupt();
        game.expect_exit(0);
        let scales = scales_of(&liar);
        assert_eq!(scales.last(), Some(&expected));
        assert!(scales.iter().all(|&scale| scale >= expected), "{scales:?}");
        image
    });
    assert!(mean_difference(&scaled, &full) < 1.0);
}
