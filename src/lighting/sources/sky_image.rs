//! Loads an environment map from a Radiance .hdr panorama, and extracts its sun.

use std::f32::consts::{PI, TAU};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use image::codecs::hdr::HdrDecoder;
use image::{DynamicImage, ImageDecoder, Limits};

use super::gradient::SkyGradient;
use super::sun::Sun;
use crate::error::{Error, Problem, Result};
use crate::lighting::sampling::luminance;
use crate::settings::{RenderSettings, SkyChoice};

/// The size of an image that is 16,384 wide, in floats.
const MAX_DECODED_BYTES: u64 = 16_384 * 8192 * 12;
/// Every GPU supports a texture of this size.
const MAX_BACKGROUND_WIDTH: usize = 4096;
/// The width of the copy that lights the level. Finer detail would only be noise in the light.
const MAX_LIGHTING_WIDTH: usize = 256;
/// The largest number that a GPU's half floats hold, with some margin.
const MAX_RADIANCE: f32 = 60_000.0;
/// What is this many times as bright as the upper hemisphere's mean is the sun.
const SUN_THRESHOLD: f32 = 20.0;

/// An equirectangular image, with +X in its middle, as Blender and three.js have it.
#[derive(Clone)]
pub struct Equirectangular {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Vec3>,
}

impl Equirectangular {
    pub fn sample(&self, direction: Vec3) -> Vec3 {
        let u = 0.5 + direction.z.atan2(direction.x) / TAU;
        let v = direction.y.clamp(-1.0, 1.0).acos() / PI;
        let x = ((u * self.width as f32) as usize).min(self.width - 1);
        let y = ((v * self.height as f32) as usize).min(self.height - 1);
        self.pixels[y * self.width + x]
    }

    /// Each pixel's direction, solid angle and radiance.
    fn directions(&self) -> impl Iterator<Item = (Vec3, f32, Vec3)> {
        let size = Vec2::new(self.width as f32, self.height as f32);
        self.pixels.iter().enumerate().map(move |(index, &pixel)| {
            let at = Vec2::new((index % self.width) as f32, (index / self.width) as f32);
            let Vec2 { x, y } = (at + 0.5) / size;
            let (sin_theta, cos_theta) = (PI * y).sin_cos();
            let radial = Vec2::from_angle(TAU * (x - 0.5)) * sin_theta;
            let solid_angle = sin_theta * TAU * PI / size.element_product();
            (Vec3::new(radial.x, cos_theta, radial.y), solid_angle, pixel)
        })
    }

    /// The mean radiance, weighted by solid angle and by a function of the direction.
    fn mean(&self, weight_of: impl Fn(Vec3) -> f32) -> Vec3 {
        let mut sum = glam::DVec4::ZERO;
        for (direction, solid_angle, radiance) in self.directions() {
            sum += (radiance.extend(1.0) * solid_angle * weight_of(direction).max(0.0)).as_dvec4();
        }
        (sum.truncate() / sum.w.max(f64::MIN_POSITIVE)).as_vec3()
    }

    fn downsampled(self, max_size: usize) -> Self {
        let step = self.width.max(self.height).div_ceil(max_size);
        if step == 1 {
            return self;
        }
        let width = self.width.div_ceil(step);
        let height = self.height.div_ceil(step);
        let mut sums = vec![glam::Vec4::ZERO; width * height];
        for (index, pixel) in self.pixels.iter().enumerate() {
            sums[index / self.width / step * width + index % self.width / step] +=
                pixel.extend(1.0);
        }
        Self {
            width,
            height,
            pixels: sums.iter().map(|sum| sum.truncate() / sum.w).collect(),
        }
    }

    /// Clamps what is far brighter than the rest, and returns the excess as one directional light,
    /// which can cast a shadow.
    fn extract_sun(&mut self) -> Sun {
        let limit = SUN_THRESHOLD * luminance(self.mean(|direction| direction.y.signum()));
        let clamped = |radiance: Vec3| radiance * (limit / luminance(radiance)).min(1.0);
        let mut sun = Sun {
            towards: Vec3::ZERO,
            colour: Vec3::ZERO,
        };
        if limit > 0.0 {
            for (direction, solid_angle, radiance) in self.directions() {
                let excess = (radiance - clamped(radiance)) * solid_angle;
                sun.colour += excess;
                sun.towards += direction * luminance(excess);
            }
            for pixel in &mut self.pixels {
                *pixel = clamped(*pixel);
            }
        }
        sun.towards = sun.towards.normalize_or(Vec3::Y);
        sun
    }
}

/// An environment map, split into its sun and the rest of its light.
pub struct SkyImage {
    pub background: Equirectangular,
    pub(super) without_sun: Equirectangular,
    pub(super) gradient: SkyGradient,
    /// The extracted sun, which is black under an overcast sky.
    pub sun: Sun,
}

fn decode(path: &Path) -> Result<Equirectangular> {
    let unreadable = |why: String| {
        Error::input(
            format!("the sky can't be read ({why})"),
            "set render.sky to day, none, or the path of a Radiance .hdr panorama",
        )
    };
    // Opening a pipe would wait for a writer.
    if !path.is_file() {
        return Err(
            unreadable("no such file".into()).with_problem(Problem::MissingFile(path.to_owned()))
        );
    }
    let file = File::open(path).map_err(|error| unreadable(error.to_string()))?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    // The strict decoder refuses the signature `#?RGBE`, which many programs write.
    let decoded = HdrDecoder::new_nonstrict(BufReader::new(file)).and_then(|decoder| {
        limits.reserve(decoder.total_bytes())?;
        DynamicImage::from_decoder(decoder)
    });
    let image = decoded.map_err(|error| unreadable(error.to_string()))?;
    let image = image.into_rgb32f();
    if image.is_empty() {
        return Err(unreadable("it has no pixels".into()));
    }
    Ok(Equirectangular {
        width: image.width() as usize,
        height: image.height() as usize,
        pixels: Vec::from_iter(
            image
                .pixels()
                .map(|pixel| Vec3::from(pixel.0).min(Vec3::splat(1e9))),
        ),
    })
}

impl SkyImage {
    /// Loads the sky image that the settings name, if they name one.
    pub fn from_settings(settings: &RenderSettings) -> Result<Option<Arc<Self>>> {
        match &settings.sky {
            SkyChoice::Image(path) => Ok(Some(Arc::new(Self::open(Path::new(&**path))?))),
            SkyChoice::Day | SkyChoice::None => Ok(None),
        }
    }

    fn open(path: &Path) -> Result<Self> {
        let decoded = decode(path).map_err(|error| error.at(path.display()))?;
        let mut background = decoded.downsampled(MAX_BACKGROUND_WIDTH);
        let mut without_sun = background.clone().downsampled(MAX_LIGHTING_WIDTH);
        let sun = without_sun.extract_sun();
        for pixel in background.pixels.iter_mut().chain(&mut without_sun.pixels) {
            *pixel = pixel.min(Vec3::splat(MAX_RADIANCE));
        }
        let below = without_sun.mean(|direction| -direction.y);
        let gradient = SkyGradient {
            zenith: without_sun.mean(|direction| direction.y.powi(5)),
            horizon: without_sun.mean(|direction| direction.y * (1.0 - direction.y).powi(8)),
            ground: below,
            above: without_sun.mean(|direction| direction.y),
            below,
        };
        Ok(Self {
            background,
            without_sun,
            gradient,
            sun,
        })
    }
}
