import java.util.List;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.thrift.ThriftServer;

/** Gateway SITE_XML thrift1|thrift2 PORT [FLAG...]: starts HBase's gateway on loopback, in a thread. */
public class Gateway {
  public static void main(String[] args) {
    var conf = HBaseConfiguration.create();
    conf.addResource(new Path(args[0]));
    var server =
        args[1].equals("thrift1") ? new ThriftServer(conf) : new org.apache.hadoop.hbase.thrift2.ThriftServer(conf);

    String flags = String.join(" ", List.of(args).subList(3, args.length));
    String[] arguments = "start --bind 127.0.0.1 --port %s %s".formatted(args[2], flags).split(" ");
    new Thread(new FutureTask<>(() -> server.run(arguments))).start();
  }
}
