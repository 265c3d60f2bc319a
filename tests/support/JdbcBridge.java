import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Properties;
import org.duckdb.DuckDBConnection;

/**
 * Lets the Python tests use DuckDB's JDBC library, with the calls that Metabase and its driver make.
 *
 * <p>Each client of the Unix socket is one JDBC connection with a thread of its own. A request is a line of
 * Base64 fields, and its answer a line of JSON. The program ends when its standard input closes.
 */
public class JdbcBridge {
    private Connection connection;

    public static void main(String[] args) throws Exception {
        ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        server.bind(UnixDomainSocketAddress.of(args[0]));
        new Thread(() -> accept(server)).start();
        System.out.println("ready");
        System.in.read();
        Runtime.getRuntime().halt(0);
    }

    private static void accept(ServerSocketChannel server) {
        try {
            while (true) {
                SocketChannel client = server.accept();
                new Thread(() -> new JdbcBridge().serve(client)).start();
            }
        } catch (IOException error) {
            error.printStackTrace();
        }
    }

    private void serve(SocketChannel client) {
        try (client) {
            BufferedReader in = new BufferedReader(Channels.newReader(client, StandardCharsets.UTF_8));
            Writer out = Channels.newWriter(client, StandardCharsets.UTF_8);
            for (String line; (line = in.readLine()) != null; out.flush()) {
                List<String> fields = Arrays.stream(line.split(",", -1))
                        .map(field -> new String(Base64.getDecoder().decode(field), StandardCharsets.UTF_8))
                        .toList();
                try {
                    out.write(answer(fields.get(0), fields.get(1), fields.subList(2, fields.size())) + "\n");
                } catch (SQLException error) {
                    out.write("{\"error\": " + quoted(error.getMessage()) + "}\n");
                }
            }
        } catch (IOException error) {
            error.printStackTrace();
        }
    }

    /** {@code pairs} are names and values of properties, or types and values of parameters. */
    private String answer(String verb, String text, List<String> pairs) throws SQLException {
        switch (verb) {
            case "open" -> {
                Properties properties = new Properties();
                for (int i = 0; i < pairs.size(); i += 2) {
                    properties.put(pairs.get(i), pairs.get(i + 1));
                }
                connection = DriverManager.getConnection(text, properties);
            }
            case "duplicate" -> {
                Connection original = connection;
                connection = original.unwrap(DuckDBConnection.class).duplicate();
                original.close();
            }
            case "execute" -> {
                try (Statement statement = connection.createStatement()) {
                    statement.execute(text);
                }
            }
            case "query" -> {
                return pairs.isEmpty() ? query(text) : preparedQuery(text, pairs);
            }
            case "close" -> connection.close();
            default -> throw new IllegalArgumentException(verb);
        }
        return "{}";
    }

    private String query(String sql) throws SQLException {
        try (Statement statement = connection.createStatement(
                ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_READ_ONLY, ResultSet.CLOSE_CURSORS_AT_COMMIT)) {
            return statement.execute(sql) ? table(statement.getResultSet()) : "{\"columns\": [], \"rows\": []}";
        }
    }

    private String preparedQuery(String sql, List<String> pairs) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(
                sql, ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_READ_ONLY, ResultSet.CLOSE_CURSORS_AT_COMMIT)) {
            for (int i = 0; i < pairs.size(); i += 2) {
                String value = pairs.get(i + 1);
                // The driver binds a date as its midnight.
                boolean isDate = pairs.get(i).equals("date");
                statement.setObject(i / 2 + 1, isDate ? LocalDate.parse(value).atStartOfDay() : value);
            }
            return table(statement.executeQuery());
        }
    }

    private static String table(ResultSet result) throws SQLException {
        ResultSetMetaData about = result.getMetaData();
        List<String> columns = new ArrayList<>();
        for (int i = 1; i <= about.getColumnCount(); i++) {
            columns.add(List.of(quoted(about.getColumnLabel(i)), quoted(about.getColumnTypeName(i))).toString());
        }
        List<String> rows = new ArrayList<>();
        while (result.next()) {
            List<String> cells = new ArrayList<>();
            for (int i = 1; i <= columns.size(); i++) {
                Object cell = cell(result, i, about.getColumnType(i));
                boolean bare = cell == null || cell instanceof Number || cell instanceof Boolean;
                cells.add(bare ? String.valueOf(cell) : quoted(cell.toString()));
            }
            rows.add(cells.toString());
        }
        return "{\"columns\": " + columns + ", \"rows\": " + rows + "}";
    }

    /** The getter for each type is that of Metabase's read-column-thunk, with the driver's overrides. */
    private static Object cell(ResultSet result, int i, int type) throws SQLException {
        if (result.getObject(i) == null) {
            return null;
        }
        return switch (type) {
            case Types.DATE -> result.getDate(i).toLocalDate();
            case Types.TIMESTAMP -> result.getTimestamp(i).toLocalDateTime();
            case Types.TIMESTAMP_WITH_TIMEZONE -> result.getObject(i, OffsetDateTime.class);
            default -> result.getObject(i);
        };
    }

    private static String quoted(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char letter : text.toCharArray()) {
            if (letter < ' ' || letter == '"' || letter == '\\') {
                json.append(String.format("\\u%04x", (int) letter));
            } else {
                json.append(letter);
            }
        }
        return json.append('"').toString();
    }
}
