import java.io.IOException;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.util.ToolRunner;

/** FsText PATH...: `hadoop fs -text`, which also checks any .crc sidecar. */
public class FsText {
  public static void main(String[] paths) throws Exception {
    String[] arguments = Stream.concat(Stream.of("-text"), Stream.of(paths)).toArray(String[]::new);
    if (ToolRunner.run(new FsShell(), arguments) != 0) {
      throw new IOException("hadoop fs -text failed");
    }
  }
}
