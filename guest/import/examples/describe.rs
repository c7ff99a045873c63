//! Prints what each model file on the command line holds, and how long it took to read.

use std::process::ExitCode;
use std::time::Instant;

fn main() -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for path in std::env::args_os().skip(1) {
        let start = Instant::now();
        match smalti_import::load(&path) {
            Ok(model) => {
                eprintln!("{}: read in {:.1?}", path.display(), start.elapsed());
                model.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
                let primitives = || model.meshes.iter().flat_map(|mesh| &mesh.primitives);
                println!(
                    "{} nodes, {} primitives, {} vertices, {} triangles, lines and points, {} images, {} animations",
                    model.nodes.len(),
                    primitives().count(),
                    primitives().map(|primitive| primitive.positions.len()).sum::<usize>(),
                    primitives().map(|primitive| primitive.indices.len() / primitive.topology.corners()).sum::<usize>(),
                    model.images.len(),
                    model.animations.len(),
                );
            }
            Err(error) => {
                eprintln!("error: {error}");
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}
