//! The order in which a file becomes a level.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::accessor::Data;
use super::place::Plan;
use super::scene::{self, Hierarchy};
use super::sources::Sources;
use super::{Fault, Level, LoadOptions, Material, container, document, hints, light, texture};
use crate::error::printable;

const MOST_WARNINGS: usize = 100;

/// How many meshes and images are done, for another thread to show.
#[derive(Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Progress {
    pub fn expect(&self, more: usize) {
        self.total.fetch_add(more, Ordering::Relaxed);
    }

    pub fn advance(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
    }

    pub fn done_of_total(&self) -> (usize, usize) {
        (self.done.load(Ordering::Relaxed), self.total.load(Ordering::Relaxed))
    }
}

pub fn load(bytes: &[u8], sources: &Sources, options: &LoadOptions, progress: &Progress) -> Result<Level, Fault> {
    if !(options.scale > 0.0 && options.scale.is_finite()) {
        return Err(format!("the scale can't be {}; use a number above 0", options.scale));
    }
    let mut level = Level::empty();
    let container = container::split(bytes)?;
    let document = document::parse(&container.json, &mut level.warnings)?;
    let data = Data::new(&document, container.binary, sources)?;
    let hierarchy = Hierarchy::of(&document)?;
    let visits = scene::walk(&document, &hierarchy, options, &mut level)?;
    let plan = Plan::new(&data, &visits)?;

    level.materials =
        (0..document.materials.len()).map(|i| Material::read(&document, i, &mut level.warnings)).collect();
    let mut wanted = BTreeSet::new();
    for index in plan.materials().collect::<BTreeSet<_>>() {
        match level.materials.get(index) {
            Some(material) if options.textures => wanted.extend(material.textures.iter().flatten().map(|t| t.image)),
            Some(_) => {}
            None => level.warnings.push(format!("materials[{index}] is used but missing; drawn in grey")),
        }
    }
    level.materials.push(Material::unspecified());

    let (placed, decoded) = rayon::join(
        || plan.carry_out(&hierarchy, scene::world_from_file(options), progress, &mut level),
        || texture::decode_all(&data, &Vec::from_iter(wanted), progress),
    );
    let (images, image_warnings) = placed.and(decoded)?;
    level.images = images;
    level.warnings.extend(image_warnings);
    level.lights = light::read_all(&document, &visits);

    let skipped = [(plan.skips_primitives, "points and lines"), (!document.animations.is_empty(), "animations")];
    let skipped: Vec<&str> = skipped.into_iter().filter_map(|(present, what)| present.then_some(what)).collect();
    if !skipped.is_empty() {
        level.warnings.push(format!("{} are skipped", skipped.join(", and ")));
    }
    if level.instances.is_empty() {
        level.warnings.push("the scene has no triangles; check that the export included your objects".into());
    }
    hints::mark_backdrops(&mut level);
    if level.warnings.len() > MOST_WARNINGS {
        let more = level.warnings.drain(MOST_WARNINGS..).count();
        level.warnings.push(format!("and {more} more warnings"));
    }
    level.warnings.extend(hints::units_and_axes(&level, options));
    level.warnings.iter_mut().for_each(|warning| *warning = printable(warning));
    Ok(level)
}
