//! From the game to a frame: the overlay draws on a canvas, and the renderer draws that and the
//! level.

use std::sync::Arc;

use glam::{Vec2, Vec3};

use crate::canvas::Canvas;
use crate::error::Result;
use crate::game::Game;
use crate::overlay::{self, Peephole, UiState};
use crate::render::{
    Environment, Frame, GpuLevel, Hole, LevelPoses, MiniatureView, RenderContext, Renderer,
    TargetRegion, View,
};
use crate::settings::RenderSettings;

/// All that a frame shows. While a level loads there is only the sky and the chrome.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub game: Option<&'a Game>,
    pub level: Option<&'a Arc<GpuLevel>>,
    /// The audit's colours, over the level.
    pub tiles: Option<&'a Arc<GpuLevel>>,
    /// `None` for plain daylight.
    pub ambience: Option<&'a Environment>,
    pub settings: &'a RenderSettings,
    pub chrome: UiState<'a>,
}

impl<'a> Scene<'a> {
    pub fn empty(settings: &'a RenderSettings, chrome: UiState<'a>) -> Self {
        Self {
            game: None,
            level: None,
            tiles: None,
            ambience: None,
            settings,
            chrome,
        }
    }

    /// A game in its level, with nobody at the controls.
    pub fn of(
        game: &'a Game,
        level: &'a Arc<GpuLevel>,
        ambience: &'a Environment,
        headset: bool,
    ) -> Self {
        Self {
            game: Some(game),
            level: Some(level),
            tiles: None,
            ambience: Some(ambience),
            settings: &game.settings().render,
            chrome: UiState {
                headset,
                ..UiState::default()
            },
        }
    }
}

/// What a frame takes from the game.
#[derive(Default)]
pub struct Composition {
    pub canvas: Canvas,
    poses: LevelPoses,
    model: Option<MiniatureView>,
}

impl Composition {
    /// With an empty canvas.
    pub fn begin(&mut self, game: Option<&Game>, eye: Vec3, size: [u32; 2]) {
        self.canvas.begin(eye, size);
        self.model = game.and_then(Game::overview).map(|overview| MiniatureView {
            placement: overview.miniature,
            clip_box: overview.shown_bounds(),
        });
        let LevelPoses {
            world_from_rest,
            faded_doors,
        } = &mut self.poses;
        world_from_rest.clear();
        faded_doors.clear();
        let Some(output) = game.map(Game::output) else {
            return;
        };
        world_from_rest.extend(output.motions.iter().map(|motion| motion.world_from_rest));
        let faded = output.doors.iter().filter(|door| door.opacity < 1.0);
        faded_doors.extend(faded.map(|door| (door.node.0, door.opacity)));
    }

    /// With nothing in the way of the view.
    pub fn frame<'a>(
        &'a self,
        level: Option<&'a Arc<GpuLevel>>,
        tiles: Option<&'a Arc<GpuLevel>>,
        ambience: Option<&'a Environment>,
        settings: &'a RenderSettings,
    ) -> Frame<'a> {
        Frame {
            level,
            debug_level: tiles,
            // A model is there to be read, at night too.
            environment: if self.model.is_some() { None } else { ambience },
            poses: &self.poses,
            hole: None,
            miniature: self.model,
            canvas: &self.canvas,
            fade: 0.0,
            vignette: 0.0,
            settings,
        }
    }
}

pub struct Painter {
    pub renderer: Renderer,
    composition: Composition,
    /// For each eye, triangles that the lenses never show, as tangents.
    pub hidden_area: [Vec<Vec2>; 2],
}

impl Painter {
    pub fn new(pass: &Arc<RenderContext>) -> Result<Self> {
        Ok(Self {
            renderer: Renderer::new(pass)?,
            composition: Composition::default(),
            hidden_area: Default::default(),
        })
    }

    /// For single pictures, in which no text and no shadow may be missing.
    pub fn blocking(mut self) -> Self {
        self.renderer.draws_all_shadows = true;
        self.composition.canvas.line_cache.is_blocking = true;
        self
    }

    /// Records a frame, for the renderer to submit.
    pub fn record(&mut self, easel: TargetRegion, scene: &Scene, views: &[View]) -> Result<()> {
        self.composition
            .begin(scene.game, View::centre(views), easel.size);
        let canvas = &mut self.composition.canvas;
        canvas.add_hidden_area(&self.hidden_area);
        overlay::draw(canvas, scene.game, &scene.chrome, views[0].pose.rotation);
        let mut frame =
            self.composition
                .frame(scene.level, scene.tiles, scene.ambience, scene.settings);
        if let Some(game) = scene.game {
            frame.fade = game.fade();
            frame.vignette = game.vignette();
            frame.hole = Peephole::from_output(game.output()).map(|hole| Hole {
                centre: hole.centre,
                radius: Peephole::RADIUS,
                normal: hole.normal,
                half_depth: hole.half_depth,
            });
        }
        self.renderer.record(easel, &frame, views)
    }
}
