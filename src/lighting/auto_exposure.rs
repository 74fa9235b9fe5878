//! Auto-exposure. It meters the light all round the head and not what is in view, so both eyes get
//! the same exposure, and turning the head changes nothing.

use glam::{FloatExt, Vec3};

use super::bake::BakedLighting;
use super::sampling::{fibonacci_sphere, luminance};
use super::sources::Lights;
use crate::settings::RenderSettings;

const METERING_RAYS: u32 = 128;
/// The albedo of a surface that no ray has sampled.
const DEFAULT_ALBEDO: f32 = 0.5;
/// From this luminance up to [`MAX_NEUTRAL_LUMINANCE`] the gain is 1, and colours are shown as they
/// are. The built-in day is within that range.
const MIN_NEUTRAL_LUMINANCE: f32 = 0.27;
const MAX_NEUTRAL_LUMINANCE: f32 = 0.7;
/// The share of the missing stops that is made up. It is under 1, so that a dim room still looks
/// dimmer than a bright one.
const ADAPTATION_STRENGTH: f32 = 0.9;
const MAX_GAIN: f32 = 24.0;
/// No highlight counts as more than this many times as bright as what is typical.
const MAX_HIGHLIGHT_RATIO: f32 = 6.0;
/// What `render.ambient` adds on the screen in a room with no light.
const DARK_FILL: f32 = 0.33;
/// What `render.ambient` adds on the screen in a room with no light, at night.
const DARK_FILL_AT_NIGHT: f32 = 0.17;
/// The least that `render.ambient` adds on the screen.
const MIN_FILL: f32 = 0.04;
/// From this luminance on the screen upward, the fill light is at its minimum.
const WELL_LIT_LUMINANCE: f32 = 0.2;
/// The seconds in which the exposure closes most of the gap to its target.
const ADAPTATION_SECONDS: f32 = 1.5;
/// A head that moves so many metres in one frame has been teleported. The view is cut anyway.
const TELEPORT_DISTANCE: f32 = 1.0;
/// The light is metered again when the head has moved this many metres.
const METERING_DISTANCE: f32 = 0.2;

/// Luminance, except that a saturated colour counts for more, since it clips its channel long
/// before white would.
fn brightness(radiance: Vec3) -> f32 {
    luminance(radiance).max(0.6 * radiance.max_element())
}

/// A measurement of the light round the head.
#[derive(Clone, Copy, Debug)]
struct Metering {
    /// A mean of cube roots, which neither a window nor a dark corner can dominate. It raises the
    /// exposure.
    luminance: f32,
    /// The mean of the brighter half of the view, with highlights clamped. It lowers the exposure.
    bright_luminance: f32,
    /// The share of the surfaces that the level's author has lit, and has exposed as they meant it.
    prelit_share: f32,
    /// The share of the view that is seen through back faces. The player then stands in the dark,
    /// however bright the view is.
    back_face_share: f32,
}

impl Metering {
    fn measure(bake: &BakedLighting, head: Vec3, settings: &RenderSettings) -> Self {
        let mut samples = [(0.0, 0.0); METERING_RAYS as usize];
        let mut total_weight = 0.0;
        let mut surface_weight = 0.0;
        let mut prelit_weight = 0.0;
        let mut back_face_weight = 0.0;
        for ray in 0..METERING_RAYS {
            let direction = fibonacci_sphere(ray, METERING_RAYS);
            // People look ahead far more than up or down.
            let weight = 1.0 - direction.y * direction.y;
            let sample = bake.trace(head, direction, settings);
            back_face_weight += weight * f32::from(sample.crossed_back_face);
            if let Some(hit) = &sample.hit {
                surface_weight += weight;
                prelit_weight += weight * f32::from(hit.triangle.looks_prelit());
            }
            samples[ray as usize] = (brightness(sample.radiance), weight);
            total_weight += weight;
        }
        let roots = samples.iter().map(|(light, weight)| light.cbrt() * weight);
        let typical = (roots.sum::<f32>() / total_weight).powi(3);
        samples.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        // What fills a quarter of the view is not a highlight.
        let highlight_limit = f32::max(MAX_HIGHLIGHT_RATIO * typical, samples[samples.len() / 4].0);
        let mut bright_luminance = 0.0;
        let mut remaining = 1.0;
        for (light, weight) in samples {
            let share = (2.0 * weight / total_weight).min(remaining);
            bright_luminance += share * light.min(highlight_limit);
            remaining -= share;
        }
        // Without its shadows the sun shines on every floor, so the exposure goes no higher than
        // for a sunlit one.
        let sunlit = DEFAULT_ALBEDO * luminance(bake.lights.sun.colour) / std::f32::consts::PI;
        Self {
            luminance: if settings.shadows {
                typical
            } else {
                typical.max(sunlit)
            },
            bright_luminance,
            back_face_share: back_face_weight / total_weight,
            prelit_share: prelit_weight / f32::max(surface_weight, f32::MIN_POSITIVE),
        }
    }

    /// Estimates the light without a bake, when every surface is lit as if it were out of doors.
    fn estimate(lights: &Lights, head: Vec3) -> Self {
        /// A lamp is taken to be at least this many metres from what it lights.
        const MIN_LAMP_DISTANCE: f32 = 3.0;

        let lamps = lights.lamps.iter().map(|lamp| {
            let distance = lamp.position.distance(head).max(MIN_LAMP_DISTANCE);
            luminance(lamp.irradiance_at(lamp.position + lamp.direction * distance))
        });
        let from_lamps = lamps.sum::<f32>() * lights.lamp_strength / std::f32::consts::TAU;
        let luminance =
            DEFAULT_ALBEDO * (luminance(lights.outdoor_irradiance(Vec3::Y)) + from_lamps);
        Self {
            luminance,
            bright_luminance: luminance,
            prelit_share: 0.0,
            back_face_share: 0.0,
        }
    }

    /// The exposure that this light calls for, in stops.
    fn target_stops(&self) -> f32 {
        let raised = (MIN_NEUTRAL_LUMINANCE / self.luminance).log2() * ADAPTATION_STRENGTH;
        let stops = raised
            .clamp(0.0, MAX_GAIN.log2())
            .min((MAX_NEUTRAL_LUMINANCE / self.bright_luminance).log2());
        stops * (1.0 - 2.0 * self.prelit_share).max(0.0)
    }
}

/// The result of auto-exposure, which a frame is drawn with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exposure {
    /// The factor on all light.
    pub gain: f32,
    /// The light that `render.ambient` adds to every surface.
    pub fill: f32,
    /// The luminance round the head.
    pub luminance: f32,
}

impl Exposure {
    /// The exposure for what is drawn by day, whatever the level's light.
    pub const NEUTRAL: Self = Self {
        gain: 1.0,
        fill: 0.0,
        luminance: MAX_NEUTRAL_LUMINANCE,
    };
}

/// The smoothed values that the exposure has adapted to.
#[derive(Clone, Copy)]
struct AdaptedState {
    /// The exposure, in stops.
    stops: f32,
    luminance: f32,
    back_face_share: f32,
    head: Vec3,
}

/// Meters the light round the head, and moves the exposure towards it over time.
#[derive(Default)]
pub struct AutoExposure {
    /// The latest metering, and where it was taken.
    metering: Option<(Metering, Vec3)>,
    adapted: Option<AdaptedState>,
}

impl AutoExposure {
    /// Creates an auto-exposure that has fully adapted to the light at `head`.
    pub fn adapted_at(
        head: Vec3,
        bake: Option<&BakedLighting>,
        lights: &Lights,
        settings: &RenderSettings,
    ) -> Self {
        let mut auto_exposure = Self::default();
        auto_exposure.adapt(head, bake, lights, settings, 0.0);
        auto_exposure
    }

    /// Makes the next update meter again. Call it when the light has changed.
    pub fn invalidate_metering(&mut self) {
        self.metering = None;
    }

    /// The share of the gap to its target that the exposure closes in a frame. `min_blend` is what
    /// it may close at once, as it can while the view is dark.
    pub fn blend_factor(dt: f32, min_blend: f32) -> f32 {
        (1.0 - (-dt / ADAPTATION_SECONDS).exp()).max(min_blend)
    }

    /// Moves the exposure towards its target, by the share `blend` of the gap.
    pub fn adapt(
        &mut self,
        head: Vec3,
        bake: Option<&BakedLighting>,
        lights: &Lights,
        settings: &RenderSettings,
        blend: f32,
    ) {
        self.metering
            .take_if(|(_, at)| bake.is_none() || at.distance(head) > METERING_DISTANCE);
        let (metering, _) = *self.metering.get_or_insert_with(|| match bake {
            Some(bake) => (Metering::measure(bake, head, settings), head),
            None => (Metering::estimate(lights, head), head),
        });
        let target = AdaptedState {
            stops: metering.target_stops(),
            luminance: metering.luminance,
            back_face_share: metering.back_face_share,
            head,
        };
        self.adapted
            .take_if(|adapted| adapted.head.distance(head) > TELEPORT_DISTANCE);
        let adapted = self.adapted.get_or_insert(target);
        adapted.stops = adapted.stops.lerp(target.stops, blend);
        adapted.luminance = adapted.luminance.lerp(target.luminance, blend);
        adapted.back_face_share = adapted.back_face_share.lerp(target.back_face_share, blend);
        adapted.head = head;
    }

    pub fn exposure(&self, settings: &RenderSettings) -> Exposure {
        let Some(adapted) = self.adapted else {
            return Exposure::NEUTRAL;
        };
        let gain = if settings.auto_exposure {
            adapted.stops.exp2()
        } else {
            1.0
        };
        let darkness = 1.0 - adapted.luminance * gain / WELL_LIT_LUMINANCE;
        let dark_fill = if settings.night {
            DARK_FILL_AT_NIGHT
        } else {
            DARK_FILL
        };
        // Without its shadows the sun shines indoors, and the exposure is too low for the real
        // light there.
        let unshadowed = if settings.shadows { 0.0 } else { 0.5 };
        let fill =
            (dark_fill * darkness.max(adapted.back_face_share).max(unshadowed)).max(MIN_FILL);
        Exposure {
            gain,
            fill: settings.ambient * fill / gain,
            luminance: adapted.luminance,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lighting::LevelLights;

    #[test]
    fn adapting_takes_seconds_except_in_a_blink_or_teleport() {
        let mut settings = RenderSettings::default();
        let day = Lights::new(&LevelLights::default(), None, &settings);
        settings.night = true;
        let night = Lights::new(&LevelLights::default(), None, &settings);
        let stops_after = |frames: u32, moved: f32, min_blend: f32| {
            let mut auto_exposure = AutoExposure::adapted_at(Vec3::ZERO, None, &day, &settings);
            for _ in 0..frames {
                auto_exposure.adapt(
                    Vec3::X * moved,
                    None,
                    &night,
                    &settings,
                    AutoExposure::blend_factor(1.0 / 90.0, min_blend),
                );
            }
            auto_exposure.exposure(&settings).gain.log2()
        };
        assert_eq!(stops_after(0, 0.0, 0.0), 0.0);
        assert!(stops_after(9, 0.0, 0.0) < 0.5);
        for adapted in [
            stops_after(900, 0.0, 0.0),
            stops_after(1, 0.0, 1.0),
            stops_after(1, 3.0, 0.0),
        ] {
            assert!((adapted - MAX_GAIN.log2()).abs() < 0.02, "{adapted}");
        }
    }
}
