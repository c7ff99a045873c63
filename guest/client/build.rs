//! Builds one kernel for each instruction set with a nested cargo, and leaves it as a flat file in `OUT_DIR`.
//!
//! `SMALTI_GUESTS` (`riscv64`, `x86_64` or `none`; both by default) saves the time of those that are not needed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, ensure};
use elf::ElfBytes;
use elf::endian::LittleEndian;
use smalti_boards::Arch;

const FLAGS: &str = "guest/kernel/flags.toml";

fn main() -> anyhow::Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out. The kernels are the same for every profile, so all share one folder.
    let target_dir = out.ancestors().nth(4).context("OUT_DIR is not in a target folder")?.join("guest");

    println!("cargo::rerun-if-env-changed=SMALTI_GUESTS");
    let wanted = env::var("SMALTI_GUESTS").ok();
    let is_wanted = |arch: &Arch| wanted.as_ref().is_none_or(|list| list.split(',').any(|name| name == arch.name()));
    let arches: Vec<Arch> = Arch::ALL.into_iter().filter(is_wanted).collect();
    if !arches.is_empty() {
        build(&root, &target_dir, &arches)?;
    }

    for arch in Arch::ALL {
        let mut flat = Vec::new();
        if arches.contains(&arch) {
            let kernel = target_dir.join(arch.target()).join("guest/smalti-kernel");
            flat = flatten(&fs::read(&kernel)?, arch)?;
            watch_sources(&kernel.with_extension("d"))?;
        }
        fs::write(out.join(arch.name()), flat)?;
    }
    for file in ["Cargo.toml", "Cargo.lock", "guest/kernel/Cargo.toml", FLAGS] {
        println!("cargo::rerun-if-changed={}", root.join(file).display());
    }
    Ok(())
}

fn build(root: &Path, target_dir: &Path, arches: &[Arch]) -> anyhow::Result<()> {
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(root).args(["build", "--package=smalti-kernel", "--features=bare-metal", "--profile=guest"]);
    cargo.args(["--config", FLAGS, "--target-dir"]).arg(target_dir);
    cargo.args(arches.iter().map(|arch| format!("--target={}", arch.target())));
    // Only the host's standard library is installed, and building `core` needs this. No unstable language is used.
    cargo.env("RUSTC_BOOTSTRAP", "1");
    // The host's flags and its clippy are not for the kernels.
    for name in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS"] {
        cargo.env_remove(name);
    }
    let status = cargo.stdout(std::io::stderr()).status().context("cannot run cargo")?;
    ensure!(status.success(), "the kernels did not build (they need Rust's `rust-src`, which ci/setup installs)");
    Ok(())
}

/// The kernel as it lies in memory, up to its last initialised byte.
fn flatten(file: &[u8], arch: Arch) -> anyhow::Result<Vec<u8>> {
    let elf = ElfBytes::<LittleEndian>::minimal_parse(file)?;
    let segments = elf.segments().context("the kernel has no segments")?;
    let mut flat = Vec::new();
    for segment in segments.iter().filter(|segment| segment.p_type == elf::abi::PT_LOAD && segment.p_filesz > 0) {
        // The linker may give the ELF headers a segment below the kernel.
        if let Some(offset) = segment.p_vaddr.checked_sub(arch.link_address()) {
            flat.resize(offset as usize, 0);
            flat.extend(elf.segment_data(&segment)?);
        }
    }
    Ok(flat)
}

/// Asks to be run again when any file changes that cargo lists as a source of the kernel.
fn watch_sources(dep_info: &Path) -> anyhow::Result<()> {
    let rule = fs::read_to_string(dep_info)?.replace("\\ ", "\0");
    for source in rule.split_whitespace().skip(1) {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
    Ok(())
}
