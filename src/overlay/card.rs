//! Draws a card: lines of text on a rounded panel. Sizes are in line heights.

use glam::{Vec2, Vec3};

use super::theme;
use crate::canvas::{Canvas, Icon, Plane, plain_text_width};
use crate::error::printable;

const OPACITY: f32 = 0.99;
const LINE_SPACING: f32 = 1.2;
/// The padding at each side, and at the top and the bottom. A card of one line is a pill, which
/// needs less.
const PADDING: Vec2 = Vec2::new(0.75, 0.5);
const PILL_PADDING: Vec2 = Vec2::new(0.6, 0.2);
const CORNER_RADIUS: f32 = 0.8;
/// The width of the icon's column.
const ICON_COLUMN: f32 = 1.5;
const ICON_HEIGHT: f32 = 1.2;
const COLUMN_GAP: f32 = 0.9;
/// A keycap's padding at each side, its height and its corners, and the spacing of lines that have one.
const KEYCAP_PADDING: f32 = 0.35;
const KEYCAP_HEIGHT: f32 = 1.2;
const KEYCAP_RADIUS: f32 = 0.3;
const KEYCAP_SPACING: f32 = 1.4;
/// A longer text is cut off, rather than cover the view.
const MAX_WRAPPED_LINES: usize = 8;

/// How a card is placed and styled.
#[derive(Clone, Copy)]
pub struct Card {
    /// The point that is put at the plane's origin, from (0, 0) at the bottom left to (1, 1).
    pub pivot: Vec2,
    pub icon: Option<(Icon, Vec3)>,
    /// The lines after this many are muted.
    pub heading_lines: usize,
    pub opacity: f32,
    /// Whether a table's first column names controls, and so is drawn as keycaps.
    pub has_keycaps: bool,
}

impl Card {
    /// A plain card that hangs under the plane's origin.
    pub const BELOW: Self = Self {
        pivot: Vec2::new(0.5, 1.0),
        icon: None,
        heading_lines: usize::MAX,
        opacity: 1.0,
        has_keycaps: false,
    };
    pub const ABOVE: Self = Self {
        pivot: Vec2::new(0.5, 0.0),
        ..Self::BELOW
    };
    /// A table of controls, centred on its plane.
    pub const WITH_KEYCAPS: Self = Self {
        pivot: Vec2::splat(0.5),
        has_keycaps: true,
        ..Self::BELOW
    };

    fn line_spacing(self) -> f32 {
        if self.has_keycaps {
            KEYCAP_SPACING
        } else {
            LINE_SPACING
        }
    }

    /// The most that a card of this many lines is high.
    pub fn max_height(self, lines: usize) -> f32 {
        lines as f32 * self.line_spacing() + 2.0 * PADDING.y
    }

    pub fn with_icon(self, icon: Icon, colour: Vec3) -> Self {
        Self {
            icon: Some((icon, colour)),
            ..self
        }
    }

    /// Draws the card, and returns its lowest and its highest corner. Lines with a tab in them make a
    /// table of two columns.
    pub fn draw(self, canvas: &mut Canvas, plane: &Plane, lines: &[impl AsRef<str>]) -> [Vec2; 2] {
        let rows = lines
            .iter()
            .map(|line| match line.as_ref().split_once('\t') {
                Some((key, text)) => (Some(key), text),
                None => (None, line.as_ref()),
            });
        let spacing = self.line_spacing();
        let key_padding = KEYCAP_PADDING * f32::from(self.has_keycaps);
        let keys = rows.clone().filter_map(|(key, _)| key);
        let key_column = keys.fold(0f32, |widest, key| {
            widest.max(canvas.text_width(key, 1.0) + key_padding + COLUMN_GAP)
        });
        let indent = |key: Option<&str>| key.map_or(0.0, |_| key_column);
        let text_width = rows.clone().fold(0f32, |widest, (key, text)| {
            widest.max(indent(key) + canvas.text_width(text, 1.0))
        });
        let icon_column = self.icon.map_or(0.0, |_| ICON_COLUMN);
        let padding = if lines.len() == 1 {
            PILL_PADDING
        } else {
            PADDING
        };
        let size =
            Vec2::new(icon_column + text_width, lines.len() as f32 * spacing) + 2.0 * padding;
        let corner = -size * self.pivot;
        let background = theme::PANEL.extend(OPACITY * self.opacity);
        canvas.rounded_rectangle(
            plane,
            corner + size / 2.0,
            size / 2.0,
            CORNER_RADIUS,
            background,
        );

        let mut left_end = corner + Vec2::new(padding.x, size.y - padding.y - spacing / 2.0);
        if let Some((icon, colour)) = self.icon {
            let at = left_end + Vec2::X * 0.5;
            canvas.icon(plane, at, ICON_HEIGHT, colour.extend(self.opacity), icon);
        }
        left_end.x += icon_column;
        for (index, (key, text)) in rows.enumerate() {
            if let Some(key) = key {
                if self.has_keycaps {
                    let half_width = canvas.text_width(key, 1.0) / 2.0 + key_padding;
                    let half_size = Vec2::new(half_width, KEYCAP_HEIGHT / 2.0);
                    let centre = left_end + Vec2::X * half_width;
                    let colour = theme::HOVERED.extend(self.opacity);
                    canvas.rounded_rectangle(plane, centre, half_size, KEYCAP_RADIUS, colour);
                }
                let at = left_end + Vec2::X * key_padding;
                canvas.text(plane, at, 1.0, theme::ACCENT.extend(self.opacity), key);
            }
            let is_heading = index < self.heading_lines;
            let colour = if is_heading {
                theme::TEXT
            } else {
                theme::MUTED
            };
            let at = left_end + Vec2::X * indent(key);
            canvas.text(plane, at, 1.0, colour.extend(self.opacity), text);
            left_end.y -= spacing;
        }
        [corner, corner + size]
    }
}

/// Shortens a name to about `width` line heights. Both its ends are kept, since either may tell it
/// apart.
pub fn elide(name: &str, width: f32) -> String {
    /// No more characters than this fit anywhere, and a name may have a million.
    const MAX_KEPT: usize = 60;

    let name = printable(name);
    if name.len() <= 4 * MAX_KEPT && plain_text_width(&name) <= width {
        return name;
    }
    let fitting = |characters: &mut dyn Iterator<Item = char>| {
        let mut free = (width - plain_text_width("…")) / 2.0;
        Vec::from_iter(characters.take(MAX_KEPT).take_while(|character| {
            free -= plain_text_width(character.encode_utf8(&mut [0; 4]));
            free >= 0.0
        }))
    };
    let (start, end) = (fitting(&mut name.chars()), fitting(&mut name.chars().rev()));
    String::from_iter(start.iter().chain(&['…']).chain(end.iter().rev()))
}

/// Wraps text at spaces into lines of at most `width` line heights. A longer word, such as a path,
/// is elided.
pub fn wrap(text: &str, width: f32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut free = 0.0;
    for word in text.split(' ') {
        let word_width = plain_text_width(word);
        free -= plain_text_width(" ") + word_width;
        if let Some(line) = lines.last_mut().filter(|_| free >= 0.0) {
            line.extend([" ", word]);
        } else if lines.len() < MAX_WRAPPED_LINES {
            lines.push(elide(word, width));
            free = width - word_width;
        } else {
            break;
        }
    }
    lines
}

#[test]
fn wrapped_and_elided_text_fits_and_keeps_its_ends() {
    let path = format!("/start/{}/end.glb", "W".repeat(1000));
    let lines = wrap(
        &format!("The file {path} could not be opened, so stay"),
        12.0,
    );
    assert!(
        lines.iter().all(|line| plain_text_width(line) <= 12.0),
        "{lines:?}"
    );
    assert_eq!(lines[0], "The file");
    assert!(lines[1].starts_with("/start/W") && lines[1].ends_with("W/end.glb"));
    assert_eq!(lines[2..].join(" "), "could not be opened, so stay");
}
