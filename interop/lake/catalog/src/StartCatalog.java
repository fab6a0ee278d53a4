import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** StartCatalog FOLDER PORT TOKEN SECRET: serves a REST catalog on 127.0.0.1, as long as this JVM lasts. */
public class StartCatalog {
  public static void main(String[] args) throws Exception {
    var catalog = new JdbcCatalog();
    catalog.setConf(new Configuration());
    catalog.initialize(
        "lake",
        Map.of(
            "uri", "jdbc:sqlite:" + args[0] + "/catalog.db",
            "warehouse", "file://" + args[0],
            "jdbc.schema-version", "V1",
            "jdbc.strict-mode", "true"));

    var context = new ServletContextHandler();
    context.addServlet(new ServletHolder(new Guarded(new RESTCatalogAdapter(catalog), args[2], args[3])), "/*");
    var server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[1])));
    server.setHandler(context);
    server.start();
  }

  /** Iceberg's servlet lets everybody in. This one wants the token, and gives that out for the secret. */
  static class Guarded extends RESTCatalogServlet {
    private final String token;
    private final String secret;

    Guarded(RESTCatalogAdapter adapter, String token, String secret) {
      super(adapter);
      this.token = token;
      this.secret = secret;
    }

    @Override
    protected void service(HttpServletRequest request, HttpServletResponse response)
        throws ServletException, IOException {
      boolean wantsToken = request.getRequestURI().equals("/v1/oauth/tokens");
      String shown = wantsToken ? request.getParameter("client_secret") : request.getHeader("Authorization");
      if (wantsToken && secret.equals(shown) && "client_credentials".equals(request.getParameter("grant_type"))) {
        response.getWriter().print("{\"access_token\":\"" + token + "\",\"token_type\":\"bearer\"}");
      } else if (("Bearer " + token).equals(shown)) {
        super.service(request, response);
      } else {
        // A careless server repeats what it was shown.
        response.setStatus(401);
        response.getWriter().print("{\"error\":{\"message\":\"not " + shown + "\",\"type\":\"\",\"code\":401}}");
      }
    }
  }
}
