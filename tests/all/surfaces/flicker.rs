//! A head is never still, so a picture must not change when it moves by a fraction of a pixel.

use image::RgbImage;
use serde_json::json;

use super::cut_outs::crown;
use super::flush_faces::{sign, wall};
use super::{BLUE, RED, card, field, middle, view};
use crate::pictures::unlit;
use crate::support::lighting::{add_point_light, add_with_material, mean_difference};
use crate::support::program::TestDir;
use crate::support::writer::{Gltf, hash};

/// The side of a pixel in the middle of the picture, in degrees.
const PIXEL_DEGREES: f32 = 0.334;

/// The greatest mean change, out of 255, of the picture's middle as the head moves and turns by
/// eighths of a pixel.
fn flicker(file: &Gltf, distance: f32, pitch: f32) -> f32 {
    let folder = TestDir::with_level(file);
    let picture = |step: u8| -> RgbImage {
        let step = f32::from(step);
        let head = json!({"pos": [0.001 * step, 1.7, 0], "yaw": step * PIXEL_DEGREES / 8.0, "pitch": pitch});
        middle(
            &view(&folder, &format!("0,0,{}", distance - 5.0), head, ""),
            32,
        )
    };
    let pictures = [0, 1, 2, 3].map(picture);
    let changes = pictures
        .array_windows()
        .map(|[one, next]| mean_difference(one, next));
    changes.fold(0.0, f32::max)
}

/// Polished metal with bumps of about half a pixel, which mirrors a lamp beside the head.
fn hammered_steel() -> Gltf {
    let mut file = field();
    let tilt = |x: u32, y: u32, salt| (88.0 + 80.0 * hash(x as i32 + salt, y as i32)) as u8;
    let bumps = file.texture(256, |x, y| [tilt(x, y, 0), tilt(x, y, 999), 250, 255]);
    let steel = json!({
        "pbrMetallicRoughness": {"roughnessFactor": 0.05},
        "normalTexture": {"index": bumps},
    });
    add_with_material(&mut file, &card([-2.0, 2.0], [0.0, 4.0], -5.0), steel);
    add_point_light(&mut file, [0.3, 1.7, -1.0], 5.0, [1.0; 3]);
    file
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn flush_faces_leaves_and_polished_bumps_keep_still() {
    let mut flush = field();
    add_with_material(&mut flush, &wall(), unlit(BLUE));
    add_with_material(&mut flush, &sign(0.0), unlit(RED));
    // A picture with pixel-sized detail changes as it moves. So leaves are held to the same texture on an
    // opaque card, which is filtered as well as it can be.
    let mut painted = crown(1024, 1);
    painted.json["materials"][0]["alphaMode"] = "OPAQUE".into();
    let filtered = flicker(&painted, 25.0, 8.0);
    let found = [
        flicker(&flush, 5.0, 0.0),
        flicker(&crown(1024, 1), 25.0, 8.0),
        flicker(&hammered_steel(), 5.0, 0.0),
    ];
    assert!(filtered > 0.0, "the head has not moved");
    assert!(
        found[0] == 0.0 && found[1] < 2.0 * filtered && found[2] < 3.0,
        "{found:?} {filtered}"
    );
}
