import java.nio.charset.StandardCharsets;
import org.apache.hadoop.io.MapWritable;
import org.apache.hadoop.io.Text;
import org.apache.nutch.crawl.CrawlDatum;
import org.apache.nutch.crawl.Inlink;
import org.apache.nutch.crawl.Inlinks;
import org.apache.nutch.metadata.Metadata;
import org.apache.nutch.parse.Outlink;
import org.apache.nutch.parse.ParseData;
import org.apache.nutch.parse.ParseStatus;
import org.apache.nutch.parse.ParseText;
import org.apache.nutch.protocol.Content;
import org.apache.nutch.protocol.ProtocolStatus;

/** WriteNutch FOLDER: a file for each class in a Nutch crawl. */
public class WriteNutch {
  public static void main(String[] args) throws Exception {
    String at = args[0] + "/";
    OneRecordEach.write(at + "crawl-datum.seq", crawlDatum());
    OneRecordEach.write(at + "content.seq", content());
    OneRecordEach.write(at + "parse-text.seq", new ParseText("Hello, wörld"));
    OneRecordEach.write(at + "parse-data.seq", parseData());

    var inlinks = new Inlinks();
    inlinks.add(new Inlink("http://example.org/from", "back home"));
    OneRecordEach.write(at + "inlinks.seq", inlinks);
  }

  private static CrawlDatum crawlDatum() {
    var datum = new CrawlDatum(CrawlDatum.STATUS_DB_FETCHED, 2_592_000, 1.5f);
    datum.setFetchTime(1_582_979_696_789L);
    datum.setSignature(new byte[] {1, 2, 3});
    datum.getMetaData().put(new Text("_pst_"), new ProtocolStatus(ProtocolStatus.MOVED, "http://example.org/new"));
    return datum;
  }

  private static Content content() throws ReflectiveOperationException {
    // The longer constructors guess the type, which takes all of Tika.
    var content = new Content();
    content.setContent("<p>Hello</p>".getBytes(StandardCharsets.UTF_8));
    content.setContentType("text/html");
    content.setMetadata(metadata("Server", "httpd"));
    for (String name : new String[] {"url", "base"}) {
      var field = Content.class.getDeclaredField(name);
      field.setAccessible(true);
      field.set(content, OneRecordEach.URL);
    }
    return content;
  }

  private static ParseData parseData() throws Exception {
    var tagged = new Outlink("http://example.org/b", "second");
    tagged.setMetadata(new MapWritable());
    tagged.getMetadata().put(new Text("rel"), new Text("nofollow"));

    Outlink[] links = {new Outlink("http://example.org/a", "first"), tagged};
    return new ParseData(
        ParseStatus.STATUS_SUCCESS, "A title", links, metadata("Server", "httpd"), metadata("lang", "en"));
  }

  private static Metadata metadata(String name, String value) {
    var metadata = new Metadata();
    metadata.add(name, value);
    return metadata;
  }
}
