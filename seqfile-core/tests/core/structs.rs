//! Values as the caller's own types, through serde.

use std::collections::BTreeMap;
use std::fmt::Debug;

use seqfile_core::model::{Decimal, Field, Timestamp, Type, Value};
use seqfile_core::{ErrorKind, Reader};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::support::testdata;

fn decimal(text: &str) -> Value<'static> {
    Value::Decimal(text.parse().unwrap())
}

fn json(text: &str) -> Value<'_> {
    Value::Json(text.into())
}

fn row<const N: usize>(fields: [(&str, Value<'static>); N]) -> Value<'static> {
    let (fields, values): (Vec<_>, Vec<_>) =
        fields.into_iter().map(|(name, value)| (Field::new(name, Type::Any), value)).unzip();
    Value::Row(fields.into(), values)
}

#[track_caller]
fn gives<T: DeserializeOwned + PartialEq + Debug>(value: Value<'_>, expected: T) {
    assert_eq!(value.deserialize::<T>().unwrap(), expected);
}

#[track_caller]
fn refuses<T: DeserializeOwned + Debug>(value: Value<'_>, words: &str) {
    let error = value.deserialize::<T>().unwrap_err();
    assert!(error.message().contains(words), "{error}");
}

#[test]
fn a_number_becomes_any_type_that_holds_it() {
    gives(Value::Int(255), 255_u8);
    gives(Value::Int(1 << 53), 9007199254740992_f64);
    gives(Value::Float64(0.5), 0.5_f32);
    gives(Value::Float32(0.1), f64::from(0.1_f32));
    gives(decimal("1200.00"), 1200_u16);
    gives(decimal("70.10"), 70.1_f64);
    gives(decimal("70.10"), String::from("70.10"));
    gives(decimal("18446744073709551616"), 1_u128 << 64);
    gives(json("18446744073709551615"), u64::MAX);
    gives(json("0.1"), 0.1_f32);
    gives(json("0.10000000000000000000001"), "0.10000000000000000000001".parse::<Decimal>().unwrap());
    gives(Value::String("-7".into()), -7_i8);
    assert!(Value::Float64(f64::NAN).deserialize::<f32>().unwrap().is_nan());
}

#[test]
fn no_number_is_rounded_or_cut() {
    refuses::<u8>(Value::Int(256), "expected u8, but found integer `256`");
    refuses::<u64>(Value::Int(-1), "expected u64");
    refuses::<i64>(Value::Float64(1.5), "expected i64");
    refuses::<i64>(decimal("9.50"), "expected i64");
    refuses::<f64>(Value::Int((1 << 53) + 1), "9007199254740993 would be rounded in an f64");
    refuses::<f64>(Value::Int(i64::MAX), "rounded");
    refuses::<f32>(Value::Int((1 << 24) + 1), "rounded in an f32");
    refuses::<f32>(Value::Float64(0.1), "rounded");
    refuses::<f32>(Value::Float64(1e300), "rounded");
    refuses::<f64>(decimal("1234567890123456.78"), "rounded");
    refuses::<f32>(decimal("1234567.89"), "rounded");
    refuses::<Vec<f64>>(json("[9007199254740993]"), "rounded");
    refuses::<f64>(json("1e999"), "rounded");
    refuses::<f64>(Value::String("0.10000000000000002001".into()), "rounded");
}

#[test]
fn no_item_is_left_out() {
    let twice = r#"{"a":1,"a":2}"#;
    refuses::<BTreeMap<String, i32>>(json(twice), r#"the key "a" twice"#);
    gives(json(twice), vec![(String::from("a"), 1), (String::from("a"), 2)]);
    refuses::<(i32, i32)>(json("[1,2,3]"), "length 3");
    refuses::<[u8; 2]>(Value::Bytes(vec![1, 2, 3].into()), "length 3");
    refuses::<(i32,)>(row([("a", Value::Int(1)), ("b", Value::Int(2))]), "no place for `b`");
}

#[test]
fn json_keeps_its_shape_and_its_digits() {
    let text = r#"{"a":[1,2.5,null,true,"\u00e9"],"b":{}}"#;
    gives(json(text), serde_json::from_str::<serde_json::Value>(text).unwrap());
    gives(json("1e999"), serde_json::Value::from("1e999"));
    gives(json("null"), None::<i32>);
    refuses::<serde_json::Value>(json(&("[".repeat(500) + &"]".repeat(500))), "nested");
}

#[test]
fn a_string_is_a_variant_and_a_moment_is_in_utc() {
    #[derive(Debug, PartialEq, Deserialize)]
    enum Shape {
        Dot,
        Circle(u8),
    }
    gives(Value::String("Dot".into()), Shape::Dot);
    gives(json(r#"{"Circle":3}"#), Shape::Circle(3));

    let moment: Timestamp = "1969-12-31T23:59:59.000000001".parse().unwrap();
    gives(Value::Instant(moment), moment);
    gives(Value::Instant(moment), String::from("1969-12-31T23:59:59.000000001Z"));
}

#[derive(Debug, PartialEq, Deserialize)]
struct Place {
    zip: u8,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Shop {
    place: Place,
}

#[test]
fn an_error_names_the_column_and_the_field_in_it() {
    let shop = |zip| row([("name", Value::Null), ("place", row([("zip", zip)]))]);
    gives(shop(Value::Int(7)), Shop { place: Place { zip: 7 } });

    let error = shop(Value::Null).deserialize::<Shop>().unwrap_err();
    assert_eq!(error.column(), Some("place"));
    assert_eq!(error.message(), "column place: field zip: expected u8, but found null; use an `Option`");

    let error = shop(Value::Null).deserialize::<Place>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Mismatch);
    assert!(error.message().contains("`zip`") && error.message().ends_with("are name, place"), "{error}");
}

#[test]
fn a_key_that_is_a_number_fills_no_field_by_its_place() {
    refuses::<Place>(Value::Map(vec![(Value::Int(0), Value::Int(7))]), "`zip`");
}

#[test]
fn hadoops_map_becomes_a_struct_and_an_error_has_its_place() {
    #[derive(Debug, Deserialize)]
    struct Counted {
        count: u8,
    }
    let path = testdata("writables/map.seq");
    let mut pairs = Reader::open(&path).unwrap().into_deserialize::<u8, Counted>();

    let error = pairs.next().unwrap().unwrap_err();
    assert_eq!((error.path(), error.record()), (path.to_str(), Some(1)));
    let (key, value) = pairs.next().unwrap().unwrap();
    assert_eq!((key, value.count), (1, 3));
}

#[test]
fn a_record_lends_its_strings() {
    let mut reader = Reader::open(testdata("words.seq")).unwrap();
    assert_eq!(reader.read().unwrap().unwrap().deserialize::<&str, u64>().unwrap(), ("apple", 12));
}
