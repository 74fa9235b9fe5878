//! A level's textures on the GPU: first small, so that play can begin, and then sharp.

mod budget;
mod mipmaps;
mod recipe;
mod stock;

pub use budget::fit_into;
pub use recipe::Recipe;
pub use stock::TextureStock;
