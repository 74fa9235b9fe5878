//! Says where each texture's image is, in the file or beside it, and how it is placed.

use std::collections::HashMap;

use glam::{Affine2, Vec2, Vec3Swizzles, Vec4Swizzles};
use ufbx::{FileFormat, MaterialMap, SceneRoot, Texture};

use super::convert::{vec3, vec4};
use super::mtl;
use crate::level::image::{Channel, ImportedImage, UndecodedImage, pack};
use crate::level::io::file_access::FileRole;
use crate::level::io::sources::Sources;
use crate::level::material::{Sampler, TextureRef, WrapMode};

/// The texture of a map that has an image. Of a layered one, it is the first layer's.
pub fn file_of(map: &MaterialMap) -> Option<&Texture> {
    let texture = map.texture.as_ref().filter(|_| map.texture_enabled)?;
    texture.file_textures.into_iter().find(|it| it.has_file)
}

pub fn path_of(texture: &Texture) -> &str {
    // ufbx takes the first word of a name that has spaces for a value of the option before it.
    if let Some(arguments) = texture.element.props.find_prop("obj|args") {
        return mtl::file_name_in(&arguments.value_str);
    }
    let paths = [
        &texture.relative_filename,
        &texture.absolute_filename,
        &texture.filename,
    ];
    paths
        .into_iter()
        .find(|it| !it.is_empty())
        .map_or("", |it| it)
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum ImageFile {
    /// An index into ufbx's list of texture files.
    Embedded(usize),
    Beside(String),
}

/// The files that an image is made of: its base, and those that replace a channel.
type ImageKey = (Option<ImageFile>, Vec<(Channel, ImageFile)>);

pub struct TextureImporter<'a> {
    file: SceneRoot,
    is_from_blender: bool,
    sources: &'a Sources,
    indices: HashMap<ImageKey, usize>,
    pub images: Vec<ImportedImage<'a>>,
}

impl<'a> TextureImporter<'a> {
    pub fn new(file: &SceneRoot, is_from_blender: bool, sources: &'a Sources) -> Self {
        Self {
            file: file.clone(),
            is_from_blender,
            sources,
            indices: HashMap::new(),
            images: Vec::new(),
        }
    }

    /// The scale, rotation and offset that the file applies to its UVs.
    fn uv_transform(&self, texture: &Texture) -> Affine2 {
        let property = |name| Some(vec4(texture.element.props.find_prop(name)?.value_vec4));
        let (scale, angle, offset) = if self.file.metadata.file_format == FileFormat::Obj {
            // An option may give only its first number.
            let scale = property("s").map_or(Vec2::ONE, |it| it.xy());
            let scale = Vec2::select(scale.cmpeq(Vec2::ZERO), Vec2::ONE, scale);
            (scale, 0.0, property("o").unwrap_or_default().xy())
        } else {
            let own = texture.uv_transform;
            let [scale, offset] = [own.scale, own.translation].map(|it| vec3(it).xy());
            let angle = property("Rotation").unwrap_or_default().z;
            // Blender writes the inverse of each, and radians for degrees.
            if self.is_from_blender {
                (scale.recip(), -angle, offset)
            } else {
                (scale, angle.to_radians(), offset)
            }
        };
        let transform = Affine2::from_scale_angle_translation(scale, angle, offset);
        if transform.is_finite() {
            transform
        } else {
            Affine2::IDENTITY
        }
    }

    fn texture_ref(&self, texture: &Texture, image: usize) -> TextureRef {
        let wrap = [texture.wrap_u, texture.wrap_v].map(|wrap| match wrap {
            ufbx::WrapMode::Repeat => WrapMode::Repeat,
            ufbx::WrapMode::Clamp => WrapMode::Clamp,
        });
        let flip_v = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
        let transform = flip_v * self.uv_transform(texture) * flip_v;
        TextureRef {
            image,
            sampler: Sampler {
                wrap,
                ..Sampler::default()
            },
            uv_set: 0,
            transform,
        }
    }

    fn image_file(&self, texture: &Texture) -> ImageFile {
        let index = texture.file_index as usize;
        if !self.file.texture_files[index].content.is_empty() {
            return ImageFile::Embedded(index);
        }
        let mut path = path_of(texture);
        // A share on the author's network, which is never read.
        if path.starts_with("\\\\") || path.starts_with("//") {
            path = path.rsplit(['/', '\\']).next().unwrap_or_default();
        }
        ImageFile::Beside(path.into())
    }

    fn image_of(&self, file: &ImageFile) -> ImportedImage<'a> {
        match file.clone() {
            ImageFile::Embedded(index) => {
                let file = self.file.clone();
                ImportedImage::Embedded(Box::new(move || {
                    UndecodedImage::new((*file.texture_files[index].content).into(), None)
                }))
            }
            ImageFile::Beside(path) => {
                self.sources.register(&path, FileRole::Image);
                ImportedImage::Uri(path, self.sources)
            }
        }
    }

    /// The texture `base`, with the channels for which there are textures of their own.
    pub fn import(
        &mut self,
        base: Option<&Texture>,
        channels: &[(Channel, Option<&Texture>)],
    ) -> Option<TextureRef> {
        let first = base.or(channels.iter().find_map(|(_, texture)| *texture))?;
        let base = base.map(|texture| self.image_file(texture));
        let files = channels
            .iter()
            .filter_map(|&(channel, it)| Some((channel, self.image_file(it?))));
        // An opacity map that is the colour map stands for its alpha channel.
        let channels = Vec::from_iter(files.filter(|(_, file)| Some(file) != base.as_ref()));
        let key = (base, channels);
        if !self.indices.contains_key(&key) {
            let base = key.0.as_ref().map(|file| self.image_of(file));
            let channels = key
                .1
                .iter()
                .map(|(channel, file)| (*channel, self.image_of(file)));
            let image = match (base, Vec::from_iter(channels)) {
                (Some(base), channels) if channels.is_empty() => base,
                (base, channels) => pack(base, channels),
            };
            self.indices.insert(key.clone(), self.images.len());
            self.images.push(image);
        }
        Some(self.texture_ref(first, self.indices[&key]))
    }
}
