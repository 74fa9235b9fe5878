//! Compiles the WGSL shaders to SPIR-V, so that building needs no SDK and no shader compiler.

fn main() {
    println!("cargo::rerun-if-changed=shaders");
    #[cfg(feature = "play")]
    for (module, source, prelude) in [
        (
            "surface_plain",
            "surface",
            "const HAS_MAPS = false; const IS_TRIMMED = false;",
        ),
        (
            "surface_mapped",
            "surface",
            "const HAS_MAPS = true; const IS_TRIMMED = false;",
        ),
        (
            "trimmed_plain",
            "surface",
            "const HAS_MAPS = false; const IS_TRIMMED = true;",
        ),
        (
            "trimmed_mapped",
            "surface",
            "const HAS_MAPS = true; const IS_TRIMMED = true;",
        ),
        ("shadow", "shadow", ""),
        ("screen", "screen", ""),
        ("overlay", "overlay", ""),
    ] {
        let read = |name: &str| {
            std::fs::read_to_string(format!("shaders/{name}.wgsl")).expect("a shader's source")
        };
        let material = if matches!(source, "surface" | "shadow") {
            read("material")
        } else {
            String::new()
        };
        let words = compile(
            &format!("{}\n{material}\n{}\n{prelude}", read(source), read("frame")),
            source,
        );
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        let folder = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
        std::fs::write(format!("{folder}/{module}.spv"), bytes).expect("writing a shader");
    }
}

#[cfg(feature = "play")]
fn compile(text: &str, name: &str) -> Vec<u32> {
    use naga::back::spv;
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    let module = naga::front::wgsl::parse_str(text)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string_with_path(text, name)));
    let info = Validator::new(
        ValidationFlags::all(),
        Capabilities::MULTIVIEW | Capabilities::IMMEDIATES,
    )
    .validate(&module)
    .unwrap_or_else(|error| panic!("{}", error.emit_to_string_with_path(text, name)));
    // No flags, because the default ones flip Y, which the projections already do.
    let options = spv::Options {
        flags: spv::WriterFlags::empty(),
        force_loop_bounding: false,
        ..Default::default()
    };
    spv::write_vec(&module, &info, &options, None).expect("SPIR-V from a valid module")
}
