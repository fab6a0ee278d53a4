//! Records as Rust's own types: where their errors are, iterating, and writers that are not finished.

use std::path::Path;
use std::sync::Mutex;

use seqfile_core::seq::{Layout, MapFileWriter, SliceReader};
use seqfile_core::{ErrorKind, Reader, Result, Schema, Writer, stream};

use crate::support::{builder, input, numbered, testdata, write};

#[test]
fn an_error_from_a_record_names_its_file_number_and_offset() {
    let path = testdata("words.seq");
    let mut reader = Reader::open(&path).unwrap();
    reader.read().unwrap();
    let offset = reader.position();

    let error = reader.read().unwrap().unwrap().get::<&str, i64>().unwrap_err();
    assert_eq!((error.path(), error.record(), error.offset()), (path.to_str(), Some(2), Some(offset)));
    assert!(error.message().starts_with("the value's class is org.apache.hadoop.io.IntWritable"), "{error}");
}

#[test]
fn a_record_that_cannot_be_decoded_is_placed_by_both_readers() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("short.seq");
    let options = builder(Layout::None, "snappy").sync_interval(1 << 20);
    let mut writer = options.create(&path).unwrap();
    writer.write_raw(&[0; 4], &[0; 4]).unwrap();
    let offset = writer.position().unwrap();
    writer.write_raw(&[0; 4], &[0, 0, 0, 9]).unwrap();
    writer.finish().unwrap();

    let mut reader = Reader::open(&path).unwrap();
    reader.read().unwrap().unwrap().decode().unwrap();
    let error = reader.read().unwrap().unwrap().decode().unwrap_err();
    assert_eq!((error.path(), error.record(), error.offset()), (path.to_str(), Some(2), Some(offset)));

    let bytes = std::fs::read(&path).unwrap();
    let mut reader = SliceReader::new(&bytes).unwrap();
    reader.read().unwrap();
    assert_eq!(reader.read().unwrap().unwrap().decode().unwrap_err().offset(), Some(offset));
}

#[test]
fn pairs_end_at_damage_after_the_whole_records() {
    let pairs = numbered(50);
    let (bytes, ends) = write(&builder(Layout::None, "snappy"), &pairs);
    let read = |bytes| Reader::builder().read_from(input(bytes)).unwrap().into_pairs::<Vec<u8>, Vec<u8>>();
    assert_eq!(read(&bytes).collect::<Result<Vec<_>>>().unwrap(), pairs);

    let mut items: Vec<_> = read(&bytes[..ends[30] as usize - 1]).take(100).collect();
    assert_eq!(items.pop().unwrap().unwrap_err().kind(), ErrorKind::Truncated);
    assert_eq!(items.into_iter().collect::<Result<Vec<_>>>().unwrap(), pairs[..30]);
}

#[test]
fn a_typed_writer_takes_short_borrows_and_owned_twins() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("typed.seq");
    let mut writer = Writer::create::<&str, i64>(&path).unwrap();
    for number in 0..2_i64 {
        let word = number.to_string();
        writer.write(&word.as_str(), &number).unwrap();
    }
    writer.write(&String::from("2"), &2_i64).unwrap();
    writer.finish().unwrap();

    let pairs: Result<Vec<(String, i64)>> = Reader::open(&path).unwrap().into_pairs().collect();
    assert_eq!(pairs.unwrap(), [("0".into(), 0), ("1".into(), 1), ("2".into(), 2)]);
}

struct Log(Mutex<Vec<String>>);

impl log::Log for Log {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

/// What is logged about the path that `work` is given.
fn warnings_of(work: impl FnOnce(&Path)) -> Vec<String> {
    static LOG: Log = Log(Mutex::new(Vec::new()));
    if log::set_logger(&LOG).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    let folder = tempfile::tempdir().unwrap();
    work(&folder.path().join("out"));

    let folder = folder.path().to_str().unwrap();
    LOG.0.lock().unwrap().iter().filter_map(|line| Some(line.strip_prefix(folder)?.to_owned())).collect()
}

#[test]
fn only_a_writer_that_was_forgotten_warns() {
    let started = |path: &Path| {
        let mut writer = Writer::from(Writer::create::<&str, i32>(path).unwrap());
        writer.write(&"apple", &1).unwrap();
        writer
    };
    let started_map = |path: &Path| {
        let mut writer = MapFileWriter::create(&Writer::builder(Schema::of::<i8, ()>()), path).unwrap();
        writer.write_raw(&[5], &[]).unwrap();
        writer
    };
    let warning = ["/out: the writer was dropped without `finish`, so its records are lost"];
    assert_eq!(warnings_of(|path| drop(started(path))), warning);
    assert_eq!(warnings_of(|path| drop(started_map(path))), warning);

    let quiet = [
        warnings_of(|path| started(path).finish().unwrap()),
        warnings_of(|path| started(path).abandon()),
        warnings_of(|path| assert!(started(path).write(&1, &1).is_err())),
        warnings_of(|path| started_map(path).finish().unwrap()),
        warnings_of(|path| started_map(path).abandon()),
        warnings_of(|path| assert!(started_map(path).write_raw(&[4], &[]).is_err())),
    ];
    assert_eq!(quiet.concat(), [""; 0]);
}

#[test]
fn a_sink_is_dropped_without_a_warning() {
    let options = builder(Layout::Block, "snappy");
    let (bytes, _) = write(&options, &numbered(9));
    let fill = |sink: &mut dyn stream::Sink| {
        assert_eq!(stream::copy(Reader::builder().source(input(&bytes)).unwrap(), sink).unwrap(), 9);
    };
    let warnings = warnings_of(|path| {
        fill(&mut options.create(path).unwrap());
        fill(&mut MapFileWriter::create(&options, path).unwrap());
    });
    assert_eq!(warnings, [""; 0]);
}
