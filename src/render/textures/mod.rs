//! A level's textures on the GPU: first as small previews, so that play can begin, and then fully
//! loaded.

mod budget;
mod cache;
mod mipmaps;
mod spec;

pub use budget::fit_to_budget;
pub use cache::TextureCache;
pub use spec::TextureSpec;
