//! The built-in model, through its public interface.

use smalti_mosaic::{WORDS, build};
use smalti_protocol::pack::Error;

#[test]
fn the_pack_does_not_depend_on_what_the_memory_held() {
    let (mut zeros, mut ones) = (vec![0; WORDS], vec![u32::MAX; WORDS]);
    assert!(build(&mut zeros).unwrap().words() == build(&mut ones).unwrap().words());
}

#[test]
fn the_stated_extent_holds_every_mesh() {
    let mut words = vec![0; WORDS];
    let pack = build(&mut words).unwrap();
    let extent = pack.extent().bounds().unwrap();
    for primitive in pack.tables().primitives {
        let bounds = pack.mesh(primitive.mesh).unwrap().bounds();
        assert!(bounds.min.cmpge(extent.min).all() && bounds.max.cmple(extent.max).all(), "{bounds:?}");
    }
}

#[test]
fn too_few_words_are_an_error() {
    assert!(matches!(build(&mut vec![0; WORDS / 4]), Err(Error::Full { .. })));
}
