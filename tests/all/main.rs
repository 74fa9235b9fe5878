//! Every test that uses only the public library or the program, in one binary to keep builds short.

mod architecture;
mod audit;
mod cases_doors;
mod cases_floors;
mod cases_input;
mod cases_landing;
mod cases_people;
mod cases_riding;
mod cases_rig;
mod cases_slits;
mod cases_stuck;
mod cases_walking;
mod casts;
mod cli;
#[path = "../../docs/examples/crates.rs"]
mod crates;
mod desktop;
mod exporters;
mod far_away;
mod formats;
mod imperfect;
mod interruptions;
mod library;
mod markup;
mod mutation;
mod overwriting;
mod parts;
mod pictures;
mod recordings;
mod release_0_1;
mod safety;
mod starts;
pub mod support;
mod surfaces;
mod ways;
mod xr;
mod xr_people;
