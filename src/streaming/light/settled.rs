//! The light as it is once nothing changes any more, for pictures and benchmarks.

use std::sync::Arc;

use glam::Vec3;

use crate::error::Result;
use crate::level::Level;
use crate::lighting::{
    AutoExposure, BakedLighting, Baker, CascadeCentres, LevelLights, Lights, ReflectionProbe,
    SkyImage,
};
use crate::progress::Progress;
use crate::render::{Crossfade, Environment, Gpu, GpuIrradiance, GpuReflectionProbe, GpuSky};
use crate::settings::RenderSettings;

pub struct SettledLight {
    gpu: Arc<Gpu>,
    level_lights: LevelLights,
    probe_size: Option<usize>,
    baker: Baker,
    baked: Option<(CascadeCentres, BakedLighting)>,
    head: Option<Vec3>,
    settings: RenderSettings,
    pub ambience: Environment,
}

impl SettledLight {
    pub fn new(
        gpu: &Arc<Gpu>,
        level: Arc<Level>,
        sky: Option<&Arc<SkyImage>>,
        settings: &RenderSettings,
    ) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            level_lights: LevelLights::new(&level),
            probe_size: ReflectionProbe::resolution_for(&level),
            baker: Baker::new(level),
            baked: None,
            head: None,
            settings: settings.clone(),
            ambience: Environment {
                sky: sky.map(|image| GpuSky::upload(gpu, image)).transpose()?,
                ..Environment::PLAIN
            },
        })
    }

    fn bake(&mut self, head: Vec3, lights: &Lights) -> Result<()> {
        let before = self.baked.as_ref().map(|(region, _)| *region);
        let region = before.map_or(CascadeCentres::around(head), |region| {
            region.following(head)
        });
        if before != Some(region) {
            let progress = Progress::default();
            self.baked = None;
            let bake = self.baker.bake(region, lights, &progress, |_| {})?;
            let grids = GpuIrradiance::upload(&self.gpu, &bake.volumes, &progress)?;
            self.ambience.irradiance = Crossfade::new(Some(Arc::new(grids)));
            self.baked = Some((region, bake));
        }
        if let (Some((_, bake)), Some(side)) = (&self.baked, self.probe_size) {
            let panorama = GpuReflectionProbe::upload(
                &self.gpu,
                &ReflectionProbe::capture(bake, head, side, &self.settings),
            )?;
            self.ambience.reflection_probe = Crossfade::new(Some(Arc::new(panorama)));
        }
        Ok(())
    }

    /// Waits until the light is right for a head that is here.
    pub fn settle(&mut self, head: Vec3) -> Result<()> {
        if self.head.replace(head) == Some(head) {
            return Ok(());
        }
        let sky = self.ambience.sky.as_ref().map(|sky| &sky.image);
        let lights = Lights::new(&self.level_lights, sky, &self.settings);
        if self.settings.indirect {
            self.bake(head, &lights)?;
        }
        let bake = self.baked.as_ref().map(|(_, bake)| bake);
        let eye = AutoExposure::adapted_at(head, bake, &lights, &self.settings);
        self.ambience.exposure = eye.exposure(&self.settings);
        Ok(())
    }
}
