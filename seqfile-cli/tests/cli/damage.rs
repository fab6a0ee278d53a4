//! Damaged and hostile files.

use crate::shell::{Shell, repository};

#[test]
fn the_records_before_damage_are_printed_and_then_its_place() {
    let shell = Shell::with_pairs(100);
    let printed = shell.says(
        1,
        "head -c 1000 pairs.seq > cut.seq; seqtool cat cut.seq",
        &["cut.seq", "byte offset 9", "seqtool repair"],
    );

    assert!(printed.lines().count() > 10 && shell.read("pairs.tsv").starts_with(printed.as_bytes()));
    for command in
        ["count", "verify", "info --stats", "sort -o a", "filter --percent 2 -o a", "convert -o a.jsonl"]
    {
        shell.says(1, &format!("seqtool {command} cut.seq"), &["truncated"]);
    }
}

#[test]
fn keep_going_publishes_what_it_could_read_but_no_success() {
    let shell = Shell::new();
    shell.run(
        r"mkdir in; printf 'junk\0' > in/a; cp $DATA/words.seq in/b; head -c 200 in/b > in/c; cp in/b in/d",
    );

    for command in ["convert", "sort", "merge"] {
        shell.says(
            1,
            &format!("seqtool {command} in --keep-going -o {command} --parts 1"),
            &["damaged files:\n  in/a\n  in/c\n"],
        );
        assert_eq!(shell.run(&format!("ls {command}; seqtool count {command}")), "part-r-00000\n16\n");
    }
    assert_eq!(shell.says(1, "seqtool count in --keep-going", &["in/c"]), "16\n");
    assert_eq!(shell.says(1, "seqtool info in --keep-going --json", &["in/a"]).lines().count(), 3);
}

#[test]
fn verify_goes_on_and_sums_up() {
    let shell = Shell::new();
    shell.run("mkdir in; head -c 200 $DATA/words.seq > in/a; cp $DATA/words.seq in/b");

    let lines = shell.says(1, "seqtool verify in --json", &["1 of 2 files failed"]);
    let results: Vec<serde_json::Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    assert!(results[0]["ok"] == false && results[0]["offset"].is_u64());
    assert_eq!(results[1], serde_json::json!({"path": "in/b", "ok": true, "records": 8}));
}

#[test]
fn a_sidecar_finds_a_changed_byte() {
    let shell = Shell::with_pairs(200);
    shell.run("seqtool convert pairs.seq -o a.seq --crc; sed -i.old 's/value 100 /valve 100 /' a.seq");

    shell.says(1, "seqtool verify a.seq", &["crc", "byte offset"]);
    assert_eq!(shell.run("seqtool count a.seq --ignore-crc"), "200\n");
    assert!(!shell.says(0, "seqtool repair a.seq -o - --to kv", &["lost the bytes"]).contains("valve"));
}

#[test]
fn repair_reports_what_it_lost_and_leaves_its_input() {
    let shell = Shell::with_pairs(100);
    shell.run("cat pairs.seq pairs.seq > glued.seq; head -c 64 /dev/zero >> glued.seq; cp glued.seq copy");

    shell.says(1, "seqtool verify glued.seq", &["glued on"]);
    shell.says(0, "seqtool repair glued.seq -o saved.seq", &["saved 200 records; 64 bytes were lost"]);
    shell.says(1, "seqtool repair glued.seq -o glued.seq --force", &["input"]);
    shell.run("cmp copy glued.seq; seqtool cat saved.seq | cmp - <(cat pairs.tsv pairs.tsv)");

    let holed = "{ head -c 1000 pairs.seq; tail -c +1010 pairs.seq; } > holed.seq";
    shell.says(0, &format!("{holed}; seqtool repair holed.seq -o /dev/null"), &["may reach into it"]);

    shell.says(1, "tail -c +50 pairs.seq > headless; seqtool repair headless -o a.seq", &["--like"]);
    shell.says(0, "seqtool repair headless --like saved.seq -o a.seq", &["saved 100 records"]);
}

/// `seqtool` with too little memory for anything that these files claim.
const CAPPED: &str = "ulimit -v 700000; timeout 20 seqtool --threads 1";

#[test]
fn a_tiny_file_that_claims_a_huge_length_is_refused() {
    let shell = Shell::new();
    let huge = b"\x8c\x3f\xff\xff\xff";
    for (layout, body) in [
        ("none", &b"\x3f\xff\xff\xff\0\0\0\x01abc"[..]),
        ("record --codec snappy", b"\0\0\0\x0f\0\0\0\x01\0\x3f\xff\xff\xff\0\0\0\x06\xff\xff\xff\xff\x03\0"),
        ("record --codec lz4", b"\0\0\0\x0b\0\0\0\x01\0\x3f\xff\xff\xff\0\0\0\x02\x10a"),
        ("block", &[&[0xff; 4][..], &[0; 16], huge, huge].concat()),
    ] {
        shell.run(&format!(
            "seqtool convert - --from kv --compression {layout} --sync {:032} -o a.seq --force < /dev/null",
            0
        ));
        shell.write("a.seq", [&shell.read("a.seq"), body].concat());

        for command in ["cat a.seq", "verify a.seq", "cat - < a.seq"] {
            assert!(!shell.ends(1, &format!("{CAPPED} {command}")).1.contains("memory"), "{layout}");
        }
        shell.says(0, &format!("{CAPPED} repair a.seq -o /dev/null"), &["saved 0 records"]);
    }

    shell.write("header.seq", [b"SEQ\x06", &huge[..]].concat());
    shell.says(1, &format!("{CAPPED} info header.seq"), &["header"]);
}

#[test]
fn records_lines_and_entries_past_the_limit_are_refused() {
    let shell = Shell::new();
    shell.run("mkdir tree; head -c 3000000 /dev/zero | tr '\\0' x > tree/a.txt; for out in a.seq a.zip a.tgz; do seqtool convert tree --from dir -o $out; done");

    for input in ["a.seq", "a.zip", "a.tgz", "tree --from dir", "tree/a.txt", "tree/a.txt --from csv"] {
        shell.says(
            1,
            &format!("{CAPPED} convert {input} --max-record-size 1M -o out"),
            &["limit", "--max-record-size"],
        );
    }
    assert!(!shell.path("out").exists());
}

#[test]
fn deep_nesting_is_refused() {
    let shell = Shell::new();
    // A MapWritable with no classes of its own and one entry, whose key is a MapWritable again.
    shell.write("deep.hex", format!("\t{}\n", "000000000187".repeat(50_000)));
    shell.write("deep.spec", format!("hive(a {}", "array<".repeat(50_000)));
    shell.write("deep.jsonl", format!("{}{}\n", "[".repeat(50_000), "]".repeat(50_000)));

    shell.says(
        1,
        &format!("{CAPPED} cat deep.hex --key-class NullWritable --value-class MapWritable"),
        &["100 levels"],
    );
    shell.says(1, &format!("{CAPPED} cat deep.jsonl --format jsonl"), &["100 levels"]);
    shell.says(2, &format!("{CAPPED} cat $DATA/words.seq --value-as @deep.spec"), &["100 levels"]);
    shell.says(
        2,
        &format!("{CAPPED} filter $DATA/words.seq --regex '{}'", "(".repeat(50_000)),
        &["too deeply"],
    );
}

#[test]
fn random_changes_never_crash_or_hang() {
    let shell = Shell::new();
    let mut random = fastrand::Rng::with_seed(1);
    shell.run("for out in a.zip a.tar a.parquet a.csv a.jsonl a.tsv.snappy; do seqtool convert $DATA/words.seq -o $out; done");
    let samples = shell.run("ls $PWD/a.* $DATA/*.seq $DATA/{layouts,writables,hbase,nutch,mahout}/*.seq");
    assert!(samples.contains(repository().to_str().unwrap()));

    for (number, sample) in samples.lines().enumerate() {
        let bytes = std::fs::read(sample).unwrap();
        let name = sample.rsplit('/').next().unwrap();
        for round in 0..25 {
            let mut changed = bytes.clone();
            for _ in 0..random.usize(1..4) {
                changed[random.usize(..bytes.len())] =
                    [0, 0x7f, 0x8c, 0xff, random.u8(..)][random.usize(..5)];
            }
            shell.write(&format!("changed/{number}-{round}-{name}"), changed);
        }
    }

    shell.says(1, "timeout 100 seqtool verify changed", &["files failed"]);
    shell.says(0, r#"for file in changed/*-1?-*.seq; do timeout 20 seqtool repair "$file" -o /dev/null --to jsonl || [ $? = 1 ]; done"#, &["saved"]);
}

#[test]
fn a_value_that_ends_in_the_zeros_of_a_crash_is_not_saved() {
    let shell = Shell::new();
    shell.write("a.tsv", "a\tfirst value\nb\tpay 1234567\n");

    for layout in ["none", "record --codec snappy", "block --block-size 1 --codec lz4"] {
        let script = format!(
            "seqtool convert a.tsv --compression {layout} -o a.seq --force
             {{ head -c $(($(wc -c < a.seq) - 3)) a.seq; head -c 512 /dev/zero; }} | seqtool repair - -o - --to kv"
        );
        assert_eq!(shell.says(0, &script, &["lost the bytes"]), "a\tfirst value\n", "{layout}");
    }
}

#[test]
fn glued_rows_of_other_columns_are_not_taken_for_ours() {
    let shell = Shell::new();
    shell.run("for columns in a,b b,a; do printf \"$columns\\n1,2\\n\" | seqtool convert - --from csv -o -; done > glued");
    assert_eq!(shell.says(0, "seqtool repair glued -o - --to csv", &["lost the bytes"]), "a,b\n1,2\n");
}

#[test]
fn verify_holds_a_mapfiles_index_against_its_data() {
    let shell = Shell::with_pairs(1000);
    shell.run("seqtool sort pairs.seq --to mapfile -o map; seqtool sort pairs.seq --to mapfile -o blocks --codec lz4 --block-size 9K");
    shell.run("seqtool verify map blocks $DATA/mapfile");

    shell.says(1, "cp blocks/index map; seqtool verify map", &["index does not match"]);
    shell.says(1, "echo junk > map/index; seqtool verify map", &["map/index"]);
    shell.says(
        1,
        "seqtool convert pairs.seq --append -o blocks/data; seqtool verify blocks",
        &["out of order"],
    );
}

#[test]
fn a_bzip2_split_does_not_pass_over_a_damaged_mark() {
    let shell = Shell::with_pairs(12_000);
    shell.run("seqtool convert pairs.seq -o a.tsv.bz2");
    let intact = shell.read("a.tsv.bz2");

    let streams: Vec<_> = (0..intact.len()).filter(|&at| intact[at..].starts_with(b"BZh91AY&SY")).collect();
    assert!(streams.len() > 1);
    for stream in streams {
        let mut changed = intact.clone();
        changed[stream + 5] ^= 1;
        shell.write("a.tsv.bz2", changed);
        shell.says(1, &format!("seqtool count a.tsv.bz2 --split 0+{}", intact.len() - 1), &["bzip2"]);
    }
}

#[test]
fn a_file_that_is_cut_just_after_its_header_does_not_match_its_sums() {
    let shell = Shell::with_pairs(100);
    let padded = "--crc --meta k=$(printf 'x%.0s' $(seq 429))";
    shell.run(&format!("seqtool convert pairs.seq -o a.seq {padded}; truncate -s 512 a.seq"));
    assert_eq!(shell.run("seqtool count a.seq --ignore-crc"), "0\n");

    for command in ["verify --threads 1", "verify --threads 4", "count --split 0+512"] {
        shell.says(1, &format!("seqtool {command} a.seq"), &["shorter than the checksums"]);
    }
}
