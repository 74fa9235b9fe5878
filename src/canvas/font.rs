//! One monospaced font as an atlas of distances to its outlines, which stays sharp at any size.
//! Every glyph is equally wide, so changing digits don't move their neighbours.

use std::sync::LazyLock;

use ab_glyph::{Font as _, FontRef, point};
use glam::Vec2;

const CELL: [usize; 2] = [32, 52];
const COLUMNS: usize = 16;
/// Latin-1. The cell of the control character 127 is filled in, for shapes that are not text.
const CHARACTERS: std::ops::Range<u32> = 32..256;
const SOLID: char = '\u{7f}';
const PIXELS_PER_LINE: f32 = 42.0;
const PADDING: f32 = 5.0;
/// The distance, in pixels, at which the atlas's values end.
const SPREAD: i32 = 4;

/// From the top of a line to where its letters stand, in pixels.
const BASELINE: f32 = 34.0;
/// The solid cell is filled this far from its edges, or it would bleed into the glyphs beside it.
const SOLID_MARGIN: usize = 8;
/// The atlas's value on an outline. A little under a half makes small text bolder. The shader has
/// it too.
const OUTLINE: f32 = 0.47;
/// A pixel that is covered less than this is not touched by the outline.
const UNTOUCHED: f32 = 0.01;

type Coverage = [[f32; CELL[0]]; CELL[1]];

pub struct Font {
    pub distances: Vec<u8>,
}

impl Font {
    pub const SIZE: [u32; 2] = [
        (CELL[0] * COLUMNS) as u32,
        CELL[1] as u32 * (CHARACTERS.end - CHARACTERS.start) / COLUMNS as u32,
    ];
    /// A glyph's width and its cell's size, for a line that is 1 high.
    pub const ADVANCE: f32 = 0.52;
    pub const CELL: Vec2 = Vec2::new(
        CELL[0] as f32 / PIXELS_PER_LINE,
        CELL[1] as f32 / PIXELS_PER_LINE,
    );

    pub fn get() -> &'static Self {
        static FONT: LazyLock<Font> = LazyLock::new(Font::draw);
        &FONT
    }

    fn cell(character: char) -> [usize; 2] {
        let known = if CHARACTERS.contains(&character.into()) {
            character
        } else {
            '?'
        };
        let index = (u32::from(known) - CHARACTERS.start) as usize;
        [index % COLUMNS * CELL[0], index / COLUMNS * CELL[1]]
    }

    /// The place in the atlas of a point in a glyph's cell, from (0, 0) at its top left to (1, 1).
    pub fn uv(character: char, within: Vec2) -> Vec2 {
        let [x, y] = Self::cell(character);
        (Vec2::new(x as f32, y as f32) + within * Self::CELL * PIXELS_PER_LINE)
            / Vec2::from(Self::SIZE.map(|side| side as f32))
    }

    pub fn solid_uv() -> Vec2 {
        Self::uv(SOLID, Vec2::splat(0.5))
    }

    /// How much of a pixel the glyph covers, for drawing without a GPU.
    pub fn coverage(&self, character: char, within: Vec2, line_pixels: f32) -> f32 {
        let at = (Self::uv(character, within) * Vec2::from(Self::SIZE.map(|side| side as f32)))
            .as_uvec2();
        let value = self.distances.get((at.y * Self::SIZE[0] + at.x) as usize);
        let inside = value.map_or(0.0, |&value| f32::from(value) / 255.0) - OUTLINE;
        (inside * 2.0 * SPREAD as f32 * line_pixels / PIXELS_PER_LINE + 0.5).clamp(0.0, 1.0)
    }

    fn draw() -> Self {
        let mut distances = vec![0; (Self::SIZE[0] * Self::SIZE[1]) as usize];
        let font = FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR)
            .expect("the embedded font is valid");
        for character in CHARACTERS.filter_map(char::from_u32) {
            let covered = rasterise(&font, character);
            let [left, top] = Self::cell(character);
            for y in 0..CELL[1] {
                for x in 0..CELL[0] {
                    let value = 127.5 + 127.5 * signed_distance(&covered, x, y) / SPREAD as f32;
                    distances[(top + y) * Self::SIZE[0] as usize + left + x] = value as u8;
                }
            }
        }
        Self { distances }
    }
}

fn rasterise(font: &FontRef, character: char) -> Coverage {
    let mut covered = [[0.0; CELL[0]]; CELL[1]];
    if character == SOLID {
        for row in &mut covered[SOLID_MARGIN..CELL[1] - SOLID_MARGIN] {
            row[SOLID_MARGIN..CELL[0] - SOLID_MARGIN].fill(1.0);
        }
    }
    let glyph = font
        .glyph_id(character)
        .with_scale_and_position(PIXELS_PER_LINE, point(PADDING, PADDING + BASELINE));
    if !character.is_control()
        && let Some(outline) = font.outline_glyph(glyph)
    {
        let corner = outline.px_bounds().min;
        outline.draw(|x, y, coverage| {
            if let Some(row) = covered.get_mut((y as f32 + corner.y) as usize)
                && let Some(pixel) = row.get_mut((x as f32 + corner.x) as usize)
            {
                *pixel = coverage.min(1.0);
            }
        });
    }
    covered
}

/// Positive inside. A pixel's coverage says how far its middle is from the outline that crosses it.
fn signed_distance(covered: &Coverage, x: usize, y: usize) -> f32 {
    let inside = covered[y][x] >= 0.5;
    let mut nearest = SPREAD as f32;
    for dy in -SPREAD..=SPREAD {
        let row = covered.get(y.wrapping_add_signed(dy as isize));
        for dx in -SPREAD..=SPREAD {
            let pixel = row.and_then(|row| row.get(x.wrapping_add_signed(dx as isize)));
            let coverage = pixel.copied().unwrap_or(0.0);
            let other_side = if inside { 1.0 - coverage } else { coverage };
            if other_side > UNTOUCHED {
                nearest = nearest.min(((dx * dx + dy * dy) as f32).sqrt() + 0.5 - other_side);
            }
        }
    }
    if inside { nearest } else { -nearest }
}
