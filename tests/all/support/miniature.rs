//! The overview's miniature, as the `overview` event reports it.

use arcstep::Pose;
use arcstep::glam::{DQuat, DVec3, Quat, Vec3};
use serde_json::{Value, json};

/// The miniature's placement in stage space, with `yaw` in degrees, and the height at which it is
/// cut.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Miniature {
    pub origin: DVec3,
    pub scale: f64,
    pub yaw: f64,
    pub cut: f64,
}

impl Miniature {
    #[track_caller]
    pub fn from_event(event: &Value) -> Self {
        assert_eq!(event["open"], true, "{event}");
        let number = |name: &str| event[name].as_f64().unwrap();
        Self {
            origin: serde_json::from_value(event["origin"].clone()).unwrap(),
            scale: number("scale"),
            yaw: number("yaw"),
            cut: number("cut"),
        }
    }

    /// Transforms a point of the level to stage space.
    pub fn to_stage(&self, point: impl Into<DVec3>) -> Vec3 {
        (self.origin + DQuat::from_rotation_y(self.yaw.to_radians()) * point.into() * self.scale)
            .as_vec3()
    }

    /// The pose of a hand that points at a point of the level from above, slightly off the
    /// vertical.
    pub fn hand_over(&self, point: impl Into<DVec3>) -> Pose {
        let target = self.to_stage(point);
        pose_pointing_at(target + Vec3::new(0.01, 0.7, 0.03), target)
    }
}

pub fn pose_pointing_at(from: Vec3, target: Vec3) -> Pose {
    Pose::new(
        from,
        Quat::from_rotation_arc(Vec3::NEG_Z, (target - from).normalize()),
    )
}

/// The script lines that move the right hand to a pose, and pull and release its trigger.
pub fn click_script(hand: Pose) -> [Value; 3] {
    [
        json!({"for": 0.1, "right": {"pos": hand.position, "rot": hand.rotation}}),
        json!({"for": 0.4, "right": {"trigger": 1}}),
        json!({"for": 0.1, "right": {"trigger": 0}}),
    ]
}
