//! Rewrites the habits of OBJ writers that ufbx would refuse or misread.

use std::borrow::Cow;

pub fn is_from_blender(obj: &str) -> bool {
    obj.starts_with("# Blender")
}

/// A face's line without the UVs or the normals that the file has none of.
fn without_missing(face: &str, [has_uvs, has_normals]: [bool; 2]) -> String {
    let corners = face.split_whitespace().map(|corner| {
        let mut indices = corner.split('/');
        let [vertex, uv, normal] = [true, has_uvs, has_normals]
            .map(|is_kept| indices.next().filter(|_| is_kept).unwrap_or_default());
        format!("{vertex}/{uv}/{normal}")
            .trim_end_matches('/')
            .to_owned()
    });
    Vec::from_iter(corners).join(" ")
}

pub fn tidy(mut obj: Cow<str>) -> Cow<str> {
    if !obj.contains('\n') {
        obj = obj.replace('\r', "\n").into();
    }
    if is_from_blender(&obj) {
        // For an object with no material Blender writes nothing, which means that of the one before.
        obj = obj.replace("\no ", "\nusemtl (null)\no ").into();
    }
    let has = ["vt", "vn"].map(|keyword| {
        obj.lines()
            .any(|line| line.trim_start().starts_with(keyword))
    });
    let first_face = obj.lines().find(|line| line.starts_with("f "));
    if first_face.is_some_and(|face| {
        face.contains('/') && without_missing(face, has) != without_missing(face, [true; 2])
    }) {
        let lines = obj.lines().map(|line| {
            if line.starts_with("f ") {
                without_missing(line, has) + "\n"
            } else {
                format!("{line}\n")
            }
        });
        obj = String::from_iter(lines).into();
    }
    obj
}
