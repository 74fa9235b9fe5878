//! What `crate::lighting` has baked, on the GPU: the irradiance volumes, the reflection probe and the
//! sky.

mod environment;
mod irradiance;

pub use environment::{
    Crossfade, Environment, EnvironmentUniform, FallbackTextures, GpuReflectionProbe, GpuSky,
};
pub use irradiance::GpuIrradiance;
