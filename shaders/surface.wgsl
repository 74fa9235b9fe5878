// Forward shading of the level's surfaces: glTF's metallic-roughness PBR under the sun, the level's
// own lamps and the indirect light. With HAS_MAPS false only the base colour is a texture, which is
// what most level materials need. HAS_ATLAS adds atlases to the maps.
// IS_CLIPPED, which clips to the hole and the clip box, is a
// variant of its own, because a shader that can discard is slower.

@group(1) @binding(2) var surface_map: texture_2d<f32>;
@group(1) @binding(3) var normal_map: texture_2d<f32>;
@group(1) @binding(4) var occlusion_map: texture_2d<f32>;
@group(1) @binding(5) var emissive_map: texture_2d<f32>;
@group(1) @binding(7) var light_map: texture_2d<f32>;
@group(1) @binding(8) var specular_colour_map: texture_2d<f32>;
@group(1) @binding(9) var specular_strength_map: texture_2d<f32>;
@group(1) @binding(11) var surface_sampler: sampler;
@group(1) @binding(12) var normal_sampler: sampler;
@group(1) @binding(13) var occlusion_sampler: sampler;
@group(1) @binding(14) var emissive_sampler: sampler;
@group(1) @binding(16) var light_sampler: sampler;
@group(1) @binding(17) var specular_colour_sampler: sampler;
@group(1) @binding(18) var specular_strength_sampler: sampler;

// The hole cuts only surfaces whose normal has less than this in Y.
const MAX_WALL_NORMAL_Y = 0.7;
// Rounding to 8 bits alone makes a normal map's texel this much shorter than 1.
const NORMAL_ROUNDING = 0.008;

struct VertexOutput {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uvs: vec4f,
    // Sampled at the centroid, because a colour extrapolated past a thin triangle's edge sparkles.
    @location(3) @interpolate(perspective, centroid) colour: vec4f,
    @location(4) tangent: vec4f,
    @location(5) @interpolate(flat) opacity: f32,
    @location(6) @interpolate(flat) seed: f32,
}

fn clip_position(in: Vertex, view: u32) -> vec4f {
    let clip = frame.views[view].clip_from_world * vec4f(world_position(in), 1.0);
    return clip * vec4f(1.0, 1.0, in.depth_scale, 1.0);
}

// For the depth prepass. Both positions are invariant, so the colour pass finds the same depth.
@vertex
fn depth_vertex(
    in: Vertex,
    @builtin(view_index) view: u32,
) -> @builtin(position) @invariant vec4f {
    return clip_position(in, view);
}

@vertex
fn vertex(
    in: Vertex,
    @builtin(vertex_index) index: u32,
    @builtin(view_index) view: u32,
) -> VertexOutput {
    let position = world_position(in);
    let x = in.row_x.xyz;
    let y = in.row_y.xyz;
    let z = in.row_z.xyz;
    let cofactors = mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    let mirrored = dot(x, cofactors[0]) < 0.0;
    let normal = in.normal.xyz * cofactors * select(1.0, -1.0, mirrored);
    let unit_or_zero = normal * inverseSqrt(max(dot(normal, normal), 1e-30));
    let uvs = select(vec4f(transformed_uv(BASE_COLOUR, in.uvs), 0.0, 0.0), in.uvs, HAS_MAPS);
    let clip = clip_position(in, view);
    let handedness = in.tangent.w * select(1.0, -1.0, mirrored);
    let in_world = vec4f(in.tangent.xyz * mat3x3f(x, y, z), handedness);
    let tangent = select(in_world, in.tangent, HAS_ATLAS);
    let colour = in.colour * vec4f(in.tint.rgb, 1.0) * material.base_colour;
    let seed = card_seed(in, index);
    return VertexOutput(clip, position, unit_or_zero, uvs, colour, tangent, in.tint.a, seed);
}

fn map_uv(slot: u32, in: VertexOutput) -> vec2f {
    
    return select(in.uvs.xy, transformed_uv(slot, in.uvs), HAS_MAPS);
}

// The texel of a slot's map, or white if the material has none.
fn sample_map(slot: u32, map: texture_2d<f32>, map_sampler: sampler, in: VertexOutput) -> vec4f {
    if (HAS_MAPS || slot == BASE_COLOUR) && has_map(slot) {
        let shares_tiles = material.uv_rows[2 * slot].w == material.uv_rows[2 * BASE_COLOUR].w;
        if HAS_ATLAS && shares_tiles {
            return sample_atlas(slot, map, map_sampler, chosen_uv(slot, in.uvs), in.tangent);
        }
        return textureSample(map, map_sampler, map_uv(slot, in));
    }
    return vec4f(1.0);
}

fn base_colour(in: VertexOutput) -> vec4f {
    return in.colour * sample_map(BASE_COLOUR, colour_map, colour_sampler, in);
}

fn transmission_at(in: VertexOutput) -> f32 {
    let texel = sample_map(TRANSMISSION, transmission_map, transmission_sampler, in);
    return material.transmission * texel.r;
}

// The diffuse and the specular radiance from the sun and all the lamps.
fn direct_light(surface: Surface, point: ShadingPoint, indirect: vec3f) -> mat2x3f {
    let sun = IncidentLight(
        frame.towards_sun,
        sunlight(point.position, point.face_normal, point.normal, indirect),
    );
    var sum = surface_brdf(surface, sun);
    if frame.lamp_words > 0 {
        var lamps = lamps_at(point.position);
        while has_next_lamp(&lamps) {
            let index = next_lamp(&lamps);
            let light = lamplight(index, point.position, point.face_normal, point.normal);
            if any(light.irradiance > vec3f(0.0)) {
                sum += surface_brdf(surface, light);
            }
        }
    }
    return sum;
}

// The tangent frame (TBN) comes from the mesh's own tangent, which is the one that the map was
// baked for. Without one it comes from the screen-space derivatives of the UVs.
//
// In w is the variance of the normals that the mipmap has averaged, which shows in how short their
// mean is. Toksvig 2005, "Mipmapping Normal Maps".
fn apply_normal_map(
    normal: vec3f,
    mesh_tangent: vec4f,
    dx: vec3f,
    dy: vec3f,
    uv: vec2f,
    side: f32,
) -> vec4f {
    let has_tangent = abs(mesh_tangent.w) > 0.01 && dot(mesh_tangent.xyz, mesh_tangent.xyz) > 0.0;
    let duv_dx = dpdx(uv);
    let duv_dy = dpdy(uv);
    let handedness = select(1.0, -1.0, duv_dx.x * duv_dy.y - duv_dx.y * duv_dy.x < 0.0);
    let derived_tangent = (dx * duv_dy.y - dy * duv_dx.y) * handedness;
    let along_u = select(derived_tangent, mesh_tangent.xyz, has_tangent);
    let along_v = (dy * duv_dx.x - dx * duv_dy.x) * handedness;
    let projected = along_u - normal * dot(normal, along_u);
    let tangent = projected * inverseSqrt(max(dot(projected, projected), 1e-36));
    let perpendicular = cross(normal, tangent);
    let derived_side = select(1.0, -1.0, dot(perpendicular, along_v) > 0.0);
    let bitangent = perpendicular * select(derived_side, sign(mesh_tangent.w) * side, has_tangent);
    let texel = textureSample(normal_map, normal_sampler, uv).xyz * 2.0 - 1.0;
    let tilt = (tangent * texel.x + bitangent * texel.y) * (material.normal_scale * side);
    let shortness = max(1.0 - NORMAL_ROUNDING - length(texel), 0.0);
    let variance = shortness * material.normal_scale * material.normal_scale;
    return vec4f(normalize(tilt + normal * max(texel.z, 1e-3)), variance);
}

// A pixel is shaded at its middle, even if only its edge shows the triangle. Where a floor goes on
// under a wall, that may be in the next room. So light is looked up a pixel or two nearer to the
// head, which is always on this side: back along the ray, and also along the surface.
fn shading_point(
    in: VertexOutput,
    dx: vec3f,
    dy: vec3f,
    face_normal: vec3f,
    normal: vec3f,
) -> ShadingPoint {
    let footprint = sqrt(vec2f(dot(dx, dx), dot(dy, dy)));
    let pixel = min(footprint.x, footprint.y);
    let pull_distance = 0.7 * max(footprint.x, footprint.y) + pixel;
    let pull_back = min(pull_distance / max(length(in.position), 1e-4), 0.2);
    let head_height = -dot(face_normal, in.position);
    let along_surface = in.position + face_normal * head_height;
    let inward = along_surface * (pixel / max(length(along_surface), pixel + 1e-6));
    let position = in.position * (1.0 - pull_back) - inward;
    return ShadingPoint(position, head_height * pull_back, face_normal, normal, in.opacity < 0.0);
}

// The triangle's normal, from the screen-space derivatives of its position.
fn flat_normal(dx: vec3f, dy: vec3f) -> vec3f {
    // Scaled up, because the square of so small an area would underflow.
    return normalize(cross(dy, dx) * 1e6);
}

// The factor that turns a vertex normal to the side that is seen. That is the winding's to say,
// unless the normal then points into the surface, as it does where only one of the two was flipped.
// The normals of leaves are bent on purpose, so those must point straight in.
fn normal_side(normal: vec3f, face_normal: vec3f, is_front: bool) -> f32 {
    let side = select(-1.0, 1.0, is_front);
    let limit = select(-0.2, -0.95, material.alpha_mode > 0.5);
    return select(side, -side, dot(normal, face_normal) * side < limit);
}

// A mesh without normals has zeros, and is drawn flat.
fn shading_normal(interpolated: vec3f, face_normal: vec3f) -> vec3f {
    return select(face_normal, normalize(interpolated), dot(interpolated, interpolated) > 1e-6);
}

// Discards what is in the hole or outside the clip box. Floors and ceilings stay in the hole, since
// the marker lies on one.
fn apply_clipping(position: vec3f, face_normal: vec3f) {
    let offset = position - frame.hole.centre;
    let depth = dot(offset, frame.hole.normal);
    let is_in_disc = distance(offset, frame.hole.normal * depth) < frame.hole.radius;
    let is_in_hole = is_in_disc && abs(depth) < frame.hole.half_depth;
    if (is_in_hole && abs(face_normal.y) < MAX_WALL_NORMAL_Y) || !is_in_clip_box(position) {
        discard;
    }
}

// The share of light that the haze lets through.
fn haze_transmittance(distance: f32) -> f32 {
    return 1.0 / (1.0 + frame.haze_per_metre * distance);
}

// The fast path for a rough dielectric: Lambertian shading, since its little specular reflection is
// spread about as evenly as its colour.
@fragment
fn matte(in: VertexOutput, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let base = base_colour(in).rgb;
    let dx = dpdx(in.position);
    let dy = dpdy(in.position);
    let face_normal = flat_normal(dx, dy);
    let side = normal_side(in.normal, face_normal, is_front);
    let normal = shading_normal(in.normal * side, face_normal);
    let point = shading_point(in, dx, dy, face_normal, normal);
    let indirect = indirect_light(point);
    let sun = sunlight(point.position, face_normal, normal, indirect.rgb);
    var direct = sun * saturate(dot(normal, frame.towards_sun));
    if frame.lamp_words > 0 {
        var lamps = lamps_at(point.position);
        while has_next_lamp(&lamps) {
            let light = lamplight(next_lamp(&lamps), point.position, face_normal, normal);
            direct += light.irradiance * saturate(dot(normal, light.to_light));
        }
    }
    let ambient = indirect.rgb + fill_light(normal, indirect.a);
    let f0 = material.specular * material.specular_strength;
    let diffuse = base * (1.0 - f0);
    let radiance = (diffuse + 0.5 * f0) * direct / PI + (diffuse + f0) * ambient;
    if IS_CLIPPED {
        apply_clipping(in.position, face_normal);
    }
    let hazed = mix(frame.environment.haze, radiance, haze_transmittance(length(in.position)));
    return vec4f(dither(tone_map(hazed), in.clip.xy), 1.0);
}

// Shades a pixel with the full BRDF. Returns a colour with premultiplied alpha.
fn shade(in: VertexOutput, view: u32, is_front: bool) -> vec4f {
    let base = base_colour(in);
    var alpha = select(1.0, base.a, material.alpha_mode > 0.5);
    if material.alpha_mode > 1.5 {
        alpha = cut_out_coverage(base.a, map_uv(BASE_COLOUR, in));
    }
    let premultiplier = select(1.0, alpha, material.is_blended > 0.5);

    let offset = frame.views[view].world_from_view[3].xyz - in.position;
    let to_view = normalize(offset);
    let dx = dpdx(in.position);
    let dy = dpdy(in.position);
    let face_normal = flat_normal(dx, dy);
    let side = normal_side(in.normal, face_normal, is_front);
    var normal = shading_normal(in.normal * side, face_normal);
    var map_variance = 0.0;
    if HAS_MAPS && has_map(NORMAL) {
        let uv = transformed_uv(NORMAL, in.uvs);
        let tangent = select(in.tangent, vec4f(0.0), HAS_ATLAS);
        let mapped = apply_normal_map(normal, tangent, dx, dy, uv, side);
        normal = mapped.xyz;
        map_variance = mapped.w;
    }

    let surface_texel = sample_map(SURFACE, surface_map, surface_sampler, in);
    let metallic = material.metallic * surface_texel.b;
    let roughness = select(
        material.roughness * surface_texel.g,
        1.0 - (1.0 - material.roughness) * surface_texel.a,
        material.has_glossiness > 0.5,
    );
    let ggx_alpha = filtered_alpha(roughness, normal, map_variance);
    let specular_colour = material.specular
        * sample_map(SPECULAR_COLOUR, specular_colour_map, specular_colour_sampler, in).rgb;
    let specular_strength = material.specular_strength
        * sample_map(SPECULAR_STRENGTH, specular_strength_map, specular_strength_sampler, in).a;
    let ao = sample_map(OCCLUSION, occlusion_map, occlusion_sampler, in).r;
    let occlusion = mix(1.0, ao, material.occlusion_strength);
    let emissive = material.emissive * sample_map(EMISSIVE, emissive_map, emissive_sampler, in).rgb;
    let transmission = transmission_at(in);
    let is_prelit = HAS_MAPS && has_map(LIGHT_MAP);
    let baked_light = sample_map(LIGHT_MAP, light_map, light_sampler, in).rgb
        * select(1.0, material.light_map_intensity, is_prelit);
    if IS_CLIPPED {
        apply_clipping(in.position, face_normal);
    }
    if material.unlit > 0.5 {
        return vec4f(base.rgb * baked_light * premultiplier, alpha);
    }

    let dielectric_f0 = min(specular_colour, vec3f(1.0)) * specular_strength;
    let unreflected = base.rgb * ((1.0 - metallic) * (1.0 - max_channel(dielectric_f0)));
    let surface = Surface(
        unreflected * (1.0 - transmission),
        mix(dielectric_f0, base.rgb, metallic),
        mix(specular_strength, 1.0, metallic),
        ggx_alpha,
        1.0 - smoothstep(0.01, 0.06, ggx_alpha),
        normal,
        to_view,
    );

    let point = shading_point(in, dx, dy, face_normal, normal);
    // A light map has all the light in it, and its author has chosen its exposure.
    var ambient = baked_light / frame.environment.auto_exposure_gain;
    var direct = mat2x3f();
    if !is_prelit {
        let indirect = indirect_light(point);
        direct = direct_light(surface, point, indirect.rgb);
        ambient = indirect.rgb + fill_light(normal, indirect.a);
    }
    let blur = sqrt(ggx_alpha);
    let fresnel = F_SchlickRoughness(surface.f0, surface.f90, blur, dot(normal, to_view));
    let ray = ReflectionRay(in.position, reflect(-to_view, normal), blur, normal, ambient);
    let indirect = (surface.diffuse * ambient + fresnel * reflection(ray)) * occlusion;
    let radiance = direct[0] + direct[1] + indirect + emissive;

    // Blending lets the strongest colour through, and `tint` has dimmed the others before.
    let transmitted = base.rgb * (transmission * (1.0 - metallic) * (1.0 - fresnel.g));
    var transmittance = max_channel(transmitted);
    let haze = frame.environment.haze * (1.0 - transmittance);
    var colour = tone_map(mix(haze, radiance, haze_transmittance(dot(offset, to_view))));
    if material.is_frosted > 0.5 {
        let radius = blur_radius(roughness);
        let frost = saturate(radius - 1.0);
        colour += transmitted * frost * blurred_picture(in.clip.xy, view, radius);
        transmittance *= 1.0 - frost;
    }
    return vec4f(dither(colour, in.clip.xy) * premultiplier, alpha * (1.0 - transmittance));
}

fn max_channel(colour: vec3f) -> f32 {
    return max(colour.r, max(colour.g, colour.b));
}

@fragment
fn fragment(
    in: VertexOutput,
    @builtin(view_index) view: u32,
    @builtin(front_facing) is_front: bool,
) -> @location(0) vec4f {
    return shade(in, view, is_front);
}

struct CutOutOutput {
    @location(0) colour: vec4f,
    @builtin(sample_mask) samples: u32,
}

// Shades a cut-out, into as many of the pixel's samples as it covers. The hardware's own alpha to
// coverage takes the same samples for every card, so a whole crown would be as thin as one twig.
@fragment
fn cut_out(
    in: VertexOutput,
    @builtin(view_index) view: u32,
    @builtin(front_facing) is_front: bool,
) -> CutOutOutput {
    let colour = shade(in, view, is_front);
    let samples = f32(frame.sample_count);
    let count = u32(colour.a * samples + bayer(in.clip.xy, in.seed * 16.0));
    let turned = ((1u << count) - 1) << u32(in.seed * samples);
    return CutOutOutput(colour, turned | (turned >> frame.sample_count));
}

// Multiplies what is behind tinted glass by its hue. Blending has only one alpha for all colours.
@fragment
fn tint(in: VertexOutput) -> @location(0) vec4f {
    let passing = glass_tint(base_colour(in), transmission_at(in)) + 1e-4;
    if IS_CLIPPED {
        apply_clipping(in.position, flat_normal(dpdx(in.position), dpdy(in.position)));
    }
    return vec4f(passing / max_channel(passing), 1.0);
}

// Shades a door that is fading, whatever its material.
@fragment
fn fading(
    in: VertexOutput,
    @builtin(view_index) view: u32,
    @builtin(front_facing) is_front: bool,
) -> @location(0) vec4f {
    let colour = shade(in, view, is_front);
    let premultiplier = select(colour.a, 1.0, material.is_blended > 0.5);
    return vec4f(colour.rgb * premultiplier, colour.a) * abs(in.opacity);
}

// Shades the parts of a blended surface that hide what is behind them, and so must write depth.
@fragment
fn solid_parts(
    in: VertexOutput,
    @builtin(view_index) view: u32,
    @builtin(front_facing) is_front: bool,
) -> @location(0) vec4f {
    let colour = shade(in, view, is_front);
    if colour.a < material.alpha_cutoff {
        discard;
    }
    return colour;
}
