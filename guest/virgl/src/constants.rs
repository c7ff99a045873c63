//! The numbers that the shaders of [`program`](crate::program) read.

use smalti_render::glam::{Affine3A, Mat3A, Mat4, Vec3A, Vec4};
use smalti_render::{Alpha, Camera, Draw, Shading, Standard};

/// A camera as OpenGL wants it.
pub(crate) struct View {
    from_world: Affine3A,
    /// To clip space with depth from -1 at the near plane to 1 at the far one.
    projection: Mat4,
}

impl View {
    pub fn new(camera: &Camera, aspect: f32) -> Self {
        let (mut rows, far) = (camera.projection(aspect).transpose(), camera.far_depth());
        rows.z_axis = (rows.w_axis * (1.0 + far) - rows.z_axis * 2.0) / (1.0 - far);
        Self { from_world: camera.view(), projection: rows.transpose() }
    }

    /// The vertex shader's constants, and whether the draw's transform mirrors.
    pub fn vertex(&self, draw: &Draw, material: &Standard) -> ([[f32; 4]; 12], bool) {
        let to_view = Mat4::from(self.from_world * draw.transform);
        let (normals, mirrors) = normal_matrix(Mat3A::from_mat4(to_view));
        // A normal's fourth number is 1, so a mesh without normals can be given the light's direction instead.
        let normals = match draw.mesh.has_normals() {
            true => Affine3A { matrix3: normals, translation: Vec3A::ZERO },
            false => Affine3A { matrix3: Mat3A::ZERO, translation: Shading::LIGHT.into() },
        };
        let fog = material.fog.map_or([0.0; 4], |fog| [1.0, -fog.start, 0.0, 0.0].map(|it| it / (fog.end - fog.start)));
        let rows = |matrix: Mat4| matrix.transpose().to_cols_array_2d();
        let ([a, b, c, d], [e, f, g, _], [h, i, j, _]) =
            (rows(self.projection * to_view), rows(normals.into()), rows(to_view));
        ([a, b, c, d, e, f, g, h, i, j, fractions(material.color), fog], mirrors)
    }
}

/// The fragment shader's constants.
pub(crate) fn fragment(alpha: Alpha, material: &Standard) -> [[f32; 4]; 2] {
    let cutoff = if let Alpha::Mask(cutoff) = alpha { cutoff } else { 0.0 };
    [[cutoff; 4], material.fog.map_or([0.0; 4], |fog| fractions(fog.color))]
}

/// A colour with alpha multiplied in.
pub(crate) fn premultiplied(color: [u8; 4]) -> [f32; 4] {
    let [red, green, blue, alpha] = fractions(color);
    [red * alpha, green * alpha, blue * alpha, alpha]
}

fn fractions(color: [u8; 4]) -> [f32; 4] {
    (Vec4::from(color.map(f32::from)) / 255.0).into()
}

/// The inverse transpose up to a positive factor, scaled so that tiny and huge transforms stay in range.
fn normal_matrix(matrix: Mat3A) -> (Mat3A, bool) {
    let Mat3A { x_axis, y_axis, z_axis } = matrix.abs();
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = matrix * x_axis.max(y_axis).max(z_axis).max_element().recip();
    let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let mirrors = cofactors.x_axis.dot(x) < 0.0;
    (if mirrors { -cofactors } else { cofactors }, mirrors)
}
