//! Records and submits frames, two of which can be in flight.

use std::ops::Range;
use std::sync::Arc;

use ash::{Device, vk};
use bytemuck::Zeroable;

use gpu_allocator::MemoryLocation;

use super::cull::{Draw, DrawList, Sight};
use super::gpu::Owned;
use super::level::{Detail, GpuLevel};
use super::memory::{Buffer, Commands, Handover, extent};
use crate::canvas::{Canvas, Layer};

use super::pass::Pass;
use super::pipeline::{Binding, Sets};
use super::shadows::{self, Shadows};
use super::target::Target;
use super::uniforms::{FrameUniform, Sun};
use super::view::View;

use crate::error::Result;
use crate::level::{Alpha, Light};
use crate::settings::RenderSettings;

const FRAMES_IN_FLIGHT: usize = 2;
/// Two are used. Mesa's software driver writes one for each view even after the multiview pass has ended.
const TIMESTAMPS: u32 = 4;

/// All that a frame shows. While a level loads there is only the sky and the chrome.
pub struct Frame<'a> {
    pub level: Option<&'a Arc<GpuLevel>>,
    pub glaze: Option<&'a Arc<GpuLevel>>,
    pub canvas: &'a Canvas,
    pub fade: f32,
    pub vignette: f32,
    pub settings: &'a RenderSettings,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Stats {
    /// Of the level, in the views; shadows are not counted.
    pub triangles: u64,
    pub draws: u32,
    /// Of the latest frame that has finished, where the device has timestamps.
    pub gpu_ms: Option<f32>,
}

struct Slot {
    /// First, so that dropping waits for the GPU before the rest goes.
    commands: Commands,
    uniform: Buffer,
    /// Instances, then the canvas's vertices.
    stream: Buffer,
    timestamps: Owned<vk::QueryPool>,
    in_use: Option<(Option<Arc<GpuLevel>>, Arc<Target>)>,
}

impl Slot {
    fn new(pass: &Pass) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(TIMESTAMPS);
        Ok(Self {
            commands: Commands::new(&pass.gpu)?,
            uniform: Buffer::new(
                &pass.gpu,
                size_of::<FrameUniform>(),
                vk::BufferUsageFlags::UNIFORM_BUFFER,
                MemoryLocation::CpuToGpu,
            )?,
            stream: Self::stream(pass, 2 << 20)?,
            // SAFETY: `commands` waits for the GPU before this is dropped.
            timestamps: unsafe { pass.gpu.make(Device::create_query_pool, Device::destroy_query_pool, &info) }?,
            in_use: None,
        })
    }

    fn stream(pass: &Pass, size: usize) -> Result<Buffer> {
        Buffer::new(&pass.gpu, size, vk::BufferUsageFlags::VERTEX_BUFFER, MemoryLocation::CpuToGpu)
    }
}

pub(crate) struct Renderer {
    slots: Vec<Slot>,
    current: usize,
    sets: Sets,
    shadows: Shadows,
    /// The level that the shadows and lamps are of.
    level: Option<Arc<GpuLevel>>,
    lamps: Vec<Light>,
    list: DrawList,
    origin: glam::Vec3,
    uniform: FrameUniform,
    pub stats: Stats,
    pub pass: Arc<Pass>,
}

impl Renderer {
    pub fn new(pass: &Arc<Pass>) -> Result<Self> {
        let slots = (0..FRAMES_IN_FLIGHT).map(|_| Slot::new(pass)).collect::<Result<Vec<_>>>()?;
        let shadows = Shadows::new(pass)?;
        let bindings = |slot: &Slot| {
            vec![
                Binding::Uniform { buffer: slot.uniform.handle.raw, offset: 0, size: size_of::<FrameUniform>() },
                Binding::Texture(shadows.image.view.raw),
                Binding::Sampler(pass.shadow_sampler.raw),
                Binding::Texture(pass.glyphs.view.raw),
                Binding::Sampler(pass.glyph_sampler.raw),
            ]
        };
        Ok(Self {
            sets: pass.frame_layout.sets(&slots.iter().map(bindings).collect::<Vec<_>>())?,
            slots,
            current: 0,
            shadows,
            level: None,
            lamps: Vec::new(),
            list: DrawList::default(),
            origin: glam::Vec3::ZERO,
            uniform: FrameUniform::zeroed(),

            stats: Stats::default(),
            pass: pass.clone(),
        })
    }

    fn wait_for(&mut self, index: usize) -> Result<()> {
        let (slot, gpu) = (&mut self.slots[index], &self.pass.gpu);
        if slot.commands.wait()? && gpu.timestamps {
            let mut ticks = [0u64; 2];
            // SAFETY: the frame that wrote both queries has finished.
            unsafe {
                gpu.device.get_query_pool_results(slot.timestamps.raw, 0, &mut ticks, vk::QueryResultFlags::TYPE_64)
            }?;
            self.stats.gpu_ms = Some(ticks[1].saturating_sub(ticks[0]) as f32 * gpu.limits.timestamp_period / 1e6);
        }
        Ok(())
    }

    /// Waits until the next frame can be recorded. Call it before reading poses, so that the wait doesn't age them.
    pub fn wait_for_room(&mut self) -> Result<()> {
        self.wait_for((self.current + 1) % FRAMES_IN_FLIGHT)
    }

    /// Waits for the frame that was submitted last.
    pub fn finish(&mut self) -> Result<()> {
        self.wait_for(self.current)
    }

    /// Where more can be recorded between `record` and `submit`.
    pub fn commands(&self) -> &Commands {
        &self.slots[self.current].commands
    }

    fn light(&mut self, scene: &Frame, size: [u32; 2]) {
        let level = scene.level;
        if self.level.as_ref().map(Arc::as_ptr) != level.map(Arc::as_ptr) {
            (self.level, self.shadows.cascades) = (level.cloned(), [None; 3]);
            self.lamps = level.map_or(Vec::new(), |level| level.lamps.clone());
        }
        let (sun, uniform) = (level.map_or(Sun::of(&[]), |level| level.sun), &mut self.uniform);
        uniform.sun_direction = sun.towards.extend(0.0);
        uniform.sun_colour = (sun.colour * scene.settings.sun).extend(scene.settings.exposure);
        uniform.set_lamps(&mut self.lamps, self.origin);
        (uniform.fade, uniform.vignette) = (scene.fade, scene.vignette);
        uniform.aspect = size[0] as f32 / size[1] as f32;
    }

    /// Returns the draws of each shadow map that must be drawn again, and those of the views.
    fn choose(
        &mut self,
        level: &GpuLevel,
        detail: &Detail,
        settings: &RenderSettings,
        sight: &Sight,
    ) -> ([Option<Range<usize>>; 3], Range<usize>) {
        let (origin, mut stale) = (self.origin, [None; 3]);
        if settings.shadows && settings.sun > 0.0 && !level.bounds.is_empty() {
            stale = self.shadows.follow(origin, level.sun.towards, level.bounds);
            self.shadows.describe(&mut self.uniform, origin);
        }
        let casters = stale.map(|cascade| {
            Some(self.list.gather(level, detail, &cascade?.sight(settings.culling, settings.lod), origin))
        });
        (casters, self.list.gather(level, detail, sight, origin))
    }

    /// Records a frame into one of the target's images, which it leaves in `COLOR_ATTACHMENT_OPTIMAL`.
    pub fn record(&mut self, target: &Arc<Target>, image: usize, scene: &Frame, views: &[View]) -> Result<()> {
        self.wait_for_room()?;
        self.current = (self.current + 1) % FRAMES_IN_FLIGHT;
        self.origin = scene.canvas.eye;
        self.light(scene, target.size);
        self.list.clear();
        let settings = scene.settings;
        let level = scene.level.map(|level| {
            (&**level, level.refined.get().filter(|_| settings.culling || settings.lod).unwrap_or(&level.whole))
        });
        let sight = Sight::of_views(views, target.size[1], settings.culling, settings.lod);
        let (casters, seen) =
            level.map(|(level, detail)| self.choose(level, detail, settings, &sight)).unwrap_or_default();

        let slot = &mut self.slots[self.current];
        slot.in_use = Some((self.level.clone(), target.clone()));
        let instances: &[u8] = bytemuck::cast_slice(&self.list.instances);
        let needed = instances.len() + scene.canvas.layers().map(|bytes| bytes.len()).sum::<usize>();
        if needed > slot.stream.size {
            slot.stream = Slot::stream(&self.pass, 2 * needed)?;
        }
        std::iter::once(instances).chain(scene.canvas.layers()).fold(0, |offset, bytes| {
            slot.stream.write(offset, bytes);
            offset + bytes.len()
        });
        slot.commands.begin()?;

        let recorder = Recorder { renderer: self, slot: &self.slots[self.current], level };
        recorder.start();
        for (cascade, draws) in casters.into_iter().enumerate() {
            draws.into_iter().for_each(|draws| recorder.shadow_pass(cascade, &self.list.draws[draws]));
        }
        let draws = &self.list.draws[seen];
        recorder.main_pass(target, image, draws, scene.canvas);
        let triangles = |draw: &Draw| {
            level.map_or(0, |(_, detail)| {
                u64::from(detail.clusters[draw.cluster as usize].index_count / 3) * draw.instances.len() as u64
            })
        };
        (self.stats.triangles, self.stats.draws) = (draws.iter().map(triangles).sum(), draws.len() as u32);
        Ok(())
    }

    /// Submits the recorded frame, as seen from `views`, which may be fresher than those it was recorded with.
    pub fn submit(&mut self, views: &[View], handover: Handover) -> Result<()> {
        self.uniform.set_views(views, self.origin);
        let slot = &mut self.slots[self.current];
        slot.uniform.write(0, bytemuck::bytes_of(&self.uniform));
        slot.commands.submit(handover)
    }
}

/// Writes one frame's commands. All that they name is kept alive by the renderer or by `Slot::in_use`.
struct Recorder<'a> {
    renderer: &'a Renderer,
    slot: &'a Slot,
    level: Option<(&'a GpuLevel, &'a Detail)>,
}

const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

impl Recorder<'_> {
    fn parts(&self) -> (&Device, vk::CommandBuffer, &Pass) {
        (self.slot.commands.device(), self.slot.commands.raw, &self.renderer.pass)
    }

    fn timestamp(&self, query: u32) {
        let (device, commands, pass) = self.parts();
        if pass.gpu.timestamps {
            // SAFETY: the query was reset earlier in this command buffer, and no multiview pass is open.
            unsafe {
                device.cmd_write_timestamp(
                    commands,
                    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                    self.slot.timestamps.raw,
                    query,
                )
            };
        }
    }

    fn start(&self) {
        let (device, commands, _) = self.parts();
        // SAFETY: the buffer is recording, and the slot's last frame has finished.
        unsafe { device.cmd_reset_query_pool(commands, self.slot.timestamps.raw, 0, TIMESTAMPS) };
        self.timestamp(0);
    }

    fn in_pass(&self, render_pass: vk::RenderPass, framebuffer: vk::Framebuffer, size: [u32; 2], draw: impl FnOnce()) {
        let (device, commands, pass) = self.parts();
        let frame_set = self.renderer.sets.raw[self.renderer.current];
        let area = vk::Rect2D::from(extent(size));
        let clears = [
            vk::ClearValue::default(),
            vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] } },
        ];
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(render_pass)
            .framebuffer(framebuffer)
            .render_area(area)
            .clear_values(&clears);
        let viewport = vk::Viewport::default().width(size[0] as f32).height(size[1] as f32).max_depth(1.0);
        // SAFETY: the framebuffer was made for this pass at this size.
        unsafe {
            device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE);
            // A multiview pass forgets what was bound before it.
            device.cmd_bind_descriptor_sets(commands, GRAPHICS, pass.layout.raw, 0, &[frame_set], &[]);
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[area]);
            draw();
            device.cmd_end_render_pass(commands);
        }
    }

    fn level(&self, draws: &[Draw], shadows: bool) {
        let (device, commands, pass) = self.parts();
        let Some((level, detail)) = self.level.filter(|_| !draws.is_empty()) else { return };
        let (mut bound_pipeline, mut bound_material) = (None, None);
        // SAFETY: the ranges come from the level's own clusters, and the instances were written to the stream.
        unsafe {
            device.cmd_bind_vertex_buffers(
                commands,
                0,
                &[level.vertices.handle.raw, self.slot.stream.handle.raw],
                &[0, 0],
            );
            device.cmd_bind_index_buffer(commands, detail.indices.handle.raw, 0, vk::IndexType::UINT32);
            for draw in draws {
                let (drawable, cluster) =
                    (&level.drawables[draw.drawable as usize], &detail.clusters[draw.cluster as usize]);
                let masked = drawable.alpha == Alpha::Mask;
                let pipeline = if shadows {
                    &pass.casters[usize::from(masked)]
                } else {
                    &level.pipelines[drawable.pipeline as usize]
                };
                if bound_pipeline.replace(pipeline.raw) != Some(pipeline.raw) {
                    device.cmd_bind_pipeline(commands, GRAPHICS, pipeline.raw);
                }
                // Any material will do for an opaque shadow.
                let material = if shadows && !masked { 0 } else { drawable.material };
                if bound_material.replace(material) != Some(material) {
                    device.cmd_bind_descriptor_sets(
                        commands,
                        GRAPHICS,
                        pass.layout.raw,
                        1,
                        &[level.materials.sets.raw[material as usize]],
                        &[],
                    );
                }
                let Range { start, end } = draw.instances;
                device.cmd_draw_indexed(
                    commands,
                    cluster.index_count,
                    end - start,
                    cluster.first_index,
                    drawable.first_vertex,
                    start,
                );
            }
        }
    }

    fn shadow_pass(&self, cascade: usize, draws: &[Draw]) {
        let (device, commands, pass) = self.parts();
        self.in_pass(pass.shadow.raw, self.renderer.shadows.framebuffers[cascade].raw, [shadows::SIZE; 2], || {
            // SAFETY: the layout has these four bytes.
            unsafe {
                device.cmd_push_constants(
                    commands,
                    pass.layout.raw,
                    vk::ShaderStageFlags::VERTEX,
                    0,
                    &(cascade as u32).to_ne_bytes(),
                )
            };
            self.level(draws, true);
        });
    }

    fn triangles(&self, pipeline: &Owned<vk::Pipeline>, vertices: Range<u32>) {
        let (device, commands, _) = self.parts();
        let after_instances = size_of_val(&self.renderer.list.instances[..]) as u64;
        if !vertices.is_empty() {
            // SAFETY: the canvas's vertices were written to the stream after the instances.
            unsafe {
                device.cmd_bind_pipeline(commands, GRAPHICS, pipeline.raw);
                device.cmd_bind_vertex_buffers(commands, 0, &[self.slot.stream.handle.raw], &[after_instances]);
                device.cmd_draw(commands, vertices.len() as u32, 1, vertices.start, 0);
            }
        }
    }

    fn main_pass(&self, target: &Target, image: usize, draws: &[Draw], canvas: &Canvas) {
        let Renderer { pass, uniform, .. } = self.renderer;
        let is_solid = |draw: &Draw| {
            self.level.is_some_and(|(level, _)| level.drawables[draw.drawable as usize].alpha != Alpha::Blend)
        };
        let (solid, blended) = draws.split_at(draws.partition_point(is_solid));
        self.in_pass(pass.main.raw, target.framebuffers[image].raw, target.size, || {
            self.triangles(&pass.overlay_in_depth, canvas.range(Layer::HiddenArea));
            self.level(solid, false);
            self.triangles(&pass.sky, 0..3);
            // Before the glass, which then tints the arc behind it and not the arc before it.
            self.triangles(&pass.overlay_in_depth, canvas.range(Layer::World));
            self.level(blended, false);
            if uniform.fade > 0.0 || uniform.vignette > 0.0 {
                self.triangles(&pass.veil, 0..3);
            }
            self.triangles(&pass.overlay_on_top, canvas.range(Layer::Top));
        });
        self.timestamp(1);
    }
}
