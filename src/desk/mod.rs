//! The guide's screen beside a headset: the visitor's picture, a plan, and a menu. [`Desk`] turns the
//! mouse and the keys into choices on the frame thread, and makes a [`DeskView`] of plain data, which
//! the window's own thread draws. It knows neither OpenXR nor the window system.

mod camera;
mod controls;
mod layout;
mod paint;
mod paint_plan;
mod painter;
mod plans;
mod state;
mod storey_plan;
#[cfg(test)]
mod tests;
mod view;

pub use controls::{DeskInput, DeskKey};
pub use paint::paint;
pub use state::Desk;
pub use view::DeskView;
