//! `arcstep blender-extension`: packs assets/blender as the zip file that Blender installs.

use std::io::{Cursor, Write};
use std::path::PathBuf;

use zip::ZipWriter;
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;

use crate::error::{Error, Result};
use crate::files::{self, OutputFiles};
use crate::terminal::print_message;

macro_rules! embed {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../assets/blender/", $name)))),*]
    };
}

const FILES: [(&str, &str); 7] = embed![
    "blender_manifest.toml",
    "__init__.py",
    "export.py",
    "launch.py",
    "losses.py",
    "marks.py",
    "panel.py"
];

fn pack() -> ZipResult<Vec<u8>> {
    // With this program's path the button works at once, also where arcstep is not on the PATH.
    let program = std::env::current_exe().unwrap_or_default();
    let program = ("program.txt", program.to_str().unwrap_or_default());
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in FILES.into_iter().chain([program]) {
        archive.start_file(name, SimpleFileOptions::default())?;
        archive.write_all(text.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}

pub fn run(file: PathBuf) -> Result<()> {
    // Somebody who expects the command to take their .blend file must not lose it.
    if !file
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("zip"))
    {
        let error = Error::input(
            "not written, because it is no .zip",
            "name a file such as arcstep.zip",
        );
        return Err(error.at(file.display()));
    }
    OutputFiles::from_options(&[("blender-extension", &Some(file.clone()))]).check()?;
    let bytes = pack().map_err(|source| files::write_error(&file, source.into()))?;
    files::replace(&file, &bytes)?;
    print_message(format_args!(
        "wrote {}; drop it on Blender's window to install it",
        file.display()
    ));
    Ok(())
}
