//! Turns a path or URL and options into a record source or sink.
