//! Any bytes as the tags of a Snappy block, which our decoder and the library must read alike.
#![no_main]

use std::sync::LazyLock;

use seqfile_core::Codec;
use snap::raw::Decoder;

const LIMIT: u32 = 1 << 17;

static SNAPPY: LazyLock<Codec> = LazyLock::new(|| "snappy".parse().unwrap());

/// A raw block that claims `size` plain bytes.
fn block(size: u32, tags: &[u8]) -> Vec<u8> {
    [&[size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8], tags].concat()
}

libfuzzer_sys::fuzz_target!(|tags: &[u8]| {
    // A guessed size is nearly always wrong, so take the true one from the library's complaint.
    let size = match Decoder::new().decompress_vec(&block(LIMIT, tags)) {
        Err(snap::Error::HeaderMismatch { got_len, .. }) => got_len as u32,
        _ => LIMIT,
    };
    let block = block(size, tags);
    let run = [&size.to_be_bytes()[..], &(block.len() as u32).to_be_bytes(), &block].concat();

    let expected = Decoder::new().decompress_vec(&block).ok().filter(|plain| !plain.is_empty());
    assert_eq!(SNAPPY.decompress(&run, LIMIT as usize).ok(), expected);
});
