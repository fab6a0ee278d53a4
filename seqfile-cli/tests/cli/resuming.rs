//! `--resume` writes what is missing, and harms nothing that is there.

use crate::shell::Shell;

const CONVERT: &str = "seqtool convert sales --ddl sales.sql --to parquet -o lake";
const IDS: &str = "seqtool cat lake -r --select id --format bare";
/// Every file that readers see, with its bytes.
const PUBLISHED: &str = "find lake -type f ! -path '*/_resume/*' | sort | xargs cksum";

#[test]
fn resuming_writes_only_what_is_missing_or_changed() {
    let shell = Shell::with_table();
    let inode = "stat -c %i lake/day=2020-01-01/*";
    shell.run("mv sales/day=2020-01-02/000000_0 whole; head -c -9 whole > sales/day=2020-01-02/000000_0");
    shell.says(1, &format!("{CONVERT} --resume"), &["day=2020-01-02"]);
    shell.says(1, IDS, &["not finished", "--resume"]);
    let first = shell.run(inode);

    shell.run(&format!("cp whole sales/day=2020-01-02/000000_0; {CONVERT} --resume; test -f lake/_SUCCESS"));
    assert_eq!(shell.run(IDS), "101120213031");

    shell.run("cp whole sales/day=2020-01-03/000001_0; rm -r sales/day=2020-01-02");
    shell.says(1, &format!("{CONVERT} --resume"), &["day=2020-01-02", "no longer", "--force"]);
    shell.says(
        0,
        &format!("{CONVERT} --resume --force"),
        &["day=2020-01-02/000000_0", "day=2020-01-03", "changed"],
    );
    assert_eq!((shell.run(IDS), shell.run(inode)), ("101130312021".into(), first));
    assert_eq!(shell.run("ls lake"), "_SUCCESS\n_resume\n_table.sql\nday=2020-01-01\nday=2020-01-03\n");

    shell.says(1, &format!("{CONVERT} --resume --where 'id > 20'"), &["--where is new", "--force"]);
    assert_eq!(shell.run(&format!("{CONVERT} --resume --where 'id > 20' --force; {IDS}")), "303121");
}

#[test]
fn a_large_folder_and_a_mirror_resume_too() {
    let shell = Shell::with_pairs(2000);
    shell.run("seqtool convert pairs.seq --parts 6 -o in; head -c -9 in/part-r-00004 > cut; mv in/part-r-00004 whole");
    for (output, flags) in [("filled", "--max-file-size 2K"), ("mirrored", "--mirror --to jsonl")] {
        let convert = format!("seqtool convert in {flags} --resume -o {output}");
        shell.ends(1, &format!("cp cut in/part-r-00004; {convert}"));
        shell.ends(0, &format!("cp whole in/part-r-00004; {convert}"));
        shell.run(&format!("seqtool cat {output} | sort | cmp - <(sort pairs.tsv)"));
    }
    shell.says(1, "seqtool convert pairs.seq --resume -o in", &["exists"]);
    shell.says(1, "seqtool convert pairs.seq pairs.tsv --mirror --to csv --resume -o clash", &["one name"]);
    shell.says(2, "seqtool sort in --resume -o sorted", &["--resume"]);
}

#[test]
fn a_refusal_says_what_differs() {
    let shell = Shell::with_table();
    shell.run(&format!("{CONVERT} --resume --codec gzip; cp sales.sql first.sql"));
    shell.says(1, &format!("{CONVERT} --resume"), &["--codec is missing"]);
    shell.says(1, &format!("{CONVERT} --resume --codec snappy"), &["--codec has changed"]);
    for (change, words) in [
        ("s/id int/id bigint/", "the column id has changed"),
        ("s/name string/name varchar(9)/", "the column name has changed"),
        ("s/name string/name string, age int/", "the column age is new"),
        ("s/id int, name string/name string, id int/", "the order of the columns has changed"),
        ("s/|/,/", "property field.delim has changed"),
    ] {
        shell.says(
            1,
            &format!("sed '{change}' first.sql > sales.sql; {CONVERT} --resume --codec gzip"),
            &[words],
        );
    }
    shell.run(&format!(
        "cp first.sql sales.sql; {CONVERT} --resume --codec gzip --keep-going --max-record-size 1M"
    ));
}

#[test]
fn a_corrected_schema_file_is_noticed() {
    let shell = Shell::new();
    shell.run(r"printf '\t000000080800010000000100\n' | seqtool convert - --from hex --key-class NullWritable --value-class BytesWritable -o a.seq");
    shell.write("spec", "thrift(a.thrift, Point)");
    shell.write("a.thrift", "include \"b.thrift\"");
    shell.write("b.thrift", "struct Point { 1: i32 x, 2: i32 y }");

    let convert = "seqtool convert a.seq --value-as @spec --to csv --resume -o out";
    shell.run(convert);
    for file in ["spec", "a.thrift", "b.thrift"] {
        shell.says(1, &format!("echo >> {file}; {convert}"), &[&format!("the file {file} has changed")]);
    }
    shell.write("b.thrift", "struct Point { 2: i32 x, 1: i32 y }");
    assert_eq!(shell.run(&format!("{convert} --force; cat out/part*")), "x,y\n,1\n");
}

#[test]
fn a_job_that_fails_leaves_what_it_was_to_replace() {
    for first in ["", "--resume"] {
        let shell = Shell::with_table();
        let before = shell.run(&format!("{CONVERT} {first}; {PUBLISHED}"));
        shell.ends(2, &format!("{CONVERT} --resume --force --codec bzip2"));
        shell.run("touch -t 202001010000 sales/*1/*; cp sales/*3/* whole; head -c -9 whole > sales/day=2020-01-03/000000_0");
        shell.ends(1, &format!("{CONVERT} --resume --force"));
        shell.ends(1, &format!("{CONVERT} --resume --force --codec gzip"));
        shell.says(1, &format!("{CONVERT} --resume --force --codec gzip --keep-going"), &["no earlier file"]);
        assert_eq!(shell.run(PUBLISHED), before);
        assert_eq!(shell.run("find lake -name '*.parquet' | wc -l").trim(), "3");

        shell
            .run(&format!("cp whole sales/day=2020-01-03/000000_0; {CONVERT} --resume --force --codec gzip"));
        assert_eq!(shell.run(&format!("{IDS}; ls lake/_resume")), "101120213031done\njob\nrun\n");
    }
}

#[test]
fn a_mistake_in_the_first_run_does_not_bind_the_second() {
    let shell = Shell::with_table();
    shell.ends(2, &format!("{CONVERT} --resume --codec bzip2"));
    assert_eq!(shell.run(&format!("{CONVERT} --resume; {IDS}")), "101120213031");
}

#[test]
fn the_only_copy_of_a_partition_is_not_dropped_in_passing() {
    for loss in ["rm -r sales/day=2020-01-02", ": > sales/day=2020-01-02/000000_0"] {
        let shell = Shell::with_table();
        let before = shell.run(&format!("{CONVERT} --resume; {loss}; {PUBLISHED}"));
        for flags in ["--resume", "--resume --codec gzip", "--resume --codec gzip --force", "--force"] {
            shell.says(1, &format!("{CONVERT} {flags}"), &["sales/day=2020-01-02/000000_0"]);
        }
        assert_eq!(shell.run(PUBLISHED), before);

        shell.ends(0, &format!("mv lake/day=2020-01-02 saved; {CONVERT} --resume --codec gzip --force"));
        assert_eq!(shell.run(IDS), "10113031");
    }
}

#[test]
fn a_cut_part_is_written_again_and_a_foreign_one_is_refused() {
    let shell = Shell::with_table();
    shell.run(&format!("{CONVERT} --resume; head -c -1 lake/*2/* > cut; cp cut lake/*2/*"));
    shell.says(0, &format!("{CONVERT} --resume"), &["day=2020-01-02", "written again"]);
    assert_eq!(shell.run(IDS), "101120213031");

    let foreign = "lake/day=2020-01-01/000000_0";
    shell.run(&format!("cp lake/*2/* {foreign}; rm lake/_SUCCESS"));
    for flags in ["", "--force", "--force --codec gzip"] {
        shell.says(1, &format!("{CONVERT} --resume {flags}"), &[foreign, "did not write"]);
    }
    shell.run(&format!("test ! -e lake/_SUCCESS; rm {foreign}; {CONVERT} --resume"));
}

#[test]
fn a_mirror_starts_again_between_files_and_folders() {
    let shell = Shell::with_pairs(20);
    shell.run("mkdir in; seqtool sort pairs.seq -o in/a; cp in/a in/b");
    for flags in ["", "--parts 2 --crc", "--to mapfile", "--to seq", "--parts 3"] {
        let convert = format!("seqtool convert in --mirror {flags}");
        let tree = "find . ! -path './_resume*' | sort";
        shell.ends(0, &format!("{convert} --resume --force -o out; rm -rf plain; {convert} -o plain"));
        assert_eq!(shell.run(&format!("cd out; {tree}")), shell.run(&format!("cd plain; {tree}")), "{flags}");
        assert_eq!(shell.run(&format!("{convert} --resume -o out; seqtool count out -r")), "40\n");
    }
}

#[test]
fn a_folder_has_one_writer_at_a_time() {
    let shell = Shell::with_table();
    shell.run(&format!("{CONVERT} --resume"));
    let folder = std::fs::File::open(shell.path("lake")).unwrap();
    folder.lock().unwrap();
    for flags in ["--resume", "--force"] {
        shell.says(1, &format!("{CONVERT} {flags}"), &["lake", "another job"]);
    }
}
