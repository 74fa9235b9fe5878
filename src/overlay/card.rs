//! Draws a card: lines of text on a dark background. Sizes are in line heights.

use glam::{Vec2, Vec3, Vec4};

use crate::canvas::{Canvas, Plane};
use crate::error::{excerpt, printable};

pub const BACKGROUND: Vec4 = Vec4::new(0.006, 0.009, 0.016, 0.93);
/// The colour of a good landing, and of whatever else can be acted on.
pub const ACCENT: Vec3 = Vec3::new(0.0, 0.85, 1.0);
const LINE_SPACING: f32 = 1.1;
/// The padding at each side, and at the top and the bottom.
const PADDING: Vec2 = Vec2::new(0.45, 0.15);
/// A longer text is cut off, rather than cover the view.
const MAX_WRAPPED_LINES: usize = 8;

/// A card's pivot: the point that is put at the given position, from (0, 0) at its bottom left to
/// (1, 1).
pub struct Pivot(pub Vec2);

impl Pivot {
    pub const TOP: Self = Self(Vec2::new(0.5, 1.0));
    pub const BOTTOM: Self = Self(Vec2::new(0.5, 0.0));
    pub const TOP_LEFT: Self = Self(Vec2::Y);
    pub const TOP_RIGHT: Self = Self(Vec2::ONE);
}

/// Draws a card. Each line has its own opacity, and one that has faded out takes no space.
pub fn draw(
    canvas: &mut Canvas,
    plane: &Plane,
    at: Vec2,
    align: Pivot,
    lines: &[(impl AsRef<str>, f32)],
) {
    let shown = lines.iter().filter(|(_, opacity)| *opacity > 0.0);
    let mut size = Vec2::ZERO;
    let mut background_opacity = 0f32;
    for (text, opacity) in shown.clone() {
        size.x = size.x.max(canvas.text_width(text.as_ref(), 1.0));
        size.y += LINE_SPACING;
        background_opacity = background_opacity.max(*opacity);
    }
    size += 2.0 * PADDING;
    let corner = at - size * align.0;
    canvas.rectangle(
        plane,
        corner,
        corner + size,
        BACKGROUND.with_w(BACKGROUND.w * background_opacity),
    );
    let mut left_end = corner + Vec2::new(PADDING.x, size.y - PADDING.y - LINE_SPACING / 2.0);
    for (text, opacity) in shown {
        canvas.text(
            plane,
            left_end,
            1.0,
            Vec3::ONE.extend(*opacity),
            text.as_ref(),
        );
        left_end.y -= LINE_SPACING;
    }
}

/// Shortens a name to at most `width` characters. Both its ends are kept, since either may tell it
/// apart.
pub fn elide(name: &str, width: usize) -> String {
    let name = printable(name);
    let length = name.chars().count();
    if length <= width {
        return name;
    }
    let kept = width / 2 - 1;
    let end = String::from_iter(name.chars().skip(length - kept));
    format!("{}..{end}", excerpt(&name, kept))
}

/// Wraps text at spaces into lines of at most `width` characters. Of a longer word, such as a path,
/// the end is kept.
pub fn wrap(text: &str, width: usize) -> Vec<(String, f32)> {
    let mut lines: Vec<(String, f32)> = Vec::new();
    for word in text.split(' ') {
        if let Some((line, _)) = lines.last_mut()
            && line.len() + word.len() < width
        {
            line.push(' ');
            line.push_str(word);
        } else {
            let excess = word.chars().count().saturating_sub(width);
            lines.push((word.chars().skip(excess).collect(), 1.0));
        }
    }
    lines.truncate(MAX_WRAPPED_LINES);
    lines
}
