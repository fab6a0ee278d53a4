import java.util.Arrays;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;

/** ReadExport FILE: prints the cells that HBase's Import would be given. */
public class ReadExport {
  public static void main(String[] args) throws Exception {
    var key = new ImmutableBytesWritable();
    try (var reader = ExportFiles.open(args[0])) {
      while (reader.next((Object) key) != null) {
        var result = (Result) reader.getCurrentValue((Object) null);
        if (!Arrays.equals(key.copyBytes(), result.getRow())) {
          throw new IllegalStateException("the key " + key + " is not the row of " + result);
        }
        Cells.print(result);
      }
    }
  }
}
