use fastrand::Rng;
use parquet::basic::{ColumnOrder, Type as PhysicalType};
use parquet::file::reader::{FileReader, SerializedFileReader};
use seqfile_core::model::{Decimal, Fields, Type, Value};
use seqfile_core::storage::Input;
use seqfile_formats::{Format, ParquetOptions, ReadRequest, WriteRequest};

use crate::tables::{self, Row};
use crate::written;

fn write(request: WriteRequest, fields: &Fields, rows: &[Row]) -> Vec<u8> {
    written(tables::source(fields, rows), Format::Parquet, &request).unwrap()
}

fn with_legacy_types(is_legacy: bool) -> WriteRequest {
    let mut request = WriteRequest::default();
    *request.options.as_mut() = ParquetOptions::new().legacy_types(is_legacy);
    request
}

fn read(file: Vec<u8>) -> seqfile_core::Result<Vec<Row>> {
    tables::read(
        Format::Parquet.open(&ReadRequest::default(), Input::from_bytes("in.parquet", file))?.into_table(),
    )
}

fn open(file: &[u8]) -> SerializedFileReader<bytes::Bytes> {
    SerializedFileReader::new(bytes::Bytes::from(file.to_vec())).unwrap()
}

#[test]
fn every_type_reads_back_from_several_row_groups() {
    let fields = tables::all_fields();
    let rows = tables::rows(&mut Rng::with_seed(1), &fields, 1000);
    for is_legacy in [false, true] {
        let file = write(
            WriteRequest { max_gathered: Some(10_000), ..with_legacy_types(is_legacy) },
            &fields,
            &rows,
        );
        assert!(open(&file).num_row_groups() > 1);
        tables::assert_same(&read(file).unwrap(), &rows, is_legacy);
    }
}

#[test]
fn legacy_timestamps_are_int96_with_all_their_digits() {
    let fields = tables::fields([("at", Type::list(Type::Timestamp))]);
    let rows = [vec![Value::List(vec![Value::Timestamp("1969-12-31 23:59:59.123456789".parse().unwrap())])]];
    let file = write(with_legacy_types(true), &fields, &rows);
    let column = open(&file).metadata().row_group(0).column(0).clone();
    assert_eq!((column.column_type(), column.statistics()), (PhysicalType::INT96, None));
    assert_eq!(read(file).unwrap(), rows);
}

#[test]
fn legacy_decimals_of_every_precision_are_fixed_bytes() {
    for precision in 1..=38 {
        let fields = tables::fields([("price", Type::Decimal { precision, scale: 1 })]);
        let most = 10_i128.pow(precision.into()) - 1;
        let rows = [most, -most].map(|digits| vec![Value::Decimal(Decimal::new(digits, 1).unwrap())]);
        let file = write(with_legacy_types(true), &fields, &rows);
        assert_eq!(
            open(&file).metadata().row_group(0).column(0).column_type(),
            PhysicalType::FIXED_LEN_BYTE_ARRAY
        );
        assert_eq!(read(file).unwrap(), rows);
    }
}

#[test]
fn wall_clocks_become_instants_in_the_zone() {
    let fields = tables::fields([
        ("at", Type::Timestamp),
        ("all", Type::list(Type::Timestamp)),
        ("utc", Type::Instant),
    ]);
    let clock = |text: &str| Value::Timestamp(text.parse().unwrap());
    let instant = |text: &str| Value::Instant(text.parse().unwrap());
    let row = vec![
        clock("2020-01-01 12:00:00"),
        Value::List(vec![clock("2020-07-01 12:00:00")]),
        instant("2020-01-01"),
    ];
    let wanted = [vec![
        instant("2020-01-01 11:00:00"),
        Value::List(vec![instant("2020-07-01 10:00:00")]),
        instant("2020-01-01"),
    ]];
    for is_legacy in [false, true] {
        let writer = WriteRequest { timezone: Some("Europe/Berlin".into()), ..with_legacy_types(is_legacy) };
        assert_eq!(read(write(writer, &fields, std::slice::from_ref(&row))).unwrap(), wanted);
    }
}

#[test]
fn a_file_that_is_cut_short_is_an_error() {
    let fields = tables::all_fields();
    let file = write(WriteRequest::default(), &fields, &tables::rows(&mut Rng::with_seed(2), &fields, 20));
    for length in (0..file.len()).step_by(97) {
        assert_eq!(read(file[..length].to_vec()).unwrap_err().path(), Some("in.parquet"));
    }
}

#[test]
fn every_column_has_the_order_that_hive_knows() {
    let fields = tables::all_fields();
    let file =
        open(&write(WriteRequest::default(), &fields, &tables::rows(&mut Rng::with_seed(1), &fields, 10)));
    let orders = file.metadata().file_metadata().column_orders().unwrap();
    assert!(orders.iter().all(|order| matches!(order, ColumnOrder::TYPE_DEFINED_ORDER(_))), "{orders:?}");
}
