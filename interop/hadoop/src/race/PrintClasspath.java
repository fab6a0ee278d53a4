/** PrintClasspath: lets a benchmark start a JVM like this one, with no script in between. */
public class PrintClasspath {
  public static void main(String[] args) {
    System.out.println(System.getProperty("java.class.path"));
  }
}
