//! Files and folders as output.

use crate::shell::Shell;

#[test]
fn compression_and_metadata_carry_over_unless_changed() {
    let shell = Shell::new();
    let header = |flags: &str| {
        let script = format!("seqtool convert a.seq -o b.seq --force {flags}; seqtool info b.seq --json");
        let facts: serde_json::Value = shell.run(&script).parse().unwrap();
        format!("{} {} {}", facts["compression"], facts["codec"], facts["metadata"])
            .replace("org.apache.hadoop.io.compress.", "")
            .replace('"', "")
    };
    shell.run("seqtool convert $DATA/layouts/record-gzip.seq -o a.seq --meta a=1");

    assert_eq!(header(""), "record GzipCodec {a:1}");
    assert_eq!(header("--codec lz4 --meta b=2=3"), "block Lz4Codec {a:1,b:2=3}");
    assert_eq!(header("--compression block"), "block GzipCodec {a:1}");
    assert_eq!(header("--compression none"), "none null {a:1}");
}

#[test]
fn inputs_of_other_classes_are_not_mixed() {
    let shell = Shell::new();
    shell.says(
        1,
        "seqtool convert $DATA/words.seq $DATA/layouts/none.seq -o a.seq",
        &["none.seq", "LongWritable", "--key-class"],
    );
    assert_eq!(shell.run("ls -A"), "");
}

#[test]
fn parts_fill_up_to_a_size_and_keep_the_order() {
    let shell = Shell::with_pairs(20_000);
    for (flags, from) in [
        ("", ""),
        ("--codec gzip", ""),
        ("--compression record", ""),
        ("--to kv", "--from kv"),
        ("--to jsonl", ""),
    ] {
        let sizes = shell.run(&format!(
            "seqtool convert pairs.seq -o out --force --max-file-size 100K {flags}
             test -f out/_SUCCESS
             seqtool cat out {from} | cmp - pairs.tsv
             for part in out/part-*; do wc -c < $part; done"
        ));
        let sizes: Vec<usize> = sizes.lines().map(|size| size.trim().parse().unwrap()).collect();

        assert!(sizes.len() > 2 && sizes.iter().all(|&size| size <= 100 << 10), "{flags}: {sizes:?}");
        assert!(sizes[..sizes.len() - 1].iter().all(|&size| size > 80 << 10), "{flags}: {sizes:?}");
    }
}

#[test]
fn parquet_parts_stay_near_their_size() {
    let script = "seqtool convert pairs.seq -o out --to parquet --max-file-size 200K
                  seqtool cat out --to csv | cmp - <(seqtool cat pairs.seq --to csv)
                  find out -size +200k; test -f out/part-r-00002.parquet";
    assert_eq!(Shell::with_pairs(30_000).run(script), "");
}

#[test]
fn parts_of_any_format_read_back_by_their_ending() {
    let shell = Shell::with_pairs(500);
    assert_eq!(
        shell.run(
            "seqtool convert pairs.seq -o out.csv.gz --parts 2; ls out.csv.gz; seqtool count out.csv.gz"
        ),
        "_SUCCESS\npart-r-00000.csv.gz\npart-r-00001.csv.gz\n500\n"
    );
}

#[test]
fn a_mirror_keeps_the_tree() {
    let shell = Shell::new();
    shell
        .run("mkdir -p t/dt=1 t/dt=2; cp $DATA/words.seq t/dt=1/000000_0; cp $DATA/words.seq t/dt=2/a.b.seq");

    shell.says(
        0,
        "seqtool convert t -r --mirror -o out --to csv --report",
        &["16 records in, 16 records out"],
    );
    assert_eq!(
        shell.run("find out -type f | sort"),
        "out/_SUCCESS\nout/dt=1/000000_0.csv\nout/dt=2/a.b.csv\n"
    );
    assert_eq!(shell.run("head -2 out/dt=2/a.b.csv"), "key,value\napple,12\n");
}

#[test]
fn append_adds_to_a_whole_file_of_the_same_kind() {
    let shell = Shell::new();
    let twice = "seqtool convert $DATA/words.seq -o a.seq --append --compression record; seqtool convert $DATA/words.seq -o a.seq --append";
    assert_eq!(shell.run(&format!("{twice}; seqtool verify a.seq")), "ok: 16 records in 1 file\n");

    let before = shell.read("a.seq");
    shell.says(1, "seqtool convert $DATA/layouts/none.seq -o a.seq --append", &["key class"]);
    shell.says(1, "seqtool convert $DATA/words.seq -o a.seq --append --codec snappy", &["compression"]);
    shell.says(1, "seqtool convert a.seq -o a.seq --append", &["input"]);
    shell.says(
        1,
        "head -c 200 $DATA/words.seq | seqtool convert $DATA/words.seq - -o a.seq --append",
        &["truncated"],
    );
    assert_eq!(shell.read("a.seq"), before);

    shell.write("cut.seq", &before[..before.len() - 3]);
    shell.says(1, "seqtool convert $DATA/words.seq -o cut.seq --append", &["cannot append", "repair"]);
}

#[test]
fn rows_are_not_appended_under_another_spec() {
    let shell = Shell::new();
    shell.run("echo $'a,b\\n1,2' > 1.csv; echo $'b,a\\n1,2' > 2.csv; seqtool convert 1.csv -o t.seq");
    shell.says(1, "seqtool convert 2.csv -o t.seq --append", &["cannot append", "hive(a string, b string)"]);
}

#[test]
fn a_limit_stops_before_later_damage() {
    let shell = Shell::with_pairs(100);
    assert_eq!(
        shell.run("head -c 1000 pairs.seq > cut.seq; seqtool cat cut.seq --limit 2 --keys"),
        "key0000000\nkey0000019\n"
    );
}
