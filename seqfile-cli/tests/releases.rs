//! Files that a release sorted still open, join, merge and answer `get`, as they did in that release, and
//! folders that it left half done still resume.
#![cfg(unix)]

#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "cli/shell.rs"]
mod shell;

use shell::{Shell, repository};

fn check_answers(release: &str, keys: &[&str]) {
    for key in keys {
        let folder = format!("releases/{release}/{key}");
        let expected = repository().join("testdata").join(&folder).join("answers.txt");

        // A warning, such as that the keys are in the order of their text, is no break.
        let ask = format!(r#"cd "$DATA/{folder}"; bash "$DATA/releases/0.1.0-sorted/ask""#);
        let (answers, _warnings) = Shell::new().ends(0, &ask);
        assert_eq!(answers, std::fs::read_to_string(expected).unwrap(), "{folder}");
    }
}

#[test]
fn files_sorted_by_0_1_0_give_the_same_answers() {
    check_answers("0.1.0-sorted", &["amount", "at", "day", "tags", "number"]);
}

#[test]
fn files_sorted_by_0_2_0_give_the_same_answers() {
    check_answers("0.2.0", &["amount", "at", "tags", "day-name-number"]);
}

#[test]
fn folders_that_0_2_0_left_half_done_resume() {
    for job in ["table", "filled", "mirrored"] {
        let shell = Shell::new();
        shell.run(&format!(
            "cp -r $DATA/releases/0.2.0-resume/. .; find {job} -type f ! -path '*/_resume/*' > done
             xargs ls -i < done > inodes"
        ));
        shell.says(1, &format!("source ./jobs; {job} --select '1 AS one'"), &["options"]);
        shell.run(&format!("source ./jobs; {job}; {job}; xargs ls -i < done | cmp - inodes"));

        let rows = format!("seqtool cat {job} -r --format jsonl | sort");
        assert_eq!(
            shell.run(&rows),
            shell.run(&format!("rm -r {job}; source ./jobs; {job}; {rows}")),
            "{job}"
        );
    }
}

#[test]
fn tables_of_0_3_0_open_whole() {
    let shell = Shell::new();
    shell.run("cp -r $DATA/releases/0.3.0/. .");
    for table in ["iceberg", "delta"] {
        let diff = format!("seqtool diff sales {table} --ddl sales.sql --where \"day < DATE '2020-01-03'\"");
        let (report, _warning_of_the_move) = shell.ends(0, &diff);
        assert!(report.starts_with("equal\nA: 4 rows"), "{report}");
    }
}

#[test]
fn jobs_that_0_3_0_left_half_done_resume() {
    for job in ["parquet", "delta"] {
        let shell = Shell::new();
        let plan = shell.run(&format!("cp -r $DATA/releases/0.3.0/. .; source ./jobs; {job} --dry-run"));
        assert!(plan.contains(&format!("keep    {job}/day=2020-01-02")), "{plan}");
        let report = shell.run(&format!("source ./jobs; {job}; seqtool diff sales {job} --ddl sales.sql"));
        assert!(report.starts_with("equal\nA: 8 rows"), "{report}");
    }
}
