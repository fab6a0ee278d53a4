import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.util.ReflectionUtils;

/** ReadInput FORMAT PATH [PROPERTY=VALUE...]: prints the records that a job would be given. */
public class ReadInput {
  public static void main(String[] args) throws Exception {
    var conf = new Configuration();
    conf.set(FileInputFormat.INPUT_DIR, args[1]);
    for (int i = 2; i < args.length; i++) {
      String[] pair = args[i].split("=", 2);
      conf.set(pair[0], pair[1]);
    }

    var format = Class.forName(FileInputFormat.class.getPackageName() + "." + args[0]);
    Inputs.read((InputFormat<?, ?>) ReflectionUtils.newInstance(format, conf), conf, Inputs::print);
  }
}
