import java.util.ArrayList;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.partition.HashPartitioner;

/** WriteParts TEXT FOLDER PARTS: sorts and partitions key/value text, as a job's shuffle does. */
public class WriteParts {
  public static void main(String[] args) throws Exception {
    var conf = new Configuration();
    conf.set(FileInputFormat.INPUT_DIR, args[0]);
    var records = new ArrayList<Map.Entry<Text, Text>>();
    Inputs.read(new KeyValueTextInputFormat(), conf, (k, v) -> records.add(Map.entry(new Text(k), new Text(v))));
    records.sort(Map.Entry.comparingByKey());

    int parts = Integer.parseInt(args[2]);
    var partitioner = new HashPartitioner<Text, Text>();
    for (int part = 0; part < parts; part++) {
      String path = "%s/part-r-%05d".formatted(args[1], part);
      try (var writer = Layout.NONE.create(conf, path, Text.class, Text.class)) {
        for (var record : records) {
          if (partitioner.getPartition(record.getKey(), record.getValue(), parts) == part) {
            writer.append(record.getKey(), record.getValue());
          }
        }
      }
    }
  }
}
