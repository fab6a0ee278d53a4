//! The same conversion again, after its input has changed, and `--dry-run`.

use crate::shell::Shell;

const TABLES: [&str; 2] = ["iceberg", "delta"];
const ALL: [&str; 3] = ["iceberg", "delta", "parquet"];

/// A shell with the text table `t`, of the partitions 1 to 3, and the command that has converted it to `out`.
fn converted(format: &str) -> (Shell, String) {
    let shell = Shell::new();
    shell.write("t.sql", "CREATE TABLE t (n int) PARTITIONED BY (p int)");
    (1..=3).for_each(|p| shell.write(&format!("t/p={p}/a"), format!("{p}0\n")));
    let convert = format!("seqtool convert t --ddl t.sql --to {format} --resume -o out");
    shell.run(&convert);
    (shell, convert)
}

fn numbers(shell: &Shell) -> String {
    shell.run("seqtool cat out -r --select n --format csv | tail -n +2 | sort -n | xargs").trim().into()
}

/// All files of the output, with their inodes and times.
fn files(shell: &Shell) -> String {
    shell.run("find out -type f -printf '%p %i %T@\\n' | sort")
}

fn commits(shell: &Shell) -> usize {
    shell.run("find out -name '*.json'").lines().count()
}

/// The first two words of each line of a dry run, which must change nothing.
fn dry_run(shell: &Shell, convert: &str) -> String {
    let before = files(shell);
    let steps = shell.run(&format!("{convert} --dry-run | awk '{{print $1, $2}}' | paste -sd,"));
    assert_eq!(files(shell), before);
    steps.trim().into()
}

#[test]
fn a_run_is_one_snapshot_and_deletes_nothing() {
    for format in TABLES {
        let (shell, convert) = converted(format);
        let first = files(&shell);
        shell.run(&convert);
        assert_eq!(files(&shell), first);

        shell.run("mkdir t/p=4; echo 40 >t/p=4/a; rm t/p=2/a; echo 21 >t/p=2/b");
        assert_eq!(dry_run(&shell, &convert), "keep out/p=1,replace out/p=2,keep out/p=3,write out/p=4");
        shell.run(&convert);
        assert_eq!((numbers(&shell), commits(&shell)), ("10 21 30 40".into(), 2));
        let now = files(&shell);
        assert!(first.lines().all(|file| now.contains(file) || file.contains("version-hint")));
        assert_eq!(now.matches(".parquet").count(), 5);
    }
}

#[test]
fn gone_says_what_becomes_of_a_partition() {
    for format in ALL {
        let (shell, convert) = converted(format);
        shell.run("rm -r t/p=1 t/p=2/a; echo 21 >t/p=2/b");
        shell.says(1, &convert, &["t/p=1/a", "--gone keep", "--gone drop"]);

        let keeping = format!("{convert} --gone keep");
        assert_eq!(dry_run(&shell, &keeping), "keep out/p=1,replace out/p=2,keep out/p=3");
        for _ in 0..2 {
            shell.ends(0, &keeping);
            assert_eq!(numbers(&shell), "10 21 30");
        }
        shell.says(1, &format!("{convert} --force --codec gzip"), &["only copy", "t/p=1/a"]);

        let dropping = format!("{convert} --gone drop");
        let action = if format == "parquet" { "delete" } else { "drop" };
        assert_eq!(dry_run(&shell, &dropping), format!("{action} out/p=1,keep out/p=2,keep out/p=3"));
        shell.ends(0, &dropping);
        assert_eq!(numbers(&shell), "21 30");
    }
}

#[test]
fn a_kept_partition_that_comes_back_is_not_there_twice() {
    for format in ALL {
        let (shell, convert) = converted(format);
        shell.ends(
            0,
            &format!(
                "rm -r t/p=1; {convert} --gone keep; mkdir t/p=1; echo 11 >t/p=1/b; {convert} --gone keep"
            ),
        );
        assert_eq!(numbers(&shell), "11 20 30");
    }
}

#[test]
fn neither_an_emptied_file_nor_a_new_start_loses_what_is_to_be_kept() {
    for format in ALL {
        let (shell, convert) = converted(format);
        shell.run(": >t/p=2/a");
        for flags in ["", "--gone keep"] {
            shell.says(1, &format!("{convert} {flags}"), &["t/p=2/a", "--gone drop"]);
        }
        // The files of a partition that Hive has dropped may well be there still.
        let fewer = convert.replace("convert t ", "convert t/p=3 ");
        shell.says(
            1,
            &format!("echo 20 >t/p=2/a; {fewer} --gone keep --force --codec gzip"),
            &["cannot keep p=1, p=2"],
        );
        assert_eq!(numbers(&shell), "10 20 30");
    }
}

#[test]
fn a_run_that_was_killed_before_its_version_hint_is_mended() {
    let (shell, convert) = converted("iceberg");
    assert_eq!(shell.run(&format!("rm out/metadata/*.text; {convert}; cat out/metadata/*.text")), "1");
}

#[test]
fn rows_that_share_their_files_with_others_cannot_be_kept() {
    for format in ALL {
        let (shell, convert) = converted(format);
        let convert = format!("{convert} --partition-by n");
        shell.run(&format!("rm -r out; {convert}; rm -r t/p=1"));
        shell.says(1, &format!("{convert} --gone keep"), &["only whole partitions"]);
        assert_eq!(numbers(&shell), "10 20 30");
    }
}

#[test]
fn an_added_column_leaves_the_old_files_alone() {
    for format in TABLES {
        let (shell, convert) = converted(format);
        shell.write("t.sql", "CREATE TABLE t (n int, seen timestamp) PARTITIONED BY (p int)");
        shell.write("t/p=4/a", "40\u{1}2020-01-01 00:00:00\n");
        assert_eq!(dry_run(&shell, &convert), "add out,keep out/p=1,keep out/p=2,keep out/p=3,write out/p=4");
        shell.run(&format!("{convert}; seqtool diff t out --ddl t.sql"));
        assert_eq!(files(&shell).matches(".parquet").count(), 4);

        shell.write("t.sql", "CREATE TABLE t (n string, seen timestamp) PARTITIONED BY (p int)");
        shell.says(1, &convert, &["n was int and is string", "--force"]);
        shell.says(
            0,
            &format!("{convert} --force; seqtool diff t out --ddl t.sql"),
            &["all its rows are replaced"],
        );
    }
}

#[test]
fn another_table_does_not_pass_for_the_same_one() {
    let (shell, convert) = converted("iceberg");
    shell.write("t.sql", "CREATE TABLE other (n int) PARTITIONED BY (p int)");
    shell.says(1, &convert, &["the table's name has changed"]);
}

#[test]
fn a_field_that_was_lost_is_converted_once_it_has_a_column() {
    for format in TABLES {
        let (shell, convert) = converted(format);
        shell.write("t/p=4/a", "40\u{1}extra\n");
        shell.ends(0, &format!("{convert} --lenient"));
        shell.write("t.sql", "CREATE TABLE t (n int, s string) PARTITIONED BY (p int)");
        shell.run(&format!("{convert} --lenient; seqtool diff t out --ddl t.sql"));
    }
}

#[test]
fn a_run_that_failed_leaves_the_table_alone_and_its_work_is_not_done_twice() {
    for format in TABLES {
        let (shell, convert) = converted(format);
        shell.run("mkdir t/p=4 t/p=5; echo 40 >t/p=4/a; echo bad >t/p=5/a");
        shell.says(1, &convert, &["t/p=5/a"]);
        assert_eq!(numbers(&shell), "10 20 30");

        shell.run(&format!("echo 50 >t/p=5/a; {convert}"));
        assert_eq!(
            (numbers(&shell), files(&shell).matches(".parquet").count()),
            ("10 20 30 40 50".into(), 5)
        );
    }
}

#[test]
fn a_file_that_has_gone_missing_is_written_again() {
    for format in TABLES {
        let (shell, convert) = converted(format);
        shell.run(&format!("find out -path '*p=2/*' -delete; {convert}"));
        assert_eq!(numbers(&shell), "10 20 30");
    }
}

#[test]
fn a_dry_run_refuses_what_the_job_would_and_makes_no_file() {
    let shell = Shell::with_table();
    let convert = "seqtool convert sales --ddl sales.sql";
    assert!(
        shell
            .run(&format!("{convert} -o a.csv --bad-rows bad --dry-run"))
            .starts_with("write   a.csv (from 3 files, ")
    );
    assert_eq!(shell.run(&format!("{convert} -o m --mirror --dry-run | wc -l; ls")), "3\nsales\nsales.sql\n");

    shell.run(&format!("{convert} --to parquet -o out; rm -r sales/day=2020-01-01"));
    shell.says(1, &format!("{convert} --to parquet -o out --dry-run"), &["exists already"]);
    let steps = dry_run(&shell, &format!("{convert} --to parquet -o out --force"));
    assert_eq!(steps, "delete out/day=2020-01-01,replace out/day=2020-01-02,replace out/day=2020-01-03");
}
