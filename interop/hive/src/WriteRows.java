import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.hive.common.type.Date;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.common.type.HiveVarchar;
import org.apache.hadoop.hive.common.type.Timestamp;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoFactory;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;
import org.apache.hadoop.io.BytesWritable;

/** WriteRows OUT text|binary [PROPERTY=VALUE...]: writes a table with a column of every type. */
public class WriteRows {
  private static final Table TABLE =
      new Table(
          "id,tiny,small,big,ratio,score,flag,name,code,blob,price,day,moment,tags,counts,place,grid",
          "int,tinyint,smallint,bigint,float,double,boolean,string,varchar(8),binary,decimal(10,2),date,"
              + "timestamp,array<string>,map<string,int>,struct<city:string,zip:int>,array<array<int>>");

  public static void main(String[] args) throws Exception {
    var settings = List.of(args).subList(2, args.length);
    var serDe = TABLE.serDe(args[1], settings);
    var type =
        TypeInfoFactory.getStructTypeInfo(
            List.of(TABLE.names().split(",")), TypeInfoUtils.getTypeInfosFromTypeString(TABLE.types()));
    var inspector = TypeInfoUtils.getStandardJavaObjectInspectorFromTypeInfo(type);

    // Delimiters inside a string survive only where they are escaped, or mean nothing.
    boolean safe = args[1].equals("binary") || settings.stream().anyMatch(s -> s.startsWith("escape.delim"));
    String name = safe ? "a\1b\2c\\d,e|f:g\nh\ri" : "é 中文";

    try (var writer = SeqFiles.create(args[0], BytesWritable.class, serDe.getSerializedClass())) {
      for (List<Object> row : rows(name)) {
        writer.append(new BytesWritable(), serDe.serialize(row, inspector));
      }
    }
  }

  private static List<List<Object>> rows(String name) {
    List<Object> ordinary =
        List.of(
            1, (byte) 2, (short) 3, 4L, 0.5f, 2.25, true, "alpha", new HiveVarchar("ab", 8),
            new byte[] {0, 1, -1}, HiveDecimal.create("12.34"), Date.valueOf("2020-02-29"),
            Timestamp.valueOf("2020-02-29 12:34:56.789"), List.of("x", "y"),
            new TreeMap<>(Map.of("a", 1, "b", 2)), List.of("Oslo", 150), List.of(List.of(1, 2), List.of(3)));
    List<Object> extreme =
        List.of(
            Integer.MIN_VALUE, Byte.MIN_VALUE, Short.MAX_VALUE, Long.MAX_VALUE, -1e10f, 1e-300, false, name,
            new HiveVarchar("", 8), new byte[] {42}, HiveDecimal.create("-0.01"), Date.valueOf("1969-12-31"),
            Timestamp.valueOf("1969-12-31 23:59:59.000000001"), Arrays.asList("x", null), Map.of(),
            Arrays.asList(null, 7), List.of());
    return List.of(ordinary, extreme, Collections.nCopies(ordinary.size(), null));
  }
}
