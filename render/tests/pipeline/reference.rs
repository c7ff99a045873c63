//! A slow, plain rasterizer in `f64`. It casts a ray through each pixel, so it needs no clipping, snapping or bins.

use smalti_render::glam::{DMat3, DVec2, DVec3, DVec4, Vec3};
use smalti_render::*;

use crate::scenes::Object;

/// Within this many pixels of an edge, snapping may decide either way.
const DOUBT: f64 = 0.02;
/// What eight-bit arithmetic and ten-bit normals can add up to.
const ROUNDING: f64 = 3.0 / 255.0;

struct Triangle<'a> {
    object: &'a Object,
    first: usize,
    /// From a ray's direction to the corners' weights over its distance.
    solve: DMat3,
    normals: [DVec3; 3],
}

fn rgba(bytes: [u8; 4]) -> DVec4 {
    DVec4::from_array(bytes.map(|byte| f64::from(byte) / 255.0))
}

fn triangles(object: &Object) -> impl Iterator<Item = Triangle<'_>> {
    let (transform, vector) = (object.transform.as_daffine3(), |values: [f32; 3]| Vec3::from(values).as_dvec3());
    (0..object.positions.len()).step_by(3).filter_map(move |first| {
        let local = [0, 1, 2].map(|corner| vector(object.positions[first + corner]));
        let [a, b, c] = local.map(|point| transform.transform_point3(point));
        let is_front = (a.dot(b.cross(c)) < 0.0) == (transform.matrix3.determinant() > 0.0);
        let normals = [0, 1, 2].map(|corner| {
            let face = (local[1] - local[0]).cross(local[2] - local[0]);
            let normal = object.normals.get(first + corner).map_or(face, |&normal| vector(normal));
            (transform.matrix3.inverse().transpose() * normal).normalize() * if is_front { 1.0 } else { -1.0 }
        });
        let is_culled = object.state.cull == if is_front { Cull::Front } else { Cull::Back };
        (!is_culled).then(|| Triangle { object, first, solve: DMat3::from_cols(a, b, c).inverse(), normals })
    })
}

fn texel(texture: &Texture<'_>, level: u32, [x, y]: [f64; 2]) -> DVec4 {
    let wrap = |at: f64, size: u32, wrap: Wrap| {
        let (at, size) = (at as i64, i64::from(size));
        (match wrap {
            Wrap::Repeat => at.rem_euclid(size),
            Wrap::Clamp => at.clamp(0, size - 1),
            Wrap::Mirror => at.rem_euclid(2 * size).min((-1 - at).rem_euclid(2 * size)),
        }) as u32
    };
    let ([width, height], sampler) = (texture.size(level), texture.sampler());
    rgba(texture.texel(level, wrap(x, width, sampler.wrap_u), wrap(y, height, sampler.wrap_v)))
}

fn trilinear(texture: &Texture<'_>, uv: DVec2, steps: [DVec2; 2]) -> DVec4 {
    let size = |level: u32| DVec2::from_array(texture.size(level).map(f64::from));
    let bilinear = |level: u32| {
        let at = uv * size(level) - 0.5;
        let (corner, share) = (at.floor(), at - at.floor());
        let row =
            |y: f64| texel(texture, level, [corner.x, y]).lerp(texel(texture, level, [corner.x + 1.0, y]), share.x);
        row(corner.y).lerp(row(corner.y + 1.0), share.y)
    };
    let last = texture.levels() - 1;
    let lod = (steps[0] * size(0)).length().max((steps[1] * size(0)).length()).log2().clamp(0.0, last.into());
    bilinear(lod as u32).lerp(bilinear((lod as u32 + 1).min(last)), lod.fract())
}

impl Triangle<'_> {
    fn weights(&self, ray: DVec3) -> DVec3 {
        let weights = self.solve * ray;
        weights / weights.element_sum()
    }

    fn uv(&self, ray: DVec3) -> DVec2 {
        (0..3)
            .map(|corner| {
                DVec2::from_array(self.object.uvs[self.first + corner].map(f64::from)) * self.weights(ray)[corner]
            })
            .sum()
    }

    /// How far the colour moves when the sample does by a tenth of a pixel, or the level of detail is taken from
    /// elsewhere in the same 4 by 4 cell and is a tenth of a level out: all that the renderer allows itself.
    fn leeway(&self, ray: DVec3, pixel: f64) -> f64 {
        let (exact, corners) = (self.color(ray, ray, pixel), [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)]);
        let nudged = corners.into_iter().flat_map(|(x, y)| {
            let step = DVec3::new(x, y, 0.0) * pixel;
            [0.93, 1.07].map(|zoom| self.color(ray + step * 0.1, ray + step * 1.5, pixel * zoom))
        });
        nudged.map(|color| (color - exact).abs().max_element()).fold(0.0, f64::max)
    }

    fn color(&self, ray: DVec3, lod_ray: DVec3, pixel: f64) -> DVec4 {
        let (material, weights) = (&self.object.material, self.weights(ray));
        let light = DVec3::new(0.4, 0.6, 0.7).normalize();
        let diffuse = |normal: DVec3| DVec3::splat(0.3 + 0.7 * normal.dot(light).max(0.0)).extend(1.0);
        let at_corner = |corner: usize| {
            let base =
                rgba(if material.vertex_colors { self.object.colors[self.first + corner] } else { material.color });
            if material.shading == Shading::Gouraud { base * diffuse(self.normals[corner]) } else { base }
        };
        let mut color: DVec4 = (0..3).map(|corner| at_corner(corner) * weights[corner]).sum();
        if let Some(texture) = &material.texture {
            let step = |along: DVec3| (self.uv(lod_ray + along * pixel * 1e-3) - self.uv(lod_ray)) * 1e3;
            color *= trilinear(texture, self.uv(ray), [step(DVec3::X), step(DVec3::Y)]);
        }
        if material.shading == Shading::Phong {
            let normal = (0..3).map(|corner| self.normals[corner] * weights[corner]).sum::<DVec3>().normalize();
            let highlight = 0.25 * normal.dot((light + DVec3::Z).normalize()).max(0.0).powi(32);
            color = color * diffuse(normal) + DVec3::splat(highlight).extend(0.0);
        }
        color.clamp(DVec4::ZERO, DVec4::ONE)
    }
}

/// The picture through `support::perspective`. Each pixel comes with how far a channel may be from it,
/// or is `None` where a correct renderer could go either way.
pub fn draw(objects: &[Object], [near, far]: [f64; 2], [width, height]: [u32; 2]) -> Vec<Option<(u32, u8)>> {
    let nearness = |object: &Object| {
        let centre = Bounds::around(object.positions.iter().map(|&point| point.into())).centre();
        if object.state.alpha == Alpha::Blend { object.transform.transform_point3(centre).z } else { f32::MIN }
    };
    let mut objects: Vec<&Object> = objects.iter().collect();
    objects.sort_by(|one, other| nearness(one).total_cmp(&nearness(other)));
    let (triangles, pixel): (Vec<Triangle<'_>>, f64) =
        (objects.into_iter().flat_map(triangles).collect(), 2.0 / f64::from(height));

    let shade = |x: u32, y: u32| {
        let centre = |at: u32, size: u32| (f64::from(at) + 0.5 - f64::from(size) / 2.0) * pixel;
        let ray = DVec3::new(centre(x, width), -centre(y, height), -1.0);
        let (mut color, mut tolerance, mut limit, mut limit_slack) = (rgba(Frame::BACKGROUND), 0.0, 1.0 / far, 0.0);
        for triangle in &triangles {
            let (weights, solve) = (triangle.solve * ray, &triangle.solve);
            let slack = (solve.x_axis.abs() + solve.y_axis.abs()) * pixel * DOUBT;
            let inverse = weights.element_sum();
            let inverse_slack =
                (solve.x_axis.element_sum().abs() + solve.y_axis.element_sum().abs()) * pixel * DOUBT + 1e-6;
            let margins = [(weights.x, slack.x), (weights.y, slack.y), (weights.z, slack.z)];
            let margins = margins
                .into_iter()
                .chain([(1.0 / near - inverse, inverse_slack), (inverse - limit, inverse_slack + limit_slack)]);
            if margins.clone().any(|(margin, slack)| margin < -slack) {
                continue;
            }
            if margins.into_iter().any(|(margin, slack)| margin < slack) {
                return None;
            }
            let (fragment, leeway) = (triangle.color(ray, ray, pixel), triangle.leeway(ray, pixel) + ROUNDING);
            match triangle.object.state.alpha {
                Alpha::Blend => (color, tolerance) = (color.lerp(fragment, fragment.w), tolerance + 1.5 * leeway),
                Alpha::Mask(cutoff) if (fragment.w - f64::from(cutoff)).abs() < leeway => return None,
                Alpha::Mask(cutoff) if fragment.w < cutoff.into() => {}
                _ => (color, tolerance, limit, limit_slack) = (fragment, leeway, inverse, inverse_slack),
            }
        }
        let byte = |value: f64| (value * 255.0).round() as u8;
        Some((u32::from_be_bytes([1.0, color.x, color.y, color.z].map(byte)), byte(tolerance)))
    };
    (0..width * height).map(|index| shade(index % width, index / width)).collect()
}
