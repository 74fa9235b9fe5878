// What every shader knows about the frame. Positions are relative to the frame's origin, which is
// near the head, so that nothing trembles far from the middle of a level. `FrameUniform` in
// src/render/uniforms.rs mirrors this.

struct View {
    clip_from_world: mat4x4f,
    world_from_view: mat4x4f,
    // The tangents of the left, right, lower and upper edge.
    tangents: vec4f,
}

// Where one grid of indirect light is.
struct Lattice {
    centre: vec3f,
    cells_per_metre: f32,
    // In cells from the centre.
    reach: vec3f,
}

struct Bake {
    lattices: array<Lattice, 3>,
    // One over the size of its probes' texture.
    probe_texel: vec3f,
    grid_count: u32,
}

// The view all round from one point, and the turned box that stands for the walls there.
struct Panorama {
    centre: vec3f,
    // In texels, or 0 if there is none.
    side: f32,
    walls_min: vec3f,
    cos_yaw: f32,
    walls_max: vec3f,
    sin_yaw: f32,
    // What it gives on +X, -X, +Y, -Y, +Z and -Z.
    light: array<vec3f, 6>,
}

struct Frame {
    views: array<View, 2>,
    // To the first cascade. The next two are each four times as wide as the last, the close-up is a
    // quarter as wide, and each has a shift here.
    shadow_from_world: mat4x4f,
    shadow_shifts: vec4f,
    close_up_shift: vec2f,
    towards_sun: vec3f,
    // The first cascade's texel in metres, or 0 without shadows.
    shadow_texel: f32,
    sun_colour: vec3f,
    exposure: f32,
    fade: f32,
    vignette: f32,
    // How many words the bits of the lamps take.
    lamp_words: u32,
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
    zenith: vec3f,
    // 1 if the sky is an image, which is turned by the next.
    has_sky_image: f32,
    horizon: vec3f,
    sky_turn: f32,
    ground: vec3f,
    // 0 if the sky's image has the sun in it.
    sun_disc: f32,
    // The sky's light, on what faces up and down.
    sky_above: vec3f,
    // The part of the exposure that is the eye's own.
    eye_gain: f32,
    sky_below: vec3f,
    fill: f32,
    // The light where none has been worked out.
    light_above: vec3f,
    old_bake_share: f32,
    light_below: vec3f,
    old_panorama_share: f32,
    haze: vec3f,
    // The new one, and the one before it.
    bakes: array<Bake, 2>,
    panoramas: array<Panorama, 2>,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(4) var smooth_sampler: sampler;

const PI = 3.14159265;

fn is_shown(position: vec3f) -> bool {
    return all(position >= frame.shown_min) && all(position <= frame.shown_max);
}

// The sky, blurred by `blur` from 0 to 1.
fn sky(direction: vec3f, blur: f32) -> vec3f {
    let from_zenith = 1.0 - saturate(direction.y);
    let paleness = mix(from_zenith * from_zenith * from_zenith, 0.75, blur);
    let above = mix(frame.zenith, frame.horizon, paleness);
    return mix(above, frame.ground, saturate(0.5 * blur - direction.y / (0.12 + 1.5 * blur)));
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
