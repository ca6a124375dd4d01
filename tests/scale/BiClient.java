// Holds a pool of JDBC connections to bi.duckdb as Metabase's driver and DBeaver do, and prints what they see.

import java.sql.*;
import java.util.*;
import java.util.concurrent.*;

public class BiClient {
    // The runs are numbered from 0, so the two marts must agree with each other and with the numbers.
    static final String CHECK = """
        select count(*), coalesce(max(input_tokens) + 1, 0),
            (select coalesce(sum(total_traces), 0) from agent_performance_metrics where agent_id = ?)
        from agent_runs where agent_id = ? and event_ts >= ?""";

    public static void main(String[] arguments) throws Exception {
        Properties properties = new Properties();
        properties.setProperty("duckdb.read_only", "true");
        properties.setProperty("jdbc_stream_results", "true");
        List<Callable<String>> pool = new ArrayList<>();
        for (int number = 0; number < 4; number++) {
            Connection connection = DriverManager.getConnection("jdbc:duckdb:" + arguments[0], properties);
            if (number == 0) describe(connection);
            boolean isPreparedOnce = number % 2 == 0;
            pool.add(() -> follow(connection, isPreparedOnce, Long.parseLong(arguments[1])));
        }
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            for (Future<String> result : threads.invokeAll(pool)) System.out.println(result.get());
        } finally {
            threads.shutdown();
        }
    }

    static void describe(Connection connection) throws SQLException {
        DatabaseMetaData about = connection.getMetaData();
        try (ResultSet tables = about.getTables(connection.getCatalog(), "main", "%", null)) {
            while (tables.next()) System.out.println("table\t" + tables.getString("TABLE_NAME") + "\t" + tables.getString("REMARKS"));
        }
        try (ResultSet columns = about.getColumns(connection.getCatalog(), "main", "agent_runs", "%")) {
            while (columns.next()) System.out.println("column\t" + columns.getString("COLUMN_NAME") + "\t" + columns.getString("REMARKS"));
        }
    }

    // Until it has seen the runs grow this many times.
    static String follow(Connection connection, boolean isPreparedOnce, long times) throws Exception {
        long seen = 0, deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(120);
        PreparedStatement statement = connection.prepareStatement(CHECK), plain = connection.prepareStatement("select count(*) from agent_runs");
        while (times > 0 && System.nanoTime() < deadline) {
            if (!isPreparedOnce) {
                statement.close();
                statement = connection.prepareStatement(CHECK);
            }
            statement.setString(1, "a");
            statement.setString(2, "a");
            statement.setObject(3, java.time.LocalDateTime.of(2026, 1, 1, 0, 0));
            try (ResultSet row = statement.executeQuery()) {
                row.next();
                long count = row.getLong(1);
                if (count < seen || count != row.getLong(2) || count != row.getLong(3)) return "client\twrong after " + seen;
                if (count > seen) times--;
                seen = count;
            }
            try (ResultSet row = plain.executeQuery()) {  // With no parameter, a plan might be kept.
                if (row.next() && row.getLong(1) < seen) return "client\tstale at " + seen;
            }
            Thread.sleep(20);
        }
        return "client\t" + (times == 0 ? "followed" : "stuck at " + seen);
    }
}
