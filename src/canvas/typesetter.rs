//! Shapes and rasterises a line of text in any script, with whatever fonts the system has.

use std::sync::Arc;

use cosmic_text::fontdb::Source;
use cosmic_text::{Attrs, Buffer, Color, Family, FontSystem, Metrics, Shaping, SwashCache};
use image::GrayImage;

use super::font::FontAtlas;
use crate::error::excerpt;

/// The font size for a line that is 1 high, which makes the glyphs as large as the atlas's.
const EM: f32 = 0.86;
/// A line is cut to this length, since a name from a file may be of any length.
const MAX_CHARACTERS: usize = 120;

pub struct Typesetter {
    fonts: FontSystem,
    glyphs: SwashCache,
}

impl Typesetter {
    /// Scans the system's fonts, which can take a second.
    pub fn new() -> Self {
        let built_in = Source::Binary(Arc::new(epaint_default_fonts::HACK_REGULAR));
        Self {
            fonts: FontSystem::new_with_fonts([built_in]),
            glyphs: SwashCache::new(),
        }
    }

    /// Returns the text's coverage of each pixel. Like a cell of the atlas, the image is a little
    /// higher than the line.
    pub fn rasterise_line(&mut self, text: &str, line_pixels: f32) -> GrayImage {
        let height = (FontAtlas::CELL.y * line_pixels).round();
        let mut buffer = Buffer::new(&mut self.fonts, Metrics::new(EM * line_pixels, height));
        let mut buffer = buffer.borrow_with(&mut self.fonts);
        let style = Attrs::new().family(Family::Name("Hack"));
        buffer.set_text(
            &excerpt(text, MAX_CHARACTERS),
            &style,
            Shaping::Advanced,
            None,
        );
        let width = buffer
            .layout_runs()
            .map(|run| run.line_w)
            .fold(1.0, f32::max);
        let mut image = GrayImage::new(width.ceil() as u32, height as u32);
        buffer.draw(
            &mut self.glyphs,
            Color::rgb(0, 0, 0),
            |x, y, _, _, colour| {
                if let Some(pixel) = image.get_pixel_mut_checked(x as u32, y as u32) {
                    pixel[0] = pixel[0].max(colour.a());
                }
            },
        );
        image
    }
}
