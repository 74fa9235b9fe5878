// The depth-only pass that draws casters into a shadow map of the sun or of a lamp.

struct ShadowConstants {
    // The light's projection.
    clip_from_world: mat4x4f,
}

var<immediate> constants: ShadowConstants;

struct VertexOutput {
    @builtin(position) clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) alpha: f32,
    @location(2) position: vec3f,
}

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    let position = world_position(in);
    let clip = constants.clip_from_world * vec4f(position, 1.0);
    return VertexOutput(clip, in.uvs, in.colour.a * material.base_colour.a, position);
}

// The alpha test, which is only for alpha-masked materials and the solid parts of blended ones.
@fragment
fn fragment(in: VertexOutput) {
    let texel = textureSample(colour_map, colour_sampler, transformed_uv(0, in.uvs));
    let alpha = select(1.0, texel.a * in.alpha, material.alpha_mode > 0.5);
    let opacity = alpha * (1.0 - sample_transmission(in.uvs));
    if opacity < material.alpha_cutoff || !is_in_clip_box(in.position) {
        discard;
    }
}

// The shader for an opaque caster that is partly outside the clip box.
@fragment
fn clipped(in: VertexOutput) {
    if !is_in_clip_box(in.position) {
        discard;
    }
}
