import java.util.Random;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.hadoop.hbase.util.Bytes;

/** WriteWorkload OUT ROWS: an Export whose rows have four cells of 32 random bytes, in the family "a". */
public class WriteWorkload {
  public static void main(String[] args) throws Exception {
    var random = new Random(1);
    try (var writer = ExportFiles.create(args[0])) {
      for (int number = 0; number < Integer.parseInt(args[1]); number++) {
        byte[] row = Bytes.toBytes("row%08d".formatted(number));
        var cells = IntStream.range(0, 4).mapToObj(column -> cell(row, column, random)).toList();
        writer.append(new ImmutableBytesWritable(row), Result.create(cells));
      }
    }
  }

  private static Cell cell(byte[] row, int column, Random random) {
    byte[] value = new byte[32];
    random.nextBytes(value);
    return new KeyValue(row, Bytes.toBytes("a"), Bytes.toBytes("column" + column), 1_600_000_000_000L, value);
  }
}
