//! Compiles the WGSL shaders to SPIR-V, so that building needs no SDK and no shader compiler, and
//! writes down the layouts of their structs. It also fingerprints the code that bakes light, whose
//! cache must not outlive a change to it.

#[cfg(feature = "play")]
mod layouts;
#[cfg(feature = "play")]
mod sample_mask;

fn main() {
    println!("cargo::rerun-if-changed=shaders");
    #[cfg(feature = "play")]
    {
        build_shaders();
        hash_lighting_code();
    }
}

#[cfg(feature = "play")]
fn build_shaders() {
    const SURFACE: &[&str] = &[
        "surface", "atlas", "brdf", "glass", "material", "sun", "lamps", "indirect", "frame",
    ];

    let mut structs = layouts::SharedStructs::default();
    let mut build = |name: &str, sources: &[&str], constants: &str| {
        structs.add_module(&build_module(name, sources, constants));
    };
    for (clipping, is_clipped) in [("surface", false), ("clipped", true)] {
        for (maps, has_maps, has_atlas) in [
            ("plain", false, false),
            ("mapped", true, false),
            ("atlas", true, true),
        ] {
            let constants = format!(
                "const HAS_MAPS = {has_maps}; const HAS_ATLAS = {has_atlas}; \
                 const IS_CLIPPED = {is_clipped};"
            );
            build(&format!("{clipping}_{maps}"), SURFACE, &constants);
        }
    }
    build("shadow", &["shadow", "material", "frame"], "");
    build("screen", &["screen", "frame"], "");
    build("overlay", &["overlay", "frame"], "");
    build("depth_export", &["depth_export"], "");
    write_output("wgsl_layout.rs", structs.to_rust().as_bytes());
}

#[cfg(feature = "play")]
fn write_output(name: &str, bytes: &[u8]) {
    let folder = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    std::fs::write(format!("{folder}/{name}"), bytes).expect("writing into OUT_DIR");
}

#[cfg(feature = "play")]
fn build_module(name: &str, sources: &[&str], constants: &str) -> naga::Module {
    let read = |source: &&str| {
        std::fs::read_to_string(format!("shaders/{source}.wgsl")).expect("a shader's source")
    };
    let text = sources.iter().map(read).collect::<String>() + constants;
    let (module, words) = compile(&text, name);
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
    write_output(&format!("{name}.spv"), &bytes);
    module
}

#[cfg(feature = "play")]
fn compile(text: &str, name: &str) -> (naga::Module, Vec<u32>) {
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
    let words = spv::write_vec(&module, &info, &options, None).expect("SPIR-V from a valid module");
    (module, sample_mask::declare_as_array(&words))
}

#[cfg(feature = "play")]
fn hash_lighting_code() {
    use std::hash::{DefaultHasher, Hasher};
    use std::path::PathBuf;

    println!("cargo::rerun-if-changed=src/lighting");
    let mut hasher = DefaultHasher::new();
    let mut paths = vec![PathBuf::from("src/lighting")];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            let entries = path.read_dir().expect("a folder of sources");
            paths.extend(entries.map(|entry| entry.expect("a source").path()));
            paths.sort();
        } else {
            hasher.write(&std::fs::read(path).expect("a source"));
        }
    }
    println!("cargo::rustc-env=ARCSTEP_LIGHT_CODE={}", hasher.finish());
}
