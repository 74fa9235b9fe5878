//! Lets an arc pass a thin wall, or a door that is not recognised as one, while the player asks to go
//! through.

use glam::Vec3;

use super::throw::time_to_travel;
use super::verdict::Breach;
use crate::body::{Body, GapProbe};
use crate::math::horizontal_part;
use crate::world::{Filter, Hit, Parabola};

const MAX_THICKNESS: f32 = 0.6;
/// A face is upright within 30 degrees, which is this much y in its normal.
const MAX_UPRIGHT_NORMAL_Y: f32 = 0.5;
/// An arc that would go farther than this inside a wall is running along it, not through it.
const MAX_LENGTH_INSIDE: f32 = 2.0 * MAX_THICKNESS;
/// A probe goes on from this far past a face.
const FACE_EPSILON: f32 = 1e-3;
/// A door has a few skins, panels and mouldings. More than this is a hedge.
const MAX_FACES: usize = 32;
/// Two faces that point in the same direction are one object within this distance, as a panel and
/// its door are.
const MAX_SKIN_GAP: f32 = 0.1;
/// How far the ray that looks for an obstacle's far face goes.
const FAR_FACE_RANGE: f32 = 1000.0;

/// An obstacle's thickness, from its near face to where the ray has left as many faces as it has
/// entered. A sheet has no thickness. `None` if it is too thick.
fn thickness(
    body: &Body,
    near: &Hit,
    inward: Vec3,
    is_winding_flipped: bool,
    filter: Filter,
) -> Option<f32> {
    let mut depth = 0.0;
    let mut nesting = 1;
    for _ in 0..MAX_FACES {
        let from = near.point + inward * (depth + FACE_EPSILON);
        let Some(face) = body
            .world
            .cast_segment(from, from + inward * FAR_FACE_RANGE, filter)
        else {
            return Some(depth);
        };
        let is_exit = face.is_backface != near.is_backface;
        let next = (face.point - near.point).dot(inward);
        if next >= MAX_THICKNESS {
            // The back of a sheet is not the entry to a solid, unless the whole level is inside
            // out.
            let is_solid = is_exit && (!near.is_backface || is_winding_flipped);
            return (!is_solid).then_some(depth);
        }
        if !is_exit && depth == 0.0 && next > MAX_SKIN_GAP {
            // That is the next obstacle, after a sheet.
            return Some(depth);
        }
        depth = next;
        nesting += if is_exit { -1 } else { 1 };
        if nesting == 0 {
            return Some(depth);
        }
    }
    None
}

/// How deep a slit is, along the arc that goes through it.
fn slit_depth(body: &Body, arc: &Parabola, mouth: &Hit, inward: Vec3) -> Option<f32> {
    let step = time_to_travel(arc, mouth.t, GapProbe::RADIUS);
    let steps = (MAX_LENGTH_INSIDE / GapProbe::RADIUS) as usize;
    let mut points = (1..=steps).map(|count| arc.position_at(mouth.t + step * count as f32));
    let beyond =
        points.find(|&point| body.clearance(point, GapProbe::RADIUS) >= GapProbe::RADIUS)?;
    Some((beyond - mouth.point).dot(inward)).filter(|&depth| depth < MAX_THICKNESS)
}

/// The breach in the obstacle at `contact`, and the time at which the arc comes out of it.
/// `is_slit` says that the contact is the mouth of a slit.
pub fn find(
    body: &Body,
    arc: &Parabola,
    contact: &Hit,
    is_slit: bool,
    is_winding_flipped: bool,
    filter: Filter,
) -> Option<(Breach, f32)> {
    if contact.normal.y.abs() > MAX_UPRIGHT_NORMAL_Y {
        return None;
    }
    let inward = -horizontal_part(contact.normal).normalize();
    let thickness = if is_slit {
        slit_depth(body, arc, contact, inward)?
    } else {
        thickness(body, contact, inward, is_winding_flipped, filter)?
    };
    let time_inside = (thickness + FACE_EPSILON) / arc.velocity.dot(inward);
    if !(0.0..=time_to_travel(arc, contact.t, MAX_LENGTH_INSIDE)).contains(&time_inside) {
        return None;
    }
    // The floor goes on under a door, and stops the arc there as anywhere.
    let floors = Filter {
        min_normal_y: body.ground.min_normal_y,
        ..filter
    };
    if body
        .world
        .cast_arc(&arc.after(contact.t), time_inside, floors, 0.0)
        .is_some()
    {
        return None;
    }
    Some((
        Breach {
            point: contact.point,
            normal: -inward,
            thickness,
        },
        contact.t + time_inside,
    ))
}
