import java.util.List;
import org.apache.hadoop.hive.serde2.SerDeUtils;
import org.apache.hadoop.io.Text;

/** ReadRows FILE NAMES TYPES [PROPERTY=VALUE...]: prints what LazySimpleSerDe reads, in Hive's JSON. */
public class ReadRows {
  public static void main(String[] args) throws Exception {
    var serDe = new Table(args[1], args[2]).serDe("text", List.of(args).subList(3, args.length));
    var value = new Text();

    try (var reader = SeqFiles.open(args[0])) {
      while (reader.next((Object) null) != null) {
        reader.getCurrentValue(value);
        System.out.println(SerDeUtils.getJSONString(serDe.deserialize(value), serDe.getObjectInspector()));
      }
    }
  }
}
