//! Measures and draws lines of text, as quads from the SDF atlas.

use glam::{Vec2, Vec4};

use super::font::{FontAtlas, PIXELS_PER_LINE};
use super::line_cache::Lookup;
use super::{Canvas, Layer, Plane, Vertex};

impl Canvas {
    /// Looks the text up in the line cache. `None` if the built-in font has all its glyphs.
    fn lookup_strip(&mut self, text: &str) -> Option<Lookup> {
        if FontAtlas::has_glyphs_for(text) {
            return None;
        }
        Some(self.line_cache.lookup(text))
    }

    pub fn text_width(&mut self, text: &str, height: f32) -> f32 {
        match self.lookup_strip(text) {
            Some(Lookup::Ready { width, .. }) => width as f32 / PIXELS_PER_LINE * height,
            _ => text.chars().count() as f32 * FontAtlas::ADVANCE * height,
        }
    }

    fn atlas_quad(
        &mut self,
        plane: &Plane,
        centre: Vec2,
        size: Vec2,
        colour: Vec4,
        uv: impl Fn(Vec2) -> Vec2,
    ) {
        let corner = |within: Vec2| Vertex {
            position: plane.point(centre + (within - 0.5) * size * Vec2::new(1.0, -1.0)),
            uv: uv(within),
            colour,
        };
        self.quad(
            Layer::Top,
            plane.projection,
            [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(corner),
        );
    }

    /// Draws one line, whose left end is vertically centred on `at`.
    pub fn text(&mut self, plane: &Plane, at: Vec2, height: f32, colour: Vec4, text: &str) {
        let cell = FontAtlas::CELL * height;
        match self.lookup_strip(text) {
            Some(Lookup::Ready { strip, width }) => {
                let size = cell.with_x(self.text_width(text, height));
                let uv = |within| FontAtlas::strip_uv(strip, width, within);
                self.atlas_quad(plane, at + Vec2::X * size.x / 2.0, size, colour, uv);
            }
            Some(Lookup::Pending) => {}
            Some(Lookup::Full) | None => {
                for (index, character) in text
                    .chars()
                    .enumerate()
                    .filter(|(_, character)| *character != ' ')
                {
                    let centre = at + Vec2::X * (index as f32 + 0.5) * FontAtlas::ADVANCE * height;
                    self.atlas_quad(plane, centre, cell, colour, |within| {
                        FontAtlas::uv(character, within)
                    });
                }
            }
        }
    }
}
