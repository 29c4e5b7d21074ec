//! The readers of logs and of draws. The first byte picks the options, and the rest is the file.
#![no_main]

#[path = "../../crates/microbayes-io/tests/log/invariants.rs"]
mod invariants;

use std::io::Cursor;

use microbayes_io::draws::Draws;
use microbayes_io::{Options, Source};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((&choice, text)) = input.split_first() {
        invariants::check(choice, text);
        let source = Source::new("draws", Cursor::new(text.to_vec()));
        let _ = Draws::read(vec![source], &Options::default());
    }
});
