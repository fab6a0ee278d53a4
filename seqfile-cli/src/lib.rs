//! seqtool: read, write, convert, sort, join and repair Hadoop's SequenceFiles without a JVM.
