//! The loops that gather input, step, draw and deliver haptics and events, and what they share. No game rules.

pub mod desktop;
pub mod events;
mod gamepad;
pub mod journal;
mod keyboard;
pub mod lines;
pub mod loader;
pub mod offscreen;
pub mod painter;
pub mod script;
pub mod session;
pub mod setup;
pub mod terminal;
pub mod window;
pub mod xr;
