import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.SequenceFile.Reader;
import org.apache.hadoop.io.SequenceFile.Writer;

/** Opens and creates local SequenceFiles, uncompressed and without sidecars. */
class SeqFiles {
  static final Configuration CONF = new Configuration();

  static Reader open(String path) throws IOException {
    return new Reader(CONF, Reader.file(new Path(path)));
  }

  static Writer create(String path, Class<?> key, Class<?> value) throws IOException {
    FileSystem.getLocal(CONF).setWriteChecksum(false);
    return SequenceFile.createWriter(
        CONF,
        Writer.file(new Path(path)),
        Writer.keyClass(key),
        Writer.valueClass(value),
        Writer.compression(CompressionType.NONE));
  }
}
