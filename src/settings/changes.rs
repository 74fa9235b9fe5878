//! A patch of settings: some keys with new values, as scripts and the menu give them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::table::Settings;
use crate::error::Result;

/// New values for settings by their keys, either dotted or as nested objects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes(Map<String, Value>);

impl Changes {
    /// The changes that give every setting its value in `settings`.
    pub fn all(settings: &Settings) -> Self {
        let entry = |key: &&str| Some(((*key).to_owned(), settings.value(key)?));
        Self(Settings::KEYS.iter().filter_map(entry).collect())
    }

    /// Adds one setting, with the value that it has in `settings`.
    pub fn include(&mut self, key: &str, settings: &Settings) {
        if let Some(value) = settings.value(key) {
            self.0.insert(key.to_owned(), value);
        }
    }

    pub fn extend(&mut self, later: &Self) {
        self.0.extend(later.0.clone());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The values with their dotted keys, with nested objects flattened.
    fn entries(&self) -> Vec<(String, &Value)> {
        let mut entries = Vec::new();
        for (key, value) in &self.0 {
            match value {
                Value::Object(group) => entries.extend(
                    group
                        .iter()
                        .map(|(name, value)| (format!("{key}.{name}"), value)),
                ),
                _ => entries.push((key.clone(), value)),
            }
        }
        entries
    }

    /// The keys that are known, in the order given.
    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        let known =
            |(key, _): (String, &Value)| Settings::KEYS.iter().copied().find(|known| *known == key);
        self.entries().into_iter().filter_map(known)
    }

    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        for (key, value) in self.entries() {
            settings.set_value(&key, value)?;
        }
        Ok(())
    }
}
