//! Scripts of every released version. The files in recordings/ must never change: each events file
//! is what the release of that version printed.

use crate::support::program::{Folder, json_lines};

#[test]
fn a_version_1_script_clicks_on_the_menu_of_its_release() {
    let events = Folder::new().feed("replay -", include_str!("recordings/version-1-menu.jsonl"));
    assert_eq!(events.lines(), json_lines(include_str!("recordings/version-1-menu.events.jsonl")));
}
