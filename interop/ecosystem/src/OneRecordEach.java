import java.io.IOException;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;

/** Writes values of one class, a record each, all under one URL. */
class OneRecordEach {
  static final String URL = "http://example.org/";

  static void write(String path, Writable... values) throws IOException {
    try (var writer = SeqFiles.create(path, Text.class, values[0].getClass())) {
      for (Writable value : values) {
        writer.append(new Text(URL), value);
      }
    }
  }
}
