//! A picture of what the player looks at, without the arc, the hands or any panel. It is drawn
//! apart from the frames, on the thread that writes it.

use std::path::Path;
use std::sync::Arc;

use super::painter::{Composition, Scene};
use crate::error::Result;
use crate::files;
use crate::game::Game;
use crate::math::Pose;
use crate::overlay;
use crate::player::Stance;
use crate::render::{
    Environment, GpuLevel, RenderContext, RenderTarget, Renderer, View, read_back_frame,
};
use crate::settings::RenderSettings;
use crate::terminal::print_message;

pub struct Screenshot {
    composition: Composition,
    level: Option<Arc<GpuLevel>>,
    tiles: Option<Arc<GpuLevel>>,
    ambience: Option<Environment>,
    settings: RenderSettings,
    view: View,
    size: [u32; 2],
    /// The option that starts a player where it was taken.
    pub spawn: String,
}

impl Screenshot {
    pub fn of(game: &Game, scene: &Scene, size: [u32; 2]) -> Self {
        // Nobody holds their head quite level.
        let head = game.head();

        let view = View::window(Pose::looking(head.position, head.yaw(), head.pitch()), size);
        let mut composition = Composition::default();
        composition.begin(Some(game), head.position, size);
        overlay::draw_for_screenshot(&mut composition.canvas, game);

        let Stance { feet, yaw, .. } = game.output().stance;
        let [x, y, z] = (game.world().origin() + feet.as_dvec3()).to_array();
        Self {
            composition,
            level: scene.level.cloned(),
            tiles: scene.tiles.cloned(),
            ambience: scene.ambience.cloned(),
            settings: scene.settings.clone(),
            view,
            size,
            spawn: format!("--spawn {x:.3},{y:.3},{z:.3},{:.1}", yaw.to_degrees()),
        }
    }

    /// In the working folder.
    pub fn save(self, pass: &Arc<RenderContext>) -> Result<()> {
        let mut renderer = Renderer::new(pass)?;
        renderer.draws_all_shadows = true;
        let target = RenderTarget::offscreen(pass, self.size)?;
        // A headset's pass has two views.
        let views = &[self.view; 2][..pass.view_count as usize];
        let frame = self.composition.frame(
            self.level.as_ref(),
            self.tiles.as_ref(),
            self.ambience.as_ref(),
            &self.settings,
        );
        renderer.record(target.full_region(), &frame, views)?;
        renderer.submit(views, None)?;
        let all_views = read_back_frame(&renderer, &target)?.expect("a frame has been drawn");
        let [width, height] = self.size;
        let picture = image::imageops::crop_imm(&all_views, 0, 0, width, height).to_image();

        let mut names = (1..).map(|number| format!("arcstep-{number:03}.png"));
        let name = names
            .find(|name| Path::new(name).symlink_metadata().is_err())
            .unwrap_or_default();
        files::write_png(name.as_ref(), &picture)?;
        print_message(format_args!("saved {name}; start here with {}", self.spawn));
        Ok(())
    }
}
