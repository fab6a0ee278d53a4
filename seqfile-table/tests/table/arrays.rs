//! Values into columns, out to other programs, and back.

use arrow_schema::TimeUnit;
use fastrand::Rng;
use seqfile_core::model::{Type, Value};
use seqfile_table::array::{self, RowResult, View};

use crate::tables::{self, Row};

fn column(data_type: &Type, values: &[Value<'static>]) -> RowResult<arrow_array::ArrayRef> {
    array::build(data_type, values.len(), |row| Ok(values[row].clone()))
}

fn values(column: &arrow_array::ArrayRef, data_type: &Type) -> Row {
    let view = View::new(column, data_type);
    (0..column.len()).map(|row| view.value(row).into_owned()).collect()
}

fn export(
    column: &arrow_array::ArrayRef,
    data_type: &Type,
    unit: TimeUnit,
) -> RowResult<arrow_array::ArrayRef> {
    let theirs = array::exported_fields(&tables::fields([("c", data_type.clone())]), unit);
    assert_eq!(array::imported_fields(&theirs).unwrap()[0].data_type(), data_type);
    array::export(column, data_type, theirs[0].data_type())
}

#[test]
fn any_slice_of_a_column_comes_back_from_another_program() {
    let mut random = Rng::with_seed(1);
    for data_type in tables::types() {
        let all: Row = (0..200).map(|_| tables::value(&mut random, &data_type)).collect();
        let whole = column(&data_type, &all).unwrap();
        for (start, length) in [(0, 200), (7, 90), (200, 0)] {
            let exported = export(&whole.slice(start, length), &data_type, TimeUnit::Microsecond).unwrap();
            let imported = values(&array::import(&exported, &data_type).unwrap(), &data_type);
            tables::assert_same(&[imported], &[all[start..start + length].to_vec()], &data_type);
        }
    }
}

#[test]
fn a_column_prints_as_its_values_do() {
    let mut random = Rng::with_seed(2);
    for data_type in tables::types() {
        let all: Row = (0..200).map(|_| tables::present_value(&mut random, &data_type)).collect();
        let whole = column(&data_type, &all).unwrap();
        let mut found = Vec::new();
        let mut wanted = Vec::new();
        for (row, value) in all.iter().enumerate() {
            View::new(&whole, &data_type).write_plain(row, &mut found);
            value.write_plain(&mut wanted);
        }
        assert_eq!(found, wanted, "{data_type}");
    }
}

#[test]
fn a_value_that_would_change_is_refused_at_its_row() {
    assert_eq!(column(&Type::Int8, &[Value::Int(127), Value::Int(128)]).unwrap_err().row, 1);

    let moments = |text: &str| Value::List(vec![Value::Null, Value::Timestamp(text.parse().unwrap())]);
    let list = Type::list(Type::Timestamp);
    let lists = ["2020-01-01", "2020-01-01 00:00:00.000000001", "1500-01-01"].map(moments);
    let lists = column(&list, &lists).unwrap();
    assert_eq!(export(&lists, &list, TimeUnit::Microsecond).unwrap_err().row, 1);
    assert_eq!(export(&lists, &list, TimeUnit::Nanosecond).unwrap_err().row, 2);
    assert!(export(&lists.slice(2, 1), &list, TimeUnit::Microsecond).is_ok());

    let map = Type::map(Type::Int32, Type::Int32);
    let maps = column(&map, &[Value::Null, Value::Map(vec![(Value::Null, Value::Int(1))])]).unwrap();
    assert_eq!(export(&maps, &map, TimeUnit::Microsecond).unwrap_err().row, 1);
}
