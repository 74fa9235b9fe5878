//! Divides the window into panes. Positions are in pixels from its centre, with y up.

use glam::Vec2;

/// A line of text is this share of the window's height, within these pixels.
const LINE_SHARE: f32 = 1.0 / 34.0;
const MIN_LINE: f32 = 12.0;
/// The heights of the bar of keys, and of the plan's title, in lines.
const BAR_LINES: f32 = 2.0;
const TITLE_LINES: f32 = 2.4;
/// A smaller window has space only for the picture.
const MIN_SHARED_SIZE: Vec2 = Vec2::new(560.0, 320.0);
/// The width of the menu's button, in lines.
const BUTTON_LINES: f32 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub min: Vec2,
    pub max: Vec2,
}

impl Rect {
    pub fn around(centre: Vec2, half_size: Vec2) -> Self {
        Self {
            min: centre - half_size,
            max: centre + half_size,
        }
    }

    pub fn centre(self) -> Vec2 {
        self.min.midpoint(self.max)
    }

    pub fn size(self) -> Vec2 {
        (self.max - self.min).max(Vec2::ONE)
    }

    pub fn contains(self, point: Vec2) -> bool {
        point.cmpge(self.min).all() && point.cmplt(self.max).all()
    }

    /// The parts under and over a height.
    fn split_at_y(self, y: f32) -> [Self; 2] {
        let Self { min, max } = self;
        [
            Self {
                min,
                max: max.with_y(y),
            },
            Self {
                min: min.with_y(y),
                max,
            },
        ]
    }

    /// The parts to the left and the right of an x.
    fn split_at_x(self, x: f32) -> [Self; 2] {
        let Self { min, max } = self;
        [
            Self {
                min,
                max: max.with_x(x),
            },
            Self {
                min: min.with_x(x),
                max,
            },
        ]
    }
}

/// How the window is shared between the picture and the plan.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Arrangement {
    #[default]
    Beside,
    LargePlan,
    /// The picture alone, for a projector.
    PictureOnly,
}

impl Arrangement {
    pub fn next(self) -> Self {
        match self {
            Self::Beside => Self::LargePlan,
            Self::LargePlan => Self::PictureOnly,
            Self::PictureOnly => Self::Beside,
        }
    }
}

/// The panes that only the guide needs.
#[derive(Clone, Copy)]
pub struct GuidePanes {
    pub title: Rect,
    /// The buttons for the storey below and the one above.
    pub storey_buttons: [Rect; 2],
    pub plan: Rect,
    pub bar: Rect,
    pub menu_button: Rect,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub window: Rect,
    /// The height of a line of text.
    pub line: f32,
    pub picture: Rect,
    pub guide: Option<GuidePanes>,
}

impl Layout {
    pub fn new([width, height]: [u32; 2], arrangement: Arrangement) -> Self {
        let window = Rect::around(Vec2::ZERO, Vec2::new(width as f32, height as f32) / 2.0);
        let line = (window.size().y * LINE_SHARE).max(MIN_LINE);
        let mut layout = Self {
            window,
            line,
            picture: window,
            guide: None,
        };
        let plan_share = match arrangement {
            _ if window.size().cmplt(MIN_SHARED_SIZE).any() => return layout,
            Arrangement::Beside => 0.36,
            Arrangement::LargePlan => 0.68,
            Arrangement::PictureOnly => return layout,
        };
        let [bar, rest] = window.split_at_y(window.min.y + BAR_LINES * line);
        let [picture, side] = rest.split_at_x(rest.max.x - plan_share * rest.size().x);
        let [plan, title] = side.split_at_y(side.max.y - TITLE_LINES * line);
        let [_, buttons] = title.split_at_x(title.max.x - 2.0 * title.size().y);
        layout.picture = picture;
        layout.guide = Some(GuidePanes {
            title,
            storey_buttons: buttons.split_at_x(buttons.centre().x),
            plan,
            bar,
            menu_button: bar.split_at_x(bar.min.x + BUTTON_LINES * line)[0],
        });
        layout
    }
}
