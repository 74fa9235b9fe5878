// The sun, and its shadow maps.

@group(0) @binding(1) var shadow_map: texture_depth_2d_array;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;

const SHADOW_MAP_SIZE = 2048.0;
// A cascade is used only this far from its middle, so that no sample falls off its edge.
const CASCADE_EDGE = 0.98;
// From here to the edge of the widest cascade, shadows fade rather than end on a line.
const SHADOW_FADE = 0.85;
// Where the sun really comes in, the indirect light is more than this share of it.
const GLOOM = 0.002;
const CLOSE_UP = 3;
// Its filter is twice this many texels wide.
const CLOSE_UP_PAIRS = 5;

// A point is lifted off its surface, so that the surface doesn't shadow itself. It is never moved
// towards the light, which would take it through a thin wall. The lift is in texels, for a filter
// that reaches so many.
fn lift_for(filter_reach: f32, face: vec3f, to_light: vec3f) -> f32 {
    return 1.0 + filter_reach * length(cross(face, to_light));
}

fn lit_at(texel: vec2f, layer: i32, depth: f32) -> f32 {
    let uv = texel / SHADOW_MAP_SIZE;
    return textureSampleCompareLevel(shadow_map, shadow_sampler, uv, layer, depth);
}

// A cubic B-spline over 4x4 texels, from four samples that each blend two by two.
fn softly_lit_at(texel: vec2f, depth: f32) -> f32 {
    let first = floor(texel - 0.5);
    let part = texel - 0.5 - first;
    let rest = 1.0 - part;
    let before = rest * rest * rest / 6.0;
    let after = part * part * part / 6.0;
    let low_weight = before + 2.0 / 3.0 - part * part + 3.0 * after;
    let low = first + 0.5 - before / low_weight;
    let high = first + 1.5 + after / (1.0 - low_weight);
    let upper = mix(lit_at(vec2f(high.x, low.y), 0, depth), lit_at(low, 0, depth), low_weight.x);
    let lower = mix(lit_at(high, 0, depth), lit_at(vec2f(low.x, high.y), 0, depth), low_weight.x);
    return mix(lower, upper, low_weight.y);
}

// For two texels that follow each other at this distance from a point: where to sample between
// them, and their weight together.
fn pair_at(distance: f32) -> vec2f {
    let both = vec2f(distance, distance + 1.0) / f32(CLOSE_UP_PAIRS);
    let weights = saturate(1.0 - both * both) + 1e-6;
    let weight = weights.x + weights.y;
    return vec2f(distance + weights.y / weight, weight);
}

// The same width of edge from the close-up, whose texels are too small to show as steps.
fn smoothly_lit_at(texel: vec2f, depth: f32) -> f32 {
    let start = floor(texel - 0.5) + 1.5 - f32(CLOSE_UP_PAIRS) - texel;
    var sum = vec2f(0.0);
    for (var row = 0; row < CLOSE_UP_PAIRS; row++) {
        let down = pair_at(start.y + f32(2 * row));
        for (var column = 0; column < CLOSE_UP_PAIRS; column++) {
            let across = pair_at(start.x + f32(2 * column));
            let lit = lit_at(texel + vec2f(across.x, down.x), CLOSE_UP, depth);
            sum += vec2f(lit, 1.0) * (across.y * down.y);
        }
    }
    return sum.x / sum.y;
}

fn sunlit(position: vec3f, face: vec3f, is_gloomy: bool) -> f32 {
    // The cascades share their axes and their depth, so each is a scale and a shift of the first.
    let to_first = frame.shadow_from_world;
    let first = (to_first * vec4f(position, 1.0)).xyz;
    let near = abs(first.xy);
    let middle = abs(first.xy * 0.25 + frame.shadow_shifts.xy);
    let in_near = max(near.x, near.y) < CASCADE_EDGE;
    let in_middle = max(middle.x, middle.y) < CASCADE_EDGE;
    let scale = select(select(0.0625, 0.25, in_middle), 1.0, in_near);
    let wider_shift = select(frame.shadow_shifts.zw, frame.shadow_shifts.xy, in_middle);
    let shift = select(wider_shift, vec2f(0.0), in_near);
    let lift = lift_for(select(1.4, 2.0, in_near), face, frame.towards_sun);
    let lifted = first + (to_first * vec4f(face, 0.0)).xyz * (lift * frame.shadow_texel / scale);
    let clip = lifted.xy * scale + shift;
    let texel = (clip * 0.5 + 0.5) * SHADOW_MAP_SIZE;
    if in_near {
        let lit = softly_lit_at(texel, lifted.z);
        let close = clip * 4.0 + frame.close_up_shift;
        let share = saturate((CASCADE_EDGE - max(abs(close.x), abs(close.y))) * 8.0);
        // Few pixels are on a shadow's edge, so they can afford many samples.
        if lit > 0.0 && lit < 0.9999 && share > 0.0 && frame.is_a_model < 0.5 {
            let close_texel = (close * 0.5 + 0.5) * SHADOW_MAP_SIZE;
            return mix(lit, smoothly_lit_at(close_texel, lifted.z), share);
        }
        return lit;
    }
    // One texel of the next map is as wide as the whole of that filter.
    var lit = lit_at(texel, select(2, 1, in_middle), lifted.z);
    // It is also wider than a thin wall. In a dark room, the edge of a shadow is such a leak.
    if is_gloomy && lit < 0.9999 {
        lit = 0.0;
    }
    let faded = saturate((max(abs(clip.x), abs(clip.y)) - SHADOW_FADE) * 8.0);
    return mix(lit, 1.0, select(faded, 0.0, in_middle));
}

fn sunlight(position: vec3f, face: vec3f, normal: vec3f, indirect: vec3f) -> vec3f {
    if frame.shadow_texel > 0.0 && dot(normal, frame.towards_sun) > 0.0 {
        let is_gloomy = all(indirect <= GLOOM * frame.sun_colour);
        return frame.sun_colour * sunlit(position, face, is_gloomy);
    }
    return frame.sun_colour;
}
