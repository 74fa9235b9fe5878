//! One monospaced font as a signed distance field (SDF) atlas, which stays crisp at any size. Every
//! glyph is equally wide, so changing digits don't move their neighbours. Under the glyphs the
//! atlas has strips for whole lines in other scripts.

use std::sync::LazyLock;

use ab_glyph::{Font as _, FontRef, point};
use glam::Vec2;
use image::{GrayImage, Luma};

/// The size of a glyph's cell, in pixels.
const CELL: [usize; 2] = [32, 52];
const COLUMNS: usize = 32;
/// Latin-1. The cell of the control character 127 is filled in, for shapes that are not text.
const CHARACTERS: std::ops::Range<u32> = 32..256;
const SOLID_CHARACTER: char = '\u{7f}';
const GLYPH_ROWS: usize = (CHARACTERS.end - CHARACTERS.start) as usize / COLUMNS;
/// Enough strips for more than a page of the menu and the overview's labels together.
pub const STRIP_COUNT: usize = 28;
pub const PIXELS_PER_LINE: f32 = 42.0;
const PADDING: f32 = 5.0;
/// The distance, in pixels, at which the atlas's values saturate.
const SDF_SPREAD: i32 = 4;

/// The pixels from the top of a line to its baseline.
const BASELINE: f32 = 34.0;
/// The solid cell is filled this far from its edges, or it would bleed into the glyphs beside it.
const SOLID_MARGIN: u32 = 8;

/// A pixel with less coverage than this counts as untouched by the outline.
const MIN_COVERAGE: f32 = 0.01;

/// The SDF atlas: one byte a texel, with the outline at the middle value.
pub struct FontAtlas {
    pub texels: Vec<u8>,
}

impl FontAtlas {
    pub const SIZE: [u32; 2] = [
        (CELL[0] * COLUMNS) as u32,
        (CELL[1] * (GLYPH_ROWS + STRIP_COUNT)) as u32,
    ];
    /// A glyph's advance and its cell's size, for a line that is 1 high.
    pub const ADVANCE: f32 = 0.52;
    pub const CELL: Vec2 = Vec2::new(
        CELL[0] as f32 / PIXELS_PER_LINE,
        CELL[1] as f32 / PIXELS_PER_LINE,
    );

    pub fn get() -> &'static Self {
        static FONT: LazyLock<FontAtlas> = LazyLock::new(FontAtlas::build);
        &FONT
    }

    /// The top left texel of a character's cell. A character outside Latin-1 gets that of `?`.
    fn cell_origin(character: char) -> [usize; 2] {
        let known = if CHARACTERS.contains(&character.into()) {
            character
        } else {
            '?'
        };
        let index = (u32::from(known) - CHARACTERS.start) as usize;
        [index % COLUMNS * CELL[0], index / COLUMNS * CELL[1]]
    }

    /// The UV of a point in a glyph's cell. `within` runs from (0, 0) at its top left to (1, 1).
    pub fn uv(character: char, within: Vec2) -> Vec2 {
        let [x, y] = Self::cell_origin(character);
        (Vec2::new(x as f32, y as f32) + within * Self::CELL * PIXELS_PER_LINE)
            / Vec2::from(Self::SIZE.map(|side| side as f32))
    }

    /// A UV that is deep inside the solid cell, for untextured shapes.
    pub fn solid_uv() -> Vec2 {
        Self::uv(SOLID_CHARACTER, Vec2::splat(0.5))
    }

    pub fn has_glyphs_for(text: &str) -> bool {
        text.chars()
            .all(|character| u32::from(character) < CHARACTERS.end)
    }

    pub fn strip_top(strip: usize) -> u32 {
        (CELL[1] * (GLYPH_ROWS + strip)) as u32
    }

    /// As [`Self::uv`], for a strip whose line was typeset `width` pixels wide.
    pub fn strip_uv(strip: usize, width: u32, within: Vec2) -> Vec2 {
        let size = Vec2::new(width.min(Self::SIZE[0]) as f32, CELL[1] as f32);
        (Vec2::Y * Self::strip_top(strip) as f32 + within * size)
            / Vec2::from(Self::SIZE.map(|side| side as f32))
    }

    fn build() -> Self {
        let mut distances = vec![0; (Self::SIZE[0] * Self::SIZE[1]) as usize];
        let font = FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR)
            .expect("the embedded font is valid");
        for character in CHARACTERS.filter_map(char::from_u32) {
            let [left, top] = Self::cell_origin(character);
            let corner = top * Self::SIZE[0] as usize + left;
            write_sdf(&rasterise(&font, character), &mut distances[corner..]);
        }
        Self { texels: distances }
    }
}

/// Turns a line's coverage image, which is no wider than the atlas, into the SDF rows of a strip.
pub fn strip_sdf(mask: &GrayImage) -> Vec<u8> {
    let mut distances = vec![0; FontAtlas::SIZE[0] as usize * CELL[1]];
    write_sdf(mask, &mut distances);
    distances
}

/// Writes the SDF of a coverage image. `atlas` begins at the image's top left corner.
fn write_sdf(mask: &GrayImage, atlas: &mut [u8]) {
    for (x, y, _) in mask.enumerate_pixels() {
        let value = 127.5 + 127.5 * signed_distance(mask, x, y) / SDF_SPREAD as f32;
        atlas[(y * FontAtlas::SIZE[0] + x) as usize] = value as u8;
    }
}

fn rasterise(font: &FontRef, character: char) -> GrayImage {
    let [width, height] = CELL.map(|side| side as u32);
    let is_filled = |at: u32, side: u32| {
        character == SOLID_CHARACTER && (SOLID_MARGIN..side - SOLID_MARGIN).contains(&at)
    };
    let mut mask = GrayImage::from_fn(width, height, |x, y| {
        Luma([if is_filled(x, width) && is_filled(y, height) {
            u8::MAX
        } else {
            0
        }])
    });
    let glyph = font
        .glyph_id(character)
        .with_scale_and_position(PIXELS_PER_LINE, point(PADDING, PADDING + BASELINE));
    if !character.is_control()
        && let Some(outline) = font.outline_glyph(glyph)
    {
        let corner = outline.px_bounds().min;
        outline.draw(|x, y, coverage| {
            let [x, y] = [x as f32 + corner.x, y as f32 + corner.y].map(|at| at as u32);
            if let Some(pixel) = mask.get_pixel_mut_checked(x, y) {
                *pixel = Luma([(coverage * 255.0).round() as u8]);
            }
        });
    }
    mask
}

/// The distance in pixels to the outline, positive inside. A pixel's coverage says how far its
/// centre is from the outline that crosses it.
fn signed_distance(mask: &GrayImage, x: u32, y: u32) -> f32 {
    let coverage_at = |dx: i32, dy: i32| {
        let pixel = mask.get_pixel_checked(x.wrapping_add_signed(dx), y.wrapping_add_signed(dy));
        pixel.map_or(0.0, |pixel| f32::from(pixel[0]) / 255.0)
    };
    let inside = coverage_at(0, 0) >= 0.5;
    let mut nearest = SDF_SPREAD as f32;
    for dy in -SDF_SPREAD..=SDF_SPREAD {
        for dx in -SDF_SPREAD..=SDF_SPREAD {
            let coverage = coverage_at(dx, dy);
            let other_side = if inside { 1.0 - coverage } else { coverage };
            if other_side > MIN_COVERAGE {
                nearest = nearest.min(((dx * dx + dy * dy) as f32).sqrt() + 0.5 - other_side);
            }
        }
    }
    if inside { nearest } else { -nearest }
}
