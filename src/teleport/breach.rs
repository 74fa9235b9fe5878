//! `through`: deliberately passing a door that is not recognised as one.

use glam::Vec3;

use super::trial::time_for;
use super::verdict::Breach;
use crate::body::{Bead, Body};
use crate::math::flat;
use crate::world::{Filter, Hit, Parabola};

const THICKEST: f32 = 0.6;
/// A face is upright within 30 degrees, which is this much y in its normal.
const UPRIGHT: f32 = 0.5;
/// An arc that would go farther than this inside a wall is running along it, not through it.
const LONGEST_INSIDE: f32 = 2.0 * THICKEST;
/// A probe goes on from this far past a face.
const PAST_THE_FACE: f32 = 1e-3;
/// A door has a few skins, panels and mouldings. More than this is a hedge.
const MOST_FACES: usize = 32;
/// Two faces that point in the same direction are one object within this distance, as a panel and
/// its door are.
const SKINS_APART: f32 = 0.1;
/// How far the ray that looks for an obstacle's far face goes.
const FARTHEST_SIDE: f32 = 1000.0;

/// An obstacle's thickness, from its near face to where the ray has left as many faces as it has
/// entered. A sheet has no thickness. `None` if it is too thick.
fn thickness(
    body: &Body,
    near: &Hit,
    inward: Vec3,
    inside_out: bool,
    filter: Filter,
) -> Option<f32> {
    let mut depth = 0.0;
    let mut nesting = 1;
    for _ in 0..MOST_FACES {
        let from = near.point + inward * (depth + PAST_THE_FACE);
        let Some(face) = body
            .world
            .cast_segment(from, from + inward * FARTHEST_SIDE, filter)
        else {
            return Some(depth);
        };
        let is_exit = face.from_behind != near.from_behind;
        let next = (face.point - near.point).dot(inward);
        if next >= THICKEST {
            // The back of a sheet is not the entry to a solid, unless the whole level is inside
            // out.
            let is_solid = is_exit && (!near.from_behind || inside_out);
            return (!is_solid).then_some(depth);
        }
        if !is_exit && depth == 0.0 && next > SKINS_APART {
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
fn depth_of_slit(body: &Body, arc: &Parabola, mouth: &Hit, inward: Vec3) -> Option<f32> {
    let step = time_for(arc, mouth.t, Bead::RADIUS);
    let steps = (LONGEST_INSIDE / Bead::RADIUS) as usize;
    let mut points = (1..=steps).map(|count| arc.position_at(mouth.t + step * count as f32));
    let beyond = points.find(|&point| body.clearance(point, Bead::RADIUS) >= Bead::RADIUS)?;
    Some((beyond - mouth.point).dot(inward)).filter(|&depth| depth < THICKEST)
}

/// The breach in the obstacle at `contact`, and the time at which the arc comes out of it.
/// `is_slit` says that the contact is the mouth of a slit.
pub fn open(
    body: &Body,
    arc: &Parabola,
    contact: &Hit,
    is_slit: bool,
    inside_out: bool,
    filter: Filter,
) -> Option<(Breach, f32)> {
    if contact.normal.y.abs() > UPRIGHT {
        return None;
    }
    let inward = -flat(contact.normal).normalize();
    let thickness = if is_slit {
        depth_of_slit(body, arc, contact, inward)?
    } else {
        thickness(body, contact, inward, inside_out, filter)?
    };
    let time_inside = (thickness + PAST_THE_FACE) / arc.velocity.dot(inward);
    if !(0.0..=time_for(arc, contact.t, LONGEST_INSIDE)).contains(&time_inside) {
        return None;
    }
    // The floor goes on under a door, and stops the arc there as anywhere.
    let floors = Filter {
        least_normal_y: body.ground.least_normal_y,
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
