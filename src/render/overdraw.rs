//! Measures overdraw with occlusion queries, and decides by it whether frames get a depth prepass.
//! Indoors, walls overlap in ways that no order of draws resolves, and the prepass saves shading
//! each pixel several times. Among separate objects it would only draw them twice.

use std::sync::Arc;

use ash::{Device, vk};

use super::vulkan::{Gpu, Owned};
use crate::error::Result;

/// The prepass begins over the first overdraw, and ends under the second.
const PREPASS_FROM: f32 = 1.15;
const PREPASS_UNTIL: f32 = 1.05;
/// In a multiview pass, a query takes one place for each view.
const MAX_VIEWS: u32 = 2;

/// The samples that passed the depth test in a frame, over all of its samples.
#[derive(Clone, Copy)]
pub struct Overdraw {
    pub prepass: f32,
    pub opaque_colour: f32,
}

impl Overdraw {
    /// Whether a frame like this one is better off with the prepass. That passes about the samples
    /// which the colour pass would without it.
    pub fn needs_prepass(self) -> bool {
        self.prepass > PREPASS_UNTIL || self.opaque_colour > PREPASS_FROM
    }
}

/// The queries of one frame in flight, for the prepass and then for the opaque colour pass.
pub struct SampleCounter(Owned<vk::QueryPool>);

impl SampleCounter {
    /// `None` if the device can't count exactly.
    pub fn new(gpu: &Arc<Gpu>) -> Result<Option<Self>> {
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::OCCLUSION)
            .query_count(2 * MAX_VIEWS);
        // SAFETY: the counter is a frame slot's, which waits for the GPU before it is dropped.
        let create = || unsafe {
            gpu.create_owned(
                "samples",
                Device::create_query_pool,
                Device::destroy_query_pool,
                &info,
            )
        };
        gpu.caps
            .precise_queries
            .then(|| create().map(Self))
            .transpose()
    }

    /// # Safety
    /// The last frame that counted must have finished, and no render pass be open.
    pub unsafe fn reset(&self, commands: vk::CommandBuffer) {
        // SAFETY: passed on to the caller.
        unsafe {
            self.0
                .gpu
                .device
                .cmd_reset_query_pool(commands, self.0.raw, 0, 2 * MAX_VIEWS)
        }
    }

    /// Counts the samples of what `draw` records, as pass 0 or 1.
    ///
    /// # Safety
    /// The main pass must be open, and this pass not counted since the reset.
    pub unsafe fn count(&self, commands: vk::CommandBuffer, pass: u32, draw: impl FnOnce()) {
        let (device, query) = (&self.0.gpu.device, pass * MAX_VIEWS);
        // SAFETY: passed on to the caller.
        unsafe {
            device.cmd_begin_query(commands, self.0.raw, query, vk::QueryControlFlags::PRECISE);
            draw();
            device.cmd_end_query(commands, self.0.raw, query);
        }
    }

    /// Reads the counts of a frame that has this many samples in each view.
    ///
    /// # Safety
    /// That frame must have counted both passes, and finished.
    pub unsafe fn read(&self, view_count: u32, samples: f32) -> Result<Overdraw> {
        let share = |pass: u32| -> Result<f32> {
            let counts = &mut [0u64; MAX_VIEWS as usize][..view_count as usize];
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            // SAFETY: passed on to the caller.
            unsafe {
                self.0.gpu.device.get_query_pool_results(
                    self.0.raw,
                    pass * MAX_VIEWS,
                    counts,
                    flags,
                )
            }?;
            Ok(counts.iter().sum::<u64>() as f32 / (samples * view_count as f32))
        };
        Ok(Overdraw {
            prepass: share(0)?,
            opaque_colour: share(1)?,
        })
    }
}
