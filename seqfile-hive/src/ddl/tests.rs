use super::*;

const TYPED: &str = r#"
        -- It's ours; don't drop.
        USE shop;
        create external table if not exists shop.`Orders` (
          ID int not null disable comment 'the customer\'s', `check` DECIMAL( 8, 2 ) default -1.5,
          place struct<City:string comment "a|b", since : timestamp with local time zone>,
          constraint pk primary key (id) disable novalidate)
        partitioned by (dt date) clustered by (id) sorted by (id desc) into 2 buckets
        row format delimited fields terminated by '\u007c' escaped by '\\' map keys terminated by '\003'
        stored as rcfile location 'hdfs://a/b' tblproperties ('a'='x' 'y');
        ALTER TABLE orders ADD CONSTRAINT nn CHECK (change > 0);"#;

const SIGNS: [char; 9] = ['\'', '`', '(', '<', ',', ';', '\\', 'é', '-'];

fn columns(columns: &[Column]) -> String {
    columns
        .iter()
        .map(|column| format!("{} {}", column.name, column.data_type.data_type()))
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn a_typed_statement_reads_the_same_in_beelines_box() {
    let boxed: String = TYPED.lines().map(|line| format!("| {line}  |\r\n")).collect();
    let boxed = format!(
        "0: jdbc:hive2://a> show create table t;\n+---+\n| createtab_stmt |\n+---+\n{boxed}+---+\n9 rows selected"
    );
    for table in [TYPED, &boxed].map(|ddl| parse(ddl).unwrap()) {
        assert_eq!(
            columns(&table.storage.columns),
            "id int, check decimal(8,2), place struct<city:string,since:timestamptz>"
        );
        assert_eq!(columns(&table.partition_columns), "dt date");
        assert_eq!(table.storage.serde, LAZY_BINARY_COLUMNAR);
        assert_eq!(table.storage.serde_properties.values().collect::<Vec<_>>(), ["\\", "|", "\x03"]);
        assert_eq!(table.properties["a"], "xy");
    }
}

#[test]
fn what_would_change_the_rows_is_refused_with_its_line() {
    let cases = [
        ("create table t (a int\n b int)", 2, "'b'"),
        ("create table t (a int)\nstored as kudu", 1, "KUDU"),
        ("create table t (a int);\nalter table t add columns (b int)", 2, "ALTER"),
        ("create table t (a int);\ncreate table u (a int)", 2, "second"),
        ("\ncreate view v as select 1", 2, "view"),
        ("create table t (\na interval)", 2, "interval"),
    ];
    for (ddl, line, word) in cases {
        let error = parse(ddl).unwrap_err();
        assert!(error.line() == Some(line) && error.message().contains(word), "{error}");
    }
}

#[test]
fn a_changed_statement_is_a_table_or_an_error() {
    let mut random = fastrand::Rng::with_seed(19);
    let mut tables = 0;
    for _ in 0..5000 {
        let mut ddl: Vec<char> = TYPED.chars().collect();
        let at = random.usize(..ddl.len());
        ddl.splice(at..ddl.len().min(at + random.usize(..9)), random.choice(SIGNS));
        tables += usize::from(parse(&String::from_iter(ddl)).is_ok());
    }
    assert!((500..4500).contains(&tables), "{tables}");
}

#[test]
fn sparks_forms_give_the_partition_columns() {
    let plain = "CREATE TABLE c.db.t (dt DATE, a MAP<STRING COLLATE UTF8_BINARY, DECIMAL>) USING text PARTITIONED BY (dt)";
    let boxed = format!("+---+\n|createtab_stmt|\n+---+\n|{}\n|\n+---+", plain.replace(" USING", "\nUSING"));
    for table in [plain, &boxed].map(|ddl| parse(ddl).unwrap()) {
        assert_eq!(columns(&table.storage.columns), "a map<string,decimal(10,0)>");
        assert_eq!(columns(&table.partition_columns), "dt date");
    }
}

#[test]
fn the_container_has_its_usual_serde_unless_one_is_named() {
    let cases = [
        ("", table::TEXT_INPUT, table::LAZY_SIMPLE),
        ("stored as sequencefile", table::SEQUENCE_INPUT, table::LAZY_SIMPLE),
        ("stored as jsonfile", table::TEXT_INPUT, JSON),
        ("row format serde 'my.SerDe' stored as rcfile", table::RC_INPUT, "my.SerDe"),
        ("stored as inputformat 'my.In' outputformat 'my.Out'", "my.In", table::LAZY_SIMPLE),
    ];
    for (clauses, input_format, serde) in cases {
        let storage = parse(&format!("create table t (a int) {clauses}")).unwrap().storage;
        assert_eq!((&*storage.input_format, &*storage.serde), (input_format, serde));
    }
}

#[test]
fn strings_have_hives_escapes() {
    let cases = [
        (r"\t\n\r\0\b\Z", "\t\n\r\0\x08\x1a"),
        (r"\001\177\u00e9", "\x01\x7fé"),
        (r"\376\x\u12\01", "376xu12\u{0}1"),
        (r"\%\_\\\'", r"\%\_\'"),
        ("-- ; /* \" |", "-- ; /* \" |"),
    ];
    for (typed, meant) in cases {
        let table = parse(&format!("create table t (a int) tblproperties ('a' = '{typed}')")).unwrap();
        assert_eq!(table.properties["a"], meant);
    }
}

#[test]
fn any_nested_type_reads_whatever_its_case_and_spacing() {
    fn any_type(random: &mut fastrand::Rng, depth: usize) -> String {
        let kind = random.usize(..if depth == 0 { 3 } else { 6 });
        let mut part = || any_type(random, depth - 1);
        match kind {
            0..3 => ["bigint", "decimal(9,2)", "timestamp"][kind].into(),
            3 => format!("array<{}>", part()),
            4 => format!("map<string,{}>", part()),
            _ => format!("struct<comment:{},key:{}>", part(), part()),
        }
    }
    let mut random = fastrand::Rng::with_seed(19);
    for _ in 0..500 {
        let meant = any_type(&mut random, 4);
        let mut typed = String::new();
        for letter in meant.chars() {
            let gaps: &[_] = if letter.is_alphanumeric() { &[""] } else { &["", " ", "\r\n", " -- it's\n"] };
            let gap = random.choice(gaps).unwrap();
            let capital = letter.to_ascii_uppercase();
            typed += &format!("{gap}{}{gap}", if random.bool() { letter } else { capital });
        }
        let table = parse(&format!("create table t (a {typed})")).unwrap();
        assert_eq!(columns(&table.storage.columns), format!("a {meant}"));
    }
}

#[test]
fn a_type_of_endless_depth_is_refused() {
    let error = parse(&format!("create table t (a {})", "array<".repeat(100_000))).unwrap_err();
    assert_eq!(error.kind(), seqfile_core::ErrorKind::Limit, "{error}");
}
