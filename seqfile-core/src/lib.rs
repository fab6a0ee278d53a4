//! A zero-copy reader and writer for Hadoop's SequenceFiles.
