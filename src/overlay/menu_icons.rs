//! The icon of each row of the menu.

use crate::canvas::Icon;
use crate::game::{DebugView, MenuPage, Row, SettingRow};

fn for_setting(setting: SettingRow) -> Icon {
    match setting {
        SettingRow::Transition => Icon::Zap,
        SettingRow::Turning => Icon::RotateCw,
        SettingRow::Hand => Icon::Hand,
        SettingRow::Seated => Icon::Armchair,
        SettingRow::Vignette => Icon::Scan,
        SettingRow::Range => Icon::MoveHorizontal,
        SettingRow::WalkSpeed => Icon::Footprints,
        SettingRow::ArcShow => Icon::Spline,
        SettingRow::Reach => Icon::Route,
        SettingRow::EyeHeight => Icon::MoveVertical,
        SettingRow::PlayArea => Icon::SquareDashed,
        SettingRow::Readout => Icon::Gauge,
        SettingRow::Units => Icon::Scaling,
        SettingRow::Volume => Icon::Volume2,
        SettingRow::MirrorPicture => Icon::Presentation,
        SettingRow::Night => Icon::Moon,
        SettingRow::SunTurn => Icon::Compass,
        SettingRow::SunHeight => Icon::Sunrise,
        SettingRow::Exposure => Icon::SunDim,
        SettingRow::AutoExposure => Icon::Eye,
        SettingRow::Shadows => Icon::Contrast,
        SettingRow::Indirect => Icon::Lightbulb,
    }
}

/// Rows that are only text have no icon.
pub fn for_row(row: Row) -> Option<Icon> {
    Some(match row {
        Row::Heading(_) | Row::Name(_) | Row::Fact(_) => return None,
        Row::Setting(setting) => for_setting(setting),
        Row::Tab(MenuPage::Go) => Icon::Compass,
        Row::Tab(MenuPage::Tools) => Icon::Wrench,
        Row::Tab(MenuPage::Comfort) => Icon::Armchair,
        Row::Tab(MenuPage::Picture) => Icon::Sun,
        Row::Tab(MenuPage::Levels) | Row::Browse => Icon::FolderOpen,
        Row::Tab(MenuPage::Card) | Row::Inspector => Icon::ScanSearch,
        Row::Tab(MenuPage::Controls) | Row::Controls => Icon::Info,
        Row::Undo | Row::Unmark(_) | Row::UndoCorrection => Icon::Undo2,
        Row::Restart => Icon::House,
        Row::Tab(MenuPage::Visit) => Icon::Presentation,
        Row::StartOver => Icon::RotateCw,
        Row::SaveView => Icon::MapPin,
        Row::ForgetView(_) => Icon::X,
        Row::Quit => Icon::Power,
        Row::Close => Icon::X,
        Row::Scroll(..0) => Icon::ChevronUp,
        Row::Scroll(_) => Icon::ChevronDown,
        Row::Overview | Row::Recent(_) => Icon::Building2,
        Row::Storey => Icon::Layers,
        Row::Viewpoint(_) => Icon::MapPin,
        Row::Fly => Icon::Plane,
        Row::Through => Icon::DoorOpen,
        Row::Tape => Icon::Ruler,
        Row::Tidy => Icon::Sparkles,
        Row::Offer(_) => Icon::Tag,
        Row::DebugView(DebugView::Solid) => Icon::Box,
        Row::DebugView(DebugView::Reachable) => Icon::Route,
        Row::Screenshot => Icon::Camera,
        Row::Scale(_) | Row::Correct => Icon::Scaling,
    })
}
