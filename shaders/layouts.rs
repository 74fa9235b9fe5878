//! Writes naga's layout of each struct that the CPU shares with the shaders as Rust assertions,
//! which src/render/wgsl_layout.rs includes.

use std::collections::BTreeMap;

use naga::{AddressSpace, ArraySize, Handle, Module, StructMember, Type, TypeInner};

/// The assertions about each shared struct's Rust mirror, by the struct's name in WGSL.
#[derive(Default)]
pub struct SharedStructs(BTreeMap<String, String>);

impl SharedStructs {
    /// Adds the structs of a module's uniform buffers, storage buffers and push constants.
    pub fn add_module(&mut self, module: &Module) {
        for (_, variable) in module.global_variables.iter() {
            if let AddressSpace::Uniform | AddressSpace::Storage { .. } | AddressSpace::Immediate =
                variable.space
            {
                assert!(
                    matches!(module.types[variable.ty].inner, TypeInner::Struct { .. }),
                    "make `{}` a struct, so that its layout can be checked",
                    name_of(&variable.name)
                );
                self.add_type(module, variable.ty);
            }
        }
    }

    fn add_type(&mut self, module: &Module, handle: Handle<Type>) {
        match &module.types[handle].inner {
            TypeInner::Array { base, .. } => self.add_type(module, *base),
            TypeInner::Struct { members, span } => {
                let name = name_of(&module.types[handle].name);
                let assertions = assertions(module, name, members, *span);
                let earlier = self.0.insert(name.to_owned(), assertions.clone());
                assert!(
                    earlier.is_none_or(|earlier| earlier == assertions),
                    "two shaders have different structs called `{name}`; rename one"
                );
                for member in members {
                    self.add_type(module, member.ty);
                }
            }
            _ => {}
        }
    }

    /// The macro `assert_mirrors_wgsl`, with an arm for each struct, and a type for each struct that
    /// only its arm makes `HasRustMirror`.
    pub fn to_rust(&self) -> String {
        let mut types = String::new();
        let mut arms = String::new();
        for (name, assertions) in &self.0 {
            types += &format!("pub enum {name} {{}}\nconst _: () = require_mirror::<{name}>();\n");
            arms += &format!(
                "($mirror:ident, {name}) => {{\n\
                 impl $crate::render::wgsl_layout::HasRustMirror \
                 for $crate::render::wgsl_layout::{name} {{}}\n\
                 const _: () = {{\n{assertions}}};\n}};\n"
            );
        }
        format!("{types}macro_rules! assert_mirrors_wgsl {{\n{arms}}}\n")
    }
}

fn name_of(name: &Option<String>) -> &str {
    name.as_deref().expect("WGSL names what it declares")
}

/// Rust statements that compile only if `$mirror` has these fields, at these offsets, and this size.
fn assertions(module: &Module, name: &str, members: &[StructMember], size: u32) -> String {
    let mut code = String::new();
    let mut pattern = String::new();
    let mut size_check = format!("size_of::<$mirror>() == {size}");
    let mut size_rule = format!("is {size} bytes long");
    for member in members {
        let (field, offset) = (name_of(&member.name), member.offset);
        pattern += &format!("{field}: _, ");
        code += &format!(
            "assert!(std::mem::offset_of!($mirror, {field}) == {offset}, \
             \"in WGSL, `{name}.{field}` is at offset {offset}\");\n"
        );
        if let TypeInner::Array {
            size: ArraySize::Dynamic,
            stride,
            ..
        } = module.types[member.ty].inner
        {
            size_check = format!("(size_of::<$mirror>() - {offset}).is_multiple_of({stride})");
            size_rule = format!("ends in an array whose stride is {stride} bytes");
        }
    }
    code += &format!("assert!({size_check}, \"in WGSL, `{name}` {size_rule}\");\n");
    // A pattern without `..` also refuses a field that only Rust has.
    code + &format!("let _ = |$mirror {{ {pattern}}}: $mirror| ();\n")
}
