import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.record.Buffer;
import org.apache.hadoop.typedbytes.TypedBytesWritable;

/** WriteTypedBytes OUT: a value for each of Hadoop Streaming's type codes, 0 to 10. */
@SuppressWarnings("deprecation")
public class WriteTypedBytes {
  public static void main(String[] args) throws IOException {
    Stream<Object> values =
        Stream.of(
            new Buffer(new byte[] {0, 1, -1}), (byte) -2, true, 3, 1L << 40, 0.5f, 2.25, "é",
            new ArrayList<>(List.of(1, 2)), new LinkedList<>(List.of("a", "b")), Map.of("k", 7));
    OneRecordEach.write(args[0], values.map(WriteTypedBytes::wrap).toArray(TypedBytesWritable[]::new));
  }

  private static TypedBytesWritable wrap(Object value) {
    var writable = new TypedBytesWritable();
    writable.setValue(value);
    return writable;
  }
}
