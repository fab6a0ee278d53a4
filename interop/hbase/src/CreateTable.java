import java.util.stream.Stream;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;

/** CreateTable NAME FAMILY,... [SPLIT_ROW...]: a table that keeps five versions of each cell. */
public class CreateTable {
  public static void main(String[] args) throws Exception {
    var name = TableName.valueOf(args[0]);
    var table = TableDescriptorBuilder.newBuilder(name);
    for (String family : args[1].split(",")) {
      table.setColumnFamily(ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(family)).setMaxVersions(5).build());
    }
    byte[][] splits = Stream.of(args).skip(2).map(Bytes::toBytesBinary).toArray(byte[][]::new);

    try (var admin = Cluster.connection.getAdmin()) {
      if (args[0].contains(":")) {
        admin.createNamespace(NamespaceDescriptor.create(name.getNamespaceAsString()).build());
      }
      if (splits.length == 0) {
        admin.createTable(table.build());
      } else {
        admin.createTable(table.build(), splits);
      }
    }
  }
}
