//! Very many triangles and lines of one colour in one plane, such as the caps of a cut. They go to
//! the GPU as they are, which places them and gives the lines their width.

use glam::{Vec2, Vec4};

use super::Plane;

#[derive(Default)]
pub struct FlatShapes {
    /// `None` while there are no shapes.
    pub style: Option<FlatStyle>,
    pub triangles: Vec<[Vec2; 3]>,
    pub lines: Vec<[Vec2; 2]>,
}

#[derive(Clone, Copy)]
pub struct FlatStyle {
    pub plane: Plane,
    /// In the plane's units.
    pub line_width: f32,
    pub colour: Vec4,
}

impl FlatShapes {
    pub(super) fn clear(&mut self) {
        self.style = None;
        self.triangles.clear();
        self.lines.clear();
    }

    /// Replaces the frame's shapes, which are depth-tested against the level.
    pub fn set(&mut self, style: FlatStyle, triangles: &[[Vec2; 3]], lines: &[[Vec2; 2]]) {
        self.style = Some(style);
        triangles.clone_into(&mut self.triangles);
        lines.clone_into(&mut self.lines);
    }

    /// The triangles and then the lines, as bytes to upload.
    pub fn bytes(&self) -> [&[u8]; 2] {
        [
            bytemuck::cast_slice(&self.triangles),
            bytemuck::cast_slice(&self.lines),
        ]
    }
}
