import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.Reader;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFilter.RegexFilter;
import org.apache.hadoop.util.ReflectionUtils;

/** Race JOB ARGUMENT...: Hadoop's side of the race, as plain loops over its own classes. */
public class Race {
  private final Configuration conf = Tuned.conf();

  public static void main(String[] args) throws Exception {
    var race = new Race();
    switch (args[0]) {
      case "verify" -> race.verify(new File(args[1]));
      case "cat" -> race.cat(args[1], args[2]);
      case "filter" -> race.filter(args[1], args[2], args[3]);
      case "convert" -> race.convert(args[1], new Layout(args[2]), args[3]);
      case "sort" -> race.sort(args[1], Integer.parseInt(args[2]), args[3]);
      case "merge" -> race.merge(args[1], args[2], args[3]);
      case "repair" -> race.rewrite(args[1], args[2]);
      case "join" -> race.join(args[1], args[2], args[3]);
      default -> throw new IllegalArgumentException(args[0]);
    }
  }

  private void verify(File input) throws IOException {
    long records = 0;
    for (File file : input.isDirectory() ? Stream.of(input.listFiles()).sorted().toList() : List.of(input)) {
      try (var reader = open(file.getPath())) {
        Writable key = create(reader.getKeyClass());
        Writable value = create(reader.getValueClass());
        while (reader.next(key, value)) {
          records++;
        }
      }
    }
    System.out.println(records);
  }

  private void cat(String input, String output) throws Exception {
    var printer = new Printer(output);
    try (var reader = open(input)) {
      Writable key = create(reader.getKeyClass());
      Writable value = create(reader.getValueClass());
      while (reader.next(key, value)) {
        printer.write(key, value);
      }
    }
    printer.close();
  }

  private void filter(String input, String regex, String output) throws Exception {
    var filter = new RegexFilter();
    RegexFilter.setPattern(conf, regex);
    filter.setConf(conf);

    var printer = new Printer(output);
    var key = new Text();
    var value = new Text();
    try (var reader = open(input)) {
      while (reader.next(key)) {
        if (filter.accept(key)) {
          reader.getCurrentValue(value);
          printer.write(key, value);
        }
      }
    }
    printer.close();
  }

  private void convert(String input, Layout layout, String output) throws Exception {
    conf.set(FileInputFormat.INPUT_DIR, input);
    try (var writer = layout.create(conf, output, Text.class, Text.class)) {
      Inputs.read(new KeyValueTextInputFormat(), conf, writer::append);
    }
  }

  private void sort(String input, int memory, String output) throws IOException {
    var sorter = sorter();
    sorter.setMemory(memory);
    // All runs are merged in one pass.
    sorter.setFactor(1000);
    sorter.sort(new Path(input), new Path(output));
  }

  private void merge(String left, String right, String output) throws IOException {
    sorter().merge(new Path[] {new Path(left), new Path(right)}, new Path(output));
  }

  private SequenceFile.Sorter sorter() throws IOException {
    return new SequenceFile.Sorter(FileSystem.get(conf), Text.class, Text.class, conf);
  }

  /** Hadoop has no repair. This is the least that one would do: read each record, and write it again. */
  private void rewrite(String input, String output) throws IOException {
    var key = new Text();
    var value = new Text();
    try (var reader = open(input);
        var writer = new Layout("block-snappy").create(conf, output, Text.class, Text.class)) {
      while (reader.next(key, value)) {
        writer.append(key, value);
      }
    }
  }

  private void join(String left, String right, String output) throws Exception {
    var printer = new Printer(output);
    Join.run(conf, "inner", new String[] {left, right}, printer::write);
    printer.close();
  }

  private Reader open(String path) throws IOException {
    return new Reader(conf, Reader.file(new Path(path)));
  }

  private Writable create(Class<?> writable) {
    return (Writable) ReflectionUtils.newInstance(writable, conf);
  }
}
