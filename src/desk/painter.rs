//! What the parts of the desk's window are drawn with.

use glam::Vec3;

use super::layout::Rect;
use crate::canvas::{Canvas, Layer, Plane};

/// A canvas with a plane whose unit is a pixel.
pub(super) struct Painter<'a> {
    pub canvas: &'a mut Canvas,
    pub plane: Plane,
    /// The height of a line of text.
    pub line: f32,
}

impl Painter<'_> {
    pub fn fill(&mut self, Rect { min, max }: Rect, colour: Vec3) {
        let corners = [min, min.with_x(max.x), max, max.with_x(min.x)];
        self.canvas
            .fill(Layer::Top, &self.plane, corners, colour.extend(1.0));
    }
}
