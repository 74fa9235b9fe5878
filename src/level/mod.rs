//! The data model of a [`Level`], and its loading. A format's reader, such as `gltf`, gives an
//! `ImportedScene`, of which `analysis` makes the level. Nothing here depends on the GPU or on
//! parry.

mod analysis;
mod animation;
#[cfg(feature = "play")]
mod catalogue;
mod door_shape;
mod element;
#[cfg(feature = "formats")]
mod fbx;
#[cfg(feature = "play")]
mod file_place;
mod gltf;
#[cfg(feature = "play")]
mod hulls;
#[cfg(feature = "formats")]
mod ifc;
mod image;
mod imported;
mod io;
mod ladder;
mod load;
#[cfg(feature = "play")]
mod lookup;
mod marks;
mod material;
mod merge;
mod mesh;
mod model;
mod options;
mod origin;
mod pattern;
#[cfg(feature = "play")]
pub mod physics;
mod subtrees;
#[cfg(feature = "play")]
mod tree;

pub use analysis::{anchor_title, mark_backdrops};
pub use animation::{Mover, MoverDriver};
pub use door_shape::DoorShape;

pub use ladder::Ladder;
pub use material::{AlphaMode, Material};
pub use mesh::{Geometry, Mesh};
pub use model::{DoorCandidate, DoorEvidence, Instance, Level, NamedPlace, Node, Place, Room};
pub use options::{LoadOptions, Up};
#[cfg(feature = "play")]
pub use {
    analysis::{
        add_ground, add_ground_plane, collision_view, is_door_name, parse_keyword, split_words,
    },
    element::PropertyValue,
    file_place::{FilePlace, SavedView},
    image::{
        Averaging, Bitmap, CutOut, EncodedImage, ImageSource, LevelImage, linear_from_srgb,
        mip_size,
    },
    io::format::{Format, LEVEL_EXTENSIONS, format_of},
    load::COURTYARD,
    marks::Marks,
    material::{OPAQUE_ALPHA, Sampler, TextureRef, TextureSlot, WrapMode},
    model::{Light, LightKind, NamedStorey},
    origin::FilePoint,
    pattern::List,
    tree::NodeTree,
};
