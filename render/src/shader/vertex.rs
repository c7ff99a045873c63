//! What the vertex stage is given.

use glam::{Affine3A, Mat3, Vec3};

use super::color::channels;
use super::{Fixed, Float, Lanes, Vector};
use crate::lanes::Int;
use crate::mesh::{Block, MAX_CLUSTER_VERTICES, NORMAL_SCALE, Stream};

/// One draw's transforms.
pub(crate) struct Space {
    pub to_world: Affine3A,
    pub to_view: Affine3A,
    normals: NormalTransform,
    has_normals: bool,
}

/// Rows of the matrix that takes a normal to view space.
enum NormalTransform {
    /// It keeps lengths, so integers do: from a packed normal's fields to 28 fractional bits.
    Rotation([[i32; 3]; 3]),
    Stretching([Vec3; 3]),
}

impl Space {
    /// `inverse` is that of `to_view`, times any positive number.
    pub fn new(to_world: Affine3A, to_view: Affine3A, inverse: Mat3, has_normals: bool) -> Self {
        let rows = [inverse.x_axis, inverse.y_axis, inverse.z_axis];
        let [x, y, z] = rows;
        let square = x.length_squared();
        let departures = [y.length_squared() - square, z.length_squared() - square, x.dot(y), y.dot(z), z.dot(x)];
        let normals = if departures.iter().all(|departure| departure.abs() < square * 1e-3) {
            let scale = (1 << 28) as f32 / (NORMAL_SCALE * libm::sqrtf(square));
            NormalTransform::Rotation(rows.map(|row| (row * scale).to_array().map(|entry| entry as i32)))
        } else {
            let largest = x.abs().max(y.abs()).max(z.abs()).max_element();
            NormalTransform::Stretching(rows.map(|row| row / largest))
        };
        Self { to_world, to_view, normals, has_normals }
    }
}

type Words<'a> = &'a [u32; MAX_CLUSTER_VERTICES];

/// A cluster's vertices.
#[derive(Clone, Copy)]
pub(crate) struct VertexInput<'a> {
    pub count: usize,
    pub positions: [Words<'a>; 3],
    normals: Words<'a>,
    uvs: [Words<'a>; 2],
    colors: Words<'a>,
    space: &'a Space,
    /// 1 for front faces, and -1 for back faces.
    side: i32,
}

impl<'a> VertexInput<'a> {
    #[inline(always)]
    pub fn new(block: &Block<'a>, space: &'a Space) -> Self {
        Self {
            count: block.vertices,
            positions: [block.stream(Stream::X), block.stream(Stream::Y), block.stream(Stream::Z)],
            normals: block.stream(Stream::Normal),
            uvs: [block.stream(Stream::U), block.stream(Stream::V)],
            colors: block.stream(Stream::Color),
            space,
            side: 1,
        }
    }

    #[inline(always)]
    pub fn facing(self, side: i32) -> Self {
        Self { side, ..self }
    }

    /// The number of the first vertex in each group of lanes.
    #[inline(always)]
    pub fn groups<L: Lanes>(&self) -> impl Iterator<Item = usize> + use<L> {
        (0..self.count.min(MAX_CLUSTER_VERTICES).div_ceil(L::COUNT)).map(|group| group * L::COUNT)
    }

    #[inline(always)]
    pub fn at<L: Lanes>(&self, lanes: L, first: usize) -> Vertex<'a, L> {
        Vertex { lanes, input: *self, first }
    }
}

/// A vertex in each lane. An attribute costs nothing unless it is asked for.
pub struct Vertex<'a, L: Lanes> {
    lanes: L,
    input: VertexInput<'a>,
    first: usize,
}

impl<L: Lanes> Vertex<'_, L> {
    /// Where it is in the mesh's space; in the vertex stage, after [`Shader::position`](super::Shader::position) moved it.
    #[inline(always)]
    pub fn position(&self) -> Vector<Float<L>> {
        let [x, y, z] = self.input.positions;
        Vector { x: Float::of_bits(self.read(x)), y: Float::of_bits(self.read(y)), z: Float::of_bits(self.read(z)) }
    }

    /// Where it is in the world.
    #[inline(always)]
    pub fn world_position(&self) -> Vector<Float<L>> {
        self.position().transform(&self.input.space.to_world)
    }

    /// Where it is in view space, in which the eye is at the origin and looks down -Z.
    #[inline(always)]
    pub fn view_position(&self) -> Vector<Float<L>> {
        self.position().transform(&self.input.space.to_view)
    }

    /// Whether the mesh has normals, as all but lines and points do.
    #[inline(always)]
    pub fn has_normal(&self) -> bool {
        self.input.space.has_normals
    }

    /// Its unit normal in view space, negated for a back face.
    #[inline(always)]
    pub fn normal(&self) -> Vector<Fixed<L>> {
        let [x, y, z] = self.normal_fields();
        let fields = Vector { x: x * self.input.side, y: y * self.input.side, z: z * self.input.side };
        match &self.input.space.normals {
            NormalTransform::Rotation([x, y, z]) => {
                Vector { x: turn(fields, x), y: turn(fields, y), z: turn(fields, z) }
            }
            NormalTransform::Stretching([x, y, z]) => {
                let normal = to_floats([fields.x, fields.y, fields.z]);
                Vector { x: normal.dot(*x), y: normal.dot(*y), z: normal.dot(*z) }.normalize().to_fixed()
            }
        }
    }

    /// Its unit normal in the mesh's space.
    #[inline(always)]
    pub fn mesh_normal(&self) -> Vector<Float<L>> {
        to_floats(self.normal_fields()) * (1.0 / NORMAL_SCALE)
    }

    /// Its texture coordinates; zero if the mesh has none.
    #[inline(always)]
    pub fn uv(&self) -> [Float<L>; 2] {
        [Float::of_bits(self.read(self.input.uvs[0])), Float::of_bits(self.read(self.input.uvs[1]))]
    }

    /// Its red, green, blue and alpha, from 0 to 1; white if the mesh has none.
    #[inline(always)]
    pub fn color(&self) -> [Fixed<L>; 4] {
        channels(self.read(self.input.colors))
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn constant(&self, value: f32) -> Fixed<L> {
        Fixed(Int::splat(self.lanes, 0)).constant(value)
    }

    #[inline(always)]
    pub(crate) fn color_or(&self, replacement: Option<u32>) -> [Fixed<L>; 4] {
        let color = self.read(self.input.colors);
        channels(match replacement {
            Some(pixel) => color.constant(pixel as i32),
            None => color,
        })
    }

    #[inline(always)]
    fn normal_fields(&self) -> [Int<L>; 3] {
        let packed = self.read(self.input.normals);
        [(packed << 22) >> 22, (packed << 12) >> 22, (packed << 2) >> 22]
    }

    #[inline(always)]
    fn read(&self, words: Words<'_>) -> Int<L> {
        Int::load(self.lanes, &words[self.first..])
    }
}

#[inline(always)]
fn turn<L: Lanes>(fields: Vector<Int<L>>, row: &[i32; 3]) -> Fixed<L> {
    Fixed((fields.x * row[0] + fields.y * row[1] + fields.z * row[2]) >> 12)
}

#[inline(always)]
fn to_floats<L: Lanes>([x, y, z]: [Int<L>; 3]) -> Vector<Float<L>> {
    Vector { x: Float::of_int(x), y: Float::of_int(y), z: Float::of_int(z) }
}
