//! Choosing lanes at run time.

use core::fmt;
use core::str::FromStr;

use super::{Lanes, SCALAR};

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
    #[cfg(target_arch = "riscv64")]
    Zbb(super::Scalar<true>),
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
    /// A power of two that its code for a single lane should fit in, if that is worth keeping within one page.
    const CODE_BYTES: usize = 0;
    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}

impl Backend {
    /// One integer lane. Every processor has it.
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
            target_arch = "riscv64" => { [super::Scalar::if_enabled().map(Level::Zbb)] }
            _ => { [None] }
        };
        core::iter::once(Level::Scalar).chain(vectors.into_iter().flatten()).map(Self)
    }

    /// Makes the back end `zbb` available: one lane, with RISC-V's bit manipulation. Only firmware can tell whether a
    /// processor has that.
    ///
    /// # Safety
    /// Every core that will draw has the extensions Zba and Zbb.
    #[cfg(target_arch = "riscv64")]
    #[allow(unsafe_code, reason = "the caller vouches for the processor")]
    pub unsafe fn enable_zbb() {
        // SAFETY: the caller's promise is passed on.
        unsafe { super::Scalar::enable() }
    }

    /// The best back end with one lane: the fastest under an emulator, which takes longer over a vector than its lanes.
    pub fn single_lane() -> Self {
        core::cfg_select! {
            target_arch = "riscv64" => { Self::widest() }
            _ => { Self::SCALAR }
        }
    }

    /// The back end with the most lanes: the fastest on real hardware.
    pub fn widest() -> Self {
        Self::available().last().unwrap_or(Self::SCALAR)
    }

    /// `scalar`, `zbb`, `avx2`, `avx512` or `neon`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Scalar => "scalar",
            #[cfg(target_arch = "riscv64")]
            Level::Zbb(_) => "zbb",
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
        self.choose(Call(kernel))
    }

    /// Runs a kernel in line, without the back end's instructions. It should do no more than pick one to call.
    #[inline(always)]
    pub(crate) fn choose<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            Level::Scalar => kernel.run(SCALAR),
            #[cfg(target_arch = "riscv64")]
            Level::Zbb(lanes) => kernel.run(lanes),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Level::Avx2(token) => kernel.run(super::vector::Vector(token)),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Level::Avx512(token) => kernel.run(super::vector::Vector(token)),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Level::Neon(token) => kernel.run(super::vector::Vector(token)),
        }
    }
}

struct Call<K>(K);

impl<K: Kernel> Kernel for Call<K> {
    type Output = K::Output;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> K::Output {
        lanes.call(self.0)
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
