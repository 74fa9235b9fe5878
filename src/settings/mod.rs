//! Every setting, with its key, default and range in one table.

#[cfg(feature = "play")]
pub(crate) mod file;
mod kinds;

use serde_json::Value;

use crate::error::{Error, Result, nearest};
pub(crate) use kinds::{ArcShow, Handedness, Passage, RelativeTo, Transition, TurnMode};
use kinds::{Choice, Flag, Kind, Names, Number, Unbounded, Whole, WholeOf};

macro_rules! settings {
    ($($key:literal $field:ident: $type:ty = $default:expr, $kind:expr;)*) => {
        /// Everything that can be tuned, addressed by the keys of the settings file.
        ///
        /// ```
        /// let mut settings = arcstep::Settings::default();
        /// settings.set("arc.speed", "8")?;
        /// assert_eq!(settings.get("arc.speed").as_deref(), Some("8.0"));
        /// assert!(settings.set("walk.speed", "-1").is_err());
        /// # Ok::<(), arcstep::Error>(())
        /// ```
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $(pub(crate) $field: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Settings {
            /// Every key that [`set`](Self::set) takes.
            pub const KEYS: &'static [&'static str] = &[$($key),*];

            pub(crate) fn set_value(&mut self, key: &str, value: &Value) -> Result<()> {
                match key {
                    $($key => self.$field = $kind.read(value).ok_or_else(|| {
                        Error::input(format!("{key} can't be {value}"), format!("use {}", Kind::<$type>::range(&$kind)))
                    })?,)*
                    _ => return Err(unknown_key(key)),
                }
                Ok(())
            }

            pub(crate) fn value(&self, key: &str) -> Option<Value> {
                match key {
                    $($key => Some($kind.write(&self.$field)),)*
                    _ => None,
                }
            }
        }
    };
}

settings! {
    "arc.speed" arc_speed: f32 = 10.0, Number(0.0, 200.0);
    "arc.gravity" arc_gravity: f32 = 9.81, Number(0.0, 1000.0);
    "arc.max_flight" arc_max_flight: f32 = 5.0, Number(0.01, 600.0);
    "arc.smoothing" arc_smoothing: bool = true, Flag;
    "arc.show" arc_show: ArcShow = ArcShow::Always, Choice;
    "arc.ignore_layers" arc_ignore_layers: Vec<String> = Vec::new(), Names;
    "teleport.transition" transition: Transition = Transition::Blink, Choice;
    "teleport.fade" fade: f32 = 0.1, Number(0.0, 10.0);
    "teleport.max_distance" max_distance: f32 = 15.0, Unbounded;
    "teleport.max_rise" max_rise: f32 = f32::INFINITY, Unbounded;
    "teleport.max_drop" max_drop: f32 = f32::INFINITY, Unbounded;
    "teleport.assist" assist: bool = true, Flag;
    "turn.mode" turn_mode: TurnMode = TurnMode::Snap, Choice;
    "turn.angle" turn_angle: f32 = 45.0, Number(1.0, 180.0);
    "turn.speed" turn_speed: f32 = 90.0, Number(1.0, 720.0);
    "walk.speed" walk_speed: f32 = 2.5, Number(0.0, 100.0);
    "walk.response" walk_response: f32 = 10.0, Number(0.01, 1e6);
    "walk.relative_to" walk_relative_to: RelativeTo = RelativeTo::Head, Choice;
    "body.radius" body_radius: f32 = 0.25, Number(0.05, 2.0);
    "body.height" body_height: f32 = 1.8, Number(0.2, 10.0);
    "body.step" body_step: f32 = 0.35, Number(0.01, 5.0);
    "body.max_slope" max_slope: f32 = 45.0, Number(0.0, 85.0);
    "contact.cutoff_hz" contact_cutoff_hz: f32 = 5.0, Number(0.01, 10_000.0);
    "contact.upper" contact_upper: f32 = 0.6, Number(0.001, 0.999);
    "contact.lower" contact_lower: f32 = 0.1, Number(0.001, 0.999);
    "controls.hand" hand: Handedness = Handedness::Right, Choice;
    "comfort.vignette" vignette: bool = true, Flag;
    "comfort.seated" seated: bool = false, Flag;
    "level.glass" glass: Passage = Passage::Solid, Choice;
    "level.cutout" cutout: Passage = Passage::Solid, Choice;
    "render.msaa" msaa: u32 = 4, WholeOf(&[1, 2, 4, 8]);
    "render.scale" render_scale: f32 = 1.0, Number(0.1, 4.0);
    "render.shadows" shadows: bool = true, Flag;
    "render.culling" culling: bool = true, Flag;
    "render.lod" lod: bool = true, Flag;
    "render.exposure" exposure: f32 = 1.0, Number(0.0, 1000.0);
    "render.sun" sun: f32 = 1.0, Number(0.0, 100.0);
    "hud.show" hud: bool = false, Flag;
    "hud.hints" hints: bool = true, Flag;
    "exhibit.idle" exhibit_idle: f32 = 0.0, Number(0.0, 86_400.0);
    "exhibit.turn" exhibit_turn: f32 = 0.0, Number(0.0, 86_400.0);
    "tour.hops" tour_hops: u32 = 12, Whole(1, 10_000);
    "audit.radius" audit_radius: f32 = 100.0, Number(1.0, 10_000.0);
    "audit.cell" audit_cell: f32 = 0.25, Number(0.05, 5.0);
    "audit.min_trap_m2" audit_min_trap: f32 = 2.0, Unbounded;
}

pub(crate) fn unknown_key(key: &str) -> Error {
    Error::input(
        format!("there is no setting `{key}`"),
        format!("did you mean `{}`?", nearest(key, Settings::KEYS.iter().copied())),
    )
}

impl Settings {
    /// Changes one setting. `value` is written as in the settings file; words need no quotes.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Error> {
        let value = value.trim();
        let typed = value.parse().map_or_else(|_| value.into(), |toml| json_from_toml(&toml));
        self.set_value(key.trim(), &typed)
    }

    /// A setting's value in the form that [`set`](Self::set) reads, or `None` for an unknown key.
    pub fn get(&self, key: &str) -> Option<String> {
        self.value(key).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }

    /// Checks the rules that tie settings together, which can only hold once all of them are set.
    pub fn check(&self) -> Result<(), Error> {
        self.conflict().map_or(Ok(()), |(_, message)| Err(message))
    }

    /// The keys that contradict each other, and how.
    pub(crate) fn conflict(&self) -> Option<(&'static [&'static str], Error)> {
        let Self { contact_lower: lower, contact_upper: upper, body_step: step, body_height: height, .. } = self;
        let highest_step = height - 2.0 * self.body_radius;
        if lower >= upper {
            let message = Error::input(
                format!("contact.lower can't be {lower}"),
                format!("use a number above 0 and below contact.upper ({upper})"),
            );
            Some((&["contact.lower", "contact.upper"], message))
        } else if *step > highest_step + 1e-6 {
            let message = Error::input(
                format!("body.step can't be {step}"),
                format!(
                    "use a number from 0.01 to body.height ({height}) less twice body.radius ({})",
                    self.body_radius
                ),
            );
            Some((&["body.step", "body.height", "body.radius"], message))
        } else {
            None
        }
    }

    /// How high the eyes of a standing player are.
    pub(crate) fn eye_height(&self) -> f32 {
        self.body_height - 0.1
    }
}

fn json_from_toml(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(text) => text.value().as_str().into(),
        Toml::Integer(number) => (*number.value()).into(),
        Toml::Float(number) if number.value().is_finite() => (*number.value()).into(),
        Toml::Float(number) => number.value().to_string().into(),
        Toml::Boolean(flag) => (*flag.value()).into(),
        Toml::Array(items) => items.iter().map(json_from_toml).collect(),
        other => other.to_string().trim().into(),
    }
}
