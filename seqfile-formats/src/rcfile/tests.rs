use seqfile_core::class::DataOutput;
use seqfile_core::model::Value;
use seqfile_core::stream::{Need, Pipeline};

use super::*;
use crate::spec::{Spec, SpecOptions};

const PLAIN: &[u8] = include_bytes!("../../../testdata/hive/plain.rc");
const OLD_ZLIB: &[u8] = include_bytes!("../../../testdata/hive/old-zlib.rc");

fn reader(spec: &str) -> RcReader {
    let spec = Spec::parse(spec, &SpecOptions::default()).unwrap();
    RcReader {
        losses: Default::default(),
        row_class: Some(spec.apply(&Class::named("BytesWritable")).unwrap()),
        split: None,
        scan: Scan::default(),
        registry: crate::registry(),
        max_group_size: 1 << 20,
        max_header_size: 1 << 20,
    }
}

fn text_reader() -> RcReader {
    reader("hive(a int, b string, c string)")
}

/// The rows as JSON, and the error that ended them.
fn read(reader: &RcReader, input: Input) -> (Vec<String>, Option<Error>) {
    let mut rows = Vec::new();
    let outcome = reader.source(input).and_then(|source| {
        let mut batches = Pipeline::new(source.encode(Need::Records));
        while let Some(batch) = batches.next_batch()? {
            for record in batch.iter() {
                let mut json = Vec::new();
                Value::write_json(&record.decode()?.1, &mut json);
                rows.push(String::from_utf8(json).unwrap());
            }
        }
        Ok(())
    });
    (rows, outcome.err())
}

fn file(bytes: &[u8]) -> Input {
    Input::from_bytes("t.rc", bytes.to_vec())
}

fn rows(reader: &RcReader, input: Input) -> Vec<String> {
    let (rows, error) = read(reader, input);
    assert!(error.is_none(), "{error:?}");
    rows
}

fn hives_rows() -> Vec<String> {
    (0..1000).map(|row| format!(r#"{{"a":{row},"b":"{}","c":""}}"#, "x".repeat(row / 7 % 5))).collect()
}

/// An uncompressed file of one row group. A column is its bytes and its list of lengths.
fn handmade(row_count: i32, columns: &[(&[u8], &[i32])]) -> Vec<u8> {
    let mut bytes = b"RCF\x01\0\0\0\0\x01".to_vec();
    bytes.put_text(b"hive.io.rcfile.column.number");
    bytes.put_text(columns.len().to_string().as_bytes());
    bytes.extend([7; 16]);

    let mut key = Vec::new();
    let mut cells = Vec::new();
    key.put_vlong(row_count.into());
    for (column, lengths) in columns {
        let mut list = Vec::new();
        lengths.iter().for_each(|&length| list.put_vlong(length.into()));
        (0..2).for_each(|_| key.put_vlong(column.len() as i64));
        key.put_text(&list);
        cells.extend_from_slice(column);
    }
    let sizes = [key.len() + cells.len(), key.len(), key.len()].map(|size| (size as u32).to_be_bytes());
    [bytes, sizes.concat(), key, cells].concat()
}

#[test]
fn hives_files_read_from_a_file_and_from_a_pipe() {
    for bytes in [PLAIN, OLD_ZLIB] {
        assert!(is_start(&mut file(bytes)).unwrap());
        assert_eq!(rows(&text_reader(), file(bytes)), hives_rows());
        assert_eq!(rows(&text_reader(), Input::from_reader("-", bytes)), hives_rows());
    }
    assert!(!is_start(&mut file(include_bytes!("../../../testdata/words.seq"))).unwrap());
}

#[test]
fn any_splits_give_each_row_once() {
    let mut random = fastrand::Rng::with_seed(19);
    let mut most_pieces = 0;
    let header_end = |bytes| {
        let mut input = file(bytes);
        Header::read(&mut input, 1000).map(|_| input.position()).unwrap()
    };
    for bytes in [PLAIN, OLD_ZLIB].repeat(15) {
        // The cuts that matter lie at the header's end and around the markers.
        let markers = memchr::memmem::find_iter(bytes, &[0xff; 4]).map(|at| at as u64);
        let near = markers.chain([header_end(bytes)]).map(|at| at + random.u64(..4) - 1);
        let mut cuts: Vec<_> = near.chain([0, bytes.len() as u64]).collect();
        cuts.push(random.u64(..bytes.len() as u64));
        cuts.sort_unstable();
        let pieces = cuts.windows(2).map(|ends| {
            let split = Some(Split::new(ends[0], ends[1] - ends[0]));
            rows(&RcReader { split, ..text_reader() }, file(bytes))
        });
        let pieces: Vec<_> = pieces.filter(|rows| !rows.is_empty()).collect();
        assert!(pieces.concat() == hives_rows(), "{cuts:?}");
        most_pieces = most_pieces.max(pieces.len());
    }
    assert_eq!(most_pieces, 3);
}

#[test]
fn a_cut_file_gives_its_whole_groups_and_then_says_where() {
    let all = hives_rows();
    for length in (0..500).chain((500..OLD_ZLIB.len()).step_by(97)) {
        let (rows, error) = read(&text_reader(), file(&OLD_ZLIB[..length]));
        assert!(all.starts_with(&rows) && rows.len() % 50 == 0);
        match error {
            Some(error) => {
                assert!(error.kind() == ErrorKind::Truncated && error.offset().is_some(), "{error}")
            }
            // Nothing tells a cut between two groups from the file's end.
            None => assert!(read(&text_reader(), file(&OLD_ZLIB[..length + 1])).1.is_some()),
        }
    }
}

#[test]
fn no_changed_byte_changes_a_row_that_zlib_protects() {
    let mut random = fastrand::Rng::with_seed(19);
    let all = hives_rows();
    for _ in 0..300 {
        for original in [PLAIN, OLD_ZLIB] {
            let mut bytes = original.to_vec();
            let at = random.usize(..700);
            bytes[at] ^= random.u8(1..);
            let (rows, error) = read(&text_reader(), file(&bytes[..800]));
            assert!(error.is_some() && (original == PLAIN || all.starts_with(&rows)), "changed at {at}");
        }
    }
}

#[test]
fn a_column_that_is_not_wanted_is_not_decompressed() {
    let mut bytes = OLD_ZLIB.to_vec();
    *bytes.last_mut().unwrap() ^= 1;
    assert_eq!(read(&text_reader(), file(&bytes)).1.unwrap().kind(), ErrorKind::Corrupt);

    let scan = Scan { columns: Some(vec!["A".into()]), ..Scan::default() };
    let reader = RcReader { scan, ..text_reader() };
    assert_eq!(rows(&reader, file(&bytes))[999], r#"{"a":999,"b":null,"c":null}"#);
    assert_eq!(read(&reader, file(&bytes[..bytes.len() - 1])).1.unwrap().kind(), ErrorKind::Truncated);
}

#[test]
fn binary_cells_tell_null_from_empty_and_added_columns_are_null() {
    let bytes = handmade(3, &[(b"\xbfa", &[0, 1, -2]), (b"\xbf\xbf\xbf", &[1, -3])]);
    assert_eq!(
        rows(&reader("hive-binary(a string, b binary, c int)"), file(&bytes)),
        ["null", r#""""#, r#""a""#].map(|a| format!(r#"{{"a":{a},"b":"vw==","c":null}}"#))
    );
}

#[test]
fn lengths_that_do_not_fit_are_damage() {
    for lengths in [&[-2][..], &[1], &[1, 2], &[1, -3], &[i32::MAX, i32::MIN]] {
        let bytes = handmade(2, &[(b"12", &[1, 1]), (b"ab", lengths)]);
        assert_eq!(read(&text_reader(), file(&bytes)).1.unwrap().kind(), ErrorKind::Corrupt, "{lengths:?}");
    }
}

#[test]
fn the_limits_hold() {
    let endless = handmade(i32::MAX, &[(b"", &[0, -i32::MAX])]);
    let cases = [
        (RcReader { max_group_size: 100, ..text_reader() }, OLD_ZLIB),
        (RcReader { max_header_size: 40, ..text_reader() }, PLAIN),
        (text_reader(), &endless),
    ];
    for (reader, bytes) in cases {
        assert_eq!(read(&reader, file(bytes)).1.unwrap().kind(), ErrorKind::Limit);
    }
}

#[test]
fn a_small_file_of_many_empty_cells_comes_in_small_batches() {
    let bytes = handmade(60_000, &[(&b""[..], &[0, -60_000][..]); 5000]);
    let source = RcReader { row_class: None, ..text_reader() }.source(file(&bytes)).unwrap();
    let mut batches = Pipeline::new(source.encode(Need::Count));
    let mut count = 0;
    while let Some(batch) = batches.next_batch().unwrap() {
        assert!(batch.len() * 5000 < 2 * MAX_BATCH_CELLS);
        count += batch.len();
    }
    assert_eq!(count, 60_000);
}
