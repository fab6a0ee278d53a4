//! The quick way to find SequenceFiles sound: each thread reads a split, or a small file, on its own.
//!
//! A pipeline leaves opening, reading and cutting to one thread, and these are most of the work for plain or small
//! files. A piece does not know its records' numbers, so whatever is amiss is left to a reading in order.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::ops::Range;
use std::sync::Arc;

use seqfile_connectors::remote::is_url;
use seqfile_core::Split;
use seqfile_core::stream::{self, Need, Ordered, Source, Staged};
use seqfile_formats::spec::is_noted;

use super::plan::ReadPlan;
use super::{Files, InputFile};
use crate::Format;

/// Enough that the threads end at about the same time.
const PIECES_PER_THREAD: u64 = 16;
/// Each piece reads a little past both of its ends, so it must not be too small.
const MIN_PIECE_SIZE: u64 = 1 << 20;
const MAX_PIECE_SIZE: u64 = 16 << 20;
/// Larger records and blocks are left to a pipeline, which bounds how many are in memory.
const MAX_RECORD_SIZE: usize = 4 << 20;

/// Checks the pieces of all files ahead of the caller, who asks about one file after another.
pub struct Pieces<'a> {
    files: &'a [InputFile],
    plan: Arc<ReadPlan>,
    /// The pieces that are not yet started, each with the index of its file.
    planned: Peekable<Box<dyn Iterator<Item = (usize, Split)> + Send + 'a>>,
    running: Ordered<Option<Piece>>,
    /// The index of each running piece's file.
    owners: VecDeque<usize>,
}

/// A part of a file that holds only sound records.
struct Piece {
    bytes: Range<u64>,
    records: u64,
}

impl<'a> Pieces<'a> {
    pub fn new(Files { files, plan, .. }: &'a Files) -> Self {
        let total: u64 = files.iter().filter_map(InputFile::size).sum();
        let piece_size =
            (total / (PIECES_PER_THREAD * stream::threads() as u64)).clamp(MIN_PIECE_SIZE, MAX_PIECE_SIZE);
        let planned = files.iter().enumerate().flat_map(move |(index, file)| {
            let size = file.size().filter(|_| suits(plan, file));
            size.into_iter()
                .flat_map(move |size| Split::plan(size, piece_size))
                .map(move |split| (index, split))
        });
        let planned: Box<dyn Iterator<Item = _> + Send> = Box::new(planned);

        let mut plan = ReadPlan::clone(plan);
        let limit = plan.limit().min(MAX_RECORD_SIZE);
        plan.seq = plan.seq.refuse_quirks(true).max_record_size(limit);
        Self {
            files,
            plan: Arc::new(plan),
            planned: planned.peekable(),
            running: Ordered::new(),
            owners: VecDeque::new(),
        }
    }

    /// The number of records in the next file, which is at `index`, if its pieces show it to be sound.
    pub fn count(&mut self, index: usize) -> Option<u64> {
        let whole = self.join(index);

        while self.planned.next_if(|(owner, _)| *owner == index).is_some() {}
        while self.take(index).is_some() {}
        whole.filter(|whole| Some(whole.bytes.end) == self.files[index].size()).map(|whole| whole.records)
    }

    /// A split starts at the first sync bytes in it, which may be inside a record. So each piece counts only
    /// if it starts just where the one before it ended.
    fn join(&mut self, index: usize) -> Option<Piece> {
        self.start_more();
        let mut whole = self.take(index)??;
        loop {
            self.start_more();
            let Some(piece) = self.take(index) else { return Some(whole) };
            match piece? {
                Piece { bytes, .. } if bytes.is_empty() => {}
                Piece { bytes, records } if bytes.start == whole.bytes.end => {
                    (whole.bytes.end, whole.records) = (bytes.end, whole.records + records);
                }
                _ => return None,
            }
        }
    }

    fn start_more(&mut self) {
        while self.running.has_room(0)
            && let Some((index, split)) = self.planned.next()
        {
            let plan = self.plan.clone();
            let file = self.files[index].clone();
            self.running.submit(0, move || check(&plan, &file, split));
            self.owners.push_back(index);
        }
    }

    /// The result for the oldest running piece, if that is of the file at `index`.
    fn take(&mut self, index: usize) -> Option<Option<Piece>> {
        self.owners.pop_front_if(|owner| *owner == index).and_then(|_| self.running.take())
    }
}

/// Whether this is a lone, local file that is read as its header says.
/// A SPEC or a conversion would warn once for each piece.
fn suits(plan: &ReadPlan, file: &InputFile) -> bool {
    let options = &plan.options;
    stream::threads() > 1
        && !is_url(file.path())
        && file.map_file.is_none()
        && matches!(options.format, None | Some(Format::Seq))
        && options.split.is_none()
        && options.key.is_none()
        && options.jars.is_empty()
        && options.encoding.is_none()
        && options.cells.is_none()
        && file.table.is_none()
        && plan.key.is_as_stored()
        && plan.value.is_as_stored()
}

fn check(plan: &ReadPlan, file: &InputFile, split: Split) -> Option<Piece> {
    let mut input = plan.input(file).ok()?;
    Format::of_start(&mut input).ok()?.filter(|format| *format == Format::Seq)?;
    let mut source = plan.seq.clone().split(split).source(input).ok()?;
    let described = plan.describe_stored(file, source.schema()).ok()?;
    if is_noted(source.header().metadata()) || described.check_matches(source.schema()).is_err() {
        return None;
    }

    let start = source.position();
    let records = stream::count(Staged::checked(&mut source), Need::Records).ok()?;
    Some(Piece { bytes: start..source.position(), records })
}

#[cfg(test)]
mod tests {
    use seqfile_core::{Class, Codec, Compression, Schema, Writer};

    use super::*;
    use crate::ReadOptions;

    const SYNC: [u8; 16] = *b"0123456789abcdef";
    const MARKER: &[u8] = b"\xff\xff\xff\xff0123456789abcdef";
    const BOUNDARY: usize = MIN_PIECE_SIZE as usize;

    /// A file of these values, whose class has no check, with a marker after each.
    fn file(compression: Compression, values: &[Vec<u8>]) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let schema = Schema::new(Class::named("Text"), Class::named("com.example.Blob"));
        let mut writer =
            Writer::builder(schema).compression(compression).sync_marker(SYNC).create(&path).unwrap();
        for value in values {
            writer.write_raw(b"\x03key", value).unwrap();
            writer.sync().unwrap();
        }
        writer.finish().unwrap();
        std::fs::read(path).unwrap()
    }

    /// Values that do not shrink, and fill a little over three pieces. One covers a whole piece.
    fn noise() -> Vec<Vec<u8>> {
        let mut random = fastrand::Rng::with_seed(7);
        let sizes = [vec![30_000; 20], vec![3 * BOUNDARY / 2], vec![30_000; 40]].concat();
        sizes.into_iter().map(|size| (0..size).map(|_| random.u8(..)).collect()).collect()
    }

    /// What the pieces, and what `verify`, make of each file.
    fn counts(contents: &[&[u8]]) -> Vec<[Option<u64>; 2]> {
        stream::set_threads(3);
        let folder = tempfile::tempdir().unwrap();
        let write =
            |(index, content)| std::fs::write(folder.path().join(format!("{index:03}")), content).unwrap();
        contents.iter().enumerate().for_each(write);

        let files = ReadOptions::new().list([folder.path()]).unwrap();
        let mut pieces = Pieces::new(&files);
        files.verify().enumerate().map(|(index, (_, count))| [pieces.count(index), count.ok()]).collect()
    }

    #[test]
    fn sound_files_are_counted_in_pieces_beside_damaged_ones() {
        let snappy = || "snappy".parse::<Codec>().unwrap();
        for compression in [Compression::None, Compression::Record(snappy()), Compression::Block(snappy())] {
            let whole = file(compression.clone(), &noise());
            let empty = file(compression, &[]);
            let cut = &whole[..whole.len() - 100];
            let broken = [&whole[..100_000], &whole[100_001..]].concat();

            let (sound, damaged) = ([Some(61); 2], [None; 2]);
            assert_eq!(
                counts(&[&whole, cut, &empty, &broken, &whole]),
                [sound, damaged, [Some(0); 2], damaged, sound]
            );
        }
    }

    #[test]
    fn damage_to_any_marker_or_key_is_found() {
        let whole = file(Compression::None, &noise());
        for marker in memchr::memmem::find_iter(&whole, MARKER).take(60) {
            for offset in [0, 10, MARKER.len() + 8] {
                let mut changed = whole.clone();
                changed[marker + offset] ^= 0x40;
                assert_eq!(counts(&[&changed]), [[None; 2]], "at {marker} + {offset}");
            }
        }
    }

    #[test]
    fn records_inside_a_value_are_not_counted() {
        let plain = file(Compression::None, &noise());
        let body = &plain[memchr::memmem::find(&plain, MARKER).unwrap()..];
        assert_eq!(counts(&[&file(Compression::None, &[body.to_vec()])]), [[None, Some(1)]]);
    }

    #[test]
    fn two_markers_in_a_row_are_found_where_two_pieces_meet() {
        let overhead = file(Compression::None, &[Vec::new()]).len();
        let whole = file(Compression::None, &[vec![1; BOUNDARY - overhead], vec![1; BOUNDARY]]);
        assert!(whole[..BOUNDARY].ends_with(MARKER));

        let doubled = [&whole[..BOUNDARY], MARKER, &whole[BOUNDARY..]].concat();
        assert_eq!(counts(&[&whole, &doubled]), [[Some(2); 2], [None; 2]]);
    }
}
