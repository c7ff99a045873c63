//! Tests of the built command and the library, as users call them.

mod command;
mod support;
