//! Decides what each animation is for: a door's opens it, and any other loops or stands at rest.

use std::collections::{BTreeMap, HashMap};

use glam::{DAffine3, Vec3};

use super::scene::SceneNode;
use crate::level::animation::{Clip, Mover, MoverDriver};
use crate::level::imported::NodeAnimation;
use crate::level::model::{Instance, Level};
use crate::level::origin::rebase;
use crate::level::subtrees::Subtrees;
use crate::math::Bounds;

/// A clip is closed if its last pose is within these metres of its first.
const POSE_TOLERANCE: f32 = 0.01;
/// A door whose clip moves it less than these metres has only a handle that turns.
const MIN_DOOR_TRAVEL: f32 = 0.25;
/// A door opens within these seconds, since a walker is there in half of one.
const MAX_DOOR_SECONDS: f32 = 1.0;
/// A door's clip is sampled at its keys and at this many times between.
const DOOR_SAMPLES: usize = 64;
/// The cosine of 45 degrees, which is the steepest slope that counts as ground.
const MIN_GROUND_NORMAL_Y: f32 = 0.7;
/// The ground of a larger mesh is estimated from about this many of its triangles.
const GROUND_SAMPLES: usize = 1000;

/// Turns the animated nodes into movers, and decides what drives each.
pub struct MoverClassifier<'a> {
    pub scene_nodes: &'a [SceneNode],
    pub subtrees: &'a Subtrees,
    pub animated: &'a HashMap<usize, NodeAnimation>,
    pub site_from_scene: DAffine3,
}

/// The farthest that a corner of `bounds` moves between two times of a mover's clip. `None` is the
/// rest pose.
fn max_displacement(mover: &Mover, bounds: Bounds, from: Option<f32>, to: f32) -> f32 {
    let one = from
        .map(|time| mover.moved_from_rest(time))
        .unwrap_or_default();
    let other = mover.moved_from_rest(to);
    let corner = |index: u32| {
        Vec3::select(
            [0, 1, 2].map(|axis| index >> axis & 1 == 1).into(),
            bounds.max,
            bounds.min,
        )
    };
    let distances = (0..8).map(corner).map(|at| {
        one.transform_point3(at)
            .distance(other.transform_point3(at))
    });
    distances.fold(0.0, f32::max)
}

/// The times of a door's clip at which it is shut and farthest from that, with no pause between.
fn shut_and_open_times(mover: &Mover, clip: &Clip, bounds: Bounds) -> (f32, f32) {
    let keys = clip
        .tracks
        .iter()
        .flatten()
        .flat_map(|track| track.times.iter().copied());
    let between = (0..=DOOR_SAMPLES)
        .map(|step| clip.start + (clip.end - clip.start) * step as f32 / DOOR_SAMPLES as f32);
    let mut poses: Vec<(f32, f32)> = keys
        .chain(between)
        .map(|time| (time, max_displacement(mover, bounds, None, time)))
        .collect();
    poses.sort_by(|a, b| a.0.total_cmp(&b.0));
    let min = poses
        .iter()
        .map(|pose| pose.1)
        .fold(f32::INFINITY, f32::min);
    let max = poses.iter().map(|pose| pose.1).fold(0.0, f32::max);
    let open = poses
        .iter()
        .position(|pose| pose.1 >= max - 0.1 * POSE_TOLERANCE)
        .unwrap_or(0);
    let is_shut = |pose: &&(f32, f32)| pose.1 <= min + 0.1 * POSE_TOLERANCE;
    // A clip that begins open and shuts the door is played backwards.
    let shut = poses[..open]
        .iter()
        .rfind(is_shut)
        .or(poses[open..].iter().find(is_shut));
    (shut.map_or(clip.start, |pose| pose.0), poses[open].0)
}

/// An estimate of twice the area of an instance's ground, seen from above.
fn ground_area(level: &Level, instance: &Instance) -> f32 {
    if !instance.solid || instance.backdrop {
        return 0.0;
    }
    let triangles = level.triangles_of(instance);
    // An odd stride does not alias with quads and boxes.
    let stride = (triangles.len() / GROUND_SAMPLES) | 1;
    let doubled = triangles
        .step_by(stride)
        .map(|[a, b, c]| (b - a).cross(c - a));
    let areas = doubled.filter(|normal| normal.y.abs() > MIN_GROUND_NORMAL_Y * normal.length());
    areas.map(|normal| normal.y.abs()).sum::<f32>() * stride as f32
}

impl MoverClassifier<'_> {
    fn subtree_bounds(&self, level: &Level, node: usize) -> Bounds {
        let instances = self.subtrees.instances(level, self.subtrees.range(node));
        instances.fold(Bounds::EMPTY, |all, instance| all.union(instance.bounds))
    }

    /// The mover for a node, with the index of its animation. `None` if the node stands still, or
    /// has nothing to move.
    fn build_mover(&self, level: &Level, node: usize) -> Option<(Mover, usize)> {
        let scene_node = &self.scene_nodes[node];
        let animated = self.animated.get(&scene_node.source)?;
        self.subtrees
            .instances(level, self.subtrees.range(node))
            .next()?;
        let site_from_parent = scene_node.parent.map_or(self.site_from_scene, |parent| {
            self.scene_nodes[parent].site_from_node
        });
        let offset = DAffine3::from_translation(animated.offset);
        let mover = Mover {
            node: node as u32,
            parent: None,
            driver: MoverDriver::Loop,
            clip: Some(animated.clip.clone()?),
            rest_from_parent: rebase(level.origin, site_from_parent * offset),
            node_from_rest: rebase(level.origin, scene_node.site_from_node).inverse(),
        };
        Some((mover, animated.animation))
    }

    /// Why a mover must stand at rest, if it must.
    fn rejection_reason(&self, mover: &Mover, level: &Level) -> Option<&'static str> {
        let node = mover.node as usize;
        let clip = mover.clip.as_ref()?;
        if !mover.node_from_rest.is_finite() {
            return Some("has no size at rest");
        }
        let snaps_back = max_displacement(
            mover,
            self.subtree_bounds(level, node),
            Some(clip.start),
            clip.end,
        ) > POSE_TOLERANCE;
        (snaps_back && level.nodes[node].door.is_none())
            .then_some("does not end its animation in the pose that it began in")
    }

    fn attach_to_door(&self, mover: &mut Mover, candidate: u32, level: &mut Level) {
        let Some(clip) = &mover.clip else { return };
        let bounds = self.subtree_bounds(level, mover.node as usize);
        let (shut, open) = shut_and_open_times(mover, clip, bounds);
        if max_displacement(mover, bounds, None, open) >= MIN_DOOR_TRAVEL {
            let door = &mut level.doors[candidate as usize];
            door.fades = false;
            door.seconds = door.seconds.max((open - shut).abs()).min(MAX_DOOR_SECONDS);
        }
        mover.driver = MoverDriver::Door {
            candidate,
            shut,
            open,
        };
    }

    /// The animations that would move most of the level's ground, such as a turntable's.
    fn turntables(&self, level: &Level, movers: &[(Mover, usize)]) -> Vec<usize> {
        // For each animation, the ground that it moves and the first node that is not yet counted.
        let mut moved: BTreeMap<usize, (f32, usize)> = BTreeMap::new();
        for (mover, animation) in movers
            .iter()
            .filter(|(mover, _)| mover.driver == MoverDriver::Loop)
        {
            let (area, counted) = moved.entry(*animation).or_default();
            let subtree = self.subtrees.range(mover.node as usize);
            if subtree.start >= *counted {
                *counted = subtree.end;
                *area += self
                    .subtrees
                    .instances(level, subtree)
                    .map(|instance| ground_area(level, instance))
                    .sum::<f32>();
            }
        }
        if moved.is_empty() {
            return Vec::new();
        }
        let total: f32 = level
            .instances
            .iter()
            .map(|instance| ground_area(level, instance))
            .sum();
        moved.retain(|_, (area, _)| *area > total / 2.0);
        moved.into_keys().collect()
    }

    /// Fills in the level's movers, and which nodes go with each. Its doors must have been found.
    pub fn classify_all(&self, level: &mut Level) {
        let mut movers = Vec::new();
        for node in 0..self.scene_nodes.len() {
            let Some((mut mover, animation)) = self.build_mover(level, node) else {
                continue;
            };
            if let Some(reason) = self.rejection_reason(&mover, level) {
                let name = &level.nodes[node].name;
                level
                    .warnings
                    .push(format!("node `{name}` {reason}, so it stands at rest"));
                continue;
            }
            if let Some(candidate) = level.nodes[node].door {
                self.attach_to_door(&mut mover, candidate, level);
            }
            movers.push((mover, animation));
        }
        for turntable in self.turntables(level, &movers) {
            movers.retain(|(mover, animation)| {
                *animation != turntable || mover.driver != MoverDriver::Loop
            });
            level.warnings.push(format!(
                "animations[{turntable}] would move most of the ground, so it stands at rest"
            ));
        }
        for (mut mover, _) in movers {
            let node = mover.node as usize;
            mover.parent = level.nodes[node].mover;
            for member in &mut level.nodes[self.subtrees.range(node)] {
                member.mover = Some(level.movers.len() as u32);
            }
            level.movers.push(mover);
        }
        for door in &mut level.doors {
            let mut above =
                std::iter::successors(level.nodes[door.node as usize].mover, |&mover| {
                    level.movers[mover as usize].parent
                });
            door.carrier =
                above.find(|&mover| level.movers[mover as usize].driver == MoverDriver::Loop);
        }
    }
}
