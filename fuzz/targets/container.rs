//! Any bytes as a SequenceFile. The batch reader and the slice reader must agree on the records.
#![no_main]

use seqfile_core::seq::SliceReader;
use seqfile_core::storage::Input;
use seqfile_core::{Reader, Split, stream};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    stream::set_threads(1);
    let options = Reader::builder().max_record_size(1 << 20);
    let input = || Input::from_bytes("fuzz", bytes.to_vec());

    if let (Ok(mut batches), Ok(mut slices)) =
        (options.read_from(input()), SliceReader::with_options(bytes, &options))
    {
        while let (Ok(Some(left)), Ok(Some(right))) = (batches.read(), slices.read()) {
            assert_eq!((left.key(), left.value()), (right.key(), right.value()));
        }
    }
    if let Ok(source) = options.split(Split::new(bytes.len() as u64 / 2, 200)).source(input()) {
        stream::count(source, stream::Need::Keys).ok();
    }
});
