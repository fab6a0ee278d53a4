//! A look follows Hive, and a copy loses nothing.

use serde_json::{Value, json};

use crate::shell::Shell;

/// A column's type, a field that fits it and one that does not, the kind of that loss, and what the refusal shows.
const LOSSES: [(&str, &str, &str, &str, &str); 8] = [
    ("int", "7", "N/A", "unparsable", "column n: 'N/A'"),
    ("decimal(4,2)", "1.5", "1.239", "rounded", "column n: '1.239'"),
    ("double", "0.5", "1234567890123456.78", "rounded", "column n: '1234567890123456.78'"),
    ("varchar(2)", "ab", "abc", "cut", "column n: 'abc'"),
    ("date", "2020-01-01", "2020-01-01 10:00:00", "cut", "column n: '2020-01-01 10:00:00'"),
    ("array<struct<a:int,b:int>>", "1\x022", "1\x02x", "unparsable", "column n: 'x'"),
    ("map<string,int>", "a\x031", "a\x031\x02a\x032", "map_entry", "column n: the map key 'a'"),
    ("int", "7", "7\x01more", "extra", "column _c2: 'more'"),
];

/// Each kind of copy of the input `$IN`, and a command that counts the rows that it stored.
const COPIES: [(&str, &str); 7] = [
    ("convert $IN -o out.parquet", "seqtool count out.parquet"),
    ("convert $IN -o out.tsv", "seqtool count out.tsv"),
    ("filter $IN --where 'id > 0' -o out.jsonl", "seqtool count out.jsonl"),
    ("sort $IN --key id -o out.seq", "seqtool count out.seq"),
    ("convert $IN --to csv --parts 2 --key id -o out", "seqtool count out"),
    ("export sql sqlite:out.db $IN --table t --create", "seqtool import sql sqlite:out.db --table t | wc -l"),
    ("verify $IN --json >out.json", "grep -o 'records\":[0-9]*' out.json | cut -d: -f2"),
];

/// Three rows in `t`, of which the second is `bad`, as the text table `t.sql` and the SequenceFile table `s.sql`.
fn with_dirty_table(column_type: &str, good: &str, bad: &str) -> Shell {
    let shell = Shell::new();
    shell.write("t/000000_0", format!("1\x01{good}\n2\x01{bad}\n3\x01{good}\n"));
    shell.write("t.sql", format!("CREATE TABLE dirty (id int, n {column_type})"));
    shell.write("s.sql", format!("CREATE TABLE dirty (id int, n {column_type}) STORED AS SEQUENCEFILE"));
    shell.write("spec", format!("hive(id int, n {column_type})"));
    shell.run("seqtool convert t --from text --key-class NullWritable -o s");
    shell
}

fn lines_of(shell: &Shell, name: &str) -> Vec<Value> {
    String::from_utf8(shell.read(name))
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn each_loss_stops_each_copy_however_the_schema_is_given() {
    for (column_type, good, bad, kind, shown) in LOSSES {
        let shell = with_dirty_table(column_type, good, bad);
        for input in ["t --ddl t.sql", "s --ddl s.sql", "s --value-as @spec"] {
            shell.says(0, &format!("seqtool cat {input} --format csv"), &["values were lost: 1 "]);
            shell.says(1, &format!("seqtool cat {input} --format csv --strict"), &[shown]);
            for (copy, count) in COPIES {
                let copy = format!("rm -rf out* bad.jsonl; seqtool {}", copy.replace("$IN", input));
                shell.says(1, &copy, &[shown, "--lenient", "--bad-rows"]);
                shell.run(
                    "test ! -e out -a ! -e out.parquet -a ! -e out.tsv -a ! -e out.jsonl -a ! -e out.seq",
                );
                assert_eq!(shell.ends(0, &format!("{copy} --lenient; {count}")).0, "3\n", "{copy}");
                assert_eq!(
                    shell.ends(0, &format!("{copy} --bad-rows bad.jsonl; {count}")).0,
                    "2\n",
                    "{copy}"
                );
                let [row] = &lines_of(&shell, "bad.jsonl")[..] else { panic!("{copy}") };
                assert_eq!((&row["record"], &row["text"]), (&json!(2), &json!(format!("2\x01{bad}"))));
            }

            let diff = format!("seqtool diff {} {input} --json", &input[..1]);
            let proof: Value = serde_json::from_str(&shell.says(1, &diff, &[shown])).unwrap();
            assert_eq!(proof["equal"], false);
            let proof: Value = serde_json::from_str(&shell.ends(0, &format!("{diff} --lenient")).0).unwrap();
            assert_eq!(
                (&proof["a"]["losses"][0]["kind"], &proof["a"]["losses"][0]["count"]),
                (&json!(kind), &json!(1))
            );

            shell.run(&format!("rm -rf out*; seqtool convert {input} --select id -o out.csv"));
            shell.run(&format!("seqtool sort {input} --key id --select id -o out.jsonl"));
        }
        shell.run("seqtool convert s --ddl s.sql -o bytes.seq; seqtool filter s --ddl s.sql --where 'id > 0' -o kept.seq");
        shell.says(
            1,
            "seqtool convert s --ddl s.sql --strict -o strict.seq",
            &["table dirty", "s: record 2", shown],
        );
    }
}

#[test]
fn a_header_s_schema_and_a_jar_s_are_held_to_the_same_rule() {
    let shell = Shell::with_orders();
    shell.says(1, "seqtool convert orders.seq --value-as 'hive(id int, city string)' -o a.csv", &["'9.50'"]);
    shell.says(2, "seqtool cat orders.seq --value-as 'hive(city string, id string)'", &["goes by place"]);
    shell.says(1, "LC_ALL=C sed 's/Oslo/Os\\x01o/' <(seqtool convert orders.seq --compression none -o -) | seqtool convert - -o b.csv", &["header says 3"]);

    // The second trip is cut short.
    let jar = "--jar $DATA/jars/idioms.jar";
    shell.run("seqtool cat $DATA/jars/trips.seq --format hex | sed '2s/..$//' >t.hex");
    shell.run("seqtool convert t.hex --key-class Text --value-class idioms.Trip -o t.seq");
    shell.says(1, &format!("seqtool convert t.seq {jar} -o t.jsonl"), &["record 2"]);
    assert_eq!(
        shell
            .ends(
                0,
                &format!("seqtool convert t.seq {jar} --bad-rows bad -o t.jsonl; wc -l <t.jsonl; wc -l <bad")
            )
            .0,
        "1\n1\n"
    );
}

#[test]
fn a_copy_refuses_or_keeps_every_value_among_its_rows_or_its_bad_rows() {
    const FIELDS: [&str; 12] =
        ["", "\\N", "7", "-12", "1.5", "1.25", "1.239", "N/A", "$100", "abc", "abcd", "9999999999"];
    let mut random = fastrand::Rng::with_seed(29);
    for round in 0..12 {
        let shell = Shell::new();
        let dirt = [0, 1, 30, 1000][round % 4];
        let mut row = |id: usize| match random.usize(..1000) < dirt {
            true => [id.to_string()]
                .into_iter()
                .chain((0..random.usize(..6)).map(|_| random.choice(FIELDS).unwrap().into()))
                .collect(),
            false => vec![id.to_string(), "7".into(), "1.25".into(), "abc".into()],
        };
        let rows: Vec<Vec<String>> = (0..[50, 3000, 20_000][round % 3]).map(&mut row).collect();
        shell.write("t/0", rows.iter().map(|row| row.join("|") + "\n").collect::<String>());
        shell.write("t.sql", "CREATE TABLE t (id int, n int, p decimal(5,2), s varchar(3)) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'");

        let is_copied = shell
            .command("seqtool convert t --ddl t.sql -o whole.parquet")
            .output()
            .unwrap()
            .status
            .success();
        shell.ends(0, "seqtool convert t --ddl t.sql --bad-rows bad -o a.parquet; seqtool cat a.parquet --format jsonl --values >good");
        let good = lines_of(&shell, "good");
        let bad = lines_of(&shell, "bad");
        assert_eq!((is_copied, good.len() + bad.len()), (bad.is_empty(), rows.len()));
        assert!(bad.is_sorted_by_key(|row| row["record"].as_u64()));

        for row in bad {
            assert_eq!(row["text"], rows[row["record"].as_u64().unwrap() as usize - 1].join("|"));
        }
        for row in good {
            let stored = &rows[row["id"].as_u64().unwrap() as usize];
            for (place, field) in
                stored.iter().enumerate().filter(|(_, field)| !["", "\\N"].contains(&&***field))
            {
                let copied = &row[["id", "n", "p", "s"][place]];
                assert!(
                    copied == field || copied.is_number() && copied.as_f64() == field.parse().ok(),
                    "{stored:?} became {row}"
                );
            }
        }
    }
}

#[test]
fn what_cannot_be_decoded_is_set_aside_too() {
    let shell = Shell::new();
    shell.write("a.jsonl", "{\"u\":\n{\"u\":2}\n{\"u\n{\"u\":4}\n");
    shell.write("a.csv", "u,v\n1,a\nx,b\n3\n4,d\n");
    let jsonl = "seqtool convert a.jsonl --bad-rows bad1 --report -o b.jsonl; cat b.jsonl";
    let kept = "{\"key\":1,\"value\":{\"u\":2}}\n{\"key\":3,\"value\":{\"u\":4}}\n";
    assert_eq!(shell.says(0, jsonl, &["4 records in, 2 records out"]), kept);
    assert_eq!(lines_of(&shell, "bad1")[1]["text"], "{\"u");

    let csv = "seqtool convert a.csv --value-as 'hive(u int)' --bad-rows bad2 --limit 2 -o b.csv";
    assert_eq!(shell.ends(0, &format!("{csv}; cat b.csv")).0, "u,v\n1,a\n4,d\n");
    let cells: Vec<_> = lines_of(&shell, "bad2").iter().map(|row| row["cells"].clone()).collect();
    assert_eq!(cells, [json!(["x", "b"]), json!(["3"])]);

    shell.says(1, &format!("rm b.csv; {csv}"), &["earlier job"]);
    shell.ends(0, &format!("{csv} --force; test $(wc -l <bad2) = 2"));
    shell.says(1, "seqtool convert a.jsonl --bad-rows a.csv --force -o c.csv", &["holds no bad rows"]);
}

#[test]
fn keys_partitions_and_files_are_not_left_behind() {
    let shell = Shell::with_table();
    shell.says(1, "seqtool convert sales --ddl sales.sql -o a.seq", &["partition column day"]);
    shell.says(1, "seqtool convert 'sales/*/0*' -o a.csv", &["different partition folders"]);
    shell.run("seqtool convert sales --ddl sales.sql --to kv -o a.tsv");

    shell.run("mkdir sales/day=soon; printf 'k\\t1|x\\n' | seqtool convert - --from kv -o sales/day=soon/0");
    let convert = "rm -f a.csv; seqtool convert sales --ddl sales.sql -o a.csv";
    shell.says(1, convert, &["column day: 'soon'"]);
    shell.says(1, &format!("{convert} --where \"day > '2021-01-01'\""), &["column day: 'soon'"]);
    shell.run(&format!("{convert} --select id; mv sales/day=soon sales/day=2021-01-01"));
    shell.says(1, convert, &["the key 'k'", "--key-as Text"]);
    assert_eq!(
        shell.run("seqtool convert sales/day=2021-01-01 --ddl sales.sql --key-as Text --to csv -o -"),
        "key,id,name,day\nk,1,x,2021-01-01\n"
    );

    let convert = format!("{convert} --values");
    shell.says(1, &format!("cp a.tsv sales/stray; {convert}"), &["sales/stray", "no partition folder"]);
    shell.says(
        1,
        &format!("mv sales/stray sales/.stray; mkdir sales/_temporary; {convert}"),
        &["has not finished"],
    );
    let proof = shell.run(&format!(
        "touch sales/_SUCCESS; {convert}; seqtool diff sales a.csv --ddl sales.sql --select id --json"
    ));
    let proof: Value = serde_json::from_str(&proof).unwrap();
    assert_eq!(proof["a"]["left_out"][0], json!({"path": "sales/.stray", "reason": "hidden"}));
    assert_eq!(proof["options"][0], json!({"name": "select", "value": "id"}));
    assert_eq!(proof["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_folder_that_only_its_metadata_explains_is_refused_by_name() {
    for (files, name) in [
        ("_delta_log/0.json", "Delta"),
        ("_spark_metadata/0", "Spark stream"),
        ("metadata/v1.metadata.json", "Iceberg"),
        ("_masterindex", "HAR"),
        ("base_0000002/0", "transactional"),
    ] {
        let shell = Shell::new();
        files.split(' ').chain(["part-0.txt"]).for_each(|file| shell.write(&format!("t/{file}"), "1\n"));
        shell.says(1, "seqtool count t -r --from text --lenient", &[name]);
    }
}

#[test]
fn an_output_refuses_what_would_not_read_back() {
    let shell = Shell::new();
    shell.write("a.csv", "id,s\n1,\n2,\"\"\n");
    assert_eq!(
        shell.run("seqtool convert a.csv -o a.parquet; seqtool cat a.parquet --format csv"),
        "id,s\n1,\n2,\"\"\n"
    );
    shell.says(1, "seqtool convert a.csv --select s -o s.csv", &["column s", "--output-null"]);
    shell.says(1, "seqtool convert a.csv --partition-by s --to csv -o by", &["column s", "--lenient"]);
    shell.says(1, "printf 'id,s\\n1,\"\"\\n2,\\n' >b.csv; seqtool diff a.csv b.csv", &["differ"]);
    shell.says(
        1,
        r#"printf '{"n":5}\n{"n":"N/A"}' >n.jsonl; seqtool filter n.jsonl --where 'value.n > 1' -o m.csv"#,
        &["N/A", "compared"],
    );

    let map = "00\t0000000002850000000185000000058600000000000000018500000006";
    shell.write("m.hex", map);
    assert_eq!(
        shell.run("seqtool cat m.hex --key-class Text --value-class MapWritable --format jsonl --values"),
        "{\"1 (IntWritable)\":5,\"1 (LongWritable)\":6}\n"
    );
}

#[test]
fn diff_names_the_column_even_if_rows_are_missing() {
    let shell = Shell::new();
    shell.write("a.csv", "id,s\n1,a\n2,b\n3,c\n");
    shell.write("b.csv", "id,s\n1,a\n2,x\n");
    assert!(shell.ends(1, "seqtool diff a.csv b.csv").0.contains("columns that differ: s\n"));
    assert!(
        shell.ends(1, "echo x >x.csv; echo y >y.csv; seqtool diff x.csv y.csv").0.contains("only in A: x")
    );
}

#[test]
fn a_resumed_job_does_not_forget_what_it_lost() {
    let shell = Shell::new();
    shell.write("t.sql", "CREATE TABLE t (id int, n int) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'");
    shell.write("t/000000_0", "1|10\n2|N/A\n");
    let convert = "seqtool convert t --ddl t.sql --to parquet --resume -o out";
    shell.says(0, &format!("{convert} --bad-rows bad"), &["bad"]);
    shell.says(0, &format!("{convert} --bad-rows bad"), &["had losses"]);
    shell.says(1, convert, &["N/A"]);
    assert_eq!(shell.says(0, &format!("{convert} --lenient; seqtool count out"), &[]), "2\n");
}

#[test]
fn keys_that_hold_data_survive_a_key_column_and_a_definition_of_text() {
    let shell = Shell::new();
    shell.write("a.jsonl", "{\"key\":\"u1\",\"value\":{\"a\":2}}\n");
    assert_eq!(
        shell.run("seqtool sort a.jsonl --value-as 'hive(a int)' --key a --format csv"),
        "key,a\nu1,2\n"
    );
    shell.write("t.sql", "CREATE TABLE t (id int)");
    shell.run(r"for key in a b; do printf '%s\t1\n' $key | seqtool convert - --from kv -o $key.seq; done");
    shell.says(1, "seqtool diff a.seq b.seq --ddl t.sql", &["key"]);
}

#[test]
fn only_text_has_header_lines() {
    let shell = Shell::new();
    shell.write("t.sql", "CREATE TABLE t (id string) TBLPROPERTIES ('skip.header.line.count'='1')");
    shell.write("t/0", "id\n1\n");
    shell.run("seqtool convert t --ddl t.sql -o t.seq; seqtool diff t t.seq --ddl t.sql");
}

#[test]
fn loose_files_beside_deltas_stop_a_copy() {
    let shell = Shell::new();
    shell.write("t.sql", "CREATE TRANSACTIONAL TABLE t (a int)");
    shell.write("t/delta_0000001_0000001_0000/000000_0", "1\n");
    shell.write("t/loose", "9\n");
    shell.says(1, "seqtool convert t --ddl t.sql -o a.csv", &["t/loose", "--lenient"]);
    assert_eq!(shell.says(0, "seqtool count t --ddl t.sql", &["t/loose"]), "2\n");
}

#[test]
#[cfg(feature = "sqlite")]
fn hex_in_csv_is_not_taken_for_base64() {
    let shell = Shell::new();
    shell.write("a.csv", "id,b\n1,00ff10ab\n");
    let typed = "--value-as 'hive(b binary)'";
    shell.ends(0, &format!("seqtool export sql sqlite:a.db a.csv --table t --create {typed}"));
    shell.says(
        1,
        "seqtool export sql sqlite:a.db a.csv --table t",
        &["could be base64, hex or plain text", "--value-as"],
    );
    shell.ends(0, &format!("seqtool export sql sqlite:a.db a.csv --table t {typed}"));
}
