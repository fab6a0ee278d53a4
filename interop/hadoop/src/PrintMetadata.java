/** PrintMetadata FILE: prints the metadata in a SequenceFile's header. */
public class PrintMetadata {
  public static void main(String[] args) throws Exception {
    try (var reader = SeqFiles.open(args[0])) {
      reader.getMetadata().getMetadata().forEach(Inputs::print);
    }
  }
}
