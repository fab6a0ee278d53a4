//! Nothing is lost or changed in silence, whatever the types and the formats.

#[path = "../../seqfile-table/tests/table/tables.rs"]
mod tables;

use std::path::Path;

use fastrand::Rng;
use seqfile_toolkit::class::DataOutput;
use seqfile_toolkit::classes::recognise::spec_of;
use seqfile_toolkit::join::Sorter;
use seqfile_toolkit::model::{Fields, Type, Value};
use seqfile_toolkit::seq::Layout;
use seqfile_toolkit::stream::Records;
use seqfile_toolkit::{Class, ErrorKind, Filters, Query, ReadOptions, Result, Schema, Stream, WriteOptions};

use seqfile_toolkit::formats::csv::{CsvReadOptions, CsvWriteOptions};
use tables::Row;

fn serialized(path: &Path) -> Vec<(Vec<u8>, Vec<u8>)> {
    let mut records = Records::new(ReadOptions::new().open([path]).unwrap());
    let mut all = Vec::new();
    while let Some(record) = records.read().unwrap() {
        all.push((record.key().to_vec(), record.value().to_vec()));
    }
    all
}

/// A row as another program might spell it, and as we never would: with odd numbers, and with too many or few fields.
fn foreign_record(random: &mut Rng) -> (Vec<u8>, Vec<u8>) {
    let number = random.choice(["1", "+2", "03", "4.0", "x", r"\N", ""]).unwrap();
    let more =
        (0..random.usize(..4)).map(|_| random.choice(["a", "b", r"a\n", "1.500", "é\u{1}", ""]).unwrap());
    let mut value = Vec::new();
    value.put_text([number].into_iter().chain(more).collect::<Vec<_>>().join("|").as_bytes());
    (vec![0; 4], value)
}

#[test]
fn what_a_filter_keeps_is_a_subsequence_of_its_inputs_bytes() {
    let mut random = Rng::with_seed(1);
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("in.seq");
    let output = folder.path().join("out.seq");
    let all = Query::new;
    let by = |filters| Query::new().filters(filters);
    let queries = [
        all().condition("n > 1"),
        all().condition("s LIKE 'a%' OR price IS NOT NULL"),
        all().condition("n IS NULL").limit(50),
        all().sample(40).seed(3),
        by(Filters::new().grep("a")),
        by(Filters::new().percent(3)).condition("s <> 'b'"),
        by(Filters::new().regex("[12]")),
        by(Filters::new().md5(2).invert(true)),
        by(Filters::new().start_key(b"2".to_vec())),
    ];
    let rows = ReadOptions::new()
        .value_as("hive(n int, s string, price decimal(4,1))")
        .field_delimiter(b'|')
        .lenient(true);

    for layout in [Layout::None, Layout::Record, Layout::Block] {
        let records: Vec<_> = (0..1000).map(|_| foreign_record(&mut random)).collect();
        let source = tables::records(
            Schema::new(Class::named("BytesWritable"), Class::named("Text")),
            records.clone(),
        );
        WriteOptions::new().compression(layout).force(true).write(source, &input).unwrap();

        for query in &queries {
            let kept = query.clone().keep_records(true).read(&rows.clone().key("n"), [&input]).unwrap();
            WriteOptions::new().force(true).write(kept, &output).unwrap();
            let kept = serialized(&output);
            let mut rest = records.iter();
            assert!((1..records.len()).contains(&kept.len()), "{query:?} kept {}", kept.len());
            assert!(kept.iter().all(|record| rest.any(|old| old == record)), "{query:?}");
        }
    }
}

/// Hive text cannot tell a list of one empty string from an empty list, and says so.
fn is_storable(fields: &Fields, row: &Row) -> bool {
    let text = seqfile_toolkit::classes::hive::HiveText::ours(fields.clone());
    text.write_row(&Value::Row(fields.clone(), row.clone()), &mut Vec::new()).is_ok()
}

#[test]
fn a_sort_by_a_column_of_any_type_is_in_the_order_of_its_values() {
    let mut random = Rng::with_seed(2);
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("in.seq");
    let output = folder.path().join("out.seq");
    for data_type in tables::types() {
        let fields = tables::fields([("k", data_type.clone()), ("id", Type::Int32)]);
        let mut rows: Vec<Row> =
            (0..400).map(|id| vec![tables::value(&mut random, &data_type), Value::Int(id)]).collect();
        // Hadoop's classes for floats put -0 before 0.
        let is_minus_zero =
            |value: &Value<'_>| matches!(&*format!("{value:?}"), "Float32(-0.0)" | "Float64(-0.0)");
        rows.retain(|row| is_storable(&fields, row) && !is_minus_zero(&row[0]));
        WriteOptions::new().force(true).write(tables::source(&fields, &rows), &input).unwrap();
        rows.sort_by(|left, right| tables::order(&left[0], &right[0]));

        for (key, memory) in [("k", 1 << 20), ("k", 4000), ("k,id", 4000)] {
            let sorted =
                Sorter::new().memory(memory).sort(ReadOptions::new().key(key).open([&input]).unwrap());
            WriteOptions::new().force(true).write(sorted.unwrap(), &output).unwrap();
            let stored = || ReadOptions::new().open([&output]).unwrap();
            tables::assert_same(&tables::read(stored()).unwrap(), &rows, format_args!("{key} {data_type}"));
            // A merge refuses keys that are not in Hadoop's order for their class.
            assert_eq!(tables::read(Sorter::new().merge(stored()).unwrap()).unwrap().len(), rows.len());
        }
    }
}

/// Writes `source` in the format of `path`, and opens that again as a table of `fields`.
fn through(path: &Path, source: Stream, fields: &Fields) -> Result<Stream> {
    let write = WriteOptions::new().force(true);
    let read = ReadOptions::new();
    let typed = read.clone().value_as(spec_of("hive", fields));
    let (write, read) = match path.extension().and_then(|ending| ending.to_str()) {
        Some("csv") => (
            write.format_options(CsvWriteOptions::new().null("NULL")),
            typed.null("NULL").format_options(CsvReadOptions::new().keep_empty_rows(true)),
        ),
        Some("jsonl") => (write.sides(seqfile_toolkit::table::Sides::Values), typed),
        _ => (write, read),
    };
    write.write(source, path)?;
    Ok(read.open([path]).expect("what was written can be read").into())
}

#[test]
fn every_type_survives_every_pair_of_table_formats_or_is_refused() {
    let mut random = Rng::with_seed(3);
    let folder = tempfile::tempdir().unwrap();
    let formats: Vec<_> =
        ["seq", "csv", "jsonl"].into_iter().chain(cfg!(feature = "parquet").then_some("parquet")).collect();
    for (first, second) in formats.iter().flat_map(|first| formats.iter().map(move |second| (first, second)))
    {
        let paths =
            [format!("first.{first}"), format!("second.{second}")].map(|name| folder.path().join(name));
        for data_type in tables::types() {
            let case = format!("{data_type} through {first} and {second}");
            // A table of one column has fewer ways to spell null.
            for (width, must_survive) in [(1, false), (2, true)] {
                let fields =
                    tables::fields(["a", "b"][..width].iter().map(|name| (*name, data_type.clone())));
                let mut rows = tables::rows(&mut random, &fields, 30);
                rows.retain(|row| !must_survive || is_storable(&fields, row));
                match paths.iter().try_fold(tables::source(&fields, &rows).into(), |source, path| {
                    through(path, source, &fields)
                }) {
                    Ok(copy) => tables::assert_same(&tables::read(copy).expect(&case), &rows, &case),
                    Err(error) => assert!(
                        error.kind() == ErrorKind::Value && !rows.iter().all(|row| is_storable(&fields, row)),
                        "{case}: {error}"
                    ),
                }
            }
        }
    }
}
