//! `diff`.

use serde_json::{Value, json};

use crate::shell::Shell;

/// For each column: its name, its type, a value, and the same with the least change.
const COLUMNS: [(&str, &str, &str, &str); 17] = [
    ("flag", "boolean", "true", "false"),
    ("tiny", "tinyint", "-128", "-127"),
    ("big", "bigint", "9007199254740992", "9007199254740993"),
    ("ratio", "float", "0.1", "0.10000001"),
    ("score", "double", "0.3", "0.30000000000000004"),
    ("odd", "double", r#""NaN""#, "null"),
    ("price", "decimal(30,2)", "1234567890123456789012.50", "1234567890123456789012.51"),
    ("name", "string", r#""\"a\",\n1.0""#, r#""\"a\",\n1.00""#),
    ("code", "string", r#""007""#, r#""7""#),
    ("photo", "binary", r#""AP8=""#, r#""AP4=""#),
    ("day", "date", r#""1500-02-28""#, r#""1500-03-01""#),
    ("opens", "time", r#""08:00:00""#, r#""08:00:00.000001""#),
    ("seen", "timestamp", r#""2020-02-29T12:00:00""#, r#""2020-02-29T12:00:00.000001""#),
    ("sent", "timestamptz", r#""2020-02-29T12:00:00Z""#, r#""2020-02-29T12:00:00+01:00""#),
    ("items", "array<binary>", r#"["AQ==",null]"#, r#"[null,"AQ=="]"#),
    ("tags", "map<int,decimal(3,1)>", r#"{"1":1.5,"2":null}"#, r#"{"1":1.5}"#),
    ("place", "struct<zip:int,since:date>", r#"{"zip":1,"since":"2020-01-01"}"#, r#"{"zip":1}"#),
];
const FORMATS: [&str; 4] = ["seq", "parquet", "csv", "jsonl"];

/// Writes `NAME.seq` and its copies in all formats: a row of values, a row of nulls, and one that may have a change.
fn write_table(shell: &Shell, name: &str, changed: &str) {
    let row = |id, changed| {
        let members = COLUMNS
            .map(|(name, _, old, new)| format!("\"{name}\":{}", if name == changed { new } else { old }));
        format!("{{\"id\":{id},{}}}\n", members.join(","))
    };
    shell.write("rows.jsonl", row(1, "") + "{\"id\":2}\n" + &row(3, changed));
    let spec = COLUMNS.map(|(name, data_type, ..)| format!("{name} {data_type}")).join(", ");
    for format in FORMATS {
        shell.run(&format!(
            "seqtool convert rows.jsonl --value-as 'hive(id int, {spec})' --force -o {name}.{format}"
        ));
    }
}

#[track_caller]
fn report(shell: &Shell, status: i32, arguments: &str) -> Value {
    serde_json::from_str(&shell.ends(status, &format!("seqtool diff --json {arguments}")).0).unwrap()
}

#[test]
fn copies_in_any_two_formats_are_equal_and_a_typed_table_has_one_digest() {
    let shell = Shell::new();
    write_table(&shell, "t", "");
    let digest = &report(&shell, 0, "t.seq t.seq")["a"]["digest"];
    for (a, b) in FORMATS.into_iter().flat_map(|a| FORMATS.map(|b| (a, b))) {
        let report = report(&shell, 0, &format!("t.{a} t.{b}"));
        assert_eq!((&report["equal"], &report["b"]["rows"]), (&json!(true), &json!(3)));
        assert!(!["seq", "parquet"].contains(&a) || report["a"]["digest"] == *digest, "{a} {b}");
    }
}

#[test]
fn the_least_change_of_every_type_is_found_in_every_format() {
    let shell = Shell::new();
    write_table(&shell, "old", "");
    for (column, ..) in COLUMNS {
        write_table(&shell, "new", column);
        for format in FORMATS {
            let report = report(&shell, 1, &format!("old.parquet new.{format}"));
            assert_eq!(report["differing_columns"], json!([column]), "{format}");
            for side in ["a", "b"] {
                let examples = report[side]["examples"].as_array().unwrap();
                assert!(
                    matches!(&examples[..], [one] if [json!(3), json!("3")].contains(&one["row"]["id"])),
                    "{report}"
                );
            }
        }
    }
}

#[test]
fn partitions_are_reported_whatever_the_other_side_has() {
    let shell = Shell::new();
    shell.write("t/dt=1/000000_0.txt", "1|9.5\n2|3\n");
    shell.write("t/dt=2/000000_0.txt", "3|1.25\n");
    let table = "-r --value-as 'hive(id int, price decimal(5,2))' --field-delimiter '|'";
    shell.write("same.csv", "DT,price,id\n2,1.25,3\n1,3.00,2\n1,9.50,1\n");
    shell.write("other.csv", "DT,price,id\n2,1.26,3\n1,3.00,2\n1,9.50,1\n");

    assert!(shell.run(&format!("seqtool diff t same.csv {table}")).starts_with("equal\n"));
    let text = shell.says(1, &format!("seqtool diff t other.csv {table}"), &["differ"]);
    for line in [
        "columns that differ: price",
        "1 of 2\n  dt=2: 1 row in A, 1 in B",
        r#"{"dt":"2","id":3,"price":1.25}"#,
    ] {
        assert!(text.contains(line), "{text}");
    }
    report(&shell, 0, &format!("t other.csv {table} --where \"dt = '1'\""));
    report(&shell, 0, &format!("t other.csv {table} --select id,dt"));
}

#[test]
fn json_lines_stand_for_rows_with_or_without_keys_and_partitions() {
    let shell = Shell::new();
    shell.write("t/dt=1/a.csv", "id,name\n1,x\n");
    shell.run("seqtool convert t -r -o all.jsonl");
    shell.write("bare.jsonl", r#"{"Name":"x","dt":1,"id":1,"unused":null}"#);
    shell.write("more.jsonl", r#"{"name":"x","dt":1,"id":1,"more":2}"#);
    report(&shell, 0, "t all.jsonl -r");
    report(&shell, 0, "bare.jsonl t -r");
    assert_eq!(
        report(&shell, 1, "t more.jsonl -r")["b"]["examples"][0]["row"]["(other members)"],
        json!({"more": 2})
    );
}

#[test]
fn records_are_equal_in_any_order_and_compression_and_a_lost_one_is_shown() {
    let shell = Shell::with_pairs(5000);
    shell.run("seqtool sort pairs.seq --codec zstd --parts 3 -o parts; seqtool diff pairs.tsv parts");
    shell.run("tail -n +2 pairs.tsv > fewer.tsv");
    let lost = json!([{"row": {"key": "key0000000", "value": "value 0 0"}, "times": 1}]);
    assert_eq!(report(&shell, 1, "parts fewer.tsv")["a"]["examples"], lost);
    assert!(shell.says(1, "cat pairs.seq | seqtool diff - fewer.tsv", &["differ"]).contains("pipe"));
    shell.says(1, "seqtool diff parts fewer.tsv > >(true)", &["differ"]);
}

#[test]
fn lines_are_equal_in_any_order_but_lost_keys_are_a_difference() {
    let shell = Shell::new();
    shell.write("a.txt", "one\nthree\n");
    shell.write("b.txt", "three\none\n");
    shell.write("keyed.tsv", "k\tone\nk\tthree\n");
    shell.run("seqtool diff a.txt b.txt; seqtool convert a.txt -o a.parquet; seqtool diff a.txt a.parquet");
    assert_eq!(report(&shell, 1, "keyed.tsv a.txt")["differing_columns"], json!(["key"]));
}

#[test]
fn parquet_for_old_hive_and_in_a_zone_has_the_same_rows() {
    let shell = Shell::new();
    write_table(&shell, "t", "");
    shell.run("seqtool convert t.seq --legacy-types -o old.parquet; seqtool diff t.seq old.parquet");
    shell.run("seqtool convert t.seq --output-timezone Asia/Tokyo -o zoned.parquet");
    assert_eq!(report(&shell, 1, "t.seq zoned.parquet")["differing_columns"], json!(["seen"]));
    report(&shell, 0, "t.seq zoned.parquet --output-timezone Asia/Tokyo");
}

#[test]
fn a_time_that_the_zone_skips_is_a_change() {
    let shell = Shell::new();
    let flags = "--value-as 'hive(at timestamp)' --output-timezone America/Los_Angeles";
    shell.write("skipped.csv", "at\n2024-03-10 02:30:00\n");
    shell.write("later.csv", "at\n2024-03-10 03:30:00\n");
    let convert = format!("seqtool convert skipped.csv {flags} -o a.parquet");
    shell.says(1, &convert, &["2024-03-10T02:30:00", "skipped"]);
    shell.says(0, &format!("{convert} --lenient"), &["changed"]);
    assert_eq!(
        report(&shell, 1, &format!("skipped.csv a.parquet {flags}"))["differing_columns"],
        json!(["at"])
    );
    report(&shell, 0, &format!("later.csv a.parquet {flags}"));
}

#[test]
fn a_field_that_does_not_fit_is_counted_once() {
    let shell = Shell::new();
    shell.write("a.txt", "1\nx\n");
    shell.write("b.txt", "1\n2\n");
    let (_, said) = shell.ends(1, "seqtool diff a.txt b.txt --value-as 'hive(n int)' --lenient");
    assert_eq!((said.matches("unparsable").count(), said.contains(" 1 unparsable")), (1, true), "{said}");
}

#[test]
fn an_empty_folder_is_equal_to_a_table_without_rows() {
    let shell = Shell::new();
    shell.write("none.csv", "id,name\n");
    shell.write("one.csv", "id,name\n1,x\n");
    shell.run("mkdir out; touch out/_SUCCESS");
    report(&shell, 0, "none.csv out");
    report(&shell, 1, "one.csv out");
}

#[test]
fn what_cannot_be_compared_is_never_equal() {
    let shell = Shell::with_pairs(100);
    assert_eq!(
        shell.says(1, "head -c 2000 pairs.seq > cut.seq; seqtool diff cut.seq cut.seq", &["cut.seq"]),
        ""
    );
    shell.says(2, "seqtool diff - - < pairs.seq", &["standard input"]);
    shell.says(2, "seqtool diff pairs.seq pairs.seq --no-header", &["--no-header", "neither"]);
}

#[test]
fn files_that_end_at_the_same_damage_are_not_equal() {
    let shell = Shell::new();
    shell.write("a.csv", "id,name\n1,ann\n2,\"bob\n");
    shell.write("b.csv", "id,name\n1,ann\n2,\"eve\n");
    let (report, _) = shell.ends(1, "seqtool diff a.csv b.csv --keep-going");
    assert!(report.starts_with("different") && report.contains("not read to its end: b.csv"), "{report}");
}

#[test]
#[cfg(feature = "sqlite")]
fn a_table_of_a_database_is_one_side() {
    let shell = Shell::new();
    shell.write("a.csv", "id,name\n1,ann\n2,bob\n");
    shell.write("b.csv", "id,name\n1,ann\n");
    shell.run("seqtool export sql sqlite:a.db a.csv --table t --create --value-as 'hive(id int)'");

    let report: Value =
        serde_json::from_str(&shell.run("seqtool diff a.csv sqlite:a.db --table t --json")).unwrap();
    let sums = json!({"id": {"count": 2, "sum": "3"}, "name": {"count": 2, "octets": 6}});
    assert_eq!([&report["a"]["sums"], &report["b"]["sums"]], [&sums, &sums]);
    assert!(shell.ends(1, "seqtool diff b.csv sqlite:a.db --table t").0.contains("bob"));
    shell.says(2, "seqtool diff a.csv b.csv --table t", &["SQL database"]);
    shell.says(2, "seqtool diff a.csv b.csv --tables t", &["is for a database"]);
}
