//! Imports a glTF file as a [`Level`], with warnings. Nothing here depends on the GPU or on parry.

mod accessor;
mod animation;
mod backdrop;
mod bitmap;
mod buffers;
mod clip;
mod codecs;
mod container;
#[cfg(feature = "decoders")]
mod decoders;
#[cfg(feature = "play")]
mod derived;
mod document;
mod door_names;
mod door_shape;
mod doors;
mod extensions;
mod fault;
mod file_access;
mod hierarchy;
mod hints;
mod instances;
mod leniency;
#[cfg(feature = "play")]
mod light;
#[cfg(feature = "play")]
mod light_units;
mod limits;
mod load;
mod markup;
mod material;
mod mesh;
mod model;
mod movers;
mod opacity;
mod options;
mod origin;
#[cfg(feature = "play")]
mod original;
mod placement;
mod primitive;
mod records;
mod scene;
mod sources;
mod store;
mod texture;

pub use backdrop::mark_backdrops;
pub use clip::{Mover, MoverDriver};
pub use door_shape::DoorShape;
pub use material::{AlphaMode, Material};
pub use mesh::{Geometry, Mesh};
pub use model::{DoorCandidate, Instance, Level, NamedPlace, Node, Place};
pub use options::{LoadOptions, Up};
#[cfg(feature = "play")]
pub use {
    bitmap::{Bitmap, linear_from_srgb, mip_size},
    derived::{add_ground_plane, collision_view},
    load::COURTYARD,
    material::{OPAQUE_ALPHA, Sampler, TextureRef, TextureSlot, WrapMode},
    model::{Light, LightKind},
    origin::FilePoint,
    original::{EncodedImage, ImageSource},
    texture::LevelImage,
};
