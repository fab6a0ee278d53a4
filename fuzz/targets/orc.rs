//! Any bytes as an ORC file: as rows, and as events that may update and delete one another.
#![no_main]

use seqfile_core::Result;
use seqfile_core::loss::Losses;
use seqfile_core::storage::Input;
use seqfile_core::stream::{self, Need};
use seqfile_formats::orc::{LiveRows, OrcFile, OrcReader, RowId};

fn read(bytes: &[u8], as_events: bool) -> Result<u64> {
    let open = || OrcFile::open(Input::from_bytes("fuzz", bytes.to_vec()), 1 << 20, 1 << 16);
    let reader = OrcReader {
        split: None,
        scan: Default::default(),
        clock: Default::default(),
        losses: Losses::ignored().clone(),
    };
    let file = open()?;
    // A file without columns takes no bytes for its rows.
    if file.row_count() > 1 << 20 {
        return Ok(0);
    }
    if !as_events {
        return stream::count(reader.source(file)?.encode(Need::Records), Need::Records);
    }
    let mut live = LiveRows::new(RowId::default(), None, |write| write != 3);
    live.add_changes(open()?, 0)?;
    stream::count(reader.live_source(file, live)?.encode(Need::Records), Need::Records)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    stream::set_threads(1);
    read(bytes, false).ok();
    read(bytes, true).ok();
});
