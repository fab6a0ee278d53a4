//! Layouts from the classes in `testdata/jars`, and from damaged copies of them.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::bufread::DeflateDecoder;
use seqfile_classes::jar::Jars;
use seqfile_core::{ErrorKind, Result};

const SOURCE: &str = include_str!("../../testdata/jars/Idioms.java");
const JAR: &[u8] = include_bytes!("../../testdata/jars/idioms.jar");
const POINT: &str = "fields(lat double, lon double)";

fn derive(paths: &[PathBuf], class: &str) -> Result<String> {
    Jars::open(paths)?.spec(class, &seqfile_classes::registry())
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

/// The jar's classes, unpacked.
fn classes() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let archive = rawzip::ZipArchive::from_slice(JAR).unwrap();
    let mut entries = archive.entries();
    while let Some(entry) = entries.next_entry().unwrap() {
        if !entry.is_dir() {
            let stored = archive.get_entry(entry.wayfinder()).unwrap();
            let mut bytes = Vec::new();
            DeflateDecoder::new(stored.data()).read_to_end(&mut bytes).unwrap();
            write(folder.path(), str::from_utf8(entry.file_path().as_ref()).unwrap(), &bytes);
        }
    }
    folder
}

fn jar_of(name: &str, content: &[u8]) -> Vec<u8> {
    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    let (mut entry, config) = archive.new_file(name).start().unwrap();
    let mut writer = config.wrap(&mut entry);
    writer.write_all(content).unwrap();
    let (_, descriptor) = writer.finish().unwrap();
    entry.finish(descriptor).unwrap();
    archive.finish().unwrap()
}

/// Each class of the source, with what its comment promises.
fn promises() -> Vec<(String, &'static str)> {
    let lines = SOURCE.lines().zip(SOURCE.lines().skip(1));
    let promise = |(comment, class): (&'static str, &str)| {
        Some((format!("idioms.{}", class.split(' ').nth(1)?), comment.strip_prefix("/// ")?))
    };
    lines.filter_map(promise).collect()
}

#[test]
fn each_idiom_is_derived_or_refused() {
    let folder = tempfile::tempdir().unwrap();
    let jars = Jars::open(&[write(folder.path(), "idioms.jar", JAR)]).unwrap();
    let mut broken = Vec::new();
    for (class, promise) in promises() {
        let derived = jars.spec(&class, &seqfile_classes::registry());
        let is_kept = match (&derived, promise.strip_prefix("refused: ")) {
            (Ok(spec), None) => spec == promise,
            (Err(error), Some(cause)) => {
                error.kind() != ErrorKind::Usage
                    && error.message().contains(cause)
                    && error.message().contains(&class)
            }
            _ => false,
        };
        broken
            .extend((!is_kept).then(|| format!("{class}: {:?}", derived.map_err(|error| error.to_string()))));
    }
    assert!(promises().len() > 30 && broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn a_job_jar_brings_its_libraries_and_its_classes() {
    let folder = classes();
    let point = fs::read(folder.path().join("idioms/Point.class")).unwrap();
    let job = write(folder.path(), "job.jar", &jar_of("lib/idioms.jar", JAR));
    assert_eq!(derive(&[job], "idioms.Point").unwrap(), POINT);

    let job = write(folder.path(), "job.jar", &jar_of("classes/idioms/Point.class", &point));
    assert_eq!(derive(&[job], "idioms.Point").unwrap(), POINT);

    write(folder.path(), "unpacked/lib/idioms.jar", JAR);
    assert_eq!(derive(&[folder.path().join("unpacked")], "idioms.Point").unwrap(), POINT);
}

#[test]
fn a_missing_class_is_named_with_the_way_out() {
    let folder = classes();
    fs::remove_file(folder.path().join("idioms/Point.class")).unwrap();
    for class in ["idioms.Point", "idioms.Points", "idioms.Union", "idioms.Trip"] {
        let error = derive(&[folder.path().into()], class).unwrap_err();
        assert!(error.message().contains("no jar has the class idioms.Point;"), "{error}");
        assert_eq!(error.ways_out()[0].option(), "jar");
    }
}

#[test]
fn a_name_cannot_lead_out_of_a_folder() {
    let folder = classes();
    let name = folder.path().join("idioms/Point").display().to_string();
    for class in [&name, "../idioms/Point"] {
        let error = derive(&[folder.path().join("idioms")], class).unwrap_err();
        assert!(error.message().contains("no jar has"), "{error}");
    }
}

#[test]
fn a_damaged_jar_is_named() {
    let folder = classes();
    let mut changed =
        jar_of("idioms/Point.class", &fs::read(folder.path().join("idioms/Point.class")).unwrap());
    changed[100] ^= 1;
    for bytes in [&JAR[..500], &changed, &jar_of("lib/inner.jar", b"no jar")] {
        let error = derive(&[write(folder.path(), "bad.jar", bytes)], "idioms.Point").unwrap_err();
        assert!(error.to_string().contains("bad.jar") && error.kind() != ErrorKind::Usage, "{error}");
    }
}

#[test]
fn a_class_that_is_cut_anywhere_is_refused() {
    let folder = classes();
    let bytes = fs::read(folder.path().join("idioms/Point.class")).unwrap();
    for length in 0..bytes.len() {
        write(folder.path(), "idioms/Point.class", &bytes[..length]);
        let error = derive(&[folder.path().into()], "idioms.Trip").unwrap_err();
        assert!(error.message().contains("idioms.Point is damaged"), "{error}");
    }
}

#[test]
fn changed_classes_never_panic() {
    let folder = classes();
    let mut chance = fastrand::Rng::with_seed(1);
    let mut derived = 0;
    for (class, _) in promises().into_iter().filter(|(class, _)| class != "idioms.Explosive") {
        let name = format!("{}.class", class.replace('.', "/"));
        let bytes = fs::read(folder.path().join(&name)).unwrap();
        for _ in 0..60 {
            // The code is near the end.
            let mut changed = bytes.clone();
            changed[bytes.len() - chance.usize(1..200)] = chance.u8(..0xca);
            write(folder.path(), &name, &changed);
            derived += usize::from(derive(&[folder.path().into()], &class).is_ok());
        }
        write(folder.path(), &name, &bytes);
    }
    assert!(derived > 100, "only {derived} got as far as a SPEC");
}
