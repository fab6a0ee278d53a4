import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.stream.Stream;

/**
 * Runs many programs in one JVM, which spares tests its start and keeps benchmarks warm.
 *
 * <p>A request is a line of base64 words: a class and its arguments. The reply is a line of three words: "ok"
 * or "failed", the nanoseconds taken, and in base64 what the program printed.
 */
public class Serve {
  public static void main(String[] args) throws Exception {
    PrintStream replies = System.out;
    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));

    for (String line; (line = requests.readLine()) != null; ) {
      String[] words = Stream.of(line.split(" ", -1)).map(Serve::decode).toArray(String[]::new);
      Object arguments = Stream.of(words).skip(1).toArray(String[]::new);
      var printed = new ByteArrayOutputStream();
      System.setOut(new PrintStream(printed, true, StandardCharsets.UTF_8));

      String status = "ok";
      long started = System.nanoTime();
      try {
        Class.forName(words[0]).getMethod("main", String[].class).invoke(null, arguments);
      } catch (InvocationTargetException failure) {
        status = "failed";
        failure.getCause().printStackTrace(System.out);
      }
      long elapsed = System.nanoTime() - started;

      replies.println(status + " " + elapsed + " " + Base64.getEncoder().encodeToString(printed.toByteArray()));
      replies.flush();
    }
    System.exit(0); // A program may have left threads behind.
  }

  private static String decode(String word) {
    return new String(Base64.getDecoder().decode(word), StandardCharsets.UTF_8);
  }
}
