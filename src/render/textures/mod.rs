//! A level's textures on the GPU: first as small previews, so that play can begin, and then fully
//! loaded.

mod budget;
mod mipmaps;
mod recipe;
mod stock;

pub use budget::fit_to_budget;
pub use recipe::TextureSpec;
pub use stock::TextureCache;
