//! The seam between the pipeline and shaders: one dynamic call for a cluster or a batch of triangles, never a pixel.

use crate::lanes::{Kernel, Lanes, Scalar};
use crate::mesh::MAX_CLUSTER_VERTICES;
use crate::pipeline::{DrawTiny, Paint, PaintJob, ShadeSmall, SmallJob, TinyJob};
use crate::shader::{MAX_VARYINGS, Shader, Varyings, VertexInput};
use crate::{Backend, Standard, Texture};

/// How a draw looks: a [`Standard`] material, or any [`Shader`].
pub trait Material: Sync {
    /// The material, if it is a standard one. Other renderers can draw those.
    fn as_standard(&self) -> Option<&Standard<'_>> {
        None
    }

    #[doc(hidden)]
    fn needs(&self) -> Needs<'_>;

    #[doc(hidden)]
    fn run(&self, backend: Backend, job: Job<'_, '_>);
}

/// What the pipeline must provide for a shader.
#[derive(Clone, Copy)]
pub struct Needs<'a> {
    pub(crate) varyings: usize,
    pub(crate) texture: Option<&'a Texture<'a>>,
    pub(crate) fades_with_texel: bool,
    pub(crate) discards: bool,
    /// With sixteen fractional bits.
    pub(crate) tolerance: u16,
    pub(crate) reach: f32,
}

impl Needs<'_> {
    /// Words that the vertex stage writes for each vertex: texture coordinates first, if any.
    #[inline(always)]
    pub(crate) fn attributes(&self) -> usize {
        2 * usize::from(self.texture.is_some()) + self.varyings
    }
}

pub struct Job<'j, 'a>(pub(crate) Work<'j, 'a>);

pub(crate) enum Work<'j, 'a> {
    Positions(&'j VertexInput<'a>, &'j mut [[u32; MAX_CLUSTER_VERTICES]; 3]),
    /// The output holds one array for each attribute, each as long as the given stride.
    Vertices(&'j VertexInput<'a>, &'j mut [u32], usize),
    Tiny(&'j mut TinyJob<'a>),
    Small(&'j mut SmallJob<'a>),
    Paint(&'j mut PaintJob<'a>),
}

impl<S: Shader> Material for S {
    fn needs(&self) -> Needs<'_> {
        let varyings = <S::Varyings<Scalar> as Varyings<Scalar>>::COUNT;
        const { assert!(<S::Varyings<Scalar> as Varyings<Scalar>>::COUNT <= MAX_VARYINGS, "too many varyings") };
        Needs {
            varyings,
            texture: self.texture(),
            fades_with_texel: S::FADES_WITH_TEXEL,
            discards: S::DISCARDS,
            tolerance: (S::TOLERANCE * 65536.0) as u16,
            reach: self.reach(),
        }
    }

    #[inline]
    fn run(&self, backend: Backend, Job(work): Job<'_, '_>) {
        match work {
            // It is never asked, and saying so leaves the code out.
            Work::Positions(..) if self.reach() == 0.0 => {}
            Work::Positions(input, out) => backend.run(Displace { shader: self, input, out }),
            Work::Vertices(input, out, stride) => backend.run(Vertices { shader: self, input, out, stride }),
            Work::Tiny(job) => backend.choose(DrawTiny(self, job)),
            Work::Small(job) => backend.run(ShadeSmall(self, job)),
            Work::Paint(job) => backend.choose(Paint(self, job)),
        }
    }
}

struct Displace<'j, 'a, S> {
    shader: &'j S,
    input: &'j VertexInput<'a>,
    out: &'j mut [[u32; MAX_CLUSTER_VERTICES]; 3],
}

impl<S: Shader> Kernel for Displace<'_, '_, S> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        for first in self.input.groups::<L>() {
            let position = self.shader.position(&self.input.at(lanes, first));
            position.x.bits().store(&mut self.out[0][first..]);
            position.y.bits().store(&mut self.out[1][first..]);
            position.z.bits().store(&mut self.out[2][first..]);
        }
    }
}

struct Vertices<'j, 'a, S> {
    shader: &'j S,
    input: &'j VertexInput<'a>,
    out: &'j mut [u32],
    stride: usize,
}

impl<S: Shader> Kernel for Vertices<'_, '_, S> {
    type Output = ();
    const CODE_BYTES: usize = if <S::Varyings<Scalar> as Varyings<Scalar>>::COUNT <= 5 { 2048 } else { 0 };

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        shade_vertices(lanes, self.shader, *self.input, self.out, self.stride);
    }
}

#[inline(always)]
fn shade_vertices<L: Lanes, S: Shader>(
    lanes: L,
    shader: &S,
    input: VertexInput<'_>,
    mut out: &mut [u32],
    stride: usize,
) {
    if shader.texture().is_some() {
        let (us, vs);
        (us, out) = out.split_at_mut(stride);
        (vs, out) = out.split_at_mut(stride);
        for first in input.groups::<L>() {
            let [u, v] = shader.uv(&input.at(lanes, first));
            u.bits().store(&mut us[first..]);
            v.bits().store(&mut vs[first..]);
        }
    }
    for first in input.groups::<L>() {
        shader.vertex(&input.at(lanes, first)).store(out, first, stride);
    }
}
