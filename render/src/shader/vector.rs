//! Three numbers across lanes.

use core::ops::{Add, Mul, Sub};

use glam::{Affine3A, Mat4, Vec3, Vec4};

use super::{Fixed, Float, Lanes, Operand};

/// A direction or a point whose parts are [`Fixed`] or [`Float`].
///
/// It adds, subtracts and takes dot products with another `Vector` or a constant `Vec3`, and multiplies by a number.
#[derive(Clone, Copy)]
pub struct Vector<T> {
    /// Rightwards.
    pub x: T,
    /// Upwards.
    pub y: T,
    /// Backwards: towards the viewer, in view space.
    pub z: T,
}

impl<T: Copy + Add<Output = T> + Mul<Output = T>> Vector<T> {
    /// The dot product.
    #[inline(always)]
    pub fn dot(self, other: impl Operand<Self>) -> T {
        let other = other.across(self);
        self.x * other.x + self.y * other.y + self.z * other.z
    }
}

impl<L: Lanes> Vector<Fixed<L>> {
    /// The same direction with length 1, for lengths from 1/100 to 100.
    #[inline(always)]
    pub fn normalize(self) -> Self {
        self * self.inverse_length()
    }

    /// One over the length, for lengths from 1/100 to 100.
    #[inline(always)]
    pub fn inverse_length(self) -> Fixed<L> {
        let root = Float::of_int(self.dot(self).0).sqrt();
        Fixed((root.constant((1 << 24) as f32) / root).to_int())
    }
}

impl<L: Lanes> Vector<Float<L>> {
    /// The length.
    #[inline(always)]
    pub fn length(self) -> Float<L> {
        self.dot(self).sqrt()
    }

    /// The same direction with length 1.
    #[inline(always)]
    pub fn normalize(self) -> Self {
        self * (self.x.constant(1.0) / self.length())
    }

    /// This point, moved by `transform`.
    #[inline(always)]
    pub fn transform(self, transform: &Affine3A) -> Self {
        let (rows, shift) = (transform.matrix3.transpose(), transform.translation);
        let (x, y, z) = (Vec3::from(rows.x_axis), Vec3::from(rows.y_axis), Vec3::from(rows.z_axis));
        Self { x: self.row(x.extend(shift.x)), y: self.row(y.extend(shift.y)), z: self.row(z.extend(shift.z)) }
    }

    /// This point through a projective `matrix`: x, y, z and w, not yet divided.
    #[inline(always)]
    pub fn project(self, matrix: &Mat4) -> (Self, Float<L>) {
        (
            Self { x: self.row(matrix.row(0)), y: self.row(matrix.row(1)), z: self.row(matrix.row(2)) },
            self.row(matrix.row(3)),
        )
    }

    /// As fixed-point numbers.
    #[inline(always)]
    pub fn to_fixed(self) -> Vector<Fixed<L>> {
        Vector { x: self.x.to_fixed(), y: self.y.to_fixed(), z: self.z.to_fixed() }
    }

    #[inline(always)]
    pub(crate) fn row(self, row: Vec4) -> Float<L> {
        self.dot(row.truncate()) + row.w
    }
}

impl<T: Copy> Operand<Self> for Vector<T> {
    #[inline(always)]
    fn across(self, _: Self) -> Self {
        self
    }
}

impl<T: Copy> Operand<Vector<T>> for Vec3
where
    f32: Operand<T>,
{
    #[inline(always)]
    fn across(self, like: Vector<T>) -> Vector<T> {
        Vector { x: self.x.across(like.x), y: self.y.across(like.x), z: self.z.across(like.x) }
    }
}

impl<T: Copy + Add<Output = T>, O: Operand<Self>> Add<O> for Vector<T> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: O) -> Self {
        let other = other.across(self);
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<T: Copy + Sub<Output = T>, O: Operand<Self>> Sub<O> for Vector<T> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: O) -> Self {
        let other = other.across(self);
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<T: Copy + Mul<Output = T>, O: Operand<T>> Mul<O> for Vector<T> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: O) -> Self {
        let factor = factor.across(self.x);
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}
