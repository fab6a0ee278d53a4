import java.io.IOException;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.hadoop.hbase.mapreduce.ResultSerialization;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.serializer.WritableSerialization;

/** Opens and creates files with the serialization that HBase's Export and Import jobs use. */
class ExportFiles {
  static {
    SeqFiles.CONF.setStrings(
        "io.serializations", WritableSerialization.class.getName(), ResultSerialization.class.getName());
  }

  static SequenceFile.Reader open(String path) throws IOException {
    return SeqFiles.open(path);
  }

  static SequenceFile.Writer create(String path) throws IOException {
    return SeqFiles.create(path, ImmutableBytesWritable.class, Result.class);
  }
}
