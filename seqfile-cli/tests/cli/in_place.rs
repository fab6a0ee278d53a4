//! `filter --in-place` removes what it was told to, from everywhere, and nothing else.

use std::fs::File;

use crate::shell::Shell;

const ERASE: &str = "seqtool filter sales --ddl sales.sql --where \"name = 'bob'\" --invert --in-place";
const FILE: &str = "sales/day=2020-01-02/000000_0";
const COUNT: &str = "seqtool count sales -r";

#[test]
fn only_the_files_that_lose_a_record_change() {
    let shell = Shell::with_table();
    let file = "sales/day=2020-01-02/000000_0";
    let erase = "seqtool filter sales --ddl sales.sql --where 'id = 21' --invert --in-place";
    shell.run(&format!("seqtool convert {file} --codec lz4 --meta a=b --crc -o new; mv new {file}; mv .new.crc $(dirname {file})/.000000_0.crc; chmod 640 {file}"));
    let state = format!(
        "seqtool info --json {file} | grep -o '\"version.*\"sync\":\"[0-9a-f]*'; stat -c %a {file}; ls -Ai sales/*1 sales/*3; ls -A sales/*2"
    );
    let before = shell.run(&state);
    let kept = shell.run(&format!("seqtool cat {file} --format hex --limit 1"));

    shell.says(0, &format!("{erase} --dry-run"), &["would remove 1 record from 1 of 3 files"]);
    shell.says(0, erase, &[&format!("{file}: removed 1 record"), "removed 1 record from 1 of 3 files"]);
    shell.says(0, erase, &["removed 0 records"]);
    assert_eq!((shell.run(&state), shell.run(&format!("seqtool cat {file} --format hex"))), (before, kept));
}

#[test]
fn nothing_changes_if_one_file_cannot() {
    let shell = Shell::with_orders();
    shell.says(
        2,
        "seqtool filter orders.seq orders.parquet --where 'id = 1' --in-place",
        &["orders.parquet", "--mirror"],
    );
    shell.says(2, "seqtool filter orders.seq --where 'id = 1' --select id --in-place", &["--select"]);
    shell.says(
        1,
        "head -c -9 orders.seq > cut; seqtool filter orders.seq cut --where 'id = 1' --in-place",
        &["cut"],
    );
    shell.says(
        2,
        "cp -r $DATA/mapfile .; seqtool filter mapfile/data --prefix key00 --in-place",
        &["MapFile"],
    );
    assert_eq!(shell.run("seqtool count orders.seq"), "5\n");
}

#[test]
fn rows_that_are_not_read_whole_are_not_judged() {
    let shell = Shell::with_table();
    for id in ["int", "string"] {
        shell.write(
            "wrong.sql",
            format!("CREATE TABLE t (id {id}, name string) PARTITIONED BY (day date) STORED AS SEQUENCEFILE"),
        );
        for condition in [
            "\"id = '10'\"",
            "\"id <> '10'\" --invert",
            "'name IS NULL' --invert",
            "\"name = 'bob'\" --invert",
        ] {
            shell.says(
                1,
                &format!("seqtool filter sales --ddl wrong.sql --in-place --where {condition}"),
                &["000000_0"],
            );
        }
    }
    shell.ends(
        1,
        "seqtool filter sales -r --value-as 'hive(id int, name string)' --where \"name <> 'bob'\" --in-place",
    );
    assert_eq!(shell.run(COUNT), "6\n");
}

#[test]
fn a_row_may_lack_newer_columns_but_not_have_more() {
    let shell = Shell::with_table();
    let erase = |columns| {
        format!(
            "seqtool filter sales -r --value-as 'hive({columns})' --field-delimiter '|' --where 'id = 10' --invert --in-place"
        )
    };
    let (_, said) = shell.ends(1, &erase("id int"));
    assert!(
        said.contains("ann") && said.contains("correct the DDL") && !said.contains("--lenient"),
        "{said}"
    );
    shell.says(0, &erase("id int, name int, added string"), &["removed 1 record"]);
}

#[test]
fn only_a_condition_that_decides_removes_a_record() {
    let shell = Shell::new();
    shell.write("a.tsv", "a\t{\"age\":42}\nb\t{\"age\":7}\nc\t{\"name\":\"x\"}\n");
    shell.run("seqtool convert a.tsv -o a.seq");
    let filter = "seqtool filter a.seq --value-as json --in-place --where";
    for (condition, words) in [
        ("'value.age > 10'", "record 3"),
        ("'value.agee IS NULL' --invert", "no record has value.agee"),
        ("'value.agee = 7' --invert", "no record has value.agee"),
        ("'value.name = 7' --invert", "cannot be compared"),
        ("\"key = 'A'\"", "keeps none of 3 records"),
    ] {
        shell.says(1, &format!("{filter} {condition}"), &[words]);
    }
    shell.says(2, "seqtool filter a.seq --percent 2 --in-place", &["--percent", "--md5"]);
    assert_eq!(shell.run("seqtool count a.seq"), "3\n");

    shell.ends(
        0,
        &format!("{filter} 'value.age = 7' --invert; {filter} 'value.age IS NULL OR value.age > 50'"),
    );
    assert_eq!(shell.run("seqtool cat a.seq --keys"), "c\n");
}

#[test]
fn a_partition_goes_only_where_the_condition_is_false() {
    let shell = Shell::with_table();
    let filter = "seqtool filter sales --ddl sales.sql --in-place --where";
    shell.run("mv sales/day=2020-01-03 sales/day=__HIVE_DEFAULT_PARTITION__");
    shell.says(1, &format!("{filter} \"day > '2020-01-01'\""), &["__HIVE_DEFAULT_PARTITION__", "null"]);
    shell.says(
        0,
        &format!("{filter} \"day > '2020-01-01' OR day IS NULL\""),
        &["removed 2 records from 1 of 3"],
    );
}

#[test]
fn an_erasure_fails_where_rows_may_remain() {
    let places = [
        "day=2020-01-01/_part.tmp",
        ".seqtool-0123456789abcdef.tmp",
        "_temporary/0/part",
        ".hive-staging/x",
        "_resume/new/a/b",
        "stray",
    ];
    for place in places.map(|place| format!("sales/{place}")) {
        let shell = Shell::with_table();
        shell.run(&format!(
            "mkdir -p $(dirname {place}); cp {FILE} {place}; touch sales/_SUCCESS sales/_empty"
        ));
        shell.says(1, &format!("{ERASE} --dry-run"), &[&place]);
        shell.says(1, ERASE, &[&format!("{FILE}: removed 1 record"), "may remain", &place]);
        shell.says(0, &format!("rm {place}; {ERASE}"), &["removed 0 records"]);
    }
}

#[test]
fn what_was_passed_over_is_filtered_when_it_is_named() {
    let shell = Shell::with_pairs(3);
    shell.run("mkdir -p t/{base_0000002,delta_0000001_0000001}; for d in t/*; do cp pairs.seq $d/000000_0; done; cp pairs.seq t/_open");
    shell.write("t.sql", "CREATE TABLE t (s string) STORED AS SEQUENCEFILE TBLPROPERTIES ('transactional'='true', 'transactional_properties'='insert_only')");
    let erase = "seqtool filter --regex key0000001 --invert --in-place";
    for table in ["t", "'t/*'"] {
        shell.says(1, &format!("{erase} --ddl t.sql {table}"), &["t/delta_0000001_0000001/000000_0"]);
    }
    shell.ends(0, &format!("{erase} --ddl t.sql t t/delta* t/_open; ! grep -rq key0000001 t"));
}

#[test]
fn a_file_is_filtered_under_all_its_links_or_not_at_all() {
    let shell = Shell::with_pairs(3);
    let erase = "seqtool filter --regex key0000001 --invert --in-place";
    shell.run("seqtool convert pairs.seq --crc -o a; ln a twin; ln -s a link");
    shell.says(1, &format!("{erase} a link"), &["hard link"]);
    shell.says(0, &format!("{erase} link ./a twin"), &["from 2 of 2 files"]);
    assert_eq!(shell.run("test -L link; test -f .a.crc; seqtool count a twin"), "4\n");
}

#[test]
fn a_file_that_another_job_has_locked_is_left_alone() {
    let shell = Shell::with_table();
    let file = File::open(shell.path(FILE)).unwrap();
    file.lock().unwrap();
    shell.says(1, ERASE, &[FILE, "another job"]);
    for flags in ["--append", "--force"] {
        shell.says(1, &format!("seqtool convert sales/*1 -o {FILE} {flags}"), &["another job"]);
    }
    assert_eq!(shell.run(COUNT), "6\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_is_open_for_writing_is_left_alone() {
    let shell = Shell::with_table();
    shell.says(1, &format!("exec 3>> {FILE}; {ERASE}"), &[FILE, "open for writing"]);
    assert_eq!(shell.run(COUNT), "6\n");
}
