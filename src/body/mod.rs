//! The character capsule: the one body that decides where a player may land, walk and start. Its
//! filters say what is solid and what is ground.

mod contact;
pub mod depenetration;
pub mod footing;
mod gap_probe;
pub mod headroom;
pub mod holes;
mod motion;
pub mod simulated_walk;
mod slab;
pub mod stairs;
mod stride;
mod surroundings;
mod walker;

use glam::Vec3;

use crate::math::rounding_error;
use crate::settings::{BodySettings, DoorMode, FOREHEAD_HEIGHT, LevelSettings, Passage};
use crate::world::{AttachedPoint, Capsule, Cutouts, Filter, Hit, LayerMask, NavMeshes, World};
pub use contact::{Contact, ContactDetector, Phase};
pub use gap_probe::GapProbe;
pub use motion::{VelocityFollower, along_slope};
pub use slab::Slab;
use stairs::FlightWaiver;
pub use surroundings::Surroundings;
pub use walker::Walker;

/// The gap kept from walls, so that rounding never turns resting into touching.
const SKIN_WIDTH: f32 = 0.002;
/// The slope limit's tolerance, in degrees. A ramp that is modelled at exactly the limit must not
/// fail by rounding.
const SLOPE_TOLERANCE_DEGREES: f32 = 0.02;
/// The cap on the slope limit's normal y. A horizontal floor must not fail by rounding when no
/// slope at all is allowed.
const MAX_SLOPE_LIMIT_COS: f32 = 1.0 - 1e-6;
/// Eyes within this of a height are at it.
pub const EYE_HEIGHT_TOLERANCE: f32 = 1e-4;
/// Ground surfaces that are closer together than these metres and rounding errors are one storey.
const MIN_STOREY_GAP: f32 = 0.01;
const STOREY_GAP_ROUNDING_ERRORS: f32 = 5.0;
/// This limit ends the search in a column that holds a stack of thousands of sheets.
const MAX_STOREYS: usize = 256;
/// A cast that must pass everything ends this far outside the world.
pub const BOUNDS_MARGIN: f32 = 1.0;
/// The floor of a sky dome is real ground if it is this near to the bottom of everything else.
const DOME_FLOOR_TOLERANCE: f32 = 2.0;

/// An upright capsule from `step` to `height` above the feet, in a world.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub world: &'a World,
    pub radius: f32,
    pub height: f32,
    pub step: f32,
    /// How low the body's top comes down with the player's eyes. `None` if it does not duck.
    min_height: Option<f32>,
    /// The filter for what stops the body, the head and the hand.
    pub solid: Filter,
    /// The filter for what can be stood on.
    pub ground: Filter,
}

impl<'a> Body<'a> {
    pub fn new(world: &'a World, size: &BodySettings, level: &LevelSettings) -> Self {
        let layers = match level.doors {
            DoorMode::Open => !LayerMask::DOORS,
            DoorMode::Solid => LayerMask::ALL,
        };
        let cutouts = if level.cutout == Passage::Pass {
            Cutouts::Ignored
        } else {
            Cutouts::Solid
        };
        let on_layers = Filter {
            foliage: level.cutout != Passage::Auto,
            ..Filter::from_layers(layers)
        };
        let max_slope = (size.max_slope_degrees + SLOPE_TOLERANCE_DEGREES).to_radians();
        let min_normal_y = max_slope.cos().min(MAX_SLOPE_LIMIT_COS);
        Self {
            world,
            radius: size.radius,
            height: size.height,
            step: size.step,
            min_height: size.duck.then_some(size.min_height()),
            solid: Filter {
                cutouts,
                nav_meshes: NavMeshes::Ignored,
                ..on_layers
            },
            ground: Filter {
                min_normal_y,
                nav_meshes: NavMeshes::Ground {
                    step: size.step,
                    min_normal_y,
                },
                ..on_layers
            },
        }
    }

    pub fn passes_doors(&self) -> bool {
        !self.solid.layers.intersects(LayerMask::DOORS)
    }

    pub fn with_height(self, height: f32) -> Self {
        Self { height, ..self }
    }

    /// The same body, ignoring all that can move.
    pub fn static_only(mut self) -> Self {
        self.solid.moving = false;
        self.ground.moving = false;
        self
    }

    /// Attaches feet to the ground under them, so that they ride a moving platform.
    pub fn attach_to_ground(&self, feet: Vec3) -> AttachedPoint {
        if self.world.motions().is_empty() {
            return AttachedPoint::fixed(feet);
        }
        match footing::find_support(
            self,
            feet,
            footing::GROUND_PROBE_RANGE,
            footing::GROUND_PROBE_RANGE,
        ) {
            Some(ground) => self.world.attach(feet, ground.node),
            None => AttachedPoint::fixed(feet),
        }
    }

    /// Updates an attached point, and detaches it once its ground has taken it where no rider could
    /// have gone: through a wall, or under the floor.
    pub fn update_attachment(&self, attached: &mut AttachedPoint) {
        let feet = self.world.attached_position(*attached);
        if feet == attached.last_position {
            return;
        }
        let mut static_body = self.static_only();
        if !static_body.fits(attached.last_position) {
            static_body = static_body.fully_ducked();
        }
        let [from, to] = [attached.last_position, feet].map(|feet| static_body.capsule(feet).base);
        if static_body.fits(feet)
            && static_body.is_clear(from, to)
            && static_body.ground_above(feet).is_none()
        {
            attached.last_position = feet;
        } else {
            *attached = AttachedPoint::fixed(attached.last_position);
        }
    }

    /// The same body, ducked as low as it goes.
    pub fn fully_ducked(self) -> Self {
        self.with_height(self.min_height.unwrap_or(self.height))
    }

    /// The body of a player whose eyes are this high over their feet.
    pub fn for_eye_height(self, eye_height: f32) -> Self {
        if eye_height >= self.eye_height() - EYE_HEIGHT_TOLERANCE {
            return self;
        }
        self.with_height((eye_height + FOREHEAD_HEIGHT).max(self.fully_ducked().height))
    }

    /// The height of the highest eyes that are within the body.
    pub fn eye_height(&self) -> f32 {
        self.height - FOREHEAD_HEIGHT
    }

    pub fn capsule(&self, feet: Vec3) -> Capsule {
        Capsule {
            base: feet + Vec3::Y * (self.step + self.radius),
            length: (self.height - self.step - 2.0 * self.radius).max(0.0),
            radius: self.radius,
        }
    }

    /// The point of the body's axis that is nearest to the height of `head`.
    pub fn axis_point(&self, feet: Vec3, head: Vec3) -> Vec3 {
        let Capsule { base, length, .. } = self.capsule(feet);
        base.with_y(head.y.clamp(base.y, base.y + length))
    }

    pub fn fits(&self, feet: Vec3) -> bool {
        self.obstacle_at(feet, None).is_none()
    }

    /// A triangle that keeps the body from standing at `feet`. The `suspect` is tried first, which
    /// saves a query if it is one.
    pub fn obstacle_at(&self, feet: Vec3, suspect: Option<[Vec3; 3]>) -> Option<[Vec3; 3]> {
        let (capsule, waiver) = (self.capsule(feet), FlightWaiver::at(self, feet));
        let is_waived = |corners| waiver.waives(corners);
        suspect
            .filter(|&corners| capsule.overlaps_triangle(corners) && !is_waived(corners))
            .or_else(|| {
                self.world
                    .find_overlap_except(capsule, self.solid, is_waived)
            })
    }

    /// The first solid hit on the straight line between two points.
    pub fn obstacle_between(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        self.world.cast_segment(from, to, self.solid)
    }

    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        from == to || self.obstacle_between(from, to).is_none()
    }

    /// The distance from a point to the nearest solid thing, or `max_distance` if there is none
    /// nearer.
    pub fn clearance(&self, point: Vec3, max_distance: f32) -> f32 {
        self.world
            .deepest_penetration(Capsule::sphere(point, max_distance), self.solid)
            .map_or(max_distance, |nearest| nearest.distance)
    }

    pub fn is_ground(&self, normal: Vec3) -> bool {
        normal.y >= self.ground.min_normal_y
    }

    /// Whether what was hit is marked `noteleport`.
    pub fn is_no_teleport(&self, hit: &Hit) -> bool {
        self.world.is_no_teleport(hit)
    }

    /// Whether what was hit is a sky dome or box.
    pub fn is_backdrop(&self, hit: &Hit) -> bool {
        self.world.collider(hit).backdrop
    }

    /// Whether ground is only the top or the far bottom of a sky dome.
    pub fn is_sky_surface(&self, ground: &Hit) -> bool {
        self.is_backdrop(ground)
            && (ground.point.y - self.world.bounds_without_sky.min.y).abs() > DOME_FLOOR_TOLERANCE
    }

    /// The height of the lowest solid thing.
    pub fn world_bottom(&self) -> f32 {
        self.world.bounds.min.y
    }

    /// How far down from `point` a cast must go to pass everything.
    pub fn depth_to_bottom(&self, point: Vec3) -> f32 {
        (point.y - self.world_bottom()).max(0.0) + BOUNDS_MARGIN
    }

    /// Casts a ray down for ground, from `above` over `point` to `below` under it.
    pub fn ground_at(&self, point: Vec3, above: f32, below: f32) -> Option<Hit> {
        self.world.cast_segment(
            point + Vec3::Y * above,
            point - Vec3::Y * below,
            self.ground,
        )
    }

    /// Other ground that lies within a step straight over these feet, as a floor slab does over the
    /// lawn that it is laid on. The capsule floats too high to notice it.
    pub fn ground_above(&self, feet: Vec3) -> Option<Hit> {
        let gap =
            MIN_STOREY_GAP + STOREY_GAP_ROUNDING_ERRORS * rounding_error(Vec3::Y * feet.y, 0.0);
        if self.step <= gap {
            return None;
        }
        self.ground_at(feet, self.step, -gap)
    }

    /// The topmost of the ground surfaces that cover one another here, if any covers these feet.
    pub fn top_ground_above(&self, feet: Vec3) -> Option<Hit> {
        std::iter::successors(self.ground_above(feet), |cover| {
            self.ground_above(cover.point)
        })
        .take(MAX_STOREYS)
        .last()
    }

    /// Every ground surface under `top`, from the highest down.
    pub fn storeys(&self, top: Vec3) -> impl Iterator<Item = Hit> {
        let first_under = |point: Vec3| self.ground_at(point, 0.0, self.depth_to_bottom(point));
        let next = move |hit: &Hit| {
            let gap = MIN_STOREY_GAP
                + STOREY_GAP_ROUNDING_ERRORS * rounding_error(Vec3::Y * hit.point.y, 0.0);
            first_under(hit.point - Vec3::Y * gap)
        };
        std::iter::successors(first_under(top), next).take(MAX_STOREYS)
    }
}
