//! Any text as a join expression, and as a Java regex.
#![no_main]

use seqfile_filters::Filter;
use seqfile_join::Expression;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.strip_prefix('/') {
        Some(pattern) => drop(Filter::new().regex(pattern)),
        None => drop(text.parse::<Expression>()),
    }
});
