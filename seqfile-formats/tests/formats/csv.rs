use std::io::Read;

use fastrand::Rng;
use seqfile_core::Result;
use seqfile_core::model::{Fields, Type, Value};
use seqfile_core::storage::Input;
use seqfile_core::stream::BATCH_SIZE;
use seqfile_formats::csv::{CsvReadOptions, CsvWriteOptions};
use seqfile_formats::spec::{Spec, SpecOptions};
use seqfile_formats::{Format, Meaning, ReadRequest, WriteRequest};

use crate::tables::{self, Row};
use crate::written;

fn read(request: &ReadRequest, text: impl AsRef<[u8]> + Send + 'static) -> Result<Vec<Row>> {
    tables::read(Format::Csv.open(request, Input::from_bytes("in.csv", text))?.into_table())
}

fn typed(fields: &Fields) -> ReadRequest {
    let columns: Vec<_> =
        fields.iter().map(|field| format!("`{}` {}", field.name(), field.data_type())).collect();
    let spec = Spec::parse(&format!("hive({})", columns.join(", ")), &SpecOptions::default()).unwrap();
    ReadRequest { value: Meaning { spec: Some(spec), class: None }, ..ReadRequest::default() }
}

fn strings(cells: &[&str]) -> Row {
    cells.iter().map(|cell| Value::String(cell.to_string().into())).collect()
}

#[test]
fn every_type_reads_back_with_any_separator() {
    let mut random = Rng::with_seed(1);
    let fields = tables::all_fields();
    for separator in *b",;\t|.-" {
        let rows = tables::rows(&mut random, &fields, 400);
        let mut writer = WriteRequest { separator: Some(vec![separator]), ..WriteRequest::default() };
        *writer.options.as_mut() = CsvWriteOptions::new().null("NULL");
        let text = written(tables::source(&fields, &rows), Format::Csv, &writer).unwrap();
        let reader =
            ReadRequest { separator: writer.separator, null: Some(b"NULL".into()), ..typed(&fields) };
        tables::assert_same(&read(&reader, text).unwrap(), &rows, char::from(separator));
    }
}

/// A pipe that gives a few bytes at a time.
struct Trickle(std::io::Cursor<String>, Rng);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = buffer.len().min(self.1.usize(1..5000));
        self.0.read(&mut buffer[..count])
    }
}

#[test]
fn rows_are_cut_wherever_quotes_and_line_ends_fall() {
    let mut random = Rng::with_seed(2);
    for escape in [None, Some(b'\\')] {
        let mut text = "a,b,c\n".to_owned();
        let mut rows = Vec::new();
        while text.len() < 3 * BATCH_SIZE {
            let mut cell = || {
                (0..random.usize(..9))
                    .map(|_| random.choice(["x", "\"", ",", "\r", "\n", "\\", " "]).unwrap())
                    .collect::<String>()
            };
            let cells = ["x".to_owned(), cell(), cell()];
            let spelled = cells.clone().map(|cell| match escape {
                _ if cell.starts_with(|first| first != '"')
                    && !cell.contains([',', '\r', '\n'])
                    && random.bool() =>
                {
                    cell
                }
                Some(_) => format!("\"{}\"", cell.replace('\\', r"\\").replace('"', "\\\"")),
                None => format!("\"{}\"", cell.replace('"', "\"\"")),
            });
            text += &(spelled.join(",") + random.choice(["\n", "\r\n", "\r", "\n\n"]).unwrap());
            rows.push(strings(&cells.each_ref().map(String::as_str)));
        }
        let pipe = Input::from_reader("pipe", Trickle(std::io::Cursor::new(text), random.fork()));
        let request = ReadRequest { escape, ..ReadRequest::default() };
        let found = tables::read(Format::Csv.open(&request, pipe).unwrap().into_table()).unwrap();
        tables::assert_same(&found, &rows, format_args!("{escape:?}"));
    }
}

#[test]
fn a_read_may_end_at_any_byte_of_a_row() {
    let row = "\"a\"\"\r\n\",\"\"\r\n";
    for shift in 0..=row.len() {
        let long = "x".repeat(BATCH_SIZE - "a,b\n,\n".len() - shift);
        let rows = read(&ReadRequest::default(), format!("a,b\n{long},\n{row}y,z")).unwrap();
        tables::assert_same(&rows[1..], &[strings(&["a\"\r\n", ""]), strings(&["y", "z"])], shift);
    }
}

#[test]
fn any_text_is_rows_or_an_error_with_its_file() {
    let mut random = Rng::with_seed(3);
    for _ in 0..3000 {
        let text: Vec<_> =
            (0..random.usize(..16)).map(|_| random.choice(*b"a1,,\"\"\\\r\n\n \xff").unwrap()).collect();
        let escape = random.choice([None, Some(b'\\'), Some(b'"')]).unwrap();
        let no_quotes = escape.is_none() && random.bool();
        let mut request = ReadRequest { escape, ..ReadRequest::default() };
        *request.options.as_mut() = CsvReadOptions::new().no_header(random.bool()).no_quotes(no_quotes);
        if let Err(error) = read(&request, text.clone()) {
            assert_eq!(error.path(), Some("in.csv"), "{text:?}");
        }
    }
}

#[test]
fn a_bad_row_is_named_by_the_line_on_which_it_starts() {
    let reader = ReadRequest { max_record_size: 100, ..typed(&tables::fields([("b", Type::Int8)])) };
    let long = format!("{},1", "x".repeat(200));
    for (row, cause) in [
        ("x", "1 cell"),
        ("\"x,1\n", "never closed"),
        ("\"x\"y,1", "closing quote"),
        ("x,128", "tinyint"),
        (&long, "limit"),
    ] {
        let error = read(&reader, format!("a,b\n\"two\nlines\",1\n\n{row}\n")).unwrap_err();
        assert!(error.line() == Some(5) && error.message().contains(cause), "{error}");
    }
}
