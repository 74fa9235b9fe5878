//! The light as it is once nothing changes any more, for pictures and benchmarks.

use std::sync::Arc;

use glam::Vec3;

use crate::error::Result;
use crate::level::Level;
use crate::light::{Bake, Baker, Eye, Fixtures, Lights, Panorama, Region, SkyImage};
use crate::progress::Progress;
use crate::render::{Ambience, Crossfade, Gpu, GpuGrids, GpuPanorama, GpuSky};
use crate::settings::RenderSettings;

pub struct SettledLight {
    gpu: Arc<Gpu>,
    fixtures: Fixtures,
    panorama_side: Option<usize>,
    baker: Baker,
    baked: Option<(Region, Bake)>,
    head: Option<Vec3>,
    settings: RenderSettings,
    pub ambience: Ambience,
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
            fixtures: Fixtures::of(&level),
            panorama_side: Panorama::side_for(&level),
            baker: Baker::new(level),
            baked: None,
            head: None,
            settings: settings.clone(),
            ambience: Ambience {
                sky: sky.map(|image| GpuSky::upload(gpu, image)).transpose()?,
                ..Ambience::PLAIN
            },
        })
    }

    fn bake(&mut self, head: Vec3, lights: &Lights) -> Result<()> {
        let before = self.baked.as_ref().map(|(region, _)| *region);
        let region = before.map_or(Region::around(head), |region| region.following(head));
        if before != Some(region) {
            let progress = Progress::default();
            self.baked = None;
            let bake = self.baker.bake(region, lights, &progress, |_| {})?;
            let grids = GpuGrids::upload(&self.gpu, &bake.fields, &progress)?;
            self.ambience.grids = Crossfade::of(Some(Arc::new(grids)));
            self.baked = Some((region, bake));
        }
        if let (Some((_, bake)), Some(side)) = (&self.baked, self.panorama_side) {
            let panorama =
                GpuPanorama::upload(&self.gpu, &Panorama::take(bake, head, side, &self.settings))?;
            self.ambience.panorama = Crossfade::of(Some(Arc::new(panorama)));
        }
        Ok(())
    }

    /// Waits until the light is right for a head that is here.
    pub fn settle(&mut self, head: Vec3) -> Result<()> {
        if self.head.replace(head) == Some(head) {
            return Ok(());
        }
        let sky = self.ambience.sky.as_ref().map(|sky| &sky.image);
        let lights = Lights::new(&self.fixtures, sky, &self.settings);
        if self.settings.indirect {
            self.bake(head, &lights)?;
        }
        let bake = self.baked.as_ref().map(|(_, bake)| bake);
        let eye = Eye::used_to(head, bake, &lights, &self.settings);
        self.ambience.adaptation = eye.adaptation(&self.settings);
        Ok(())
    }
}
