"""The race between seqtool and its peers, and the parts that other benchmarks share with it."""
