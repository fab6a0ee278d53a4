//! When the machine or the user fails, OUT is whole, or absent, or the old one.

use std::io::{Read, Write};
use std::process::{Child, Stdio};

use crate::shell::Shell;

/// Starts a conversion from a pipe, and feeds it enough that it must have written something.
fn start_writing(shell: &Shell, arguments: &str) -> Child {
    let script = format!("exec seqtool {arguments} - --from kv --compression none");
    let mut child = shell.command(&script).stdin(Stdio::piped()).spawn().unwrap();
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all("key\ta value of some length\n".repeat(200_000).as_bytes())
        .unwrap();
    child
}

fn signal(shell: &Shell, mut child: Child, name: &str) {
    shell.run(&format!("kill -{name} {}", child.id()));
    // `wait` would close the pipe, and so let the conversion finish.
    let _pipe = child.stdin.take();
    assert!(!child.wait().unwrap().success());
}

#[test]
fn a_kill_leaves_the_old_output() {
    let shell = Shell::new();
    shell.run("seqtool convert $DATA/words.seq -o file; seqtool convert $DATA/words.seq -o folder --parts 2");

    for arguments in ["convert -o file --force", "convert -o folder --force --parts 3", "convert -o new"] {
        signal(&shell, start_writing(&shell, arguments), "KILL");
    }
    assert_eq!(shell.run("ls; seqtool count file folder"), "file\nfolder\n16\n");
    assert_eq!(shell.run("ls -A | grep -c '^.seqtool-'"), "3\n");
}

#[test]
fn an_interrupt_leaves_nothing() {
    let shell = Shell::new();
    for arguments in
        ["convert -o file", "convert -o folder --parts 3", "sort -o sorted --memory 1M --temp-dir ."]
    {
        signal(&shell, start_writing(&shell, arguments), "INT");
        assert_eq!(shell.run("ls -A"), "", "{arguments}");
    }
}

#[test]
fn a_killed_append_keeps_the_old_records_and_an_interrupted_one_the_old_file() {
    let shell = Shell::with_pairs(100);
    let before = shell.read("pairs.seq");

    signal(&shell, start_writing(&shell, "convert -o pairs.seq --append"), "INT");
    assert_eq!(shell.read("pairs.seq"), before);

    signal(&shell, start_writing(&shell, "convert -o pairs.seq --append"), "KILL");
    assert!(shell.read("pairs.seq").len() > before.len());
    shell.says(
        0,
        "seqtool repair pairs.seq -o saved.seq; seqtool cat saved.seq -n 100 | cmp - pairs.tsv",
        &["saved"],
    );
}

#[test]
fn a_full_disk_is_an_error_and_leaves_the_old_output() {
    let shell = Shell::with_pairs(20_000);
    shell.run("cp $DATA/words.seq old.seq");

    // A cap on file sizes fails a write just as a full disk does.
    for command in [
        "convert -o old.seq --force",
        "convert -o out --parts 2",
        "convert -o a.parquet",
        "convert -o a.zip",
        "sort -o a --memory 64K --temp-dir .",
    ] {
        shell.says(1, &format!("trap '' XFSZ; ulimit -f 64; seqtool {command} pairs.seq"), &["too large"]);
    }
    assert_eq!(shell.run("cmp old.seq $DATA/words.seq; ls -A"), "old.seq\npairs.seq\npairs.tsv\n");

    #[cfg(target_os = "linux")]
    shell.says(1, "seqtool cat pairs.seq > /dev/full", &["standard output", "No space"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    assert_eq!(Shell::with_pairs(20_000).run("seqtool cat pairs.seq --keys | head -1"), "key0000000\n");
}

#[test]
fn a_folder_that_cannot_be_written_is_named() {
    let shell = Shell::new();
    shell.says(1, "seqtool convert $DATA/words.seq -o missing/a.seq", &["missing/a.seq", "folder"]);
    shell.says(1, "touch file; seqtool convert $DATA/words.seq -o file/a.seq", &["file/a.seq"]);
    #[cfg(target_os = "linux")]
    shell.says(1, "seqtool convert $DATA/words.seq -o /sys/a.seq", &["/sys/a.seq"]);
}

#[test]
fn force_spares_inputs_and_folders_that_are_not_job_output() {
    let shell = Shell::new();
    shell.run(
        "seqtool convert $DATA/words.seq -o job --parts 2; ln -s job link; mkdir mine; touch mine/part-time.txt",
    );

    shell.says(1, "seqtool convert $DATA/words.seq -o job", &["--force"]);
    shell.says(1, "seqtool sort job/part-r-00000 -o ./link/part-r-00000 --force", &["input"]);
    shell.says(1, "seqtool sort link/part-r-00001 -o job --parts 3 --force", &["input"]);
    shell.says(1, "seqtool convert job -o mine --parts 3 --force", &["part-time.txt"]);
    assert_eq!(shell.run("seqtool count job; ls mine"), "8\npart-time.txt\n");
}

#[test]
fn devices_and_named_pipes_are_written_to() {
    let script = "seqtool convert $DATA/words.seq -o /dev/null; test -c /dev/null
                  mkfifo pipe; seqtool convert $DATA/words.seq -o pipe & seqtool count pipe; wait $!; test -p pipe";
    assert_eq!(Shell::new().run(script), "8\n");
}

/// Prints `pairs.seq`, and runs `change` while the full pipe holds the reader back.
fn print_while(shell: &Shell, change: &str) -> (usize, std::process::Output) {
    let mut child = shell
        .command("seqtool cat pairs.seq --threads 1")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    shell.run(change);

    let output = child.wait_with_output().unwrap();
    (output.stdout.iter().filter(|&&byte| byte == b'\n').count(), output)
}

#[test]
fn an_input_that_shrinks_is_an_error_and_one_that_grows_is_read_as_it_was() {
    let shell = Shell::with_pairs(60_000);

    let (count, output) = print_while(&shell, "cp pairs.seq whole.seq; echo half a record >> pairs.seq");
    assert_eq!((count, output.status.code()), (60_000, Some(0)));

    let (count, output) = print_while(&shell, "head -c 2000000 whole.seq > pairs.seq");
    assert!(count < 60_000 && output.status.code() == Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("pairs.seq"));
}

#[test]
fn a_merge_needs_few_open_files() {
    let shell = Shell::with_pairs(2000);
    shell.run("seqtool sort pairs.seq -o parts --parts 150; sort pairs.tsv > sorted; ulimit -n 40; seqtool merge parts | cmp - sorted");
}
