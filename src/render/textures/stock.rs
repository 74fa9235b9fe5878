//! Uploads textures, and knows the sharp ones that are on the GPU already. A level that is reloaded
//! shares those with the old one, so it needs no room for them and never turns blurry.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::mipmaps::mipmaps_of;
use super::recipe::Recipe;
use crate::error::Result;
use crate::render::vulkan::{GpuImage, ImageForm, Uploader};

#[derive(Default)]
pub struct TextureStock(Mutex<HashMap<u128, Weak<GpuImage>>>);

impl TextureStock {
    fn known(&self) -> MutexGuard<'_, HashMap<u128, Weak<GpuImage>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn find(&self, recipe: &Recipe) -> Option<Arc<GpuImage>> {
        self.known().get(&recipe.key()?)?.upgrade()
    }

    /// It takes seconds, if the recipe needs the original.
    pub fn upload(&self, uploader: &mut Uploader, recipe: &Recipe) -> Result<Arc<GpuImage>> {
        let (format, size) = (recipe.format(), recipe.size());
        let Some((key, original)) = recipe.key().zip(recipe.image.original.as_ref()) else {
            let preview = &recipe.image.preview;
            let shrunk = (preview.size != size).then(|| preview.shrunk(size, recipe.is_srgb));
            let pixels = &shrunk.as_ref().unwrap_or(preview).rgba;
            return Ok(uploader.texture("image", format, size, pixels)?.into());
        };
        if let Some(texture) = self.find(recipe) {
            return Ok(texture);
        }
        let bytes = mipmaps_of(recipe, original, uploader.progress)?;
        let mut rest = &bytes[..];
        let sizes = recipe.mipmap_sizes();
        let mipmaps = Vec::from_iter(sizes.map_while(|it| rest.split_off(..recipe.bytes_of(it))));
        let texture = Arc::new(uploader.table("image", format, size, ImageForm::Flat, &mipmaps)?);
        let mut known = self.known();
        known.retain(|_, texture| texture.strong_count() > 0);
        known.insert(key, Arc::downgrade(&texture));
        Ok(texture)
    }
}
