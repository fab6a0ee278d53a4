import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hadoop.io.*;

/** Edge values of each of Hadoop's Writables, by the name of the file that holds them. */
@SuppressWarnings("deprecation")
class SampleWritables {
  private static final long[] INTS = {
    0, 1, -1, 127, 128, -112, -113, 255, 256, 65_536, Integer.MAX_VALUE, Integer.MIN_VALUE
  };
  private static final long[] LONGS = {
    0, 1, -1, 127, 128, -112, -113, 1L << 32, (1L << 53) + 1, Long.MAX_VALUE, Long.MIN_VALUE
  };
  private static final List<String> STRINGS =
      List.of("", "plain", "tab\tand\nline end", "nul\0", "é 中文", "😀", "x".repeat(300));

  /** Those that `hadoop fs -text` prints faithfully. */
  static Map<String, Stream<? extends Writable>> printable() {
    var files = new LinkedHashMap<String, Stream<? extends Writable>>();
    files.put("null", Stream.of(NullWritable.get(), NullWritable.get()));
    files.put("boolean", Stream.of(true, false).map(BooleanWritable::new));
    files.put("byte", Stream.of(0, 1, -1, 127, -128).map(n -> new ByteWritable(n.byteValue())));
    files.put("short", Stream.of(0, 1, -1, 32_767, -32_768).map(n -> new ShortWritable(n.shortValue())));
    files.put("int", LongStream.of(INTS).mapToObj(n -> new IntWritable((int) n)));
    files.put("vint", LongStream.of(INTS).mapToObj(n -> new VIntWritable((int) n)));
    files.put("long", LongStream.of(LONGS).mapToObj(LongWritable::new));
    files.put("vlong", LongStream.of(LONGS).mapToObj(VLongWritable::new));
    files.put("float", floats().map(FloatWritable::new));
    files.put("double", doubles().map(DoubleWritable::new));
    files.put("text", STRINGS.stream().map(Text::new));
    files.put("text-invalid", invalidUtf8().map(Text::new));
    files.put("utf8", STRINGS.stream().map(UTF8::new));
    files.put("bytes", Stream.of(bytes(), bytes(0), bytes(0, 0x7f, 0x80, 0xff)).map(BytesWritable::new));
    files.put("md5hash", Stream.of("", "abc").map(MD5Hash::digest));
    files.put("map", maps());
    files.put("object", objects());
    files.put("enum-set", enumSets());
    return files;
  }

  /** Those for which it fails, or prints an address. */
  static Map<String, Stream<? extends Writable>> unprintable() {
    var sorted = new SortedMapWritable<Text>();
    sorted.put(new Text("b"), new IntWritable(2));
    sorted.put(new Text("a"), new DoubleWritable(1.5));
    Text[] letters = {new Text("a"), new Text("b")};
    IntWritable[][] grid = {{new IntWritable(1), new IntWritable(2)}, {}, {new IntWritable(3)}};

    var files = new LinkedHashMap<String, Stream<? extends Writable>>();
    files.put("sorted-map", Stream.of(new SortedMapWritable<Text>(), sorted));
    files.put("array", Stream.of(new Text[0], letters).map(items -> new ArrayWritable(Text.class, items)));
    files.put("two-d-array", Stream.of(new TwoDArrayWritable(IntWritable.class, grid)));
    files.put("array-primitive", primitiveArrays().map(ArrayPrimitiveWritable::new));
    files.put("object-array", Stream.of(new int[] {1, 2}, new String[] {"a", null}).map(ObjectWritable::new));
    return files;
  }

  private static Stream<Float> floats() {
    return Stream.of(
        0f, -0f, 1f, 0.1f, 100f, 0.001f, 9.99e-4f, 9_999_999f, 1e7f, 2097152.25f, Float.MIN_VALUE,
        Float.MAX_VALUE, Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY);
  }

  private static Stream<Double> doubles() {
    return Stream.of(
        0d, -0d, 1d, 0.1, 100d, 0.001, 9.99e-4, 9_999_999d, 1e7, 2e23, Math.PI, Double.MIN_VALUE,
        2 * Double.MIN_VALUE, Double.MAX_VALUE, Double.NaN, Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY);
  }

  private static Stream<byte[]> invalidUtf8() {
    return Stream.of(bytes(0xff), bytes('a', 0xe4, 0xb8), bytes(0xc0, 0x80), bytes(0xed, 0xa0, 0x80, 'z'));
  }

  private static Stream<MapWritable> maps() {
    var flat = new MapWritable();
    flat.put(new Text("count"), new IntWritable(3));
    flat.put(new Text("nothing"), NullWritable.get());

    // DoubleWritable has no predefined id, so it enters the map's class table.
    var nested = new MapWritable();
    nested.put(new LongWritable(1), new DoubleWritable(0.5));
    nested.put(new LongWritable(2), flat);
    return Stream.of(new MapWritable(), flat, nested);
  }

  private static Stream<ObjectWritable> objects() {
    return Stream.of(
        new ObjectWritable(int.class, 3),
        new ObjectWritable(boolean.class, true),
        new ObjectWritable(char.class, 'é'),
        new ObjectWritable(double.class, 1e7),
        new ObjectWritable("string"),
        new ObjectWritable(TimeUnit.class, TimeUnit.DAYS),
        new ObjectWritable(new Text("text")),
        new ObjectWritable(Writable.class, new LongWritable(7)),
        new ObjectWritable(String.class, null));
  }

  private static Stream<EnumSetWritable<TimeUnit>> enumSets() {
    return Stream.of(EnumSet.of(TimeUnit.SECONDS, TimeUnit.DAYS), EnumSet.noneOf(TimeUnit.class), null)
        .map(set -> new EnumSetWritable<>(set, TimeUnit.class));
  }

  private static Stream<Object> primitiveArrays() {
    return Stream.of(
        new boolean[] {true, false}, bytes(1, 0xff), new char[] {'a', 'é'}, new short[] {-2},
        new int[] {1, 2, 3}, new int[0], new long[] {Long.MIN_VALUE}, new float[] {0.5f},
        new double[] {0.25});
  }

  private static byte[] bytes(int... values) {
    byte[] bytes = new byte[values.length];
    for (int i = 0; i < values.length; i++) {
      bytes[i] = (byte) values[i];
    }
    return bytes;
  }
}
