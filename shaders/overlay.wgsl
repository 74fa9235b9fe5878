// What is drawn over the level: the arc, markers, hands, text and panels. src/canvas/ makes the
// triangles.

@group(0) @binding(3) var glyph_atlas: texture_2d<f32>;

// The spaces that a vertex can be in.
const WORLD = 0u;
const DECAL = 1u;
const SCREEN = 2u;
// The left eye's hidden area mesh. The right eye's is the next value.
const HIDDEN_AREA = 3u;

struct VertexOutput {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(perspective, centroid) colour: vec4f,
}

@vertex
fn vertex(
    @location(0) position: vec3f,
    @location(1) uv: vec2f,
    @location(2) colour: vec4f,
    @location(3) space: u32,
    @builtin(view_index) view: u32,
) -> VertexOutput {
    var clip = frame.views[view].clip_from_world * (frame.world_from_canvas * vec4f(position, 1.0));
    if space == DECAL {
        // A depth bias: the decal is nearer in depth alone, so it wins against the surface that it
        // lies on and still appears where it is.
        clip.z *= 1.004 + 0.03 / max(clip.w, 0.3);
    } else if space == SCREEN {
        clip = vec4f(position.x / frame.aspect, -position.y, 1.0, 1.0);
    } else if space >= HIDDEN_AREA {
        let tangents = frame.views[view].tangents;
        let ndc = (position.xy - tangents.xw) / (tangents.yz - tangents.xw) * 2.0 - 1.0;
        clip = vec4f(select(vec2f(2.0), ndc, space - HIDDEN_AREA == view), 1.0, 1.0);
    }
    return VertexOutput(clip, uv, colour);
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4f {
    // The atlas is an SDF of the glyphs. Plain shapes point at a texel that is deep inside one.
    let signed_distance = textureSampleLevel(glyph_atlas, linear_sampler, in.uv, 0.0).r - 0.47;
    let alpha = in.colour.a
        * saturate(signed_distance / clamp(fwidth(signed_distance), 1e-3, 0.45) + 0.5);
    return vec4f(in.colour.rgb * alpha, alpha);
}
