//! What is on each page of the menu, and what a click on it chooses.

use std::borrow::Cow;

use super::dials::{Arrow, Dial, RowReading};
use crate::app::choice::{Choice, Look, MenuPage};
use crate::app::modes::Modes;
use crate::player::Simulation;
use crate::settings::Settings;

/// The state of the host program that the menu shows.
#[derive(Default)]
pub struct Offers {
    /// The debug view that is shown.
    pub look: Option<Look>,
    /// The names of other levels that have been open, the latest first.
    pub recent: Vec<String>,
    /// Whether there is a desktop to show a file dialog on.
    pub can_browse: bool,
    /// The scale that the level should have, if it looks to be in the wrong units.
    pub likely_scale: Option<f32>,
    /// Whether the level has another scale than its file says.
    pub is_scaled: bool,
}

/// All the state that the rows depend on.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub player: &'a Simulation,
    pub settings: &'a Settings,
    pub modes: &'a Modes,
    pub offers: &'a Offers,
}

/// An item of the menu: a row of a page, a tab or a button.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Row {
    Dial(Dial),
    Undo,
    Restart,
    Quit,
    Close,
    Tab(MenuPage),
    /// A button that scrolls by this many rows.
    Scroll(i32),
    Heading(&'static str),
    Overview,
    Storey,
    Viewpoint(usize),
    Fly,
    Through,
    Tape,
    Look(Look),
    Screenshot,
    Recent(usize),
    Browse,
    Scale(f32),
}

const TOOLS: [Row; 6] = [
    Row::Through,
    Row::Tape,
    Row::Look(Look::Solid),
    Row::Look(Look::Reachable),
    Row::Dial(Dial::Readout),
    Row::Screenshot,
];

const COMFORT: [Dial; 9] = [
    Dial::Transition,
    Dial::Turning,
    Dial::Hand,
    Dial::Range,
    Dial::WalkSpeed,
    Dial::ArcShow,
    Dial::Seated,
    Dial::Vignette,
    Dial::FloorsOnly,
];

const PICTURE: [Dial; 7] = [
    Dial::Night,
    Dial::SunTurn,
    Dial::SunHeight,
    Dial::Exposure,
    Dial::AutoExposure,
    Dial::Shadows,
    Dial::Indirect,
];

/// A heading and `count` rows, or nothing if `count` is zero.
fn list(heading: &'static str, count: usize, row: fn(usize) -> Row) -> impl Iterator<Item = Row> {
    let heading = std::iter::repeat_n(Row::Heading(heading), count.min(1));
    heading.chain((0..count).map(row))
}

impl Situation<'_> {
    /// Appends the rows of a page, from the top down.
    pub(super) fn add_rows(&self, page: MenuPage, rows: &mut Vec<Row>) {
        let Self {
            player,
            modes,
            offers: host,
            ..
        } = self;
        match page {
            MenuPage::Go => {
                rows.push(Row::Overview);
                if modes.overview.is_some() {
                    rows.push(Row::Storey);
                }
                rows.extend([Row::Undo, Row::Restart, Row::Fly]);
                rows.extend(list(
                    "Viewpoints",
                    player.judge().viewpoints().count(),
                    Row::Viewpoint,
                ));
            }
            MenuPage::Tools => rows.extend(TOOLS),
            MenuPage::Comfort => rows.extend(COMFORT.map(Row::Dial)),
            MenuPage::Picture => rows.extend(PICTURE.map(Row::Dial)),
            MenuPage::Levels => {
                if let Some(scale) = host.likely_scale {
                    rows.extend([
                        Row::Heading("This level looks far too large"),
                        Row::Scale(scale),
                    ]);
                } else if host.is_scaled {
                    rows.push(Row::Scale(1.0));
                }
                if host.can_browse {
                    rows.push(Row::Browse);
                }
                rows.extend(list("Recent levels", host.recent.len(), Row::Recent));
                if host.recent.is_empty() {
                    rows.push(Row::Heading("Levels that you open are listed here"));
                }
            }
        }
    }
}

fn scale_label(scale: f32) -> Cow<'static, str> {
    match scale {
        1.0 => "Go back to the file's own scale".into(),
        0.01 => "Read it as centimetres".into(),
        0.001 => "Read it as millimetres".into(),
        _ => format!("Scale it by {scale}").into(),
    }
}

impl Row {
    pub fn label<'a>(self, context: Situation<'a>) -> Cow<'a, str> {
        let label = match self {
            Self::Dial(setting) => setting.label(),
            Self::Undo => "Undo teleport",
            Self::Restart => "Back to start",
            Self::Quit => "Quit",
            Self::Close => "Close menu",
            Self::Tab(MenuPage::Go) => "Go",
            Self::Tab(MenuPage::Tools) => "Tools",
            Self::Tab(MenuPage::Comfort) => "Comfort",
            Self::Tab(MenuPage::Picture) => "Picture",
            Self::Tab(MenuPage::Levels) => "Levels",
            Self::Scroll(..0) => "Up",
            Self::Scroll(_) => "Down",
            Self::Heading(text) => text,
            Self::Overview if context.modes.overview.is_some() => "Leave the overview",
            Self::Overview => "Overview of the level",
            Self::Storey => "Storey",
            Self::Viewpoint(index) => {
                let viewpoint = context.player.judge().viewpoints().nth(index);
                viewpoint.map_or("", |viewpoint| &viewpoint.name)
            }
            Self::Fly => "Fly",
            Self::Through => "Go through a door or wall",
            Self::Tape => "Measuring tape",
            Self::Look(Look::Solid) => "Show what is solid",
            Self::Look(Look::Reachable) => "Show what is reachable",
            Self::Screenshot => "Take a screenshot",
            Self::Recent(index) => context.offers.recent.get(index).map_or("", String::as_str),
            Self::Browse => "Open a file...",
            Self::Scale(scale) => return scale_label(scale),
        };
        label.into()
    }

    pub fn reading(
        self,
        Situation {
            settings,
            modes,
            offers: host,
            ..
        }: Situation,
    ) -> RowReading {
        match (self, &modes.overview) {
            (Self::Dial(setting), _) => setting.reading(settings),
            (Self::Storey, Some(overview)) => RowReading::Value(overview.name_of_the_cut()),
            (Self::Fly, _) => RowReading::Switch(modes.flying),
            (Self::Through, _) => RowReading::Switch(modes.through),
            (Self::Tape, _) => RowReading::Switch(modes.tape.is_some()),
            (Self::Look(view), _) => RowReading::Switch(host.look == Some(view)),
            _ => RowReading::Nothing,
        }
    }

    /// The choices that a click on this row makes.
    pub fn clicked(self, arrow: Arrow, context: Situation) -> Vec<Choice> {
        let is_on = self.reading(context) == RowReading::Switch(true);
        let and_close = |choice| vec![choice, Choice::Close];
        match self {
            Self::Heading(_) => Vec::new(),
            Self::Close => vec![Choice::Close],
            Self::Dial(setting) => vec![Choice::Set(setting.clicked(arrow, context.settings))],
            Self::Tab(page) => vec![Choice::Page(page)],
            Self::Scroll(rows) => vec![Choice::Scroll(rows)],
            Self::Storey => vec![Choice::Storey(if arrow == Arrow::Back { -1 } else { 1 })],
            Self::Look(_) if is_on => vec![Choice::Look(None)],
            Self::Look(view) => vec![Choice::Look(Some(view))],
            Self::Undo => and_close(Choice::Undo),
            Self::Restart => and_close(Choice::Restart),
            Self::Quit => and_close(Choice::Quit),
            Self::Overview => and_close(Choice::Overview(context.modes.overview.is_none())),
            Self::Viewpoint(index) => and_close(Choice::Viewpoint(index)),
            Self::Fly => and_close(Choice::Fly(!is_on)),
            Self::Through => and_close(Choice::Through(!is_on)),
            Self::Tape => and_close(Choice::Tape(!is_on)),
            Self::Screenshot => and_close(Choice::Screenshot),
            Self::Recent(index) => and_close(Choice::Recent(index)),
            Self::Scale(scale) => and_close(Choice::Scale(scale)),
            Self::Browse => and_close(Choice::Browse),
        }
    }
}
