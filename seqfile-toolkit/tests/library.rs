//! What only a program, and no command, can ask for.

use seqfile_toolkit::join::Sorter;
use seqfile_toolkit::stream::{self, Batch, Need, Source};
use seqfile_toolkit::{ErrorKind, ReadOptions};

const SORTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/mapfile");

#[test]
fn damage_is_not_passed_over_where_nobody_would_hear_of_it() {
    assert_eq!(ReadOptions::new().keep_going(true).list([SORTED]).unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn inputs_that_were_looked_into_still_merge_whole() {
    let open = || ReadOptions::new().open([SORTED, SORTED]).unwrap();
    let mut inputs = open();
    assert!(inputs.read(&mut Batch::new()).unwrap());

    let merged = Sorter::new().merge(inputs).unwrap();
    assert_eq!(stream::count(merged, Need::Count).unwrap(), stream::count(open(), Need::Count).unwrap());
}
