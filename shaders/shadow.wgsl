// The level as the sun or a lamp sees it.

var<immediate> clip_from_world: mat4x4f;

struct Caster {
    @builtin(position) clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) alpha: f32,
    @location(2) position: vec3f,
}

@vertex
fn vertex(in: Vertex) -> Caster {
    let position = placed(in);
    let clip = clip_from_world * vec4f(position, 1.0);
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
