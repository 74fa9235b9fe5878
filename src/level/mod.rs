//! glTF files to a [`Level`] and warnings. Nothing here knows about the GPU or about rapier.

mod accessor;
mod container;
#[cfg(feature = "decoders")]
mod decoders;
#[cfg(feature = "play")]
mod derived;
mod document;
mod fault;
mod hints;
mod instances;
#[cfg(feature = "play")]
mod light;
mod limits;
mod load;
mod markup;
mod material;
mod mesh;
mod model;
mod options;
mod primitive;
mod scene;
mod sources;
mod texture;

pub use hints::mark_backdrops;
pub use material::{Alpha, Material};
pub use mesh::{Geometry, Mesh};
pub use model::{Instance, Level, NamedPlace, Node, Place};
pub use options::{LoadOptions, Up};
#[cfg(feature = "play")]
pub use {
    derived::{add_ground_plane, solids_of},
    material::{Map, Sampler, TextureUse, Wrap},
    model::{Light, LightKind},
};
