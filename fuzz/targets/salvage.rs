//! Any bytes as a damaged SequenceFile. Salvage must come to an end, and report losses in order.
#![no_main]

use seqfile_core::seq::Salvage;
use seqfile_core::storage::Input;
use seqfile_core::{Reader, stream};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    stream::set_threads(1);
    let (size, mut reached) = (bytes.len() as u64, 0);
    let report = move |loss: seqfile_core::seq::Loss| {
        assert!(reached <= loss.range().start && loss.range().end <= size, "{loss:?}");
        reached = loss.range().end;
    };

    let builder = Salvage::builder().options(Reader::builder().max_record_size(1 << 20));
    if let Ok(salvage) = builder.read_from(Input::from_bytes("fuzz", bytes.to_vec()), report) {
        stream::count(salvage, stream::Need::Records).ok();
    }
});
