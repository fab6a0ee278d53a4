//! Any bytes as an Avro container file.
#![no_main]

use seqfile_core::storage::Input;
use seqfile_core::stream::{self, Need};
use seqfile_formats::avro::AvroReader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    stream::set_threads(1);
    let reader = AvroReader { max_block_size: 1 << 14, max_header_size: 1 << 14, ..AvroReader::default() };
    if let Ok(source) = reader.source(Input::from_bytes("fuzz", bytes.to_vec())) {
        stream::count(source.encode(Need::Records), Need::Records).ok();
    }
});
