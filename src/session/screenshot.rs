//! Screenshots during play: what the player looks at, without the arc, the hands or any panel. The
//! frame thread only composes one. It is drawn on the thread that writes it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::RgbImage;

use super::compose;
use crate::error::Result;
use crate::files;
use crate::game::Game;
use crate::math::Pose;
use crate::overlay;
use crate::player::Stance;
use crate::render::{Frame, RenderContext, RenderTarget, Renderer, View, read_back_frame};
use crate::settings::RenderSettings;
use crate::terminal::print_message;

/// Begins a screenshot's frame with all that comes from the game. The caller adds the level.
pub fn begin_frame(
    game: &Game,
    context: &RenderContext,
    size: [u32; 2],
    settings: &RenderSettings,
) -> Frame {
    // The roll is left out, since nobody holds their head quite level.
    let head = game.head();
    let view = View::window(Pose::looking(head.position, head.yaw(), head.pitch()), size);
    let mut frame = Frame::default();
    // A headset's render pass has two views.
    frame.begin(&[view; 2][..context.view_count as usize], size, settings);
    compose::add_world_state(&mut frame, game);
    overlay::draw_for_screenshot(&mut frame.canvas, game);
    frame
}

/// The command-line option that starts a player where this one stands.
pub fn spawn_option(game: &Game) -> String {
    let Stance { feet, yaw, .. } = game.output().stance;
    let [x, y, z] = (game.world().origin() + feet.as_dvec3()).to_array();
    format!("--spawn {x:.3},{y:.3},{z:.3},{:.1}", yaw.to_degrees())
}

fn unused_path_in(folder: &Path) -> PathBuf {
    let mut paths = (1..).map(|number| folder.join(format!("arcstep-{number:03}.png")));
    paths
        .find(|path| path.symlink_metadata().is_err())
        .unwrap_or_default()
}

/// The user's pictures folder. A Linux desktop need not name one.
fn pictures_folder() -> Option<PathBuf> {
    dirs::picture_dir().or_else(|| Some(dirs::home_dir()?.join("Pictures")))
}

/// Writes a picture to the working folder, or else to the user's pictures folder.
fn write(picture: &RgbImage) -> Result<PathBuf> {
    let path = unused_path_in(Path::new(""));
    let Err(error) = files::write_png(&path, picture) else {
        return Ok(path);
    };
    let Some(folder) = pictures_folder() else {
        return Err(error);
    };
    log::debug!("{error}");
    std::fs::create_dir_all(&folder).map_err(|source| files::write_error(&folder, source))?;
    let path = unused_path_in(&folder);
    files::write_png(&path, picture)?;
    Ok(path)
}

/// Draws a frame, and saves its first view under an unused name. Returns the path, which is relative
/// if it is in the working folder.
pub fn save(
    frame: &Frame,
    context: &Arc<RenderContext>,
    size @ [width, height]: [u32; 2],
    start_options: &str,
) -> Result<PathBuf> {
    let mut renderer = Renderer::new(context)?;
    renderer.draws_all_shadows = true;
    let target = RenderTarget::offscreen(context, size)?;
    renderer.record(target.full_region(), frame)?;
    renderer.submit(&frame.views, None)?;
    let all_views = read_back_frame(&renderer, &target)?.expect("a frame has been drawn");
    let picture = image::imageops::crop_imm(&all_views, 0, 0, width, height).to_image();

    let path = write(&picture)?;
    print_message(format_args!(
        "saved {}; start here with {start_options}",
        path.display()
    ));
    Ok(path)
}
