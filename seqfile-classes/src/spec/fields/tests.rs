use seqfile_core::{Class, ErrorKind, Result};

use crate::json;
use crate::spec::{Spec, SpecOptions};

fn class(fields: &str) -> Result<Class> {
    Spec::parse(&format!("fields({fields})"), &SpecOptions::default()).map(|spec| spec.usual_class())
}

fn bytes(hex: &str) -> Vec<u8> {
    let digits = hex.replace(' ', "");
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

fn decode(fields: &str, bytes: &[u8]) -> Result<String> {
    let mut json = Vec::new();
    class(fields)?.decode(bytes)?.write_json(&mut json);
    Ok(String::from_utf8(json).unwrap())
}

fn encode(fields: &str, text: &str) -> Result<Vec<u8>> {
    let class = class(fields)?;
    let mut out = Vec::new();
    class.encode(&json::read_plain(text, &class.data_type())?, &mut out).map(|()| out)
}

/// A type, its bytes, and its JSON.
const VALUES: &[(&str, &str, &str)] = &[
    ("int", "fffffffe", "-2"),
    ("utf", "0002 c080", r#""\u0000""#),
    ("optional<vint>", "00", "null"),
    ("MAP<string, array<bigint>> not null comment 'x'", "00000001 01 61 00000000", r#"{"a":[]}"#),
    ("struct<case:int, `#b` bool>", "00000001 01", r##"{"case":1,"#b":true}"##),
    ("binary(16)", "00000001 ff", r#""/w==""#),
    ("ubyte", "ff", "255"),
    ("ushort", "8000", "32768"),
    ("char", "8a9e", r#""語""#),
    ("millis", "0000000005265c00", r#""1970-01-02T00:00:00Z""#),
    ("millis?", "ffffffffffffffff", "null"),
    ("short?", "fffe", "-2"),
    ("uvarint", "ac02", "300"),
    ("uvarint", "ffffffff0f", "-1"),
    ("varint", "ffffffff0f", "-2147483648"),
    ("varlong", "feffffffffffffffff01", "9223372036854775807"),
    ("text[short]", "0002 c3a9", r#""é""#),
    ("text[int?]", "ffffffff", "null"),
    ("bytes[2]", "0001", r#""AAE=""#),
    ("array<byte>[vint?]", "02 07 08", "[7,8]"),
    ("array<byte>[while]", "01 07 01 08 00", "[7,8]"),
    ("map<byte, boolean>[ubyte]", "01 07 01", r#"{"7":true}"#),
    ("enum<byte>{LOW, `very high`}", "01", r#""very high""#),
    ("enum<byte?>{LOW}", "ff", "null"),
    ("enum<text>{A, B}", "01 42", r#""B""#),
    ("gzip<bytes>", "ffffffff", "null"),
];

const VERSIONS: &str = "v byte, case v {..0, 9; 1: a short, c byte; 2..3: a int, b text, c byte}";

/// Fields, their bytes, and their JSON.
const ROWS: &[(&str, &str, &str)] = &[
    (VERSIONS, "01 0005 06", r#"{"v":1,"a":5,"b":null,"c":6}"#),
    (VERSIONS, "03 00010000 00 06", r#"{"v":3,"a":65536,"b":"","c":6}"#),
    (VERSIONS, "09", r#"{"v":9,"a":null,"b":null,"c":null}"#),
    ("#n byte, a array<byte>[#n], b text[#n]", "01 07 61", r#"{"a":[7],"b":"a"}"#),
    ("#f boolean, a byte, case #f {false: b byte; else}", "00 01 02", r#"{"a":1,"b":2}"#),
    ("h struct<n:byte>, a bytes[n]", "00", r#"{"h":{"n":0},"a":""}"#),
    (
        "n byte, h struct<n byte, a bytes[n]>, b bytes[n]",
        "01 00 ff",
        r#"{"n":1,"h":{"n":0,"a":""},"b":"/w=="}"#,
    ),
    ("k enum<utf>{A, B}, case k {0; 1: x byte}", "0001 42 05", r#"{"k":"B","x":5}"#),
    ("#c byte, m array<array<byte>[#c]>[byte]", "00 03", r#"{"m":[[],[],[]]}"#),
];

#[test]
fn each_type_reads_and_writes() {
    for (data_type, hex, json) in VALUES {
        let fields = format!("x {data_type}");
        let json = format!(r#"{{"x":{json}}}"#);
        assert_eq!(decode(&fields, &bytes(hex)).unwrap(), json, "{data_type}");
        assert_eq!(encode(&fields, &json).unwrap(), bytes(hex), "{data_type}");
    }
    let json = r#"{"x":"wörd wörd"}"#;
    assert_eq!(decode("x gzip<text>", &encode("x gzip<text>", json).unwrap()).unwrap(), json);
}

#[test]
fn counts_and_cases_go_by_earlier_fields() {
    for (fields, hex, json) in ROWS {
        assert_eq!(decode(fields, &bytes(hex)).unwrap(), *json, "{fields}");
        assert_eq!(encode(fields, json).unwrap_err().kind(), ErrorKind::Unsupported, "{fields}");
    }
}

#[test]
fn bytes_that_do_not_fit_are_refused() {
    for (fields, hex, cause) in [
        (VERSIONS, "04", "field v: no case has 4"),
        ("x enum<byte>{A}", "01", "no constant 1"),
        ("x enum<text>{A}", "01 42", "no constant B"),
        ("x text[byte?]", "fe", "a length of -2"),
        ("x array<int>[byte]", "ff", "a length of -1"),
        ("x array<int>", "7fffffff 00", "a length of 2147483647"),
        ("x uvarint", "ffffffff1f", "more than 32 bits"),
        ("x char", "d83d", "surrogate"),
        ("x gzip<text>", "00000002 1f8b", "gzip"),
        ("#n byte, x array<array<array<array<NullWritable>[#n]>[#n]>[#n]>[#n], y bytes[1]", "7f 00", "127"),
    ] {
        let error = decode(fields, &bytes(hex)).unwrap_err();
        assert!(error.message().contains(cause), "{fields}: {error}");
    }
}

#[test]
fn values_that_would_change_are_not_written() {
    let long_text = format!("\"{}\"", "a".repeat(128));
    for (data_type, json) in [
        ("ubyte", "-1"),
        ("int?", "-1"),
        ("char", r#""ab""#),
        ("bytes[2]", r#""AA==""#),
        ("text[int]", "null"),
        ("text[byte]", &long_text),
        ("enum<int>{A}", r#""B""#),
        ("millis", r#""1970-01-01T00:00:00.0001Z""#),
    ] {
        let error = encode(&format!("x {data_type}"), &format!(r#"{{"x":{json}}}"#)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Value, "{data_type}: {error}");
    }
}

#[test]
fn mistakes_are_explained() {
    let deep = format!("v byte, {}", "case v {1: ".repeat(5000));
    for (fields, cause) in [
        ("a int, a int", "a field 'a' already"),
        ("#a int", "not hidden"),
        ("a bytes[n]", "no field 'n'"),
        ("a optional<struct<n:int>>, b bytes[n]", "no field 'n'"),
        ("v byte, case v {1: n int; 2}, b bytes[n]", "no field 'n'"),
        ("n text, b bytes[n]", "not a whole number"),
        ("v byte, case v {1: a int; 2: a text}", "both int and string"),
        ("v byte, case v {3..1}", "expected a number"),
        ("a ubyte?", "can be -1"),
        ("a char(10)", "not a type here"),
        ("a enum<float>{A}", "an enum is stored as"),
        (&deep, "levels deep"),
    ] {
        let error = class(fields).unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.message().contains(cause), "{error}");
    }
}

#[test]
fn changed_specs_and_bytes_never_panic() {
    let values = VALUES.iter().map(|(data_type, hex, _)| (format!("x {data_type}"), bytes(hex)));
    let rows = ROWS.iter().map(|(fields, hex, _)| (fields.to_string(), bytes(hex)));
    let mut chance = fastrand::Rng::with_seed(1);
    let mut decoded = 0;
    for (fields, bytes) in values.chain(rows) {
        for _ in 0..200 {
            let mut fields = fields.clone().into_bytes();
            let mut bytes = bytes.clone();
            let (place, signs) = (chance.usize(..fields.len()), b"#?[]{}<>:;,.`1 ");
            match chance.bool() {
                true => fields[place] = signs[chance.usize(..signs.len())],
                false => *chance.choice(&mut bytes).unwrap() = chance.u8(..),
            }
            decoded += usize::from(decode(&String::from_utf8(fields).unwrap(), &bytes).is_ok());
        }
    }
    assert!(decoded > 500, "only {decoded} got as far as a value");
}
