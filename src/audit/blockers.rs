//! Finds the node that blocks the nearest way into a cut-off region.

use glam::{IVec2, Vec3};

use super::grid::DIRECTIONS;
use super::survey::{FloorCell, Status, Survey};
use crate::body::Body;
use crate::world::NodeId;

/// Floor on the far side of a thick wall is within this many metres, also at a slant.
const MAX_CROSSING: f32 = 2.0;
/// An obstacle that is thinner than this is more likely a door's leaf than a wall.
const MAX_LEAF_THICKNESS: f32 = 0.075;
/// The body is tried at this many places along a crossing that rays pass.
const OVERLAP_SAMPLES: u16 = 16;

/// What stands between two places on the floor.
struct Blocker {
    node: NodeId,
    thickness: f32,
}

/// The obstacle at the height of the hips or of the shoulders, whichever is thicker. So a window is
/// as thick as the wall under it.
fn obstacle_across(body: &Body, from: Vec3, to: Vec3) -> Option<Blocker> {
    let capsule = body.capsule(Vec3::ZERO);
    let at_height = |lift: Vec3| {
        let near = body.obstacle_between(from + lift, to + lift)?;
        let far = body.obstacle_between(to + lift, from + lift)?;
        Some(Blocker {
            node: near.node,
            thickness: (far.point - near.point).dot(near.normal).abs(),
        })
    };
    let heights = [capsule.base, capsule.base + Vec3::Y * capsule.length];
    let found = heights.into_iter().filter_map(at_height);
    found.max_by(|a, b| a.thickness.total_cmp(&b.thickness))
}

/// What the body would touch on its way, such as the side of a gap that is too narrow.
fn obstacle_beside(body: &Body, from: Vec3, to: Vec3) -> Option<Blocker> {
    (1..OVERLAP_SAMPLES).find_map(|step| {
        let feet = from.lerp(to, f32::from(step) / f32::from(OVERLAP_SAMPLES));
        let touched = (body.world).deepest_penetration(body.capsule(feet), body.solid)?;
        Some(Blocker {
            node: touched.node,
            thickness: 0.0,
        })
    })
}

/// The next floor in this direction at a height that could be walked to, if a way in could come
/// from there: it is reached, or else it is the larger region, as a corridor is beside its rooms.
fn floor_beyond<'a>(
    survey: &'a Survey,
    body: &Body,
    here: FloorCell,
    direction: IVec2,
) -> Option<FloorCell<'a>> {
    let feet = here.cell.feet;
    let columns = survey.grid.columns_from(feet, direction, MAX_CROSSING);
    let there = columns
        .flat_map(|column| survey.grid.cells_near_height(body, column, feet.y))
        .find_map(|cell| survey.floor_cell(cell))?;
    let is_larger = survey.region_size(there.region) > survey.region_size(here.region);
    (there.status != Status::Unreachable || is_larger).then_some(there)
}

/// The likeliest way in on the region's own storey: a door, else something as thin as one, else the
/// thinnest wall. Among equals, one from reached floor comes first.
fn blocker_on_storey(survey: &Survey, body: &Body, cells: &[usize]) -> Option<NodeId> {
    let floors = cells.iter().filter_map(|&cell| survey.floor_cell(cell));
    let crossings = floors.flat_map(|here| DIRECTIONS.map(|direction| (here, direction)));
    let ranked = crossings.filter_map(|(here, direction)| {
        let there = floor_beyond(survey, body, here, direction)?;
        let [from, to] = [there.cell.feet, here.cell.feet];
        let Blocker { node, thickness } =
            obstacle_across(body, from, to).or_else(|| obstacle_beside(body, from, to))?;
        // The bits of a length sort as it does.
        let rank = (
            !body.world.is_door_candidate(node),
            thickness > MAX_LEAF_THICKNESS,
            there.status == Status::Unreachable,
            (thickness + from.distance(to)).to_bits(),
        );
        Some((rank, node))
    });
    Some(ranked.min_by_key(|(rank, _)| *rank)?.1)
}

/// The node that blocks the nearest way into the region of these cells, whose middle is `middle`.
/// `None` if only distance or height cuts the region off.
pub fn find(survey: &Survey, body: &Body, cells: &[usize], middle: Vec3) -> Option<NodeId> {
    blocker_on_storey(survey, body, cells).or_else(|| {
        let by_distance = |a: &Vec3, b: &Vec3| {
            let [a, b] = [a, b].map(|feet| feet.distance_squared(middle));
            a.total_cmp(&b)
        };
        let reached = survey
            .floor_cells()
            .filter(|floor| floor.status != Status::Unreachable);
        let nearest = reached.map(|floor| floor.cell.feet).min_by(by_distance)?;
        let [from, to] = [nearest, middle].map(|feet| feet + Vec3::Y * body.eye_height());
        Some(body.obstacle_between(from, to)?.node)
    })
}
