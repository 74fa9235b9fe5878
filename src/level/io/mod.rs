//! What the reader of any format needs: a file's bytes and its format, the files beside it and the
//! rules for reading them, the limits, and the errors.

pub mod byte_source;
pub mod errors;
pub mod file_access;
pub mod format;
pub mod limits;
pub mod sources;
