//! How far the eye opens. It goes by the light all round the head and not by what is in view, so
//! both eyes get the same, and turning the head changes nothing.

use glam::{FloatExt, Vec3};

use super::bake::Bake;
use super::sampling::{all_round, luminance};
use super::sources::Lights;
use crate::settings::RenderSettings;

const RAYS: u32 = 128;
/// Of a surface that has not been looked at.
const ALBEDO: f32 = 0.5;
/// Between these the eye rests, and colours are shown as they are. The built-in day is within them.
const DIM: f32 = 0.27;
const BRIGHT: f32 = 0.7;
/// Under 1, so that a dim room still looks dimmer than a bright one.
const ADAPTING: f32 = 0.9;
const WIDEST: f32 = 24.0;
/// Nothing counts as more than this many times as bright as what is typical.
const GLINT: f32 = 6.0;
/// What `render.ambient` adds on the screen: in a room with no light, at night, and at the least,
/// which is from `LIT_ENOUGH` on.
const FINDABLE: f32 = 0.33;
const FINDABLE_AT_NIGHT: f32 = 0.17;
const LEAST_FILL: f32 = 0.04;
const LIT_ENOUGH: f32 = 0.2;
/// The seconds in which the eye closes most of the gap to what the light asks for.
const SLOWNESS: f32 = 1.5;
/// A head that moves so many metres in one frame has been teleported. The view is cut anyway.
const JUMP: f32 = 1.0;
/// The light is measured again when the head has moved this far.
const STRIDE: f32 = 0.2;

/// Luminance, but that a pure colour counts for more, since it fills its channel long before white
/// would.
fn brightness(radiance: Vec3) -> f32 {
    luminance(radiance).max(0.6 * radiance.max_element())
}

/// The light round a head.
#[derive(Clone, Copy, Debug)]
struct Metering {
    /// A mean of cube roots, which neither a window nor a dark corner can run away with. The eye
    /// opens by this.
    luminance: f32,
    /// The mean of the brighter half, but for glints. The eye closes by this.
    glare: f32,
    /// The share of it all that the level's author has lit, and has exposed as they meant it.
    prelit: f32,
    /// The share of it all that is seen through walls. The player then stands in the dark, however
    /// bright the view is.
    see_through: f32,
}

impl Metering {
    fn within(bake: &Bake, head: Vec3, settings: &RenderSettings) -> Self {
        let mut seen = [(0.0, 0.0); RAYS as usize];
        let mut weights = 0.0;
        let mut surfaces = 0.0;
        let mut prelit = 0.0;
        let mut see_through = 0.0;
        for ray in 0..RAYS {
            let direction = all_round(ray, RAYS);
            // People look ahead far more than up or down.
            let weight = 1.0 - direction.y * direction.y;
            let glimpse = bake.glimpse(head, direction, settings);
            see_through += weight * f32::from(glimpse.is_through_a_wall);
            if let Some(strike) = &glimpse.strike {
                surfaces += weight;
                prelit += weight * f32::from(strike.facet.shows_its_own_light());
            }
            seen[ray as usize] = (brightness(glimpse.radiance), weight);
            weights += weight;
        }
        let roots = seen.iter().map(|(light, weight)| light.cbrt() * weight);
        let typical = (roots.sum::<f32>() / weights).powi(3);
        seen.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        // What fills a quarter of the view is no glint.
        let glint = f32::max(GLINT * typical, seen[seen.len() / 4].0);
        let mut glare = 0.0;
        let mut left = 1.0;
        for (light, weight) in seen {
            let share = (2.0 * weight / weights).min(left);
            glare += share * light.min(glint);
            left -= share;
        }
        // Without its shadows the sun shines on every floor, so the eye opens no wider than for that.
        let sunlit = ALBEDO * luminance(bake.lights.sun.colour) / std::f32::consts::PI;
        Self {
            luminance: if settings.shadows {
                typical
            } else {
                typical.max(sunlit)
            },
            glare,
            see_through: see_through / weights,
            prelit: prelit / f32::max(surfaces, f32::MIN_POSITIVE),
        }
    }

    /// Without a bake every surface is lit as if it were out of doors.
    fn guessed(lights: &Lights, head: Vec3) -> Self {
        /// How far a lamp is taken to be from what it lights, at least.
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

    /// In stops.
    fn opening(&self) -> f32 {
        let opening = (DIM / self.luminance).log2() * ADAPTING;
        let stops = opening
            .clamp(0.0, WIDEST.log2())
            .min((BRIGHT / self.glare).log2());
        stops * (1.0 - 2.0 * self.prelit).max(0.0)
    }
}

/// What a frame takes from the eye.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adaptation {
    /// A factor on all light.
    pub gain: f32,
    /// The light that `render.ambient` adds to every surface.
    pub fill: f32,
    /// The luminance round the head.
    pub surroundings: f32,
}

impl Adaptation {
    /// For what is drawn by day, whatever the level's light.
    pub const NONE: Self = Self {
        gain: 1.0,
        fill: 0.0,
        surroundings: BRIGHT,
    };
}

/// What an eye has got used to.
#[derive(Clone, Copy)]
struct Habit {
    /// That it has opened by.
    stops: f32,
    luminance: f32,
    see_through: f32,
    head: Vec3,
}

#[derive(Default)]
pub struct Eye {
    /// The latest, and where it was taken.
    metering: Option<(Metering, Vec3)>,
    habit: Option<Habit>,
}

impl Eye {
    /// One that has been here for a while.
    pub fn used_to(
        head: Vec3,
        bake: Option<&Bake>,
        lights: &Lights,
        settings: &RenderSettings,
    ) -> Self {
        let mut eye = Self::default();
        eye.adapt(head, bake, lights, settings, 0.0);
        eye
    }

    /// The light has changed.
    pub fn look_again(&mut self) {
        self.metering = None;
    }

    /// The share of its way that it goes in a frame. `haste` is what it may go at once, as it can
    /// while the view is dark.
    pub fn pace(dt: f32, haste: f32) -> f32 {
        (1.0 - (-dt / SLOWNESS).exp()).max(haste)
    }

    /// Goes this `share` of the way to what the light asks for.
    pub fn adapt(
        &mut self,
        head: Vec3,
        bake: Option<&Bake>,
        lights: &Lights,
        settings: &RenderSettings,
        share: f32,
    ) {
        self.metering
            .take_if(|(_, at)| bake.is_none() || at.distance(head) > STRIDE);
        let (metering, _) = *self.metering.get_or_insert_with(|| match bake {
            Some(bake) => (Metering::within(bake, head, settings), head),
            None => (Metering::guessed(lights, head), head),
        });
        let wanted = Habit {
            stops: metering.opening(),
            luminance: metering.luminance,
            see_through: metering.see_through,
            head,
        };
        self.habit.take_if(|habit| habit.head.distance(head) > JUMP);
        let habit = self.habit.get_or_insert(wanted);
        habit.stops = habit.stops.lerp(wanted.stops, share);
        habit.luminance = habit.luminance.lerp(wanted.luminance, share);
        habit.see_through = habit.see_through.lerp(wanted.see_through, share);
        habit.head = head;
    }

    pub fn adaptation(&self, settings: &RenderSettings) -> Adaptation {
        let Some(habit) = self.habit else {
            return Adaptation::NONE;
        };
        let gain = if settings.auto_exposure {
            habit.stops.exp2()
        } else {
            1.0
        };
        let darkness = 1.0 - habit.luminance * gain / LIT_ENOUGH;
        let findable = if settings.night {
            FINDABLE_AT_NIGHT
        } else {
            FINDABLE
        };
        // Without its shadows the sun shines indoors, and the eye is closed to the real light there.
        let unshadowed = if settings.shadows { 0.0 } else { 0.5 };
        let fill = (findable * darkness.max(habit.see_through).max(unshadowed)).max(LEAST_FILL);
        Adaptation {
            gain,
            fill: settings.ambient * fill / gain,
            surroundings: habit.luminance,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::light::Fixtures;

    #[test]
    fn it_takes_seconds_to_adapt_but_for_a_blink_or_a_jump() {
        let mut settings = RenderSettings::default();
        let day = Lights::new(&Fixtures::default(), None, &settings);
        settings.night = true;
        let night = Lights::new(&Fixtures::default(), None, &settings);
        let stops_after = |frames: u32, moved: f32, haste: f32| {
            let mut eye = Eye::used_to(Vec3::ZERO, None, &day, &settings);
            for _ in 0..frames {
                eye.adapt(
                    Vec3::X * moved,
                    None,
                    &night,
                    &settings,
                    Eye::pace(1.0 / 90.0, haste),
                );
            }
            eye.adaptation(&settings).gain.log2()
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
