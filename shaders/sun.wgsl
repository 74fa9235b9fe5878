// The sun, and its cascaded shadow maps.

@group(0) @binding(1) var shadow_map: texture_depth_2d_array;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;
// The colour of the glass that the light passes before it meets anything opaque.
@group(0) @binding(14) var sun_tints: texture_2d_array<f32>;

const SHADOW_MAP_SIZE = 2048.0;
// A cascade is used only this far from its middle, so that no sample falls off its edge.
const CASCADE_EDGE = 0.98;
// From here to the edge of the widest cascade, shadows fade rather than end on a line.
const SHADOW_FADE_START = 0.85;
// Where the sun really comes in, the indirect light is more than this share of it.
const MIN_BOUNCE_RATIO = 0.002;
const CLOSE_UP_LAYER = 3;
// The close-up's filter is twice this many texels wide.
const CLOSE_UP_PAIRS = 5;

// Normal offset bias: a point is moved off its surface, against shadow acne. It is never moved
// towards the light, which would take it through a thin wall. The offset and the filter's radius
// are in texels.
fn normal_offset(filter_radius: f32, face_normal: vec3f, to_light: vec3f) -> f32 {
    return 1.0 + filter_radius * length(cross(face_normal, to_light));
}

// One tap of the hardware's percentage-closer filter (PCF), which blends 2x2 comparisons.
fn pcf_tap(texel: vec2f, layer: i32, depth: f32) -> f32 {
    let uv = texel / SHADOW_MAP_SIZE;
    return textureSampleCompareLevel(shadow_map, shadow_sampler, uv, layer, depth);
}

// PCF of the first cascade with a cubic B-spline over 4x4 texels, from four bilinear taps.
fn pcf_b_spline(texel: vec2f, depth: f32) -> f32 {
    let first = floor(texel - 0.5);
    let t = texel - 0.5 - first;
    let s = 1.0 - t;
    let first_weight = s * s * s / 6.0;
    let last_weight = t * t * t / 6.0;
    let low_weight = first_weight + 2.0 / 3.0 - t * t + 3.0 * last_weight;
    let low = first + 0.5 - first_weight / low_weight;
    let high = first + 1.5 + last_weight / (1.0 - low_weight);
    let upper = mix(pcf_tap(vec2f(high.x, low.y), 0, depth), pcf_tap(low, 0, depth), low_weight.x);
    let lower = mix(pcf_tap(high, 0, depth), pcf_tap(vec2f(low.x, high.y), 0, depth), low_weight.x);
    return mix(lower, upper, low_weight.y);
}

// For two texels that follow each other at this distance from a point: where to sample between
// them, and their weight together.
fn bilinear_pair(distance: f32) -> vec2f {
    let offsets = vec2f(distance, distance + 1.0) / f32(CLOSE_UP_PAIRS);
    let weights = saturate(1.0 - offsets * offsets) + 1e-6;
    let weight = weights.x + weights.y;
    return vec2f(distance + weights.y / weight, weight);
}

// PCF of the close-up, with the same width of penumbra. Its texels are too small to show as steps.
fn pcf_close_up(texel: vec2f, depth: f32) -> f32 {
    let start = floor(texel - 0.5) + 1.5 - f32(CLOSE_UP_PAIRS) - texel;
    var sum = vec2f(0.0);
    for (var row = 0; row < CLOSE_UP_PAIRS; row++) {
        let down = bilinear_pair(start.y + f32(2 * row));
        for (var column = 0; column < CLOSE_UP_PAIRS; column++) {
            let across = bilinear_pair(start.x + f32(2 * column));
            let lit = pcf_tap(texel + vec2f(across.x, down.x), CLOSE_UP_LAYER, depth);
            sum += vec2f(lit, 1.0) * (across.y * down.y);
        }
    }
    return sum.x / sum.y;
}

// The share of the sun's light that is not shadowed, from the finest cascade that holds the point.
fn sun_visibility(position: vec3f, face_normal: vec3f, is_dark: bool) -> vec3f {
    // The cascades share their axes and their depth, so each is a scale and a shift of the first.
    let to_first = frame.shadow_from_world;
    let first = (to_first * vec4f(position, 1.0)).xyz;
    let near = abs(first.xy);
    let middle = abs(first.xy * 0.25 + frame.cascade_shifts.xy);
    let in_near = max(near.x, near.y) < CASCADE_EDGE;
    let in_middle = max(middle.x, middle.y) < CASCADE_EDGE;
    let scale = select(select(0.0625, 0.25, in_middle), 1.0, in_near);
    let wider_shift = select(frame.cascade_shifts.zw, frame.cascade_shifts.xy, in_middle);
    let shift = select(wider_shift, vec2f(0.0), in_near);
    let offset = normal_offset(select(1.4, 2.0, in_near), face_normal, frame.towards_sun);
    let biased = first
        + (to_first * vec4f(face_normal, 0.0)).xyz * (offset * frame.shadow_texel_size / scale);
    let clip = biased.xy * scale + shift;
    let texel = (clip * 0.5 + 0.5) * SHADOW_MAP_SIZE;
    let layer = select(select(2, 1, in_middle), 0, in_near);
    var tint = vec3f(1.0);
    // Glass would find its own colour there.
    if frame.has_sun_tints > 0.5 && material.transmission == 0.0 {
        let uv = texel / SHADOW_MAP_SIZE;
        tint = textureSampleLevel(sun_tints, linear_sampler, uv, layer, 0.0).rgb;
    }
    if in_near {
        let lit = pcf_b_spline(texel, biased.z);
        let close_up = clip * 4.0 + frame.close_up_shift;
        let weight = saturate((CASCADE_EDGE - max(abs(close_up.x), abs(close_up.y))) * 8.0);
        // Few pixels are on a shadow's edge, so they can afford many samples.
        if lit > 0.0 && lit < 0.9999 && weight > 0.0 && frame.is_miniature < 0.5 {
            let close_up_texel = (close_up * 0.5 + 0.5) * SHADOW_MAP_SIZE;
            return tint * mix(lit, pcf_close_up(close_up_texel, biased.z), weight);
        }
        return tint * lit;
    }
    // One texel of the next map is as wide as the whole of that filter.
    var lit = pcf_tap(texel, layer, biased.z);
    // That texel is also wider than a thin wall. In a dark room, a penumbra is such a light leak.
    if is_dark && lit < 0.9999 {
        lit = 0.0;
    }
    let fade = saturate((max(abs(clip.x), abs(clip.y)) - SHADOW_FADE_START) * 8.0);
    return mix(tint * lit, vec3f(1.0), select(fade, 0.0, in_middle));
}

// The sun's irradiance on a surface that faces it, with shadows.
fn sunlight(position: vec3f, face_normal: vec3f, normal: vec3f, indirect: vec3f) -> vec3f {
    if frame.shadow_texel_size > 0.0 && dot(normal, frame.towards_sun) > 0.0 {
        let is_dark = all(indirect <= MIN_BOUNCE_RATIO * frame.sun_colour);
        return frame.sun_colour * sun_visibility(position, face_normal, is_dark);
    }
    return frame.sun_colour;
}
