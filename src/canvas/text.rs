//! Measures and draws lines of text, as quads from the SDF atlas.

use glam::{Vec2, Vec4};

use super::font::{Font, PIXELS_PER_LINE};
use super::lettering::Lookup;
use super::{Canvas, Corner, Layer, Sheet};

impl Canvas {
    /// Looks the text up in the line cache. `None` if the built-in font has all its glyphs.
    fn strip_for(&mut self, text: &str) -> Option<Lookup> {
        if Font::can_spell(text) {
            return None;
        }
        Some(self.lettering.find(text))
    }

    pub fn text_width(&mut self, text: &str, height: f32) -> f32 {
        match self.strip_for(text) {
            Some(Lookup::Ready { width, .. }) => width as f32 / PIXELS_PER_LINE * height,
            _ => text.chars().count() as f32 * Font::ADVANCE * height,
        }
    }

    fn piece_of_the_atlas(
        &mut self,
        plane: &Sheet,
        centre: Vec2,
        size: Vec2,
        colour: Vec4,
        uv: impl Fn(Vec2) -> Vec2,
    ) {
        let corner = |within: Vec2| Corner {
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
    pub fn text(&mut self, plane: &Sheet, at: Vec2, height: f32, colour: Vec4, text: &str) {
        let cell = Font::CELL * height;
        match self.strip_for(text) {
            Some(Lookup::Ready { strip, width }) => {
                let size = cell.with_x(self.text_width(text, height));
                let uv = |within| Font::strip_uv(strip, width, within);
                self.piece_of_the_atlas(plane, at + Vec2::X * size.x / 2.0, size, colour, uv);
            }
            Some(Lookup::Pending) => {}
            Some(Lookup::Full) | None => {
                for (index, character) in text
                    .chars()
                    .enumerate()
                    .filter(|(_, character)| *character != ' ')
                {
                    let centre = at + Vec2::X * (index as f32 + 0.5) * Font::ADVANCE * height;
                    self.piece_of_the_atlas(plane, centre, cell, colour, |within| {
                        Font::uv(character, within)
                    });
                }
            }
        }
    }
}
