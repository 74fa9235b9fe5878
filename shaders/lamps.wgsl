// The level's point and spot lights, and their cube shadow maps. src/render/lamp_list.rs
// fills the list, and mirrors `Lamp` and `LampList`.

struct Lamp {
    position: vec3f,
    inverse_range_squared: f32,
    direction: vec3f,
    // This and `cone_offset` turn the cosine from the axis into a spot light's falloff.
    cone_scale: f32,
    colour: vec3f,
    cone_offset: f32,
    // The centre of the lamp's tile in each of the atlas's six layers, and its side, in texels. The
    // side is 0 without shadows.
    shadow_tile: vec3f,
    // The lamp fades out towards its real-time range, where the baked light takes it over.
    inverse_realtime_range: f32,
}

const SLABS_PER_AXIS = 32u;
const MASK_WORDS = 8u;

struct LampList {
    slab_origin: vec3f,
    // One over the side of the shadow atlas.
    shadow_texel_size: f32,
    slabs_per_metre: vec3f,
    // The number of lamps, which only the CPU reads.
    count: u32,
    // Light culling: space is cut into slabs along each axis, and each slab has a bit for every
    // lamp that reaches it. So a point need only look at the lamps that are in all three of its
    // slabs.
    slab_masks: array<vec4u, 3u * SLABS_PER_AXIS * MASK_WORDS / 4u>,
    lamps: array<Lamp, 32u * MASK_WORDS>,
}

// Drivers read a uniform buffer faster than a storage buffer.
@group(0) @binding(5) var<uniform> lamp_list: LampList;
@group(0) @binding(6) var lamp_shadow_atlas: texture_depth_2d_array;

// `NEAR` and `FILTER_BORDER` of src/render/shadows/lamps.rs.
const LAMP_NEAR = 0.01;
const LAMP_FILTER_BORDER = 2.0;

// An iterator over the lamps that may reach a point.
struct LampIterator {
    // Where the masks of the point's three slabs begin.
    mask_starts: vec3u,
    word: u32,
    // The lamps of the current word that are still to come.
    bits: u32,
}

// One word of the intersection of three slabs' masks.
fn intersect_masks(starts: vec3u, word: u32) -> u32 {
    let at = (starts + word) / 4;
    let words = lamp_list.slab_masks[at.x] & lamp_list.slab_masks[at.y] & lamp_list.slab_masks[at.z];
    return words[word % 4];
}

fn lamps_at(position: vec3f) -> LampIterator {
    let in_slabs = (position - lamp_list.slab_origin) * lamp_list.slabs_per_metre;
    let slab = vec3u(clamp(in_slabs, vec3f(0.0), vec3f(f32(SLABS_PER_AXIS - 1))));
    let mask_starts = (slab + vec3u(0, 1, 2) * SLABS_PER_AXIS) * MASK_WORDS;
    return LampIterator(mask_starts, 0, intersect_masks(mask_starts, 0));
}

fn has_next_lamp(lamps: ptr<function, LampIterator>) -> bool {
    if lamps.bits == 0 {
        while lamps.bits == 0 && lamps.word + 1 < frame.lamp_words {
            lamps.word++;
            lamps.bits = intersect_masks(lamps.mask_starts, lamps.word);
        }
    }
    return lamps.bits != 0;
}

fn next_lamp(lamps: ptr<function, LampIterator>) -> u32 {
    let index = 32 * lamps.word + firstTrailingBit(lamps.bits);
    lamps.bits &= lamps.bits - 1;
    return index;
}

// The share of a lamp's light that is not shadowed, by four PCF taps of its cube shadow map.
fn lamp_visibility(tile: vec3f, from_lamp: vec3f, face_normal: vec3f, to_lamp: vec3f) -> f32 {
    let half_side = 0.5 * tile.z - LAMP_FILTER_BORDER;
    let depth = max(abs(from_lamp.x), max(abs(from_lamp.y), abs(from_lamp.z)));
    let biased = from_lamp
        + face_normal * (normal_offset(1.5, face_normal, to_lamp) * depth / half_side);
    let size = abs(biased);
    let along_x = size.x >= max(size.y, size.z);
    let along_y = size.y >= size.z;
    let in_face = select(select(biased, biased.zxy, along_y), biased.yzx, along_x);
    let layer = select(select(4, 2, along_y), 0, along_x) + i32(in_face.z < 0.0);
    let inverse_depth = 1.0 / max(abs(in_face.z), LAMP_NEAR);
    let texel = tile.xy + in_face.xy * (inverse_depth * half_side);
    let reverse_z = LAMP_NEAR * inverse_depth;
    var lit = 0.0;
    for (var tap = 0u; tap < 4; tap++) {
        let uv = (texel + vec2f(f32(tap & 1u), f32(tap >> 1u)) - 0.5) * lamp_list.shadow_texel_size;
        lit += textureSampleCompareLevel(lamp_shadow_atlas, shadow_sampler, uv, layer, reverse_z);
    }
    return 0.25 * lit;
}

// The light that arrives at a point from the sun or from one lamp.
struct IncidentLight {
    to_light: vec3f,
    // The irradiance on a surface that faces the light.
    irradiance: vec3f,
}

// A lamp's light, with the range window and the cone falloff of KHR_lights_punctual, and shadows.
fn lamplight(index: u32, position: vec3f, face_normal: vec3f, normal: vec3f) -> IncidentLight {
    let lamp = lamp_list.lamps[index];
    let offset = lamp.position - position;
    let distance_squared = max(dot(offset, offset), 1e-8);
    let inverse_distance = inverseSqrt(distance_squared);
    let to_lamp = offset * inverse_distance;
    let range_ratio_squared = distance_squared * lamp.inverse_range_squared;
    let cone = saturate(dot(lamp.direction, -to_lamp) * lamp.cone_scale + lamp.cone_offset);
    let realtime_ratio = distance_squared * inverse_distance * lamp.inverse_realtime_range;
    let realtime_share = smoothstep(0.0, 0.5, 1.0 - realtime_ratio);
    let window = saturate(1.0 - range_ratio_squared * range_ratio_squared);
    var attenuation = window * cone * cone * realtime_share / max(distance_squared, 0.01);
    if lamp.shadow_tile.z > 0.0 && attenuation * dot(normal, to_lamp) > 0.0 {
        attenuation *= lamp_visibility(lamp.shadow_tile, -offset, face_normal, to_lamp);
    }
    return IncidentLight(to_lamp, lamp.colour * attenuation);
}
