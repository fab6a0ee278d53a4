import java.util.List;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.serde2.AbstractSerDe;
import org.apache.hadoop.hive.serde2.SerDeException;
import org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe;

/** A Hive table's columns, in the form of its "columns" and "columns.types" properties. */
record Table(String names, String types) {
  /** The SerDe "text" or "binary", with table properties given as NAME=VALUE. */
  AbstractSerDe serDe(String kind, List<String> settings) throws SerDeException {
    var properties = new Properties();
    properties.put("columns", names);
    properties.put("columns.types", types);
    for (String setting : settings) {
      String[] pair = setting.split("=", 2);
      properties.put(pair[0], pair[1]);
    }

    AbstractSerDe serDe = kind.equals("binary") ? new LazyBinarySerDe() : new LazySimpleSerDe();
    serDe.initialize(new Configuration(), properties, null);
    return serDe;
  }
}
