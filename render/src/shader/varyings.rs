//! The types that can pass from the vertex stage to the fragment stage.

use super::{Fixed, Lanes, Vector};
use crate::pipeline::{Attribute, AttributeSource, Spot};

/// The most numbers that a shader's varyings can hold: eight groups of four, and as many again.
pub const MAX_VARYINGS: usize = 64;

/// [`Fixed`], [`Vector`] of it, `()`, and arrays and tuples of varyings.
pub trait Varyings<L: Lanes>: Copy {
    /// How many numbers it holds.
    const COUNT: usize;

    #[doc(hidden)]
    type Attributes: Copy;

    /// Writes each number `stride` words after the one before.
    #[doc(hidden)]
    fn store(self, out: &mut [u32], at: usize, stride: usize);

    #[doc(hidden)]
    fn set_up(triangle: &(impl AttributeSource + ?Sized), first: usize) -> Self::Attributes;

    #[doc(hidden)]
    fn evaluate(attributes: &Self::Attributes, spot: &Spot<L>) -> Self;
}

impl<L: Lanes> Varyings<L> for Fixed<L> {
    const COUNT: usize = 1;
    type Attributes = Attribute;

    #[inline(always)]
    fn store(self, out: &mut [u32], at: usize, _: usize) {
        self.0.store(&mut out[at..]);
    }

    #[inline(always)]
    fn set_up(triangle: &(impl AttributeSource + ?Sized), first: usize) -> Attribute {
        triangle.varying(first)
    }

    #[inline(always)]
    fn evaluate(attribute: &Attribute, spot: &Spot<L>) -> Self {
        Self(attribute.at(spot))
    }
}

impl<L: Lanes, T: Varyings<L>, const N: usize> Varyings<L> for [T; N] {
    const COUNT: usize = N * T::COUNT;
    type Attributes = [T::Attributes; N];

    #[inline(always)]
    fn store(self, out: &mut [u32], at: usize, stride: usize) {
        for (index, part) in self.iter().enumerate() {
            part.store(out, at + index * T::COUNT * stride, stride);
        }
    }

    // Plain loops, because the closure of `array::map` would not be inlined.
    #[inline(always)]
    fn set_up(triangle: &(impl AttributeSource + ?Sized), first: usize) -> Self::Attributes {
        const { assert!(N > 0, "use `()` for no varyings") };
        let mut attributes = [T::set_up(triangle, first); N];
        for (index, attribute) in attributes.iter_mut().enumerate().skip(1) {
            *attribute = T::set_up(triangle, first + index * T::COUNT);
        }
        attributes
    }

    #[inline(always)]
    fn evaluate(attributes: &Self::Attributes, spot: &Spot<L>) -> Self {
        let mut parts = [T::evaluate(&attributes[0], spot); N];
        for index in 1..N {
            parts[index] = T::evaluate(&attributes[index], spot);
        }
        parts
    }
}

impl<L: Lanes> Varyings<L> for Vector<Fixed<L>> {
    const COUNT: usize = 3;
    type Attributes = [Attribute; 3];

    #[inline(always)]
    fn store(self, out: &mut [u32], at: usize, stride: usize) {
        [self.x, self.y, self.z].store(out, at, stride);
    }

    #[inline(always)]
    fn set_up(triangle: &(impl AttributeSource + ?Sized), first: usize) -> Self::Attributes {
        <[Fixed<L>; 3]>::set_up(triangle, first)
    }

    #[inline(always)]
    fn evaluate(attributes: &Self::Attributes, spot: &Spot<L>) -> Self {
        let [x, y, z] = Varyings::evaluate(attributes, spot);
        Self { x, y, z }
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt after [$($before:ident)*]),*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<L: Lanes, $($part: Varyings<L>),*> Varyings<L> for ($($part,)*) {
            const COUNT: usize = 0 $(+ $part::COUNT)*;
            type Attributes = ($($part::Attributes,)*);

            #[inline(always)]
            fn store(self, out: &mut [u32], at: usize, stride: usize) {
                $(self.$index.store(out, at $(+ $before::COUNT * stride)*, stride);)*
            }

            #[inline(always)]
            fn set_up(triangle: &(impl AttributeSource + ?Sized), first: usize) -> Self::Attributes {
                ($($part::set_up(triangle, first $(+ $before::COUNT)*),)*)
            }

            #[inline(always)]
            fn evaluate(attributes: &Self::Attributes, spot: &Spot<L>) -> Self {
                ($($part::evaluate(&attributes.$index, spot),)*)
            }
        }
    };
}
tuple!();
tuple!(A 0 after [], B 1 after [A]);
tuple!(A 0 after [], B 1 after [A], C 2 after [A B]);
tuple!(A 0 after [], B 1 after [A], C 2 after [A B], D 3 after [A B C]);
