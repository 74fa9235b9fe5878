//! Imports a glTF file as a [`Level`], with warnings. Nothing here depends on the GPU or on parry.

mod accessor;
mod animation;
mod backdrop;
mod bitmap;
mod buffers;
mod byte_source;
mod clip;
mod codecs;
mod compact;
#[cfg(feature = "decoders")]
mod compression;
mod container;
mod document;
mod door_names;
mod door_shape;
mod doors;
mod errors;
mod extensions;
mod file_access;
#[cfg(feature = "play")]
mod generated;
mod hierarchy;
#[cfg(feature = "play")]
mod image_source;
mod lenient_json;
#[cfg(feature = "play")]
mod light_units;
#[cfg(feature = "play")]
mod lights;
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
mod placement;
mod primitive;
mod primitive_list;
mod scene;
mod sources;
mod texture;
mod unit_hints;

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
    generated::{add_ground_plane, collision_view},
    image_source::{EncodedImage, ImageSource},
    load::COURTYARD,
    material::{OPAQUE_ALPHA, Sampler, TextureRef, TextureSlot, WrapMode},
    model::{Light, LightKind},
    origin::FilePoint,
    texture::LevelImage,
};
