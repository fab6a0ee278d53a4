package com.hadoop.compression.lzo;

/** hadoop-lzo needs native code, so aircompressor's codec answers to its name. */
public class LzoCodec extends io.airlift.compress.lzo.LzoCodec {}
