//! Baked lighting during play, in the window and in the headset.

use arcstep::Input;
use arcstep::glam::vec3;
use image::RgbImage;

use crate::desktop::open;
use crate::support::lighting::{add_matte_object, add_point_light, room};
use crate::support::live::{XServer, count_pixels};
use crate::support::monado::Monado;
use crate::support::program::TestDir;
use crate::support::writer::{Gltf, Shape};

/// A closed room round the usual spawn, with a lamp of this colour, and a distant room with a red
/// lamp.
fn two_rooms(colour: [f32; 3]) -> Gltf {
    let mut file = Gltf::default();
    for (x, colour) in [(1.0, colour), (41.0, [1.0, 0.0, 0.0])] {
        let floor = Shape::block([-2.0, 2.0], [-0.1, 0.0], [-3.0, 1.0]);
        let whole: Shape = [floor, room([-2.0, 2.0], [-3.0, 1.0])]
            .into_iter()
            .collect();
        add_matte_object(&mut file, &whole.translated(x, 0.0, 8.0), [0.7; 3]);
        add_point_light(&mut file, vec3(x, 2.0, 8.5), 0.2, colour);
    }
    file.marker("spawn", [1.0, 0.0, 8.0], 0.0);
    file.marker("anchor", [41.0, 0.0, 8.0], 0.0);
    file
}

/// Whether most of a region has only this colour channel. Until the light is baked, such a room is
/// grey from the sky.
fn is_filled_with(channel: usize, image: &RgbImage, x: [f32; 2], y: [f32; 2]) -> bool {
    let is_pure = |pixel: [i32; 3]| pixel[channel] > 100 && pixel[(channel + 1) % 3] < 40;
    count_pixels(image, x, y, is_pure) > count_pixels(image, x, y, |_| true) / 2
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn baked_light_appears_follows_a_teleport_and_is_rebaked_after_a_reload() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&two_rooms([0.0, 1.0, 0.0]));
    let (mut game, _) = open(&screen, &folder, "--set render.ambient=0");
    let wait_for = |name, channel| {
        screen.wait_for_screenshot(name, |image| {
            is_filled_with(channel, image, [0.0, 0.4], [0.0, 0.3])
        })
    };
    wait_for("window-lit", 1);
    folder.write("level.glb", two_rooms([0.0, 0.0, 1.0]).glb());
    game.expect("reload");
    wait_for("window-lit-again", 2);
    screen.xdotool("key Tab");
    game.expect("teleport");
    wait_for("window-lit-elsewhere", 0);
    game.interrupt();
    game.expect_exit(0);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn baked_light_appears_in_both_eyes() {
    let monado = Monado::start();
    monado
        .folder
        .write("level.glb", two_rooms([0.0, 1.0, 0.0]).glb());
    let mut game = monado.play(&mut monado.command("level.glb --mode xr --set render.ambient=0"));
    monado.send(&Input::default());
    monado.screen.wait_for_screenshot("headset-lit", |image| {
        let eyes = [[0.15, 0.22], [0.525, 0.595]];
        eyes.into_iter()
            .all(|x| is_filled_with(1, image, x, [0.3, 0.45]))
    });
    game.interrupt();
    game.expect_exit(0);
}
