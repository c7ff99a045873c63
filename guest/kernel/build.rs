//! Links the kernel as a position-independent executable, at the address that the board descriptions give.

use std::env;

use smalti_boards::Arch;

fn main() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../boards/kernel.ld");
    println!("cargo::rerun-if-changed={script}");
    if let Some(arch) = Arch::ALL.into_iter().find(|arch| env::var("TARGET").as_deref() == Ok(arch.target())) {
        let address = format!("--defsym=LINK_ADDRESS={:#x}", arch.link_address());
        for argument in ["-pie", "--no-dynamic-linker", "-znorelro", "--icf=all", &address, "-T", script] {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}
