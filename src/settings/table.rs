//! Every setting, with its key, default and range in one table.

use serde_json::Value;

use super::choices::{
    AnimationMode, ArcShow, Controllers, DoorMode, GroundMode, MirrorPicture, Passage, PhysicsMode,
    Reach, RelativeTo, Side, SkyChoice, Transition, TurnMode, Units,
};
use super::kinds::{
    Flag, FloatRange, IntegerOneOf, IntegerRange, Keyword, KeywordOneOf, NameList, OptionalLimit,
    SkyName, ValueKind,
};
use crate::error::{Error, Problem, Result, closest_match};

/// Makes a struct for each group, `Settings` from the groups, and the access by key.
macro_rules! settings {
    ($(
        $(#[$group_doc:meta])*
        $visibility:vis $group:ident: $Group:ident {$(
            $(#[$doc:meta])*
            $key:literal $field:ident: $type:ty = $default:expr, $kind:expr;
        )*}
    )*) => {
        $(
            $(#[$group_doc])*
            #[derive(Clone, Debug, PartialEq)]
            #[non_exhaustive]
            $visibility struct $Group {$(
                $(#[$doc])*
                #[doc = concat!("\n\nIts key is `", $key, "`.")]
                pub $field: $type,
            )*}

            impl Default for $Group {
                fn default() -> Self {
                    Self { $($field: $default,)* }
                }
            }
        )*

        /// Everything that can be tuned. The locomotion's settings are fields, and every setting
        /// can be reached by its key in the settings file.
        ///
        /// A field takes any value. [`check`](Self::check), which everything that uses the
        /// settings calls, refuses those that are out of range.
        ///
        /// ```
        /// use arcstep::settings::{Settings, Transition};
        ///
        /// let mut settings = Settings::default();
        /// settings.teleport.transition = Transition::Dash;
        /// assert_eq!(settings.get("teleport.transition").as_deref(), Some("dash"));
        /// settings.set("arc.speed", "8")?;
        /// assert_eq!(settings.arc.speed, 8.0);
        ///
        /// assert!(settings.set("walk.speed", "-1").is_err());
        /// settings.walk.speed = -1.0;
        /// assert!(settings.check().is_err());
        /// # Ok::<(), arcstep::Error>(())
        /// ```
        #[derive(Clone, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub struct Settings {$(
            $(#[$group_doc])*
            $visibility $group: $Group,
        )*}

        impl Settings {
            /// Every key that [`set`](Self::set) takes.
            pub const KEYS: &'static [&'static str] = &[$($($key,)*)*];

            pub(crate) fn set_value(&mut self, key: &str, value: &Value) -> Result<()> {
                match key {
                    $($($key => self.$group.$field = read(key, &$kind, value)?,)*)*
                    _ => return Err(unknown_key(key)),
                }
                Ok(())
            }

            pub(crate) fn value(&self, key: &str) -> Option<Value> {
                match key {
                    $($($key => Some($kind.write(&self.$group.$field)),)*)*
                    _ => None,
                }
            }

            pub(super) fn check_ranges(&self) -> Result<()> {
                $($(check($key, &$kind, &self.$group.$field)?;)*)*
                Ok(())
            }
        }
    };
}

settings! {
    /// The throw from the hand.
    pub arc: ArcSettings {
        /// The launch speed, in metres a second. The range on level ground is about its square over
        /// the gravity.
        "arc.speed" speed: f32 = 10.0, FloatRange(0.0, 200.0);
        /// The downward acceleration of the arc alone.
        "arc.gravity" gravity: f32 = 9.81, FloatRange(0.0, 1000.0);
        /// The seconds after which an arc has hit nothing.
        "arc.max_flight" max_flight: f32 = 5.0, FloatRange(0.01, 600.0);
        /// Whether tremor is filtered out, and the marker held steady at a ledge.
        "arc.smoothing" smoothing: bool = true, Flag;
        /// When the arc is shown.
        "arc.show" show: ArcShow = ArcShow::Always, Keyword;
        /// The names of layers that the arc passes through. The body does not.
        "arc.ignore_layers" ignore_layers: Vec<String> = Vec::new(), NameList;
    }
    /// Where a teleport may go, and how.
    pub teleport: TeleportSettings {
        /// How the player gets to the landing.
        "teleport.transition" transition: Transition = Transition::Blink, Keyword;
        /// The seconds of each half of a blink.
        "teleport.fade" fade: f32 = 0.1, FloatRange(0.0, 10.0);
        /// The farthest landing, in horizontal metres from the head. It may be infinite.
        "teleport.max_distance" max_distance: f32 = 15.0, OptionalLimit;
        /// The highest landing, in metres over the feet. It may be infinite.
        "teleport.max_rise" max_rise: f32 = f32::INFINITY, OptionalLimit;
        /// The lowest landing, in metres under the feet. It may be infinite.
        "teleport.max_drop" max_drop: f32 = f32::INFINITY, OptionalLimit;
        /// Whether a hit that is not a valid landing is moved to one nearby.
        "teleport.assist" assist: bool = true, Flag;
        /// Whether a landing needs a walkable path to it.
        "teleport.reach" reach: Reach = Reach::Anywhere, Keyword;
        /// The longest walkable path to a landing, in metres.
        "teleport.max_walk" max_walk: f32 = 40.0, OptionalLimit;
    }
    /// Turning with the stick.
    pub turn: TurnSettings {
        /// Whether turns are snap or smooth.
        "turn.mode" mode: TurnMode = TurnMode::Snap, Keyword;
        /// The size of a snap turn.
        "turn.angle" angle_degrees: f32 = 45.0, FloatRange(1.0, 180.0);
        /// The speed of a smooth turn.
        "turn.speed" degrees_per_second: f32 = 90.0, FloatRange(1.0, 720.0);
    }
    /// Walking with the stick.
    pub walk: WalkSettings {
        /// The walking speed, in metres a second along the surface.
        "walk.speed" speed: f32 = 2.5, FloatRange(0.0, 100.0);
        /// The acceleration for each metre a second of difference from the target velocity.
        "walk.response" response: f32 = 10.0, FloatRange(0.01, 1e6);
        /// What the stick's forward means.
        "walk.relative_to" relative_to: RelativeTo = RelativeTo::Head, Keyword;
    }
    /// The capsule that decides where a player may land, walk and start.
    pub body: BodySettings {
        /// The capsule's radius, in metres.
        "body.radius" radius: f32 = 0.25, FloatRange(0.05, 2.0);
        /// The height from the feet to the top, in metres.
        "body.height" height: f32 = 1.8, FloatRange(0.2, 10.0);
        /// The highest step, in metres: at most the height less twice the radius.
        "body.step" step: f32 = 0.35, FloatRange(0.01, 5.0);
        /// The slope of the steepest walkable ground.
        "body.max_slope" max_slope_degrees: f32 = 45.0, FloatRange(0.0, 85.0);
        /// Whether the body's top comes down with the player's eyes.
        "body.duck" duck: bool = true, Flag;
    }
    /// The filter that keeps contact with the ground from flickering.
    pub contact: ContactSettings {
        /// The low-pass filter's cutoff frequency. The higher it is, the sooner a change shows.
        "contact.cutoff_hz" cutoff_hz: f32 = 5.0, FloatRange(0.01, 10_000.0);
        /// The filtered level at which contact begins.
        "contact.upper" upper: f32 = 0.6, FloatRange(0.001, 0.999);
        /// The filtered level at which contact ends. It must be below `upper`.
        "contact.lower" lower: f32 = 0.1, FloatRange(0.001, 0.999);
    }
    /// Which hand does what.
    pub controls: ControlSettings {
        /// The hand that aims and turns. The other one walks.
        "controls.hand" hand: Side = Side::Right, Keyword;
    }
    /// Aids to comfort.
    pub comfort: ComfortSettings {
        /// Whether the edges of the view darken during smooth motion.
        "comfort.vignette" vignette: bool = true, Flag;
        /// Whether the eyes are raised to standing height.
        "comfort.seated" seated: bool = false, Flag;
        /// The height that the eyes are put at, in metres. With 0 it is the player's own.
        "comfort.eye_height" eye_height: f32 = 0.0, FloatRange(0.0, 10.0);
    }
    /// How doors, animations and see-through materials behave.
    pub level: LevelSettings {
        /// Whether the arc passes blended and transmissive materials.
        "level.glass" glass: Passage = Passage::Solid,
            KeywordOneOf(&[Passage::Solid, Passage::Pass]);
        /// Whether arc and body pass alpha-masked materials, which stay ground. With `auto` they
        /// pass only foliage, masked or blended, and that is no ground.
        "level.cutout" cutout: Passage = Passage::Solid, Keyword;
        /// Whether the program adds ground when it loads a level. The library adds none.
        "level.ground" ground: GroundMode = GroundMode::Auto, Keyword;
        /// Whether doors open. A host that asks for it draws them as [`Output::doors`] and
        /// [`Output::motions`] say.
        ///
        /// [`Output::doors`]: crate::Output::doors
        /// [`Output::motions`]: crate::Output::motions
        "level.doors" doors: DoorMode = DoorMode::Solid, Keyword;
        /// Whether animations play. A host that asks for it draws them as
        /// [`Output::motions`](crate::Output::motions) says.
        "level.animations" animations: AnimationMode = AnimationMode::Still, Keyword;
        /// Whether the program simulates loose things. The library simulates none.
        "level.physics" physics: PhysicsMode = PhysicsMode::Off, Keyword;
    }
    pub(crate) render: RenderSettings {
        "render.msaa" msaa: u32 = 4, IntegerOneOf(&[1, 2, 4, 8]);
        "render.scale" scale: f32 = 1.0, FloatRange(0.1, 4.0);
        "render.dynamic" dynamic: bool = true, Flag;
        "render.texture_mb" texture_mb: u32 = 0, IntegerRange(0, 1_000_000);
        "render.shadows" shadows: bool = true, Flag;
        "render.culling" culling: bool = true, Flag;
        "render.occlusion" occlusion: bool = true, Flag;
        "render.lod" lod: bool = true, Flag;
        "render.exposure" exposure: f32 = 1.0, FloatRange(0.0, 1000.0);
        "render.sun" sun: f32 = 1.0, FloatRange(0.0, 100.0);
        "render.sun_turn" sun_turn_degrees: f32 = 0.0, FloatRange(-360.0, 360.0);
        "render.sun_height" sun_height_degrees: f32 = 0.0, FloatRange(-90.0, 90.0);
        "render.night" night: bool = false, Flag;
        "render.sky" sky: SkyChoice = SkyChoice::Day, SkyName;
        "render.ambient" ambient: f32 = 1.0, FloatRange(0.0, 100.0);
        "render.lamps" lamps: f32 = 1.0, FloatRange(0.0, 10_000.0);
        "render.indirect" indirect: bool = true, Flag;
        "render.lamp_shadows" lamp_shadows: bool = true, Flag;
        "render.auto_exposure" auto_exposure: bool = true, Flag;
    }
    pub(crate) xr: XrSettings {
        "xr.mirror" mirror: bool = true, Flag;
        "xr.mirror_picture" mirror_picture: MirrorPicture = MirrorPicture::Steady, Keyword;
        "xr.reconnect" reconnect: bool = false, Flag;
        "xr.depth" depth: bool = true, Flag;
        "xr.controllers" controllers: Controllers = Controllers::Any, Keyword;
    }
    pub(crate) hud: HudSettings {
        "hud.show" show: bool = false, Flag;
        "hud.hints" hints: bool = true, Flag;
        "hud.units" units: Units = Units::Metric, Keyword;
        "hud.play_area" play_area: bool = true, Flag;
    }
    pub(crate) audio: AudioSettings {
        "audio.volume" volume: f32 = 0.7, FloatRange(0.0, 1.0);
    }
    pub(crate) exhibit: ExhibitSettings {
        "exhibit.idle" idle: f32 = 0.0, FloatRange(0.0, 86_400.0);
        "exhibit.turn" turn: f32 = 0.0, FloatRange(0.0, 86_400.0);
    }
    pub(crate) tour: TourSettings {
        "tour.hops" hops: u32 = 12, IntegerRange(1, 10_000);
    }
    pub(crate) audit: AuditSettings {
        "audit.radius" radius: f32 = 100.0, FloatRange(1.0, 10_000.0);
        "audit.cell" cell: f32 = 0.25, FloatRange(0.05, 5.0);
        "audit.min_trap_m2" min_trap_m2: f32 = 2.0, OptionalLimit;
    }
}

pub(super) fn bad_value(key: &str, value: impl std::fmt::Display, allowed: &str) -> Error {
    Error::input(format!("{key} can't be {value}"), format!("use {allowed}"))
        .with_problem(Problem::BadSetting(key.to_owned()))
}

pub(super) fn unknown_key(key: &str) -> Error {
    let known = closest_match(key, Settings::KEYS.iter().copied());
    Error::input(
        format!("there is no setting `{key}`"),
        format!("did you mean `{known}`?"),
    )
    .with_problem(Problem::BadSetting(key.to_owned()))
}

fn read<T>(key: &str, kind: &impl ValueKind<T>, value: &Value) -> Result<T> {
    match kind.read(value) {
        Some(typed) if kind.allows(&typed) => Ok(typed),
        _ => Err(bad_value(key, value, &kind.range())),
    }
}

fn check<T: std::fmt::Debug>(key: &str, kind: &impl ValueKind<T>, value: &T) -> Result<()> {
    if kind.allows(value) {
        return Ok(());
    }
    Err(bad_value(key, format_args!("{value:?}"), &kind.range()))
}
