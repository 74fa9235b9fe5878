// What is seen through frosted glass: the picture so far, blurred. src/render/transmission.rs fills
// the buffer.

@group(0) @binding(15) var transmission_buffer: texture_2d_array<f32>;

// The angle by which thin glass scatters light, for each unit of GGX's alpha.
const SCATTER_PER_ALPHA = 0.35;
const BLUR_TAPS = 12;

// The radius of the blur, in pixels.
fn blur_radius(roughness: f32) -> f32 {
    return SCATTER_PER_ALPHA * roughness * roughness / frame.pixel_tangent;
}

// The mean of a spiral of taps. A mip level alone would show its blocks as the head turns.
fn blurred_picture(pixel: vec2f, view: u32, radius: f32) -> vec3f {
    const GOLDEN_ANGLE = 2.39996323;
    let mip = log2(max(0.35 * radius, 1.0));
    var sum = vec3f(0.0);
    for (var tap = 0; tap < BLUR_TAPS; tap++) {
        let angle = GOLDEN_ANGLE * f32(tap);
        let offset = vec2f(cos(angle), sin(angle)) * (radius * (f32(tap) + 0.5) / f32(BLUR_TAPS));
        let uv = (pixel + offset) * frame.inverse_size;
        sum += textureSampleLevel(transmission_buffer, linear_sampler, uv, view, mip).rgb;
    }
    return sum / f32(BLUR_TAPS);
}
