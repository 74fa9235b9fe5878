//! Places as they are stored: in the coordinates of the level's file.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::model::Place;

/// x, y and z in the file's coordinates, and the yaw in degrees. They are f64 for map coordinates,
/// and so that the degrees give back the radians to the last bit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FilePlace(pub [f64; 4]);

impl FilePlace {
    pub fn of(place: Place, origin: DVec3) -> Self {
        let [x, y, z] = (origin + place.feet.as_dvec3()).to_array();
        Self([x, y, z, f64::from(place.yaw).to_degrees()])
    }

    pub fn point(self) -> DVec3 {
        DVec3::from_slice(&self.0)
    }

    pub fn is_finite(&self) -> bool {
        self.0.iter().all(|&number| (number as f32).is_finite())
    }

    /// The place in a world whose origin is at `origin` in the file.
    pub fn in_world(self, origin: DVec3) -> Place {
        let degrees = self.0[3];
        Place::new(
            (self.point() - origin).as_vec3(),
            (degrees % 360.0).to_radians() as f32,
        )
    }
}

/// A viewpoint that was named in play.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedView {
    pub name: String,
    pub at: FilePlace,
}
