//! Why the renderer refuses something.

/// Why a mesh, a texture or a frame was refused. Running short of room in mid-frame is not among the reasons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Memory that the caller lent is below the least that can work.
    #[error("{what} needs {needed} bytes and has {capacity}")]
    Full {
        /// Whose memory it is.
        what: &'static str,
        /// The least that would do, in bytes.
        needed: usize,
        /// What was lent, in bytes.
        capacity: usize,
    },
    /// A size or a count is outside the renderer's limits.
    #[error("{what} is {value}, but must be from 1 to {limit}")]
    OutOfRange {
        /// What was measured.
        what: &'static str,
        /// Its value.
        value: u64,
        /// The greatest value allowed.
        limit: u64,
    },
    /// An index names a vertex that the mesh lacks.
    #[error("index {index} is beyond the mesh's {vertices} vertices")]
    Index {
        /// The index.
        index: u32,
        /// How many vertices there are.
        vertices: usize,
    },
    /// The input contradicts itself; the text says how.
    #[error("{0}")]
    Invalid(&'static str),
}

impl Error {
    pub(crate) fn check_range(what: &'static str, value: u64, limit: u64) -> Result<(), Self> {
        if (1..=limit).contains(&value) { Ok(()) } else { Err(Self::OutOfRange { what, value, limit }) }
    }

    pub(crate) fn check_words(what: &'static str, needed: usize, lent: &[u32]) -> Result<(), Self> {
        if lent.len() >= needed {
            return Ok(());
        }
        Err(Self::Full { what, needed: needed.saturating_mul(4), capacity: size_of_val(lent) })
    }
}
