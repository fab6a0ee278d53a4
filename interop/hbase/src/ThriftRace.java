import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.hadoop.hbase.thrift2.ThriftUtilities;
import org.apache.hadoop.hbase.thrift2.generated.*;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSocket;

/** ThriftRace import|export PORT TABLE FILE: moves a table through the gateway with HBase's generated client. */
public class ThriftRace {
  private static final int ROWS_A_CALL = 500;

  public static void main(String[] args) throws Exception {
    try (var socket = new TSocket("127.0.0.1", Integer.parseInt(args[1]))) {
      socket.open();
      var client = new THBaseService.Client(new TBinaryProtocol(socket));
      var table = ByteBuffer.wrap(Bytes.toBytes(args[2]));
      if (args[0].equals("import")) {
        scan(client, table, args[3]);
      } else {
        put(client, table, args[3]);
      }
    }
  }

  private static void scan(THBaseService.Client client, ByteBuffer table, String path) throws Exception {
    int scanner = client.openScanner(table, new TScan().setCaching(ROWS_A_CALL).setCacheBlocks(false));
    try (var writer = ExportFiles.create(path)) {
      for (List<TResult> rows; !(rows = client.getScannerRows(scanner, ROWS_A_CALL)).isEmpty(); ) {
        for (TResult row : rows) {
          writer.append(new ImmutableBytesWritable(row.getRow()), ThriftUtilities.resultFromThrift(row));
        }
      }
    }
    client.closeScanner(scanner);
  }

  private static void put(THBaseService.Client client, ByteBuffer table, String path) throws Exception {
    var key = new ImmutableBytesWritable();
    var puts = new ArrayList<TPut>();
    try (var reader = ExportFiles.open(path)) {
      while (reader.next((Object) key) != null) {
        var put = new TPut().setRow(key.copyBytes());
        for (Cell cell : ((Result) reader.getCurrentValue((Object) null)).rawCells()) {
          put.addToColumnValues(columnValue(cell));
        }
        puts.add(put);

        if (puts.size() == ROWS_A_CALL) {
          client.putMultiple(table, puts);
          puts.clear();
        }
      }
    }
    client.putMultiple(table, puts);
  }

  private static TColumnValue columnValue(Cell cell) {
    return new TColumnValue()
        .setFamily(CellUtil.cloneFamily(cell))
        .setQualifier(CellUtil.cloneQualifier(cell))
        .setValue(CellUtil.cloneValue(cell))
        .setTimestamp(cell.getTimestamp());
  }
}
