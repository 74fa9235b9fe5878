// What is drawn over the level: the arc, markers, hands, text and panels. src/canvas/ makes the
// triangles.

@group(0) @binding(3) var glyph_atlas: texture_2d<f32>;
// A frame that shows another frame's picture has no sky, and binds that picture in its place.
@group(0) @binding(7) var picture_image: texture_2d<f32>;

// The spaces that a vertex can be in.
const WORLD = 0u;
const DECAL = 1u;
const SCREEN = 2u;
// The left eye's hidden area mesh. The right eye's is the next value.
const HIDDEN_AREA = 3u;
// A flag beside the space, for a quarter of a rounded rectangle. Its UVs are measured from the centre
// of the corner's circle, in radii.
const ROUNDED = 8u;
// A flag for a vertex of src/canvas/mesh.rs, which `studio_light` shades.
const LIT = 16u;

struct VertexOutput {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(perspective, centroid) colour: vec4f,
    @location(2) @interpolate(flat) is_rounded: u32,
}

fn project(position: vec3f, space: u32, view: u32) -> vec4f {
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
    return clip;
}

const AMBIENT = 0.16;
const DIFFUSE = 0.84;
const HIGHLIGHT = 0.05;
const HIGHLIGHT_EXPONENT = 16.0;
const RIM = 0.07;
// The length of the sum of the directions to the camera and to the light, for a hand at chest height.
// A higher hand gets a duller highlight.
const HALF_VECTOR_LENGTH = 1.9;

// A wrapped diffuse term, a Blinn-Phong highlight, and a rim that parts a dark mesh from a dark room.
// The cosines are from the normal to the camera and to the light.
fn studio_light(colour: vec4f, cosines: vec2f) -> vec4f {
    let wrapped = 0.5 + 0.5 * cosines.y;
    let halfway = clamp((cosines.x + cosines.y) / HALF_VECTOR_LENGTH, 1e-3, 1.0);
    let grazing = 1.0 - abs(cosines.x);
    let diffuse = AMBIENT + DIFFUSE * wrapped * wrapped * wrapped;
    let shine = HIGHLIGHT * pow(halfway, HIGHLIGHT_EXPONENT) + RIM * grazing * grazing * grazing;
    return vec4f(colour.rgb * diffuse + shine * colour.a, 1.0);
}

@vertex
fn vertex(
    @location(0) position: vec3f,
    @location(1) uv: vec2f,
    @location(2) colour: vec4f,
    @location(3) flags: u32,
    @builtin(view_index) view: u32,
) -> VertexOutput {
    let clip = project(position, flags % ROUNDED, view);
    if (flags & LIT) != 0u {
        // The inside of a rounded rectangle is solid.
        return VertexOutput(clip, vec2f(), studio_light(colour, uv), 1u);
    }
    return VertexOutput(clip, uv, colour, flags / ROUNDED);
}

// The plane and the look of src/canvas/flat_shapes.rs.
struct FlatConstants {
    origin: vec3f,
    space: u32,
    right: vec3f,
    line_width: f32,
    up: vec3f,
    padding: f32,
    colour: vec4f,
}

var<immediate> shapes: FlatConstants;

fn flat_point(at: vec2f, view: u32) -> VertexOutput {
    let position = shapes.origin + shapes.right * at.x + shapes.up * at.y;
    return VertexOutput(project(position, shapes.space, view), vec2f(), shapes.colour, 0u);
}

@vertex
fn flat_triangle(@location(0) corner: vec2f, @builtin(view_index) view: u32) -> VertexOutput {
    return flat_point(corner, view);
}

// Each instance is a line of two triangles, with square caps that join up with the next line.
@vertex
fn flat_line(
    @location(0) ends: vec4f,
    @builtin(vertex_index) index: u32,
    @builtin(view_index) view: u32,
) -> VertexOutput {
    let corner = index % 3u + index / 3u;
    let span = ends.zw - ends.xy;
    let along = select(vec2f(1.0, 0.0), normalize(span), dot(span, span) > 0.0) * shapes.line_width / 2.0;
    let end = select(ends.xy - along, ends.zw + along, (corner & 1u) != 0u);
    return flat_point(end + vec2f(-along.y, along.x) * select(-1.0, 1.0, corner >= 2u), view);
}

@fragment
fn plain(in: VertexOutput) -> @location(0) vec4f {
    return vec4f(in.colour.rgb * in.colour.a, in.colour.a);
}

@fragment
fn picture(in: VertexOutput) -> @location(0) vec4f {
    // The sampler may wrap round.
    let half_texel = 0.5 / vec2f(textureDimensions(picture_image));
    let uv = clamp(in.uv, half_texel, 1.0 - half_texel);
    return vec4f(textureSampleLevel(picture_image, linear_sampler, uv, 0.0).rgb, 1.0);
}

fn opacity(in: VertexOutput) -> f32 {
    // The atlas is an SDF of the glyphs. Plain shapes point at a texel that is deep inside one.
    let glyph = textureSampleLevel(glyph_atlas, linear_sampler, in.uv, 0.0).r - 0.48;
    let corner = 1.0 - length(max(in.uv, vec2f()));
    let signed_distance = select(glyph, corner, in.is_rounded != 0u);
    return in.colour.a
        * saturate(signed_distance / clamp(fwidth(signed_distance), 1e-3, 0.45) + 0.5);
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4f {
    let alpha = opacity(in);
    return vec4f(in.colour.rgb * alpha, alpha);
}

// A pixel has one depth, which goes to whatever makes up most of it. Over black, the faintest
// text does.
@fragment
fn solid_parts(in: VertexOutput) {
    if opacity(in) < mix(0.5, 0.05, frame.fade) {
        discard;
    }
}
