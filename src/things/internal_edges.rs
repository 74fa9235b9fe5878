//! Corrects the normals of contacts with the level's triangles, so that a thing which slides over a floor
//! does not trip on their edges.
//!
//! rapier's own cure needs a floor to be one welded mesh, and lets many-sided hulls sink and shake.

use glam::Vec3;
use rapier3d::prelude::{ContactModificationContext, PhysicsHooks};

use crate::math::area_vector;

/// A triangle that rises less than these metres over a thing's underside is passed over.
const MAX_LIP: f32 = 0.003;
/// A normal that is within 8 degrees of its triangle's is meant to be that. GJK is off by a few.
const MIN_FACE_COS: f32 = 0.99;
/// A contact whose normal is within 3 degrees of upright holds the thing up.
const MIN_SUPPORT_COS: f32 = 0.9986;

pub struct FixInternalEdges;

/// The normal that a contact should have, or zero if it should be dropped. `None` leaves it alone.
fn corrected_normal(context: &ContactModificationContext) -> Option<Vec3> {
    let contact = context.rigid()?;
    let [one, other] = [context.collider1, context.collider2].map(|it| &context.colliders[it]);
    let (scenery, thing, triangle) = match one.shape().as_trimesh() {
        Some(_) => (one, other, contact.manifold.subshape1),
        None => (other, one, contact.manifold.subshape2),
    };
    let mesh = scenery.shape().as_trimesh()?;
    let indices = mesh.indices().get(triangle as usize)?;
    let corners = indices.map(|it| {
        scenery
            .position()
            .transform_point(mesh.vertices()[it as usize])
    });
    let face = area_vector(corners).try_normalize()?;
    let cosine = face.dot(*contact.normal);
    let is_on_face = cosine.abs() > MIN_FACE_COS;
    let is_under = || {
        let underside = thing.compute_aabb().mins.y;
        corners.iter().all(|corner| corner.y < underside + MAX_LIP)
    };
    // Like contacts are merged, so one that holds the thing up may name the side of a tile.
    let is_support = contact.normal.y.abs() > MIN_SUPPORT_COS;
    if !is_support && is_under() {
        return Some(Vec3::ZERO);
    }
    is_on_face.then_some(face * cosine.signum())
}

impl PhysicsHooks for FixInternalEdges {
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        match (corrected_normal(context), context.rigid_mut()) {
            (Some(Vec3::ZERO), Some(contact)) => contact.solver_contacts.clear(),
            (Some(normal), Some(contact)) => *contact.normal = normal,
            _ => {}
        }
    }
}
