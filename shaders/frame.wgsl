// The per-frame uniforms, and the functions that all shaders share. Positions are relative to the
// frame's origin, which is near the head (camera-relative rendering), so that nothing trembles far
// from the middle of a level. Each struct here is mirrored in src/render/, which the build checks.

struct View {
    clip_from_world: mat4x4f,
    world_from_view: mat4x4f,
    // The tangents of the left, right, lower and upper edge.
    tangents: vec4f,
}

// A thick disc that is cut out of walls, to see through them.
struct Hole {
    centre: vec3f,
    radius: f32,
    normal: vec3f,
    half_depth: f32,
}

// The grid of one cascade's irradiance volume.
struct ProbeGrid {
    centre: vec3f,
    cells_per_metre: f32,
    // The cells in use, from the centre along each axis.
    half_extent: vec3f,
}

// The nested irradiance volumes of one bake, from the finest to the coarsest.
struct IrradianceCascades {
    grids: array<ProbeGrid, 3>,
    // One over the size of the probe texture.
    probe_texel_size: vec3f,
    count: u32,
}

// A cube map taken from one point, with the yawed parallax box that stands for the walls there.
struct ReflectionProbe {
    centre: vec3f,
    // The cube map's side in texels, or 0 if there is no probe.
    resolution: f32,
    box_min: vec3f,
    cos_yaw: f32,
    box_max: vec3f,
    sin_yaw: f32,
    // The light that the cube map gives a surface that faces +X, -X, +Y, -Y, +Z and -Z.
    ambient_cube: array<vec3f, 6>,
}

// All the light that does not come straight from the sun or a lamp.
struct Environment {
    zenith: vec3f,
    // 1 if the sky is an image, which is turned by `sky_yaw`.
    has_sky_image: f32,
    horizon: vec3f,
    sky_yaw: f32,
    ground: vec3f,
    // 1 to draw the sun's disc, or 0 if the sky's image has the sun in it.
    sun_disc: f32,
    // This and `sky_below` are the sky's light on a surface that faces up, and one that faces down.
    sky_above: vec3f,
    // The factor of the exposure that comes from auto-exposure.
    auto_exposure_gain: f32,
    sky_below: vec3f,
    // The strength of the fill light.
    fill: f32,
    // This and `unbaked_below` are the indirect light where none has been baked.
    unbaked_above: vec3f,
    old_irradiance_weight: f32,
    unbaked_below: vec3f,
    old_reflection_weight: f32,
    haze: vec3f,
    // These two hold the new one and then the old one, to crossfade between.
    irradiance: array<IrradianceCascades, 2>,
    reflection_probes: array<ReflectionProbe, 2>,
}

struct Frame {
    views: array<View, 2>,
    // The projection of the sun's first shadow cascade. The next two are each four times as wide as
    // the last, the close-up is a quarter as wide, and each has a shift here.
    shadow_from_world: mat4x4f,
    cascade_shifts: vec4f,
    close_up_shift: vec2f,
    // One over the size of the picture, in pixels.
    inverse_size: vec2f,
    towards_sun: vec3f,
    // The first cascade's texel size in metres, or 0 without shadows.
    shadow_texel_size: f32,
    sun_colour: vec3f,
    exposure: f32,
    fade: f32,
    vignette: f32,
    // How many words of each lamp mask are in use.
    lamp_words: u32,
    aspect: f32,
    sample_count: u32,
    // The side of a pixel, one metre ahead.
    pixel_tangent: f32,
    // 1 if the level has tinted glass, which colours the sun's light.
    has_sun_tints: f32,
    padding: f32,
    hole: Hole,
    // Nothing of the level is drawn outside the clip box.
    clip_box_min: vec3f,
    // 1 while the level is shown as the overview's miniature.
    is_miniature: f32,
    clip_box_max: vec3f,
    haze_per_metre: f32,
    world_from_canvas: mat4x4f,
    environment: Environment,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(4) var linear_sampler: sampler;

const PI = 3.14159265;

fn is_in_clip_box(position: vec3f) -> bool {
    return all(position >= frame.clip_box_min) && all(position <= frame.clip_box_max);
}

// The radiance of the procedural sky, blurred by `blur` from 0 to 1.
fn sky_gradient(direction: vec3f, blur: f32) -> vec3f {
    let from_zenith = 1.0 - saturate(direction.y);
    let horizon_weight = mix(from_zenith * from_zenith * from_zenith, 0.75, blur);
    let above = mix(frame.environment.zenith, frame.environment.horizon, horizon_weight);
    return mix(
        above,
        frame.environment.ground,
        saturate(0.5 * blur - direction.y / (0.12 + 1.5 * blur)),
    );
}

// Exposure, and the Khronos PBR Neutral tone mapper: colours below 0.76 pass nearly unchanged, and
// brighter ones roll off towards white.
fn tone_map(radiance: vec3f) -> vec3f {
    let exposed = radiance * frame.exposure;
    let lowest = min(exposed.r, min(exposed.g, exposed.b));
    let colour = exposed - select(0.04, lowest - 6.25 * lowest * lowest, lowest < 0.08);
    let peak = max(max(colour.r, 0.76), max(colour.g, colour.b));
    let new_peak = 1.0 - 0.0576 / (peak - 0.52);
    return mix(vec3f(new_peak), colour * (new_peak / peak), 1.0 / (0.15 * (peak - new_peak) + 1.0));
}

// Adds noise of under half a step of the 8-bit sRGB picture, so that dark gradients don't band. It
// is the interleaved gradient noise of Jimenez 2014, "Next Generation Post Processing in Call of
// Duty: Advanced Warfare".
fn dither(colour: vec3f, pixel: vec2f) -> vec3f {
    let noise = fract(52.9829189 * fract(dot(pixel, vec2f(0.06711056, 0.00583715)))) - 0.5;
    // About the slope of the sRGB curve.
    let slope = max(2.2 * sqrt(max(colour, vec3f(0.0))) - 0.04, vec3f(0.075));
    return colour + slope * (noise / 255.0);
}
