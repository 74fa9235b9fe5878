// The level as the sun sees it, into one cascade.

var<immediate> cascade: u32;

struct Caster {
    @builtin(position) clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) alpha: f32,
    @location(2) position: vec3f,
}

@vertex
fn vertex(in: Vertex) -> Caster {
    let position = placed(in);
    let finest = frame.shadow_from_world * vec4f(position, 1.0);
    let wider_shift = select(frame.shadow_shifts.xy, frame.shadow_shifts.zw, cascade == 2);
    let shift = select(wider_shift, vec2f(0.0), cascade == 0);
    let clip = vec4f(finest.xy / f32(1u << (2 * cascade)) + shift, finest.zw);
    return Caster(clip, in.uvs, in.colour.a * material.colour.a, position);
}

// Only for alpha-masked materials, and the solid parts of blended ones.
@fragment
fn fragment(in: Caster) {
    let texel = textureSample(colour_map, colour_sampler, uv_for(0, in.uvs));
    let alpha = select(1.0, texel.a * in.alpha, material.alpha_use > 0.5);
    if alpha * (1.0 - transmission_at(in.uvs)) < material.cutoff || !is_shown(in.position) {
        discard;
    }
}

// For what is opaque, and partly outside the box that is shown.
@fragment
fn trimmed(in: Caster) {
    if !is_shown(in.position) {
        discard;
    }
}
