//! Files of each format, written as exporters write them and read through `load`.

mod damage;
mod gltf;
mod obj;
mod ply;
mod stl;
mod support;
mod vox;
