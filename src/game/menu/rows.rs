//! What is on each page of the menu, and what a click on it chooses.

use std::borrow::Cow;

use super::setting_rows::{Arrow, RowValue, SettingRow};
use crate::game::choice::{Choice, DebugView, MenuPage};
use crate::game::inspector::Card;
use crate::game::modes::Modes;
use crate::level::{FilePlace, Place, SavedView};
use crate::player::Simulation;
use crate::settings::Settings;

/// The state of the host program that the menu shows.
#[derive(Default)]
pub struct HostState {
    /// The debug view that is shown.
    pub debug_view: Option<DebugView>,
    /// The names of other levels that have been open, the latest first.
    pub recent: Vec<String>,
    /// Whether there is a desktop to show a file dialog on.
    pub can_browse: bool,
    /// Whether the player is at a desk, and so picks things up by looking at them.
    pub is_at_desk: bool,
    /// The scale that the level should have, if it looks to be in the wrong units.
    pub likely_scale: Option<f32>,
    /// Whether the level has another scale than its file says.
    pub is_scaled: bool,
    /// Whether the level's units or up axis have been corrected.
    pub is_corrected: bool,
    /// Whether the player has chosen to take the level as its file says.
    pub is_correction_off: bool,
}

/// Whom a menu is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Player,
    /// An exhibition's visitor, who may neither quit nor change the level.
    Visitor,
    /// Somebody at the desk, who guides the player.
    Guide,
}

impl Audience {
    pub(super) fn has_page(self, page: MenuPage) -> bool {
        match page {
            MenuPage::Levels => self != Self::Visitor,
            MenuPage::Controls => self != Self::Guide,
            MenuPage::Visit => self == Self::Guide,
            _ => true,
        }
    }
}

/// All the state that the rows depend on.
#[derive(Clone, Copy)]
pub struct MenuContext<'a> {
    pub player: &'a Simulation,
    pub settings: &'a Settings,
    pub modes: &'a Modes,
    pub host: &'a HostState,
    pub marks: &'a [(String, String)],
    pub has_loose_things: bool,
    pub views: &'a [SavedView],
    pub audience: Audience,
}

/// An item of the menu: a row of a page, a tab or a button.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Row {
    Setting(SettingRow),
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
    Inspector,
    Tidy,
    Controls,
    /// Takes back the mark with this index.
    Unmark(usize),
    /// The lines of the inspector's card, and the marks that it offers.
    Name(usize),
    Fact(usize),
    Offer(usize),
    DebugView(DebugView),
    Screenshot,
    Recent(usize),
    Browse,
    Scale(f32),
    StartOver,
    SaveView,
    /// Removes the saved view with this index.
    ForgetView(usize),
    UndoCorrection,
    Correct,
}

/// New rows go at the end of a page, since a stored script clicks a row by its place.
const TOOLS_ROWS: [Row; 7] = [
    Row::Through,
    Row::Tape,
    Row::DebugView(DebugView::Solid),
    Row::DebugView(DebugView::Reachable),
    Row::Setting(SettingRow::Readout),
    Row::Screenshot,
    Row::Inspector,
];

const COMFORT_ROWS: [SettingRow; 13] = [
    SettingRow::Transition,
    SettingRow::Turning,
    SettingRow::Hand,
    SettingRow::Range,
    SettingRow::WalkSpeed,
    SettingRow::ArcShow,
    SettingRow::Seated,
    SettingRow::Vignette,
    SettingRow::Reach,
    SettingRow::EyeHeight,
    SettingRow::PlayArea,
    SettingRow::Volume,
    SettingRow::Units,
];

/// What one visitor to an exhibition may not change for all who follow.
const STAFF_ROWS: [SettingRow; 2] = [SettingRow::Reach, SettingRow::EyeHeight];

const PICTURE_ROWS: [SettingRow; 7] = [
    SettingRow::Night,
    SettingRow::SunTurn,
    SettingRow::SunHeight,
    SettingRow::Exposure,
    SettingRow::AutoExposure,
    SettingRow::Shadows,
    SettingRow::Indirect,
];

/// A heading and `count` rows, or nothing if `count` is zero.
fn headed_list(
    heading: &'static str,
    count: usize,
    row: fn(usize) -> Row,
) -> impl Iterator<Item = Row> {
    let heading = std::iter::repeat_n(Row::Heading(heading), count.min(1));
    heading.chain((0..count).map(row))
}

impl<'a> MenuContext<'a> {
    fn card(&self) -> Option<&'a Card> {
        self.modes.inspector.as_ref()?.card.as_ref()
    }

    /// Appends the rows of a page, from the top down.
    pub(super) fn add_rows(&self, page: MenuPage, rows: &mut Vec<Row>) {
        let Self {
            player,
            modes,
            host,
            ..
        } = self;
        match page {
            MenuPage::Go => {
                rows.push(Row::Overview);
                if modes.overview.is_some() {
                    rows.push(Row::Storey);
                }
                rows.extend([Row::Undo, Row::Restart, Row::Fly]);
                rows.extend(headed_list(
                    "Viewpoints",
                    player.judge().viewpoints().count(),
                    Row::Viewpoint,
                ));
            }
            MenuPage::Tools => {
                rows.extend(TOOLS_ROWS);
                // A window lists its keys itself.
                if !host.is_at_desk && self.audience.has_page(MenuPage::Controls) {
                    rows.push(Row::Controls);
                }
                rows.extend(self.has_loose_things.then_some(Row::Tidy));
                rows.extend(headed_list(
                    "Changes: click one to undo it",
                    self.marks.len(),
                    Row::Unmark,
                ));
            }
            // The overlay fills this page, since it alone knows what the controls are called.
            MenuPage::Controls => rows.push(Row::Heading("Controls")),
            MenuPage::Visit => {
                rows.extend([
                    Row::StartOver,
                    Row::SaveView,
                    Row::Setting(SettingRow::MirrorPicture),
                ]);
                rows.extend(headed_list(
                    "Saved views: click one to forget it",
                    self.views.len(),
                    Row::ForgetView,
                ));
            }
            MenuPage::Card => {
                if let Some(card) = self.card() {
                    rows.extend((0..card.name.len()).map(Row::Name));
                    rows.extend((0..card.offers.len()).map(Row::Offer));
                    rows.extend((0..card.facts.len()).map(Row::Fact));
                }
            }
            MenuPage::Comfort => {
                let is_offered = |row: &SettingRow| {
                    self.audience != Audience::Visitor || !STAFF_ROWS.contains(row)
                };
                rows.extend(
                    COMFORT_ROWS
                        .into_iter()
                        .filter(is_offered)
                        .map(Row::Setting),
                );
            }
            MenuPage::Picture => rows.extend(PICTURE_ROWS.map(Row::Setting)),
            MenuPage::Levels => {
                if host.is_corrected {
                    rows.extend([
                        Row::Heading("Its units or up axis were corrected"),
                        Row::UndoCorrection,
                    ]);
                } else if let Some(scale) = host.likely_scale {
                    rows.extend([
                        Row::Heading("This level looks far too large"),
                        Row::Scale(scale),
                    ]);
                } else if host.is_scaled {
                    rows.push(Row::Scale(1.0));
                }
                rows.extend(host.is_correction_off.then_some(Row::Correct));
                if host.can_browse || self.audience == Audience::Guide {
                    rows.push(Row::Browse);
                }
                rows.extend(headed_list("Recent levels", host.recent.len(), Row::Recent));
                if host.recent.is_empty() {
                    rows.push(Row::Heading("Levels that you open are listed here"));
                    if !host.can_browse && self.audience != Audience::Guide {
                        rows.push(Row::Heading("Open another from the desk's window"));
                    }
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

fn mark_label((pattern, mark): &(String, String)) -> String {
    let what = match mark.as_str() {
        "noimp" => "Hidden",
        "door" => "A door",
        "nocol" => "Not solid",
        "noteleport" => "No landing",
        other => other,
    };
    format!("{what}: {pattern}")
}

impl Row {
    pub fn label<'a>(self, context: MenuContext<'a>) -> Cow<'a, str> {
        let label = match self {
            Self::Setting(setting) => setting.label(),
            Self::Undo => "Undo teleport",
            Self::Restart => "Back to start",
            Self::Quit => "Quit",
            Self::Close => "Close menu",
            Self::Tab(MenuPage::Go) => "Go",
            Self::Tab(MenuPage::Tools) => "Tools",
            Self::Tab(MenuPage::Comfort) => "Comfort",
            Self::Tab(MenuPage::Picture) => "Picture",
            Self::Tab(MenuPage::Levels) => "Levels",
            Self::Tab(MenuPage::Visit) => "Visit",
            Self::StartOver => "Start over for the next visitor",
            Self::SaveView => "Save this view…",
            Self::ForgetView(index) => {
                let name = context.views.get(index).map_or("", |view| &view.name);
                return format!("Forget {name}").into();
            }
            Self::Tab(MenuPage::Card) => "Card",
            Self::Tab(MenuPage::Controls) | Self::Controls => "List the controls",
            Self::Scroll(..0) => "Up",
            Self::Scroll(_) => "Down",
            Self::Heading(text) => text,
            Self::Overview if context.modes.overview.is_some() => "Leave the overview",
            Self::Overview => "Overview of the level",
            Self::Storey => "Storey",
            Self::Viewpoint(index) => {
                let viewpoint = context.player.judge().viewpoints().nth(index);
                viewpoint.map_or("", |viewpoint| &viewpoint.title)
            }
            Self::Fly => "Fly",
            Self::Through => "Go through a door or wall",
            Self::Tape => "Measuring tape",
            Self::Inspector => "Inspector",
            Self::Tidy => "Put loose things back",
            Self::Unmark(index) => {
                return context
                    .marks
                    .get(index)
                    .map(mark_label)
                    .unwrap_or_default()
                    .into();
            }
            Self::Name(line) => context
                .card()
                .and_then(|it| it.name.get(line))
                .map_or("", String::as_str),
            Self::Fact(line) => context
                .card()
                .and_then(|it| it.facts.get(line))
                .map_or("", String::as_str),
            Self::Offer(index) => context
                .card()
                .and_then(|it| it.offers.get(index))
                .map_or("", |it| &it.label),
            Self::DebugView(DebugView::Solid) => "Show what is solid",
            Self::DebugView(DebugView::Reachable) => "Show what is reachable",
            Self::Screenshot => "Take a screenshot",
            Self::Recent(index) => context.host.recent.get(index).map_or("", String::as_str),
            Self::Browse => "Open a file…",
            Self::Scale(scale) => return scale_label(scale),
            Self::UndoCorrection => "Undo the correction",
            Self::Correct => "Correct units and up axis",
        };
        label.into()
    }

    pub fn value(
        self,
        MenuContext {
            settings,
            modes,
            host,
            ..
        }: MenuContext,
    ) -> RowValue {
        match (self, &modes.overview) {
            (Self::Setting(setting), _) => setting.value(settings),
            (Self::Storey, Some(overview)) => RowValue::Text(overview.cut_label()),
            (Self::Fly, _) => RowValue::Switch(modes.flying),
            (Self::Through, _) => RowValue::Switch(modes.through),
            (Self::Tape, _) => RowValue::Switch(modes.tape.is_some()),
            (Self::Inspector, _) => RowValue::Switch(modes.inspector.is_some()),
            (Self::DebugView(view), _) => RowValue::Switch(host.debug_view == Some(view)),
            _ => RowValue::Nothing,
        }
    }

    /// The choices that a click on this row makes.
    pub fn choices_on_click(self, arrow: Arrow, context: MenuContext) -> Vec<Choice> {
        let is_on = self.value(context) == RowValue::Switch(true);
        let and_close = |choice| vec![choice, Choice::Close];
        let is_guide = context.audience == Audience::Guide;
        let send = |place: Place| {
            let origin = context.player.judge().world().origin();
            and_close(Choice::Send(FilePlace::of(place, origin)))
        };
        match self {
            // A view needs a name first, which the desk asks for.
            Self::Heading(_) | Self::Name(_) | Self::Fact(_) | Self::SaveView => Vec::new(),
            Self::Undo if is_guide => and_close(Choice::SendBack),
            Self::Restart if is_guide => send(context.player.start()),
            Self::Viewpoint(index) if is_guide => {
                let viewpoint = context.player.judge().viewpoints().nth(index);
                viewpoint.map_or(Vec::new(), |viewpoint| send(viewpoint.place))
            }
            Self::StartOver => and_close(Choice::StartOver),
            Self::ForgetView(index) => Vec::from_iter(
                context
                    .views
                    .get(index)
                    .map(|view| Choice::Forget(view.name.clone())),
            ),
            Self::Inspector => and_close(Choice::Inspect(!is_on)),
            Self::Tidy => and_close(Choice::Tidy),
            Self::Unmark(index) => {
                let Some(undone) = context.marks.get(index) else {
                    return Vec::new();
                };
                // The choice takes back every mark of a pattern, so the others are made again.
                let others = context
                    .marks
                    .iter()
                    .filter(|it| it.0 == undone.0 && *it != undone);
                let remade =
                    others.map(|(pattern, mark)| Choice::Mark(pattern.clone(), mark.clone()));
                [Choice::Unmark(undone.0.clone())]
                    .into_iter()
                    .chain(remade)
                    .collect()
            }
            Self::Offer(index) => match context.card().and_then(|it| it.offers.get(index)) {
                Some(offer) => and_close(Choice::Mark(offer.pattern.clone(), offer.mark.into())),
                None => Vec::new(),
            },
            Self::Close => vec![Choice::Close],
            Self::Setting(setting) => vec![Choice::Set(
                setting.changes_on_click(arrow, context.settings),
            )],
            Self::Tab(page) => vec![Choice::Page(page)],
            Self::Controls => vec![Choice::Page(MenuPage::Controls)],
            Self::Scroll(rows) => vec![Choice::Scroll(rows)],
            Self::Storey => vec![Choice::Storey(if arrow == Arrow::Back { -1 } else { 1 })],
            Self::DebugView(_) if is_on => vec![Choice::Look(None)],
            Self::DebugView(view) => vec![Choice::Look(Some(view))],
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
            Self::UndoCorrection => and_close(Choice::Scale(1.0)),
            Self::Correct => and_close(Choice::Correct),
            Self::Browse => and_close(Choice::Browse),
        }
    }
}
