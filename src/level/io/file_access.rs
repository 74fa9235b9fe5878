//! Which files a level may name. A level may have come from anywhere, and messages quote the bytes
//! that they fail on, so it must not be able to name a key or a document of the user's.

use std::path::{Component, Path};

use crate::error::{Error, Result};

/// What a level names a file as.
#[derive(Clone, Copy, PartialEq)]
pub enum FileRole {
    Buffer,
    Image,
    /// The .mtl file of an OBJ.
    #[cfg(feature = "formats")]
    Materials,
}

impl FileRole {
    fn is_extension_of(self, file: &Path) -> bool {
        let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
        match self {
            Self::Buffer => extension == "bin",
            #[cfg(feature = "formats")]
            Self::Materials => extension == "mtl",
            Self::Image => {
                extension == "ktx2" || image::ImageFormat::from_extension(extension).is_some()
            }
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Buffer => "a .bin file",
            Self::Image => "an image",
            #[cfg(feature = "formats")]
            Self::Materials => "a .mtl file",
        }
    }
}

fn is_hidden(component: Component) -> bool {
    let name = component.as_os_str().as_encoded_bytes();
    // FBX exporters put textures in `NAME.fbm`, and the name may be empty.
    name.starts_with(b".") && name != b".fbm"
}

/// Fails unless a level in `folder` may read `file`. Both paths must be canonical, so that a link is
/// judged by where it leads.
pub fn check(folder: &Path, file: &Path, role: FileRole) -> Result<()> {
    let pairs = folder.components().zip(file.components());
    let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
    let mut below = Vec::from_iter(file.components()).into_iter().skip(shared);
    let is_hidden_file = below.next_back().is_some_and(is_hidden);
    let kind = role.description();
    let why = if below.any(is_hidden) {
        "it is in a hidden folder".to_owned()
    } else if role.is_extension_of(file) {
        return Ok(());
    } else if !file.starts_with(folder) {
        format!("it is outside the level's folder, and is not {kind}")
    } else if is_hidden_file {
        format!("it is hidden, and is not {kind}")
    } else {
        return Ok(());
    };
    Err(Error::input(
        format!("not read, because {why}"),
        "if it belongs to the level, copy it beside the level under a plain name",
    ))
}

#[test]
fn outside_its_folder_a_level_reads_only_what_is_named_for_its_role() {
    use FileRole::{Buffer, Image};
    for (file, role, is_allowed) in [
        ("/home/.cache/game/level/data", Buffer, true),
        ("/home/.cache/game/level/sub/data.raw", Buffer, true),
        ("/home/.cache/game/shared/data.BIN", Buffer, true),
        ("/home/.cache/game/textures/wall.ktx2", Image, true),
        ("/mnt/library/wall.JPG", Image, true),
        ("/home/.cache/game/level/.fbm/wall.png", Image, true),
        ("/home/.cache/game/level/.bin.bin", Buffer, true),
        ("/etc/passwd", Buffer, false),
        ("/etc/passwd", Image, false),
        ("/home/photo.png", Buffer, false),
        ("/home/.cache/game/level2/data", Buffer, false),
        ("/home/.ssh/key.bin", Buffer, false),
        ("/home/.cache/game/level/.git/index.bin", Buffer, false),
        ("/home/.cache/game/level/.netrc", Buffer, false),
    ] {
        let outcome = check(Path::new("/home/.cache/game/level"), Path::new(file), role);
        assert_eq!(outcome.is_ok(), is_allowed, "{file}");
    }
}
