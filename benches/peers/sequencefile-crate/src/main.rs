//! The `sequencefile` crate as a peer: `verify FILE`, or `cat FILE OUT`.

use std::error::Error;
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};

use sequencefile::{Reader, Text, Writable};

const BUFFER: usize = 128 << 10;

struct Long(i64);

impl Writable for Long {
    fn read(input: &mut impl Read) -> sequencefile::Result<Self> {
        let mut bytes = [0; 8];
        input.read_exact(&mut bytes)?;
        Ok(Self(i64::from_be_bytes(bytes)))
    }
}

trait Print: Writable {
    fn print(&self, out: &mut impl Write) -> std::io::Result<()>;
}

impl Print for Text {
    fn print(&self, out: &mut impl Write) -> std::io::Result<()> {
        out.write_all(self.to_string().as_bytes())
    }
}

impl Print for Long {
    fn print(&self, out: &mut impl Write) -> std::io::Result<()> {
        out.write_all(itoa::Buffer::new().format(self.0).as_bytes())
    }
}

fn open<V: Writable>(path: &str) -> Result<Reader<impl Read + use<V>, Text, V>, Box<dyn Error>> {
    Ok(Reader::new(BufReader::with_capacity(BUFFER, File::open(path)?))?)
}

fn verify(path: &str) -> Result<(), Box<dyn Error>> {
    let records = open::<Vec<u8>>(path)?.try_fold(0_u64, |count, record| record.map(|_| count + 1))?;
    println!("{records}");
    Ok(())
}

fn cat<V: Print>(path: &str, output: &str) -> Result<(), Box<dyn Error>> {
    let mut out = BufWriter::with_capacity(BUFFER, File::create(output)?);
    for record in open::<V>(path)? {
        let (key, value) = record?;
        key.print(&mut out)?;
        out.write_all(b"\t")?;
        value.print(&mut out)?;
        out.write_all(b"\n")?;
    }
    Ok(out.flush()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["verify", path] => verify(path),
        ["cat", path, out] if open::<Text>(path)?.header.value_class.ends_with("Text") => {
            cat::<Text>(path, out)
        }
        ["cat", path, out] => cat::<Long>(path, out),
        _ => Err("usage: verify FILE | cat FILE OUT".into()),
    }
}
