//! The loose things in rapier, stepped at a fixed rate while any is awake.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rapier3d::prelude::{PhysicsWorld, Pose, RigidBody, RigidBodyHandle};

use super::blueprint::Blueprint;
use super::impact::{Impact, ImpactDetector};
use super::internal_edges::FixInternalEdges;
use super::probe::{STILL, first_crossing};
use super::scenery::{Scenery, Source};
use crate::math::Bounds;
use crate::world::{Filter, LayerMask, LooseColliders};

/// The seconds of one step.
pub const STEP: f32 = 1.0 / 90.0;
pub const MAX_SPEED: f32 = 50.0;
/// The scenery is copied this far round where a thing can get to in a step.
const SCENERY_MARGIN: f32 = 0.1;
/// A thing that is this far under the level has left it.
const KILL_PLANE_DEPTH: f32 = 5.0;
/// No throw goes higher than these metres.
const MAX_FLIGHT: f32 = 130.0;
/// A thing that has crept less than these metres has not moved.
const MIN_MOVE: f32 = 0.01;
/// Nor has one whose ends have swung by less than these.
const MIN_SWING: f32 = 0.05;
/// Things that have not moved for these seconds are put to sleep. rapier's own test is of speed, which
/// a pencil that rocks by a hair never passes.
const MAX_LINGER_SECONDS: f32 = 1.5;
/// A core keeps these metres from the level's surface, so that it can't creep through by rounding.
const CORE_CLEARANCE: f32 = 5e-4;
const PUSH_BACK: f32 = 0.002;

pub struct Thing {
    pub blueprint: Arc<Blueprint>,
    pub body: RigidBodyHandle,
    /// Its colliders in the player's world, once it has entered that.
    pub colliders: Option<LooseColliders>,
    /// Its pose before the last step.
    pub previous: Pose,
    /// Where it is drawn, and its AABB there.
    pub world_from_rest: Affine3A,
    pub bounds: Bounds,
    pub is_awake: bool,
    /// Whether it began asleep, and nothing has come near. Its body is disabled until then, since rapier
    /// wakes a new body as soon as it finds its contacts.
    pub is_dormant: bool,
    /// Whether the player's world has yet to learn where it is.
    pub has_moved: bool,
    pub is_ghost: bool,
    /// Whether it has been in a hand, and has not been clear of the player's body since.
    pub is_leaving_hand: bool,
    /// Where it last came to rest. `None` if its next rest is news wherever that is.
    pub rested_at: Option<Vec3>,
    /// A box round it, in which the solver is known to have the scenery.
    covered: Bounds,
    /// A pose that it has stayed close to, and for how many seconds.
    lingering: (Pose, f32),
    impacts: ImpactDetector,
    /// Whether it has left the level and been put back, and has neither rested nor been held since. Its
    /// impacts don't count, since one that starts on a slope goes round like this for ever.
    is_returning: bool,
}

impl Thing {
    fn wake(&mut self, physics: &mut PhysicsWorld) {
        self.is_awake = true;
        if std::mem::take(&mut self.is_dormant) {
            physics.bodies[self.body].set_enabled(true);
        }
        self.lingering.1 = 0.0;
        physics.wake_up(self.body, true);
    }

    /// Whether it has left the level, or would never come back to it.
    fn is_lost(&self, level: Bounds, body: &RigidBody) -> bool {
        let (position, world) = (body.translation(), level.union(self.blueprint.rest_bounds));
        let margin = if self.blueprint.body.gravity_scale > 0.0 {
            MAX_FLIGHT
        } else {
            KILL_PLANE_DEPTH
        };
        !world.grown(margin).contains(position) || position.y < world.min.y - KILL_PLANE_DEPTH
    }

    fn note_pose(&mut self, pose: &Pose) {
        let (anchor, seconds) = self.lingering;
        let turn = anchor.rotation.angle_between(pose.rotation) * self.blueprint.radius();
        let has_stayed =
            anchor.translation.distance(pose.translation) < MIN_MOVE && turn < MIN_SWING;
        self.lingering = if has_stayed {
            (anchor, seconds + STEP)
        } else {
            (*pose, 0.0)
        };
    }

    pub fn show_at(&mut self, pose: &Pose) {
        self.world_from_rest = self.blueprint.world_from_rest(pose);
        self.bounds = self
            .blueprint
            .rest_bounds
            .transformed(&self.world_from_rest);
        self.has_moved = true;
    }
}

/// What has happened to a thing in a step.
pub enum Outcome {
    Impact(Impact),
    /// It has come to rest somewhere new.
    Rest,
}

pub struct Solver {
    pub physics: PhysicsWorld,
    pub things: Vec<Thing>,
    pub scenery: Scenery,
}

impl Solver {
    pub fn new(source: Source) -> Self {
        let mut physics = PhysicsWorld::new();
        let parameters = &mut physics.integration_parameters;
        parameters.dt = STEP;
        parameters.normalized_max_linear_velocity = MAX_SPEED;
        // Things are seen from a hand's length away, and rapier's defaults are for crates. With them a
        // stack sags by centimetres, and a contact is kept while a cup moves by its own width.
        parameters.normalized_allowed_linear_error = 0.001;
        parameters.contact_softness = parameters.static_contact_softness;
        parameters.contact_recycling = false;
        Self {
            scenery: Scenery::new(&mut physics, source),
            physics,
            things: Vec::new(),
        }
    }

    /// Adds a thing at its place.
    pub fn add(&mut self, source: Source, blueprint: Arc<Blueprint>) {
        let Self {
            physics, scenery, ..
        } = self;
        let covered = scenery.cover(physics, source, blueprint.rest_bounds.grown(SCENERY_MARGIN));
        for &member in &blueprint.members {
            scenery.remove_node(physics, member);
        }
        let body = physics.insert_body(blueprint.body.clone());
        for collider in &blueprint.colliders {
            physics.insert_collider(collider.clone(), Some(body));
        }
        physics.bodies[body].recompute_mass_properties_from_colliders(&physics.colliders);
        physics.bodies[body].set_enabled(!blueprint.starts_asleep);
        self.things.push(Thing {
            body,
            colliders: None,
            previous: blueprint.rest_pose(),
            world_from_rest: Affine3A::IDENTITY,
            bounds: blueprint.rest_bounds,
            is_awake: !blueprint.starts_asleep,
            is_dormant: blueprint.starts_asleep,
            has_moved: true,
            is_ghost: false,
            is_leaving_hand: false,
            rested_at: blueprint
                .starts_asleep
                .then_some(blueprint.rest_bounds.centre()),
            covered,
            lingering: (blueprint.rest_pose(), 0.0),
            impacts: ImpactDetector::default(),
            is_returning: false,
            blueprint,
        });
    }

    pub fn body(&self, thing: usize) -> &RigidBody {
        &self.physics.bodies[self.things[thing].body]
    }

    /// A thing's body, which this wakes.
    pub fn wake(&mut self, thing: usize) -> &mut RigidBody {
        let thing = &mut self.things[thing];
        thing.wake(&mut self.physics);
        &mut self.physics.bodies[thing.body]
    }

    /// Puts a thing somewhere at once.
    pub fn warp(&mut self, thing: usize, pose: Pose) {
        let body = self.wake(thing);
        body.set_position(pose, true);
        body.set_linvel(Vec3::ZERO, true);
        body.set_angvel(Vec3::ZERO, true);
        self.things[thing].previous = pose;
        self.things[thing].show_at(&pose);
    }

    pub fn is_touching(&self, thing: usize) -> bool {
        is_touching(&self.physics, self.things[thing].body)
    }

    pub fn is_idle(&self) -> bool {
        !self.things.iter().any(|thing| thing.is_awake)
    }

    /// Copies the scenery anew, after nodes have been hidden or shown.
    pub fn reset_scenery(&mut self, source: Source) {
        self.scenery.remove_all(&mut self.physics);
        self.scenery = Scenery::new(&mut self.physics, source);
        for thing in 0..self.things.len() {
            self.things[thing].covered = Bounds::EMPTY;
            if !self.things[thing].is_dormant {
                self.wake(thing);
            }
        }
    }

    /// Wakes the dormant things that an awake one is about to touch, and those that they touch.
    fn rouse_neighbours(&mut self) {
        let Self {
            physics, things, ..
        } = self;
        if !things.iter().any(|thing| thing.is_dormant) {
            return;
        }
        let mut awake = Vec::from_iter((0..things.len()).filter(|&it| things[it].is_awake));
        while let Some(index) = awake.pop() {
            let (thing, body) = (&things[index], &physics.bodies[things[index].body]);
            let now = thing
                .blueprint
                .rest_bounds
                .transformed(&thing.blueprint.world_from_rest(body.position()));
            let swept = now.union(Bounds::around(
                now.centre() + body.linvel() * STEP,
                now.size() / 2.0,
            ));
            for (other, thing) in things.iter_mut().enumerate() {
                if thing.is_dormant && swept.grown(MIN_MOVE).overlaps(thing.bounds) {
                    thing.wake(physics);
                    awake.push(other);
                }
            }
        }
    }

    /// Takes this frame's poses of the movers, and wakes what they touch.
    pub fn follow_movers(&mut self, source: Source) {
        let Self {
            physics,
            things,
            scenery,
        } = self;
        scenery.follow_movers(source.world, |bounds| {
            let near = bounds.grown(SCENERY_MARGIN);
            for thing in things.iter_mut().filter(|it| near.overlaps(it.bounds)) {
                thing.wake(physics);
            }
        });
    }

    /// Makes one step, and reports what has happened to each thing.
    pub fn step(&mut self, source: Source, mut report: impl FnMut(&Thing, Outcome)) {
        self.rouse_neighbours();
        let Self {
            physics,
            things,
            scenery,
        } = self;
        for thing in things.iter_mut().filter(|thing| thing.is_awake) {
            let body = &physics.bodies[thing.body];
            thing.previous = *body.position();
            thing.impacts.begin_step(body.linvel());
            let reach = thing.blueprint.radius()
                + body.linvel().length().min(MAX_SPEED) * STEP
                + SCENERY_MARGIN;
            let region = Bounds::around(thing.previous.translation, Vec3::splat(reach));
            if !thing.covered.encloses(region) {
                thing.covered = scenery.cover(physics, source, region);
            }
            scenery.cover_movers(physics, source, region);
        }
        physics.step_with_events(&FixInternalEdges, &());
        let have_settled = things
            .iter()
            .all(|it| !it.is_awake || it.lingering.1 > MAX_LINGER_SECONDS);
        for thing in things {
            let body = &mut physics.bodies[thing.body];
            if thing.is_dormant || body.is_sleeping() && !thing.is_awake {
                continue;
            }
            let was_stopped = keep_out_of_walls(source, thing, body);
            if let Some(speed) = thing.impacts.end_step(body.linvel())
                && !thing.is_returning
                && (was_stopped || is_touching(physics, thing.body))
            {
                let impact = Impact {
                    at: physics.bodies[thing.body].translation(),
                    speed,
                    size: thing.blueprint.rest_bounds.size().max_element(),
                };
                report(thing, Outcome::Impact(impact));
            }
            let body = &mut physics.bodies[thing.body];
            let (position, rest) = (body.position().translation, thing.blueprint.rest_pose());
            if thing.is_lost(source.world.bounds_without_sky, body) {
                body.set_position(rest, true);
                body.set_vels(Default::default(), true);
                body.set_enabled(true);
                thing.previous = rest;
                thing.is_returning = true;
            }
            if !thing.is_awake {
                thing.lingering.1 = 0.0;
            } else if have_settled {
                body.sleep();
            }
            thing.note_pose(body.position());
            thing.is_awake = !body.is_sleeping();
            thing.is_returning &= thing.is_awake && !thing.is_leaving_hand;
            if !thing.is_awake {
                thing.previous = *body.position();
                thing.show_at(body.position());
                if thing
                    .rested_at
                    .is_none_or(|it| it.distance(position) > MIN_MOVE)
                {
                    thing.rested_at = Some(position);
                    report(thing, Outcome::Rest);
                }
            }
        }
    }
}

fn is_touching(physics: &PhysicsWorld, body: RigidBodyHandle) -> bool {
    let colliders = physics.bodies[body].colliders().iter();
    colliders
        .flat_map(|&it| physics.contact_pairs_with(it))
        .any(|it| it.has_any_active_contact())
}

/// Takes back a step in which a thing's core has crossed the level's surface. rapier's own continuous
/// collision detection does not cover what is squeezed through, or hit hard where no scenery was yet.
/// Returns whether it did.
fn keep_out_of_walls(source: Source, thing: &Thing, body: &mut RigidBody) -> bool {
    let [from, to] =
        [&thing.previous, body.position()].map(|pose| pose.transform_point(thing.blueprint.core));
    let path = [from, to + (to - from).normalize_or_zero() * CORE_CLEARANCE];
    let walls = Filter {
        layers: LayerMask::NOT_DOORS,
        ..STILL
    };
    if let Some(wall) = first_crossing(source.world, walls, path, |node| source.is_in_place(node))
        && wall.normal.dot(from - wall.point) > 0.0
    {
        // A thin thing that is half way through gets no contact that would bring it back.
        body.set_position(
            thing.previous.append_translation(wall.normal * PUSH_BACK),
            true,
        );
        body.set_linvel(body.linvel().reject_from_normalized(wall.normal), true);
        return true;
    }
    false
}
