import java.util.HexFormat;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Result;

/** Cells as lines that tests can read and write: row, family, qualifier, timestamp and value, bytes in hex. */
class Cells {
  private static final HexFormat HEX = HexFormat.of();

  static Cell parse(String line) {
    String[] words = line.split(" ", -1);
    return new KeyValue(
        HEX.parseHex(words[0]), HEX.parseHex(words[1]), HEX.parseHex(words[2]), Long.parseLong(words[3]),
        HEX.parseHex(words[4]));
  }

  static void print(Result result) {
    var lines = new StringBuilder();
    for (Cell cell : result.rawCells()) {
      lines.append(HEX.formatHex(CellUtil.cloneRow(cell))).append(' ');
      lines.append(HEX.formatHex(CellUtil.cloneFamily(cell))).append(' ');
      lines.append(HEX.formatHex(CellUtil.cloneQualifier(cell))).append(' ');
      lines.append(cell.getTimestamp()).append(' ');
      lines.append(HEX.formatHex(CellUtil.cloneValue(cell))).append('\n');
    }
    System.out.print(lines);
  }
}
