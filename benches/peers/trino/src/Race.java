import io.trino.filesystem.local.LocalInputFile;
import io.trino.hive.formats.line.LineBuffer;
import io.trino.hive.formats.line.sequence.SequenceFileReader;
import java.io.File;
import java.io.IOException;

/** Race verify FILE: reads every value. Trino skips the keys, and takes only Text values. */
public class Race {
  public static void main(String[] args) throws IOException {
    var file = new LocalInputFile(new File(args[1]));
    var value = new LineBuffer(1 << 10, 1 << 30);
    long records = 0;

    try (var reader = new SequenceFileReader(file, 0, file.length())) {
      while (reader.readLine(value)) {
        records++;
      }
    }
    System.out.println(records);
  }
}
