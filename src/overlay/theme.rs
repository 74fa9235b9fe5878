//! The overlay's palette, in linear colour, and its sizes of text.
//!
//! No meaning rests on hue alone. Good and refused differ in brightness, and a refusal is also
//! dashed and has words; a switch has its knob's side.

use glam::Vec3;

/// The background of panels, and of the buttons on them.
pub const PANEL: Vec3 = Vec3::new(0.008, 0.012, 0.022);
pub const RAISED: Vec3 = Vec3::new(0.022, 0.031, 0.052);
pub const HOVERED: Vec3 = Vec3::new(0.02, 0.1, 0.17);
/// A track, such as that of a switch that is off or of a progress bar.
pub const TRACK: Vec3 = Vec3::new(0.07, 0.09, 0.13);
pub const TEXT: Vec3 = Vec3::new(0.9, 0.92, 0.95);
pub const MUTED: Vec3 = Vec3::new(0.45, 0.52, 0.62);
/// A good landing, and whatever else can be acted on.
pub const ACCENT: Vec3 = Vec3::new(0.0, 0.78, 1.0);
pub const REFUSED: Vec3 = Vec3::new(1.0, 0.1, 0.025);
/// A landing that has no verdict yet, and a ray that hits nothing.
pub const UNDECIDED: Vec3 = Vec3::splat(0.35);
/// Places and things that are singled out: anchors, the tape, and what is inspected.
pub const MARKER: Vec3 = Vec3::new(1.0, 0.6, 0.06);
/// The player's own figure.
pub const PLAYER: Vec3 = Vec3::new(1.0, 0.1, 0.5);

/// Line heights in radians. The capitals of the smallest are just over a degree high, which a
/// headset of 20 pixels a degree shows clearly.
pub const SMALL_TEXT: f32 = 0.029;
pub const NORMAL_TEXT: f32 = 0.036;

#[test]
fn the_palette_reads_without_colour_vision() {
    // WCAG's contrast ratio, which knows only luminance.
    let contrast = |light: Vec3, dark: Vec3| {
        let [light, dark] = [light, dark].map(|it| it.dot(Vec3::new(0.2126, 0.7152, 0.0722)));
        (light + 0.05) / (dark + 0.05)
    };
    for background in [PANEL, RAISED, HOVERED] {
        for ink in [TEXT, MUTED, ACCENT, MARKER] {
            assert!(contrast(ink, background) > 4.0, "{ink} on {background}");
        }
    }
    assert!(contrast(HOVERED, RAISED) > 1.5);
    for other in [REFUSED, UNDECIDED, PLAYER, TRACK] {
        assert!(contrast(ACCENT, other) > 1.6, "{other}");
    }
}
