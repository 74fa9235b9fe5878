//! Shapes and rasterises text and icons, with cosmic-text. The typeface is Inter, and the icons are
//! Lucide's, which come as a font.

use std::sync::Arc;

use cosmic_text::fontdb::{Database, Source};
use cosmic_text::{
    Attrs, Buffer, CacheKeyFlags, Color, Family, FeatureTag, FontFeatures, FontSystem, Metrics,
    Shaping, SwashCache, Weight,
};
use image::GrayImage;

use super::icon::Icon;
use crate::error::excerpt;

/// The font size for a line that is 1 high.
pub(super) const EM: f32 = 0.86;
/// The height of a rasterised line that is 1 high, which leaves room for accents and for an SDF.
pub(super) const IMAGE_HEIGHT: f32 = 52.0 / 42.0;
/// A line is cut to this length, since a name from a file may be of any length.
const MAX_CHARACTERS: usize = 120;

pub struct Typesetter {
    fonts: FontSystem,
    glyphs: SwashCache,
}

fn embedded(font: &'static [u8]) -> Source {
    Source::Binary(Arc::new(font))
}

/// One glyph for each character, since the atlas has no ligatures, and digits of one width, so that
/// a changing number stands still.
fn text_style(text: &str) -> Attrs<'static> {
    let mut features = FontFeatures::new();
    features
        .disable(FeatureTag::STANDARD_LIGATURES)
        .disable(FeatureTag::CONTEXTUAL_ALTERNATES);
    // The feature also widens spaces and punctuation.
    if text.chars().all(|character| character.is_ascii_digit()) {
        features.enable(FeatureTag::new(b"tnum"));
    }
    Attrs::new()
        .family(Family::Name("Inter"))
        .weight(Weight::MEDIUM)
        .font_features(features)
}

impl Typesetter {
    /// A typesetter for any script. It scans the system's fonts, which can take a second.
    pub fn new() -> Self {
        Self {
            fonts: FontSystem::new_with_fonts([embedded(ttf_inter::REGULAR)]),
            glyphs: SwashCache::new(),
        }
    }

    /// A typesetter with the embedded fonts alone.
    pub(super) fn embedded() -> Self {
        let mut fonts = Database::new();
        fonts.load_font_source(embedded(ttf_inter::REGULAR));
        fonts.load_font_source(embedded(lucide_icons::LUCIDE_FONT_BYTES));
        Self {
            fonts: FontSystem::new_with_locale_and_db("en".into(), fonts),
            glyphs: SwashCache::new(),
        }
    }

    fn shape(&mut self, text: &str, style: Attrs, metrics: Metrics) -> Buffer {
        let mut buffer = Buffer::new(&mut self.fonts, metrics);
        // Hinting is for one size, and an SDF is shown at all.
        let style = style.cache_key_flags(CacheKeyFlags::DISABLE_HINTING);
        buffer.set_text(text, &style, Shaping::Advanced, None);
        buffer.shape_until_scroll(&mut self.fonts, false);
        buffer
    }

    /// How far each glyph of the text advances, after kerning, on a line that is 1 high.
    pub(super) fn advances(&mut self, text: &str) -> Vec<f32> {
        const LINE_PIXELS: f32 = 100.0;

        let metrics = Metrics::new(EM * LINE_PIXELS, LINE_PIXELS);
        let buffer = self.shape(text, text_style(text), metrics);
        let glyphs = buffer.layout_runs().flat_map(|run| run.glyphs);
        glyphs.map(|glyph| glyph.w / LINE_PIXELS).collect()
    }

    fn rasterise(&mut self, mut buffer: Buffer, margin: u32) -> GrayImage {
        let width = buffer
            .layout_runs()
            .map(|run| run.line_w)
            .fold(1.0, f32::max);
        let height = buffer.metrics().line_height as u32;
        let mut image = GrayImage::new(width.ceil() as u32 + 2 * margin, height);
        buffer.borrow_with(&mut self.fonts).draw(
            &mut self.glyphs,
            Color::rgb(0, 0, 0),
            |x, y, _, _, colour| {
                let x = margin.wrapping_add_signed(x);
                if let Some(pixel) = image.get_pixel_mut_checked(x, y as u32) {
                    pixel[0] = pixel[0].max(colour.a());
                }
            },
        );
        image
    }

    /// Returns the text's coverage of each pixel, with `margin` pixels free at each end.
    pub fn rasterise_line(&mut self, text: &str, line_pixels: f32, margin: u32) -> GrayImage {
        let metrics = Metrics::new(EM * line_pixels, (IMAGE_HEIGHT * line_pixels).round());
        let buffer = self.shape(&excerpt(text, MAX_CHARACTERS), text_style(text), metrics);
        self.rasterise(buffer, margin)
    }

    /// As [`Self::rasterise_line`], for an icon, which is as wide as the font size.
    pub(super) fn rasterise_icon(
        &mut self,
        icon: Icon,
        line_pixels: f32,
        margin: u32,
    ) -> GrayImage {
        let metrics = Metrics::new(EM * line_pixels, (IMAGE_HEIGHT * line_pixels).round());
        let style = Attrs::new().family(Family::Name("lucide"));
        let buffer = self.shape(&icon.character().to_string(), style, metrics);
        self.rasterise(buffer, margin)
    }
}
