import org.apache.hadoop.hbase.TableName;

/** DisableTable NAME */
public class DisableTable {
  public static void main(String[] args) throws Exception {
    try (var admin = Cluster.connection.getAdmin()) {
      admin.disableTable(TableName.valueOf(args[0]));
    }
  }
}
