//! The column decoders against the plain way, which decodes a record at a time into values.

use fastrand::Rng;
use seqfile_classes::recognise::spec_of;
use seqfile_classes::spec::{Spec, SpecOptions};
use seqfile_core::class::DataOutput;
use seqfile_core::loss::{Losses, Policy};
use seqfile_core::model::{Field, Fields, Type, Value};
use seqfile_core::stream::{Need, Records, Source};
use seqfile_core::{Class, Schema};
use seqfile_table::array::View;
use seqfile_table::{Table, TableSchema};

use crate::tables::{self, Row};

/// The rows up to the first error, and whether there was one.
fn by_column(source: Box<dyn Source>) -> (Vec<Row>, bool) {
    let table = Table::decode(source);
    let schema = table.schema().clone();
    let batches = table.run(move |batch| {
        let arrays = batch.all_columns(&schema)?;
        let views = View::all(&arrays, schema.fields());
        Ok(Vec::from_iter(
            (0..batch.len()).map(|row| views.iter().map(|view| view.value(row).into_owned()).collect()),
        ))
    });
    let mut rows = Vec::new();
    for batch in batches {
        let Ok(more) = batch else { return (rows, true) };
        rows.extend(more);
    }
    (rows, false)
}

fn by_record(source: Box<dyn Source>) -> (Vec<Row>, bool) {
    let columns = TableSchema::new(source.schema());
    let mut records = Records::new(source);
    let mut rows = Vec::new();
    while let Some(record) = records.read().unwrap() {
        match columns.row(record) {
            Ok(row) => rows.push(row.into_iter().map(Value::into_owned).collect()),
            Err(_) => return (rows, true),
        }
    }
    (rows, false)
}

/// Gives how many rows were read.
fn assert_ways_agree(name: &str, fields: &Fields, options: &SpecOptions, rows: &[Vec<u8>]) -> usize {
    let spec = spec_of(name, fields);
    let schema = Spec::parse(&spec, options)
        .unwrap()
        .apply_to_values(Schema::new(Class::named("NullWritable"), Class::named("Text")));
    let (schema, as_text) = (schema.unwrap(), |row: &Vec<u8>| {
        let mut text = Vec::new();
        text.put_text(row);
        (Vec::new(), text)
    });
    let source =
        |losses| tables::records(schema.clone().with_losses(losses), rows.iter().map(as_text).collect());
    let (refusing, [fast, plain]) = (Losses::default(), [(); 2].map(|()| Losses::new(Policy::Count)));
    assert_eq!(by_column(source(&refusing)).0.len(), by_record(source(&refusing)).0.len(), "{spec}");

    let ((found, has_failed), (wanted, should_fail)) = (by_column(source(&fast)), by_record(source(&plain)));
    tables::assert_same(&found, &wanted, &spec);
    assert_eq!(has_failed, should_fail, "{spec}");
    assert!(has_failed || fast.counts() == plain.counts(), "{spec}");

    // The search for fields stops at the last one that is wanted.
    let place = found.len() % fields.len();
    let lenient = Table::decode(source(&Losses::new(Policy::Count)));
    let schema = lenient.schema().clone();
    let column = lenient.run(move |batch| {
        let array = batch.columns(&schema, &[place])?.remove(0);
        let view = View::new(&array, schema.fields()[place].data_type());
        Ok(Vec::from_iter((0..batch.len()).map(|row| vec![view.value(row).into_owned()])))
    });
    let alone = Vec::from_iter(column.map_while(Result::ok).flatten().take(wanted.len()));
    tables::assert_same(&alone, &Vec::from_iter(wanted.iter().map(|row| vec![row[place].clone()])), &spec);
    found.len()
}

fn some_fields(random: &mut Rng, types: &[Type]) -> Fields {
    (0..random.usize(1..12))
        .map(|place| Field::new(format!("c{place}"), random.choice(types).unwrap().clone()))
        .collect()
}

/// Changes, adds or drops a byte.
fn damage(random: &mut Rng, bytes: &mut Vec<u8>, choices: &[u8]) {
    let start = random.usize(..=bytes.len());
    let end = bytes.len().min(start + random.usize(..2));
    bytes.splice(start..end, random.choice(choices).copied().filter(|_| random.u8(..4) > 0));
}

#[test]
fn hive_text_reads_the_same_by_column() {
    let mut random = Rng::with_seed(3);
    let mut count = 0;
    for _ in 0..300 {
        let fields = some_fields(&mut random, &tables::types());
        let delimiter = random.choice(*b"\x01|").unwrap();
        let options = SpecOptions::default()
            .field_delimiter(delimiter)
            .escape(random.bool().then_some(b'\\'))
            .null(random.choice([&br"\N"[..], b"", b"0"]).unwrap().to_vec());
        let row = |_| {
            let mut text = Vec::new();
            for value in tables::row(&mut random, &fields) {
                value.write_plain(&mut text);
                text.push(delimiter);
            }
            text.pop();
            text.retain(u8::is_ascii);
            for _ in 0..random.usize(..3) {
                damage(&mut random, &mut text, b"0123456789.-+eE :T\\\x01\x02\x03|");
            }
            text.extend((random.u16(..1000) == 0).then_some(0xff));
            text
        };
        count += assert_ways_agree("hive", &fields, &options, &Vec::from_iter((0..250).map(row)));
    }
    assert!(count > 40_000, "only {count} rows were compared");
}

#[test]
fn json_reads_the_same_by_column() {
    let mut random = Rng::with_seed(8);
    let mut count = 0;
    for _ in 0..1500 {
        let fields = some_fields(&mut random, &tables::types());
        let row = |_| {
            let mut members = Vec::from_iter(fields.iter().cloned().zip(tables::row(&mut random, &fields)));
            if random.bool() {
                random.shuffle(&mut members);
                members.truncate(random.usize(..=members.len()));
            }
            let (names, values): (Vec<_>, Vec<_>) = members.into_iter().unzip();
            let mut text = Vec::new();
            Value::Row(names.into(), values).write_json(&mut text);
            if random.u8(..20) == 0 {
                damage(&mut random, &mut text, b"0019.-e ,:\t\"\\{}[cC\xff");
            }
            text
        };
        count +=
            assert_ways_agree("json", &fields, &SpecOptions::default(), &Vec::from_iter((0..30).map(row)));
    }
    assert!(count > 20_000, "only {count} rows were compared");
}

#[test]
fn packed_rows_read_the_same_by_column() {
    let mut random = Rng::with_seed(9);
    for _ in 0..100 {
        let fields = some_fields(&mut random, &tables::types());
        let rows = tables::rows(&mut random, &fields, 200);
        let packed = || tables::source(&fields, &rows).encode(Need::Records);
        tables::assert_same(&by_column(packed()).0, &rows, Type::Row(fields.clone()));
        tables::assert_same(&by_record(packed()).0, &rows, Type::Row(fields.clone()));
    }
}

/// One value as LazyBinarySerDe writes it.
fn write_binary(random: &mut Rng, data_type: &Type, out: &mut Vec<u8>) {
    match (data_type, tables::present_value(random, data_type)) {
        (_, Value::Bool(flag)) => out.push(flag.into()),
        (Type::Int16, Value::Int(number)) => out.extend((number as i16).to_be_bytes()),
        (_, Value::Int(number)) => out.put_vlong(number),
        (_, Value::Float64(number)) => out.extend(number.to_be_bytes()),
        (_, Value::String(text)) => out.put_text(text.as_bytes()),
        (_, Value::Bytes(bytes)) => out.put_text(&bytes),
        (_, Value::Date(date)) => out.put_vlong(date.days().into()),
        (_, Value::Decimal(number)) => {
            let digits = number.unscaled();
            out.put_vlong(random.i64(0..=i64::from(number.scale()) + 1));
            out.put_text(
                &digits.to_be_bytes()[((digits ^ digits >> 127).leading_zeros() as usize - 1) / 8..],
            );
        }
        _ => panic!("{data_type} is not written here"),
    }
}

#[test]
fn hive_binary_reads_the_same_by_column() {
    use Type::*;
    let decimals = tables::types().into_iter().filter(|data_type| matches!(data_type, Decimal { .. }));
    let types: Vec<_> =
        [Bool, Int16, Int32, Int64, Float64, String, Bytes, Date].into_iter().chain(decimals).collect();
    let mut random = Rng::with_seed(4);
    let mut count = 0;
    for _ in 0..300 {
        let fields = some_fields(&mut random, &types);
        let options = SpecOptions::default().timezone(if random.bool() { "Asia/Tokyo" } else { "none" });
        let row = |_| {
            let mut bytes = Vec::new();
            for eight in fields.chunks(8) {
                let presence = random.u8(..) | random.u8(..);
                bytes.push(presence);
                for (_, field) in eight.iter().enumerate().filter(|(bit, _)| presence >> bit & 1 == 1) {
                    write_binary(&mut random, field.data_type(), &mut bytes);
                }
            }
            if random.u8(..100) == 0 {
                damage(&mut random, &mut bytes, &[0, 1, 9, 0x7f, 0x80, 0x8c, 0xff]);
            }
            bytes
        };
        count += assert_ways_agree("hive-binary", &fields, &options, &Vec::from_iter((0..250).map(row)));
    }
    assert!(count > 20_000, "only {count} rows were compared");
}

#[test]
fn rows_that_are_stored_by_column_read_back_or_are_refused() {
    let mut random = Rng::with_seed(5);
    let mut count = 0;
    for _ in 0..200 {
        let fields = some_fields(&mut random, &tables::types());
        let rows = tables::rows(&mut random, &fields, 20);
        match tables::read(tables::source(&fields, &rows).encode_for_storing()) {
            Ok(stored) => {
                tables::assert_same(&stored, &rows, Type::Row(fields));
                count += 1;
            }
            Err(error) => assert!(error.message().contains("would read back as null or empty"), "{error}"),
        }
    }
    assert!(count > 100, "only {count} tables were stored");
}
