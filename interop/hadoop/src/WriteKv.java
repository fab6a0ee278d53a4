import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;

/** WriteKv TEXT OUT LAYOUT: adds the lines of a key/value text file to a SequenceFile, new or old. */
public class WriteKv {
  public static void main(String[] args) throws Exception {
    var conf = new Configuration();
    conf.set(FileInputFormat.INPUT_DIR, args[0]);

    // The checksummed local file system cannot append.
    conf.set("fs.file.impl", org.apache.hadoop.fs.RawLocalFileSystem.class.getName());
    conf.setBoolean("fs.file.impl.disable.cache", true);

    var layout = new Layout(args[2]);
    try (var writer = layout.create(conf, args[1], Text.class, Text.class, Writer.appendIfExists(true))) {
      Inputs.read(new KeyValueTextInputFormat(), conf, writer::append);
    }
  }
}
