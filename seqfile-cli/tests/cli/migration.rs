//! Partitioned output and mirrors.

use crate::shell::Shell;

const CONVERT: &str = "seqtool convert sales --ddl sales.sql --to parquet -o lake";
const IDS: &str = "seqtool cat lake -r --select id --format bare";

#[test]
fn rows_go_to_their_folders_in_every_table_format() {
    let shell = Shell::with_orders();
    for format in ["parquet", "csv", "seq"] {
        shell.run(&format!("seqtool convert orders.seq --partition-by CITY --to {format} -o {format}"));
        assert_eq!(shell.run(&format!("ls {format}")), "_SUCCESS\ncity=Lima\ncity=Oslo\ncity=a%2Fb\n");
        let rows = shell.run(&format!("seqtool cat {format} -r --select 'id, city' --format csv"));
        assert_eq!(rows, "id,city\n1,Lima\n3,Lima\n2,Oslo\n5,Oslo\n4,a/b\n");
    }
    shell.says(2, "seqtool convert orders.seq --partition-by id,city,total -o none", &["no column"]);
    shell.says(
        2,
        "seqtool convert orders.seq --select 'id, city AS _c' --partition-by _c -o none",
        &["_c", "--select"],
    );
}

#[test]
fn no_value_leads_out_of_the_output() {
    let shell = Shell::new();
    shell.write("a.csv", "n,p\n1,../../x\n2,..\n3,\n4,NULL\n");
    let convert = "seqtool convert a.csv --null NULL --partition-by p --to csv -o out";
    shell.says(1, convert, &["the string ''", "as null"]);
    shell.run(&format!("{convert} --where \"n <> '3'\""));
    assert_eq!(
        shell.run("find . -name 'part*' | sort"),
        "./out/p=..%2F..%2Fx/part-r-00000.csv\n./out/p=../part-r-00000.csv\n\
         ./out/p=__HIVE_DEFAULT_PARTITION__/part-r-00000.csv\n"
    );
}

#[test]
fn many_partitions_need_few_open_files() {
    let shell = Shell::new();
    shell.write(
        "a.csv",
        (0..1500).fold("n,p\n".to_owned(), |rows, n| rows + &format!("{n},{}\n", n * 7 % 300)),
    );
    assert_eq!(shell.run("ulimit -n 40; seqtool convert a.csv --partition-by p --to csv -o out; ls out | wc -l; seqtool count out -r"), "301\n1500\n");
}

#[test]
fn a_hive_table_keeps_its_partitions_and_gets_a_definition() {
    let shell = Shell::with_table();
    shell.run(&format!(
        "cp sales/day=2020-01-02/000000_0{{,_copy_1}}; {CONVERT} --max-file-size 256M; {CONVERT} --force"
    ));
    assert_eq!(
        shell.run(&format!("ls lake/day=2020-01-02; {IDS}")),
        "part-r-00000.parquet\n1011202120213031"
    );
    let definition = shell.run("cat lake/_table.sql");
    assert!(definition.starts_with(
        "CREATE EXTERNAL TABLE `lake` (\n  `id` int,\n  `name` string)\nPARTITIONED BY (\n  `day` date)\n"
    ));

    shell.run("seqtool convert sales --ddl sales.sql -o one.parquet");
    assert_eq!(shell.run("seqtool count one.parquet --where \"day = DATE '2020-01-02'\""), "4\n");
}

#[test]
fn a_mirror_can_keep_each_format() {
    let shell = Shell::with_orders();
    shell.run(
        "mkdir in; mv orders.* in; seqtool filter in --where \"city = 'Oslo'\" --mirror --keep-format -o out",
    );
    assert_eq!(
        shell.run("ls out; seqtool count out"),
        "_SUCCESS\norders.csv\norders.parquet\norders.seq\n6\n"
    );

    let lines = [
        ("a.jsonl", r#"{"n":1}"#),
        ("b.jsonl", r#"{"key":"k","value":{"n":1}}"#),
        ("c.txt", "n\t1"),
        ("d.tsv", "n\t1"),
    ];
    for (name, line) in lines {
        shell.write(name, format!("{line}\n{}\n", line.replace('1', "2")));
        let kept = shell.run(&format!(
            "seqtool filter {name} --grep 1 --mirror --keep-format -o {name}.d; cat {name}.d/{name}"
        ));
        assert_eq!(kept, format!("{line}\n"));
    }
}

#[test]
fn a_table_equals_each_of_its_copies() {
    let shell = Shell::new();
    shell
        .write("t.sql", "create table t (id int, name string) row format delimited fields terminated by '|'");
    shell.write("t/a.csv", "1|ann\n2|bob\n");
    for (copy, flags) in [("a.parquet", ""), ("a.seq", ""), ("a.csv", ""), ("parts", "--partition-by name")] {
        shell.run(&format!(
            "seqtool convert t --ddl t.sql {flags} -o {copy}; seqtool diff t {copy} --ddl t.sql"
        ));
    }
}

/// SequenceFiles are always sorted into their partitions, and so check the partitions that are written side by side.
#[test]
fn a_few_partitions_hold_what_a_sort_gives_them() {
    let shell = Shell::new();
    let place = |id: usize| {
        if id > 30_000 && id.is_multiple_of(7) {
            format!("late{}", id % 20)
        } else {
            ["a", "b c", ""][id % 3].into()
        }
    };
    let rows: String = (0..40_000).map(|id| format!("{id},{},{}\n", place(id), id % 2)).collect();
    shell.write("in.csv", format!("id,place,odd\n{rows}"));

    let written = |flags: &str| {
        shell.run(&format!(
            "seqtool convert in.csv --partition-by place,odd {flags} -o out --force; seqtool cat out -r --format csv"
        ))
    };
    let sorted = written("--to seq");
    assert_eq!(sorted.lines().count(), 40_001);
    for flags in ["--to parquet", "--to csv --threads 1", "--to parquet --max-file-size 20K --threads 5"] {
        assert!(written(flags) == sorted, "{flags}");
    }
}
