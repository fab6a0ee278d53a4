package org.apache.hadoop.io.compress;

/** Hadoop's own class needs native code, so aircompressor's codec answers to its name. */
public class ZStandardCodec extends io.airlift.compress.zstd.ZstdCodec {}
