use seqfile_core::stream::{Need, Records};

use super::*;

const SCHEMA: &str = r#"{"type":"record","name":"R","fields":[{"name":"id","type":"int"},{"name":"u","type":["null","int","string"]}]}"#;

fn text(text: &str) -> Vec<u8> {
    let size = 2 * text.len();
    [&[size as u8 | 0x80, (size >> 7) as u8], text.as_bytes()].concat()
}

/// Three rows in one block.
fn file() -> Vec<u8> {
    let (sync, rows) = ([7; 16], [2, 0, 4, 2, 9, 6, 4, 2, b'x']);
    [b"Obj\x01\x02", &text("avro.schema")[..], &text(SCHEMA), &[0], &sync, &[6, 18], &rows, &sync].concat()
}

fn read(bytes: Vec<u8>, schema: Option<&str>) -> Result<String> {
    let reader = AvroReader { schema: schema.map(String::from), ..AvroReader::default() };
    let mut records = Records::new(
        reader.source(Input::from_reader("it", std::io::Cursor::new(bytes)))?.encode(Need::Records),
    );
    let mut json = Vec::new();
    while let Some(record) = records.read()? {
        record.decode()?.1.write_json(&mut json);
    }
    Ok(String::from_utf8(json).unwrap())
}

#[test]
fn unions_have_tags() {
    let rows =
        r#"{"id":1,"u":null}{"id":2,"u":{"tag_0":-5,"tag_1":null}}{"id":3,"u":{"tag_0":null,"tag_1":"x"}}"#;
    assert_eq!(read(file(), None).unwrap(), rows);
}

#[test]
fn a_newer_schema_gives_aliases_and_defaults() {
    let newer = r#"/* licence */ {"type":"record","name":"R","fields":[{"name":"key","type":"long","aliases":["id"]},
        {"name":"tags","type":{"type":"map","values":["bytes","null"]},"default":{"a":"\u00ff"}}]}"#;
    assert!(read(file(), Some(newer)).unwrap().starts_with(r#"{"key":1,"u":null,"tags":{"a":"/w=="}}"#));
}

#[test]
fn damage_is_an_error_and_never_a_panic() {
    let header_size = file().len() - 27;
    for size in (0..file().len()).filter(|&size| size != header_size) {
        assert!(read(file()[..size].to_vec(), None).is_err(), "{size}");
    }
    let mut random = fastrand::Rng::with_seed(33);
    for _ in 0..3000 {
        let mut bytes = file();
        let place = random.usize(..file().len());
        bytes[place] ^= random.u8(1..);
        let is_in_sync = place >= bytes.len() - 16;
        assert!(read(bytes, None).is_err() || !is_in_sync);
    }
}
