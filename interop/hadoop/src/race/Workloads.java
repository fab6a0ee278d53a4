import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Text;

/** Workloads NAME SCALE OUT: writes one of the benchmarks' inputs, the same records every time. */
public class Workloads {
  private static final Layout SNAPPY = new Layout("block-snappy");
  private static final String[] PAGES = {"items", "users", "search", "cart", "orders", "images", "help"};
  private static final String[] AGENTS = {"Firefox", "Chrome", "Safari", "curl"};
  private static final int[] STATUSES = {200, 200, 200, 200, 200, 200, 304, 404};

  private final Configuration conf = Tuned.conf();
  private final Random random = new Random(1);
  private final double scale;
  private int linesMade;

  private interface Filler {
    void fill(Writer writer) throws IOException;
  }

  private Workloads(double scale) {
    this.scale = scale;
  }

  public static void main(String[] args) throws IOException {
    var workloads = new Workloads(Double.parseDouble(args[1]));
    String out = args[2];
    switch (args[0]) {
      case "logs.tsv" -> workloads.logsAsText(out);
      case "tiny.seq" -> workloads.tiny(out);
      case "left.seq" -> workloads.joinSide(out, 0);
      case "right.seq" -> workloads.joinSide(out, 1);
      case "blobs.seq" -> workloads.blobs(out);
      case "parts" -> workloads.parts(out);
      default -> {
        var layout = new Layout(args[0].replaceAll("^logs-|\\.seq$", ""));
        workloads.logs(out, layout, workloads.scaled(2_000_000));
      }
    }
  }

  private void logs(String out, Layout layout, int records) throws IOException {
    write(out, layout, Text.class, writer -> {
      for (int i = 0; i < records; i++) {
        writer.append(new Text(user(random.nextInt(100_000_000))), new Text(logLine()));
      }
    });
  }

  private void logsAsText(String out) throws IOException {
    try (var text = Tuned.create(out)) {
      for (int i = 0; i < scaled(2_000_000); i++) {
        String line = user(random.nextInt(100_000_000)) + "\t" + logLine() + "\n";
        text.write(line.getBytes(StandardCharsets.UTF_8));
      }
    }
  }

  private void tiny(String out) throws IOException {
    Text[] words = Stream.generate(this::word).limit(50_000).toArray(Text[]::new);
    write(out, Layout.NONE, LongWritable.class, writer -> {
      for (int i = 0; i < scaled(8_000_000); i++) {
        writer.append(words[random.nextInt(words.length)], new LongWritable(random.nextInt(1_000_000)));
      }
    });
  }

  /** Each side lacks a different quarter of the keys, so two thirds of its own have a match. */
  private void joinSide(String out, int side) throws IOException {
    random.setSeed(side);
    var keys = new Random(2);
    write(out, SNAPPY, Text.class, writer -> {
      for (int i = 0, id = 0; i < scaled(1_333_333); i++) {
        id += 1 + keys.nextInt(140);
        if (i % 4 != side) {
          writer.append(new Text(user(id)), new Text(logLine()));
        }
      }
    });
  }

  private void blobs(String out) throws IOException {
    var blob = new BytesWritable(new byte[100_000]);
    write(out, Layout.NONE, BytesWritable.class, writer -> {
      for (int i = 0; i < scaled(2_500); i++) {
        random.nextBytes(blob.getBytes());
        writer.append(new Text("image" + i), blob);
      }
    });
  }

  private void parts(String out) throws IOException {
    Files.createDirectory(Path.of(out));
    for (int part = 0; part < scaled(10_000); part++) {
      logs("%s/part-r-%05d".formatted(out, part), SNAPPY, 200);
    }
  }

  /** Writes through a stream, since Hadoop starts a chmod process for each local file that it creates. */
  private void write(String out, Layout layout, Class<?> value, Filler filler) throws IOException {
    try (var stream = new FSDataOutputStream(Tuned.create(out), null);
        var writer =
            SequenceFile.createWriter(
                conf, Writer.stream(stream), Writer.keyClass(Text.class), Writer.valueClass(value),
                layout.option(conf))) {
      filler.fill(writer);
    }
  }

  private String logLine() {
    int second = linesMade++ / 25 % 86_400;
    return random.nextInt(224) + "." + random.nextInt(256) + "." + random.nextInt(256) + "." + random.nextInt(256)
        + " - - [14/Mar/2024:" + digits(second / 3600, 2) + ":" + digits(second / 60 % 60, 2) + ":"
        + digits(second % 60, 2) + " +0000] \"GET /" + PAGES[random.nextInt(PAGES.length)] + "/"
        + Long.toHexString(random.nextLong() >>> 12) + " HTTP/1.1\" " + STATUSES[random.nextInt(STATUSES.length)] + " "
        + random.nextInt(50_000) + " \"" + AGENTS[random.nextInt(AGENTS.length)] + "\"";
  }

  private Text word() {
    int[] letters = random.ints(3 + random.nextInt(8), 'a', 'z' + 1).toArray();
    return new Text(new String(letters, 0, letters.length));
  }

  private static String user(int id) {
    return "user" + digits(id, 8);
  }

  private static String digits(int number, int width) {
    String text = Integer.toString(number);
    return "0".repeat(width - text.length()) + text;
  }

  private int scaled(int count) {
    return (int) Math.ceil(count * scale);
  }
}
