//! Uploads textures, and tracks the fully loaded ones that are on the GPU already. A level that is
//! reloaded shares those with the old one, so it needs no more memory for them and never turns
//! blurry.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::mipmaps::{load_mip_chain, preview_mip_chain};
use super::spec::TextureSpec;
use crate::error::Result;
use crate::render::vulkan::{GpuImage, ImageKind, Uploader};

/// Weak references to the fully loaded textures on the GPU, by their cache keys.
#[derive(Default)]
pub struct TextureCache(Mutex<HashMap<u128, Weak<GpuImage>>>);

impl TextureCache {
    fn entries(&self) -> MutexGuard<'_, HashMap<u128, Weak<GpuImage>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn find(&self, spec: &TextureSpec) -> Option<Arc<GpuImage>> {
        self.entries().get(&spec.cache_key()?)?.upgrade()
    }

    /// Uploads a texture, unless it is on the GPU already. This takes seconds if it needs the
    /// original.
    pub fn upload(&self, uploader: &mut Uploader, spec: &TextureSpec) -> Result<Arc<GpuImage>> {
        let Some((key, original)) = spec.cache_key().zip(spec.image.source.as_ref()) else {
            return upload_mip_chain(uploader, spec, &preview_mip_chain(spec));
        };
        if let Some(texture) = self.find(spec) {
            return Ok(texture);
        }
        let bytes = load_mip_chain(spec, original, uploader.progress)?;
        let texture = upload_mip_chain(uploader, spec, &bytes)?;
        let mut entries = self.entries();
        entries.retain(|_, texture| texture.strong_count() > 0);
        entries.insert(key, Arc::downgrade(&texture));
        Ok(texture)
    }
}

fn upload_mip_chain(
    uploader: &mut Uploader,
    spec: &TextureSpec,
    mut bytes: &[u8],
) -> Result<Arc<GpuImage>> {
    let sizes = spec.mipmap_sizes();
    let mips = Vec::from_iter(sizes.map_while(|size| bytes.split_off(..spec.mip_bytes(size))));
    let (format, size) = (spec.format(), spec.size());
    Ok(uploader
        .texture("image", format, size, ImageKind::Texture2d, &mips)?
        .into())
}
