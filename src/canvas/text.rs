//! Measures and draws lines of text and icons, as quads from the SDF atlas.

use glam::{Vec2, Vec4};

use super::font::{FontAtlas, MARGIN, PIXELS_PER_LINE, Sprite};
use super::icon::Icon;
use super::line_cache::Lookup;
use super::{Canvas, Layer, Plane, Vertex};

/// The free space at each end of a sprite, on a line that is 1 high.
const SPRITE_MARGIN: f32 = MARGIN as f32 / PIXELS_PER_LINE;
/// A character that the atlas lacks is laid out as `?`. A letter of another alphabet is wider by the
/// first of these, and an ideograph by the second.
const EXTRA_WIDTHS: [f32; 2] = [0.1, 0.42];
const FIRST_WIDE_CHARACTER: char = '\u{2e80}';

/// The width of text on a line that is 1 high, without typesetting it. For a script that the atlas
/// lacks, this is an estimate.
pub fn plain_text_width(text: &str) -> f32 {
    let last = FontAtlas::get().lay_out(text).last();
    let width = last.map_or(0.0, |(_, [_, end])| end);
    if FontAtlas::has_glyphs_for(text) {
        return width;
    }
    let extra = |character: char| match character {
        _ if FontAtlas::has_glyphs_for(character.encode_utf8(&mut [0; 4])) => 0.0,
        FIRST_WIDE_CHARACTER.. => EXTRA_WIDTHS[1],
        _ => EXTRA_WIDTHS[0],
    };
    width + text.chars().map(extra).sum::<f32>()
}

impl Canvas {
    /// Looks the text up in the line cache. `None` if the atlas has all its glyphs.
    fn lookup_strip(&mut self, text: &str) -> Option<Lookup> {
        if FontAtlas::has_glyphs_for(text) {
            return None;
        }
        Some(self.line_cache.lookup(text))
    }

    pub fn text_width(&mut self, text: &str, height: f32) -> f32 {
        height
            * match self.lookup_strip(text) {
                Some(Lookup::Ready(sprite)) => sprite.size.x - 2.0 * SPRITE_MARGIN,
                _ => plain_text_width(text),
            }
    }

    /// Draws a sprite, whose left edge is vertically centred on `at`.
    fn sprite(&mut self, plane: &Plane, at: Vec2, height: f32, colour: Vec4, sprite: Sprite) {
        let Sprite {
            uv: [min, max],
            size,
        } = sprite;
        let size = size * height;
        let top_left = plane.point(at + Vec2::Y * size.y / 2.0);
        let (right, down) = (plane.right * size.x, plane.up * -size.y);
        let corners = [
            (top_left, min),
            (top_left + right, min.with_x(max.x)),
            (top_left + right + down, max),
            (top_left + down, max.with_x(min.x)),
        ];
        let vertices = corners.map(|(position, uv)| Vertex { position, uv });
        self.quad(Layer::Top, plane.projection, vertices, colour);
    }

    /// Draws one line, whose left end is vertically centred on `at`.
    pub fn text(&mut self, plane: &Plane, at: Vec2, height: f32, colour: Vec4, text: &str) {
        let left = |x: f32| at + Vec2::X * (x - SPRITE_MARGIN) * height;
        match self.lookup_strip(text) {
            Some(Lookup::Ready(sprite)) => self.sprite(plane, left(0.0), height, colour, sprite),
            Some(Lookup::Pending) => {}
            Some(Lookup::Full) | None => {
                for (glyph, [start, _]) in FontAtlas::get().lay_out(text) {
                    if let Some(sprite) = glyph.sprite {
                        self.sprite(plane, left(start), height, colour, sprite);
                    }
                }
            }
        }
    }

    /// Draws one line, centred on `at`.
    pub fn centred_text(&mut self, plane: &Plane, at: Vec2, height: f32, colour: Vec4, text: &str) {
        let left = at - Vec2::X * self.text_width(text, height) / 2.0;
        self.text(plane, left, height, colour, text);
    }

    /// Draws an icon that suits a line of this height, centred on `at`.
    pub fn icon(&mut self, plane: &Plane, at: Vec2, height: f32, colour: Vec4, icon: Icon) {
        if let Some(sprite) = FontAtlas::get().icon(icon) {
            let left = at - Vec2::X * sprite.size.x * height / 2.0;
            self.sprite(plane, left, height, colour, sprite);
        }
    }

    /// The ends of the left edge of each glyph and icon in the world, relative to the camera.
    #[cfg(test)]
    pub fn sprites(&self) -> impl Iterator<Item = [glam::Vec3; 2]> {
        let quads = self.layers[Layer::Top as usize].as_chunks::<6>().0.iter();
        quads
            .filter(|[first, ..]| first.flags == 0 && first.uv != FontAtlas::SOLID_UV)
            .map(|[top, .., bottom]| [top.position, bottom.position])
    }
}

#[test]
fn a_character_that_the_atlas_lacks_has_the_width_of_its_script() {
    let ems =
        |text: &str| plain_text_width(text) / text.chars().count() as f32 / super::typesetter::EM;
    assert!((0.95..1.1).contains(&ems("会議室")), "{}", ems("会議室"));
    let typeset: f32 = super::Typesetter::embedded()
        .advances("Переговорная")
        .iter()
        .sum();
    let share = plain_text_width("Переговорная") / typeset;
    assert!((0.95..1.2).contains(&share), "{share}");
}
