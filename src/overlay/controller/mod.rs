//! Draws a controller of each family, with controls that move as the real ones do.
//!
//! A model is of the right hand's controller, in metres, with its origin in the middle of the handle
//! and -Z along the aim. Runtimes agree on those two far better than on the grip pose's rotation.

mod models;

use std::sync::LazyLock;

use glam::{Affine3A, Quat, Vec2, Vec3};

use super::theme;
use crate::canvas::{Canvas, Mesh};
use crate::player::Hand;
use crate::settings::Side;

/// How far each control moves: the trigger and the stick in radians, and the rest in metres.
const TRIGGER_SWING: f32 = 0.5;
const STICK_TILT: f32 = 0.45;
const GRIP_TRAVEL: f32 = 0.004;
const BUTTON_TRAVEL: f32 = 0.002;
const PAD_RADIUS: f32 = 0.014;

/// The controllers that share a shape.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Family {
    /// A stick and two buttons under a tracking ring, as on Touch, Pico and Focus controllers.
    Ringed,
    /// The same without the ring, as on Touch Plus and Pro.
    #[default]
    Ringless,
    Index,
    ViveWand,
    MixedReality,
    /// A trigger and one button.
    Simple,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Control {
    Trigger,
    Grip,
    /// The stick or the trackpad.
    Axis,
    Undo,
    Menu,
}

/// What a part does.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Shell,
    /// Lights up on the hand that aims.
    Lamp,
    Control(Control),
    /// The dot that shows where a trackpad is pressed.
    Thumb,
}

struct Part {
    mesh: Mesh,
    colour: Vec3,
    role: Role,
    /// Where the part's own origin is, which it turns about. Its Y is the normal of what it sits on.
    model_from_part: Affine3A,
}

impl Part {
    /// How the part is moved from its rest. `stick` is in the model's own axes.
    fn motion(&self, hand: &Hand, stick: Vec2) -> Affine3A {
        let sink = |is_down: bool| {
            Affine3A::from_translation(Vec3::NEG_Y * BUTTON_TRAVEL * f32::from(is_down))
        };
        match self.role {
            Role::Shell | Role::Lamp => Affine3A::IDENTITY,
            Role::Thumb => {
                Affine3A::from_translation(Vec3::new(stick.x, 0.0, -stick.y) * PAD_RADIUS)
            }
            Role::Control(Control::Trigger) => {
                Affine3A::from_rotation_x(-TRIGGER_SWING * hand.trigger)
            }
            Role::Control(Control::Grip) => {
                Affine3A::from_translation(Vec3::X * GRIP_TRAVEL * hand.grip)
            }
            Role::Control(Control::Axis) => {
                let tilt = Quat::from_scaled_axis(Vec3::new(-stick.y, 0.0, -stick.x) * STICK_TILT);
                sink(hand.stick_click) * Affine3A::from_quat(tilt)
            }
            Role::Control(Control::Undo) => sink(hand.undo),
            Role::Control(Control::Menu) => sink(hand.menu),
        }
    }

    fn is_for(&self, control: Control) -> bool {
        self.role == Role::Control(control) || self.role == Role::Thumb && control == Control::Axis
    }

    /// A hint's control glows fully, and one that is in use a little.
    fn glow(&self, hand: &Hand) -> f32 {
        const IN_USE: f32 = 0.35;

        let amount = match self.role {
            Role::Control(Control::Trigger) => hand.trigger,
            Role::Control(Control::Grip) => hand.grip,
            Role::Control(Control::Undo) => hand.undo.into(),
            Role::Control(Control::Menu) => hand.menu.into(),
            Role::Control(Control::Axis) | Role::Thumb => hand.stick.length(),
            Role::Shell | Role::Lamp => 0.0,
        };
        IN_USE * amount.clamp(0.0, 1.0)
    }
}

impl Family {
    pub(super) const ALL: [Self; 6] = [
        Self::Ringed,
        Self::Ringless,
        Self::Index,
        Self::ViveWand,
        Self::MixedReality,
        Self::Simple,
    ];

    fn parts(self) -> &'static [Part] {
        static MODELS: LazyLock<[Vec<Part>; 6]> = LazyLock::new(|| Family::ALL.map(models::build));
        &MODELS[self as usize]
    }
}

/// A controller in a hand.
pub struct Controller<'a> {
    family: Family,
    render_from_model: Affine3A,
    /// -1 for the left hand, whose controller is the right's mirror image.
    mirror: f32,
    hand: &'a Hand,
}

impl<'a> Controller<'a> {
    pub fn new(
        family: Family,
        side: Side,
        grip: Vec3,
        aim: Quat,
        scale: f32,
        hand: &'a Hand,
    ) -> Self {
        let mirror = side.x_sign();
        let scale = Vec3::new(mirror, 1.0, 1.0) * scale;
        Self {
            family,
            render_from_model: Affine3A::from_scale_rotation_translation(scale, aim, grip),
            mirror,
            hand,
        }
    }

    /// Where a control is, in render space, if this controller has it.
    pub fn position_of(&self, control: Control) -> Option<Vec3> {
        let part = self.family.parts().iter().rfind(|it| it.is_for(control))?;
        Some((self.render_from_model * part.model_from_part).transform_point3(part.mesh.centre()))
    }

    /// Draws the controller. The `taught` control is lit by that share.
    pub fn draw(&self, canvas: &mut Canvas, is_aiming: bool, taught: Option<(Control, f32)>) {
        let stick = self.hand.stick * Vec2::new(self.mirror, 1.0);
        for part in self.family.parts() {
            let glow = match taught {
                _ if part.role == Role::Lamp => is_aiming.into(),
                Some((control, share)) if part.is_for(control) => share,
                _ => part.glow(self.hand),
            };
            let transform =
                self.render_from_model * part.model_from_part * part.motion(self.hand, stick);
            canvas.mesh(&part.mesh, transform, part.colour.lerp(theme::ACCENT, glow));
        }
    }
}

#[test]
fn each_control_moves_its_own_parts_and_a_stick_leans_as_it_is_pushed_in_either_hand() {
    type Press = fn(&mut Hand);
    let presses: [(Control, Press); 5] = [
        (Control::Trigger, |hand| hand.trigger = 1.0),
        (Control::Grip, |hand| hand.grip = 1.0),
        (Control::Axis, |hand| hand.stick = Vec2::X),
        (Control::Undo, |hand| hand.undo = true),
        (Control::Menu, |hand| hand.menu = true),
    ];
    for (family, side) in Family::ALL
        .into_iter()
        .flat_map(|it| [(it, Side::Left), (it, Side::Right)])
    {
        for (control, press) in presses {
            let mut hand = Hand::default();
            press(&mut hand);
            let held = Controller::new(family, side, Vec3::ZERO, Quat::IDENTITY, 1.0, &hand);
            for part in family.parts() {
                let stick = hand.stick * Vec2::new(held.mirror, 1.0);
                let centre = part.mesh.centre();
                let shift = (held.render_from_model * part.model_from_part)
                    .transform_vector3(part.motion(&hand, stick).transform_point3(centre) - centre);
                assert_eq!(
                    shift.length() > 1e-3,
                    part.is_for(control),
                    "{family:?} {control:?}"
                );
                assert!(
                    control != Control::Axis || shift.x >= 0.0,
                    "{family:?} {side:?}"
                );
            }
        }
    }
}
