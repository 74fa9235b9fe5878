// The level's surfaces: glTF's metallic-roughness model under the sun, the level's own lamps and
// the indirect light. With HAS_MAPS false only the base colour is a texture, which is what most
// level materials need. IS_TRIMMED is a variant of its own, because a shader that can discard is
// slower.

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

// The share of light that anything but metal reflects when it is seen head on.
const DIELECTRIC = 0.04;
// The highlight of a smoother surface is smaller than a pixel, and sparkles.
const LEAST_ROUGHNESS = 0.08;
const UPRIGHT = 0.7;

struct Point {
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
fn vertex(in: Vertex, @builtin(view_index) view: u32) -> Point {
    let position = placed(in);
    let x = in.row_x.xyz;
    let y = in.row_y.xyz;
    let z = in.row_z.xyz;
    let cofactors = mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    let mirrored = dot(x, cofactors[0]) < 0.0;
    let normal = in.normal.xyz * cofactors * select(1.0, -1.0, mirrored);
    let unit_or_zero = normal * inverseSqrt(max(dot(normal, normal), 1e-30));
    let uvs = select(vec4f(uv_for(0, in.uvs), 0.0, 0.0), in.uvs, HAS_MAPS);
    let clip = frame.views[view].clip_from_world * vec4f(position, 1.0);
    let handed = in.tangent.w * select(1.0, -1.0, mirrored);
    let tangent = vec4f(in.tangent.xyz * mat3x3f(x, y, z), handed);
    let colour = in.colour * vec4f(in.tint.rgb, 1.0) * material.colour;
    return Point(clip, position, unit_or_zero, uvs, colour, tangent, in.tint.a);
}

struct Surface {
    diffuse: vec3f,
    specular: vec3f,
    roughness: f32,
    normal: vec3f,
    to_eye: vec3f,
}

// Schlick's share of Fresnel reflection, for the cosine between the eye and a normal.
fn grazing(cosine: f32) -> f32 {
    let rest = 1.0 - saturate(cosine);
    return rest * rest * rest * rest * rest;
}

// The diffuse and the specular light that a beam sends to the eye.
fn reflected(surface: Surface, beam: Beam) -> mat2x3f {
    let to_light = beam.to_lamp;
    let halfway = normalize(to_light + surface.to_eye);
    let facing = saturate(dot(surface.normal, to_light));
    let seen = max(dot(surface.normal, surface.to_eye), 1e-3);
    let aligned = saturate(dot(surface.normal, halfway));
    let alpha = surface.roughness * surface.roughness;
    let lobe = alpha / (aligned * aligned * (alpha * alpha - 1.0) + 1.0);
    let visibility = 0.5 / mix(2.0 * facing * seen + 1e-5, facing + seen, alpha);
    let fresnel = mix(surface.specular, vec3f(1.0), grazing(dot(surface.to_eye, halfway)));
    let diffuse = surface.diffuse * (1.0 - fresnel);
    let specular = fresnel * (lobe * lobe * visibility);
    return mat2x3f(diffuse * beam.irradiance, specular * beam.irradiance) * (facing / PI);
}

fn direct_light(surface: Surface, on: Receiver, indirect: vec3f) -> mat2x3f {
    let sun = Beam(frame.towards_sun, sunlight(on.position, on.face, on.normal, indirect));
    var sum = reflected(surface, sun);
    if frame.lamp_words > 0 {
        var lamps = lamps_at(on.position);
        while has_next(&lamps) {
            let beam = lamplight(next(&lamps), on.position, on.face, on.normal);
            if any(beam.irradiance > vec3f(0.0)) {
                sum += reflected(surface, beam);
            }
        }
    }
    return sum;
}

// The frame of a normal map comes from the mesh's own tangent, which is the one that the map was
// baked for. Without one it comes from how the UVs change across the screen.
fn bumped(normal: vec3f, given: vec4f, dx: vec3f, dy: vec3f, uv: vec2f, side: f32) -> vec3f {
    let has_tangent = abs(given.w) > 0.01 && dot(given.xyz, given.xyz) > 0.0;
    let du = dpdx(uv);
    let dv = dpdy(uv);
    let handed = select(1.0, -1.0, du.x * dv.y - du.y * dv.x < 0.0);
    let along_u = select((dx * dv.y - dy * du.y) * handed, given.xyz, has_tangent);
    let along_v = (dy * du.x - dx * dv.x) * handed;
    let right = along_u - normal * dot(normal, along_u);
    let tangent = right * inverseSqrt(max(dot(right, right), 1e-36));
    let across = cross(normal, tangent);
    let derived_side = select(1.0, -1.0, dot(across, along_v) > 0.0);
    let up = across * select(derived_side, sign(given.w) * side, has_tangent);
    let texel = textureSample(normal_map, normal_sampler, uv).xyz * 2.0 - 1.0;
    let tilt = (tangent * texel.x + up * texel.y) * (material.normal_scale * side);
    return normalize(tilt + normal * max(texel.z, 1e-3));
}

// A pixel is shaded at its middle, even if only its edge shows the triangle. Where a floor goes on
// under a wall, that may be in the next room. So light is looked up a pixel or two nearer to the
// head, which is always on this side: back along the ray, and also along the surface.
fn receiver(in: Point, dx: vec3f, dy: vec3f, face: vec3f, normal: vec3f) -> Receiver {
    let steps = sqrt(vec2f(dot(dx, dx), dot(dy, dy)));
    let pixel = min(steps.x, steps.y);
    let back = min((0.7 * max(steps.x, steps.y) + pixel) / max(length(in.position), 1e-4), 0.2);
    let head_height = -dot(face, in.position);
    let along = in.position + face * head_height;
    let inward = along * (pixel / max(length(along), pixel + 1e-6));
    let position = in.position * (1.0 - back) - inward;
    return Receiver(position, head_height * back, face, normal, in.opacity < 0.0);
}

fn face_normal(dx: vec3f, dy: vec3f) -> vec3f {
    // Scaled up, because the square of so small an area would underflow.
    return normalize(cross(dy, dx) * 1e6);
}

// A mesh without normals has zeros, and is drawn flat.
fn shading_normal(given: vec3f, face: vec3f) -> vec3f {
    return select(face, normalize(given), dot(given, given) > 1e-6);
}

// Cuts away the hole, and all that is not shown. Floors and ceilings stay in the hole, since the
// marker lies on one.
fn trim(position: vec3f, face: vec3f) {
    let offset = position - frame.hole_centre;
    let depth = dot(offset, frame.hole_normal);
    let is_in_the_disc = distance(offset, frame.hole_normal * depth) < frame.hole_radius;
    let is_in_the_hole = is_in_the_disc && abs(depth) < frame.hole_half_depth;
    if (is_in_the_hole && abs(face.y) < UPRIGHT) || !is_shown(position) {
        discard;
    }
}

// The share of light that the haze lets through.
fn clearness(distance: f32) -> f32 {
    return 1.0 / (1.0 + frame.haze_per_metre * distance);
}

// The same light on a rough dielectric, whose 4% of reflection is spread about as evenly as its
// colour.
@fragment
fn matte(in: Point, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let base = in.colour.rgb * textureSample(colour_map, colour_sampler, in.uvs.xy).rgb;
    let dx = dpdx(in.position);
    let dy = dpdy(in.position);
    let face = face_normal(dx, dy);
    let normal = shading_normal(in.normal * select(-1.0, 1.0, front), face);
    let on = receiver(in, dx, dy, face, normal);
    let indirect = indirect_light(on);
    let sun = sunlight(on.position, face, normal, indirect.rgb);
    var direct = sun * saturate(dot(normal, frame.towards_sun));
    if frame.lamp_words > 0 {
        var lamps = lamps_at(on.position);
        while has_next(&lamps) {
            let beam = lamplight(next(&lamps), on.position, face, normal);
            direct += beam.irradiance * saturate(dot(normal, beam.to_lamp));
        }
    }
    let ambient = indirect.rgb + fill_light(normal, indirect.a);
    let radiance = (base * 0.96 + 0.02) * direct / PI + (base + DIELECTRIC) * ambient;
    if IS_TRIMMED {
        trim(in.position, face);
    }
    return vec4f(tone_mapped(mix(frame.haze, radiance, clearness(length(in.position)))), 1.0);
}

// The colour, multiplied by the alpha that follows it.
fn shaded(in: Point, view: u32, front: bool) -> vec4f {
    let colour_uv = select(in.uvs.xy, uv_for(0, in.uvs), HAS_MAPS);
    let base = in.colour * textureSample(colour_map, colour_sampler, colour_uv);
    // A mask becomes coverage that goes from none to full across one pixel.
    let coverage = saturate((base.a - material.cutoff) / max(fwidth(base.a), 1e-5) + 0.5);
    let opacity = select(1.0, base.a, material.alpha_use > 0.5);
    let alpha = select(opacity, coverage, material.alpha_use > 1.5);
    let weight = select(1.0, alpha, material.blends > 0.5);

    let offset = frame.views[view].world_from_view[3].xyz - in.position;
    let to_eye = normalize(offset);
    let dx = dpdx(in.position);
    let dy = dpdy(in.position);
    let side = select(-1.0, 1.0, front);
    let face = face_normal(dx, dy);

    var normal = shading_normal(in.normal * side, face);
    var texel = vec4f(1.0);
    var occlusion = 1.0;
    var transmission = material.transmission;
    var emissive = material.emissive;
    var prelight = vec3f(1.0);
    let is_prelit = HAS_MAPS && material.light_map_intensity > 0.0;
    if is_prelit {
        let mapped = textureSample(light_map, light_sampler, uv_for(6, in.uvs)).rgb;
        prelight = mapped * material.light_map_intensity;
    }
    if HAS_MAPS {
        texel = textureSample(surface_map, surface_sampler, uv_for(1, in.uvs));
        normal = bumped(normal, in.tangent, dx, dy, uv_for(2, in.uvs), side);
        let open = textureSample(occlusion_map, occlusion_sampler, uv_for(3, in.uvs)).r;
        occlusion = mix(1.0, open, material.occlusion_strength);
        transmission = transmission_at(in.uvs);
        emissive *= textureSample(emissive_map, emissive_sampler, uv_for(4, in.uvs)).rgb;
    }
    if IS_TRIMMED {
        trim(in.position, face);
    }
    if material.unlit > 0.5 {
        return vec4f(base.rgb * prelight * weight, alpha);
    }

    let glossy = material.has_specular > 0.5;
    let metallic = material.metallic * texel.b;
    let of_metal = mix(vec3f(DIELECTRIC), base.rgb, metallic);
    let specular = select(of_metal, material.specular * texel.rgb, glossy);
    let absorbed = select(metallic, max(specular.r, max(specular.g, specular.b)), glossy);
    let glossiness = (1.0 - material.roughness) * texel.a;
    let given_roughness = select(material.roughness * texel.g, 1.0 - glossiness, glossy);
    let roughness = max(given_roughness, LEAST_ROUGHNESS);
    let surface = Surface(base.rgb * (1.0 - absorbed), specular, roughness, normal, to_eye);

    let on = receiver(in, dx, dy, face, normal);
    // A light map has all the light in it, and its author has chosen its exposure.
    var ambient = prelight / frame.eye_gain;
    var direct = mat2x3f();
    if !is_prelit {
        let indirect = indirect_light(on);
        direct = direct_light(surface, on, indirect.rgb);
        ambient = indirect.rgb + fill_light(normal, indirect.a);
    }
    let mirror = mix(specular, max(vec3f(1.0 - roughness), specular), grazing(dot(normal, to_eye)));
    let rebound = Rebound(in.position, reflect(-to_eye, normal), roughness, normal, ambient);
    let diffuse = direct[0] + surface.diffuse * ambient * occlusion;
    let shine = direct[1] + mirror * reflection(rebound) * occlusion;

    // Glass keeps its reflections, and hides what is behind it as far as it is tinted or mirrors.
    let paleness = mix(0.35, 0.99, dot(base.rgb, vec3f(1.0 / 3.0)));
    let clear = transmission * (1.0 - absorbed) * (1.0 - mirror.g) * paleness;
    let radiance = diffuse * (1.0 - clear) + shine + emissive;
    let through_haze = mix(frame.haze * (1.0 - clear), radiance, clearness(dot(offset, to_eye)));
    return vec4f(tone_mapped(through_haze) * weight, alpha * (1.0 - clear));
}

@fragment
fn fragment(
    in: Point,
    @builtin(view_index) view: u32,
    @builtin(front_facing) front: bool,
) -> @location(0) vec4f {
    return shaded(in, view, front);
}

// A door that is fading, whatever its material.
@fragment
fn ghost(
    in: Point,
    @builtin(view_index) view: u32,
    @builtin(front_facing) front: bool,
) -> @location(0) vec4f {
    let colour = shaded(in, view, front);
    let weight = select(colour.a, 1.0, material.blends > 0.5);
    return vec4f(colour.rgb * weight, colour.a) * abs(in.opacity);
}

// The parts of a blended surface that hide what is behind them, and so must be in the depth buffer.
@fragment
fn solid_parts(
    in: Point,
    @builtin(view_index) view: u32,
    @builtin(front_facing) front: bool,
) -> @location(0) vec4f {
    let colour = shaded(in, view, front);
    if colour.a < material.cutoff {
        discard;
    }
    return colour;
}
