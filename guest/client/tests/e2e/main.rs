//! Tests of the built command and the library, as users call them.

mod boards;
mod boot;
mod check;
mod command;
mod failures;
mod models;
mod pack;
mod service;
mod support;
mod view;
mod virgl;
mod wire;
