//! Packs are written, opened, posed and turned into draws.

mod damage;
mod hierarchy;
mod posing;
mod support;
