// The level as the sun sees it, into one cascade.

var<immediate> cascade: u32;

struct Caster {
    @builtin(position) clip: vec4f,
    @location(0) uv_alpha: vec3f,
}

@vertex
fn vertex(in: Vertex) -> Caster {
    let finest = frame.shadow_from_world * vec4f(placed(in), 1.0);
    let wider_shift = select(frame.shadow_shifts.xy, frame.shadow_shifts.zw, cascade == 2);
    let shift = select(wider_shift, vec2f(0.0), cascade == 0);
    let clip = vec4f(finest.xy / f32(1u << (2 * cascade)) + shift, finest.zw);
    return Caster(clip, vec3f(uv_for(0, in.uvs), in.colour.a * material.colour.a));
}

// Only for alpha-masked materials.
@fragment
fn fragment(in: Caster) {
    let alpha = textureSample(colour_map, colour_sampler, in.uv_alpha.xy).a * in.uv_alpha.z;
    if alpha < material.cutoff {
        discard;
    }
}
