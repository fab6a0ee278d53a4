import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.lib.join.CompositeInputFormat;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;

/** Join OPERATION SOURCE...: prints what CompositeInputFormat yields, part after part. */
public class Join {
  interface Visitor {
    void visit(Writable key, Writable value) throws Exception;
  }

  public static void main(String[] args) throws Exception {
    String[] sources = Stream.of(args).skip(1).toArray(String[]::new);
    run(new Configuration(), args[0], sources, (key, value) -> System.out.println(key + "\t" + value));
  }

  static void run(Configuration conf, String operation, String[] sources, Visitor visitor) throws Exception {
    String expression = CompositeInputFormat.compose(operation, SequenceFileInputFormat.class, sources);
    conf.set(CompositeInputFormat.JOIN_EXPR, expression);
    conf.set(MRJobConfig.TASK_ATTEMPT_ID, "attempt_0_0000_m_000000_0");
    var context = new TaskAttemptContextImpl(conf, new TaskAttemptID());
    var format = new CompositeInputFormat<>();

    for (var split : format.getSplits(context)) {
      try (var reader = format.createRecordReader(split, context)) {
        reader.initialize(split, context);
        while (reader.nextKeyValue()) {
          visitor.visit(reader.getCurrentKey(), reader.getCurrentValue());
        }
      }
    }
  }
}
