//! The glyphs of Latin-1 and the icons as a signed distance field (SDF) atlas, which stays crisp at
//! any size. Under them the atlas has strips for whole lines in other scripts.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use glam::{UVec2, Vec2};
use image::{GrayImage, Luma};

use super::icon::Icon;
use super::sdf;
use super::typesetter::{IMAGE_HEIGHT, Typesetter};

/// The size of a cell, in pixels.
const CELL: UVec2 = UVec2::new(48, (IMAGE_HEIGHT * PIXELS_PER_LINE).round() as u32);
const COLUMNS: u32 = 24;
pub const PIXELS_PER_LINE: f32 = 42.0;
/// The pixels that are free at each end of a glyph or a strip, for the SDF to fall off in.
pub const MARGIN: u32 = 5;
/// Enough strips for more than a page of the menu and the overview's labels together.
pub const STRIP_COUNT: usize = 28;

/// The cells hold Latin-1, then these characters, then the icons. The first is as wide as a digit.
const OTHER_CHARACTERS: [char; 10] = ['\u{2007}', '↑', '↓', '−', '…', '′', '″', '’', '–', '—'];
const LATIN_1: RangeInclusive<char> = ' '..='ÿ';
const FIRST_OTHER_CELL: usize = 224;
const FIRST_ICON_CELL: usize = FIRST_OTHER_CELL + OTHER_CHARACTERS.len();
/// The last cell is filled in, for shapes that are not text.
const SOLID_CELL: usize = FIRST_ICON_CELL + Icon::ALL.len();
const CELL_ROWS: u32 = SOLID_CELL as u32 / COLUMNS + 1;

/// Pairs within this range are kerned.
const KERNED: RangeInclusive<char> = 'A'..='z';
const KERNED_COUNT: usize = *KERNED.end() as usize - *KERNED.start() as usize + 1;

/// A rectangle of the atlas, with its size on a line that is 1 high.
#[derive(Clone, Copy)]
pub struct Sprite {
    pub uv: [Vec2; 2],
    pub size: Vec2,
}

#[derive(Clone, Copy)]
pub struct Glyph {
    /// `None` for a space.
    pub sprite: Option<Sprite>,
    advance: f32,
}

/// The SDF atlas: one byte a texel, with the outline at the middle value.
pub struct FontAtlas {
    pub texels: Vec<u8>,
    /// What each cell holds.
    glyphs: Vec<Glyph>,
    /// The advance of the first character of each kerned pair.
    kerned_advances: Vec<f32>,
}

fn cell_origin(cell: usize) -> UVec2 {
    UVec2::new(cell as u32 % COLUMNS, cell as u32 / COLUMNS) * CELL
}

fn cell_of(character: char) -> Option<usize> {
    if LATIN_1.contains(&character) {
        return Some(character as usize - *LATIN_1.start() as usize);
    }
    let other = OTHER_CHARACTERS.iter().position(|it| *it == character)?;
    Some(FIRST_OTHER_CELL + other)
}

fn sprite(origin: UVec2, width: u32) -> Sprite {
    let size = CELL.with_x(width);
    Sprite {
        uv: [origin, origin + size].map(|at| at.as_vec2() / UVec2::from(FontAtlas::SIZE).as_vec2()),
        size: size.as_vec2() / PIXELS_PER_LINE,
    }
}

impl FontAtlas {
    pub const SIZE: [u32; 2] = [CELL.x * COLUMNS, CELL.y * (CELL_ROWS + STRIP_COUNT as u32)];
    /// A cell's size, for a line that is 1 high.
    pub const CELL: Vec2 = Vec2::new(
        CELL.x as f32 / PIXELS_PER_LINE,
        CELL.y as f32 / PIXELS_PER_LINE,
    );
    /// A UV that is deep inside the solid cell, for untextured shapes.
    pub const SOLID_UV: Vec2 = Vec2::new(
        ((SOLID_CELL as u32 % COLUMNS) as f32 + 0.5) / COLUMNS as f32,
        (CELL_ROWS as f32 - 0.5) / (CELL_ROWS + STRIP_COUNT as u32) as f32,
    );

    pub fn get() -> &'static Self {
        static FONT: LazyLock<FontAtlas> = LazyLock::new(FontAtlas::build);
        &FONT
    }

    pub fn has_glyphs_for(text: &str) -> bool {
        text.is_ascii() || text.chars().all(|character| cell_of(character).is_some())
    }

    /// Each character's glyph, and the x at which it begins and ends on a line that is 1 high. A character that
    /// the atlas lacks gets the glyph of `?`.
    pub fn lay_out(&self, text: &str) -> impl Iterator<Item = (&Glyph, [f32; 2])> {
        let kerned_index = |character: char| {
            KERNED
                .contains(&character)
                .then(|| character as usize - *KERNED.start() as usize)
        };
        let mut characters = text.chars().peekable();
        let mut x = 0.0;
        std::iter::from_fn(move || {
            let character = characters.next()?;
            let glyph = &self.glyphs[cell_of(character).or_else(|| cell_of('?'))?];
            let next = characters.peek().copied().and_then(kerned_index);
            let start = x;
            x += match kerned_index(character).zip(next) {
                Some((first, second)) => self.kerned_advances[first * KERNED_COUNT + second],
                None => glyph.advance,
            };
            Some((glyph, [start, x]))
        })
    }

    pub fn icon(&self, icon: Icon) -> Option<Sprite> {
        self.glyphs[FIRST_ICON_CELL + icon as usize].sprite
    }

    pub fn strip_top(strip: usize) -> u32 {
        CELL.y * (CELL_ROWS + strip as u32)
    }

    /// The sprite of a strip whose line was typeset `width` pixels wide. One that is wider than the
    /// atlas has been squeezed into it.
    pub fn strip(strip: usize, width: u32) -> Sprite {
        let stored = sprite(UVec2::Y * Self::strip_top(strip), width.min(Self::SIZE[0]));
        Sprite {
            size: stored.size.with_x(width as f32 / PIXELS_PER_LINE),
            ..stored
        }
    }

    /// Gives the next cell a glyph with this coverage.
    fn add(&mut self, mask: &GrayImage, advance: f32) {
        let origin = cell_origin(self.glyphs.len());
        let mask = image::imageops::crop_imm(mask, 0, 0, CELL.x, CELL.y).to_image();
        let first_texel = (origin.y * Self::SIZE[0] + origin.x) as usize;
        sdf::write(&mask, &mut self.texels[first_texel..], Self::SIZE[0]);
        let has_ink = mask.iter().any(|&coverage| coverage > 0);
        self.glyphs.push(Glyph {
            sprite: has_ink.then(|| sprite(origin, mask.width())),
            advance,
        });
    }

    fn build() -> Self {
        let mut typesetter = Typesetter::embedded();
        let pairs = KERNED.flat_map(|first| KERNED.flat_map(move |second| [first, second]));
        let advances = typesetter.advances(&String::from_iter(pairs));
        let mut atlas = Self {
            texels: vec![0; (Self::SIZE[0] * Self::SIZE[1]) as usize],
            glyphs: Vec::new(),
            kerned_advances: advances.into_iter().step_by(2).collect(),
        };
        for character in LATIN_1.chain(OTHER_CHARACTERS) {
            let shown = if character.is_control() {
                ' '
            } else {
                character
            }
            .to_string();
            let advance = typesetter.advances(&shown).into_iter().sum();
            let mask = typesetter.rasterise_line(&shown, PIXELS_PER_LINE, MARGIN);
            atlas.add(&mask, advance);
        }
        for &icon in Icon::ALL {
            atlas.add(
                &typesetter.rasterise_icon(icon, PIXELS_PER_LINE, MARGIN),
                0.0,
            );
        }
        // Ink up to the cell's edges would bleed into the cells beside it.
        let is_inside = |at: u32, side: u32| (2 * MARGIN..side - 2 * MARGIN).contains(&at);
        let solid = GrayImage::from_fn(CELL.x, CELL.y, |x, y| {
            Luma([u8::MAX * u8::from(is_inside(x, CELL.x) && is_inside(y, CELL.y))])
        });
        atlas.add(&solid, 0.0);
        atlas
    }
}

/// Turns a line's coverage image, which is no wider than the atlas, into the SDF rows of a strip.
pub fn strip_sdf(mask: &GrayImage) -> Vec<u8> {
    let mut distances = vec![0; (FontAtlas::SIZE[0] * CELL.y) as usize];
    sdf::write(mask, &mut distances, FontAtlas::SIZE[0]);
    distances
}

#[test]
fn letters_are_proportional_and_kerned_and_digits_keep_their_places() {
    let atlas = FontAtlas::get();
    let width = |text| atlas.lay_out(text).last().unwrap().1[1];
    assert!(width("W") > 3.0 * width("i"));
    assert!(width("To") < width("T") + width("o") - 0.03);
    for number in ["1111", "4070", "\u{2007}\u{2007}71"] {
        assert!((width(number) - width("8888")).abs() < 0.01, "{number}");
    }
    assert!(Icon::ALL.iter().all(|&icon| atlas.icon(icon).is_some()));
}
