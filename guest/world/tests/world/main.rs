//! The world, through its public interface.

mod collision;
mod meshes;
mod pictures;
mod player;
mod support;
