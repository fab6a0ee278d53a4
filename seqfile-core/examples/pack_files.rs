//! Packs a folder's files into one SequenceFile, under their names: `cargo run --example pack_files photos photos.seq`.

use std::fs;

use seqfile_core::{Error, Result, Writer};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, output] = &arguments[..] else { return Err(Error::usage("name a folder and an output")) };

    let mut entries = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    entries.retain(|entry| entry.path().is_file());
    entries.sort_by_key(fs::DirEntry::file_name);

    let mut writer = Writer::create::<String, Vec<u8>>(output)?;
    for entry in entries {
        let name = entry.file_name().into_string();
        let name = name.map_err(|_| Error::value("its name is not UTF-8").in_file(entry.path().display()))?;
        writer.write(&name, &fs::read(entry.path())?)?;
    }
    writer.finish()
}
