//! Bakes the light and adapts the exposure at once, with no crossfade, for pictures and benchmarks.

use std::sync::Arc;
use std::time::Instant;

use glam::Vec3;

use crate::error::Result;
use crate::level::Level;
use crate::lighting::{
    AutoExposure, BakedLighting, Baker, CascadeCentres, LevelLights, Lights, ReflectionProbe,
    SkyImage,
};
use crate::progress::Progress;
use crate::render::{
    Crossfade, Environment, Gpu, GpuIrradiance, GpuReflectionProbe, GpuSky, Uploader,
};
use crate::settings::RenderSettings;

/// The light that play would arrive at, if the head stayed where it is.
pub struct BlockingLightBaker {
    gpu: Arc<Gpu>,
    pub level_lights: LevelLights,
    /// The side of the reflection probe's cube map, or `None` if the level needs no probe.
    probe_resolution: Option<usize>,
    baker: Baker,
    baked: Option<(CascadeCentres, BakedLighting)>,
    /// The position that the light was last settled for.
    head: Option<Vec3>,
    settings: RenderSettings,
    /// When play would have had its first draft to show. `None` if all was in the cache.
    pub first_lit: Option<Instant>,
    pub environment: Environment,
}

impl BlockingLightBaker {
    pub fn new(
        gpu: &Arc<Gpu>,
        level: Arc<Level>,
        level_lights: LevelLights,
        sky: Option<&Arc<SkyImage>>,
        settings: &RenderSettings,
    ) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            level_lights,
            probe_resolution: ReflectionProbe::resolution_for(&level),
            baker: Baker::new(level),
            baked: None,
            head: None,
            first_lit: None,
            settings: settings.clone(),
            environment: Environment {
                sky: sky.map(|image| GpuSky::upload(gpu, image)).transpose()?,
                ..Environment::PLAIN
            },
        })
    }

    fn bake(&mut self, head: Vec3, lights: &Lights) -> Result<()> {
        let progress = Progress::default();
        let mut uploader = Uploader::new(&self.gpu, &progress)?;
        let baked_centres = self.baked.as_ref().map(|(centres, _)| *centres);
        let centres = baked_centres.map_or(CascadeCentres::around(head), |centres| {
            centres.following(head)
        });
        if baked_centres != Some(centres) {
            self.baked = None;
            let note_time = |_| _ = self.first_lit.get_or_insert_with(Instant::now);
            let bake = self.baker.bake(centres, lights, &progress, note_time)?;
            let irradiance = GpuIrradiance::upload(&mut uploader, &bake.volumes)?;
            self.environment.irradiance = Crossfade::new(Some(Arc::new(irradiance)));
            self.baked = Some((centres, bake));
        }
        if let (Some((_, bake)), Some(resolution)) = (&self.baked, self.probe_resolution) {
            let probe = GpuReflectionProbe::upload(
                &mut uploader,
                &ReflectionProbe::capture(bake, head, resolution, &self.settings),
            )?;
            self.environment.reflection_probe = Crossfade::new(Some(Arc::new(probe)));
        }
        Ok(())
    }

    /// Bakes the light round this position of the head, and adapts the exposure to it.
    pub fn settle(&mut self, head: Vec3) -> Result<()> {
        if self.head.replace(head) == Some(head) {
            return Ok(());
        }
        let sky = self.environment.sky.as_ref().map(|sky| &sky.image);
        let lights = Lights::new(&self.level_lights, sky, &self.settings);
        if self.settings.indirect {
            self.bake(head, &lights)?;
        }
        let bake = self.baked.as_ref().map(|(_, bake)| bake);
        let auto_exposure = AutoExposure::adapted_at(head, bake, &lights, &self.settings);
        self.environment.exposure = auto_exposure.exposure(&self.settings);
        Ok(())
    }
}
