//! The user's TOML file: reading it, and changing one key without disturbing the rest.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;
use toml_edit::{Document, DocumentMut, Item, TableLike};

use super::{Settings, json_from_toml, unknown_key};
use crate::error::{Error, Result};
use crate::files;

const LARGEST_FILE: u64 = 1 << 20;

pub(crate) fn default_path() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("arcstep").join("settings.toml"))
}

/// The file's text, or `None` if there is no such file.
fn read(path: &Path) -> Result<Option<String>> {
    let mut bytes = Vec::new();
    match std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 > LARGEST_FILE => Err(Error::input("larger than 1 MiB", "name a settings file")),
        Ok(_) => Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::input(format!("can't be read ({error})"), "name a TOML file that you can open")),
    }
}

fn line_at(text: &str, span: Option<std::ops::Range<usize>>) -> usize {
    1 + text.bytes().take(span.map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count()
}

fn parse(text: &str) -> Result<Document<&str>> {
    Document::parse(text).map_err(|error| {
        let number = line_at(text, error.span());
        let line: String = text.lines().nth(number - 1).unwrap_or_default().chars().take(80).collect();
        Error::input(
            format!("line {number}: {} in `{line}`", error.message().trim().replace('\n', ", ")),
            "write each setting as `key = value`, with words in quotes",
        )
    })
}

fn flatten(table: &dyn TableLike, prefix: &str, text: &str, found: &mut Vec<(String, usize, Value)>) {
    for (name, item) in table.iter() {
        let key = format!("{prefix}{name}");
        match item.as_table_like() {
            Some(inner) if !Settings::KEYS.contains(&key.as_str()) => flatten(inner, &format!("{key}."), text, found),
            _ => {
                let value = item.as_value().map_or_else(|| Value::Object(Default::default()), json_from_toml);
                found.push((key, line_at(text, item.span()), value));
            }
        }
    }
}

/// Where a file set each key, so that a conflict which shows only after `--set` can still name its line.
#[derive(Default)]
pub(crate) struct Loaded {
    pub found: bool,
    pub warnings: Vec<String>,
    pub lines: Vec<(String, usize)>,
}

pub(crate) fn load(path: &Path, settings: &mut Settings) -> Result<Loaded> {
    let name = path.display();
    let Some(text) = read(path).map_err(|error| error.at(&name))? else { return Ok(Loaded::default()) };
    let mut entries = Vec::new();
    flatten(parse(&text).map_err(|error| error.at(&name))?.as_table(), "", &text, &mut entries);
    let mut loaded = Loaded { found: true, ..Loaded::default() };
    for (key, line, value) in entries {
        if Settings::KEYS.contains(&key.as_str()) {
            settings.set_value(&key, &value).map_err(|error| error.at(format!("{name}: line {line}")))?;
            loaded.lines.push((key, line));
        } else {
            loaded.warnings.push(format!("{name}: line {line}: {}", unknown_key(&key)));
        }
    }
    Ok(loaded)
}

/// Writes one key into the file as it is on disk now, so that nothing given with `--set` can reach it.
pub(crate) fn save(path: &Path, key: &str, value: &Value) -> Result<()> {
    let not_saved = |error: Error| error.at(format!("{}: left as it is", path.display()));
    let old = read(path).map_err(not_saved)?.unwrap_or_default();
    let mut document: DocumentMut = parse(&old).map_err(not_saved)?.into_mut();
    let mut new: toml_edit::Value = value.to_string().parse().unwrap_or_else(|_| value.to_string().into());
    let (mut table, mut name): (&mut dyn TableLike, _) = (document.as_table_mut(), key);
    if let Some((group, rest)) = key.split_once('.').filter(|_| !table.contains_key(key)) {
        let group_table = table.entry(group).or_insert(toml_edit::table()).as_table_like_mut();
        table = group_table.ok_or_else(|| not_saved(Error::input(format!("`{group}` is not a table"), "remove it")))?;
        name = rest;
    }
    match table.get_mut(name).and_then(Item::as_value_mut) {
        Some(slot) => {
            *new.decor_mut() = slot.decor().clone();
            *slot = new;
        }
        None => drop(table.insert(name, Item::Value(new))),
    }
    let mut text = document.to_string();
    if old.contains("\r\n") {
        text = text.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    if let Some(folder) = path.parent() {
        // A failure here shows as a failure to write, just below.
        let _ = std::fs::create_dir_all(folder);
    }
    files::replace(path, text.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn saved(before: &str, key: &str, value: Value) -> (Result<()>, String) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.toml");
        std::fs::write(&path, before).unwrap();
        (save(&path, key, &value), std::fs::read_to_string(&path).unwrap())
    }

    #[test]
    fn saving_keeps_comments_unknown_keys_and_line_ends() {
        let before = "# mine\r\n[turn]\r\nmode = \"snap\" # for now\r\nfuture = 1\r\n";
        assert_eq!(saved(before, "turn.mode", "smooth".into()), (Ok(()), before.replace("snap", "smooth")));
        assert_eq!(saved("arc.speed = 9 # a\n", "arc.speed", 7.5.into()).1, "arc.speed = 7.5 # a\n");
        let (_, added) = saved("# only a note\n", "comfort.seated", true.into());
        assert!(added.contains("# only a note") && added.contains("[comfort]\nseated = true"), "{added}");
    }

    #[test]
    fn saving_never_overwrites_what_it_cannot_parse() {
        let (result, after) = saved("[turn\nmode = 1", "turn.mode", "smooth".into());
        assert!(result.unwrap_err().to_string().contains("line 1"));
        assert_eq!(after, "[turn\nmode = 1");
    }
}
