//! Links with our own script.

fn main() {
    println!("cargo::rustc-link-arg=-T{}/link.ld", env!("CARGO_MANIFEST_DIR"));
}
