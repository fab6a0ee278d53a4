//! The filters that Hadoop lacks. The `interop` suite holds the others against Hadoop.

use crate::shell::Shell;

fn kept(flags: &str) -> String {
    Shell::new().run(&format!("seqtool filter $DATA/words.seq --keys {flags} | cut -c1 | tr -d '\\n'"))
}

#[test]
fn filters_select_combine_and_invert() {
    assert_eq!(kept("--regex '.*rr.'"), "ceh");
    assert_eq!(kept("--regex rr"), "");
    assert_eq!(kept("--grep '^1'"), "afh");
    assert_eq!(kept("--prefix ba"), "b");
    assert_eq!(kept("--start-key cherry --stop-key fig"), "cde");
    assert_eq!(kept("--percent 3"), "adg");
    assert_eq!(kept("--percent 2 --regex '.*rr.'"), "ce");
    assert_eq!(kept("--regex '.*rr.' --grep 1 --invert"), "abdefg");
}

#[test]
fn a_range_goes_by_the_order_of_the_class() {
    let shell = Shell::new();
    assert_eq!(
        shell.run("seqtool filter $DATA/layouts/none.seq --start-key 9 --stop-key 11 --keys"),
        "9\n10\n"
    );
    shell.says(2, "seqtool filter $DATA/layouts/none.seq --start-key nine", &["nine"]);
}

#[test]
fn values_that_are_dropped_are_not_decompressed() {
    let shell = Shell::new();
    for layout in ["record", "block --block-size 1"] {
        shell.run(&format!("seqtool convert $DATA/words.seq -o a.seq --force --compression {layout}"));
        let mut bytes = shell.read("a.seq");
        *bytes.last_mut().unwrap() ^= 1;
        shell.write("a.seq", bytes);

        assert_eq!(shell.run("seqtool filter a.seq --regex fig; seqtool count a.seq"), "fig\t19\n8\n");
        shell.says(1, "seqtool filter a.seq --prefix huckle", &["a.seq"]);
    }
}

#[test]
fn look_around_works_in_long_values() {
    let shell = Shell::new();
    shell.write("a.txt", "lorem ipsum ".repeat(100_000) + "foo");
    assert_eq!(
        shell.run(r"seqtool filter a.txt --keys --grep '\bfoo\b'; seqtool filter a.txt --keys --grep 'foo$'"),
        "0\n0\n"
    );
}

#[test]
fn a_prefix_and_a_bound_take_any_byte() {
    let shell = Shell::new();
    shell.write("a.tsv", b"\xff\x01a\tone\n\xff\x02b\ttwo\n");
    assert_eq!(shell.run(r"seqtool filter a.tsv --prefix '\xff\x01' --values"), "one\n");
    assert_eq!(shell.run(r"seqtool filter a.tsv --start-key '\xff\x02' --values"), "two\n");
}
