//! All that the desk's window shows, as plain data.

use std::sync::Arc;

use glam::Vec3;

use super::camera::Framing;
use super::layout::{Arrangement, Layout};
use super::storey_plan::StoreyPlan;
use crate::canvas::Icon;
use crate::game::MenuView;
use crate::level::Place;
use crate::math::Pose;
use crate::render::View;

/// A line for the guide alone.
#[derive(Clone)]
pub struct Status {
    pub icon: Icon,
    pub colour: Vec3,
    pub text: String,
}

pub struct DeskView {
    pub(super) layout: Layout,
    /// `None` until there has been a picture.
    pub(super) framing: Option<Framing>,
    pub(super) plan: Option<Arc<StoreyPlan>>,
    pub(super) visitor: Option<Place>,
    /// Where the guide is dragging a facing, or has just sent the visitor.
    pub(super) target: Option<Place>,
    pub(super) beacon: Option<Vec3>,
    /// The menu, with the position of its centre and the pixels for each of its units.
    pub(super) menu: Option<(MenuView<'static>, Pose, f32)>,
    /// The name that is being typed for a view.
    pub(super) name: Option<String>,
    pub(super) status: Option<Status>,
}

impl DeskView {
    pub(super) fn empty(layout: Layout, framing: Option<Framing>) -> Self {
        Self {
            layout,
            framing,
            plan: None,
            visitor: None,
            target: None,
            beacon: None,
            menu: None,
            name: None,
            status: None,
        }
    }

    /// A view of nothing but a picture that was drawn for the window, as the demo's is.
    pub fn of_picture(window_size: [u32; 2]) -> Self {
        let layout = Layout::new(window_size, Arrangement::PictureOnly);
        let eye = View::window(Pose::default(), window_size);
        Self::empty(layout, Some(Framing::plain(eye, &layout)))
    }

    /// The camera that the window is drawn with.
    pub fn camera(&self) -> View {
        let unused = || View::window(Pose::default(), [1; 2]);
        self.framing.map_or_else(unused, |framing| framing.camera)
    }
}
