//! Links the kernel as a position-independent executable, at the address that the board descriptions give.

use std::env;

use smalti_boards::Arch;

fn main() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../boards/kernel.ld");
    println!("cargo::rerun-if-changed={script}");
    if let Some(arch) = Arch::ALL.into_iter().find(|arch| env::var("TARGET").as_deref() == Ok(arch.target())) {
        let address = format!("--defsym=LINK_ADDRESS={:#x}", arch.link_address());
        let position_independent = ["-pie", "--no-dynamic-linker", "-znorelro", "--pack-dyn-relocs=relr"];
        for argument in position_independent.into_iter().chain(["--icf=all", &address, "-T", script]) {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}
