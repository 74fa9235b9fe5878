// What covers the whole view: the sky behind everything, and the fade and vignette before it.

@group(0) @binding(7) var sky_image: texture_2d<f32>;

// The room round a model is dim, so that the model stands out.
const ROOM_FLOOR = vec3f(0.045, 0.052, 0.066);
const ROOM_WALL = vec3f(0.12, 0.135, 0.165);

struct Ray {
    @builtin(position) clip: vec4f,
    // Where the pixel's ray is, one metre ahead of the eye.
    @location(0) ahead: vec2f,
    @location(1) direction: vec3f,
    @location(2) screen: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, @builtin(view_index) view: u32) -> Ray {
    let uv = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 2.0;
    let edges = frame.views[view].tangents;
    let ahead = mix(edges.xw, edges.yz, uv);
    let direction = (frame.views[view].world_from_view * vec4f(ahead, -1.0, 0.0)).xyz;
    // A window is narrower than a headset, so the vignette is measured against its own edges.
    let half = min(vec2f(1.0), 0.5 * (edges.yw - edges.xz));
    return Ray(vec4f(uv * 2.0 - 1.0, 0.0, 1.0), ahead, direction, ahead / half);
}

@fragment
fn backdrop(in: Ray) -> @location(0) vec4f {
    let direction = normalize(in.direction);
    if frame.is_a_model > 0.5 {
        let wall = mix(ROOM_WALL, ROOM_FLOOR, saturate(direction.y));
        return vec4f(mix(ROOM_FLOOR, wall, smoothstep(-0.35, -0.2, direction.y)), 1.0);
    }
    let from_sun = distance(direction, frame.towards_sun);
    let glare = 8.0 * smoothstep(0.02, 0.014, from_sun) + 0.1 / (1.0 + 60.0 * from_sun * from_sun);
    var radiance = sky(direction, 0.0);
    if frame.has_sky_image > 0.5 {
        let across = fract(0.5 + (atan2(direction.z, direction.x) + frame.sky_turn) / (2.0 * PI));
        let uv = vec2f(across, acos(clamp(direction.y, -1.0, 1.0)) / PI);
        radiance = textureSampleLevel(sky_image, smooth_sampler, uv, 0.0).rgb;
    }
    return vec4f(tone_mapped(radiance + frame.sun_colour * (glare * frame.sun_disc)), 1.0);
}

@fragment
fn veil(in: Ray) -> @location(0) vec4f {
    let clear_radius = mix(1.5, 0.62, frame.vignette);
    let strength = min(4.0 * frame.vignette, 1.0);
    let edge = smoothstep(clear_radius, clear_radius + 0.55, length(in.screen)) * strength;
    // Squared, because blending is linear and the eye is not.
    let light = (1.0 - frame.fade) * (1.0 - edge);
    return vec4f(0.0, 0.0, 0.0, 1.0 - light * light);
}
