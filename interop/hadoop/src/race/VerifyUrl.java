import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile.Reader;
import org.apache.hadoop.io.Text;

/** VerifyUrl URL: reads a file of Text records from any file system, and prints their number. */
public class VerifyUrl {
  public static void main(String[] args) throws Exception {
    var key = new Text();
    var value = new Text();
    long records = 0;
    try (var reader = new Reader(Tuned.conf(), Reader.file(new Path(args[0])))) {
      while (reader.next(key, value)) {
        records++;
      }
    }
    System.out.println(records);
  }
}
