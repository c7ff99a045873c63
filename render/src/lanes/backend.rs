//! Choosing lanes at run time.

use core::fmt;
use core::str::FromStr;

use super::{Lanes, Ops, Scalar};

/// A kind of [`Lanes`] that this processor can run. All kinds draw the same pixels.
///
/// ```
/// use smalti_render::Backend;
///
/// assert_eq!("scalar".parse(), Ok(Backend::SCALAR));
/// assert_eq!(Backend::available().last(), Some(Backend::widest()));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Backend(Level);

#[derive(Clone, Copy, Debug)]
enum Level {
    Scalar,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx2(fearless_simd::Avx2),
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx512(fearless_simd::Avx512),
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    Neon(fearless_simd::Neon),
}

/// Code that is generic over lanes. `run` must be `#[inline(always)]`, as must all that it calls with them:
/// only then is it compiled with the back end's instructions.
pub trait Kernel {
    type Output;
    /// Whether it is worth the padding to start it on a page of its own.
    const IS_HOT: bool = true;
    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}

impl Backend {
    /// One integer lane. Every processor has it, and under an emulator it is the fastest.
    pub const SCALAR: Self = Self(Level::Scalar);

    /// Every back end that can run here, narrowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let vectors = core::cfg_select! {
            all(target_arch = "x86_64", target_feature = "sse2") => {{
                let (avx2, avx512) = super::x86::detect();
                [avx2.map(Level::Avx2), avx512.map(Level::Avx512)]
            }}
            all(target_arch = "aarch64", target_feature = "neon") => {
                [fearless_simd::Level::baseline().as_neon().map(Level::Neon)]
            }
            _ => { [None] }
        };
        core::iter::once(Level::Scalar).chain(vectors.into_iter().flatten()).map(Self)
    }

    /// The back end with the most lanes: the fastest on real hardware.
    pub fn widest() -> Self {
        Self::available().last().unwrap_or(Self::SCALAR)
    }

    /// `scalar`, `avx2`, `avx512` or `neon`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Scalar => "scalar",
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Level::Avx2(_) => "avx2",
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Level::Avx512(_) => "avx512",
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Level::Neon(_) => "neon",
        }
    }

    #[inline(always)]
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            Level::Scalar => Scalar.call(kernel),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Level::Avx2(token) => super::vector::Vector(token).call(kernel),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Level::Avx512(token) => super::vector::Vector(token).call(kernel),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Level::Neon(token) => super::vector::Vector(token).call(kernel),
        }
    }
}

impl PartialEq for Backend {
    fn eq(&self, other: &Self) -> bool {
        core::mem::discriminant(&self.0) == core::mem::discriminant(&other.0)
    }
}

impl Eq for Backend {}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The name is not that of a back end which this processor can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this processor has no lanes back end of that name")]
pub struct UnknownBackend;

impl FromStr for Backend {
    type Err = UnknownBackend;

    fn from_str(name: &str) -> Result<Self, UnknownBackend> {
        Self::available().find(|backend| backend.name() == name).ok_or(UnknownBackend)
    }
}
