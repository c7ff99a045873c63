//! `smalti pack`, and packs that were stored.

use std::fs;
use std::path::Path;

use smalti::protocol::request::{SetPicture, SetPose};
use smalti::{Content, Guest, Machine, MachineOptions, View};
use smalti_import::{Model, Node};

use crate::models::{content, sampler};
use crate::support::{Folder, fail, succeed};

#[test]
fn a_pack_of_format_version_1_still_draws_its_model() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/version-1.pack");
    // The file stands for the packs that users keep. Once a release has gone out, mend the reader and never the file.
    if std::env::var_os("SMALTI_RENEW_PACK").is_some() {
        fs::write(&stored, bytemuck::cast_slice(&smalti::pack::build(&sampler()).unwrap())).unwrap();
    }
    assert_eq!(fs::read(&stored).unwrap()[..8], *b"SMPK\x01\0\0\0");

    let mut guest = Guest::start(&MachineOptions { machine: Machine::Host, ..Default::default() }).unwrap();
    let picture = SetPicture { width: 160, height: 120, ..Default::default() };
    let [old, new] = [Content::read(&stored).unwrap(), content(&sampler())].map(|content| {
        guest.load(&content).unwrap();
        let poses = [SetPose::default(), SetPose { animation: 0, time: 0.6, step: 0.0 }];
        poses.map(|pose| guest.render(&View { picture, pose, ..Default::default() }).unwrap().checksum())
    });
    assert_eq!(old, new);
    assert_ne!(old[0], old[1]);
}

#[test]
fn a_pack_stands_in_for_its_model_and_damage_is_named() {
    let folder = Folder::new();
    succeed(&mut folder.smalti("pack model.obj -o model.pack"));
    let checksum =
        |file| folder.json(&format!("render {file} --machine host --size 64x48 -o out.png"))["checksum"].clone();
    assert_eq!(checksum("model.pack"), checksum("model.obj"));

    let mut bytes = fs::read(folder.path("model.pack")).unwrap();
    fs::write(folder.path("short.pack"), &bytes[..bytes.len() - 9]).unwrap();
    bytes[4] = 99;
    fs::write(folder.path("future.pack"), &bytes).unwrap();
    for (file, cause) in [("short.pack", "cut short"), ("future.pack", "format version 99")] {
        let message = fail(&mut folder.smalti(&format!("pack {file} -o model.pack")));
        assert!(message.contains(file) && message.contains(cause), "{message}");
    }
    assert_eq!(checksum("model.pack"), checksum("model.obj"));
}

#[test]
fn instances_share_their_mesh() {
    let once = sampler();
    let more = vec![Node { mesh: Some(3), ..Node::default() }; 1000];
    let often = Model { nodes: [once.nodes.clone(), more].concat(), ..once.clone() };
    let [once, often] = [once, often].map(|model| smalti::pack::build(&model).unwrap().len());
    assert_eq!(often - once, 1000 * size_of::<smalti::protocol::pack::Node>() / 4);
}
