//! Writes a level in the ways that exporters on Windows do, each of which fails if another program
//! has the file open.
//!
//! ```text
//! exporter replace FROM TO    writes a file beside TO, and renames it
//! exporter rewrite FROM TO    writes into TO, and keeps all others out until its input ends
//! ```

use std::fs::{File, OpenOptions};
use std::io::{self, Write};

fn exclusive() -> OpenOptions {
    let mut options = File::options();
    options.write(true);
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0);
    options
}

fn main() -> io::Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match &arguments[..] {
        [way, from, to] if way == "replace" => {
            let beside = format!("{to}.new");
            std::fs::copy(from, &beside)?;
            // Rust can rename onto a file that is open, as most exporters can't.
            exclusive().open(to)?;
            std::fs::rename(beside, to)
        }
        [way, from, to] if way == "rewrite" => {
            let mut file = exclusive().truncate(true).open(to)?;
            file.write_all(&std::fs::read(from)?)?;
            println!("written");
            io::read_to_string(io::stdin()).map(drop)
        }
        _ => Err(io::Error::other("give replace or rewrite, and two files")),
    }
}
