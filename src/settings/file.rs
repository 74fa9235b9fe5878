//! The user's TOML file: reading it, and changing one key without disturbing the rest.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;
use toml_edit::{Document, DocumentMut, Item, TableLike};

use super::kinds::from_toml;
use super::table::{Settings, unknown_key};
use crate::error::{Error, Result, excerpt};
use crate::files;

/// A file larger than this was named by mistake, and may never end.
const MAX_FILE_BYTES: u64 = 1 << 20;
/// An error shows this many characters of a bad line.
const MAX_EXCERPT_CHARS: usize = 80;

pub fn default_path() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("arcstep").join("settings.toml"))
}

/// The file's text, or `None` if there is no such file.
fn read(path: &Path) -> Result<Option<String>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 > MAX_FILE_BYTES => {
            Err(Error::input("larger than 1 MiB", "name a settings file"))
        }
        Ok(_) => Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())),
        Err(source) if source.kind() == ErrorKind::NotFound => Ok(None),
        Err(source) => Err(Error::unreadable(path, source)),
    }
}

fn line_at(text: &str, span: Option<Range<usize>>) -> usize {
    let before = text.bytes().take(span.map_or(0, |span| span.start));
    1 + before.filter(|&byte| byte == b'\n').count()
}

fn parse(text: &str) -> Result<Document<&str>> {
    Document::parse(text).map_err(|source| {
        let number = line_at(text, source.span());
        let line = excerpt(
            text.lines().nth(number - 1).unwrap_or_default(),
            MAX_EXCERPT_CHARS,
        );
        let message = source.message().trim().replace('\n', ", ");
        let remedy = "write each setting as `key = value`, with words in quotes";
        Error::input(format!("line {number}: {message} in `{line}`"), remedy).caused_by(source)
    })
}

/// One `key = value` of the file, with the names of its tables in the key.
struct Assignment {
    key: String,
    line: usize,
    value: Value,
}

fn flatten(table: &dyn TableLike, prefix: &str, text: &str, found: &mut Vec<Assignment>) {
    for (name, item) in table.iter() {
        let key = format!("{prefix}{name}");
        match item.as_table_like() {
            Some(inner) if !Settings::KEYS.contains(&key.as_str()) => {
                flatten(inner, &format!("{key}."), text, found)
            }
            _ => {
                let value = item
                    .as_value()
                    .map_or_else(|| Value::Object(Default::default()), from_toml);
                found.push(Assignment {
                    key,
                    line: line_at(text, item.span()),
                    value,
                });
            }
        }
    }
}

/// The warnings and assignments of a settings file that has been read.
#[derive(Default)]
pub struct SettingsFile {
    pub warnings: Vec<String>,
    assignments: Vec<Assignment>,
}

impl SettingsFile {
    /// The first line that sets one of `keys`, so that a conflict which shows only after `--set`
    /// can still name its location.
    pub fn line_of(&self, keys: &[&str]) -> Option<usize> {
        let found = self
            .assignments
            .iter()
            .find(|assignment| keys.contains(&assignment.key.as_str()))?;
        Some(found.line)
    }
}

/// Applies a file to `settings`. `None` if there is no such file.
pub fn load(path: &Path, settings: &mut Settings) -> Result<Option<SettingsFile>> {
    let name = path.display();
    let Some(text) = read(path).map_err(|error| error.at(&name))? else {
        return Ok(None);
    };
    let document = parse(&text).map_err(|error| error.at(&name))?;
    let mut file = SettingsFile::default();
    flatten(document.as_table(), "", &text, &mut file.assignments);
    for Assignment { key, line, value } in &file.assignments {
        let location = format!("{name}: line {line}");
        if Settings::KEYS.contains(&key.as_str()) {
            settings
                .set_value(key, value)
                .map_err(|error| error.at(location))?;
        } else {
            file.warnings
                .push(unknown_key(key).at(location).to_string());
        }
    }
    Ok(Some(file))
}

/// The file's text with one key set, keeping its comments and line endings.
fn with_setting(old: &str, key: &str, value: &Value) -> Result<String> {
    let mut document: DocumentMut = parse(old)?.into_mut();
    let json = value.to_string();
    let mut new: toml_edit::Value = json.parse().unwrap_or_else(|_| json.into());
    let mut table: &mut dyn TableLike = document.as_table_mut();
    let mut name = key;
    if !table.contains_key(key)
        && let Some((group, rest)) = key.split_once('.')
    {
        let group_table = table
            .entry(group)
            .or_insert(toml_edit::table())
            .as_table_like_mut();
        table = group_table
            .ok_or_else(|| Error::input(format!("`{group}` is not a table"), "remove it"))?;
        name = rest;
    }
    if let Some(slot) = table.get_mut(name).and_then(Item::as_value_mut) {
        *new.decor_mut() = slot.decor().clone();
        *slot = new;
    } else {
        table.insert(name, Item::Value(new));
    }
    let text = document.to_string();
    if old.contains("\r\n") {
        return Ok(text.replace("\r\n", "\n").replace('\n', "\r\n"));
    }
    Ok(text)
}

/// Writes one key into the file as it is on disk now, so that nothing given with `--set` can reach
/// it.
pub fn save(path: &Path, key: &str, value: &Value) -> Result<()> {
    let not_saved = |error: Error| error.at(format!("{}: left as it is", path.display()));
    let old = read(path).map_err(not_saved)?.unwrap_or_default();
    let text = with_setting(&old, key, value).map_err(not_saved)?;
    files::replace_or_create(path, text.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn saved(before: &str, key: &str, value: Value) -> (Result<()>, String) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.toml");
        std::fs::write(&path, before).unwrap();
        (
            save(&path, key, &value),
            std::fs::read_to_string(&path).unwrap(),
        )
    }

    #[test]
    fn saving_keeps_comments_unknown_keys_and_line_ends() {
        let before = "# mine\r\n[turn]\r\nmode = \"snap\" # for now\r\nfuture = 1\r\n";
        assert_eq!(
            saved(before, "turn.mode", "smooth".into()),
            (Ok(()), before.replace("snap", "smooth"))
        );
        assert_eq!(
            saved("arc.speed = 9 # a\n", "arc.speed", 7.5.into()).1,
            "arc.speed = 7.5 # a\n"
        );
        let (_, added) = saved("# only a note\n", "comfort.seated", true.into());
        assert!(
            added.contains("# only a note") && added.contains("[comfort]\nseated = true"),
            "{added}"
        );
    }

    #[test]
    fn saving_never_overwrites_what_it_cannot_parse() {
        let (result, after) = saved("[turn\nmode = 1", "turn.mode", "smooth".into());
        assert!(result.unwrap_err().to_string().contains("line 1"));
        assert_eq!(after, "[turn\nmode = 1");
    }
}
