// What is drawn over the level: the arc, markers, hands, text and panels. src/canvas/ makes the
// triangles.

@group(0) @binding(3) var glyphs: texture_2d<f32>;

const WORLD = 0u;
const DECAL = 1u;
const SCREEN = 2u;
// And one more for the right eye.
const HIDDEN_AREA = 3u;

struct Corner {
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
) -> Corner {
    var clip = frame.views[view].clip_from_world * (frame.world_from_canvas * vec4f(position, 1.0));
    if space == DECAL {
        // Nearer in depth alone, so it wins against the surface that it lies on and still looks
        // where it is.
        clip.z *= 1.004 + 0.03 / max(clip.w, 0.3);
    } else if space == SCREEN {
        clip = vec4f(position.x / frame.aspect, -position.y, 1.0, 1.0);
    } else if space >= HIDDEN_AREA {
        let edges = frame.views[view].tangents;
        let on_screen = (position.xy - edges.xw) / (edges.yz - edges.xw) * 2.0 - 1.0;
        clip = vec4f(select(vec2f(2.0), on_screen, space - HIDDEN_AREA == view), 1.0, 1.0);
    }
    return Corner(clip, uv, colour);
}

@fragment
fn fragment(in: Corner) -> @location(0) vec4f {
    // The atlas holds distances to the glyphs' outlines. Shapes point at a texel that is deep
    // inside.
    let inside = textureSampleLevel(glyphs, smooth_sampler, in.uv, 0.0).r - 0.47;
    let alpha = in.colour.a * saturate(inside / clamp(fwidth(inside), 1e-3, 0.45) + 0.5);
    return vec4f(in.colour.rgb * alpha, alpha);
}
