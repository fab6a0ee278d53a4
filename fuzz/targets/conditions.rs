//! Any text as a condition and as a list of columns: parsed, bound to a table, and evaluated on its rows.
#![no_main]

use std::sync::LazyLock;

use seqfile_core::model::Value;
use seqfile_core::storage::Input;
use seqfile_core::stream;
use seqfile_filters::sql::{Condition, Selection};
use seqfile_formats::csv::CsvReadOptions;
use seqfile_formats::spec::{Spec, SpecOptions};
use seqfile_formats::{Format, ReadRequest};
use seqfile_table::scan::{Bounds, Condition as _};
use seqfile_table::{Stream, Table};

const SPEC: &str = "hive(i bigint, f float, n decimal(38,10), s string, b boolean, d date, t timestamp, x binary, \
                    l array<int>, m map<string,double>, r struct<a:int,b:time>, j json)";
const ROWS: &str = r#"1;0.1;1.50;é%;true;2020-02-29;2020-02-29 10:00:00.5;/w==;[1,null];{"k":1};{"a":1};{"a":[1,"2",{}]}
-9223372036854775808;NaN;-9999999999999999999999999999.9999999999;;false;-200000-01-01;+200000-12-31;AA==;[];{};{};1e999
0;;;12;;;;;;;;"#;

static REQUEST: LazyLock<ReadRequest> = LazyLock::new(|| {
    stream::set_threads(1);
    let mut request = ReadRequest { separator: Some(b";".into()), ..ReadRequest::default() };
    request.value.spec = Some(Spec::parse(SPEC, &SpecOptions::default()).unwrap());
    *request.options.as_mut() = CsvReadOptions::new().no_quotes(true).no_header(true);
    request
});

fn table() -> Table {
    Format::Csv.open(&REQUEST, Input::from_bytes("rows", ROWS)).unwrap().into_table()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(condition) = Condition::parse(text) {
        let (table, least, greatest) = (table(), Value::Int(0), Value::Int(9));
        let range = Bounds::Range { least, greatest, may_be_null: true };
        condition.may_hold(table.schema().fields(), &|_| Some(range.clone()));
        drop(condition.apply(table).and_then(|kept| Stream::from(kept).count()));
    }
    if let Ok(selected) = Selection::parse(text).and_then(|selection| selection.apply(table(), true)) {
        drop(Stream::from(selected).count());
    }
});
