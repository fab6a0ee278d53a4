//! What `diff` calls equal, and what it finds.

#[path = "../../seqfile-table/tests/table/tables.rs"]
mod tables;

use fastrand::Rng;
use seqfile_core::model::{Fields, Type, Value};
use seqfile_core::{Class, Schema};
use seqfile_join::diff::{Diff, Form, Input, Report};

use seqfile_table::Stream;
use tables::Row;

fn input<'a>(fields: &'a Fields, rows: &'a [Row]) -> Input<'a> {
    Input::new("table", || Ok(tables::source(fields, rows)))
}

fn diff(a: Input<'_>, b: Input<'_>) -> Report {
    Diff::new().run(a, b).unwrap()
}

/// Whether two values, each given as a Hive type and its text, are equal both ways round.
fn are_equal(a: (&str, &str), b: (&str, &str)) -> bool {
    let [a, b] = [a, b].map(|(name, text)| {
        let data_type = seqfile_classes::hive::HiveType::parse(name).unwrap().data_type().clone();
        let value = seqfile_classes::json::read_plain(text, &data_type).unwrap().into_owned();
        (tables::fields([("id", Type::Int8), ("c", data_type)]), [vec![Value::Int(1), value]])
    });
    let is_equal = diff(input(&a.0, &a.1), input(&b.0, &b.1)).is_equal();
    assert_eq!(diff(input(&b.0, &b.1), input(&a.0, &a.1)).is_equal(), is_equal);
    is_equal
}

#[test]
fn values_match_by_value() {
    let equal = [
        (("int", "100"), ("decimal(9,2)", "100.00")),
        (("bigint", "-5"), ("double", "-5")),
        (("decimal(9,2)", "0.10"), ("double", "0.1")),
        (("float", "0.1"), ("double", "0.1")),
        (("float", "0.1"), ("double", "0.10000000149011612")),
        (("float", "1e15"), ("double", "1e15")),
        (("float", "NaN"), ("double", "NaN")),
        (("decimal(9,2)", "1.50"), ("string", "1.5")),
        (("date", "2020-01-02"), ("timestamp", "2020-01-02 00:00:00")),
        (("timestamptz", "2020-01-02 01:00:00+01"), ("string", "2020-01-02 00:00:00")),
        (("binary", "aGk="), ("string", "hi")),
        (("map<string,int>", r#"{"a":1,"b":2}"#), ("map<string,bigint>", r#"{"b":2,"a":1}"#)),
        (("struct<a:int,b:date>", r#"{"a":1}"#), ("struct<c:int,A:double>", r#"{"A":1}"#)),
        (("json", r#"{"a":[1.0,1e2],"b":null}"#), ("json", r#"{"b":null,"a":[1,100]}"#)),
        (("json", r#"{"a":"x"}"#), ("string", r#"{"a":"x"}"#)),
    ];
    let unequal = [
        (("bigint", "9007199254740993"), ("double", "9007199254740992")),
        (("bigint", "4611686018427388000"), ("double", "4611686018427387904")),
        (("decimal(9,3)", "1.505"), ("decimal(9,2)", "1.51")),
        (("float", "0.1"), ("double", "0.100000001")),
        (("int", "7"), ("string", "007")),
        (("int", "1"), ("boolean", "true")),
        (("string", "1.5"), ("string", "1.50")),
        (("date", "2020-01-02"), ("timestamp", "2020-01-02 00:00:00.000000001")),
        (("array<int>", "[1,2]"), ("array<int>", "[2,1]")),
        (("array<string>", r#"["ab",""]"#), ("array<string>", r#"["a","b"]"#)),
        (("array<int>", "[]"), ("array<int>", "null")),
        (("map<string,int>", r#"{"a":null}"#), ("map<string,int>", "{}")),
        (("json", r#"{"a":1}"#), ("json", r#"{"a":"1"}"#)),
        (("json", r#"{"a":1}"#), ("json", r#"{"A":1}"#)),
    ];
    equal.into_iter().for_each(|(a, b)| assert!(are_equal(a, b), "{a:?} {b:?}"));
    unequal.into_iter().for_each(|(a, b)| assert!(!are_equal(a, b), "{a:?} {b:?}"));
}

#[test]
fn the_order_of_rows_and_columns_and_the_case_of_names_play_no_part() {
    let mut random = Rng::with_seed(1);
    let fields = tables::all_fields();
    let rows = tables::rows(&mut random, &fields, 700);
    let names: Vec<_> = fields.iter().map(|field| field.name().to_uppercase()).collect();
    let reversed = tables::fields(
        names.iter().zip(fields.iter()).rev().map(|(name, field)| (&**name, field.data_type().clone())),
    );
    let mut shuffled: Vec<Row> = rows.iter().map(|row| row.iter().rev().cloned().collect()).collect();
    random.shuffle(&mut shuffled);

    let report = diff(input(&fields, &rows), input(&reversed, &shuffled));
    assert!(report.is_equal() && report.a.total.rows == 700, "{report}");
}

#[test]
fn one_changed_cell_of_any_type_is_found_with_its_column_and_row() {
    let mut random = Rng::with_seed(2);
    let fields = tables::all_fields();
    let rows = tables::rows(&mut random, &fields, 350);
    for (place, field) in fields.iter().enumerate() {
        let mut changed = rows.clone();
        let number = random.usize(..rows.len());
        while tables::order(&changed[number][place], &rows[number][place]).is_eq() {
            changed[number][place] = tables::value(&mut random, field.data_type());
        }
        let report = diff(input(&fields, &rows), input(&fields, &changed));
        assert_eq!(report.differing_columns, [field.name()]);

        for (side, rows) in [(&report.a, &rows), (&report.b, &changed)] {
            let mut member = format!("\"{}\":", field.name()).into_bytes();
            rows[number][place].write_json(&mut member);
            assert!(
                matches!(&side.examples[..], [one] if one.row.contains(str::from_utf8(&member).unwrap())),
                "{report}"
            );
        }
    }
}

fn pairs(rows: &[[i64; 2]]) -> Input<'static> {
    let rows: Vec<_> = rows.iter().map(|row| row.map(Value::Int).to_vec()).collect();
    Input::new("pairs", move || {
        Ok(tables::source(&tables::fields([("x", Type::Int32), ("y", Type::Int32)]), &rows))
    })
}

#[test]
fn repeated_and_swapped_cells_do_not_cancel() {
    let twice = diff(pairs(&[[1, 1], [1, 1], [3, 3]]), pairs(&[[2, 2], [2, 2], [3, 3]]));
    assert_eq!((&*twice.a.examples[0].row, twice.a.examples[0].times), (r#"{"x":1,"y":1}"#, 2));
    assert!(!twice.is_equal() && !diff(pairs(&[[1, 2]]), pairs(&[[2, 1]])).is_equal());

    let across_rows = diff(pairs(&[[1, 2], [3, 4]]), pairs(&[[1, 4], [3, 2]]));
    assert!(
        !across_rows.is_equal() && across_rows.to_string().contains("the same values, but in other rows")
    );
}

#[test]
fn a_surplus_on_one_side_does_not_hide_the_others() {
    let many: Vec<_> = (0..2000).map(|number| [number, 0]).collect();
    let report = diff(pairs(&many), pairs(&[[5, 0], [5, 1]]));
    assert_eq!((report.a.examples.len(), &*report.b.examples[0].row), (5, r#"{"x":5,"y":1}"#));
}

/// A digest is a record that people keep. This one is the SHA-256 of the bytes in the comment.
#[test]
fn digests_are_for_keeps() {
    // 02 01 01 0000, 02 01 02 0100
    let report = diff(pairs(&[[1, 20]]), pairs(&[]));
    assert_eq!(
        report.a.total.digest.to_string(),
        "0839285b75a24ad68856470e1422de6d3f31a4f3bc1e50c6f9e553adfce89660"
    );
    assert_eq!(report.b.total.digest.to_string(), "0".repeat(64));
}

#[test]
fn a_column_on_one_side_is_a_difference_even_if_the_rest_agree() {
    let fields = tables::fields([("X", Type::Int8), ("z", Type::Int8)]);
    let rows = [vec![Value::Int(1), Value::Int(2)]];
    let report = diff(pairs(&[[1, 2]]), input(&fields, &rows));
    assert!(!report.is_equal() && report.a.total == report.b.total);
    assert_eq!([report.a.own_columns, report.b.own_columns], [["y"], ["z"]]);
}

#[test]
fn null_is_never_the_empty_string() {
    let fields = tables::fields([("c", Type::String)]);
    let null = [vec![Value::Null]];
    let empty = [vec![Value::String("".into())]];
    let is_equal = |form| diff(input(&fields, &null), input(&fields, &empty).form(form)).is_equal();
    assert_eq!([Form::Typed, Form::Csv, Form::Jsonl].map(is_equal), [false; 3]);
}

#[test]
fn a_table_without_partitions_is_grouped_as_the_other_is() {
    let folder = || {
        let source = tables::source(&tables::fields([("x", Type::Int8)]), &[vec![Value::Int(1)]]);
        let schema =
            Schema::clone(source.schema().records()).with_partition(vec![("y".into(), Some("7".into()))]);
        Ok(Stream::from(source).relabelled(schema))
    };
    let report = diff(pairs(&[[1, 7], [1, 8]]), Input::new("folder", folder));
    let partitions: Vec<_> =
        report.partitions.iter().map(|part| (&*part.name, part.a == part.b, part.b.rows)).collect();
    assert_eq!(partitions, [("y=7", true, 1), ("y=8", false, 0)]);
}

#[test]
fn unknown_classes_are_bags_of_records_and_a_pipe_is_read_once() {
    let records = |values: [u8; 2]| {
        let schema = Schema::new(Class::named("com.example.Id"), Class::named("com.example.Thing"));
        Input::once("-", tables::records(schema, values.map(|value| (vec![0xff], vec![value])).into()))
    };
    assert!(diff(records([1, 2]), records([2, 1])).is_equal());
    let report = diff(records([1, 2]), records([1, 3]));
    assert!(report.differing_columns == ["value"] && report.notes[0].contains("pipe"), "{report}");
}

#[test]
fn records_that_do_not_decode_are_compared_by_their_bytes() {
    let text = |byte| {
        Input::new("text", move || {
            Ok(tables::records(Schema::of::<(), &str>(), vec![(vec![], vec![1, byte])]))
        })
    };
    let report = diff(text(0xff), text(0xff));
    assert!(report.is_equal() && report.notes[0].contains("UTF-8"), "{report}");
    assert_eq!(diff(text(0xff), text(0xfe)).differing_columns, ["value"]);
}
