// What every shader knows about the frame. Positions are relative to the frame's origin, which is
// near the head, so that nothing trembles far from the middle of a level. `FrameUniform` in
// src/render/uniforms.rs mirrors this.

struct View {
    clip_from_world: mat4x4f,
    world_from_view: mat4x4f,
    // The tangents of the left, right, lower and upper edge.
    tangents: vec4f,
}

struct Lamp {
    position: vec3f,
    inverse_range_squared: f32,
    direction: vec3f,
    // This and the offset turn the cosine from the axis into a spot's falloff.
    cone_scale: f32,
    colour: vec3f,
    cone_offset: f32,
}

struct Frame {
    views: array<View, 2>,
    // To the finest cascade. Each of the other two is four times as wide as the last, and has a
    // shift here.
    shadow_from_world: mat4x4f,
    shadow_shifts: vec4f,
    towards_sun: vec3f,
    // The finest cascade's texel in metres, or 0 without shadows.
    shadow_texel: f32,
    sun_colour: vec3f,
    exposure: f32,
    fade: f32,
    vignette: f32,
    lamp_count: u32,
    aspect: f32,
    // A disc that is cut out of walls, to see through them.
    hole_centre: vec3f,
    hole_radius: f32,
    hole_normal: vec3f,
    hole_half_depth: f32,
    // The box outside of which nothing of the level is drawn.
    shown_min: vec3f,
    // 1 while the level is a model in a room.
    is_a_model: f32,
    shown_max: vec3f,
    haze_per_metre: f32,
    world_from_canvas: mat4x4f,
    lamps: array<Lamp, 16>,
}

@group(0) @binding(0) var<uniform> frame: Frame;

const ZENITH = vec3f(0.16, 0.34, 0.78);
const HORIZON = vec3f(0.66, 0.76, 0.88);
const GROUND = vec3f(0.3, 0.28, 0.25);

fn is_shown(position: vec3f) -> bool {
    return all(position >= frame.shown_min) && all(position <= frame.shown_max);
}

// The sky, blurred by `blur` from 0 to 1.
fn sky(direction: vec3f, blur: f32) -> vec3f {
    let from_zenith = 1.0 - saturate(direction.y);
    let above = mix(ZENITH, HORIZON, mix(from_zenith * from_zenith * from_zenith, 0.75, blur));
    return mix(above, GROUND, saturate(0.5 * blur - direction.y / (0.12 + 1.5 * blur)));
}

// Khronos PBR Neutral: colours below 0.76 pass nearly unchanged, and brighter ones roll off towards
// white.
fn tone_mapped(radiance: vec3f) -> vec3f {
    let exposed = radiance * frame.exposure;
    let least = min(exposed.r, min(exposed.g, exposed.b));
    let lifted = exposed - select(0.04, least - 6.25 * least * least, least < 0.08);
    let peak = max(max(lifted.r, 0.76), max(lifted.g, lifted.b));
    let squeezed = 1.0 - 0.0576 / (peak - 0.52);
    return mix(vec3f(squeezed), lifted * (squeezed / peak), 1.0 / (0.15 * (peak - squeezed) + 1.0));
}
