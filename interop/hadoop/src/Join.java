import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.lib.join.CompositeInputFormat;

/** Join OPERATION SOURCE...: prints what CompositeInputFormat yields, part after part. */
public class Join {
  public static void main(String[] args) throws Exception {
    run(new Configuration(), args[0], Stream.of(args).skip(1).toArray(String[]::new), Inputs::print);
  }

  // The format claims to yield tuples, but "override" yields bare values.
  @SuppressWarnings({"unchecked", "rawtypes"})
  static void run(Configuration conf, String operation, String[] sources, Inputs.Visitor<Object, Object> visitor)
      throws Exception {
    String expression = CompositeInputFormat.compose(operation, SequenceFileInputFormat.class, sources);
    conf.set(CompositeInputFormat.JOIN_EXPR, expression);
    Inputs.read((InputFormat) new CompositeInputFormat<WritableComparable>(), conf, visitor);
  }
}
