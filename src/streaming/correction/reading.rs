//! The other ways in which a level's file can be read.

use glam::Vec3;

use crate::level::{LoadOptions, Up};

const CENTIMETRE: f32 = 0.01;
const MILLIMETRE: f32 = 0.001;

/// Units and an up axis that are not the ones that a file declares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Correction {
    pub(super) scale: f32,
    pub(super) up: Up,
}

/// The two horizontal axes of a file, and then its upward one.
pub fn axes(up: Up) -> [Vec3; 3] {
    match up {
        Up::Y => [Vec3::X, Vec3::Z, Vec3::Y],
        Up::Z => [Vec3::X, Vec3::Y, Vec3::Z],
    }
}

impl Correction {
    pub(super) const ALL: [Self; 5] = [
        Self::new(CENTIMETRE, Up::Y),
        Self::new(MILLIMETRE, Up::Y),
        Self::new(1.0, Up::Z),
        Self::new(CENTIMETRE, Up::Z),
        Self::new(MILLIMETRE, Up::Z),
    ];

    const fn new(scale: f32, up: Up) -> Self {
        Self { scale, up }
    }

    pub fn apply(self, options: &mut LoadOptions) {
        options.scale = self.scale;
        options.up = self.up;
    }

    /// The words that follow "the level is".
    pub fn describe(self) -> &'static str {
        match (self.scale, self.up) {
            (CENTIMETRE, Up::Y) => "in centimetres",
            (MILLIMETRE, Up::Y) => "in millimetres",
            (CENTIMETRE, Up::Z) => "in centimetres and on its side (Z up)",
            (MILLIMETRE, Up::Z) => "in millimetres and on its side (Z up)",
            _ => "on its side (Z up)",
        }
    }

    /// The options that do the same.
    pub fn command_line(self) -> String {
        let scale = (self.scale != 1.0).then(|| format!("--scale {}", self.scale));
        let up = (self.up == Up::Z).then(|| "--up z".to_owned());
        Vec::from_iter(scale.into_iter().chain(up)).join(" ")
    }
}
