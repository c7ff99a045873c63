//! Any requests, whole, damaged or cut off: each whole one gets one reply, and nothing leaks.
#![no_main]

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use smalti_fuzz::{MEMORY_BYTES, Script, Word};
use smalti_protocol::request::*;
use smalti_protocol::{Header, Message};
use smalti_render::Backend;

/// The words in the struct of each kind of request.
const FIXED_WORDS: [usize; 18] = [0, 1, 5, 8, 18, 1, 0, 2, 6, 20, 3, 14, 2, 1, 0, 0, 0, 1];

#[derive(Arbitrary, Debug)]
enum Step {
    /// A request whose words are cut or repeated to the length that they call for.
    Fitted {
        kind: u8,
        is_checked: bool,
        words: Vec<Word>,
    },
    Whole {
        kind: u8,
        flags: u8,
        body: Vec<u8>,
    },
    HeaderOnly {
        kind: u8,
        flags: u8,
        length: u64,
    },
    Noise(Vec<u8>),
}

fn fit(kind: u16, words: &[Word]) -> Vec<u32> {
    let mut source = words.iter().map(|word| word.bits()).cycle().chain(std::iter::repeat(0));
    let mut body = Vec::from_iter(source.by_ref().take(FIXED_WORDS[usize::from(kind)]));
    let field = |index: usize| u64::from(body[index]);
    let bulk = match kind {
        UploadMesh::KIND => field(2) * (3 + 3 * (field(4) & 1) + (field(4) & 2) + (field(4) >> 2 & 1)) + field(3),
        UploadTexture::KIND => field(1) * field(2),
        UploadScene::KIND | UploadDeflatedScene::KIND => words.len() as u64,
        _ => 0,
    };
    body.extend(source.take(bulk.min(1 << 14) as usize));
    body
}

fuzz_target!(|steps: Vec<Step>| {
    let (mut script, mut is_well_framed) = (Script::default(), true);
    script.ask(SetPicture { width: 24, height: 16, ..Default::default() }, &[]);
    for step in &steps {
        let (kind, flags, mut body) = match step {
            Step::Fitted { kind, is_checked, words } => {
                let kind = u16::from(kind % 18);
                (kind, u16::from(*is_checked), bytemuck::cast_slice(&fit(kind, words)).to_vec())
            }
            Step::Whole { kind, flags, body } => (u16::from(*kind), u16::from(*flags), body.clone()),
            Step::HeaderOnly { kind, flags, length } => {
                script.0.extend(bytemuck::bytes_of(&Header::new((*kind).into(), (*flags).into(), 0, *length)));
                is_well_framed = false;
                continue;
            }
            Step::Noise(bytes) => {
                script.0.extend(bytes);
                is_well_framed = false;
                continue;
            }
        };
        // Many frames are allowed, and only slow.
        if let (Draw::KIND, [low, middle, ..]) = (kind, &mut body[..]) {
            (*low, *middle) = (*low % 3, 0);
            body.iter_mut().skip(2).take(1).for_each(|high| *high &= !1);
        }
        script.raw(kind, flags, &[&body]);
    }
    let replies = script.play(Backend::SCALAR, MEMORY_BYTES);
    assert!(!is_well_framed || replies.len() == 1 + steps.len());
});
