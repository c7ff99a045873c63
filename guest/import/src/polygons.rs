//! From the loose polygons of OBJ, PLY and STL to primitives.

use earcut::Earcut;
use earcut::utils3d::project3d_to_2d;
use glam::{Affine3A, Vec3};

use crate::error::Result;
use crate::placement::widen;
use crate::{Material, Mesh, Model, Node, Primitive, Topology, Transform, color, limits};

/// The material of a surface that has none. These formats promise no winding, so both sides are drawn.
pub fn plain_material() -> Material {
    Material { color: color::PLAIN, double_sided: true, ..Material::default() }
}

/// Gives a model its one mesh and the node that places it.
pub fn place(model: &mut Model, mut primitives: Vec<Primitive>, transform: Affine3A) {
    primitives.retain(|primitive| !primitive.indices.is_empty());
    primitives.iter_mut().for_each(wind_by_normals);
    model.meshes = vec![Mesh { primitives }];
    model.nodes = vec![Node { mesh: Some(0), transform: Transform::Matrix(transform), ..Node::default() }];
}

/// A back face is lit with its normals reversed, so one wound against its normals would be dark from both sides.
fn wind_by_normals(primitive: &mut Primitive) {
    if primitive.topology == Topology::Triangles && !primitive.normals.is_empty() {
        for triangle in primitive.indices.as_chunks_mut::<3>().0 {
            let normal: Vec3 = triangle.iter().map(|&corner| Vec3::from(primitive.normals[corner as usize])).sum();
            if area_vector(&primitive.positions, *triangle).dot(normal) < 0.0 {
                triangle.swap(1, 2);
            }
        }
    }
}

/// A triangle's normal, twice as long as its area.
pub fn area_vector(positions: &[[f32; 3]], triangle: [u32; 3]) -> Vec3 {
    let [a, b, c] = triangle.map(|corner| Vec3::from(positions[corner as usize]));
    (b - a).cross(c - a)
}

impl Primitive {
    /// A rigid primitive in which each of `corners` has a copy of its vertex to itself.
    pub fn unshared(&self, corners: &[u32], topology: Topology) -> Self {
        fn pick<T: Copy>(all: &[T], corners: &[u32]) -> Vec<T> {
            if all.is_empty() { Vec::new() } else { corners.iter().map(|&corner| all[corner as usize]).collect() }
        }
        Self {
            topology,
            material: self.material,
            positions: pick(&self.positions, corners),
            normals: pick(&self.normals, corners),
            uvs: pick(&self.uvs, corners),
            colors: pick(&self.colors, corners),
            indices: (0..corners.len() as u32).collect(),
            ..Self::default()
        }
    }
}

/// Cuts polygons, concave ones too, into triangles of the same winding.
#[derive(Default)]
pub struct Triangulator {
    earcut: Earcut<f64>,
    outline: Vec<[f64; 3]>,
    flat: Vec<[f64; 2]>,
    triangles: Vec<u32>,
}

impl Triangulator {
    /// The triangles of the polygon with these corners, as places in `corners`.
    pub fn cut(&mut self, positions: &[[f32; 3]], corners: &[u32]) -> Result<&[u32]> {
        let area = |triangle: [usize; 3]| area_vector(positions, triangle.map(|place| corners[place]));
        Ok(match corners.len() {
            0..3 => &[],
            3 => &[0, 1, 2],
            // Of a quad's diagonals, one that lies outside leaves halves that face opposite ways.
            4 if area([0, 1, 2]).dot(area([0, 2, 3])) >= 0.0 => &[0, 1, 2, 0, 2, 3],
            4 => &[1, 2, 3, 1, 3, 0],
            count => {
                limits::POLYGON_CORNERS.check(count)?;
                self.outline.clear();
                self.outline.extend(corners.iter().map(|&corner| widen(positions[corner as usize]).to_array()));
                self.triangles.clear();
                if project3d_to_2d(&self.outline, count, &mut self.flat) {
                    self.earcut.earcut(self.flat.iter().copied(), &[], &mut self.triangles);
                }
                if self.triangles.is_empty() {
                    // Too small or too thin to have a plane.
                    self.triangles.extend((2..count as u32).flat_map(|last| [0, last - 1, last]));
                }
                &self.triangles
            }
        })
    }
}

/// The triangles of a strip, all wound like the first.
pub fn strip_triangles(strip: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    strip.windows(3).enumerate().map(|(place, w)| if place % 2 == 0 { [w[0], w[1], w[2]] } else { [w[0], w[2], w[1]] })
}
