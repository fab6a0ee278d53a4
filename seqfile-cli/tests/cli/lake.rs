//! Iceberg and Delta tables as output and as input. `interop/lake` has other programs read and write them.

use crate::shell::Shell;

const FORMATS: [&str; 2] = ["iceberg", "delta"];

#[test]
fn any_input_with_columns_becomes_a_table_that_reads_back() {
    for format in FORMATS {
        let shell = Shell::with_orders();
        shell.run(&format!(
            "seqtool convert orders.parquet --to {format} -o whole
             seqtool convert orders.seq --to {format} --partition-by city,total -o parts
             seqtool sort orders.seq --key city --to {format} -o sorted
             seqtool convert - --to {format} -o piped <orders.seq
             seqtool convert orders.seq --to {format} --where 'id > 9' -o empty
             for table in whole parts sorted piped; do seqtool diff orders.parquet $table; done"
        ));
        assert_eq!(
            shell.run("seqtool cat parts --where \"city = 'a/b'\" --format csv"),
            "id,city,total\n4,a/b,3.00\n"
        );
        shell.run(&format!("seqtool convert parts --from {format} --mirror --to parquet -o mirror"));
        assert_eq!(shell.run("ls mirror"), "_SUCCESS\ncity=Lima\ncity=Oslo\ncity=a%2Fb\n");
        assert_eq!(shell.run("seqtool cat empty --format csv"), "id,city,total\n");
    }
}

#[test]
fn types_are_widened_and_what_would_change_is_a_loss() {
    for format in FORMATS {
        let shell = Shell::new();
        shell.write(
            "t.sql",
            "CREATE TABLE t (n tinyint, s struct<a:smallint,b:array<timestamp>>, seen timestamp)",
        );
        shell.write("t/0", "-128\u{1}7\u{2}2020-01-01 00:00:00.5\u{1}1969-12-31 23:59:59.000001\n");
        let convert = format!("seqtool convert t --ddl t.sql --to {format}");
        shell.run(&format!("{convert} -o exact; seqtool diff t exact --ddl t.sql"));

        shell.write("t/1", "1\u{1}\\N\u{1}1969-12-31 23:59:59.123456789\n");
        shell.says(1, &format!("{convert} -o cut"), &["t/1", "column seen", ".123456789", "--lenient"]);
        assert!(!shell.path("cut").exists());
        assert_eq!(
            shell.ends(0, &format!("{convert} -o some --bad-rows bad; seqtool count some; wc -l <bad")).0,
            "1\n1\n"
        );
        shell.says(0, &format!("{convert} -o cut --lenient"), &["seen"]);
        assert!(shell.run("seqtool cat cut --format csv").ends_with("1,,1969-12-31T23:59:59.123456\n"));
    }
}

#[test]
fn what_only_delta_lacks_is_refused() {
    let shell = Shell::new();
    shell.write("a.jsonl", "{\"n\":1,\"s\":\"\",\"t\":\"10:00:00\"}\n{\"n\":2,\"t\":null}\n");
    let convert = "seqtool convert a.jsonl --value-as 'hive(n int, s string, t time)'";
    for (flags, cause) in [
        ("", "time of day"),
        ("--select 'n AS `a b`'", "'a b'"),
        ("--select n,s --partition-by s", "empty string"),
    ] {
        shell.says(1, &format!("{convert} {flags} --to delta -o d"), &[cause]);
        shell.run(&format!("rm -rf i; {convert} {flags} --to iceberg -o i"));
    }
    assert_eq!(
        shell.run("seqtool count i --where \"s = ''\"; seqtool count i --where 's IS NULL'"),
        "1\n1\n"
    );
}

#[test]
fn only_a_table_of_the_same_format_is_written_over_and_only_if_asked() {
    for (format, other) in [("iceberg", "delta"), ("delta", "iceberg")] {
        let shell = Shell::with_orders();
        let convert = format!("seqtool convert orders.parquet --to {format}");
        shell.run(&format!("{convert} -o t; mkdir mine; echo 1 >mine/notes"));
        shell.says(1, &format!("{convert} -o t"), &["exists already", "--resume", "--force"]);
        shell.says(1, &format!("{convert} -o mine --force"), &["is no table"]);
        for to in [other, "parquet --resume", "parquet --max-file-size 1M"] {
            shell.ends(1, &format!("seqtool convert orders.parquet --to {to} -o t --force"));
        }
        shell.says(1, &format!("seqtool convert t --to {format} -o t --force"), &["would change the input"]);

        shell.run(&format!("{convert} -o t --force --select city --where 'id = 2'"));
        assert_eq!(
            shell.run("seqtool cat t --format csv; find t -name '*.parquet' | wc -l"),
            "city\nOslo\n2\n"
        );
    }
}

#[test]
fn a_table_is_never_read_as_a_plain_folder() {
    for format in FORMATS {
        let shell = Shell::with_table();
        shell.run(&format!("mkdir lake; seqtool convert sales --ddl sales.sql --to {format} -o lake/t"));
        shell.says(1, "seqtool count lake -r", &["lake/t", "name this folder itself"]);
        for inside in ["$(find lake -name 'day=*' | head -1)", "'lake/t/*' -r", "'lake/*/*/*' -r"] {
            shell.says(1, &format!("seqtool count {inside}"), &["name this folder itself"]);
        }
        assert_eq!(shell.run("seqtool count 'lake/*'"), "6\n");
        shell.says(1, "seqtool count lake/t --ddl sales.sql", &["leave out any --ddl"]);
        shell.says(
            1,
            "rm $(find lake -name '*.parquet' | head -1); seqtool count lake/t",
            &["missing or has changed"],
        );
    }
}

#[test]
fn a_copy_of_an_iceberg_table_is_read_as_itself_and_is_not_written_to() {
    let shell = Shell::with_orders();
    shell.run("seqtool convert orders.parquet --to iceberg -o t; mv t moved");
    assert_eq!(shell.says(0, "seqtool count moved", &["was written at file://"]), "5\n");
    shell.says(1, "seqtool convert orders.parquet --to iceberg -o moved --force", &["been moved"]);
}

#[test]
fn a_table_has_no_permission_that_its_input_lacks() {
    for format in FORMATS {
        let shell = Shell::with_orders();
        shell.run(&format!(
            "chmod 600 orders.parquet; seqtool convert orders.parquet --to {format} --resume -o t"
        ));
        assert_eq!(shell.run("find t -type f -perm /077; stat -c %a t"), "700\n");
    }
}

#[test]
fn a_damaged_input_commits_nothing() {
    let shell = Shell::with_table();
    shell.run("truncate -s -3 sales/day=2020-01-02/000000_0");
    let convert = "seqtool convert sales --ddl sales.sql --to delta --keep-going --resume -o t";
    shell.says(1, convert, &["nothing was committed"]);
    shell.says(1, "seqtool count t -r", &["has not finished"]);
}
