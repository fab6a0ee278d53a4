//! Rows as the caller's structs and as Arrow's batches, from files that Hive and Nutch wrote.

use std::collections::BTreeMap;
use std::fs;

use seqfile_toolkit::arrow_array::RecordBatch;
use seqfile_toolkit::arrow_array::cast::AsArray;
use seqfile_toolkit::arrow_array::types::{Decimal128Type, TimestampNanosecondType};
use seqfile_toolkit::arrow_schema::{ArrowError, DataType};
use seqfile_toolkit::model::{Date, Decimal, Timestamp};
use seqfile_toolkit::seq::Reader;
use seqfile_toolkit::{
    Error, ErrorKind, Inputs, Query, ReadOptions, Result, Stream, WriteOptions, deserialize, formats,
    from_arrow, to_arrow, to_arrow_with_nanoseconds,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;

fn testdata(name: &str) -> String {
    format!("{}/../testdata/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn as_orders() -> ReadOptions {
    ReadOptions::new().ddl(testdata("tutorial/orders.sql"))
}

fn orders() -> Inputs {
    as_orders().open([testdata("tutorial/orders")]).unwrap()
}

fn every_type() -> Inputs {
    let spec = fs::read_to_string(testdata("hive/table.spec")).unwrap();
    ReadOptions::new().value_as(spec).open([testdata("hive/text.seq")]).unwrap()
}

fn all<T: DeserializeOwned + Send + 'static>(input: impl Into<Stream>) -> Result<Vec<T>> {
    deserialize(input).collect()
}

#[derive(Debug, PartialEq, Deserialize)]
struct Order {
    id: u8,
    customer: String,
    total: Option<Decimal>,
    day: Date,
}

#[derive(Debug, Deserialize)]
struct Paid {
    total: f64,
}

#[test]
fn a_hive_table_becomes_structs_with_its_partitions() {
    let orders: Vec<Order> = all(orders()).unwrap();
    assert_eq!(orders.len(), 5);
    assert_eq!(orders[0].total.unwrap().to_string(), "9.50");
    assert_eq!(
        orders[3],
        Order { id: 4, customer: "cy".into(), total: None, day: "2024-03-02".parse().unwrap() }
    );

    let query = Query::new().condition("total > 100").select("id, customer");
    let large: Vec<(u8, String)> =
        all(query.read(&as_orders(), [testdata("tutorial/orders")]).unwrap()).unwrap();
    assert_eq!(large, [(2, "bob".into()), (5, "ann".into())]);
}

#[test]
fn nested_columns_become_nested_types() {
    #[derive(Deserialize)]
    struct Place {
        city: String,
        zip: u16,
    }
    #[derive(Deserialize)]
    struct Row {
        blob: Vec<u8>,
        moment: Timestamp,
        counts: BTreeMap<String, u8>,
        place: Place,
        grid: Vec<Vec<i64>>,
    }
    let row: Row = deserialize(every_type()).next().unwrap().unwrap();
    assert_eq!(row.blob, [0, 1, 255]);
    assert_eq!(row.moment.to_string(), "2020-02-29T12:34:56.789");
    assert_eq!(row.counts, [("a".into(), 1), ("b".into(), 2)].into());
    assert_eq!((row.place.city.as_str(), row.place.zip), ("Oslo", 150));
    assert_eq!(row.grid, [vec![1, 2], vec![3]]);
}

#[test]
fn a_known_class_is_the_same_struct_from_the_toolkit_and_from_a_reader() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Datum {
        status: String,
        fetch_time: Timestamp,
        score: f32,
        signature: Option<Vec<u8>>,
    }
    let path = testdata("nutch/crawl-datum.seq");
    let data: Vec<Datum> = all(ReadOptions::new().open([&path]).unwrap()).unwrap();
    assert_eq!((data[0].status.as_str(), data[0].score), ("db_fetched", 1.5));

    let reader = Reader::builder().registry(formats::registry()).open(&path).unwrap();
    let pairs = reader.into_deserialize::<String, Datum>();
    assert_eq!(Vec::from_iter(pairs.map(|pair| pair.unwrap().1)), data);
}

#[test]
fn a_value_that_does_not_fit_follows_the_rows_before_it_and_says_where_it_is() {
    let mut items: Vec<Result<Paid>> = deserialize(orders()).collect();
    let error = items.pop().unwrap().unwrap_err();
    assert!(error.path().unwrap().contains("day=2024-03-02"), "{error}");
    assert_eq!((error.record(), error.column()), (Some(1), Some("total")));
    assert_eq!(Vec::from_iter(items.into_iter().map(|paid| paid.unwrap().total)), [9.5, 1200.0, 70.25]);
}

#[test]
fn a_row_that_does_not_fit_is_set_aside_but_a_wrong_struct_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let open =
        |name| as_orders().bad_rows(folder.path().join(name)).open([testdata("tutorial/orders")]).unwrap();

    assert_eq!(all::<Paid>(open("bad.jsonl")).unwrap().len(), 4);
    assert_eq!(fs::read_to_string(folder.path().join("bad.jsonl")).unwrap().lines().count(), 1);

    #[derive(Debug, Deserialize)]
    struct Misspelled {
        #[serde(rename = "totals")]
        _total: f64,
    }
    assert_eq!(all::<Misspelled>(open("none.jsonl")).unwrap_err().kind(), ErrorKind::Mismatch);
}

#[test]
fn a_loss_is_refused_on_the_way_to_structs_and_to_arrow() {
    let open = |spec| {
        let options = ReadOptions::new().value_as(spec).recursive(true);
        options.open([testdata("tutorial/orders")]).unwrap()
    };
    for spec in ["hive(id int, customer int, total string)", "hive(id int, customer string)"] {
        assert!(all::<serde::de::IgnoredAny>(open(spec)).is_err(), "{spec}");
        assert!(to_arrow(open(spec)).any(|batch| batch.is_err()), "{spec}");
    }
}

#[test]
fn a_hive_table_goes_through_arrow_into_any_format() {
    let batches: Vec<RecordBatch> = to_arrow(orders()).collect::<Result<_, _>>().unwrap();
    assert_eq!(batches[0]["total"].as_primitive::<Decimal128Type>().values(), &[950, 120_000, 7025]);
    assert_eq!(batches[0]["day"].data_type(), &DataType::Date32);

    let folder = tempfile::tempdir().unwrap();
    for name in ["copy.seq", "copy.parquet", "copy.csv"] {
        let path = folder.path().join(name);
        assert_eq!(WriteOptions::new().write(from_arrow(to_arrow(orders())).unwrap(), &path).unwrap(), 5);
        let ids: Vec<Id> = all(ReadOptions::new().open([&path]).unwrap()).unwrap();
        assert_eq!(Vec::from_iter(ids.iter().map(|row| row.id)), [1, 2, 3, 4, 5]);
    }
    for name in ["copy.seq", "copy.parquet"] {
        let copy: Vec<Order> = all(ReadOptions::new().open([folder.path().join(name)]).unwrap()).unwrap();
        assert_eq!(copy, all::<Order>(orders()).unwrap());
    }
}

#[derive(Deserialize)]
struct Id {
    id: u8,
}

#[test]
fn arrow_rounds_no_timestamp() {
    let Some(Err(ArrowError::ExternalError(cause))) = to_arrow(every_type()).last() else {
        panic!("the nanosecond was not refused");
    };
    let error = cause.downcast::<Error>().unwrap();
    assert_eq!((error.record(), error.column()), (Some(2), Some("moment")));

    let batch = to_arrow_with_nanoseconds(every_type()).next().unwrap().unwrap();
    assert_eq!(batch["moment"].as_primitive::<TimestampNanosecondType>().value(1), -999_999_999);
}
