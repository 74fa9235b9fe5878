//! Does what the player has chosen and the game leaves to the program: debug views, other levels, and
//! loading the level with new marks.

use super::{Playing, Session};
use crate::error::Result;
use crate::game::{Choice, DebugView, HostState};
use crate::settings::Changes;
use crate::streaming::{RecentLevels, Request, display_names, file_dialog};

impl Session {
    pub fn toggle_debug_view(&mut self, view: DebugView) {
        self.set_debug_view(if self.debug_view == Some(view) {
            None
        } else {
            Some(view)
        });
    }

    pub(super) fn set_debug_view(&mut self, view: Option<DebugView>) {
        self.debug_view = view;
        let Some(playing) = &mut self.playing else {
            return;
        };
        playing.debug_geometry = None;
        playing.game.host = HostState {
            debug_view: view,
            recent: display_names(&playing.source.recent),
            can_browse: self.window.is_some(),
            is_at_desk: self.window.is_some(),
            likely_scale: playing.source.likely_scale,
            is_scaled: playing.source.options.scale != 1.0,
            is_corrected: playing.source.correction.is_some(),
            is_correction_off: playing.source.is_correction_off,
        };
        self.notice = None;
        match view {
            Some(view) => {
                self.loader
                    .request(Request::ShowView(view, Box::new(self.settings().clone())));
                self.notify(match view {
                    DebugView::Solid => "Finding what is solid",
                    DebugView::Reachable => "Finding what is reachable",
                });
            }
            None => self.loader.request(Request::HideView),
        }
    }

    pub fn toggle_readout(&mut self) -> Result<()> {
        let Some(Playing { game, journal, .. }) = &mut self.playing else {
            return Ok(());
        };
        let mut settings = game.settings().clone();
        settings.hud.show = !settings.hud.show;
        let mut changes = Changes::default();
        changes.include("hud.show", &settings);
        game.change_settings(&changes)?;
        journal.log_settings(&changes);
        Ok(())
    }

    /// Queues a choice, for a key that does what a row of the menu does.
    pub fn choose(&mut self, choice: Choice) {
        if let Some(playing) = &mut self.playing {
            playing.game.choose(&[choice]);
        }
    }

    /// Does what the game leaves to the program.
    pub(super) fn apply_choice(&mut self, choice: &Choice) {
        let Some(Playing { source, .. }) = &self.playing else {
            return;
        };
        match *choice {
            Choice::Look(view) => self.set_debug_view(view),
            Choice::Screenshot if self.window.is_some() => self.take_screenshot(),
            Choice::Screenshot => self.screenshots.start_self_timer(),
            Choice::Recent(index) => {
                if let Some(files) = source.recent.get(index) {
                    self.open(files.clone());
                }
            }
            Choice::Browse if self.dialog.is_none() => {
                self.dialog = Some(file_dialog::choose_level(source.files.first().cloned()));
            }
            Choice::Scale(scale) => self.loader.request(Request::Rescale(scale)),
            Choice::Correct => self.loader.request(Request::ForgetScale),
            _ => {}
        }
    }

    /// Has the level loaded again if its marks have changed, and remembers them for its file.
    pub(super) fn follow_marks(&mut self) {
        let Some(Playing {
            source,
            game,
            journal,
            ..
        }) = &mut self.playing
        else {
            return;
        };
        if source.options.marks == game.marks() {
            return;
        }
        let (files, before, marks) = (
            source.files.clone(),
            source.options.clone(),
            game.marks().to_vec(),
        );
        source.options.marks.clone_from(&marks);
        self.loader.request(Request::Remark {
            files: files.clone(),
            marks: marks.clone(),
        });
        if !files.is_empty() && !self.setup.is_unlisted && !game.resets_for_each_wearer() {
            journal.write_later(move || {
                let mut list = RecentLevels::read()?;
                list.change_marks(&files, &before, &marks);
                list.write()
            });
        }
    }

    /// Remembers the saved views for the level's file, if they have changed.
    pub(super) fn follow_views(&mut self) {
        let Some(Playing {
            source,
            game,
            journal,
            ..
        }) = &mut self.playing
        else {
            return;
        };
        if source.views == game.views() {
            return;
        }
        source.views = game.views().to_vec();
        let (files, options, views) = (
            source.files.clone(),
            source.options.clone(),
            source.views.clone(),
        );
        if !files.is_empty() && !self.setup.is_unlisted {
            journal.write_later(move || {
                let mut list = RecentLevels::read()?;
                list.set_views(&files, &options, views);
                list.write()
            });
        }
    }
}
