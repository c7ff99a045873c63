//! `smalti render` and `smalti bench`.

use std::fs::{self, File};
use std::io::BufReader;

use serde_json::Value;

use crate::support::{Folder, fail, smalti, succeed};

const QUICK: &str = "--machine host --size 96x64";

/// A triangle that slides for two seconds, and two cameras: the second looks away.
const ANIMATED: &str = r#"{"asset":{"version":"2.0"},"scenes":[{"nodes":[0,1,2]}],
"nodes":[{"mesh":0},{"camera":0,"name":"Front","translation":[0,0,4]},{"camera":0,"name":"Away","translation":[0,0,-4]}],
"cameras":[{"type":"perspective","perspective":{"yfov":1,"znear":0.1}}],
"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],
"animations":[{"name":"Slide","channels":[{"sampler":0,"target":{"node":0,"path":"translation"}}],"samplers":[{"input":1,"output":2}]}],
"accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3","min":[0,0,0],"max":[1,1,0]},
{"bufferView":0,"byteOffset":36,"componentType":5126,"count":2,"type":"SCALAR","min":[0],"max":[2]},
{"bufferView":0,"componentType":5126,"count":2,"type":"VEC3"}],
"bufferViews":[{"buffer":0,"byteLength":44}],
"buffers":[{"byteLength":44,"uri":"data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAAAAAAAAAAAEA="}]}"#;

/// The bytes of each frame of a PNG file.
fn frames(folder: &Folder, name: &str) -> Vec<Vec<u8>> {
    let mut png = png::Decoder::new(BufReader::new(File::open(folder.path(name)).unwrap())).read_info().unwrap();
    let count = png.info().animation_control.map_or(1, |animation| animation.num_frames);
    let frame = |_| {
        let mut bytes = vec![0; png.output_buffer_size().unwrap()];
        png.next_frame(&mut bytes).map(|_| bytes).unwrap()
    };
    (0..count).map(frame).collect()
}

fn checksum(bytes: &[u8]) -> String {
    format!("{:08x}", crc32fast::hash(bytes))
}

fn covered(rgb: &[u8]) -> usize {
    rgb.chunks(3).filter(|pixel| pixel != &[24, 26, 32]).count()
}

#[test]
fn every_machine_saves_the_same_picture_and_reports_its_checksum() {
    let folder = Folder::new();
    let machines = ["host --cores 3", "riscv64", "x86_64 --accel tcg --lanes avx2", "microvm", "sifive-u"];
    let pictures = machines.map(|machine| {
        let report = folder.json(&format!("render model.obj -o out.png --size 131x77 --machine {machine}"));
        let picture = frames(&folder, "out.png").remove(0);
        assert_eq!((picture.len(), &report["checksum"]), (131 * 77 * 3, &checksum(&picture).into()), "{machine}");
        assert!(!machine.contains("avx2") || report["lanes"] == "avx2");
        picture
    });
    assert!(covered(&pictures[0]) > 500 && pictures.iter().all(|picture| *picture == pictures[0]));
}

#[test]
fn bench_times_and_traces_the_picture_that_render_saves() {
    let folder = Folder::new();
    let report = folder.json("bench model.obj --size 128x128 --frames 3 --trace jobs.json");
    assert_eq!(report["checksum"], folder.json("render model.obj --size 128x128 --machine host")["checksum"]);
    assert_eq!((&report["frames"], &report["display"]), (&3.into(), &"virtio-gpu".into()));
    for stage in ["frame_ms_median", "plan_ms", "geometry_ms", "tiles_ms", "present_ms"] {
        assert!(report[stage].as_f64().unwrap() > 0.0, "{stage}");
    }
    let trace: Value = serde_json::from_slice(&fs::read(folder.path("jobs.json")).unwrap()).unwrap();
    for (frame, stage) in (0..3).flat_map(|frame| ["plan", "geometry", "tile", "present"].map(|stage| (frame, stage))) {
        let is_wanted = |event: &Value| event["name"] == stage && event["args"]["frame"] == frame;
        assert!(trace["traceEvents"].as_array().unwrap().iter().any(is_wanted), "{stage} of frame {frame}");
    }
}

#[test]
fn built_in_scenes_draw_and_bench_follows_the_walk() {
    let folder = Folder::new();
    folder.json(&format!("render {QUICK}"));
    assert!(covered(&frames(&folder, "mosaic.png")[0]) > 1000);
    let walked = folder.json(&format!("bench --scene world --frames 16 {QUICK}"))["checksum"].take();
    assert_eq!(walked, folder.json(&format!("render --scene world --time 0.5 {QUICK}"))["checksum"]);
    assert_ne!(walked, folder.json(&format!("render --scene world {QUICK}"))["checksum"]);
}

#[test]
fn a_bad_file_does_not_stop_a_batch_and_no_picture_replaces_another() {
    let folder = Folder::new();
    for name in ["in/a/model.obj", "in/b/MODEL.OBJ", "in/._model.obj", "other/model.obj"] {
        folder.write(name, Folder::PYRAMID);
    }
    folder.write("in/a/broken.glb", "glTF, but not really");
    let errors = fail(&mut folder.smalti(&format!("render in model.obj other/model.obj -o out {QUICK}")));
    assert!(errors.contains("broken.glb: ") && errors.contains("1 of 5 inputs failed"), "{errors}");
    for name in ["out/a/model.obj.png", "out/b/MODEL.OBJ.png", "out/model.obj.png", "out/model.obj.2.png"] {
        assert!(covered(&frames(&folder, name)[0]) > 300, "{name}");
    }
}

#[test]
fn a_turntable_split_between_runs_has_the_frames_of_the_animated_one() {
    let folder = Folder::new();
    let whole = folder.json(&format!("render model.obj --turntable 5 -o spin.apng {QUICK}"));
    for range in ["3-9", "0-2"] {
        folder.json(&format!("render model.obj --turntable 5 --frames {range} -o spin.png {QUICK}"));
    }
    let numbered = Vec::from_iter((0..5).flat_map(|frame| frames(&folder, &format!("spin-{frame:04}.png"))));
    assert!(numbered == frames(&folder, "spin.apng") && numbered.windows(2).all(|pair| pair[0] != pair[1]));
    assert_eq!(whole["checksum"], checksum(&numbered.concat()));
}

#[test]
fn cameras_and_animations_are_chosen_by_name_or_number() {
    let folder = Folder::new();
    folder.write("slide.gltf", ANIMATED);
    let shot = |options: &str| {
        folder.json(&format!("render slide.gltf -o out.png {options} {QUICK}"));
        frames(&folder, "out.png").remove(0)
    };
    let front = shot("");
    assert!(covered(&front) > 50 && front == shot("--camera Front") && covered(&shot("--camera 1")) == 0);
    assert!(covered(&shot("--fov 30")) > 3 * covered(&front));
    assert!(covered(&shot("--yaw 0 --distance 3")) > 3 * covered(&shot("--yaw 0 --distance 6")));
    assert_eq!(covered(&shot("--yaw 180")), 0);
    assert!(covered(&shot("--yaw 0 --pitch -60")) > 50);

    folder.json(&format!("render slide.gltf -o slide.apng --animation Slide --time 0.. --fps 2 {QUICK}"));
    let sequence = frames(&folder, "slide.apng");
    assert!(sequence.len() == 4 && sequence[0] == front && sequence[3] != front && sequence[3] == shot("--time 1.5"));
    let error = fail(&mut folder.smalti(&format!("render slide.gltf --camera Side {QUICK}")));
    assert!(error.contains(r#"no camera "Side": the scene has 0 "Front", 1 "Away""#), "{error}");
}

#[test]
fn smooth_edges_on_a_transparent_background_keep_their_colour() {
    let folder = Folder::new();
    folder.json(&format!("render model.obj -o out.png --background transparent --samples 4 --shading unlit {QUICK}"));
    let picture = frames(&folder, "out.png").remove(0);
    let solid = picture.chunks(4).find(|pixel| pixel[3] == 255).unwrap();
    let edges = Vec::from_iter(picture.chunks(4).filter(|pixel| (1..255).contains(&pixel[3])));
    assert!(picture[3] == 0 && edges.len() > 20);
    assert!(edges.iter().all(|edge| edge[0].abs_diff(solid[0]) <= 4), "{solid:?} {edges:?}");
}

#[test]
fn expect_makes_a_render_a_test() {
    let folder = Folder::new();
    let report = folder.json(&format!("render model.obj -o out.png {QUICK}"));
    let expecting = format!("render model.obj --expect {} {QUICK}", report["checksum"].as_str().unwrap());
    succeed(&mut folder.smalti(&expecting));
    assert!(fail(folder.smalti(&expecting).args(["--background", "red"])).contains("was expected"));
    assert!(!folder.path("model.obj.png").exists());
}

#[test]
fn completions_know_the_subcommands() {
    assert!(succeed(&mut smalti("completions bash")).contains("--turntable"));
}
