//! A folder as the Hive table that a DDL defines.

use crate::shell::Shell;

#[test]
fn partitions_are_typed_columns() {
    let shell = Shell::with_table();
    let ask = "seqtool cat sales --ddl sales.sql --format csv";
    assert_eq!(
        shell.run(&format!("{ask} --where \"day > DATE '2020-01-02'\"")),
        "id,name,day\n30,ann,2020-01-03\n31,bob,2020-01-03\n"
    );
    assert_eq!(
        shell.run("seqtool sort sales --ddl sales.sql --key name --select day --limit 2 --format csv"),
        "day\n2020-01-01\n2020-01-02\n"
    );
    shell.run("cp sales/day=2020-01-01/000000_0 sales/stray; mkdir empty");
    assert_eq!(shell.says(0, "seqtool count sales --ddl sales.sql", &["stray", "no partition"]), "6\n");
    assert_eq!(shell.ends(0, "seqtool cat empty --ddl sales.sql --format csv").0, "id,name,day\n");
}

#[test]
fn what_contradicts_the_definition_is_refused() {
    let shell = Shell::with_table();
    shell.says(2, "seqtool cat sales --ddl sales.sql --value-as utf8", &["--value-as", "Hive table"]);
    shell.says(
        1,
        "seqtool cat sales --ddl <(sed 's/SEQUENCEFILE/TEXTFILE/; s/PARTITIONED.*//' sales.sql)",
        &["seq", "text"],
    );
    shell.says(
        1,
        "seqtool cat sales --ddl <(sed 's/SEQUENCEFILE/ORC/; s/PARTITIONED.*//' sales.sql)",
        &["orc"],
    );
}

#[test]
fn only_a_definition_says_that_rows_were_replaced() {
    let shell = Shell::new();
    for (folder, row) in [
        ("delta_0000001_0000001_0000", "old"),
        ("base_0000002", "new"),
        ("delta_0000003_0000003_0000", "more"),
    ] {
        shell.write(&format!("t/{folder}/a.txt"), row);
    }
    for paths in ["t -r", "'t/*/*'"] {
        shell.says(1, &format!("seqtool cat {paths}"), &["transactional", "--ddl"]);
    }
    shell.write("acid.sql", "CREATE TRANSACTIONAL TABLE t (s string)");
    shell.write("plain.sql", "CREATE TABLE t (s string)");
    assert_eq!(shell.run("seqtool cat t 't/*/*' --ddl acid.sql --format csv"), "s\nnew\nmore\nnew\nmore\n");
    assert_eq!(shell.run("seqtool count t --ddl plain.sql; seqtool count t/base*"), "3\n1\n");
    assert_eq!(
        shell.run("mkdir -p u/base_{1,2}; echo a | tee u/base_{1,2}/a.txt >/dev/null; seqtool count u -r"),
        "2\n"
    );
}

#[test]
fn each_file_loses_its_header_and_footer() {
    let shell = Shell::new();
    shell.write(
        "t.sql",
        "create table t (n int) tblproperties ('skip.header.line.count'='1', 'skip.footer.line.count'='2')",
    );
    shell.write("t/a", "title\n1\n2\nsum\nend\n");
    shell.write("t/b", "title\nend\n");
    assert_eq!(shell.run("seqtool cat t --ddl t.sql --format csv"), "n\n1\n2\n");
}

#[test]
fn text_partitions_lose_their_header_after_the_table_has_changed_its_format() {
    let shell = Shell::new();
    let ddl = "create table t (s string) partitioned by (d int) stored as orc tblproperties ('skip.header.line.count'='1')";
    shell.write("t.sql", ddl);
    shell.write("t/d=1/a", "title\nx\n");
    assert_eq!(shell.run("seqtool cat t --ddl t.sql --format csv 2>/dev/null"), "s,d\nx,1\n");
}

#[test]
fn an_rcfile_is_counted_without_a_definition_but_not_printed() {
    let shell = Shell::new();
    assert_eq!(
        shell.run("seqtool count $DATA/hive/*.rc; seqtool verify $DATA/hive/*.rc"),
        "2000\nok: 2000 records in 2 files\n"
    );
    shell.says(1, "seqtool cat $DATA/hive/old-zlib.rc", &["RCFile", "--ddl"]);
}
