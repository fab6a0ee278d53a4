import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.SequenceFileInputFormat;
import org.apache.hadoop.mapred.join.CompositeInputFormat;
import org.apache.hadoop.mapreduce.lib.join.TupleWritable;

/** Testdata FOLDER: writes the files of testdata/ that need only Hadoop. */
public class Testdata {
  private static final List<String> WORDS =
      List.of("apple", "banana", "cherry", "damson", "elderberry", "fig", "grape", "huckleberry");

  private final Configuration conf = new Configuration();
  private final String folder;

  private Testdata(String folder) {
    this.folder = folder + "/";
  }

  public static void main(String[] args) throws Exception {
    var testdata = new Testdata(args[0]);
    var files = FileSystem.getLocal(testdata.conf);

    files.setWriteChecksum(true);
    testdata.numberedLines("checksummed", Layout.NONE, 40);
    testdata.print("checksummed", "checksummed");

    files.setWriteChecksum(false);
    testdata.words();
    testdata.layouts();
    testdata.writables();
    testdata.tuples();
    testdata.mapFile();
  }

  private void words() throws Exception {
    int[] counts = {12, 7, 31, 2, 5, 19, 44, 1};
    try (var writer = create("words", new Layout("block-default"), Text.class, IntWritable.class)) {
      for (int i = 0; i < counts.length; i++) {
        writer.append(new Text(WORDS.get(i)), new IntWritable(counts[i]));
      }
    }
    print("words", "words");
  }

  private void layouts() throws Exception {
    conf.setInt("io.seqfile.compress.blocksize", 800);
    for (Layout layout : Layout.all()) {
      numberedLines("layouts/" + layout.name(), layout, 200);
    }
    print("layouts/none", "layouts/records");
  }

  private void numberedLines(String name, Layout layout, int count) throws IOException {
    try (var writer = create(name, layout, LongWritable.class, Text.class, Writer.syncInterval(500))) {
      for (int i = 0; i < count; i++) {
        writer.append(new LongWritable(i), new Text((WORDS.get(i % 8) + " ").repeat(i % 5) + i));
      }
    }
  }

  private void writables() throws Exception {
    for (var file : SampleWritables.printable().entrySet()) {
      numbered("writables/" + file.getKey(), file.getValue());
      print("writables/" + file.getKey(), "writables/" + file.getKey());
    }
    for (var file : SampleWritables.unprintable().entrySet()) {
      numbered("writables/" + file.getKey(), file.getValue());
    }
  }

  private void numbered(String name, Stream<? extends Writable> stream) throws IOException {
    var values = stream.toList();
    try (var writer = create(name, Layout.NONE, IntWritable.class, values.get(0).getClass())) {
      for (int i = 0; i < values.size(); i++) {
        writer.append(new IntWritable(i), values.get(i));
      }
    }
  }

  /** Only a join can fill a tuple's slots, so run one through each of Hadoop's two APIs. */
  private void tuples() throws Exception {
    String[] sources = {folder + "writables/boolean.seq", folder + "writables/byte.seq"};
    try (var writer = create("writables/tuple", Layout.NONE, IntWritable.class, TupleWritable.class)) {
      Join.run(conf, "outer", sources, writer::append);
    }
    print("writables/tuple", "writables/tuple");

    var job = new JobConf(conf);
    job.set("mapred.join.expr", CompositeInputFormat.compose("outer", SequenceFileInputFormat.class, sources));
    var format = new CompositeInputFormat<IntWritable>();
    var reader = format.getRecordReader(format.getSplits(job, 1)[0], job, Reporter.NULL);
    var key = reader.createKey();
    var tuple = reader.createValue();
    try (var writer = create("writables/tuple-mapred", Layout.NONE, IntWritable.class, tuple.getClass())) {
      while (reader.next(key, tuple)) {
        writer.append(key, tuple);
      }
    }
    print("writables/tuple-mapred", "writables/tuple-mapred");
  }

  private void mapFile() throws Exception {
    var path = new Path(folder + "mapfile");
    var key = MapFile.Writer.keyClass(Text.class);
    var value = MapFile.Writer.valueClass(IntWritable.class);
    try (var writer = new MapFile.Writer(conf, path, key, value, Layout.NONE.option(conf))) {
      for (int i = 0; i < 1000; i += 2) {
        writer.append(new Text("key%04d".formatted(i)), new IntWritable(i));
      }
    }
  }

  private Writer create(String name, Layout layout, Class<?> key, Class<?> value, Writer.Option... more)
      throws IOException {
    return layout.create(conf, folder + name + ".seq", key, value, more);
  }

  private void print(String name, String textName) throws Exception {
    PrintStream console = System.out;
    try (var text = new PrintStream(Files.newOutputStream(java.nio.file.Path.of(folder + textName + ".txt")))) {
      System.setOut(text);
      FsText.main(new String[] {folder + name + ".seq"});
    } finally {
      System.setOut(console);
    }
  }
}
