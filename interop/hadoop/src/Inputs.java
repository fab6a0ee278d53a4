import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;

/** Reads an InputFormat as a job's tasks would, one split after another. */
class Inputs {
  interface Visitor<K, V> {
    void visit(K key, V value) throws Exception;
  }

  static <K, V> void read(InputFormat<K, V> format, Configuration conf, Visitor<K, V> visitor)
      throws Exception {
    var attempt = new TaskAttemptID();
    conf.set(MRJobConfig.TASK_ATTEMPT_ID, attempt.toString());
    var context = new TaskAttemptContextImpl(conf, attempt);

    for (var split : format.getSplits(context)) {
      try (var reader = format.createRecordReader(split, context)) {
        reader.initialize(split, context);
        while (reader.nextKeyValue()) {
          visitor.visit(reader.getCurrentKey(), reader.getCurrentValue());
        }
      }
    }
  }

  static void print(Object key, Object value) {
    System.out.println(key + "\t" + value);
  }
}
