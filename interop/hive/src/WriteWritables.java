import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.hadoop.hive.common.type.Date;
import org.apache.hadoop.hive.common.type.HiveChar;
import org.apache.hadoop.hive.common.type.HiveVarchar;
import org.apache.hadoop.hive.common.type.Timestamp;
import org.apache.hadoop.hive.serde2.io.*;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Writable;

/** WriteWritables FOLDER: a NAME.seq for each of Hive's Writables, and a NAME.txt of their toString(). */
@SuppressWarnings("deprecation")
public class WriteWritables {
  private static final String[] DAYS = {"2020-02-29", "1970-01-01", "1969-12-31", "9999-12-31"};
  private static final String[] MOMENTS = {
    "2020-02-29 12:34:56.789", "1970-01-01 00:00:00", "1969-12-31 23:59:59", "2100-01-01 00:00:00.000000001"
  };
  private static final String[] DECIMALS = {"0", "-0.01", "12.34", "1000", "9".repeat(38)};

  public static void main(String[] args) throws IOException {
    String at = args[0] + "/";
    write(at + "byte", Stream.of(Byte.MIN_VALUE, Byte.MAX_VALUE).map(ByteWritable::new));
    write(at + "short", Stream.of(Short.MIN_VALUE, Short.MAX_VALUE).map(ShortWritable::new));
    write(at + "double", Stream.of(0.5, -1e7).map(DoubleWritable::new));
    write(at + "varchar", Stream.of("", "é").map(s -> new HiveVarcharWritable(new HiveVarchar(s, 4))));
    write(at + "char", Stream.of("ab", "abcd").map(s -> new HiveCharWritable(new HiveChar(s, 4))));
    write(at + "decimal", Stream.of(DECIMALS).map(HiveDecimalWritable::new));
    write(at + "date", Stream.of(DAYS).map(java.sql.Date::valueOf).map(DateWritable::new));
    write(at + "date-v2", Stream.of(DAYS).map(Date::valueOf).map(DateWritableV2::new));
    write(at + "timestamp", Stream.of(MOMENTS).map(java.sql.Timestamp::valueOf).map(TimestampWritable::new));
    write(at + "timestamp-v2", Stream.of(MOMENTS).map(Timestamp::valueOf).map(TimestampWritableV2::new));
  }

  private static void write(String name, Stream<? extends Writable> stream) throws IOException {
    var values = stream.toList();
    var text = new StringBuilder();
    try (var writer = SeqFiles.create(name + ".seq", IntWritable.class, values.get(0).getClass())) {
      for (int i = 0; i < values.size(); i++) {
        writer.append(new IntWritable(i), values.get(i));
        text.append(i + "\t" + values.get(i) + "\n");
      }
    }
    Files.writeString(Path.of(name + ".txt"), text);
  }
}
