import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.KeyValue.Type;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.hadoop.hbase.util.Bytes;

/** WriteSampleExport OUT: an Export with several versions, binary names, and every delete marker. */
public class WriteSampleExport {
  public static void main(String[] args) throws IOException {
    Cell[][] rows = {
      {cell("\\x00\\xFF", "a", "\\x80", 1, Type.Put, "\\x00\\x01\\xFE")},
      {
        cell("row1", "a", "name", 1_600_000_000_002L, Type.Put, "new"),
        cell("row1", "a", "name", 1_600_000_000_001L, Type.Put, "old"),
        cell("row1", "b", "", 1_600_000_000_000L, Type.Put, ""),
      },
      {
        cell("row2", "a", "", 10, Type.DeleteFamily, ""),
        cell("row2", "a", "kept", 50, Type.Put, "yes"),
        cell("row2", "b", "", 20, Type.DeleteFamilyVersion, ""),
        cell("row2", "b", "column", 30, Type.DeleteColumn, ""),
        cell("row2", "b", "version", 40, Type.Delete, ""),
      },
    };

    try (var writer = ExportFiles.create(args[0])) {
      for (Cell[] cells : rows) {
        Arrays.sort(cells, CellComparator.getInstance());
        writer.append(new ImmutableBytesWritable(CellUtil.cloneRow(cells[0])), Result.create(cells));
      }
    }
  }

  private static Cell cell(String row, String family, String qualifier, long time, Type type, String value) {
    return new KeyValue(bytes(row), bytes(family), bytes(qualifier), time, type, bytes(value));
  }

  private static byte[] bytes(String escaped) {
    return Bytes.toBytesBinary(escaped);
  }
}
