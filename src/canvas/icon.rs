//! The icons that the atlas holds, under the names that Lucide gives them.

macro_rules! icons {
    ($($name:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Icon { $($name,)* }

        impl Icon {
            pub(super) const ALL: &[Self] = &[$(Self::$name,)*];

            /// The icon's character in Lucide's font.
            pub(super) fn character(self) -> char {
                match self { $(Self::$name => lucide_icons::Icon::$name.into(),)* }
            }
        }
    };
}

icons! {
    Armchair ArrowRight Ban Box Building2 Camera ChevronDown ChevronLeft ChevronRight
    ChevronUp Compass Contrast DoorOpen Eye FolderOpen Footprints Gauge Hand
    House Info Layers Lightbulb MapPin Menu Moon MoveHorizontal MoveVertical Plane
    Power Presentation RotateCw Route Ruler Scaling Scan ScanSearch Sparkles Spline
    SquareDashed Sun SunDim Sunrise Tag Timer TriangleAlert Undo2 Volume2 Wrench
    X Zap
}
