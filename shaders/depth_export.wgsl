// Copies one view's depth buffer into an XR runtime's image.

@group(0) @binding(0) var depths: texture_depth_2d;
@group(0) @binding(1) var sampled_depths: texture_depth_multisampled_2d;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

// The hidden area mesh lies on the near plane, from where the least move of the head would warp it
// into view. So it goes to the far one.
fn exported(depth: f32) -> f32 {
    return select(depth, 0.0, depth >= 1.0);
}

@fragment
fn single_sampled(@builtin(position) pixel: vec4f) -> @builtin(frag_depth) f32 {
    return exported(textureLoad(depths, vec2u(pixel.xy), 0));
}

// One sample is taken, since a mean at an edge would be a surface that is not there.
@fragment
fn multisampled(@builtin(position) pixel: vec4f) -> @builtin(frag_depth) f32 {
    return exported(textureLoad(sampled_depths, vec2u(pixel.xy), 0));
}
