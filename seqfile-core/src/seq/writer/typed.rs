//! A writer whose classes the compiler knows.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::Writer;
use crate::Result;
use crate::class::Writable;

/// A [`Writer`] for the classes that `K` and `V` stand for, from [`Writer::create`].
///
/// A program that writes any other pair does not build:
///
/// ```compile_fail,E0080
/// # use seqfile_core::Writer;
/// # let folder = tempfile::tempdir()?;
/// let mut writer = Writer::create::<&str, i64>(folder.path().join("counts.seq"))?;
/// writer.write(&"apple", &3_i32)?;
/// # Ok::<(), seqfile_core::Error>(())
/// ```
///
/// It has all the methods of a `Writer`, and `into` gives one.
#[must_use = "nothing is written until the writer is finished"]
#[derive(Debug)]
pub struct TypedWriter<K, V> {
    writer: Writer,
    classes: PhantomData<fn() -> (K, V)>,
}

impl<'a, K: Writable<'a>, V: Writable<'a>> TypedWriter<K, V> {
    pub(super) fn new(writer: Writer) -> Self {
        Self { writer, classes: PhantomData }
    }

    /// Adds a record. Any types will do that stand for the same classes, such as `String` for `&str`.
    ///
    /// `cargo build` finds a wrong type, but `cargo check` does not.
    // To take just `K` and `V` would tie every `&str` that is written to one lifetime, as long as the writer's.
    #[inline]
    pub fn write<'b, Key: Writable<'b>, Value: Writable<'b>>(
        &mut self,
        key: &Key,
        value: &Value,
    ) -> Result<()> {
        const {
            assert!(is_same(Key::CLASS, K::CLASS), "the key is not of the class that `Writer::create` got");
            assert!(
                is_same(Value::CLASS, V::CLASS),
                "the value is not of the class that `Writer::create` got"
            );
        }
        self.writer.write(key, value)
    }

    /// Writes what is left, and publishes the file.
    pub fn finish(self) -> Result<()> {
        self.writer.finish()
    }

    /// Gives the file up, without a warning.
    pub fn abandon(self) {
        self.writer.abandon();
    }
}

/// A constant cannot compare strings with `==`.
const fn is_same(left: &str, right: &str) -> bool {
    if left.len() != right.len() {
        return false;
    }
    let mut at = 0;
    while at < left.len() && left.as_bytes()[at] == right.as_bytes()[at] {
        at += 1;
    }
    at == left.len()
}

impl<K, V> Deref for TypedWriter<K, V> {
    type Target = Writer;

    fn deref(&self) -> &Writer {
        &self.writer
    }
}

impl<K, V> DerefMut for TypedWriter<K, V> {
    fn deref_mut(&mut self) -> &mut Writer {
        &mut self.writer
    }
}

impl<K, V> From<TypedWriter<K, V>> for Writer {
    fn from(typed: TypedWriter<K, V>) -> Self {
        typed.writer
    }
}
