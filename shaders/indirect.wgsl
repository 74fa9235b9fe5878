// The indirect light that src/lighting/ bakes: cascaded irradiance volumes round the player for
// diffuse light, and a reflection probe for specular light. Each is bound twice, the new and the
// old, so that a change can be crossfaded. src/render/indirect/irradiance.rs says how the textures are
// laid out.

@group(0) @binding(8) var new_nodes: texture_2d<u32>;
@group(0) @binding(9) var new_probes: texture_3d<f32>;
@group(0) @binding(10) var new_cube_map: texture_cube<f32>;
@group(0) @binding(11) var old_nodes: texture_2d<u32>;
@group(0) @binding(12) var old_probes: texture_3d<f32>;
@group(0) @binding(13) var old_cube_map: texture_cube<f32>;

// As in src/lighting/bake/grid/probe_grid.rs.
const GRID_CELLS = vec3u(64, 32, 64);
const BLEND_CELLS = 6.0;
const NORMAL_BIAS = 0.029;

// As in src/render/indirect/irradiance.rs.
const NODES_PER_ROW = 4096u;
const LEAVES_PER_ROW = 512u;
const LEAF_FLAG = 0x800000u;
const NO_CHILD = 0xffffffu;
// A face of an ambient cube that weighs less than this is not worth its sample.
const MIN_FACE_WEIGHT = 0.02;

// Hemisphere lighting, by how far a surface faces up. It is uneven, so that corners can be seen.
fn hemisphere_light(below: vec3f, above: vec3f, normal: vec3f) -> vec3f {
    let unevenness = 1.0 + dot(normal.xz, vec2f(-0.3, 0.13));
    return mix(below, above, 0.5 + 0.5 * normal.y) * unevenness;
}

// The light wherever none has been baked. As for all indirect light, w is the openness in front of
// the surface (its ambient occlusion), from 0 to 1.
fn unbaked_light(normal: vec3f) -> vec4f {
    let below = frame.environment.unbaked_below;
    return vec4f(hemisphere_light(below, frame.environment.unbaked_above, normal), 1.0);
}

// The fill light that `render.ambient` adds. Corners get less, so that a room with no other light
// has some depth.
fn fill_light(normal: vec3f, openness: f32) -> vec3f {
    let light = hemisphere_light(vec3f(0.65), vec3f(1.3), normal);
    return light * (frame.environment.fill * (0.3 + 0.7 * openness * openness));
}

// The leaf of a cell's BSP that a point is in.
struct BspLeaf {
    // `LEAF_FLAG` plus the index of the leaf's block of probes, or `NO_CHILD`.
    child: u32,
    // The point's position in the cell, from 0 to 1.
    in_cell: vec3f,
}

// The child of a BSP node on the side of its plane that the point is on.
fn bsp_child(node: vec4u, in_cell: vec3f) -> u32 {
    let plane = vec4f(unpack2x16snorm(node.x), unpack2x16snorm(node.y));
    return select(node.z, node.w, dot(plane.xyz, in_cell - 0.5) >= plane.w) & NO_CHILD;
}

// Descends a cell's BSP. The point `in_grid` is a little over its surface, and may be in the next
// cell. `on_surface` is in the right one.
fn find_leaf(nodes: texture_2d<u32>, cascade: u32, in_grid: vec3f, on_surface: vec3f) -> BspLeaf {
    let cell = min(vec3u(on_surface), GRID_CELLS - 1);
    let root = vec2u(cell.z * GRID_CELLS.x + cell.x, cascade * GRID_CELLS.y + cell.y);
    let node = textureLoad(nodes, root, 0);
    let borrow_offset = vec3f((vec3u(node.z) >> vec3u(24, 26, 28)) & vec3u(3)) - 1.0;
    let in_cell = saturate(in_grid - vec3f(cell) - borrow_offset);
    var child = bsp_child(node, in_cell);
    // A node only ever leads to an earlier one, so this ends.
    if child < LEAF_FLAG {
        loop {
            let texel = vec2u(child % NODES_PER_ROW, child / NODES_PER_ROW);
            child = bsp_child(textureLoad(nodes, texel, 0), in_cell);
            continuing {
                break if child >= LEAF_FLAG;
            }
        }
    }
    return BspLeaf(child, in_cell);
}

fn sample_face(probes: texture_3d<f32>, uv: vec2f, w: f32) -> vec4f {
    return textureSampleLevel(probes, linear_sampler, vec3f(uv, w), 0.0);
}

// Blends up to three faces of the ambient cubes at a leaf's corners, by the squared normal.
fn sample_leaf(probes: texture_3d<f32>, texel_size: vec3f, leaf: BspLeaf, normal: vec3f) -> vec4f {
    let index = leaf.child - LEAF_FLAG;
    let block = vec3f(f32(index % LEAVES_PER_ROW), f32(index / LEAVES_PER_ROW), 0.0);
    let uvw = (2.0 * block + 0.5 + leaf.in_cell) * texel_size;
    let weights = max(normal * normal - MIN_FACE_WEIGHT, vec3f(0.0));
    let depths = uvw.z + (vec3f(0.0, 4.0, 8.0) + 2.0 * vec3f(normal < vec3f(0.0))) * texel_size.z;
    var light = vec4f(0.0);
    if weights.x > 0.0 {
        light += sample_face(probes, uvw.xy, depths.x) * weights.x;
    }
    if weights.y > 0.0 {
        light += sample_face(probes, uvw.xy, depths.y) * weights.y;
    }
    if weights.z > 0.0 {
        light += sample_face(probes, uvw.xy, depths.z) * weights.z;
    }
    return light / (weights.x + weights.y + weights.z);
}

// The point of a surface at which light and shadows are looked up.
struct ShadingPoint {
    // The position is a little over the surface, by `height` metres.
    position: vec3f,
    height: f32,
    // The triangle's own normal, and the shading normal.
    face_normal: vec3f,
    normal: vec3f,
    // What moves skips the finest cascade, which has no light in mid-air.
    is_moving: bool,
}

// Tries the cascades from the finest, until they have covered the point between them. `version` is
// 0 for the new bake and 1 for the old.
fn sample_cascades(
    version: u32,
    nodes: texture_2d<u32>,
    probes: texture_3d<f32>,
    point: ShadingPoint,
) -> vec4f {
    var light = vec4f(0.0);
    var remaining = 1.0;
    var cascade = 0u;
    if frame.environment.irradiance[version].count > 0 {
        loop {
            let grid = frame.environment.irradiance[version].grids[cascade];
            let from_centre = (point.position - grid.centre) * grid.cells_per_metre
                + point.face_normal * NORMAL_BIAS;
            let from_edge = grid.half_extent - abs(from_centre);
            let weight = saturate(min(from_edge.x, min(from_edge.y, from_edge.z)) / BLEND_CELLS);
            if weight > 0.0 && !(point.is_moving && cascade == 0) {
                let in_grid = from_centre + vec3f(GRID_CELLS / 2);
                let on_surface = in_grid
                    - point.face_normal * (point.height * grid.cells_per_metre);
                let leaf = find_leaf(nodes, cascade, in_grid, on_surface);
                if leaf.child != NO_CHILD {
                    let texel_size = frame.environment.irradiance[version].probe_texel_size;
                    light += sample_leaf(probes, texel_size, leaf, point.normal)
                        * (remaining * weight);
                    remaining *= 1.0 - weight;
                }
            }
            continuing {
                cascade++;
                break if remaining == 0.0 || cascade == frame.environment.irradiance[version].count;
            }
        }
    }
    return light + unbaked_light(point.normal) * remaining;
}

// The indirect irradiance over pi, which is the radiance that a white surface would show.
fn indirect_light(point: ShadingPoint) -> vec4f {
    var light = sample_cascades(0, new_nodes, new_probes, point);
    if frame.environment.old_irradiance_weight > 0.0 {
        light = mix(
            light,
            sample_cascades(1, old_nodes, old_probes, point),
            frame.environment.old_irradiance_weight,
        );
    }
    return light;
}

// A view ray after a surface has reflected it.
struct ReflectionRay {
    origin: vec3f,
    direction: vec3f,
    roughness: f32,
    normal: vec3f,
    // The indirect light on that surface.
    ambient: vec3f,
}

// Rotates about Y, by the angle of this cosine and sine.
fn rotate_y(cos_sin: vec2f, vector: vec3f) -> vec3f {
    return vec3f(dot(cos_sin, vector.xz), vector.y, cos_sin.x * vector.z - cos_sin.y * vector.x);
}

// Samples a parallax-corrected (box-projected) cube map, or the sky if there is no probe.
fn sample_reflection(
    probe: ReflectionProbe,
    cube_map: texture_cube<f32>,
    ray: ReflectionRay,
) -> vec3f {
    var radiance: vec3f;
    var probe_ambient: vec3f;
    if probe.resolution > 0.0 {
        let yaw = vec2f(probe.cos_yaw, probe.sin_yaw);
        let unyaw = yaw * vec2f(1.0, -1.0);
        let start = clamp(rotate_y(unyaw, ray.origin - probe.centre), probe.box_min, probe.box_max);
        let direction = rotate_y(unyaw, ray.direction);
        let gaps = abs(select(probe.box_min, probe.box_max, direction > vec3f(0.0)) - start);
        let exits = gaps / max(abs(direction), vec3f(1e-4));
        let hit = rotate_y(yaw, start + direction * min(exits.x, min(exits.y, exits.z)));
        let mip = log2(max(probe.resolution * ray.roughness * ray.roughness, 1.0));
        let lookup = hit + ray.direction * 1e-3;
        radiance = textureSampleLevel(cube_map, linear_sampler, lookup, mip).rgb;
        let n = ray.normal;
        probe_ambient = mat3x3f(
            select(probe.ambient_cube[0], probe.ambient_cube[1], n.x < 0.0),
            select(probe.ambient_cube[2], probe.ambient_cube[3], n.y < 0.0),
            select(probe.ambient_cube[4], probe.ambient_cube[5], n.z < 0.0),
        ) * (n * n);
    } else {
        radiance = sky_gradient(ray.direction, ray.roughness);
        let below = frame.environment.sky_below;
        probe_ambient = hemisphere_light(below, frame.environment.sky_above, ray.normal);
    }
    // Reflection normalisation: what was captured elsewhere is dimmed and tinted to the light that
    // is here. So a dark room never reflects a bright one, nor the sky.
    let ratio = min(ray.ambient / max(probe_ambient, vec3f(1e-6)), vec3f(2.0));
    return mix(radiance * ratio, ray.ambient, ray.roughness * ray.roughness);
}

// The radiance that arrives along a reflected ray, crossfaded between the two probes.
fn reflection(ray: ReflectionRay) -> vec3f {
    var radiance = sample_reflection(frame.environment.reflection_probes[0], new_cube_map, ray);
    if frame.environment.old_reflection_weight > 0.0 {
        radiance = mix(
            radiance,
            sample_reflection(frame.environment.reflection_probes[1], old_cube_map, ray),
            frame.environment.old_reflection_weight,
        );
    }
    return radiance;
}
