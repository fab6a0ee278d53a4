import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.io.LongWritable;
import org.apache.sqoop.Sqoop;
import org.apache.sqoop.lib.SqoopRecord;

/** WriteSqoop OUT: has Sqoop generate the record class of a table, and writes the table's rows with it. */
public class WriteSqoop {
  private static final String DATABASE = "jdbc:h2:mem:shop";
  private static final String TABLE =
      """
      create table orders (
        id int, big bigint, ratio real, score double, paid boolean, name varchar(20), code varbinary(4),
        price decimal(10, 2), huge decimal(30, 2), due date, opens time, placed timestamp(9));
      insert into orders values (
        1, 9007199254740993, 0.5, 2.25, true, 'é', x'0001ff', 12.34, 123456789012345678901234.56,
        '2020-02-29', '12:34:56', '2020-02-29 12:34:56.123456789');
      insert into orders (id) values (2)
      """;

  public static void main(String[] args) throws Exception {
    Path scratch = Files.createTempDirectory("sqoop");
    try (var connection = DriverManager.getConnection(DATABASE)) {
      connection.createStatement().execute(TABLE);
      var record = generateRecord(scratch);

      var rows = connection.createStatement().executeQuery("select * from orders order by id");
      try (var writer = SeqFiles.create(args[0], LongWritable.class, record.getClass())) {
        for (long row = 0; rows.next(); row++) {
          record.readFields(rows);
          writer.append(new LongWritable(row), record);
        }
      }
    } finally {
      FileUtil.fullyDelete(scratch.toFile());
    }
  }

  private static SqoopRecord generateRecord(Path folder) throws Exception {
    String[] codegen = {
      "codegen", "--connect", DATABASE, "--driver", "org.h2.Driver", "--table", "orders",
      "--outdir", folder.toString(), "--bindir", folder.toString(),
    };
    if (Sqoop.runTool(codegen) != 0) {
      throw new IllegalStateException("sqoop codegen failed");
    }
    var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()});
    return (SqoopRecord) loader.loadClass("orders").getConstructor().newInstance();
  }
}
