//! The marks that are given with the level, as by `--mark`, to whatever has a matching name.

use std::cell::Cell;

use super::markup::{self, Markup};
use crate::level::imported::{ImportedNode, ImportedPrimitive, ImportedScene};
use crate::level::marks::Marks;
use crate::level::options::LoadOptions;
use crate::level::pattern::{List, Pattern};

/// The marks that can apply to some of a node's triangles, and which its children then don't inherit.
const TRIANGLE_MARKS: Marks = Marks::NO_TELEPORT
    .union(Marks::NOT_SOLID)
    .union(Marks::NOT_DRAWN)
    .union(Marks::EXCLUDED)
    .union(Marks::NAV_MESH)
    .union(Marks::LADDER);

/// The rule of one `--mark` flag.
struct MarkRule<'a> {
    pattern: Pattern,
    text: &'a str,
    mark: Option<Marks>,
    layer: Option<&'a str>,
    matched: Cell<bool>,
}

impl MarkRule<'_> {
    fn matches<'a>(
        &self,
        list: List,
        index: usize,
        names: impl IntoIterator<Item = &'a str>,
    ) -> bool {
        let matches = self.pattern.matches(list, index, names);
        self.matched.set(self.matched.get() || matches);
        matches
    }

    /// Whether the rule names the node's mesh, or the material of all its triangles.
    fn matches_whole_mesh(&self, imported: &ImportedScene, node: &ImportedNode) -> bool {
        let Some(index) = node.mesh else {
            return false;
        };
        let mesh = &imported.meshes[index];
        let is_match = |primitive: &&ImportedPrimitive| {
            primitive.material.is_some_and(|at| {
                let material = imported.materials.get(at as usize);
                self.matches(List::Materials, at as usize, material.map(|it| &*it.name))
            })
        };
        let matching = mesh.primitives.iter().filter(is_match).count();
        self.matches(List::Meshes, index, [&*mesh.name])
            || matching > 0 && matching == mesh.primitives.len()
    }
}

pub struct MarkRules<'a>(Vec<MarkRule<'a>>);

impl<'a> MarkRules<'a> {
    pub fn new(options: &'a LoadOptions) -> Self {
        let rules = options.marks.iter().map(|(glob, text)| MarkRule {
            pattern: Pattern::new(glob),
            text,
            mark: markup::parse_keyword(text),
            layer: text.strip_prefix("layer:").or(text.strip_prefix("layer=")),
            matched: Cell::new(false),
        });
        Self(rules.collect())
    }

    /// Adds what the rules say of a node: by its name, its IFC class or its GlobalId, and by its mesh
    /// or material for the marks that only a whole node can have, such as `door`.
    pub fn apply(&self, imported: &ImportedScene, index: usize, markup: &mut Markup) {
        let node = &imported.nodes[index];
        for rule in &self.0 {
            let global_id = node.element.as_ref().map(|element| &*element.global_id);
            let names = [Some(&*node.name), node.ifc_class(), global_id];
            let by_node = rule.matches(List::Nodes, index, names.into_iter().flatten());
            if !by_node && !rule.matches_whole_mesh(imported, node) {
                continue;
            }
            match (rule.mark, rule.layer) {
                (Some(mark), _) if by_node => markup.marks |= mark,
                (Some(mark), _) => markup.marks |= mark - TRIANGLE_MARKS,
                (None, Some(layer)) => markup.layer = Some(layer.to_owned()),
                (None, None) => markup.misspelt = Some(rule.text.to_owned()),
            }
        }
    }

    /// The marks of a mesh or a material: those in its name, and those that the rules give it.
    pub fn resource_marks(&self, list: List, index: usize, name: &str) -> Marks {
        let matching = self
            .0
            .iter()
            .filter(|rule| rule.pattern.matches(list, index, [name]));
        let given: Marks = matching.filter_map(|rule| rule.mark).collect();
        markup::resource_marks(name) | (given & TRIANGLE_MARKS)
    }

    /// A warning for each rule that has matched nothing in [`Self::apply`].
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let unmatched = self.0.iter().filter(|rule| !rule.matched.get());
        unmatched.map(|MarkRule { pattern, text, .. }| {
            format!("--mark {pattern}={text}: no node, mesh or material has such a name")
        })
    }
}
