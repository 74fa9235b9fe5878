//! Keeps the code to the layout that docs/architecture.md describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Every source file under `folder`, without its comments and tests.
fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(sources(&path));
        } else if !path.ends_with("tests.rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let is_test = |line: &&str| ["#[test]", "mod tests {"].contains(line);
            let code = text
                .lines()
                .take_while(|line| !is_test(line))
                .filter(|line| !line.trim().starts_with("//"));
            found.push((path, Vec::from_iter(code).join("\n")));
        }
    }
    found
}

/// The identifiers that come straight after each `marker`.
fn identifiers_after<'a>(code: &'a str, marker: &'a str) -> impl Iterator<Item = &'a str> {
    let is_identifier_char = |c: char| c.is_alphanumeric() || c == '_';
    code.split(marker)
        .skip(1)
        .filter_map(move |rest| rest.split(|c| !is_identifier_char(c)).next())
}

/// For each module directly in `folder`, the sibling modules that it imports. `path` is the module
/// path of the folder, such as `crate::render::`.
fn imports_within(folder: &Path, path: &str) -> BTreeMap<String, BTreeSet<String>> {
    let mut imports = BTreeMap::<String, BTreeSet<String>>::new();
    for (file, code) in sources(folder) {
        let inner = file.strip_prefix(folder).unwrap().with_extension("");
        let parts = Vec::from_iter(inner.iter().map(|part| part.to_str().unwrap()));
        let used = imports.entry(parts[0].to_owned()).or_default();
        used.extend(identifiers_after(&code, path).map(str::to_owned));
        if matches!(parts[..], [_] | [_, "mod"]) {
            used.extend(identifiers_after(&code, "super::").map(str::to_owned));
        }
    }
    imports.retain(|name, _| !["lib", "main", "mod"].contains(&name.as_str()));
    let names = BTreeSet::from_iter(imports.keys().cloned());
    for (name, used) in &mut imports {
        used.retain(|other| other != name && names.contains(other));
    }
    imports
}

fn assert_no_import_cycles(folder: &Path, path: &str) {
    let mut imports = imports_within(folder, path);
    for name in imports.keys().filter(|name| folder.join(name).is_dir()) {
        assert_no_import_cycles(&folder.join(name), &format!("{path}{name}::"));
    }
    while let Some(leaf) = imports
        .iter()
        .find(|(_, used)| used.is_empty())
        .map(|(name, _)| name.clone())
    {
        imports.remove(&leaf);
        for used in imports.values_mut() {
            used.remove(&leaf);
        }
    }
    assert!(
        imports.is_empty(),
        "a circle in {}: {imports:?}",
        folder.display()
    );
}

#[test]
fn modules_have_no_import_cycles() {
    assert_no_import_cycles(Path::new("src"), "crate::");
}

#[test]
fn each_module_imports_what_the_manual_says_and_no_more() {
    let shared_modules = ["error", "math", "memory", "progress", "settings"];
    let manual = std::fs::read_to_string("docs/architecture.md").unwrap();
    for (name, mut used) in imports_within(Path::new("src"), "crate::") {
        used.retain(|other| !shared_modules.contains(&other.as_str()));
        let row = manual
            .lines()
            .find(|line| line.starts_with(&format!("| `{name}` |")));
        let cell = row
            .unwrap_or_else(|| panic!("no row for {name}"))
            .split('|')
            .nth_back(1)
            .unwrap();
        let listed = BTreeSet::from_iter(cell.split('`').skip(1).step_by(2).map(str::to_owned));
        assert_eq!(used, listed, "the imports of {name}");
    }
}

#[test]
fn each_third_party_crate_stays_in_its_own_modules() {
    for (library, allowed_in) in [
        ("parry3d::", &["src/world", "src/body"][..]),
        ("rapier3d::", &["src/things"]),
        ("ash::", &["src/render", "src/platform"]),
        ("openxr", &["src/platform/xr"]),
        ("winit::", &["src/platform"]),
    ] {
        let users = sources(Path::new("src"))
            .into_iter()
            .filter(|(_, code)| code.contains(&format!("use {library}")));
        let users = Vec::from_iter(users.map(|(file, _)| file));
        assert!(!users.is_empty());
        for file in users {
            assert!(
                allowed_in.iter().any(|home| file.starts_with(home)),
                "{library} in {}",
                file.display()
            );
        }
    }
}

#[test]
fn the_xr_and_desktop_modules_do_not_import_each_other() {
    let imports = imports_within(Path::new("src/platform"), "crate::platform::");
    assert!(!imports["xr"].contains("desktop"));
    assert!(!imports["desktop"].contains("xr"));
}
