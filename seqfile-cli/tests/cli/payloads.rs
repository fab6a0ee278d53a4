//! What `info` and `count` say of files that hold other formats.

use crate::shell::Shell;

#[test]
fn a_header_that_says_all_is_recognised_and_asks_nothing_of_a_jar() {
    let shell = Shell::new();
    for (name, writer) in
        [("avro-header", "Avro"), ("java-serialization", "JavaSerialization"), ("cascading", "Cascading")]
    {
        let info = format!("seqtool info $DATA/payloads/{name}.seq");
        assert!(shell.run(&format!("{info} | grep 'probably from'")).contains(writer), "{name}");
        assert!(!shell.run(&format!("{info} --jar $DATA/jars/idioms.jar")).contains("value spec"), "{name}");
    }
}

#[test]
fn count_says_when_it_counts_sparks_batches() {
    let shell = Shell::new();
    let count = "seqtool count $DATA/payloads/spark-4-object.seq";
    assert!(shell.run(&format!("{count} 2>&1")).contains("--value-as spark-object"));
    assert_eq!(shell.run(&format!("{count} --value-as spark-object 2>&1")), "37\n");
}

#[test]
fn an_old_sql_date_is_the_day_that_java_shows() {
    // Java's `Date.valueOf("0001-01-01")`, in UTC.
    let stream = "aced00057372000d6a6176612e73716c2e4461746514fa46683f3566970200007872000e6a6176612e7574696c2e44617465\
                  686a81014b59741903000078707708ffffc77ce386700078";
    let shell = Shell::new();
    shell.write("day.hex", format!("\t0000004a{stream}\n"));
    let cat = "seqtool cat day.hex --key-class NullWritable --value-class BytesWritable --value-as java";
    assert_eq!(shell.run(&format!("{cat} --format jsonl --values")), "\"0001-01-01\"\n");
}
