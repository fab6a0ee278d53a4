use seqfile_classes::calendar::Clock;
use seqfile_core::loss::Losses;
use seqfile_core::storage::Input;
use seqfile_core::stream::{self, Need};
use seqfile_core::{ErrorKind, Result, Split};
use seqfile_table::scan::Scan;

use super::*;

const PLAIN: &[u8] = include_bytes!("../../../testdata/orc/plain.orc");
const STRIPES: &[u8] = include_bytes!("../../../testdata/orc/stripes.orc");
const OLD_ZLIB: &[u8] = include_bytes!("../../../testdata/orc/old-zlib.orc");
const EVENTS: &[u8] = include_bytes!("../../../testdata/orc/acid/delta_0000001_0000001_0000/bucket_00000");
const LIMIT: usize = 1 << 20;

fn input(bytes: &[u8]) -> Input {
    Input::from_bytes("test.orc", bytes.to_vec())
}

fn reader() -> OrcReader {
    OrcReader { split: None, scan: Scan::default(), clock: Clock::Unknown, losses: Losses::ignored().clone() }
}

fn count(reader: &OrcReader, bytes: &[u8], limit: usize) -> Result<u64> {
    stream::count(
        reader.source(OrcFile::open(input(bytes), limit, LIMIT)?)?.encode(Need::Records),
        Need::Records,
    )
}

fn count_live(bytes: &[u8], covered: Option<i64>, committed: i64) -> Result<u64> {
    let open = || OrcFile::open(input(bytes), LIMIT, LIMIT);
    let mut live = LiveRows::new(RowId::default(), covered, move |write| write <= committed);
    live.add_changes(open()?, 0)?;
    stream::count(reader().live_source(open()?, live)?.encode(Need::Records), Need::Records)
}

#[test]
fn text_that_starts_with_the_magic_is_not_orc() {
    assert!(is_start(&mut input(PLAIN)).unwrap());
    let mut text = input(b"ORCHID,12\nORCA,3\n");
    assert_eq!((is_start(&mut text).unwrap(), text.position()), (false, 0));

    // Strings that are stored as they are can fill the start of a true file.
    let wordy = [&b"ORC"[..], &[b'a'; 600], PLAIN].concat();
    assert!(is_start(&mut input(&wordy)).unwrap());
}

#[test]
fn splits_that_tile_a_file_yield_each_row_once() {
    for size in [1, 100, 700] {
        let splits = Split::plan(STRIPES.len() as u64, size);
        let rows =
            splits.map(|split| count(&OrcReader { split: Some(split), ..reader() }, STRIPES, LIMIT).unwrap());
        assert_eq!(rows.sum::<u64>(), 40);
    }
}

#[test]
fn an_event_counts_only_if_it_is_committed_and_not_covered() {
    let counts = [(None, 1), (None, 0), (Some(1), 1)]
        .map(|(covered, last)| count_live(EVENTS, covered, last).unwrap());
    assert_eq!(counts, [1, 0, 0]);
}

#[test]
fn limits_are_refused_by_name() {
    let error = count(&reader(), PLAIN, 100).unwrap_err();
    assert_eq!((error.kind(), error.ways_out()[0].option()), (ErrorKind::Limit, "max_record_size"));
    let error = OrcFile::open(input(PLAIN), LIMIT, 10).unwrap_err();
    assert_eq!((error.kind(), error.ways_out()[0].option()), (ErrorKind::Limit, "max_header_size"));
}

#[test]
fn a_file_that_is_cut_anywhere_loses_no_rows_in_silence() {
    for file in [PLAIN, OLD_ZLIB] {
        for length in 0..file.len() {
            // What is left of a postscript can be a whole one of Hive 0.11, which had no magic.
            let rows = count(&reader(), &file[..length], LIMIT);
            assert!(rows.is_err() || file.len() - length < 20 && rows.unwrap() == 40, "cut at {length}");
        }
    }
}

#[test]
fn changed_bytes_never_panic() {
    let mut random = fastrand::Rng::with_seed(33);
    for file in [PLAIN, OLD_ZLIB, EVENTS] {
        for _ in 0..500 {
            let mut bytes = file.to_vec();
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..file.len())] = [random.u8(..), random.u8(..20), 0xff][random.usize(..3)];
            }
            count(&reader(), &bytes, LIMIT).ok();
            count_live(&bytes, None, 1).ok();
        }
    }
}
