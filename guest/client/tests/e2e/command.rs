//! `smalti render` and `smalti bench`.

use crate::support::{smalti, succeed};

#[test]
fn completions_know_the_subcommands() {
    assert!(succeed(&mut smalti("completions bash")).contains("completions"));
}
