import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.MapFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.lib.output.MapFileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.HashPartitioner;

/** MapFileGet single|parts FOLDER KEY...: prints the Text keys that Hadoop finds, with their values. */
public class MapFileGet {
  public static void main(String[] args) throws Exception {
    var conf = new Configuration();
    var folder = new Path(args[1]);
    MapFile.Reader[] readers =
        args[0].equals("parts")
            ? MapFileOutputFormat.getReaders(folder, conf)
            : new MapFile.Reader[] {new MapFile.Reader(folder, conf)};

    for (Text key : Stream.of(args).skip(2).map(Text::new).toList()) {
      var value = MapFileOutputFormat.getEntry(readers, new HashPartitioner<>(), key, new Text());
      if (value != null) {
        Inputs.print(key, value);
      }
    }
    for (var reader : readers) {
      reader.close();
    }
  }
}
