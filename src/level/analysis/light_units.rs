//! A file does not say which units its lights are in, and exporters disagree by a factor of 683 and
//! more. This module guesses the units, and converts to Blender's, in which lights balance the sky
//! and emission.

use std::f32::consts::PI;

use crate::level::model::{Light, LightKind};

/// Blender's default mode multiplies all lights by these lumens a watt.
const LUMENS_PER_WATT: f32 = 683.0;
/// A lamp's watts spread over this solid angle.
const SPHERE_SOLID_ANGLE: f32 = 4.0 * PI;
/// The first version of Blender's exporter that has units. Earlier ones write a lamp's watts.
const FIRST_VERSION_WITH_UNITS: [u32; 2] = [3, 4];
/// Without the factor, a sun is surely weaker than this, and a lamp likely weaker than the next.
const MAX_UNITLESS_SUN: f32 = 50.0;
const MAX_UNITLESS_LAMP: f32 = 150.0;
/// In unknown units, the sun is limited to our own daylight, and the median lamp to 100 W.
const DAYLIGHT_INTENSITY: f32 = 2.9;
const MAX_MEDIAN_LAMP: f32 = 8.0;
/// The limit on an intensity, so that no sum of lights overflows.
const MAX_INTENSITY: f32 = 1e6;

fn is_sun(light: &Light) -> bool {
    light.kind == LightKind::Directional
}

/// Whether a number has three significant digits at most, as one that somebody typed has.
fn is_round(number: f32) -> bool {
    let digits = number / 10f32.powf(number.log10().floor() - 2.0);
    (digits - digits.round()).abs() < 1e-3
}

/// How many lights would have been typed as round numbers in Blender, had it used its factor, and
/// had it not. Nobody types 683, so a light that is round either way counts for the factor.
fn count_round_intensities(lights: &[Light]) -> [usize; 2] {
    let mut counts = [0; 2];
    for light in lights {
        let unitless = light.intensity
            * if is_sun(light) {
                1.0
            } else {
                SPHERE_SOLID_ANGLE
            };
        if is_round(unitless / LUMENS_PER_WATT) {
            counts[0] += 1;
        } else if is_round(unitless) {
            counts[1] += 1;
        }
    }
    counts
}

fn median_lamp_intensity(lights: &[Light]) -> Option<f32> {
    let lamps = lights.iter().filter(|light| !is_sun(light));
    let mut intensities = Vec::from_iter(lamps.map(|lamp| lamp.intensity).filter(|&i| i > 0.0));
    intensities.sort_by(f32::total_cmp);
    intensities.get(intensities.len() / 2).copied()
}

/// The version in "Khronos glTF Blender I/O v4.1.63". `None` for another exporter.
fn blender_version(generator: &str) -> Option<[u32; 2]> {
    let (_, rest) = generator.split_once("Blender")?;
    let version = rest.split_once(" v").map_or("", |(_, version)| version);
    let mut numbers = version.split('.').map(str::parse);
    let mut next = |default| numbers.next().and_then(Result::ok).unwrap_or(default);
    Some([
        next(FIRST_VERSION_WITH_UNITS[0]),
        next(FIRST_VERSION_WITH_UNITS[1]),
    ])
}

/// The factors that convert the suns and the lamps to Blender's units.
fn conversion_factors(lights: &[Light], generator: &str) -> (f32, f32) {
    let suns = lights.iter().filter(|light| is_sun(light));
    let sun = suns.map(|sun| sun.intensity).fold(0.0, f32::max);
    let lamp = median_lamp_intensity(lights).unwrap_or(0.0);
    let [with_factor, without] = count_round_intensities(lights);
    let from_default_mode = (1.0 / LUMENS_PER_WATT, 1.0 / LUMENS_PER_WATT);
    // An optimiser puts its own name in the file, and leaves Blender's numbers.
    if with_factor > without && 2 * with_factor >= lights.len() {
        return from_default_mode;
    }
    let Some(version) = blender_version(generator) else {
        if lamp > 0.0 && without == lights.len() && sun <= MAX_UNITLESS_SUN {
            return (1.0, 1.0);
        }
        return (
            (DAYLIGHT_INTENSITY / sun).min(1.0),
            (MAX_MEDIAN_LAMP / lamp).min(1.0),
        );
    };
    if version < FIRST_VERSION_WITH_UNITS {
        return (1.0, 1.0 / SPHERE_SOLID_ANGLE);
    }
    let has_factor = if sun > 0.0 {
        // A weak sun may be the moon.
        sun > MAX_UNITLESS_SUN || without <= with_factor && lamp > 4.0 * MAX_UNITLESS_LAMP
    } else {
        without <= with_factor && lamp > MAX_UNITLESS_LAMP
    };
    if has_factor {
        from_default_mode
    } else {
        (1.0, 1.0)
    }
}

pub fn convert_to_blender_units(lights: &mut [Light], generator: &str) {
    let (sun_factor, lamp_factor) = conversion_factors(lights, generator);
    for light in lights {
        let factor = if is_sun(light) {
            sun_factor
        } else {
            lamp_factor
        };
        light.intensity = (light.intensity * factor).min(MAX_INTENSITY);
    }
}

#[test]
fn lights_of_each_exporter_convert_to_blender_units() {
    let read = |generator: &str, sun: f32, lamp: f32| {
        let light = |kind, intensity| Light {
            kind,
            intensity,
            position: glam::Vec3::ZERO,
            direction: glam::Vec3::NEG_Y,
            colour: glam::Vec3::ONE,
            range: f32::INFINITY,
        };
        let mut lights = vec![light(LightKind::Point, lamp)];
        if sun > 0.0 {
            lights.push(light(LightKind::Directional, sun));
        }
        convert_to_blender_units(&mut lights, generator);
        let sun = lights.get(1).map_or(0.0, |sun| sun.intensity);
        [sun, lights[0].intensity * SPHERE_SOLID_ANGLE]
    };
    let check = |found: [f32; 2], wanted: [f32; 2]| {
        let is_close = |i: usize| (found[i] - wanted[i]).abs() <= 1e-3 * wanted[i];
        assert!(is_close(0) && is_close(1), "{found:?} for {wanted:?}");
    };
    let blender = "Khronos glTF Blender I/O v5.0.21";
    let typed = [
        (4.0, 40.0),
        (0.0, 1.0),
        (0.0, 5000.0),
        (0.05, 10.0),
        (10.0, 1000.0),
    ];
    let dragged = [
        (3.217_31, 41.377_2),
        (0.0, 12.345_67),
        (0.0, 812.3456),
        (0.052_312, 23.4712),
    ];
    for (sun, watts) in typed.into_iter().chain(dragged) {
        for factor in [683.0, 1.0] {
            check(
                read(blender, sun * factor, watts * factor / SPHERE_SOLID_ANGLE),
                [sun, watts],
            );
            if typed.contains(&(sun, watts)) {
                check(
                    read(
                        "gltfpack 0.22",
                        sun * factor,
                        watts * factor / SPHERE_SOLID_ANGLE,
                    ),
                    [sun, watts],
                );
            }
        }
    }
    check(
        read("Khronos glTF Blender I/O v1.6.16", 3.0, 100.0),
        [3.0, 100.0],
    );
    // Real lux and candela, and a game engine's small numbers.
    check(
        read("Revit", 100_000.0, 64.0),
        [DAYLIGHT_INTENSITY, 8.0 * SPHERE_SOLID_ANGLE],
    );
    check(
        read("Godot Engine v4.3", 1.0, 2.0),
        [1.0, 2.0 * SPHERE_SOLID_ANGLE],
    );
}
