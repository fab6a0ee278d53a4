//! Both formats through the crate's own API. No file of rows is needed for that.

use std::path::{Path, PathBuf};

use seqfile_core::model::{Field, Type, Value};
use seqfile_core::storage::{Access, Location};
use seqfile_table::TableField;
use seqfile_table::written::{Commit, WrittenFile};

use crate::{Change, FilePath, TableFolder, TableFormat};

const FORMATS: [TableFormat; 2] = [TableFormat::Iceberg, TableFormat::Delta];

/// A commit to the table in `folder`, which is partitioned by a column of the type `partition`.
fn begin(format: TableFormat, folder: &Path, partition: &Type, removed: &[String]) -> Box<dyn Commit> {
    let nested = Type::map(Type::String, Type::list(Type::Row([Field::new("n", Type::Int8)].into())));
    let wanted = [TableField::new("nested", &nested), TableField::new("1é", partition)];
    let partition_columns = vec!["1é".to_owned()];
    let target = format.open(TableFolder::new(folder.into(), Access::default()), None).unwrap();
    let columns = target.declare(&wanted, &partition_columns, true).unwrap();
    let removed = removed.iter().cloned().map(FilePath::Inside).collect();
    target.begin(Change { columns, partition_columns, removed, comment: None, mark: String::new() })
}

fn file(path: &str, value: Value<'static>) -> WrittenFile {
    WrittenFile { path: path.into(), rows: 1, size: 9, partition: vec![value], columns: Vec::new() }
}

fn paths(format: TableFormat, folder: &Path) -> Vec<FilePath> {
    let mut paths: Vec<_> =
        format.read(&folder.into()).unwrap().files.into_iter().map(|file| file.path).collect();
    paths.sort();
    paths
}

#[test]
fn a_partition_of_any_type_reads_back() {
    let values = [
        (Type::Bool, "true"),
        (Type::Int64, "-9223372036854775808"),
        (Type::Float32, "-0.1"),
        (Type::Float64, "1.0E300"),
        (Type::Decimal { precision: 38, scale: 2 }, "-999999999999999999999999999999999999.99"),
        (Type::Decimal { precision: 7, scale: 0 }, "9999999"),
        (Type::String, " a/b%20:é "),
        (Type::Date, "0001-01-01"),
        (Type::Timestamp, "1969-12-31T23:59:59.000001"),
        (Type::Instant, "2020-01-01T00:00:00Z"),
    ];
    for format in FORMATS {
        for (data_type, text) in &values {
            let folder = tempfile::tempdir().unwrap();
            let value = Value::parse(text, data_type).unwrap().into_owned();
            begin(format, folder.path(), data_type, &[])
                .commit(&[file("a", value.clone()), file("b", Value::Null)])
                .unwrap();
            let snapshot = format.read(&folder.path().into()).unwrap();
            let found: Vec<_> = snapshot.files.into_iter().map(|file| file.partition[0].1.clone()).collect();
            assert_eq!(found, [value, Value::Null], "{format}");
        }
    }
}

#[test]
fn a_table_has_the_files_that_were_added_and_not_removed() {
    let mut random = fastrand::Rng::with_seed(34);
    for format in FORMATS {
        let folder = tempfile::tempdir().unwrap();
        let mut live: Vec<String> = Vec::new();
        for round in 0..20 {
            let removed: Vec<_> = live.extract_if(.., |_| random.u8(..4) == 0).collect();
            let added: Vec<_> =
                (0..random.usize(..4)).map(|number| format!("p=%2F+ é/{round}-{number}")).collect();
            let files: Vec<_> = added.iter().map(|path| file(path, Value::Int(round))).collect();
            begin(format, folder.path(), &Type::Int32, &removed).commit(&files).unwrap();
            live.extend(added);
            live.sort();
            assert_eq!(
                paths(format, folder.path()),
                Vec::from_iter(live.iter().cloned().map(FilePath::Inside))
            );
        }
    }
}

#[test]
fn of_two_commits_to_one_version_the_second_fails() {
    for format in FORMATS {
        let folder = tempfile::tempdir().unwrap();
        for winner in ["first", "second"] {
            let [early, late] = [(); 2].map(|()| begin(format, folder.path(), &Type::Int32, &[]));
            early.commit(&[file(winner, Value::Null)]).unwrap();
            let error = late.commit(&[file("loser", Value::Null)]).unwrap_err();
            assert!(error.message().contains("another writer"), "{error}");
        }
        assert_eq!(
            paths(format, folder.path()),
            ["first", "second"].map(|path| FilePath::Inside(path.into()))
        );
    }
}

#[test]
fn of_writers_that_race_for_one_file_exactly_one_wins() {
    let folder = tempfile::tempdir().unwrap();
    let table = TableFolder::new(folder.path().into(), Access::default());
    for name in (0..20).map(|round| format!("log/{round}")) {
        let table = &table;
        let name = &name;
        let winners: Vec<u8> = std::thread::scope(|scope| {
            let racers =
                [1, 2, 3].map(|own| scope.spawn(move || table.publish(name, &[own]).ok().map(|()| own)));
            racers.into_iter().filter_map(|racer| racer.join().unwrap()).collect()
        });
        assert_eq!(std::fs::read(folder.path().join(name)).unwrap(), winners);
    }
}

/// A table of two commits, and its files of metadata.
fn small_table(format: TableFormat, folder: &Path) -> Vec<PathBuf> {
    begin(format, folder, &Type::Int32, &[])
        .commit(&[file("a", Value::Int(1)), file("b", Value::Null)])
        .unwrap();
    begin(format, folder, &Type::Int32, &["a".into()]).commit(&[file("c", Value::Int(2))]).unwrap();
    let own = std::fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    std::fs::read_dir(own).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn changed_metadata_never_panics() {
    let mut random = fastrand::Rng::with_seed(7);
    for format in FORMATS {
        let folder = tempfile::tempdir().unwrap();
        for path in small_table(format, folder.path()) {
            let whole = std::fs::read(&path).unwrap();
            for _ in 0..150 {
                let mut bytes = whole.clone();
                bytes[random.usize(..whole.len())] = random.u8(..128);
                std::fs::write(&path, bytes).unwrap();
                drop(format.open(TableFolder::new(folder.path().into(), Access::default()), None));
            }
            std::fs::write(&path, whole).unwrap();
        }
    }
}

#[test]
fn iceberg_metadata_that_is_cut_short_gives_an_error_or_the_same_files() {
    let folder = tempfile::tempdir().unwrap();
    let metadata = small_table(TableFormat::Iceberg, folder.path());
    let read = || TableFormat::Iceberg.read(&Location::from(folder.path()));
    let expected = read().unwrap();
    for path in metadata {
        let whole = std::fs::read(&path).unwrap();
        // An Avro file looks whole if it ends in its sync marker.
        let marker = &whole[whole.len().saturating_sub(16)..];
        for length in (0..whole.len()).filter(|&length| length % 97 == 0 || whole[..length].ends_with(marker))
        {
            std::fs::write(&path, &whole[..length]).unwrap();
            assert!(read().ok().is_none_or(|found| found == expected), "{} at {length}", path.display());
        }
        std::fs::write(&path, whole).unwrap();
    }
}

#[test]
fn a_delta_log_with_a_gap_or_an_unknown_feature_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    small_table(TableFormat::Delta, folder.path());
    let commit = |version: u32| folder.path().join(format!("_delta_log/{version:020}.json"));
    let refusal = || TableFormat::Delta.read(&folder.path().into()).unwrap_err().to_string();

    let protocol =
        r#"{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["levitation"]}}"#;
    std::fs::write(commit(2), protocol).unwrap();
    assert!(refusal().contains("the feature levitation"));
    std::fs::remove_file(commit(1)).unwrap();
    assert!(refusal().contains("lacks the commit 1"));
}
