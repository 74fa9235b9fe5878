//! Auto-exposure. It meters the light all round the head and not what is in view, so both eyes get
//! the same exposure, and turning the head changes nothing.

use glam::{FloatExt, Vec3};

use super::bake::Bake;
use super::sampling::{all_round, luminance};
use super::sources::Lights;
use crate::settings::RenderSettings;

const RAYS: u32 = 128;
/// The albedo of a surface that no ray has sampled.
const ALBEDO: f32 = 0.5;
/// From this luminance up to [`MAX_NEUTRAL_LUMINANCE`] the gain is 1, and colours are shown as they
/// are. The built-in day is within that range.
const DIM: f32 = 0.27;
const BRIGHT: f32 = 0.7;
/// The share of the missing stops that is made up. It is under 1, so that a dim room still looks
/// dimmer than a bright one.
const ADAPTING: f32 = 0.9;
const WIDEST: f32 = 24.0;
/// No highlight counts as more than this many times as bright as what is typical.
const GLINT: f32 = 6.0;
/// What `render.ambient` adds on the screen in a room with no light.
const FINDABLE: f32 = 0.33;
/// What `render.ambient` adds on the screen in a room with no light, at night.
const FINDABLE_AT_NIGHT: f32 = 0.17;
/// The least that `render.ambient` adds on the screen.
const LEAST_FILL: f32 = 0.04;
/// From this luminance on the screen upward, the fill light is at its minimum.
const LIT_ENOUGH: f32 = 0.2;
/// The seconds in which the exposure closes most of the gap to its target.
const SLOWNESS: f32 = 1.5;
/// A head that moves so many metres in one frame has been teleported. The view is cut anyway.
const JUMP: f32 = 1.0;
/// The light is metered again when the head has moved this many metres.
const STRIDE: f32 = 0.2;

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
    glare: f32,
    /// The share of the surfaces that the level's author has lit, and has exposed as they meant it.
    prelit: f32,
    /// The share of the view that is seen through back faces. The player then stands in the dark,
    /// however bright the view is.
    see_through: f32,
}

impl Metering {
    fn within(bake: &Bake, head: Vec3, settings: &RenderSettings) -> Self {
        let mut samples = [(0.0, 0.0); RAYS as usize];
        let mut total_weight = 0.0;
        let mut surface_weight = 0.0;
        let mut prelit_weight = 0.0;
        let mut back_face_weight = 0.0;
        for ray in 0..RAYS {
            let direction = all_round(ray, RAYS);
            // People look ahead far more than up or down.
            let weight = 1.0 - direction.y * direction.y;
            let sample = bake.glimpse(head, direction, settings);
            back_face_weight += weight * f32::from(sample.is_through_a_wall);
            if let Some(hit) = &sample.strike {
                surface_weight += weight;
                prelit_weight += weight * f32::from(hit.facet.shows_its_own_light());
            }
            samples[ray as usize] = (brightness(sample.radiance), weight);
            total_weight += weight;
        }
        let roots = samples.iter().map(|(light, weight)| light.cbrt() * weight);
        let typical = (roots.sum::<f32>() / total_weight).powi(3);
        samples.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        // What fills a quarter of the view is not a highlight.
        let highlight_limit = f32::max(GLINT * typical, samples[samples.len() / 4].0);
        let mut bright_luminance = 0.0;
        let mut remaining = 1.0;
        for (light, weight) in samples {
            let share = (2.0 * weight / total_weight).min(remaining);
            bright_luminance += share * light.min(highlight_limit);
            remaining -= share;
        }
        // Without its shadows the sun shines on every floor, so the exposure goes no higher than
        // for a sunlit one.
        let sunlit = ALBEDO * luminance(bake.lights.sun.colour) / std::f32::consts::PI;
        Self {
            luminance: if settings.shadows {
                typical
            } else {
                typical.max(sunlit)
            },
            glare: bright_luminance,
            see_through: back_face_weight / total_weight,
            prelit: prelit_weight / f32::max(surface_weight, f32::MIN_POSITIVE),
        }
    }

    /// Estimates the light without a bake, when every surface is lit as if it were out of doors.
    fn guessed(lights: &Lights, head: Vec3) -> Self {
        /// A lamp is taken to be at least this many metres from what it lights.
        const ROOM: f32 = 3.0;

        let lamps = lights.lamps.iter().map(|lamp| {
            let distance = lamp.position.distance(head).max(ROOM);
            luminance(lamp.irradiance_at(lamp.position + lamp.direction * distance))
        });
        let from_lamps = lamps.sum::<f32>() * lights.lamp_strength / std::f32::consts::TAU;
        let luminance = ALBEDO * (luminance(lights.in_the_open(Vec3::Y)) + from_lamps);
        Self {
            luminance,
            glare: luminance,
            prelit: 0.0,
            see_through: 0.0,
        }
    }

    /// The exposure that this light calls for, in stops.
    fn opening(&self) -> f32 {
        let raised = (DIM / self.luminance).log2() * ADAPTING;
        let stops = raised
            .clamp(0.0, WIDEST.log2())
            .min((BRIGHT / self.glare).log2());
        stops * (1.0 - 2.0 * self.prelit).max(0.0)
    }
}

/// The result of auto-exposure, which a frame is drawn with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adaptation {
    /// The factor on all light.
    pub gain: f32,
    /// The light that `render.ambient` adds to every surface.
    pub fill: f32,
    /// The luminance round the head.
    pub surroundings: f32,
}

impl Adaptation {
    /// The exposure for what is drawn by day, whatever the level's light.
    pub const NONE: Self = Self {
        gain: 1.0,
        fill: 0.0,
        surroundings: BRIGHT,
    };
}

/// The smoothed values that the exposure has adapted to.
#[derive(Clone, Copy)]
struct Habit {
    /// The exposure, in stops.
    stops: f32,
    luminance: f32,
    see_through: f32,
    head: Vec3,
}

/// Meters the light round the head, and moves the exposure towards it over time.
#[derive(Default)]
pub struct Eye {
    /// The latest metering, and where it was taken.
    metering: Option<(Metering, Vec3)>,
    habit: Option<Habit>,
}

impl Eye {
    /// Creates an auto-exposure that has fully adapted to the light at `head`.
    pub fn used_to(
        head: Vec3,
        bake: Option<&Bake>,
        lights: &Lights,
        settings: &RenderSettings,
    ) -> Self {
        let mut auto_exposure = Self::default();
        auto_exposure.adapt(head, bake, lights, settings, 0.0);
        auto_exposure
    }

    /// Makes the next update meter again. Call it when the light has changed.
    pub fn look_again(&mut self) {
        self.metering = None;
    }

    /// The share of the gap to its target that the exposure closes in a frame. `min_blend` is what
    /// it may close at once, as it can while the view is dark.
    pub fn pace(dt: f32, min_blend: f32) -> f32 {
        (1.0 - (-dt / SLOWNESS).exp()).max(min_blend)
    }

    /// Moves the exposure towards its target, by the share `blend` of the gap.
    pub fn adapt(
        &mut self,
        head: Vec3,
        bake: Option<&Bake>,
        lights: &Lights,
        settings: &RenderSettings,
        blend: f32,
    ) {
        self.metering
            .take_if(|(_, at)| bake.is_none() || at.distance(head) > STRIDE);
        let (metering, _) = *self.metering.get_or_insert_with(|| match bake {
            Some(bake) => (Metering::within(bake, head, settings), head),
            None => (Metering::guessed(lights, head), head),
        });
        let target = Habit {
            stops: metering.opening(),
            luminance: metering.luminance,
            see_through: metering.see_through,
            head,
        };
        self.habit
            .take_if(|adapted| adapted.head.distance(head) > JUMP);
        let adapted = self.habit.get_or_insert(target);
        adapted.stops = adapted.stops.lerp(target.stops, blend);
        adapted.luminance = adapted.luminance.lerp(target.luminance, blend);
        adapted.see_through = adapted.see_through.lerp(target.see_through, blend);
        adapted.head = head;
    }

    pub fn adaptation(&self, settings: &RenderSettings) -> Adaptation {
        let Some(adapted) = self.habit else {
            return Adaptation::NONE;
        };
        let gain = if settings.auto_exposure {
            adapted.stops.exp2()
        } else {
            1.0
        };
        let darkness = 1.0 - adapted.luminance * gain / LIT_ENOUGH;
        let dark_fill = if settings.night {
            FINDABLE_AT_NIGHT
        } else {
            FINDABLE
        };
        // Without its shadows the sun shines indoors, and the exposure is too low for the real
        // light there.
        let unshadowed = if settings.shadows { 0.0 } else { 0.5 };
        let fill = (dark_fill * darkness.max(adapted.see_through).max(unshadowed)).max(LEAST_FILL);
        Adaptation {
            gain,
            fill: settings.ambient * fill / gain,
            surroundings: adapted.luminance,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::light::Fixtures;

    #[test]
    fn adapting_takes_seconds_except_in_a_blink_or_teleport() {
        let mut settings = RenderSettings::default();
        let day = Lights::new(&Fixtures::default(), None, &settings);
        settings.night = true;
        let night = Lights::new(&Fixtures::default(), None, &settings);
        let stops_after = |frames: u32, moved: f32, min_blend: f32| {
            let mut auto_exposure = Eye::used_to(Vec3::ZERO, None, &day, &settings);
            for _ in 0..frames {
                auto_exposure.adapt(
                    Vec3::X * moved,
                    None,
                    &night,
                    &settings,
                    Eye::pace(1.0 / 90.0, min_blend),
                );
            }
            auto_exposure.adaptation(&settings).gain.log2()
        };
        assert_eq!(stops_after(0, 0.0, 0.0), 0.0);
        assert!(stops_after(9, 0.0, 0.0) < 0.5);
        for adapted in [
            stops_after(900, 0.0, 0.0),
            stops_after(1, 0.0, 1.0),
            stops_after(1, 3.0, 0.0),
        ] {
            assert!((adapted - WIDEST.log2()).abs() < 0.02, "{adapted}");
        }
    }
}
