//! CSV, JSONL and Parquet.

use crate::shell::Shell;

#[test]
fn csv_as_people_save_it_gives_the_same_rows() {
    let shell = Shell::new();
    let clean = "id,name\n1,\"a,\"\"b\"\"\nc\"\n2,é\n";
    let wide: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [(&[u8], &str); 6] = [
        (clean.as_bytes(), ""),
        (&wide, ""),
        ("\u{feff}id,name\r\n\r\n1,\"a,\"\"b\"\"\nc\"\r\n2,é".as_bytes(), ""),
        ("id;name\n1;\"a,\"\"b\"\"\nc\"\n2;é\n".as_bytes(), "--separator ';'"),
        (&[b"Report\n", clean.as_bytes()].concat(), "--skip-lines 1"),
        (b"id,name\n1,\"a,\"\"b\"\"\nc\"\n2,\xe9\n", "--encoding latin1"),
    ];

    for (content, flags) in saved {
        shell.write("a.csv", content);
        let script = "seqtool cat a.csv --value-as 'hive(id int)' --format jsonl --values";
        assert_eq!(
            shell.run(&format!("{script} {flags}")),
            "{\"id\":1,\"name\":\"a,\\\"b\\\"\\nc\"}\n{\"id\":2,\"name\":\"é\"}\n"
        );
        if let Some((flag, _)) = flags.split_once(' ') {
            shell.says(1, script, &["a.csv", flag]);
        }
    }
}

#[test]
fn a_bad_row_is_named_by_its_line() {
    let shell = Shell::new();
    for (rows, cause) in
        [("3\n", "1 cells"), ("3,4,5\n", "3 cells"), ("\"3,4\n", "never closed"), ("x,4\n", "column a")]
    {
        shell.write("a.csv", format!("a,b\n1,2\n{rows}"));
        shell.says(1, "seqtool convert a.csv --value-as 'hive(a int)' -o a.seq", &["line 3", cause]);
    }
}

#[test]
fn rows_keep_their_types_through_every_table_format() {
    let shell = Shell::new();
    shell.run(
        "spec=@$DATA/hive/table.spec
         seqtool cat $DATA/hive/binary.seq --value-as \"$(sed s/hive/hive-binary/ $DATA/hive/table.spec)\" --format jsonl --values > rows.jsonl
         seqtool convert rows.jsonl --value-as $spec -o a.parquet --nanoseconds
         seqtool convert a.parquet -o a.seq
         seqtool cat a.seq --format jsonl --values | cmp - rows.jsonl
         seqtool cat a.seq --format csv > a.csv
         seqtool cat a.csv --value-as $spec --null '' --keep-empty-rows --format jsonl --values | tail -1 | cmp - <(tail -1 rows.jsonl)
         seqtool cat a.csv --value-as $spec --limit 2 --format jsonl --values | cmp - <(head -2 rows.jsonl)",
    );
    assert_eq!(shell.read("rows.jsonl").iter().filter(|&&byte| byte == b'\n').count(), 3);
}

#[test]
fn jsonl_converts_back_to_the_same_records() {
    Shell::new().run(
        r#"for pair in boolean:BooleanWritable byte:ByteWritable bytes:BytesWritable double:DoubleWritable float:FloatWritable \
                       long:LongWritable md5hash:MD5Hash null:NullWritable text:Text utf8:UTF8 vlong:VLongWritable; do
             file=$DATA/writables/${pair%:*}.seq
             seqtool cat $file --format jsonl |
               seqtool cat - --from jsonl --key-class IntWritable --value-class ${pair#*:} --format hex |
               cmp - <(seqtool cat $file --format hex)
           done"#,
    );
}

#[test]
fn the_key_is_a_column_only_if_it_carries_something() {
    let shell = Shell::new();
    shell.write("a.csv", "id,key\n7,x\n");
    shell.write("b.tsv", "k\t7\x01x\n");

    assert_eq!(
        shell.run(
            "seqtool convert a.csv --key id -o a.seq; seqtool cat a.seq; seqtool cat a.seq --format csv"
        ),
        "7\t7\x01x\nid,key\n7,x\n"
    );
    assert_eq!(
        shell.run("seqtool cat b.tsv --value-as 'hive(id int, key string)' --format csv"),
        "_key,id,key\nk,7,x\n"
    );
}

#[test]
fn formulas_are_guarded_on_request() {
    let shell = Shell::new();
    shell.write("a.tsv", "=1+1\t-2\n");

    assert_eq!(shell.run("seqtool cat a.tsv --format csv"), "key,value\n=1+1,-2\n");
    assert_eq!(
        shell.run("seqtool cat a.tsv --format csv --spreadsheet --value-class IntWritable"),
        "key,value\n'=1+1,-2\n"
    );
}

/// Every later release must open these files as they are.
#[test]
fn files_of_each_release_still_open_typed() {
    let checked = Shell::new().run(
        r#"for file in "$DATA"/releases/*/*.seq; do
             seqtool cat "$file" --format jsonl | cmp - "${file%.seq}.jsonl"
             seqtool cat "$file" --format csv | cmp - "${file%.seq}.csv"
             echo
           done"#,
    );
    assert!(checked.len() >= 3);
}
