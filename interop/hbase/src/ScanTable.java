import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;

/** ScanTable TABLE [OUT]: scans all versions with HBase's own client; prints them, or writes them as Export does. */
public class ScanTable {
  public static void main(String[] args) throws Exception {
    try (var table = Cluster.table(args[0]);
        var results = table.getScanner(new Scan().readAllVersions())) {
      if (args.length == 1) {
        results.forEach(Cells::print);
        return;
      }
      try (var writer = ExportFiles.create(args[1])) {
        for (Result result : results) {
          writer.append(new ImmutableBytesWritable(result.getRow()), result);
        }
      }
    }
  }
}
