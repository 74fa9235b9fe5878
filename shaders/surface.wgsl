// Forward shading of the level's surfaces: glTF's metallic-roughness PBR under the sun, the level's
// own lamps and the indirect light. With HAS_MAPS false only the base colour is a texture, which is
// what most level materials need. IS_CLIPPED, which clips to the hole and the clip box, is a
// variant of its own, because a shader that can discard is slower.

@group(1) @binding(2) var surface_map: texture_2d<f32>;
@group(1) @binding(3) var normal_map: texture_2d<f32>;
@group(1) @binding(4) var occlusion_map: texture_2d<f32>;
@group(1) @binding(5) var emissive_map: texture_2d<f32>;
@group(1) @binding(7) var light_map: texture_2d<f32>;
@group(1) @binding(9) var surface_sampler: sampler;
@group(1) @binding(10) var normal_sampler: sampler;
@group(1) @binding(11) var occlusion_sampler: sampler;
@group(1) @binding(12) var emissive_sampler: sampler;
@group(1) @binding(14) var light_sampler: sampler;

// The reflectance of anything but metal at normal incidence.
const DIELECTRIC_F0 = 0.04;
// The highlight of a smoother surface is smaller than a pixel, and sparkles.
const MIN_ROUGHNESS = 0.08;
// The hole cuts only surfaces whose normal has less than this in Y.
const MAX_WALL_NORMAL_Y = 0.7;

struct VertexOutput {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uvs: vec4f,
    // Sampled at the centroid, because a colour extrapolated past a thin triangle's edge sparkles.
    @location(3) @interpolate(perspective, centroid) colour: vec4f,
    @location(4) tangent: vec4f,
    @location(5) @interpolate(flat) opacity: f32,
}

@vertex
fn vertex(in: Vertex, @builtin(view_index) view: u32) -> VertexOutput {
    let position = world_position(in);
    let x = in.row_x.xyz;
    let y = in.row_y.xyz;
    let z = in.row_z.xyz;
    let cofactors = mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    let mirrored = dot(x, cofactors[0]) < 0.0;
    let normal = in.normal.xyz * cofactors * select(1.0, -1.0, mirrored);
    let unit_or_zero = normal * inverseSqrt(max(dot(normal, normal), 1e-30));
    let uvs = select(vec4f(transformed_uv(0, in.uvs), 0.0, 0.0), in.uvs, HAS_MAPS);
    let clip = frame.views[view].clip_from_world * vec4f(position, 1.0);
    let handedness = in.tangent.w * select(1.0, -1.0, mirrored);
    let tangent = vec4f(in.tangent.xyz * mat3x3f(x, y, z), handedness);
    let colour = in.colour * vec4f(in.tint.rgb, 1.0) * material.base_colour;
    return VertexOutput(clip, position, unit_or_zero, uvs, colour, tangent, in.tint.a);
}

// The inputs of the BRDF at one pixel.
struct Surface {
    diffuse: vec3f,
    // The specular reflectance at normal incidence.
    f0: vec3f,
    // The perceptual roughness, whose square is GGX's alpha.
    roughness: f32,
    normal: vec3f,
    to_view: vec3f,
}

// The weight of the grazing reflectance in Schlick's approximation: (1 - cosine)^5.
fn schlick_weight(cosine: f32) -> f32 {
    let m = 1.0 - saturate(cosine);
    return m * m * m * m * m;
}

// The Fresnel term. Schlick 1994, "An Inexpensive BRDF Model for Physically-based Rendering".
fn F_Schlick(f0: vec3f, VoH: f32) -> vec3f {
    return mix(f0, vec3f(1.0), schlick_weight(VoH));
}

// Schlick's Fresnel term for light from all round, whose grazing reflectance falls with roughness.
fn F_SchlickRoughness(f0: vec3f, roughness: f32, NoV: f32) -> vec3f {
    return mix(f0, max(vec3f(1.0 - roughness), f0), schlick_weight(NoV));
}

// The GGX (Trowbridge-Reitz) normal distribution, without its 1/pi, which `surface_brdf` applies.
// Walter et al. 2007, "Microfacet Models for Refraction through Rough Surfaces".
fn D_GGX(alpha: f32, NoH: f32) -> f32 {
    let k = alpha / (NoH * NoH * (alpha * alpha - 1.0) + 1.0);
    return k * k;
}

// The height-correlated Smith visibility term of Heitz 2014, "Understanding the Masking-Shadowing
// Function in Microfacet-Based BRDFs". This is the approximation without square roots of Hammon
// 2017, "PBR Diffuse Lighting for GGX+Smith Microsurfaces".
fn V_SmithGGXCorrelated(alpha: f32, NoV: f32, NoL: f32) -> f32 {
    return 0.5 / mix(2.0 * NoL * NoV + 1e-5, NoL + NoV, alpha);
}

// The radiance that one light sends to the viewer: Lambertian diffuse in the first column, and
// Cook-Torrance specular in the second.
fn surface_brdf(surface: Surface, light: IncidentLight) -> mat2x3f {
    let half_vector = normalize(light.to_light + surface.to_view);
    let NoL = saturate(dot(surface.normal, light.to_light));
    let NoV = max(dot(surface.normal, surface.to_view), 1e-3);
    let NoH = saturate(dot(surface.normal, half_vector));
    let alpha = surface.roughness * surface.roughness;
    let D = D_GGX(alpha, NoH);
    let V = V_SmithGGXCorrelated(alpha, NoV, NoL);
    let F = F_Schlick(surface.f0, dot(surface.to_view, half_vector));
    let diffuse = surface.diffuse * (1.0 - F);
    let specular = F * (D * V);
    return mat2x3f(diffuse * light.irradiance, specular * light.irradiance) * (NoL / PI);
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
fn apply_normal_map(
    normal: vec3f,
    mesh_tangent: vec4f,
    dx: vec3f,
    dy: vec3f,
    uv: vec2f,
    side: f32,
) -> vec3f {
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
    return normalize(tilt + normal * max(texel.z, 1e-3));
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

// The fast path for a rough dielectric: Lambertian shading, since its 4% of specular reflection is
// spread about as evenly as its colour.
@fragment
fn matte(in: VertexOutput, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let base = in.colour.rgb * textureSample(colour_map, colour_sampler, in.uvs.xy).rgb;
    let dx = dpdx(in.position);
    let dy = dpdy(in.position);
    let face_normal = flat_normal(dx, dy);
    let normal = shading_normal(in.normal * select(-1.0, 1.0, is_front), face_normal);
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
    let radiance = (base * 0.96 + 0.02) * direct / PI + (base + DIELECTRIC_F0) * ambient;
    if IS_CLIPPED {
        apply_clipping(in.position, face_normal);
    }
    let hazed = mix(frame.environment.haze, radiance, haze_transmittance(length(in.position)));
    return vec4f(tone_map(hazed), 1.0);
}

// Shades a pixel with the full BRDF. Returns a colour with premultiplied alpha.
fn shade(in: VertexOutput, view: u32, is_front: bool) -> vec4f {
    let colour_uv = select(in.uvs.xy, transformed_uv(0, in.uvs), HAS_MAPS);
    let base = in.colour * textureSample(colour_map, colour_sampler, colour_uv);
    // For alpha to coverage, a mask's alpha is sharpened to go from 0 to 1 across one pixel.
    let coverage = saturate((base.a - material.alpha_cutoff) / max(fwidth(base.a), 1e-5) + 0.5);
    let opacity = select(1.0, base.a, material.alpha_mode > 0.5);
    let alpha = select(opacity, coverage, material.alpha_mode > 1.5);
    let premultiplier = select(1.0, alpha, material.is_blended > 0.5);

    let offset = frame.views[view].world_from_view[3].xyz - in.position;
    let to_view = normalize(offset);
    let dx = dpdx(in.position);
    let dy = dpdy(in.position);
    let side = select(-1.0, 1.0, is_front);
    let face_normal = flat_normal(dx, dy);

    var normal = shading_normal(in.normal * side, face_normal);
    var surface_texel = vec4f(1.0);
    var occlusion = 1.0;
    var transmission = material.transmission;
    var emissive = material.emissive;
    var baked_light = vec3f(1.0);
    let is_prelit = HAS_MAPS && material.light_map_intensity > 0.0;
    if is_prelit {
        let light_texel = textureSample(light_map, light_sampler, transformed_uv(6, in.uvs)).rgb;
        baked_light = light_texel * material.light_map_intensity;
    }
    if HAS_MAPS {
        surface_texel = textureSample(surface_map, surface_sampler, transformed_uv(1, in.uvs));
        normal = apply_normal_map(normal, in.tangent, dx, dy, transformed_uv(2, in.uvs), side);
        let ao = textureSample(occlusion_map, occlusion_sampler, transformed_uv(3, in.uvs)).r;
        occlusion = mix(1.0, ao, material.occlusion_strength);
        transmission = sample_transmission(in.uvs);
        emissive *= textureSample(emissive_map, emissive_sampler, transformed_uv(4, in.uvs)).rgb;
    }
    if IS_CLIPPED {
        apply_clipping(in.position, face_normal);
    }
    if material.unlit > 0.5 {
        return vec4f(base.rgb * baked_light * premultiplier, alpha);
    }

    let is_glossiness = material.is_specular_glossiness > 0.5;
    let metallic = material.metallic * surface_texel.b;
    let metallic_f0 = mix(vec3f(DIELECTRIC_F0), base.rgb, metallic);
    let f0 = select(metallic_f0, material.specular * surface_texel.rgb, is_glossiness);
    let diffuse_loss = select(metallic, max(f0.r, max(f0.g, f0.b)), is_glossiness);
    let glossiness = (1.0 - material.roughness) * surface_texel.a;
    let raw_roughness =
        select(material.roughness * surface_texel.g, 1.0 - glossiness, is_glossiness);
    let roughness = max(raw_roughness, MIN_ROUGHNESS);
    let surface = Surface(base.rgb * (1.0 - diffuse_loss), f0, roughness, normal, to_view);

    let point = shading_point(in, dx, dy, face_normal, normal);
    // A light map has all the light in it, and its author has chosen its exposure.
    var ambient = baked_light / frame.environment.auto_exposure_gain;
    var direct = mat2x3f();
    if !is_prelit {
        let indirect = indirect_light(point);
        direct = direct_light(surface, point, indirect.rgb);
        ambient = indirect.rgb + fill_light(normal, indirect.a);
    }
    let fresnel = F_SchlickRoughness(f0, roughness, dot(normal, to_view));
    let ray = ReflectionRay(in.position, reflect(-to_view, normal), roughness, normal, ambient);
    let diffuse = direct[0] + surface.diffuse * ambient * occlusion;
    let specular = direct[1] + fresnel * reflection(ray) * occlusion;

    // Glass keeps its reflections, and hides what is behind it as far as it tints or reflects.
    let tint = mix(0.35, 0.99, dot(base.rgb, vec3f(1.0 / 3.0)));
    let transmittance = transmission * (1.0 - diffuse_loss) * (1.0 - fresnel.g) * tint;
    let radiance = diffuse * (1.0 - transmittance) + specular + emissive;
    let haze = frame.environment.haze * (1.0 - transmittance);
    let hazed = mix(haze, radiance, haze_transmittance(dot(offset, to_view)));
    return vec4f(tone_map(hazed) * premultiplier, alpha * (1.0 - transmittance));
}

@fragment
fn fragment(
    in: VertexOutput,
    @builtin(view_index) view: u32,
    @builtin(front_facing) is_front: bool,
) -> @location(0) vec4f {
    return shade(in, view, is_front);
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
