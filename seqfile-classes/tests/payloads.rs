//! Files that the real writers made. Each record has the JSON that it should read as.

use std::path::PathBuf;

use seqfile_classes::recognise::{Guess, Sample};
use seqfile_classes::spec::{Spec, SpecOptions};
use seqfile_classes::{payload, registry};
use seqfile_core::model::{Type, Value};
use seqfile_core::seq::ReaderBuilder;
use seqfile_core::storage::Input;
use seqfile_core::stream::{self, Need, Pipeline, Records, Source, Staged};
use seqfile_core::{Class, Record, Result, Schema, Writer};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/payloads");
const BATCHED: [(&str, &str); 3] = [
    ("spark-3-object.seq", "spark-object"),
    ("spark-4-object.seq", "spark-object"),
    ("spark-pickle.seq", "spark-pickle"),
];

fn path(name: &str) -> PathBuf {
    PathBuf::from(FOLDER).join(name)
}

fn stored(name: &str) -> Box<dyn Source> {
    let input = Input::from_reader(name, std::fs::File::open(path(name)).unwrap());
    Box::new(ReaderBuilder::default().registry(registry()).source(input).unwrap())
}

fn parse(spec: &str) -> Result<Spec> {
    Spec::parse(&spec.replace('(', "(../testdata/payloads/"), &SpecOptions::default())
}

/// The records as its header and `spec`, which may be empty, describe them.
fn open(name: &str, spec: &str) -> Box<dyn Source> {
    let mut source = stored(name);
    let mut schema = payload::describe(Schema::clone(source.schema())).unwrap();
    if !spec.is_empty() {
        let spec = parse(spec).unwrap();
        (source, schema) = (spec.unbatch(source), spec.apply_to_values(schema).unwrap());
    }
    Box::new(Staged::relabelled(source, schema))
}

fn files() -> impl Iterator<Item = (&'static str, &'static str)> {
    let list = std::fs::read_to_string(path("files.txt")).unwrap().leak();
    list.lines().map(|line| line.split_once(' ').unwrap_or((line, "")))
}

fn all<T>(source: Box<dyn Source>, read: impl Fn(Record<'_>) -> Result<T>) -> Result<Vec<T>> {
    let mut records = Records::new(source);
    let mut results = Vec::new();
    while let Some(record) = records.read()? {
        results.push(read(record)?);
    }
    Ok(results)
}

fn json(value: &Value<'_>) -> String {
    let mut json = Vec::new();
    value.write_json(&mut json);
    String::from_utf8(json).unwrap()
}

/// The JSON that each record should read as, and what it does read as.
fn wanted_and_read(source: Box<dyn Source>) -> Result<Vec<[serde_json::Value; 2]>> {
    all(source, |record| {
        let (wanted, read) = match record.decode()? {
            (Value::Null, Value::List(pair)) => (pair[0].clone(), json(&pair[1])),
            (Value::Null, Value::Map(pair)) => (pair[0].1.clone(), json(&pair[1].1)),
            (key, value) => (key, json(&value)),
        };
        let Value::String(wanted) = wanted else { panic!("{wanted:?} is no JSON") };
        Ok([&*wanted, &read].map(|text| serde_json::from_str(text).unwrap()))
    })
}

#[test]
fn each_record_reads_as_what_went_in() {
    let mut wrong = Vec::new();
    for (name, spec) in files() {
        let pairs = wanted_and_read(open(name, spec)).expect(name);
        assert!(!pairs.is_empty(), "{name}");
        let differing = pairs.iter().filter(|[wanted, read]| wanted != read);
        wrong.extend(differing.map(|[wanted, read]| format!("{name}: {wanted} reads as {read}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_cut_value_is_refused_and_a_changed_one_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, spec) in files() {
        let source = open(name, spec);
        let class = source.schema().value().clone();
        for mut bytes in all(source, |record| Ok(record.value().to_vec())).unwrap() {
            assert!(class.decode(&bytes[..random.usize(..bytes.len())]).is_err(), "{name}");
            for _ in 0..20 {
                let at = random.usize(..bytes.len());
                let change = 1 << random.u8(..8);
                bytes[at] ^= change;
                class.decode(&bytes).map(|value| json(&value)).ok();
                bytes[at] ^= change;
            }
        }
    }
}

#[test]
fn elements_are_counted_numbered_and_copied() {
    for (name, spec) in BATCHED {
        let elements = wanted_and_read(open(name, spec)).unwrap();
        assert!(stream::count(stored(name), Need::Count).unwrap() < 10);
        assert_eq!(stream::count(open(name, spec), Need::Count).unwrap(), elements.len() as u64);

        let mut batches = Pipeline::new(open(name, spec));
        let mut numbers = Vec::new();
        while let Some(batch) = batches.next_batch().unwrap() {
            numbers.extend((0..batch.len()).map(|index| batch.number(index)));
        }
        assert_eq!(numbers, Vec::from_iter(0..elements.len() as u64));

        let folder = tempfile::tempdir().unwrap();
        let copy = folder.path().join("copy.seq");
        let mut writer = Writer::create::<(), &[u8]>(&copy).unwrap();
        for bytes in all(open(name, spec), |record| Ok(record.value()[4..].to_vec())).unwrap() {
            writer.write(&(), &&bytes[..]).unwrap();
        }
        writer.finish().unwrap();
        assert_eq!(wanted_and_read(open(copy.to_str().unwrap(), spec)).unwrap(), elements);
    }
}

fn first_guess(name: &str) -> Option<Guess> {
    let schema = Schema::clone(stored(name).schema());
    let contents = all(stored(name), |record| {
        Ok((schema.key().content(record.key())?.to_vec(), schema.value().content(record.value())?.to_vec()))
    });
    let (keys, values) = contents.unwrap().into_iter().unzip();
    Sample { schema, keys, values }.guesses().next()
}

#[test]
fn each_format_is_recognised() {
    let plain = ["java", "pickle", "msgpack", "protobuf", "thrift", "thrift-compact"];
    let by_name = plain.map(|spec| (format!("{spec}.seq"), spec));
    let wrapped = [("bird-thrift.seq", "thrift"), ("bird-protobuf.seq", "protobuf")];
    for (name, spec) in by_name.iter().map(|(name, spec)| (&**name, *spec)).chain(BATCHED).chain(wrapped) {
        assert_eq!(first_guess(name).unwrap().settings, Guess::new("", spec).settings, "{name}");
    }
    for (name, writer) in [("avro-header.seq", "Avro"), ("java-serialization.seq", "JavaSerialization")] {
        assert!(first_guess(name).unwrap().writer.contains(writer));
    }
}

#[test]
fn text_is_taken_for_no_payload() {
    for text in ["hi", "yp", "N.", "(a)", "1", "hello, world", "{\"a\":1}", "x1"] {
        let schema = Schema::new(Class::named("LongWritable"), Class::named("BytesWritable"));
        let sample = Sample { schema, keys: vec![vec![0; 8]], values: vec![text.into()] };
        let payloads = ["java", "pickle", "msgpack", "protobuf", "thrift", "thrift-compact"];
        let mut settings = sample.guesses().flat_map(|guess| guess.settings);
        assert!(!settings.any(|setting| payloads.map(Some).contains(&setting.value())), "{text}");
    }
}

#[test]
fn kryo_is_named() {
    let guess = first_guess("kryo.seq").unwrap();
    assert!(guess.settings.is_empty() && guess.note.unwrap().contains("Kryo"));
    let error = stream::count(open("kryo.seq", "spark-object"), Need::Count).unwrap_err();
    assert!(error.message().contains("looks like Kryo") && error.offset().is_some(), "{error}");

    let tuple = registry().class("cascading.tuple.Tuple").decode(b"\x01\x20\0\0\0\x03a.B\x01").unwrap_err();
    assert!(tuple.message().contains("a.B") && tuple.message().contains("Kryo"));
}

#[test]
fn a_spec_that_does_not_fit_says_why() {
    for (name, spec, cause) in [
        ("thrift-compact.seq", "thrift", "`thrift-compact`"),
        ("thrift.seq", "thrift(event.thrift, Origin)", "field host: it is stored with another type"),
        ("spark-3-object.seq", "spark-pickle", "`spark-object`"),
        ("java.seq", "spark-object", "no batch"),
    ] {
        let error = all(open(name, spec), |record| record.decode().map(drop)).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
    assert!(parse("thrift(event.thrift, Nothing)").unwrap_err().message().contains("Event, origin.Origin"));
}

#[test]
fn a_schemas_path_may_have_spaces() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("one long.avsc");
    std::fs::write(&file, r#""long""#).unwrap();
    let spec = Spec::parse(&format!("avro({})", file.display()), &SpecOptions::default()).unwrap();
    assert_eq!(spec.apply(&Class::named("my.Class")).unwrap().decode(&[42]).unwrap(), Value::Int(21));
}

#[test]
fn a_field_that_the_idl_lacks_is_a_loss() {
    let class = parse("thrift(event.thrift, Event)").unwrap().apply(&Class::named("my.Class")).unwrap();
    assert!(class.decode(b"\x16\x02\x86\x02\0").unwrap_err().message().contains("extra field, number 9"));
    assert!(json(&class.decode(b"\0").unwrap()).starts_with(r#"{"time":null,"#));
    // A subclass of elephant-bird's wrapper, with its length in front.
    assert!(json(&class.decode(b"\0\0\0\x03\x16\x02\0").unwrap()).starts_with(r#"{"time":1,"#));
}

#[test]
fn a_schema_gives_typed_columns_except_inside_itself() {
    for (name, spec, start, end) in [
        ("avro-header.seq", "", "struct<url:string,share:float,", "price:decimal(9,2),previous:json>"),
        ("thrift.seq", "thrift(event.thrift, Event)", "struct<time:bigint,", "port:smallint>,cause:json>"),
    ] {
        let columns = open(name, spec).schema().value().data_type().to_string();
        assert!(columns.starts_with(start) && columns.ends_with(end), "{columns}");
    }
    assert_eq!(open("java-serialization.seq", "").schema().key().data_type(), Type::String);
}

#[test]
fn mahouts_varints_are_written_and_ordered_by_value() {
    let class = registry().class("org.apache.mahout.math.VarIntWritable");
    let encoded = |number| {
        let mut bytes = Vec::new();
        class.encode(&Value::Int(number), &mut bytes).map(|()| bytes)
    };
    let low = encoded(-300).unwrap();
    let high = encoded(21).unwrap();
    let order = class.order().unwrap();
    assert_eq!((&high[..], order.hash(&low)), (&[42][..], -300));
    assert!(order.compare(&low, &high).is_lt() && encoded(1 << 31).is_err());
}
