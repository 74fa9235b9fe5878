//! Where the player starts: the marked place if it is good, else one near it, else open ground in the main part.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::body::Body;
use super::judge::Judge;
use crate::level::{NamedPlace, Place};
use crate::math::{flat, forward, plan_distance, raised, yaw_of};
use crate::world::{Filter, Hit};

/// Odd, so that the middle of the level is one of the columns.
const GRID: usize = 25;
const SIGHT: f32 = 30.0;

/// What eight level rays and one upward ray from a place meet.
pub(crate) struct Surroundings {
    around: [Option<Hit>; 8],
    above: Option<Hit>,
    /// What is above is a sky dome, whose faces may point either way.
    under_sky: bool,
}

impl Surroundings {
    /// Inside a solid object, nothing escapes and the backs of its faces show. `inverted` is for inside-out levels.
    pub fn is_buried(&self, inverted: bool) -> bool {
        let backs = self.around.iter().flatten().filter(|hit| hit.from_behind != inverted).count();
        !self.under_sky && self.above.is_some() && self.around.iter().all(Option::is_some) && backs >= 3
    }

    /// One low node that is not the floor closes the place in on all sides, whichever way it is wound.
    fn is_boxed_in(&self, floor: &Hit) -> bool {
        let lid = self.above.filter(|lid| lid.node != floor.node && lid.point.y - floor.point.y < 12.0);
        lid.is_some_and(|lid| self.around.iter().all(|wall| wall.is_some_and(|wall| wall.node == lid.node)))
    }
}

struct Candidate {
    feet: Vec3,
    /// How much this looks like the main ground.
    weight: f32,
    clearance: f32,
}

impl Body<'_> {
    pub fn surroundings(&self, feet: Vec3) -> Surroundings {
        let (waist, far) = (feet + Vec3::Y * (self.step + self.radius), self.world.bounds.size().length() + 1.0);
        let look = |direction: Vec3| self.world.cast_segment(waist, waist + direction * far, self.solid);
        let around = std::array::from_fn(|i| look(forward(i as f32 * std::f32::consts::FRAC_PI_4)));
        let above = look(Vec3::Y);
        Surroundings { around, above, under_sky: above.is_some_and(|hit| self.world.collider(&hit).backdrop) }
    }

    /// Authors leave markers a little over the floor, or a little in it.
    pub fn ground_under_marker(&self, marker: Vec3, below: f32) -> Option<Hit> {
        let direct = self.ground_at(marker, self.step, below);
        // On a grating the marker may be over a gap.
        let nearby =
            [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].into_iter().flat_map(|way| [way * 0.013, way * 0.026]);
        let bar = nearby.filter_map(|offset| self.ground_at(marker + raised(offset, 0.0), self.step, below));
        let bar = bar.filter(|bar| direct.is_none_or(|direct| bar.point.y > direct.point.y + 0.08));
        let bridging = bar
            .map(|bar| Hit { point: marker.with_y(bar.point.y), ..bar })
            .find(|g| self.has_footing(g.point, g.normal));
        bridging.or(direct)
    }

    /// Whether a solid object has closed round feet that stand on the ground.
    pub fn is_buried_at(&self, feet: Vec3) -> bool {
        // Without a floor of its own under it, a closed mesh seen from inside may well be a room.
        self.is_on_front_face(feet) && self.surroundings(feet).is_buried(false)
    }

    /// A box's bottom often coincides with the floor that it stands on, so one hit can't tell.
    pub fn is_on_front_face(&self, feet: Vec3) -> bool {
        let fronts = Filter { backs: false, ..self.ground };
        self.world.cast_segment(feet + Vec3::Y * 0.05, feet - Vec3::Y * 0.1, fronts).is_some()
    }

    pub fn is_good_start(&self, ground: &Hit) -> bool {
        self.can_stand(ground) && !self.is_buried_at(ground.point)
    }

    /// The good place that is nearest to `wanted`, up to about 8 m away.
    pub fn good_place_near(&self, wanted: Vec3) -> Option<Vec3> {
        let mut best: Option<Vec3> = None;
        for radius in (0..=40).map(|ring| ring as f32 * 0.2) {
            if best.is_some_and(|best| best.distance(wanted) <= radius) {
                break;
            }
            let count = (radius * 24.0).clamp(1.0, 48.0) as usize;
            for i in 0..count {
                let column = wanted + forward(i as f32 / count as f32 * std::f32::consts::TAU) * radius;
                for ground in self.storeys(column + Vec3::Y * 4.0).take(8) {
                    let distance = ground.point.distance(wanted);
                    if distance < best.map_or(9.0, |best| best.distance(wanted)) && self.is_good_start(&ground) {
                        best = Some(ground.point);
                    }
                }
            }
        }
        best
    }

    /// The places to stand in one column, from the lowest up.
    fn candidates(&self, column: Vec3) -> Vec<Candidate> {
        let mut storeys: Vec<Hit> = self.storeys(column.with_y(self.world.bounds.max.y + 1.0)).collect();
        storeys.retain(|ground| self.may_have_footing(ground.point, ground.normal) && self.can_stand(ground));
        let mut is_roof = false;
        let weigh = |ground: &Hit| {
            let seen = self.surroundings(ground.point);
            let distances =
                seen.around.map(|hit| hit.map_or(f32::INFINITY, |hit| plan_distance(hit.point, ground.point)));
            let company = distances.iter().filter(|&&distance| distance < SIGHT).count() as f32 / 8.0;
            let (buried, on_back_face) =
                (seen.is_buried(false), ground.from_behind && !self.is_on_front_face(ground.point));
            let under_a_surface = !seen.under_sky && seen.above.is_some_and(|hit| hit.from_behind);
            let on_the_sky = self.world.collider(ground).backdrop && (ground.point.y - self.world.base).abs() > 2.0;
            let doubts = [
                (buried, 1e-6),
                (on_the_sky, 1e-3),
                (seen.is_boxed_in(ground), 0.01),
                (on_back_face, 0.05),
                (under_a_surface, 0.2),
                (is_roof, 0.05),
            ];
            is_roof |= !on_back_face && !on_the_sky && (buried || !under_a_surface || company > 0.5);
            let weight = doubts.iter().filter(|doubt| doubt.0).map(|doubt| doubt.1).product::<f32>() * (0.3 + company);
            let clearance = distances.into_iter().fold(2.0, f32::min);
            Candidate { feet: ground.point, weight, clearance: clearance - 4.0 * (1.0 - ground.normal.y) }
        };
        storeys.iter().rev().map(weigh).collect()
    }

    fn main_ground(&self) -> Option<Vec3> {
        let world = self.world;
        let in_grid = |bounds: crate::math::Bounds| -> Vec<Vec3> {
            let cell = |i: usize| (Vec3::new((i % GRID) as f32, 0.0, (i / GRID) as f32) + 0.5) / GRID as f32 - 0.5;
            (0..GRID * GRID).map(|i| bounds.centre() + cell(i) * bounds.size()).collect()
        };
        let mut found: Vec<Candidate> = Vec::new();
        for columns in [in_grid(world.core), in_grid(world.bounds), world.level_spots.clone()] {
            found.par_extend(columns.into_par_iter().flat_map_iter(|column| self.candidates(column)));
            if found.iter().any(|candidate| candidate.weight > 0.02) {
                break;
            }
        }
        // The main ground is the band of heights, 2 m thick, with the most weight in it.
        found.sort_by(|a, b| a.feet.y.total_cmp(&b.feet.y));
        let band = |from: usize| &found[from..found.partition_point(|c| c.feet.y <= found[from].feet.y + 2.0)];
        let weight = |band: &[Candidate]| band.iter().map(|candidate| candidate.weight).sum::<f32>();
        let band = (0..found.len()).rev().map(band).max_by(|a, b| weight(a).total_cmp(&weight(b)))?;
        let middle = band.iter().map(|candidate| candidate.feet * candidate.weight).sum::<Vec3>() / weight(band);
        let surest = band.iter().map(|candidate| candidate.weight).fold(0.0, f32::max);
        let width = flat(world.core.size()).length().max(1.0);
        let score = |c: &Candidate| {
            c.clearance - 4.0 * plan_distance(c.feet, middle) / width - 2.0 * (c.feet.y - middle.y).abs()
        };
        let likely = band.iter().filter(|candidate| candidate.weight > 0.22 * surest);
        likely.max_by(|a, b| score(a).total_cmp(&score(b))).map(|candidate| candidate.feet)
    }

    /// The direction with the most to see: neither a wall in the face, nor the empty horizon.
    fn facing_into_level(&self, feet: Vec3) -> f32 {
        let eye = feet + Vec3::Y * (self.height - 0.1);
        let inward = flat(self.world.core.centre() - feet).clamp_length_max(5.0) / 5.0;
        let interest = |yaw: f32| {
            let ray = |(turn, pitch): (f32, f32)| {
                let hit = self.world.cast_segment(
                    eye,
                    eye + (forward(yaw + turn) + Vec3::Y * pitch) * 6.0 * SIGHT,
                    self.solid,
                );
                let hit = hit.filter(|hit| !self.world.collider(hit).backdrop && hit.point.y > feet.y + 0.1);
                hit.map_or(0.15, |hit| (hit.point.distance(eye) / 8.0).min(1.5) - 0.2)
            };
            let fan = [-0.5, -0.25, 0.0, 0.0, 0.25, 0.5].into_iter().flat_map(|turn| [(turn, 0.0), (turn, -0.12)]);
            fan.map(ray).sum::<f32>() / 12.0 + 0.3 * forward(yaw).dot(inward)
        };
        let yaws = (0..24).rev().map(|i| yaw_of(forward((15 * i) as f32 * std::f32::consts::PI / 180.0)));
        yaws.map(|yaw| (yaw, interest(yaw))).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |best| best.0)
    }
}

impl Judge {
    /// Where a player starts: at `wanted` if it is given, else at the level's spawn, else on open ground. A start
    /// where the body can't stand moves to a good place nearby. `None` if there is nowhere to stand.
    pub fn start(&self, wanted: Option<Place>) -> Option<Place> {
        self.start_noting(wanted, &mut Vec::new())
    }

    /// Warnings about anchors and layers that can't do what they were meant to.
    pub(crate) fn complaints(&self) -> Vec<String> {
        let anchors = self.anchors.iter().filter(|anchor| anchor.ground.is_none()).map(|anchor| {
            format!(
                "anchor `{}` is not where the body can stand, so nothing snaps to it; move it to open ground",
                anchor.named.name
            )
        });
        let layers = self.settings.arc.ignore_layers.iter().filter(|name| self.world().layer(name).is_none());
        anchors.chain(layers.map(|name| format!("arc.ignore_layers: the level has no layer `{name}`"))).collect()
    }

    pub(crate) fn start_noting(&self, wanted: Option<Place>, warnings: &mut Vec<String>) -> Option<Place> {
        let (body, world) = (self.body(), self.world());
        if world.bounds.is_empty() {
            return None;
        }
        let wanted = wanted.map(|place| NamedPlace { name: "--spawn".into(), place });
        for NamedPlace { name, place } in wanted.iter().chain(&world.spawn).filter(|named| named.place.feet.is_finite())
        {
            let ground = body.ground_under_marker(place.feet, (place.feet.y - world.bounds.min.y).max(0.0) + 1.0);
            // Ground that can only be walked to is a fine start when somebody asked for it.
            let usable =
                |g: &Hit| body.fits(g.point) && body.has_footing(g.point, g.normal) && !body.is_buried_at(g.point);
            if let Some(ground) = ground.filter(usable) {
                return Some(Place { feet: ground.point, ..*place });
            }
            let near = body.good_place_near(place.feet);
            let instead = if near.is_some() { "the nearest good place" } else { "other ground" };
            warnings.push(format!(
                "spawn `{name}` is not where the body can stand, so {instead} is used; move it to open ground"
            ));
            if let Some(feet) = near {
                return Some(Place { feet, ..*place });
            }
        }
        body.main_ground().map(|feet| Place::new(feet, body.facing_into_level(feet)))
    }
}
