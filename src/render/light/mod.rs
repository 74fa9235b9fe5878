//! Lighting on the GPU: shadow maps, the list of lamps, and what `crate::light` has baked.

mod ambience;
mod depth_maps;
mod grids;
mod lamp_list;
mod lamp_shadows;
mod shadows;

pub use ambience::{
    Crossfade, Environment, EnvironmentUniform, FallbackTextures, GpuReflectionProbe, GpuSky,
};
pub use depth_maps::{ShadowMaps, ShadowRedraw, TexelRect};
pub use grids::GpuIrradiance;
pub use lamp_list::LampList;
pub use lamp_shadows::LampShadows;
pub use shadows::SunShadows;
