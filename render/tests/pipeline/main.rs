//! The renderer through its public interface.

mod coverage;
mod examples;
mod inputs;
mod parallel;
mod properties;
mod reference;
mod scenes;
mod state;
mod support;
