// The BRDF of glTF's metallic-roughness model, and the anti-aliasing of its highlights.

// The limit on what the variance of normals adds to the square of alpha.
const MAX_ADDED_VARIANCE = 0.25;

// The inputs of the BRDF at one pixel.
struct Surface {
    diffuse: vec3f,
    // The specular reflectance at normal incidence, and at a grazing angle.
    f0: vec3f,
    f90: f32,
    // The square of the perceptual roughness.
    alpha: f32,
    // From 1 for a polished surface, whose highlights have no halo, to 0 for a rough one.
    polish: f32,
    normal: vec3f,
    to_view: vec3f,
}

// Specular anti-aliasing: a highlight that is smaller than a pixel sparkles as the head moves. So
// the normals' variance over the pixel is added to that of the microfacets, as in Tokuyoshi and
// Kaplanyan 2019, "Improved Geometric Specular Antialiasing".
fn filtered_alpha(roughness: f32, normal: vec3f, map_variance: f32) -> f32 {
    let dx = dpdx(normal);
    let dy = dpdy(normal);
    let added = min(dot(dx, dx) + dot(dy, dy) + 2.0 * map_variance, MAX_ADDED_VARIANCE);
    let alpha = roughness * roughness;
    // On a flat mirror, the half vector still turns by half of a pixel from one pixel to the next.
    let least = 0.5 * frame.pixel_tangent;
    return sqrt(min(alpha * alpha + added + least * least, 1.0));
}

// The weight of the grazing reflectance in Schlick's approximation: (1 - cosine)^5.
fn schlick_weight(cosine: f32) -> f32 {
    let m = 1.0 - saturate(cosine);
    return m * m * m * m * m;
}

// The Fresnel term. Schlick 1994, "An Inexpensive BRDF Model for Physically-based Rendering".
fn F_Schlick(f0: vec3f, f90: f32, VoH: f32) -> vec3f {
    return mix(f0, vec3f(f90), schlick_weight(VoH));
}

// Schlick's Fresnel term for light from all round, whose grazing reflectance falls with roughness.
fn F_SchlickRoughness(f0: vec3f, f90: f32, roughness: f32, NoV: f32) -> vec3f {
    return mix(f0, max(vec3f(f90 * (1.0 - roughness)), f0), schlick_weight(NoV));
}

// The GGX (Trowbridge-Reitz) normal distribution, without its 1/pi, which `surface_brdf` applies.
// Walter et al. 2007, "Microfacet Models for Refraction through Rough Surfaces".
// It takes the squared sine of the half vector's angle, which keeps its precision near 0.
fn D_GGX(alpha: f32, sine_squared: f32) -> f32 {
    let k = alpha / mix(alpha * alpha, 1.0, sine_squared);
    return k * k;
}

// The Beckmann distribution for a small alpha. It lacks GGX's long tail, in which a lamp is still so
// bright that its reflection in a window is a white disc.
fn D_Beckmann(alpha: f32, sine_squared: f32) -> f32 {
    let inverse = 1.0 / (alpha * alpha);
    return exp(-sine_squared * inverse) * inverse;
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
    let tilt = cross(surface.normal, half_vector);
    var D = D_GGX(surface.alpha, dot(tilt, tilt));
    if surface.polish > 0.0 {
        D = mix(D, D_Beckmann(surface.alpha, dot(tilt, tilt)), surface.polish);
    }
    let V = V_SmithGGXCorrelated(surface.alpha, NoV, NoL);
    let VoH = dot(surface.to_view, half_vector);
    let F = F_Schlick(surface.f0, surface.f90, VoH);
    let diffuse = surface.diffuse * (1.0 - surface.f90 * schlick_weight(VoH));
    let specular = F * (D * V);
    return mat2x3f(diffuse * light.irradiance, specular * light.irradiance) * (NoL / PI);
}
