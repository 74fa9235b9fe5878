//! Debounces ground contact, which flickers on seams, stairs and bumps, with a low-pass filter and
//! hysteresis.

use glam::Vec3;

use crate::error::{Error, Result};
use crate::settings::{ContactSettings, Settings};
use crate::world::{LayerMask, NodeId};

/// One touch of a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The point of contact, in world space.
    pub point: Vec3,
    /// The surface's normal.
    pub normal: Vec3,
    /// The node that was touched.
    pub node: NodeId,
    /// The node's layer, from [`World::layer_of`](crate::World::layer_of).
    pub layer: LayerMask,
}

impl Contact {
    /// A contact from its parts.
    pub fn new(point: Vec3, normal: Vec3, node: NodeId, layer: LayerMask) -> Self {
        Self {
            point,
            normal,
            node,
            layer,
        }
    }
}

/// What a [`ContactDetector`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Contact began.
    Enter,
    /// Contact goes on.
    Stay,
    /// Contact ended.
    Exit,
}

/// Passes raw contact through a first-order low-pass filter and two thresholds.
///
/// ```
/// use arcstep::{Contact, ContactDetector, LayerMask, NodeId, Phase, glam::Vec3};
/// let mut detector = ContactDetector::new(5.0, 0.6, 0.1)?;
/// let floor = Contact::new(Vec3::ZERO, Vec3::Y, NodeId::default(), LayerMask::ALL);
/// assert_eq!(detector.update(Some(floor), 0.1), Some((Phase::Enter, floor)));
/// assert_eq!(detector.update(None, 0.02), Some((Phase::Stay, floor)));
/// assert_eq!(detector.update(None, 0.1), Some((Phase::Exit, floor)));
/// # Ok::<(), arcstep::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ContactDetector {
    settings: ContactSettings,
    layers: LayerMask,
    level: f32,
    touching: bool,
    latest: Option<Contact>,
}

impl ContactDetector {
    /// Contact begins when the filtered level rises to `upper`, and ends when it falls to `lower`.
    /// The ranges are those of the settings `contact.cutoff_hz`, `contact.upper` and
    /// `contact.lower`.
    pub fn new(cutoff_hz: f32, upper: f32, lower: f32) -> Result<Self, Error> {
        let settings = Settings {
            contact: ContactSettings {
                cutoff_hz,
                upper,
                lower,
            },
            ..Settings::default()
        };
        settings.check()?;
        Ok(Self::from_settings(&settings.contact))
    }

    pub(crate) fn from_settings(settings: &ContactSettings) -> Self {
        Self {
            settings: settings.clone(),
            layers: LayerMask::ALL,
            level: 0.0,
            touching: false,
            latest: None,
        }
    }

    pub(crate) fn set_settings(&mut self, settings: &ContactSettings) {
        self.settings = settings.clone();
    }

    /// Counts only contacts on these layers.
    pub fn limited_to(self, layers: LayerMask) -> Self {
        Self { layers, ..self }
    }

    /// Takes the raw contact of the last `dt` seconds. Returns the phase with the latest contact
    /// that counted, or `None` while there is no contact.
    pub fn update(&mut self, raw: Option<Contact>, dt: f32) -> Option<(Phase, Contact)> {
        let raw = raw.filter(|contact| self.layers.intersects(contact.layer));
        self.latest = raw.or(self.latest);
        let ContactSettings {
            cutoff_hz,
            upper,
            lower,
        } = self.settings;
        let target = f32::from(raw.is_some());
        let retention = (-std::f32::consts::TAU * cutoff_hz * dt.max(0.0)).exp();
        self.level = target + (self.level - target) * retention;
        let was_touching = self.touching;
        self.touching = if was_touching {
            self.level > lower
        } else {
            self.level >= upper
        };
        let phase = match (was_touching, self.touching) {
            (false, false) => return None,
            (false, true) => Phase::Enter,
            (true, true) => Phase::Stay,
            (true, false) => Phase::Exit,
        };
        Some((phase, self.latest?))
    }

    /// Whether there is steady contact.
    pub fn is_touching(&self) -> bool {
        self.touching
    }

    /// The filter's output, from 0 to 1.
    pub fn level(&self) -> f32 {
        self.level
    }
}
