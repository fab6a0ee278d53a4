//! A reader as an iterator.

use super::Reader;
use crate::class::Writable;
use crate::{Record, Result};

/// An iterator of keys and values that borrow nothing, from [`Reader::into_pairs`] or `Reader::into_deserialize`.
///
/// A record that does not fit the types is an error, and the next one follows it. Damage is the last item.
#[must_use = "an iterator reads nothing until it is used"]
#[derive(Debug)]
pub struct Pairs<K, V> {
    reader: Reader,
    convert: fn(Record<'_>) -> Result<(K, V)>,
}

impl Reader {
    /// The remaining records as owned [`Writable`]s, such as `String` and `Vec<u8>`.
    ///
    /// ```
    /// # use std::collections::HashMap;
    /// # use seqfile_core::{Reader, Result};
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq");
    /// let counts: HashMap<String, i32> = Reader::open(path)?.into_pairs().collect::<Result<_>>()?;
    /// assert_eq!(counts["fig"], 19);
    /// # Ok::<(), seqfile_core::Error>(())
    /// ```
    ///
    /// It copies each string. [`read`](Self::read) lends them instead.
    pub fn into_pairs<K, V>(self) -> Pairs<K, V>
    where
        K: for<'a> Writable<'a>,
        V: for<'a> Writable<'a>,
    {
        Pairs { reader: self, convert: |record| record.get() }
    }

    /// The remaining records as types of your own, as [`Record::deserialize`] makes them. It needs the feature `serde`.
    ///
    /// ```
    /// # use seqfile_core::Reader;
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq");
    /// #[derive(serde::Deserialize)]
    /// struct Count(u16);
    ///
    /// for pair in Reader::open(path)?.into_deserialize() {
    ///     let (word, Count(count)): (String, Count) = pair?;
    ///     println!("{word} {count}");
    /// }
    /// # Ok::<(), seqfile_core::Error>(())
    /// ```
    ///
    /// A reader knows the classes of its [registry](super::ReaderBuilder::registry). To it a Hive row is one string, so
    /// read tables with `seqfile_toolkit::deserialize`.
    #[cfg(feature = "serde")]
    pub fn into_deserialize<K, V>(self) -> Pairs<K, V>
    where
        K: serde_core::de::DeserializeOwned,
        V: serde_core::de::DeserializeOwned,
    {
        Pairs { reader: self, convert: |record| record.deserialize() }
    }
}

impl<K, V> Iterator for Pairs<K, V> {
    type Item = Result<(K, V)>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = self.reader.read().transpose()?;
        Some(record.and_then(self.convert))
    }
}
