//! Checks a verdict against brute-force geometry.

use arcstep::glam::{DVec3, Vec3Swizzles};
use arcstep::{Landing, Parabola, Verdict};

use super::brute_force;
use super::brute_force::Triangle;
use super::slits::{self, DEFINITE_SLIT, POSSIBLE_SLIT, SlitCriteria};
use super::stairs;

fn arc_passes_slit(
    triangles: &[Triangle],
    arc: &Parabola,
    end: f32,
    criteria: SlitCriteria,
) -> bool {
    let origin = arc.origin.as_dvec3();
    let velocity = arc.velocity.as_dvec3();
    let across = velocity.xz().perp().normalize_or_zero();
    let is_near_arc_plane = |triangle: &&Triangle| {
        let sides = DVec3::from(triangle.map(|corner| (corner - origin).xz().dot(across)));
        sides.min_element() < 0.1 && sides.max_element() > -0.1
    };
    let close = Vec::from_iter(triangles.iter().filter(is_near_arc_plane).copied());
    let position_at =
        |t: f64| origin + velocity * t - DVec3::Y * (f64::from(arc.gravity) * t * t / 2.0);
    let speed = arc.velocity.length().max(arc.velocity_at(end).length());
    slits::passes_through_slit(&close, position_at, end.into(), speed.into(), criteria)
}

/// Checks that a body of this height has footing and room at a landing.
fn check_stance(
    triangles: &[Triangle],
    supports: &[Triangle],
    landing: &Landing,
    height: f64,
) -> Result<(), &'static str> {
    let feet = landing.feet.as_dvec3();
    let normal = landing.normal.as_dvec3();
    let close = brute_force::overlapping_box(triangles, feet, DVec3::new(1.5, 2.4, 1.5));
    let under = brute_force::overlapping_box(supports, feet, DVec3::new(0.17, 0.45, 0.17));
    let on_disc = |offset: DVec3| feet + offset.with_y(-normal.dot(offset) / normal.y);
    // On a slope, the far side of a gap is higher or lower too.
    let reach = 0.035 + 0.05 * normal.xz().length() / normal.y;
    let has_footing = |unevenness| {
        brute_force::horizontal_directions(12).all(|direction| {
            brute_force::is_supported(&under, on_disc(direction * 0.09), unevenness)
        })
    };
    let is_on_treads = || has_footing(0.36) && stairs::is_on_flight(&close, feet);
    if !brute_force::is_supported(&under, feet, reach) || !(has_footing(0.1) || is_on_treads()) {
        return Err("off the ground");
    }
    if brute_force::penetration(&close, feet, height) > 0.005 {
        return Err("inside something");
    }
    Ok(())
}

/// Like [`check_landing`], in a level with a ladder that has these triangles. Only a throw whose
/// contact is within the ladder's bounds may land far from it, and only by a clear line along it.
pub fn check_landing_near_ladder(
    triangles: &[Triangle],
    ladder: &[Triangle],
    verdict: &Verdict,
    height: f64,
) -> Result<(), &'static str> {
    let plain = check_landing(triangles, triangles, verdict, height);
    let (Err(_), Ok(landing)) = (plain, verdict.outcome) else {
        return plain;
    };
    let corners = || ladder.as_flattened().iter().copied();
    let [min, max] = [DVec3::min, DVec3::max].map(|end| corners().reduce(end).unwrap());
    let distance = |point: DVec3| point.distance(point.clamp(min, max));
    let t = landing.contact.t;
    let contact = verdict.arc.position_at(t).as_dvec3();
    if distance(contact) > 0.03 || verdict.hit.is_some_and(|hit| hit.t < t) {
        return plain;
    }
    check_stance(triangles, triangles, &landing, height)?;
    let mut line = Vec::from_iter(verdict.line().map(|point| point.as_dvec3()));
    line.last_mut().unwrap().y += 0.002;
    if !(line.array_windows()).all(|[from, to]| brute_force::is_clear(triangles, *from, *to)) {
        return Err("without a clear path");
    }
    let climb = &line[64..];
    if climb.iter().any(|&point| distance(point) > 1.5) {
        return Err("far from the ladder");
    }
    let passes_slit = |[from, to]: &[DVec3; 2]| {
        let position_at = |fraction| from.lerp(*to, fraction);
        slits::passes_through_slit(
            triangles,
            position_at,
            1.0,
            from.distance(*to),
            DEFINITE_SLIT,
        )
    };
    if arc_passes_slit(triangles, &verdict.arc, t, DEFINITE_SLIT)
        || climb.array_windows().any(passes_slit)
    {
        return Err("through a slit");
    }
    Ok(())
}

/// Checks a landing for a body of this height, and returns its fault if it has one. `supports` are
/// the triangles that feet can stand on, which include a nav mesh.
pub fn check_landing(
    triangles: &[Triangle],
    supports: &[Triangle],
    verdict: &Verdict,
    height: f64,
) -> Result<(), &'static str> {
    let Ok(landing) = verdict.outcome else {
        return Ok(());
    };
    check_stance(triangles, supports, &landing, height)?;
    let feet = landing.feet.as_dvec3();
    let close = brute_force::overlapping_box(triangles, feet, DVec3::new(1.5, 2.4, 1.5));

    let arc = &verdict.arc;
    let t = landing.contact.t;
    let contact = arc.position_at(t).as_dvec3();
    let reach = if landing.facing.is_some() { 1.27 } else { 0.52 };
    if verdict.hit.is_some_and(|hit| hit.t < t) || (contact - feet).xz().length() > reach {
        return Err("far from the arc");
    }
    if arc_passes_slit(triangles, arc, t, DEFINITE_SLIT) {
        return Err("through a slit");
    }
    if contact.distance(feet) < 0.01 {
        return Ok(());
    }
    let start = arc
        .position_at((t - 0.01 / arc.velocity_at(t).length()).max(0.0))
        .as_dvec3();
    let detour_height = start.y.max(feet.y + 0.01);
    // A landing exactly in the plane of a kerb is on the side that the arc came from.
    let feet = feet + landing.contact.normal.as_dvec3().with_y(0.0) * 1e-5;
    let path = [
        start,
        start.with_y(detour_height),
        feet.with_y(detour_height),
        feet + DVec3::Y * 0.002,
    ];
    if !path
        .array_windows()
        .all(|[from, to]| brute_force::is_clear(&close, *from, *to))
    {
        return Err("without a clear path");
    }
    // A detour may back out of a crack that the arc ended in.
    let begins_in_crack = || arc_passes_slit(triangles, arc, t, POSSIBLE_SLIT);
    let passes_slit = |[from, to]: &[DVec3; 2]| {
        slits::passes_through_slit(
            &close,
            |fraction| from.lerp(*to, fraction),
            1.0,
            from.distance(*to),
            DEFINITE_SLIT,
        )
    };
    if path.array_windows().any(passes_slit) && !begins_in_crack() {
        return Err("by a detour through a slit");
    }
    Ok(())
}

/// Whether the arc hits level ground in range, with nothing within half a metre, and passes through
/// nothing like a slit.
pub fn hits_open_ground(triangles: &[Triangle], verdict: &Verdict) -> bool {
    let Some(hit) = verdict.hit else { return false };
    if hit.normal.y < 0.9999 || (hit.point - verdict.arc.origin).xz().length() > 15.0 {
        return false;
    }
    let point = hit.point.as_dvec3();
    let close = brute_force::overlapping_box(triangles, point, DVec3::new(0.5, 2.1, 0.5));
    let is_ground = |radius: f64| {
        brute_force::horizontal_directions(12).all(|direction| {
            brute_force::ground_height(&close, point + direction * radius, 0.01).is_some()
        })
    };
    brute_force::overlapping_box(
        &close,
        point + DVec3::Y * 1.015,
        DVec3::new(0.5, 0.995, 0.5),
    )
    .is_empty()
        && [0.06, 0.12, 0.3, 0.5].into_iter().all(is_ground)
        && !arc_passes_slit(triangles, &verdict.arc, hit.t, POSSIBLE_SLIT)
}

/// Whether the arc hits an upright wall in range, under 2 m above level ground that has clearance
/// for the body 0.4 m out from the wall. That is a landing which assist must find, by its rule:
/// within 0.5 m, and down 2 m to a wall's foot. Each test has a margin, so that no borderline case
/// counts.
pub fn hits_wall_over_open_ground(triangles: &[Triangle], verdict: &Verdict) -> bool {
    let Some(hit) = verdict.hit else { return false };
    if hit.normal.y.abs() > 0.01 || (hit.point - verdict.arc.origin).xz().length() > 14.5 {
        return false;
    }
    let [point, normal] = [hit.point, hit.normal.with_y(0.0)].map(|it| it.as_dvec3());
    let beside = point + normal * 0.4;
    let close = brute_force::overlapping_box(triangles, beside, DVec3::new(0.5, 2.5, 0.5));
    let first_under = |from: DVec3| {
        brute_force::first_hit(&close, from, DVec3::NEG_Y, 0.0, 1.9).map(|(point, _)| point)
    };
    let Some(feet) = first_under(beside) else {
        return false;
    };
    let is_level = |radius: f64| {
        brute_force::horizontal_directions(12).all(|direction| {
            first_under(feet + direction * radius + DVec3::Y * 0.4)
                .is_some_and(|ground| (ground.y - feet.y).abs() < 0.005)
        })
    };
    // The column reaches over the head, and over any ledge that assist would look at first.
    let mut column = (7..=44).map(|step| feet + DVec3::Y * 0.05 * f64::from(step));
    point.y - feet.y > 0.05
        && [0.0, 0.06, 0.12, 0.2].into_iter().all(is_level)
        && column.all(|centre| brute_force::is_sphere_clear(&close, centre, 0.33))
        && brute_force::is_clear(&close, point + normal * 0.001, beside)
        && !arc_passes_slit(triangles, &verdict.arc, hit.t, POSSIBLE_SLIT)
}
