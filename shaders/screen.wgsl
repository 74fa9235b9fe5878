// Full-screen passes: the sky behind everything, and the fade and vignette in front of it.

@group(0) @binding(7) var sky_image: texture_2d<f32>;

// The room round the overview's miniature is dim, so that the miniature stands out.
const ROOM_FLOOR = vec3f(0.045, 0.052, 0.066);
const ROOM_WALL = vec3f(0.12, 0.135, 0.165);

struct VertexOutput {
    @builtin(position) clip: vec4f,
    // Where the pixel's ray is, one metre ahead of the eye.
    @location(0) view_plane: vec2f,
    @location(1) direction: vec3f,
    @location(2) screen: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(view_index) view: u32) -> VertexOutput {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    let tangents = frame.views[view].tangents;
    let view_plane = mix(tangents.xw, tangents.yz, uv);
    let direction = (frame.views[view].world_from_view * vec4f(view_plane, -1.0, 0.0)).xyz;
    // A window is narrower than a headset, so the vignette is measured against its own edges.
    let half_extent = min(vec2f(1.0), 0.5 * (tangents.yw - tangents.xz));
    let clip = vec4f(uv * 2.0 - 1.0, 0.0, 1.0);
    return VertexOutput(clip, view_plane, direction, view_plane / half_extent);
}

@fragment
fn sky(in: VertexOutput) -> @location(0) vec4f {
    let direction = normalize(in.direction);
    if frame.is_miniature > 0.5 {
        let wall = mix(ROOM_WALL, ROOM_FLOOR, saturate(direction.y));
        return vec4f(mix(ROOM_FLOOR, wall, smoothstep(-0.35, -0.2, direction.y)), 1.0);
    }
    let from_sun = distance(direction, frame.towards_sun);
    let disc = 1.0 - smoothstep(0.014, 0.02, from_sun);
    let glare = 8.0 * disc + 0.1 / (1.0 + 60.0 * from_sun * from_sun);
    var radiance = sky_gradient(direction, 0.0);
    if frame.environment.has_sky_image > 0.5 {
        // The image is equirectangular.
        let azimuth = atan2(direction.z, direction.x) + frame.environment.sky_yaw;
        let u = fract(0.5 + azimuth / (2.0 * PI));
        let uv = vec2f(u, acos(clamp(direction.y, -1.0, 1.0)) / PI);
        radiance = textureSampleLevel(sky_image, linear_sampler, uv, 0.0).rgb;
    }
    let colour = tone_map(radiance + frame.sun_colour * (glare * frame.environment.sun_disc));
    return vec4f(dither(colour, in.clip.xy), 1.0);
}

@fragment
fn fade(in: VertexOutput) -> @location(0) vec4f {
    let clear_radius = mix(1.5, 0.62, frame.vignette);
    let strength = min(4.0 * frame.vignette, 1.0);
    let edge = smoothstep(clear_radius, clear_radius + 0.55, length(in.screen)) * strength;
    // Squared, because blending is linear and perception is not.
    let transmittance = (1.0 - frame.fade) * (1.0 - edge);
    return vec4f(0.0, 0.0, 0.0, 1.0 - transmittance * transmittance);
}
