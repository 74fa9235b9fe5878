//! The settings that are one of a few words.

/// An enum whose values are words in the settings file.
pub(crate) trait Worded: Copy + 'static {
    const ALL: &'static [Self];

    fn word(self) -> &'static str;
}

/// What is behind everything.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SkyChoice {
    Day,
    None,
    /// The path of a panorama. It is shared, so that copying the settings allocates nothing for it.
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

        impl Worded for $name {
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
        /// All the time. Pulling the trigger goes there.
        #[default]
        Always = "always",
        /// While the trigger is held. Letting go of it goes there.
        Aiming = "aiming",
    }
    /// How the player gets from one place to another.
    Transition {
        /// The view fades to black and back.
        #[default]
        Blink = "blink",
        /// A short, straight flight. One that would pass through something blinks instead.
        Dash = "dash",
        /// From one frame to the next.
        Instant = "instant",
    }
    /// How the stick turns the player.
    TurnMode {
        /// One step for each push.
        #[default]
        Snap = "snap",
        /// For as long as it is pushed.
        Smooth = "smooth",
    }
    /// What forward means on the walking stick.
    RelativeTo {
        /// Where the player looks.
        #[default]
        Head = "head",
        /// Where the walking hand points.
        Hand = "hand",
        /// The world's -Z.
        World = "world",
    }
    /// One of the player's hands.
    Side {
        /// The left one.
        Left = "left",
        /// The right one.
        #[default]
        Right = "right",
    }
    /// Where a teleport may go.
    Reach {
        /// To any good landing that the arc meets.
        #[default]
        Anywhere = "anywhere",
        /// Only to one that the player could walk to.
        Walkable = "walkable",
    }
    /// What becomes of a level's doors.
    DoorMode {
        /// They are walls.
        #[default]
        Solid = "solid",
        /// They stop nothing, and open by themselves.
        Open = "open",
    }
    /// What becomes of a level's other animations.
    AnimationMode {
        /// Everything stands at rest.
        #[default]
        Still = "still",
        /// They loop, and carry the player.
        Play = "play",
    }
    /// Which layouts of controller a headset's runtime is offered.
    Controllers {
        /// All that it knows.
        #[default]
        Any = "any",
        /// Only that of Touch controllers.
        Touch = "touch",
        /// Only the one with two buttons and no stick.
        Simple = "simple",
    }
    /// Whether a kind of material is in the way.
    Passage {
        /// It is.
        #[default]
        Solid = "solid",
        /// It is not.
        Pass = "pass",
    }
}

impl Side {
    /// Its place in a pair such as [`Output::hands`](crate::Output::hands): 0 for the left.
    pub fn index(self) -> usize {
        self as usize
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
