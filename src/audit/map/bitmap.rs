//! A small software rasteriser for shapes and text. Sizes are in pixels.

use glam::{IVec2, Vec2};
use image::{Rgb, RgbImage};

use crate::canvas::Typesetter;
use crate::math::triangle_contains;

/// A colour in sRGB.
pub type Colour = [u8; 3];

pub const BACKGROUND: Colour = [250, 250, 247];
pub const FOREGROUND: Colour = [25, 28, 35];

/// An image to draw on.
pub struct Bitmap(pub RgbImage);

/// The pixels that a box touches.
fn pixels(min: Vec2, max: Vec2) -> impl Iterator<Item = IVec2> {
    let [min, max] = [min.floor(), max.ceil()].map(|corner| corner.as_ivec2());
    (min.y..max.y).flat_map(move |y| (min.x..max.x).map(move |x| IVec2::new(x, y)))
}

fn pixel_centre(pixel: IVec2) -> Vec2 {
    pixel.as_vec2() + 0.5
}

impl Bitmap {
    pub fn new(size: Vec2) -> Self {
        Self(RgbImage::from_pixel(
            size.x.ceil() as u32,
            size.y.ceil() as u32,
            Rgb(BACKGROUND),
        ))
    }

    pub fn size(&self) -> Vec2 {
        Vec2::new(self.0.width() as f32, self.0.height() as f32)
    }

    fn blend(&mut self, at: IVec2, colour: Colour, alpha: f32) {
        let Some(Rgb(pixel)) = self.0.get_pixel_mut_checked(at.x as u32, at.y as u32) else {
            return;
        };
        for (channel, source) in pixel.iter_mut().zip(colour) {
            let destination = f32::from(*channel);
            *channel = (destination + (f32::from(source) - destination) * alpha.clamp(0.0, 1.0))
                .round() as u8;
        }
    }

    /// Fills a rectangle. Rectangles that share an edge neither overlap nor leave a gap, and none
    /// is too small to show.
    pub fn rectangle(&mut self, min: Vec2, max: Vec2, colour: Colour) {
        for pixel in pixels(min.round(), max.round().max(min.round() + 1.0)) {
            self.blend(pixel, colour, 1.0);
        }
    }

    pub fn triangle(&mut self, corners: [Vec2; 3], colour: Colour) {
        let [a, b, c] = corners;
        for pixel in pixels(a.min(b).min(c), a.max(b).max(c)) {
            if triangle_contains(corners, pixel_centre(pixel)) {
                self.blend(pixel, colour, 1.0);
            }
        }
    }

    /// Draws an anti-aliased line with round caps, so one with no length is a dot.
    pub fn line(&mut self, [from, to]: [Vec2; 2], width: f32, colour: Colour) {
        let (direction, length) = (to - from).normalize_and_length();
        for pixel in pixels(from.min(to) - width, from.max(to) + width) {
            let offset = pixel_centre(pixel) - from;
            let distance = offset.distance(direction * offset.dot(direction).clamp(0.0, length));
            self.blend(pixel, colour, width / 2.0 - distance + 0.5);
        }
    }

    /// Draws a line of text, and returns its width.
    pub fn text(
        &mut self,
        typesetter: &mut Typesetter,
        corner: Vec2,
        height: f32,
        text: &str,
    ) -> f32 {
        let glyphs = typesetter.rasterise_line(text, height, 0);
        for (x, y, coverage) in glyphs.enumerate_pixels() {
            let pixel = corner.as_ivec2() + IVec2::new(x as i32, y as i32);
            self.blend(pixel, FOREGROUND, f32::from(coverage[0]) / 255.0);
        }
        glyphs.width() as f32
    }

    pub fn paste(&mut self, other: &Self, corner: Vec2) {
        image::imageops::replace(&mut self.0, &other.0, corner.x as i64, corner.y as i64);
    }
}
