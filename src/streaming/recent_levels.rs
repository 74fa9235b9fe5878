//! The levels that have been open, and the scale, the marks and the views that were chosen for each:
//! `levels.json`, beside the user's settings.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::files;
use crate::level::{LoadOptions, SavedView, Up};
use crate::settings;

/// The menu lists this many levels. One for which anything was chosen stays in the file for good.
const MAX_RECENT: usize = 20;

#[derive(Serialize, Deserialize)]
struct Entry {
    path: PathBuf,
    /// The other files of a level that has several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    with: Vec<PathBuf>,
    /// The scale that the level was last opened with.
    scale: f32,
    #[serde(default)]
    z_is_up: bool,
    /// Whether the scale was chosen in the menu. It then also holds when the level is named on the
    /// command line.
    #[serde(default)]
    scale_is_chosen: bool,
    /// The marks that were made in play, each a pattern and a mark.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    marks: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    views: Vec<SavedView>,
}

/// `None` if a file is gone, or has a name that JSON can't hold, since it is not Unicode.
fn canonical(level: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let canonical = |file: &PathBuf| file.canonicalize().ok().filter(|it| it.to_str().is_some());
    level.iter().map(canonical).collect()
}

fn is_in_cleared_temporary_folder(file: &Path) -> bool {
    let is_temporary = std::env::temp_dir()
        .canonicalize()
        .is_ok_and(|it| file.starts_with(it));
    is_temporary && file.parent().is_some_and(|folder| !folder.exists())
}

impl Entry {
    fn has_choices(&self) -> bool {
        self.scale_is_chosen || !self.marks.is_empty() || !self.views.is_empty()
    }

    fn files(&self) -> Vec<PathBuf> {
        [&self.path]
            .into_iter()
            .chain(&self.with)
            .cloned()
            .collect()
    }
    fn parse(json: &Value) -> Result<Self> {
        let entry: Self = serde_path_to_error::deserialize(json)
            .map_err(|source| Error::input(source, "mend the entry, or delete it"))?;
        if !(entry.scale > 0.0 && entry.scale.is_finite()) {
            let what = format!("scale can't be {}", json["scale"]);
            return Err(Error::input(what, "use a finite number above 0"));
        }
        Ok(entry)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct StoredList {
    levels: Vec<Value>,
}

#[derive(Default)]
pub struct RecentLevels {
    /// The good entries, the latest first.
    entries: Vec<Entry>,
    /// The bad entries, which are written back as they were, so that they can still be mended.
    bad_entries: Vec<Value>,
    /// One warning for each bad entry.
    pub warnings: Vec<String>,
}

impl RecentLevels {
    pub fn path() -> Option<PathBuf> {
        Some(settings::file::default_path()?.with_file_name("levels.json"))
    }

    pub fn read() -> Result<Self> {
        let Some(path) = Self::path() else {
            return Ok(Self::default());
        };
        match std::fs::read(&path) {
            Ok(bytes) => Self::parse(&bytes, &path),
            Err(source) if source.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(source) => Err(Error::unreadable(&path, source).at(path.display())),
        }
    }

    fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let mut list = Self::default();
        if text.trim().is_empty() {
            return Ok(list);
        }
        let stored: StoredList = serde_json::from_str(&text).map_err(|source| {
            let remedy = "mend it, or delete it to start a new list of recent levels";
            let error = Error::input(&source, remedy);
            error.caused_by(source).at(path.display())
        })?;
        for (index, json) in stored.levels.into_iter().enumerate() {
            match Entry::parse(&json) {
                Ok(entry) => list.push_or_merge(entry),
                Err(error) => {
                    let error = error.at(format_args!("{}: levels[{index}]", path.display()));
                    list.warnings.push(format!("{error} (it is ignored)"));
                    list.bad_entries.push(json);
                }
            }
        }
        Ok(list)
    }

    /// A level has two entries once a bad one has been mended, if it was opened in between.
    fn push_or_merge(&mut self, older: Entry) {
        let mut entries = self.entries.iter_mut();
        let Some(entry) = entries.find(|it| it.files() == older.files()) else {
            return self.entries.push(older);
        };
        for mark in older.marks {
            if !entry.marks.contains(&mark) {
                entry.marks.push(mark);
            }
        }
        for view in older.views {
            if entry.views.iter().all(|it| it.name != view.name) {
                entry.views.push(view);
            }
        }
    }

    pub fn write(&self) -> Result<()> {
        let Some(path) = Self::path() else {
            return Ok(());
        };
        let text = self
            .to_json()
            .map_err(|source| files::write_error(&path, source.into()))?;
        files::replace_or_create(&path, &text)
    }

    fn to_json(&self) -> serde_json::Result<Vec<u8>> {
        // By way of text, since `to_value` would widen a scale of 0.01 to 0.009999999776482582.
        let mut levels: Vec<Value> = serde_json::from_slice(&serde_json::to_vec(&self.entries)?)?;
        levels.extend_from_slice(&self.bad_entries);
        serde_json::to_vec_pretty(&StoredList { levels })
    }

    fn find(&self, level: &[PathBuf]) -> Option<&Entry> {
        let files = canonical(level)?;
        self.entries.iter().find(|entry| entry.files() == files)
    }

    pub fn chosen_scale(&self, level: &[PathBuf]) -> Option<f32> {
        let entry = self.find(level)?;
        entry.scale_is_chosen.then_some(entry.scale)
    }

    pub fn marks(&self, level: &[PathBuf]) -> Vec<(String, String)> {
        self.find(level)
            .map(|entry| entry.marks.clone())
            .unwrap_or_default()
    }

    pub fn views(&self, level: &[PathBuf]) -> Vec<SavedView> {
        self.find(level)
            .map(|entry| entry.views.clone())
            .unwrap_or_default()
    }

    fn find_or_add(&mut self, level: &[PathBuf], options: &LoadOptions) -> Option<&mut Entry> {
        if self.find(level).is_none() {
            self.add(level, options, false);
        }
        let files = canonical(level)?;
        self.entries.iter_mut().find(|entry| entry.files() == files)
    }

    pub fn set_views(&mut self, level: &[PathBuf], options: &LoadOptions, views: Vec<SavedView>) {
        if let Some(entry) = self.find_or_add(level, options) {
            entry.views = views;
        }
    }

    /// Remembers that a level's marks have changed in play. Those that were there before and were never
    /// remembered are from the command line, and stay out of the file.
    pub fn change_marks(
        &mut self,
        level: &[PathBuf],
        options: &LoadOptions,
        marks: &[(String, String)],
    ) {
        let before = &options.marks;
        if let Some(entry) = self.find_or_add(level, options) {
            entry
                .marks
                .retain(|it| before.contains(it) == marks.contains(it));
            entry
                .marks
                .extend(marks.iter().filter(|it| !before.contains(it)).cloned());
        }
    }

    /// Gives `options` what the level was last opened with, if it has been.
    pub fn restore_options(&self, level: &[PathBuf], options: &mut LoadOptions) {
        if let Some(entry) = self.find(level) {
            options.scale = entry.scale;
            options.up = if entry.z_is_up { Up::Z } else { Up::Y };
        }
    }

    /// Forgets that a level's scale was chosen.
    pub fn forget_chosen_scale(&mut self, level: &[PathBuf]) {
        let files = canonical(level);
        for entry in &mut self.entries {
            entry.scale_is_chosen &= Some(entry.files()) != files;
        }
    }

    /// Puts a level first. A choice of scale lasts until the next, whatever the command line says in
    /// between.
    pub fn add(&mut self, level: &[PathBuf], options: &LoadOptions, scale_is_chosen: bool) {
        let files = canonical(level).unwrap_or_default();
        let Some((path, with)) = files.split_first() else {
            return;
        };
        let chosen = if scale_is_chosen {
            Some(options.scale)
        } else {
            self.chosen_scale(level)
        };
        let (marks, views) = (self.marks(level), self.views(level));
        self.entries.retain(|entry| entry.files() != files);
        self.bad_entries.retain(|json| {
            let holds_work = json.get("marks").or(json.get("views")).is_some();
            holds_work || json["path"].as_str() != path.to_str()
        });
        let entry = Entry {
            path: path.clone(),
            with: with.to_vec(),
            scale: chosen.unwrap_or(options.scale),
            z_is_up: options.up == Up::Z,
            scale_is_chosen: chosen.is_some(),
            marks,
            views,
        };
        // Each run of the Blender extension has a temporary folder of its own.
        self.entries
            .retain(|entry| entry.has_choices() || !is_in_cleared_temporary_folder(&entry.path));
        self.entries.insert(0, entry);
        if self.entries.len() > MAX_RECENT {
            let older = self.entries.split_off(MAX_RECENT);
            self.entries
                .extend(older.into_iter().filter(Entry::has_choices));
        }
    }

    /// The files of each level that the menu lists while the `current` one is open.
    pub fn paths_except(&self, current: &[PathBuf]) -> Vec<Vec<PathBuf>> {
        let current = canonical(current);
        let listed = self.entries.iter().take(MAX_RECENT).map(Entry::files);
        listed
            .filter(|files| Some(files) != current.as_ref())
            .collect()
    }
}

/// The name of each level's first file, with its folder where two are alike, and how many more it has.
pub fn display_names(levels: &[Vec<PathBuf>]) -> Vec<String> {
    let name = |files: &Vec<PathBuf>| {
        let path = &files[0];
        let is_namesake =
            |other: &Vec<PathBuf>| other[0].file_name() == path.file_name() && other[0] != *path;
        let shown = if levels.iter().any(is_namesake) { 2 } else { 1 };
        let name = PathBuf::from_iter(path.iter().skip(path.iter().count().saturating_sub(shown)));
        match files.len() - 1 {
            0 => name.display().to_string(),
            more => format!("{} + {more}", name.display()),
        }
    };
    levels.iter().map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(bytes: impl AsRef<[u8]>) -> RecentLevels {
        RecentLevels::parse(bytes.as_ref(), Path::new("levels.json")).unwrap()
    }

    #[test]
    fn the_list_is_read_however_an_editor_saved_it() {
        let text = "{\"levels\": [\r\n{\"path\": \"/Türme.glb\", \"scale\": 1}]}\r\n";
        let marked = format!("\u{feff}{text}");
        let little_endian = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
        let big_endian = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_be_bytes));
        for bytes in [text.into(), marked.into_bytes(), little_endian, big_endian] {
            assert_eq!(parse(bytes).paths_except(&[]), [[Path::new("/Türme.glb")]]);
        }
        assert!(parse("\n").entries.is_empty());
    }

    #[test]
    fn views_with_a_typo_outlast_the_opening_of_their_level_and_are_back_once_mended() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let level = [file.path().canonicalize().unwrap()];
        let view = serde_json::json!({"nmae": "Gate", "at": [1, 0, 2, 0]});
        let stored =
            serde_json::json!({"levels": [{"path": level[0], "scale": 1, "views": [view]}]});
        let mut list = parse(stored.to_string());
        list.add(&level, &LoadOptions::default(), false);
        let written = String::from_utf8(list.to_json().unwrap()).unwrap();
        let mended = parse(written.replace("nmae", "name"));
        assert_eq!(mended.views(&level)[0].name, "Gate");
        assert_eq!(mended.paths_except(&[]), [level]);
    }

    #[test]
    fn a_bad_entry_is_a_warning_and_is_not_lost() {
        for bad in [
            r#"{"path":"/a.glb","scale":0,"scale_is_chosen":true}"#,
            r#"{"path":"/a.glb","scale":-1}"#,
            r#"{"path":"/a.glb","scale":1e99}"#,
            r#"{"path":"/a.glb","scale":"big"}"#,
            r#"{"scale":1}"#,
            "null",
        ] {
            let good = r#"{"path":"/b.glb","scale":0.01,"z_is_up":false,"scale_is_chosen":true}"#;
            let list = parse(format!(r#"{{"levels": [{good}, {bad}]}}"#));
            assert_eq!(list.paths_except(&[]), [[Path::new("/b.glb")]]);
            let [warning] = &list.warnings[..] else {
                panic!("{bad}: {:?}", list.warnings)
            };
            assert!(warning.starts_with("levels.json: levels[1]: "), "{warning}");
            let written: Value = serde_json::from_slice(&list.to_json().unwrap()).unwrap();
            let expected: Value = serde_json::from_str(&format!("[{good}, {bad}]")).unwrap();
            assert_eq!(written["levels"], expected);
        }
    }
}
