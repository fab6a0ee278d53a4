import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.util.ReflectionUtils;

/** A way to compress a SequenceFile: "none", or "record-" or "block-" and a codec as seqtool names it. */
record Layout(String name) {
  static final Layout NONE = new Layout("none");

  static final Map<String, String> CODECS =
      new TreeMap<>(
          Map.of(
              "default", "org.apache.hadoop.io.compress.DefaultCodec",
              "deflate", "org.apache.hadoop.io.compress.DeflateCodec",
              "gzip", "org.apache.hadoop.io.compress.GzipCodec",
              "bzip2", "org.apache.hadoop.io.compress.BZip2Codec",
              "snappy", "org.apache.hadoop.io.compress.SnappyCodec",
              "lz4", "org.apache.hadoop.io.compress.Lz4Codec",
              "zstd", "org.apache.hadoop.io.compress.ZStandardCodec",
              "lzo", "com.hadoop.compression.lzo.LzoCodec"));

  static List<Layout> all() {
    var layouts = new ArrayList<>(List.of(NONE));
    for (String codec : CODECS.keySet()) {
      layouts.add(new Layout("record-" + codec));
      layouts.add(new Layout("block-" + codec));
    }
    return layouts;
  }

  Writer.Option option(Configuration conf) {
    if (equals(NONE)) {
      return Writer.compression(CompressionType.NONE);
    }
    String[] words = name.split("-");
    var codec = ReflectionUtils.newInstance(conf.getClassByNameOrNull(CODECS.get(words[1])), conf);
    return Writer.compression(CompressionType.valueOf(words[0].toUpperCase()), (CompressionCodec) codec);
  }

  Writer create(Configuration conf, String path, Class<?> key, Class<?> value, Writer.Option... more)
      throws IOException {
    var options = new ArrayList<>(List.of(more));
    options.add(Writer.file(new Path(path)));
    options.add(Writer.keyClass(key));
    options.add(Writer.valueClass(value));
    options.add(option(conf));
    return SequenceFile.createWriter(conf, options.toArray(Writer.Option[]::new));
  }
}
