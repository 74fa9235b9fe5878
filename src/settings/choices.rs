//! The settings whose value is one of a few keywords.

/// An enum whose variants are keywords in the settings file.
pub(crate) trait KeywordEnum: Copy + 'static {
    const ALL: &'static [Self];

    fn word(self) -> &'static str;
}

/// The sky that is drawn behind the level.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SkyChoice {
    Day,
    None,
    /// The path of an HDR panorama. It is shared, so that cloning the settings allocates nothing
    /// for it.
    Image(std::sync::Arc<str>),
}

macro_rules! choices {
    ($(
        $(#[$doc:meta])*
        $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl KeywordEnum for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),*];

            fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }
        }
    )*};
}

choices! {
    /// When the arc is shown.
    ArcShow {
        /// The arc is always shown. Pulling the trigger teleports.
        #[default]
        Always = "always",
        /// The arc is shown while the trigger is held. Releasing it teleports.
        Aiming = "aiming",
    }
    /// How the player gets from one place to another.
    Transition {
        /// The view fades to black and back.
        #[default]
        Blink = "blink",
        /// A short, straight flight. One that would pass through something blinks instead.
        Dash = "dash",
        /// The player arrives in the next frame.
        Instant = "instant",
    }
    /// How the stick turns the player.
    TurnMode {
        /// The player turns by a fixed angle for each push of the stick.
        #[default]
        Snap = "snap",
        /// The player turns continuously while the stick is pushed.
        Smooth = "smooth",
    }
    /// What forward means on the walking stick.
    RelativeTo {
        /// Forward is where the player looks.
        #[default]
        Head = "head",
        /// Forward is where the walking hand points.
        Hand = "hand",
        /// Forward is the world's -Z.
        World = "world",
    }
    /// One of the player's hands.
    Side {
        /// The left hand.
        Left = "left",
        /// The right hand.
        #[default]
        Right = "right",
    }
    /// Where a teleport may go.
    Reach {
        /// A teleport may go to any valid landing that the arc hits.
        #[default]
        Anywhere = "anywhere",
        /// A teleport may go only to a landing that the player could walk to.
        Walkable = "walkable",
        /// A teleport may go only to an anchor, or to another of the level's viewpoints.
        Anchors = "anchors",
    }
    /// How a level's doors behave.
    DoorMode {
        /// Doors are walls.
        #[default]
        Solid = "solid",
        /// Doors stop nothing, and open automatically.
        Open = "open",
    }
    /// How a level's animations behave, other than those of doors.
    AnimationMode {
        /// Everything stays in its rest pose.
        #[default]
        Still = "still",
        /// Animations loop, and carry the player.
        Play = "play",
    }
    /// Whether the program simulates loose things.
    PhysicsMode {
        /// Everything stays where the file has it.
        #[default]
        Off = "off",
        /// Rigid bodies fall, and small things can be picked up.
        On = "on",
    }
    /// Which OpenXR interaction profiles the runtime is offered bindings for.
    Controllers {
        /// Every profile that the runtime knows.
        #[default]
        Any = "any",
        /// Only the profile of Touch controllers.
        Touch = "touch",
        /// Only the simple controller profile, with two buttons and no stick.
        Simple = "simple",
    }
    /// Whether the program adds ground round a building that has none.
    GroundMode {
        /// Ground is added where the doors lead out onto nothing.
        #[default]
        Auto = "auto",
        /// No ground is added.
        None = "none",
    }
    /// What the window beside a headset shows.
    MirrorPicture {
        /// The left eye's picture, made level and steady, and without blinks.
        #[default]
        Steady = "steady",
        /// The left eye's picture as it is.
        Eye = "eye",
    }
    /// The units that the program shows lengths in.
    Units {
        /// Metres.
        #[default]
        Metric = "metric",
        /// Feet and inches.
        Imperial = "imperial",
    }
    /// Whether a kind of material collides.
    Passage {
        /// The material blocks what hits it.
        #[default]
        Solid = "solid",
        /// The material is passed through.
        Pass = "pass",
        /// Cards of grass and leaves are passed through, and all else blocks. Only `level.cutout`
        /// can have this value.
        Auto = "auto",
    }
}

impl Side {
    /// The hand's index in a pair such as [`Output::hands`](crate::Output::hands): 0 for the left.
    pub fn index(self) -> usize {
        self as usize
    }

    /// The sign of X on this side of the body.
    #[cfg(feature = "play")]
    pub(crate) fn x_sign(self) -> f32 {
        match self {
            Self::Left => -1.0,
            Self::Right => 1.0,
        }
    }

    /// The other hand.
    #[must_use]
    pub fn other(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }
}
