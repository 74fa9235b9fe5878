//! Notices text files that are cut off. Neither format has a mark for its end, and ufbx reads what is
//! there.

/// Whether a text FBX ends inside a block.
pub fn has_open_block(fbx: &str) -> bool {
    let code = fbx
        .lines()
        .filter(|line| !line.trim_start().starts_with(';'));
    let outside_quotes = code.flat_map(|line| line.split('"').step_by(2));
    let depth = |part: &str| part.matches('{').count() as i64 - part.matches('}').count() as i64;
    outside_quotes.map(depth).sum::<i64>() > 0
}

/// Whether an OBJ ends in a line that can't be the last, or can't be whole.
pub fn ends_in_mid_statement(obj: &str) -> bool {
    let last_line = obj.rsplit(['\n', '\r']).next().unwrap_or_default();
    let words = last_line
        .split_whitespace()
        .take_while(|word| !word.starts_with('#'));
    match Vec::from_iter(words)[..] {
        ["v" | "vt" | "vn", ..] => true,
        ["f", first, _, .., last] => first.matches('/').count() != last.matches('/').count(),
        ["f", ..] => true,
        _ => false,
    }
}
