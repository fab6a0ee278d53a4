import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.mapreduce.Import;
import org.apache.hadoop.util.ToolRunner;

/** RunImport TABLE FILE: runs HBase's own Import job, locally. */
public class RunImport {
  public static void main(String[] args) throws Exception {
    var conf = new Configuration(Cluster.connection.getConfiguration());
    conf.set("mapreduce.jobtracker.staging.root.dir", conf.get("hadoop.tmp.dir") + "/staging");
    conf.setInt("mapreduce.client.completion.pollinterval", 100);
    if (ToolRunner.run(conf, new Import(), args) != 0) {
      throw new IllegalStateException("the Import job failed");
    }
  }
}
