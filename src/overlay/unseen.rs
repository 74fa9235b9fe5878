//! Draws a faint grid on what stops the arc or the body but can't be seen, such as an invisible
//! collider or the back of a single-sided wall.

use glam::{Vec2, Vec3, Vec4};

use super::theme;
use crate::body::Body;
use crate::canvas::{Canvas, Layer, Plane, Projection};
use crate::player::{Output, Simulation};
use crate::teleport::Refusal;
use crate::world::{Capsule, Filter, Hit};

/// The grid's opacity at the point of contact.
const MAX_OPACITY: f32 = 0.8;
/// The grid has faded out this many cells from the contact. Each of its nodes costs a few ray casts.
const RADIUS_IN_CELLS: usize = 4;
const NODES_ACROSS: usize = 2 * RADIUS_IN_CELLS + 2;
/// A cell's side is this many metres, doubled until it is this fraction of its distance. So the
/// lines keep their places while the distance changes.
const MIN_CELL_SIZE: f32 = 0.06;
const MIN_CELL_SIZE_PER_METRE: f32 = 0.04;
/// A line's width for each metre of distance, and in pixels at least.
const LINE_WIDTH_PER_METRE: f32 = 0.005;
const MIN_LINE_PIXELS: f32 = 1.5;
/// What is too narrow for a grid, such as a post, gets a ring instead.
const RING_RADIUS_IN_CELLS: f32 = 0.5;
/// The grid fades in over this last gap between the body and what it is about to touch.
const TOUCH_DISTANCE: f32 = 0.04;
/// A surface whose normal has a larger y than this is level, and has no up of its own.
const LEVEL_NORMAL_Y: f32 = 0.99;

/// What has stopped the arc, or the hand that throws it.
fn arc_obstacle(body: &Body, output: &Output) -> Option<Hit> {
    let verdict = &output.aim.as_ref()?.verdict;
    if verdict.outcome == Err(Refusal::HandBlocked) {
        return body.obstacle_between(output.stance.head, verdict.arc.origin);
    }
    verdict.contact
}

/// The unseen thing that the body touches, and the grid's strength for it. The hit is level with
/// the eyes if the thing reaches there, so that the grid is in view.
fn body_obstacle(body: &Body, output: &Output) -> Option<(Hit, f32)> {
    let (feet, head) = (output.stance.feet, output.stance.head);
    let body = body.for_eye_height(head.y - feet.y);
    let reach = Capsule {
        radius: body.radius + TOUCH_DISTANCE,
        ..body.capsule(feet)
    };
    let unseen_among = |filter: Filter| {
        let nearest = body.world.deepest_penetration(reach, filter)?;
        let on_axis = nearest.point + nearest.normal * nearest.distance;
        let hit = [on_axis.with_y(head.y), on_axis]
            .into_iter()
            .find_map(|from| {
                let to = from - nearest.normal * (reach.radius + TOUCH_DISTANCE);
                let hit = body.world.cast_segment(from, to, filter)?;
                body.world.is_unseen(&hit, head).then_some(hit)
            });
        let strength = ((reach.radius - nearest.distance) / TOUCH_DISTANCE).min(1.0);
        Some(hit.zip(Some(strength)))
    };
    // In a corner, a wall that can be seen may be the nearer of the two.
    let invisible = Filter {
        drawn: false,
        ..body.solid
    };
    unseen_among(body.solid)?.or_else(|| unseen_among(invisible)?)
}

/// Draws the grid round a contact. Each node is dropped onto the surface, so the grid bends with
/// it, and ends where it does or where it can be seen.
fn draw_grid(canvas: &mut Canvas, body: &Body, contact: &Hit, strength: f32) {
    let (eye, normal) = (canvas.camera, contact.normal);
    let distance = contact.point.distance(eye);
    let doublings = (distance * MIN_CELL_SIZE_PER_METRE / MIN_CELL_SIZE).log2();
    let cell_size = MIN_CELL_SIZE * doublings.ceil().max(0.0).exp2();
    let across = if normal.y.abs() > LEVEL_NORMAL_Y {
        Vec3::X.reject_from_normalized(normal)
    } else {
        Vec3::Y.cross(normal)
    };
    let right = across.normalize();
    let up = normal.cross(right);
    let plane = Plane {
        origin: contact.point,
        right: right * cell_size,
        up: up * cell_size,
        projection: Projection::World,
    };
    // The lines are fixed in the world, and only their fade follows the contact.
    let in_cells = Vec2::new(contact.point.dot(right), contact.point.dot(up)) / cell_size;
    let first = -in_cells.fract_gl() - RADIUS_IN_CELLS as f32;
    let fade = |at: Vec2| 1.0 - at.length() / RADIUS_IN_CELLS as f32;
    let node = |column: usize, row: usize| {
        let at = first + Vec2::new(column as f32, row as f32);
        if fade(at) < 0.0 {
            return None;
        }
        let (point, depth) = (plane.point(at), normal * cell_size);
        let hit = body.obstacle_between(point + depth, point - depth)?;
        body.world
            .is_unseen(&hit, eye)
            .then_some((hit.point, fade(at)))
    };
    let nodes: [[_; NODES_ACROSS]; NODES_ACROSS] =
        std::array::from_fn(|row| std::array::from_fn(|column| node(column, row)));

    let width = distance * LINE_WIDTH_PER_METRE.max(MIN_LINE_PIXELS / canvas.size.y);
    let colour = |fade: f32| theme::MARKER.extend(MAX_OPACITY * strength * fade);
    let mut has_lines = false;
    for row in 0..NODES_ACROSS - 1 {
        for column in 0..NODES_ACROSS - 1 {
            for next in [nodes[row][column + 1], nodes[row + 1][column]] {
                if let (Some(from), Some(to)) = (nodes[row][column], next) {
                    has_lines = true;
                    draw_line(canvas, [from.0, to.0], width, |t| {
                        colour(from.1 + (to.1 - from.1) * t)
                    });
                }
            }
        }
    }
    if !has_lines {
        let radii = RING_RADIUS_IN_CELLS..RING_RADIUS_IN_CELLS + width / cell_size;
        canvas.ring(Layer::World, &plane, radii, colour(1.0));
    }
}

/// Draws a line that faces the camera, in a few pieces, each with the colour of its middle.
fn draw_line(canvas: &mut Canvas, [from, to]: [Vec3; 2], width: f32, colour: impl Fn(f32) -> Vec4) {
    const PIECES: [[f32; 2]; 2] = [[0.0, 0.5], [0.5, 1.0]];
    let plane = Plane {
        origin: from,
        right: to - from,
        up: (to - from).cross(from - canvas.camera).normalize_or_zero() * width,
        projection: Projection::World,
    };
    for [start, end] in PIECES {
        let corners = [(start, -0.5), (end, -0.5), (end, 0.5), (start, 0.5)].map(Vec2::from);
        canvas.fill(Layer::World, &plane, corners, colour(start.midpoint(end)));
    }
}

pub fn draw(canvas: &mut Canvas, player: &Simulation) {
    let (body, output) = (player.judge().body(), player.output());
    if let Some(hit) = arc_obstacle(&body, output)
        && body.world.is_unseen(&hit, canvas.camera)
    {
        draw_grid(canvas, &body, &hit, 1.0);
    }
    // A body that flies is stopped by nothing.
    if output.raw_contact
        && let Some((hit, strength)) = body_obstacle(&body, output)
    {
        draw_grid(canvas, &body, &hit, strength);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::tests::Tester;
    use crate::level::{AlphaMode, Level, Material, Mesh};
    use crate::math::{Bounds, Pose};
    use crate::settings::Settings;
    use crate::world::World;

    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Face {
        Front,
        Back,
        BackOfDoubleSided,
        Invisible,
        Transparent,
        NotSolid,
    }

    /// A player on a floor, who faces walls, each of which has a range of x and a z.
    fn before_walls(walls: &[(Face, [f32; 2], f32)]) -> Tester {
        let mut level = Level::empty();
        let quad = |corners: [(f32, f32, f32); 4]| {
            Mesh::from_triangles(corners.map(Vec3::from).to_vec(), vec![[0, 1, 2], [0, 2, 3]])
        };
        let floor = [(-9.0, -9.0), (-9.0, 9.0), (9.0, 9.0), (9.0, -9.0)];
        let grey = Material::matte(Vec3::splat(0.5));
        level.add_mesh("Floor", quad(floor.map(|(x, z)| (x, 0.0, z))), grey.clone());
        for &(face, [left, right], z) in walls {
            let mut corners = [
                (left, 0.0, z),
                (right, 0.0, z),
                (right, 3.0, z),
                (left, 3.0, z),
            ];
            if matches!(face, Face::Back | Face::BackOfDoubleSided) {
                corners.reverse();
            }
            let mut material = grey.clone();
            material.double_sided = face == Face::BackOfDoubleSided;
            if face == Face::Transparent {
                material.alpha_mode = AlphaMode::Blend;
                material.base_colour.w = 0.0;
            }
            level.add_mesh("Wall", quad(corners), material);
            let instance = level.instances.last_mut().unwrap();
            instance.drawn = face != Face::Invisible;
            instance.solid = face != Face::NotSolid;
        }
        let world = World::new(&level);
        world.build_decor(&level);
        Tester::with_world(world, Settings::default())
    }

    /// The bounds of all that is drawn.
    fn grid(tester: &Tester) -> Bounds {
        let mut canvas = Canvas::default();
        canvas.begin(tester.game.head().position, [1000; 2]);
        draw(&mut canvas, tester.game.player());
        let bytes = canvas.layers()[Layer::World as usize];
        let stride = bytes.len() / canvas.vertex_range(Layer::World).len().max(1);
        Bounds::from_points(bytes.chunks(stride.max(1)).map(|vertex| {
            canvas.camera + bytemuck::pod_read_unaligned::<Vec3>(&vertex[..size_of::<Vec3>()])
        }))
    }

    const WIDE: [f32; 2] = [-5.0, 5.0];

    #[test]
    fn only_what_cannot_be_seen_gets_a_grid() {
        use Face::*;
        let cases: [(&[(Face, f32)], bool); 11] = [
            (&[(Invisible, 0.0)], true),
            (&[(Back, 0.0)], true),
            (&[(Transparent, 0.0)], true),
            (&[(Invisible, 0.0), (Front, 1.0)], true),
            (&[(Invisible, 0.0), (Back, 0.1)], true),
            (&[(Front, 0.0)], false),
            (&[(BackOfDoubleSided, 0.0)], false),
            (&[(Back, 0.0), (Front, 0.0)], false),
            (&[(Transparent, 0.0), (Front, 0.1)], false),
            (&[(Invisible, 0.0), (Front, 0.1)], false),
            (&[(Invisible, 0.0), (NotSolid, -0.1)], false),
        ];
        for (faces, has_grid) in cases {
            let walls = Vec::from_iter(faces.iter().map(|&(face, gap)| (face, WIDE, -2.0 - gap)));
            let mut tester = before_walls(&walls);
            assert_eq!(!grid(&tester).is_empty(), has_grid, "the arc at {faces:?}");

            // The arc now goes behind the player.
            tester.input.right.aim = Some(Pose::looking(Vec3::Y * 1.2, 3.1, 0.0));
            tester.input.left.stick = Vec2::Y;
            tester.run_for(0.3);
            assert!(grid(&tester).is_empty(), "before {faces:?}");
            tester.run_for(1.0);
            let bounds = grid(&tester);
            assert_eq!(!bounds.is_empty(), has_grid, "the body at {faces:?}");
            assert!(!has_grid || bounds.centre().distance(Vec3::new(0.0, 1.7, -2.0)) < 0.1);
        }
    }

    #[test]
    fn the_grid_ends_where_a_wall_that_can_be_seen_begins() {
        let tester = before_walls(&[
            (Face::Invisible, WIDE, -2.0),
            (Face::Front, [0.3, 5.0], -2.05),
        ]);
        let bounds = grid(&tester);
        assert!(bounds.min.x < 0.0 && bounds.max.x < 0.31, "{bounds:?}");
    }

    #[test]
    fn a_post_that_is_narrower_than_a_cell_is_marked_too() {
        let tester = before_walls(&[(Face::Invisible, [0.19, 0.21], -2.0)]);
        assert!((grid(&tester).centre().x - 0.2).abs() < 0.01);
    }

    #[test]
    fn a_face_that_is_hit_from_its_front_gets_no_grid_wherever_the_eyes_are() {
        let tester = before_walls(&[(Face::Front, WIDE, -2.0)]);
        let hit = tester.game.output().aim.unwrap().verdict.hit.unwrap();
        assert!(
            !tester
                .game
                .world()
                .is_unseen(&hit, Vec3::new(0.0, 1.7, -4.0))
        );
    }

    #[test]
    fn a_hand_that_is_through_an_invisible_wall_shows_it() {
        let mut tester = before_walls(&[(Face::Invisible, WIDE, -0.5)]);
        tester.input.right.aim = Some(Pose::looking(Vec3::new(0.0, 1.4, -0.7), 0.0, 0.0));
        tester.run_for(0.1);
        assert!((grid(&tester).centre().z + 0.5).abs() < 0.01);
    }
}
