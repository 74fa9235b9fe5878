//! The data model of a [`Level`], and its loading. A format's reader, such as `gltf`, gives an
//! `ImportedScene`, of which `analysis` makes the level. Nothing here depends on the GPU or on
//! parry.

mod analysis;
mod animation;
mod door_shape;
mod element;
#[cfg(feature = "formats")]
mod fbx;
mod gltf;
#[cfg(feature = "formats")]
mod ifc;
mod image;
mod imported;
mod io;
mod ladder;
mod load;
mod marks;
mod material;
mod merge;
mod mesh;
mod model;
mod options;
mod origin;

pub use analysis::mark_backdrops;
pub use animation::{Mover, MoverDriver};
pub use door_shape::DoorShape;

pub use ladder::Ladder;
pub use material::{AlphaMode, Material};
pub use mesh::{Geometry, Mesh};
pub use model::{DoorCandidate, DoorEvidence, Instance, Level, NamedPlace, Node, Place, Room};
pub use options::{LoadOptions, Up};
#[cfg(feature = "play")]
pub use {
    analysis::{add_ground, add_ground_plane, collision_view, is_door_name},
    image::{Bitmap, EncodedImage, ImageSource, LevelImage, linear_from_srgb, mip_size},
    io::format::{Format, LEVEL_EXTENSIONS, format_of},
    load::COURTYARD,
    material::{OPAQUE_ALPHA, Sampler, TextureRef, TextureSlot, WrapMode},
    model::{Light, LightKind, NamedStorey},
    origin::FilePoint,
};
