// The passes that draw casters into a shadow map of the sun or of a lamp, and tinted glass into the
// sun's tint maps.

struct ShadowConstants {
    // The light's projection.
    clip_from_world: mat4x4f,
}

var<immediate> constants: ShadowConstants;

struct VertexOutput {
    @builtin(position) clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) colour: vec4f,
    @location(2) position: vec3f,
    @location(3) @interpolate(flat) seed: f32,
}

@vertex
fn vertex(in: Vertex, @builtin(vertex_index) index: u32) -> VertexOutput {
    let position = world_position(in);
    let clip = constants.clip_from_world * vec4f(position, 1.0);
    let colour = in.colour * vec4f(in.tint.rgb, 1.0) * material.base_colour;
    return VertexOutput(clip, in.uvs, colour, position, card_seed(in, index));
}

// The alpha test, which is only for cut-outs and the solid parts of blended materials.
@fragment
fn fragment(in: VertexOutput) {
    let uv = transformed_uv(BASE_COLOUR, in.uvs);
    var is_open: bool;
    if material.has_coverage_map > 0.5 {
        let alpha = textureSample(colour_map, colour_sampler, uv).a;
        is_open = cut_out_coverage(alpha, uv) < bayer(in.clip.xy, in.seed);
    } else {
        // In a mipmap, what is solid would be averaged away.
        let texel = textureSampleLevel(colour_map, colour_sampler, uv, 0.0);
        let alpha = select(1.0, texel.a * in.colour.a, material.alpha_mode > 0.5);
        is_open = alpha * (1.0 - sample_transmission(in.uvs)) < material.alpha_cutoff;
    }
    if is_open || !is_in_clip_box(in.position) {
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

@fragment
fn tinted(in: VertexOutput) -> @location(0) vec4f {
    let texel = textureSample(colour_map, colour_sampler, transformed_uv(BASE_COLOUR, in.uvs));
    let tint = glass_tint(in.colour * texel, sample_transmission(in.uvs));
    return vec4f(select(vec3f(1.0), tint, is_in_clip_box(in.position)), 1.0);
}
