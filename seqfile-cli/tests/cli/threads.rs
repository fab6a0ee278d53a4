//! Files that are large enough for workers to read on their own give what one thread gives, errors too.

use crate::shell::Shell;

const THREADS: [u32; 2] = [1, 5];

/// Short lines, some that are longer than a batch, and now and then one with a byte that looks like a length.
fn values() -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(5);
    let value = |number: usize| match random.u32(..4000) {
        0 => "long ".repeat(random.usize(..120_000)),
        1..40 => format!("{number} {}", "\0\0\0\x09\0\0\0\x02xxxxxxxxx".repeat(9)),
        _ => format!("{number} {}", "v".repeat(random.usize(..200))),
    };
    (0..30_000).map(value).collect()
}

fn pairs(values: &[String]) -> String {
    values.iter().enumerate().map(|(number, value)| format!("k{number}\t{value}\n")).collect()
}

#[test]
fn each_line_has_its_offset_whatever_ends_it() {
    let shell = Shell::new();
    let values = values();
    for (end, flags) in
        [("\n", ""), ("\r\n", ""), ("\r", ""), ("|||", "--delimiter '||'"), ("<>", "--delimiter '<>'")]
    {
        let text = values.join(end);
        let mut offset = 0;
        let mut expected = String::new();
        let delimiter = if end == "|||" { "||" } else { end };
        for line in text.split(delimiter) {
            expected += &format!("{offset}\t{line}\n");
            offset += line.len() + delimiter.len();
        }
        shell.write("lines.txt", text);
        for threads in THREADS {
            assert!(
                shell.run(&format!("seqtool cat lines.txt {flags} --threads {threads}")) == expected,
                "{end:?}"
            );
        }
    }
}

#[test]
fn each_layout_gives_its_records_whole_and_in_splits() {
    let shell = Shell::new();
    let expected = pairs(&values());
    shell.write("pairs.tsv", &expected);
    for layout in ["none", "record --codec lz4", "block --codec lz4 --block-size 200K", "none --crc"] {
        shell.run(&format!(
            "seqtool convert pairs.tsv -o pairs.seq --force --compression {layout} --threads 5"
        ));
        for threads in THREADS {
            let cat = format!("seqtool cat pairs.seq --threads {threads}");
            assert!(shell.run(&cat) == expected, "{layout}");
            assert!(
                shell.run(&format!("{cat} --split 0+1400000; {cat} --split 1400000+99000000")) == expected,
                "{layout}"
            );
        }
    }
}

#[test]
fn csv_has_the_same_rows_and_lines_with_line_ends_in_quotes() {
    let shell = Shell::new();
    let row = |(number, value): (usize, &String)| match number % 5000 {
        4000.. => format!("{number},\"{value}\n1,\"\"x\n\"\n"),
        _ => format!("{number},{value}\n"),
    };
    let text = format!("id,note\n{}", values().iter().enumerate().map(row).collect::<String>());
    shell.write("whole.csv", &text);
    shell.write("crlf.csv", text.replace('\n', "\r\n"));
    shell.write("late.csv", format!("{text}x,y\n{}", "1,z\n".repeat(100_000)));
    for threads in THREADS {
        let flags = format!("--value-as 'hive(id int)' --format csv --threads {threads}");
        assert!(shell.run(&format!("seqtool cat whole.csv {flags}")) == text);
        assert!(shell.run(&format!("seqtool cat crlf.csv {flags} | tr -d '\\r'")) == text);
        shell.says(
            1,
            &format!("seqtool cat late.csv {flags}"),
            &[&format!("line {}", text.lines().count() + 1)],
        );
    }
}

#[test]
fn a_late_error_has_its_line_or_its_record() {
    let shell = Shell::new();
    let line = |number: u32| {
        format!("{}\t{}\n", if number == 40_000 { "x".into() } else { number.to_string() }, "v".repeat(50))
    };
    shell.write("pairs.tsv", (1..60_000).map(line).collect::<String>());
    shell.run("seqtool convert pairs.tsv -o pairs.seq --compression none");
    for threads in THREADS {
        for (file, place) in [("pairs.tsv", "line 40000"), ("pairs.seq", "record 40000")] {
            let printed = shell.says(
                1,
                &format!("seqtool cat {file} --key-class IntWritable --threads {threads}"),
                &[place],
            );
            assert_eq!(printed.lines().count(), 39_999);
        }
    }
}

#[test]
fn damage_comes_after_the_same_records_on_any_number_of_threads() {
    let shell = Shell::new();
    shell.write("pairs.tsv", pairs(&values()));
    for layout in [
        "none",
        "block --codec lz4 --block-size 200K",
        "none --crc",
        "block --codec lz4 --block-size 200K --crc",
    ] {
        shell.run(&format!("seqtool convert pairs.tsv -o pairs.seq --force --compression {layout}"));
        let whole = shell.read("pairs.seq");
        let marker = whole.windows(4).rposition(|bytes| bytes == [0xff; 4]).unwrap();
        let mut changed = whole.clone();
        changed[marker + 3] ^= 1;
        for damaged in [&changed[..], &whole[..whole.len() - 7]] {
            shell.write("pairs.seq", damaged);
            let [alone, together] =
                THREADS.map(|threads| shell.ends(1, &format!("seqtool cat pairs.seq --threads {threads}")));
            assert_eq!(alone.1, together.1, "{layout}");
            assert!(alone.0 == together.0 && alone.0.len() > 1 << 20, "{layout}");
        }
    }
}

#[test]
fn small_files_keep_their_order_and_their_checksums() {
    let shell = Shell::with_pairs(3000);
    shell.run("seqtool convert pairs.seq --parts 40 --compression none --crc -o parts");
    let expected = shell.run("for part in parts/part-*; do seqtool cat $part; done");
    assert_eq!(shell.run("ulimit -n 30; seqtool cat parts --threads 5"), expected);

    shell.run("printf X | dd of=$(ls parts/part-*30*) bs=1 seek=2000 conv=notrunc status=none");
    let [alone, together] =
        THREADS.map(|threads| shell.ends(1, &format!("seqtool cat parts --threads {threads}")));
    assert!(together.1.contains("checksum") && expected.starts_with(&together.0), "{}", together.1);
    assert_eq!(alone, together);
}
