//! The parts of each family's model. Lengths are in millimetres, and angles in degrees.

use glam::{Affine3A, Vec2, Vec3, vec3};

use super::{Control, Family, Part, Role};
use crate::canvas::Mesh;

const MILLIMETRE: f32 = 0.001;

const WHITE: Vec3 = Vec3::new(0.72, 0.73, 0.75);
const GREY: Vec3 = Vec3::new(0.11, 0.115, 0.13);
const BLACK: Vec3 = Vec3::new(0.02, 0.022, 0.028);
const CAP: Vec3 = Vec3::new(0.42, 0.44, 0.48);

/// The sides of the meshes of large parts and of small ones.
const SMOOTH: usize = 20;
const COARSE: usize = 12;

/// A place on the model, whose top leans forward by `lean`.
fn place(x: f32, y: f32, z: f32, lean: f32) -> Affine3A {
    Affine3A::from_translation(vec3(x, y, z) * MILLIMETRE)
        * Affine3A::from_rotation_x(-lean.to_radians())
}

fn shift(x: f32, y: f32, z: f32) -> Affine3A {
    place(x, y, z, 0.0)
}

fn pebble(radii: Vec3, roundness: f32, sides: usize) -> Mesh {
    Mesh::pebble(radii * MILLIMETRE, roundness, 1.0, sides)
}

fn band(radius: f32, half_width: f32, half_height: f32) -> Mesh {
    let section = Vec2::new(half_width, half_height) * MILLIMETRE;
    Mesh::band(radius * MILLIMETRE, section, 28)
}

#[derive(Default)]
struct Model(Vec<Part>);

impl Model {
    fn add(&mut self, role: Role, model_from_part: Affine3A, colour: Vec3, mesh: Mesh) {
        self.0.push(Part {
            mesh,
            colour,
            role,
            model_from_part,
        });
    }

    fn shell(&mut self, at: Affine3A, colour: Vec3, mesh: Mesh) {
        self.add(Role::Shell, at, colour, mesh);
    }

    /// A handle that tapers downward, with the grip on its inner side if `grip` gives a colour.
    fn handle(&mut self, at: Affine3A, radii: Vec3, colour: Vec3, grip: Option<Vec3>) {
        self.shell(
            at,
            colour,
            Mesh::pebble(radii * MILLIMETRE, 0.5, 0.72, SMOOTH),
        );
        if let Some(colour) = grip {
            let mesh = pebble(vec3(6.0, 14.0, 9.0), 0.6, COARSE);
            self.add(
                Role::Control(Control::Grip),
                at * shift(4.0 - radii.x, 8.0, -2.0),
                colour,
                mesh,
            );
        }
    }

    /// The head, with its face plate and lamp. Returns the middle of the plate's surface.
    fn head(&mut self, at: Affine3A, radii: Vec3, colour: Vec3) -> Affine3A {
        self.shell(
            at,
            colour,
            Mesh::pebble(radii * MILLIMETRE, 0.55, 0.75, SMOOTH),
        );
        let face = at * shift(0.0, radii.y + 1.0, 0.0);
        let plate = (radii * 0.9).with_y(4.0);
        self.shell(
            face * shift(0.0, -4.0, 0.0),
            BLACK,
            pebble(plate, 0.3, SMOOTH),
        );
        let lamp = pebble(vec3(5.0, 1.0, 1.4), 0.6, 8);
        self.add(
            Role::Lamp,
            face * shift(0.0, 0.0, -plate.z * 0.8),
            GREY,
            lamp,
        );
        face
    }

    fn trigger(&mut self, hinge: Affine3A, colour: Vec3) {
        let blade = pebble(vec3(10.0, 16.0, 7.0), 0.6, COARSE).transformed(shift(0.0, -13.0, 0.0));
        self.add(Role::Control(Control::Trigger), hinge, colour, blade);
    }

    fn stick(&mut self, at: Affine3A) {
        self.shell(at, GREY, pebble(vec3(10.0, 3.5, 10.0), 0.9, COARSE));
        for (radii, height, colour) in [
            (vec3(3.0, 6.0, 3.0), 9.0, GREY),
            (vec3(8.0, 2.5, 8.0), 15.0, CAP),
        ] {
            let mesh = pebble(radii, 0.5, COARSE).transformed(shift(0.0, height, 0.0));
            self.add(
                Role::Control(Control::Axis),
                at * shift(0.0, -4.0, 0.0),
                colour,
                mesh,
            );
        }
    }

    fn button(&mut self, control: Control, at: Affine3A, radius: f32) {
        let mesh = pebble(vec3(radius, 3.0, radius), 0.5, COARSE);
        self.add(Role::Control(control), at, CAP, mesh);
    }

    fn touch(&mut self) {
        self.handle(
            place(0.0, -13.0, 6.0, 45.0),
            vec3(19.0, 50.0, 20.0),
            WHITE,
            Some(CAP),
        );
        let face = self.head(
            place(0.0, 24.0, -30.0, -10.0),
            vec3(34.0, 14.0, 37.0),
            WHITE,
        );
        self.trigger(place(0.0, 20.0, -59.0, -15.0), CAP);
        self.stick(face * shift(10.0, 0.0, -8.0));
        self.button(Control::Menu, face * shift(-14.0, 0.0, -6.0), 5.5);
        self.button(Control::Undo, face * shift(-6.0, 0.0, 11.0), 5.5);
    }

    fn index(&mut self) {
        let handle = place(0.0, -18.0, 10.0, 47.0);
        self.handle(handle, vec3(18.0, 58.0, 20.0), GREY, Some(BLACK));
        let face = self.head(place(0.0, 26.0, -34.0, -10.0), vec3(33.0, 13.0, 33.0), GREY);
        self.trigger(place(0.0, 22.0, -60.0, -15.0), CAP);
        self.shell(face, GREY, pebble(vec3(6.0, 1.2, 16.0), 0.4, COARSE));
        self.stick(face * shift(17.0, 0.0, -4.0));
        self.button(Control::Menu, face * shift(-16.0, 0.0, -5.0), 5.0);
        self.button(Control::Undo, face * shift(-15.0, 0.0, 10.0), 5.0);
        // The bow that carries the sensors goes round the back of the hand.
        let upright = Affine3A::from_scale(vec3(0.52, 1.0, 1.0)) * place(0.0, 0.0, 0.0, 90.0);
        let bow = band(58.0, 4.0, 9.0).transformed(upright);
        self.shell(handle * shift(32.0, 2.0, 0.0), GREY, bow);
    }

    fn vive_wand(&mut self) {
        self.handle(
            place(0.0, -8.0, 14.0, 74.0),
            vec3(20.0, 76.0, 16.0),
            GREY,
            Some(CAP),
        );
        let face = self.head(place(0.0, 14.0, -42.0, -12.0), vec3(27.0, 14.0, 46.0), GREY);
        self.trigger(place(0.0, 6.0, -54.0, 0.0), CAP);
        let pad = face * shift(0.0, 0.0, 8.0);
        self.shell(pad, GREY, pebble(vec3(19.0, 1.5, 19.0), 0.4, SMOOTH));
        self.add(
            Role::Thumb,
            pad * shift(0.0, 1.5, 0.0),
            CAP,
            pebble(vec3(4.5, 1.2, 4.5), 0.6, COARSE),
        );
        self.button(Control::Menu, face * shift(0.0, 0.0, -21.0), 4.5);
        self.shell(place(0.0, 10.0, -112.0, 32.0), GREY, band(31.0, 11.0, 11.0));
    }

    fn mixed_reality(&mut self) {
        self.handle(
            place(0.0, -11.0, 12.0, 62.0),
            vec3(18.0, 62.0, 18.0),
            GREY,
            Some(CAP),
        );
        let face = self.head(place(0.0, 18.0, -38.0, -12.0), vec3(33.0, 13.0, 30.0), GREY);
        self.trigger(place(0.0, 12.0, -58.0, -10.0), CAP);
        self.stick(face * shift(-16.0, 0.0, -3.0));
        self.button(Control::Undo, face * shift(11.0, -1.0, -3.0), 13.0);
        self.button(Control::Menu, face * shift(-5.0, 0.0, 17.0), 3.5);
        self.shell(place(0.0, 14.0, -84.0, 70.0), GREY, band(54.0, 3.5, 11.0));
    }

    fn simple(&mut self) {
        self.handle(
            place(0.0, -6.0, 10.0, 72.0),
            vec3(17.0, 56.0, 14.0),
            WHITE,
            None,
        );
        let face = self.head(
            place(0.0, 12.0, -34.0, -12.0),
            vec3(21.0, 12.0, 30.0),
            WHITE,
        );
        self.trigger(place(0.0, 8.0, -52.0, -10.0), CAP);
        self.button(Control::Menu, face, 7.0);
    }
}

pub(super) fn build(family: Family) -> Vec<Part> {
    let mut model = Model::default();
    match family {
        Family::Ringless => model.touch(),
        Family::Ringed => {
            model.touch();
            model.shell(place(0.0, 58.0, -66.0, 105.0), WHITE, band(43.0, 3.0, 9.0));
        }
        Family::Index => model.index(),
        Family::ViveWand => model.vive_wand(),
        Family::MixedReality => model.mixed_reality(),
        Family::Simple => model.simple(),
    }
    model.0
}
