//! Text, archive and table formats, and other projects' classes, as record sources and sinks.
