//! Sort, merge and join against plain in-memory models.

use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use seqfile_core::class::DataOutput;
use seqfile_core::stream::{Batch, Origin, Records, Source};
use seqfile_core::{ErrorKind, Result, Schema};
use seqfile_join::{Expression, Operation, Parts, Sorter};
use seqfile_table::Stream;

type Rows = Vec<(String, String)>;

/// Parts of Text pairs in memory; as a source, its first part.
#[derive(Debug)]
struct Table(Vec<Rows>, Arc<Schema>);

fn table(parts: Vec<Rows>) -> Table {
    Table(parts, Arc::new(Schema::of::<&str, &str>()))
}

impl Source for Table {
    fn schema(&self) -> &Arc<Schema> {
        &self.1
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.begin(&self.1, Origin::new("table", 0));
        let count = self.0[0].len().min(50);
        for (key, value) in self.0[0].drain(..count) {
            batch.push_with(|out| {
                let start = out.len();
                out.put_text(key.as_bytes());
                let key_length = out.len() - start;
                out.put_text(value.as_bytes());
                Ok(key_length)
            })?;
        }
        Ok(count > 0)
    }
}

impl Parts for Table {
    fn part_schema(&self) -> Option<&Arc<Schema>> {
        Some(&self.1)
    }

    fn part_count(&self) -> usize {
        self.0.len()
    }

    fn part_name(&self, index: usize) -> String {
        format!("part {index}")
    }

    fn open_part(&mut self, index: usize) -> Result<Option<Box<dyn Source>>> {
        Ok(Some(Box::new(table(vec![self.0[index].clone()]))))
    }
}

fn collect(source: Result<Box<dyn Source>>) -> Result<Rows> {
    let mut records = Records::new(source?);
    let mut rows = Vec::new();
    while let Some(record) = records.read()? {
        let mut key = Vec::new();
        let mut value = Vec::new();
        record.schema().key().write_text(record.key(), &mut key)?;
        record.schema().value().write_text(record.value(), &mut value)?;
        rows.push((String::from_utf8(key).unwrap(), String::from_utf8(value).unwrap()));
    }
    Ok(rows)
}

fn sorted(mut rows: Rows) -> Rows {
    rows.sort_by(|left, right| left.0.cmp(&right.0));
    rows
}

/// Few keys, so that they repeat; some too long for their start to decide.
fn rows(most: usize) -> impl Strategy<Value = Rows> {
    let key = (select(&["", "a", "é", "a long common prefix "]), 0..4_u8);
    let row = (key, any::<u16>())
        .prop_map(|((start, end), value)| (format!("{start}{}", "\0".repeat(end.into())), value.to_string()));
    vec(row, 0..most)
}

fn expressions() -> impl Strategy<Value = Expression<Rows>> {
    let leaf = rows(9).prop_map(|rows| Expression::Table(sorted(rows))).boxed();
    let overridden = vec(leaf.clone(), 1..4).prop_map(|tables| Expression::Join(Operation::Override, tables));
    prop_oneof![leaf, overridden].prop_recursive(2, 6, 3, |child| {
        (select(&[Operation::Inner, Operation::Outer]), vec(child, 1..4))
            .prop_map(|(operation, children)| Expression::Join(operation, children))
    })
}

fn model(expression: &Expression<Rows>) -> Rows {
    let (operation, sides) = match expression {
        Expression::Join(operation, children) => (*operation, children.iter().map(model).collect::<Vec<_>>()),
        Expression::Table(rows) => return rows.clone(),
        _ => unreachable!(),
    };

    let mut joined = Vec::new();
    for key in sides.iter().flatten().map(|(key, _)| key).collect::<BTreeSet<_>>() {
        let group = |side: &Rows| {
            let from_key = &side[side.partition_point(|row| row.0 < *key)..];
            from_key.iter().take_while(|row| row.0 == *key).map(|row| row.1.clone()).collect::<Vec<_>>()
        };
        let mut groups = sides.iter().map(group);
        let values = match operation {
            Operation::Override => groups.rfind(|group| !group.is_empty()).unwrap(),
            _ => {
                let padded = groups.map(|group| {
                    if group.is_empty() && operation == Operation::Outer {
                        vec![String::new()]
                    } else {
                        group
                    }
                });
                let product = |left: Vec<String>, right: Vec<String>| {
                    left.iter().flat_map(|a| right.iter().map(move |b| format!("{a},{b}"))).collect()
                };
                padded.reduce(product).unwrap().iter().map(|slots| format!("[{slots}]")).collect()
            }
        };
        joined.extend(values.into_iter().map(|value| (key.clone(), value)));
    }
    joined
}

fn inner(left: Vec<Rows>, right: Vec<Rows>) -> Result<Rows> {
    let tables = vec![Expression::Table(table(left)), Expression::Table(table(right))];
    collect(Sorter::new().join(Expression::Join(Operation::Inner, tables)).map(Stream::into_records))
}

fn keys(keys: &str) -> Rows {
    keys.chars().map(|key| (key.into(), "v".into())).collect()
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn sort_is_stable_in_any_memory(rows in rows(1500), memory in select(&[1, 20_000, 1 << 30])) {
        prop_assert_eq!(collect(Sorter::new().memory(memory).sort(table(vec![rows.clone()]))).unwrap(), sorted(rows));
    }

    #[test]
    fn merge_gives_ties_to_the_earlier_part(parts in vec(rows(12).prop_map(sorted), 0..50)) {
        prop_assert_eq!(collect(Sorter::new().merge(table(parts.clone()))).unwrap(), sorted(parts.concat()));
    }

    #[test]
    fn join_gives_the_full_product_in_hadoops_order(expression in expressions()) {
        let expected = model(&expression);
        let tables = expression.try_map(&mut |rows| Ok(table(vec![rows]))).unwrap();
        prop_assert_eq!(collect(Sorter::new().join(tables).map(Stream::into_records)).unwrap(), expected);
    }
}

#[test]
fn more_runs_than_can_be_merged_at_once_are_merged_in_passes() {
    let rows: Rows =
        (0..3000).map(|number| ((number * 7919 % 101).to_string(), format!("{number:0400}"))).collect();
    assert_eq!(collect(Sorter::new().memory(1).sort(table(vec![rows.clone()]))).unwrap(), sorted(rows));
}

#[test]
fn a_key_with_more_values_than_fit_in_memory_is_replayed_from_disk() {
    let many: Rows = (0..30).map(|number| ("k".into(), number.to_string().repeat(200_000))).collect();
    let right = [many.clone(), keys("z")].concat();

    let mut expected: Rows =
        many.iter().cycle().take(60).map(|(key, value)| (key.clone(), format!("[v,{value}]"))).collect();
    expected.push(("z".into(), "[v,v]".into()));
    assert!(inner(vec![keys("kkz")], vec![right]).unwrap() == expected);
}

/// Several ranges' worth, in which `heavy` is the key of about a third.
fn many_rows(seed: u64, heavy: Option<u32>) -> Rows {
    let mut random = fastrand::Rng::with_seed(seed);
    let row = |number: u32| {
        let key = heavy.filter(|_| random.u8(..3) == 0).unwrap_or_else(|| random.u32(..3000));
        (format!("a long common prefix {key:04}"), format!("{number:0width$}", width = random.usize(..1600)))
    };
    (0..5000).map(row).collect()
}

#[test]
fn ranges_of_keys_are_sorted_and_merged_as_one() {
    let parts = [many_rows(1, Some(7)), many_rows(2, None), Vec::new(), many_rows(3, Some(7))];
    let expected = sorted(parts.concat());
    assert!(collect(Sorter::new().merge(table(parts.clone().map(sorted).into()))).unwrap() == expected);
    for memory in [1 << 20, 1 << 30] {
        assert!(collect(Sorter::new().memory(memory).sort(table(vec![parts.concat()]))).unwrap() == expected);
    }
}

#[test]
fn ranges_of_keys_are_joined_as_one() {
    for operation in [Operation::Inner, Operation::Outer, Operation::Override] {
        for heavy in [0, 1500, 2999] {
            let mut fanned_out = keys(&"b".repeat(90));
            fanned_out.iter_mut().for_each(|(_, value)| *value = "w".repeat(400));
            let sides = [many_rows(4, Some(heavy)), many_rows(5, None)];
            let tables = sides.map(|rows| Expression::Table([sorted(rows), fanned_out.clone()].concat()));
            let expression = Expression::Join(operation, tables.into());
            let expected = model(&expression);
            let tables = expression.try_map(&mut |rows| Ok(table(vec![rows]))).unwrap();
            assert!(
                collect(Sorter::new().join(tables).map(Stream::into_records)).unwrap() == expected,
                "{operation:?} {heavy}"
            );
        }
    }
}

#[test]
fn a_merge_gives_all_that_comes_before_the_disorder() {
    // The source's batches have 50 records, so these are within one, and at the start of one.
    for place in [3210, 4000] {
        let [mut left, right] = [sorted(many_rows(6, None)), sorted(many_rows(7, None))];
        let last = left[place - 1].0.clone();
        let before = place + right.iter().filter(|(key, _)| *key < last).count();
        left[place].0.clear();

        let mut records = Records::new(Sorter::new().merge(table(vec![left, right])).unwrap());
        let mut count = 0;
        let error = loop {
            match records.read() {
                Ok(record) => count += record.map(|_| 1).unwrap(),
                Err(error) => break error,
            }
        };
        assert_eq!((error.kind(), count), (ErrorKind::Unsorted, before));
    }
}

#[test]
fn disorder_is_found_even_after_the_other_source_has_ended() {
    let error = inner(vec![keys("a")], vec![keys("bca")]).unwrap_err();

    assert_eq!((error.kind(), error.record()), (ErrorKind::Unsorted, Some(3)));
    assert!(error.message().contains("seqtool sort"));
}

#[test]
fn any_partitioning_will_do_if_the_sources_agree() {
    assert_eq!(inner(vec![keys("ab"), keys("cd")], vec![keys("b"), keys("c")]).unwrap().len(), 2);

    let error = inner(vec![keys("ab"), keys("cd")], vec![keys("bc"), keys("d")]).unwrap_err();
    assert!(error.message().contains("the key c is in part 1 and in part 0"), "{error}");
}

#[test]
fn an_expression_may_be_short_or_as_hadoop_composes_it() {
    let paths = |text: &str| {
        let expression = text.parse::<Expression>().unwrap();
        expression.try_map(&mut |table| Ok(table.paths().join("+"))).unwrap()
    };
    let tables = ["a b.seq", "x\"y+z{1,2}"].map(|path| Expression::Table(path.to_owned()));

    assert_eq!(
        paths(r#" outer( a b.seq , tbl(org.apache.hadoop.mapred.SequenceFileInputFormat, "x\"y,z{1,2}") )"#),
        Expression::Join(Operation::Outer, tables.into())
    );
    for (text, cause) in
        [("inner(a,", "character 9"), ("cross(a,b)", "choose inner"), (&"inner(".repeat(5000), "100 levels")]
    {
        let error = text.parse::<Expression>().unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.message().contains(cause), "{error}");
    }
}
