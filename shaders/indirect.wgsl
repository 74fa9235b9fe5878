// The light that src/light/ works out: what bounces round the player, and what mirrors show. Each
// is here twice, the new and the one before it, so that a change can be faded in.
// src/render/light/grids.rs says how the textures are laid out.

@group(0) @binding(8) var new_cells: texture_2d<u32>;
@group(0) @binding(9) var new_probes: texture_3d<f32>;
@group(0) @binding(10) var new_panorama: texture_cube<f32>;
@group(0) @binding(11) var old_cells: texture_2d<u32>;
@group(0) @binding(12) var old_probes: texture_3d<f32>;
@group(0) @binding(13) var old_panorama: texture_cube<f32>;

// As in src/light/grid/.
const GRID_CELLS = vec3u(64, 32, 64);
const EDGE_CELLS = 6.0;
const LIFT = 0.029;

const NODES_A_ROW = 4096u;
const POCKETS_A_ROW = 512u;
const IS_POCKET = 0x800000u;
const NOWHERE = 0xffffffu;
// A face that counts for less than this is not worth its sample.
const LEAST_FACE = 0.02;

// Light from all round, by how far a surface looks up. It is uneven, so that corners can be seen.
fn all_round(below: vec3f, above: vec3f, normal: vec3f) -> vec3f {
    let unevenness = 1.0 + dot(normal.xz, vec2f(-0.3, 0.13));
    return mix(below, above, 0.5 + 0.5 * normal.y) * unevenness;
}

// For wherever no light has been worked out. Like all indirect light, it is followed by how much
// room there is before the surface, from 0 to 1.
fn open_air(normal: vec3f) -> vec4f {
    return vec4f(all_round(frame.light_below, frame.light_above, normal), 1.0);
}

// What `render.ambient` adds. Corners get less, so that a room with no other light has some depth.
fn fill_light(normal: vec3f, room: f32) -> vec3f {
    return all_round(vec3f(0.65), vec3f(1.3), normal) * (frame.fill * (0.3 + 0.7 * room * room));
}

struct Pocket {
    route: u32,
    in_cell: vec3f,
}

fn route_from(node: vec4u, in_cell: vec3f) -> u32 {
    let plane = vec4f(unpack2x16snorm(node.x), unpack2x16snorm(node.y));
    return select(node.z, node.w, dot(plane.xyz, in_cell - 0.5) >= plane.w) & NOWHERE;
}

// The point is a little over its surface, and may be in the next cell. `foot` is in the right one.
fn pocket_at(cells: texture_2d<u32>, grid: u32, in_cells: vec3f, foot: vec3f) -> Pocket {
    let cell = min(vec3u(foot), GRID_CELLS - 1);
    let root = vec2u(cell.z * GRID_CELLS.x + cell.x, grid * GRID_CELLS.y + cell.y);
    let node = textureLoad(cells, root, 0);
    let lender = vec3f((vec3u(node.z) >> vec3u(24, 26, 28)) & vec3u(3)) - 1.0;
    let in_cell = saturate(in_cells - vec3f(cell) - lender);
    var route = route_from(node, in_cell);
    // A fork only ever leads to an earlier one, so this ends.
    if route < IS_POCKET {
        loop {
            let at = vec2u(route % NODES_A_ROW, route / NODES_A_ROW);
            route = route_from(textureLoad(cells, at, 0), in_cell);
            continuing {
                break if route >= IS_POCKET;
            }
        }
    }
    return Pocket(route, in_cell);
}

fn face_at(probes: texture_3d<f32>, block: vec2f, depth: f32) -> vec4f {
    return textureSampleLevel(probes, smooth_sampler, vec3f(block, depth), 0.0);
}

fn light_in(probes: texture_3d<f32>, texel: vec3f, pocket: Pocket, normal: vec3f) -> vec4f {
    let number = pocket.route - IS_POCKET;
    let block = vec3f(f32(number % POCKETS_A_ROW), f32(number / POCKETS_A_ROW), 0.0);
    let at = (2.0 * block + 0.5 + pocket.in_cell) * texel;
    let weights = max(normal * normal - LEAST_FACE, vec3f(0.0));
    let depths = at.z + (vec3f(0.0, 4.0, 8.0) + 2.0 * vec3f(normal < vec3f(0.0))) * texel.z;
    var light = vec4f(0.0);
    if weights.x > 0.0 {
        light += face_at(probes, at.xy, depths.x) * weights.x;
    }
    if weights.y > 0.0 {
        light += face_at(probes, at.xy, depths.y) * weights.y;
    }
    if weights.z > 0.0 {
        light += face_at(probes, at.xy, depths.z) * weights.z;
    }
    return light / (weights.x + weights.y + weights.z);
}

// A point of a surface, as the light sees it.
struct Receiver {
    // A little over the surface, and how many metres.
    position: vec3f,
    height: f32,
    // The triangle's normal, and the one that it is shaded by.
    face: vec3f,
    normal: vec3f,
    // The finest grid has no light in mid-air.
    moves: bool,
}

// The grids are tried from the finest, until they have covered the point between them.
fn light_from(which: u32, cells: texture_2d<u32>, probes: texture_3d<f32>, on: Receiver) -> vec4f {
    var light = vec4f(0.0);
    var left = 1.0;
    var grid = 0u;
    if frame.bakes[which].grid_count > 0 {
        loop {
            let lattice = frame.bakes[which].lattices[grid];
            let at = (on.position - lattice.centre) * lattice.cells_per_metre + on.face * LIFT;
            let from_edge = lattice.reach - abs(at);
            let share = saturate(min(from_edge.x, min(from_edge.y, from_edge.z)) / EDGE_CELLS);
            if share > 0.0 && !(on.moves && grid == 0) {
                let in_cells = at + vec3f(GRID_CELLS / 2);
                let foot = in_cells - on.face * (on.height * lattice.cells_per_metre);
                let pocket = pocket_at(cells, grid, in_cells, foot);
                if pocket.route != NOWHERE {
                    let texel = frame.bakes[which].probe_texel;
                    light += light_in(probes, texel, pocket, on.normal) * (left * share);
                    left *= 1.0 - share;
                }
            }
            continuing {
                grid++;
                break if left == 0.0 || grid == frame.bakes[which].grid_count;
            }
        }
    }
    return light + open_air(on.normal) * left;
}

// As a white surface would show it.
fn indirect_light(on: Receiver) -> vec4f {
    var light = light_from(0, new_cells, new_probes, on);
    if frame.old_bake_share > 0.0 {
        light = mix(light, light_from(1, old_cells, old_probes, on), frame.old_bake_share);
    }
    return light;
}

// A ray that a surface mirrors.
struct Rebound {
    start: vec3f,
    direction: vec3f,
    roughness: f32,
    normal: vec3f,
    // The indirect light on that surface.
    light: vec3f,
}

fn turned_by(angle: vec2f, vector: vec3f) -> vec3f {
    return vec3f(dot(angle, vector.xz), vector.y, angle.x * vector.z - angle.y * vector.x);
}

fn seen_in(view: Panorama, texels: texture_cube<f32>, ray: Rebound) -> vec3f {
    var seen: vec3f;
    var light_there: vec3f;
    if view.side > 0.0 {
        let yaw = vec2f(view.cos_yaw, view.sin_yaw);
        let back = yaw * vec2f(1.0, -1.0);
        let start = clamp(turned_by(back, ray.start - view.centre), view.walls_min, view.walls_max);
        let way = turned_by(back, ray.direction);
        let gaps = abs(select(view.walls_min, view.walls_max, way > vec3f(0.0)) - start);
        let times = gaps / max(abs(way), vec3f(1e-4));
        let end = turned_by(yaw, start + way * min(times.x, min(times.y, times.z)));
        let blur = log2(max(view.side * ray.roughness * ray.roughness, 1.0));
        seen = textureSampleLevel(texels, smooth_sampler, end + ray.direction * 1e-3, blur).rgb;
        let n = ray.normal;
        light_there = mat3x3f(
            select(view.light[0], view.light[1], n.x < 0.0),
            select(view.light[2], view.light[3], n.y < 0.0),
            select(view.light[4], view.light[5], n.z < 0.0),
        ) * (n * n);
    } else {
        seen = sky(ray.direction, ray.roughness);
        light_there = all_round(frame.sky_below, frame.sky_above, ray.normal);
    }
    // What was seen from elsewhere is dimmed and tinted to the light that is here. So a dark room
    // never mirrors a bright one, nor the sky.
    let likeness = min(ray.light / max(light_there, vec3f(1e-6)), vec3f(2.0));
    return mix(seen * likeness, ray.light, ray.roughness * ray.roughness);
}

fn reflection(ray: Rebound) -> vec3f {
    var seen = seen_in(frame.panoramas[0], new_panorama, ray);
    if frame.old_panorama_share > 0.0 {
        seen = mix(seen, seen_in(frame.panoramas[1], old_panorama, ray), frame.old_panorama_share);
    }
    return seen;
}
