//! From the game to a frame: the overlay draws on a canvas, and the renderer draws that and the
//! level.

use std::sync::Arc;

use glam::Vec2;

use crate::app::Game;
use crate::canvas::Canvas;
use crate::error::Result;
use crate::overlay::{self, Chrome, Peephole};
use crate::render::{Frame, GpuLevel, Hole, Pass, Poses, Renderer, Target, View};
use crate::settings::RenderSettings;

/// All that a frame shows. While a level loads there is only the sky and the chrome.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub game: Option<&'a Game>,
    pub level: Option<&'a Arc<GpuLevel>>,
    /// The audit's colours, over the level.
    pub tiles: Option<&'a Arc<GpuLevel>>,
    pub settings: &'a RenderSettings,
    pub chrome: Chrome<'a>,
}

impl<'a> Scene<'a> {
    /// A game in its level, with nobody at the controls.
    pub fn of(game: &'a Game, level: &'a Arc<GpuLevel>, headset: bool) -> Self {
        Self {
            game: Some(game),
            level: Some(level),
            tiles: None,
            settings: &game.settings().render,
            chrome: Chrome {
                headset,
                ..Chrome::default()
            },
        }
    }
}

pub struct Painter {
    pub renderer: Renderer,
    canvas: Canvas,
    poses: Poses,
    /// For each eye, triangles that the lenses never show, as tangents.
    pub hidden_area: [Vec<Vec2>; 2],
}

impl Painter {
    pub fn new(pass: &Arc<Pass>) -> Result<Self> {
        Ok(Self {
            renderer: Renderer::new(pass)?,
            canvas: Canvas::default(),
            poses: Poses::default(),
            hidden_area: Default::default(),
        })
    }

    fn take_poses(&mut self, game: Option<&Game>) {
        let Poses {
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

    /// Records a frame into one of the target's images, for the renderer to submit.
    pub fn record(
        &mut self,
        target: &Arc<Target>,
        image: usize,
        scene: &Scene,
        views: &[View],
    ) -> Result<()> {
        let eye = View::middle_of(views);
        self.canvas.begin(eye, target.size);
        self.canvas.hidden_area(&self.hidden_area);
        overlay::draw(
            &mut self.canvas,
            scene.game,
            &scene.chrome,
            views[0].pose.rotation,
        );
        self.take_poses(scene.game);
        let hole = scene
            .game
            .and_then(|game| Peephole::of(game.output()))
            .map(|hole| Hole {
                centre: hole.centre,
                radius: Peephole::RADIUS,
                normal: hole.normal,
                half_depth: hole.half_depth,
            });
        let frame = Frame {
            poses: &self.poses,
            hole,
            level: scene.level,
            glaze: scene.tiles,
            canvas: &self.canvas,
            fade: scene.game.map_or(0.0, |game| game.output().fade),
            vignette: scene.game.map_or(0.0, |game| game.output().vignette),
            settings: scene.settings,
        };
        self.renderer.record(target, image, &frame, views)
    }
}
