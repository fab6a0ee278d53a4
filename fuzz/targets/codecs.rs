//! A byte that chooses the codec, and then any bytes: as a stream, and as data that must come back.
#![no_main]

use std::io::{Cursor, Read};
use std::sync::LazyLock;

use seqfile_core::Codec;

const LIMIT: usize = 1 << 20;

static CODECS: LazyLock<[Codec; 7]> = LazyLock::new(|| {
    ["default", "gzip", "snappy", "lz4", "lzo", "zstd", "bzip2"].map(|name| name.parse().unwrap())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [choice, bytes @ ..] = bytes else { return };
    let codec = &CODECS[usize::from(*choice) % CODECS.len()];

    // For zlib these are two separate decoders.
    let (whole, mut streamed) = (codec.decompress(bytes, LIMIT), Vec::new());
    let mut reader = codec.reader(Cursor::new(bytes.to_vec())).unwrap().take(LIMIT as u64);
    if let (Ok(whole), Ok(_)) = (whole, reader.read_to_end(&mut streamed)) {
        assert_eq!(whole, streamed);
    }

    let mut stored = Vec::new();
    codec.compress(bytes, &mut stored).unwrap();
    assert_eq!(codec.decompress(&stored, LIMIT).unwrap(), bytes);
});
