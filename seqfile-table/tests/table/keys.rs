//! Keys that are made of columns order by value.

use fastrand::Rng;
use seqfile_core::model::{Fields, Type, Value};
use seqfile_core::stream::{Need, Records};
use seqfile_table::key::{self, Key};

use crate::tables;

/// Checks each pair of some rows under the key of all their columns.
fn assert_ordered(random: &mut Rng, fields: &Fields, names: &str) {
    let rows = tables::rows(random, fields, 60);
    let mut records =
        Records::new(key::rekey(tables::source(fields, &rows), names).unwrap().encode(Need::Keys));
    let order = records.schema().key().order().unwrap().clone();
    let mut keys = Vec::new();
    while let Some(record) = records.read().unwrap() {
        keys.push(record.key().to_vec());
    }
    let keyed: Vec<_> = keys.iter().zip(rows.into_iter().map(Value::List)).collect();
    assert_eq!(keyed.len(), 60);
    for (left_key, left) in &keyed {
        // Hadoop's classes for floats put -0 before 0.
        for (right_key, right) in keyed.iter().filter(|(_, right)| tables::order(left, right).is_ne()) {
            assert_eq!(order.compare(left_key, right_key), tables::order(left, right), "{left:?} {right:?}");
        }
    }
}

#[test]
fn a_key_of_one_column_orders_by_value() {
    let mut random = Rng::with_seed(6);
    for data_type in tables::types() {
        assert_ordered(&mut random, &tables::fields([("a", data_type)]), "a");
    }
}

#[test]
fn a_key_of_two_columns_orders_by_the_first_and_then_the_second() {
    let mut random = Rng::with_seed(7);
    for data_type in tables::types() {
        assert_ordered(&mut random, &tables::fields([("a", Type::Bool), ("b", data_type.clone())]), "a,b");
        assert_ordered(&mut random, &tables::fields([("a", data_type), ("b", Type::Int8)]), "A, b");
    }
}

#[test]
fn names_find_their_columns() {
    let fields = tables::fields(["id", "a", "b", "a,b", "Ab", "aB"].map(|name| (name, Type::Int32)));
    let places = |names| {
        Key::parse(&fields, names).map(|key| key.places().to_vec()).map_err(|error| error.to_string())
    };
    assert_eq!(places("b,ID"), Ok(vec![2, 0]));
    assert_eq!(places("a,b"), Ok(vec![3]));
    assert_eq!(places("aB"), Ok(vec![5]));
    assert!(places("ab").unwrap_err().contains("could be Ab or aB"));
    assert!(places("id,id").unwrap_err().contains("twice"));
    assert!(places("idd").unwrap_err().contains("the nearest is id"));
}
