import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Put;

/** PutCells TABLE LINES: writes cells with HBase's own client. */
public class PutCells {
  public static void main(String[] args) throws Exception {
    try (var table = Cluster.connection.getBufferedMutator(TableName.valueOf(args[0]))) {
      for (var cell : args[1].lines().map(Cells::parse).toList()) {
        table.mutate(new Put(CellUtil.cloneRow(cell)).add(cell));
      }
    }
  }
}
