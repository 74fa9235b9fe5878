// The level's lamps, and their shadows. src/render/light/lamp_list.rs fills the list.

struct Lamp {
    position: vec3f,
    inverse_range_squared: f32,
    direction: vec3f,
    // This and the offset turn the cosine from the axis into a spot's falloff.
    cone_scale: f32,
    colour: vec3f,
    cone_offset: f32,
    // The middle of its square in each of the six shadow maps, and its side, in texels. The side is
    // 0 without shadows.
    square: vec3f,
    // It fades out towards its reach, where the indirect light takes it over.
    inverse_reach: f32,
}

const SLABS = 32u;
const WORDS = 8u;

struct LampList {
    slabs_start: vec3f,
    // The side of the shadow maps is one over this.
    texel: f32,
    slabs_per_metre: vec3f,
    // Space is cut into slabs along each axis, and each slab has a bit for every lamp that reaches
    // it. So a point need only look at the lamps that are in all three of its slabs.
    @align(16) slabs: array<u32, 3u * SLABS * WORDS>,
    lamps: array<Lamp>,
}

@group(0) @binding(5) var<storage> list: LampList;
@group(0) @binding(6) var lamp_maps: texture_depth_2d_array;

// As in src/render/light/lamp_shadows.rs.
const LAMP_NEAR = 0.01;
const LAMP_BORDER = 2.0;

// The lamps that may reach a point, and have not been looked at yet.
struct LampsAt {
    // Where the words of its three slabs begin.
    slabs: vec3u,
    word: u32,
    bits: u32,
}

fn bits_of(slabs: vec3u, word: u32) -> u32 {
    return list.slabs[slabs.x + word] & list.slabs[slabs.y + word] & list.slabs[slabs.z + word];
}

fn lamps_at(position: vec3f) -> LampsAt {
    let along = (position - list.slabs_start) * list.slabs_per_metre;
    let slab = vec3u(clamp(along, vec3f(0.0), vec3f(f32(SLABS - 1))));
    let slabs = (slab + vec3u(0, 1, 2) * SLABS) * WORDS;
    return LampsAt(slabs, 0, bits_of(slabs, 0));
}

fn has_next(lamps: ptr<function, LampsAt>) -> bool {
    if lamps.bits == 0 {
        while lamps.bits == 0 && lamps.word + 1 < frame.lamp_words {
            lamps.word++;
            lamps.bits = bits_of(lamps.slabs, lamps.word);
        }
    }
    return lamps.bits != 0;
}

fn next(lamps: ptr<function, LampsAt>) -> u32 {
    let index = 32 * lamps.word + firstTrailingBit(lamps.bits);
    lamps.bits &= lamps.bits - 1;
    return index;
}

fn lamplit(square: vec3f, from_lamp: vec3f, face: vec3f, to_lamp: vec3f) -> f32 {
    let half = 0.5 * square.z - LAMP_BORDER;
    let depth = max(abs(from_lamp.x), max(abs(from_lamp.y), abs(from_lamp.z)));
    let lifted = from_lamp + face * (lift_for(1.5, face, to_lamp) * depth / half);
    let size = abs(lifted);
    let along_x = size.x >= max(size.y, size.z);
    let along_y = size.y >= size.z;
    let turned = select(select(lifted, lifted.zxy, along_y), lifted.yzx, along_x);
    let layer = select(select(4, 2, along_y), 0, along_x) + i32(turned.z < 0.0);
    let inverse_depth = 1.0 / max(abs(turned.z), LAMP_NEAR);
    let middle = square.xy + turned.xy * (inverse_depth * half);
    let nearness = LAMP_NEAR * inverse_depth;
    var lit = 0.0;
    for (var corner = 0u; corner < 4; corner++) {
        let uv = (middle + vec2f(f32(corner & 1u), f32(corner >> 1u)) - 0.5) * list.texel;
        lit += textureSampleCompareLevel(lamp_maps, shadow_sampler, uv, layer, nearness);
    }
    return 0.25 * lit;
}

struct Beam {
    to_lamp: vec3f,
    // On what faces it.
    irradiance: vec3f,
}

fn lamplight(index: u32, position: vec3f, face: vec3f, normal: vec3f) -> Beam {
    let lamp = list.lamps[index];
    let way = lamp.position - position;
    let squared = max(dot(way, way), 1e-8);
    let inverse_distance = inverseSqrt(squared);
    let to_lamp = way * inverse_distance;
    let spent = squared * lamp.inverse_range_squared;
    let cone = saturate(dot(lamp.direction, -to_lamp) * lamp.cone_scale + lamp.cone_offset);
    let drawn = smoothstep(0.0, 0.5, 1.0 - squared * inverse_distance * lamp.inverse_reach);
    var strength = saturate(1.0 - spent * spent) * cone * cone * drawn / max(squared, 0.01);
    if lamp.square.z > 0.0 && strength * dot(normal, to_lamp) > 0.0 {
        strength *= lamplit(lamp.square, -way, face, to_lamp);
    }
    return Beam(to_lamp, lamp.colour * strength);
}
