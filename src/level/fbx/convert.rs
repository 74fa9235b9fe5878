//! Converts ufbx's vectors and matrices to glam's.

use glam::{DAffine3, DVec3, Vec3, Vec4};

pub fn point(vector: ufbx::Vec3) -> DVec3 {
    DVec3::new(vector.x, vector.y, vector.z)
}

pub fn vec3(vector: ufbx::Vec3) -> Vec3 {
    point(vector).as_vec3()
}

pub fn vec4(vector: ufbx::Vec4) -> Vec4 {
    Vec4::from_array([vector.x, vector.y, vector.z, vector.w].map(|it| it as f32))
}

pub fn rotation(quat: ufbx::Quat) -> Vec4 {
    Vec4::from_array([quat.x, quat.y, quat.z, quat.w].map(|it| it as f32))
}

pub fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}
