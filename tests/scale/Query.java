// Prints the first column of a query on a DuckDB file.

import module java.sql;

void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:" + arguments[0]);
         ResultSet rows = connection.createStatement().executeQuery(arguments[1])) {
        while (rows.next()) IO.println(rows.getString(1));
    }
}
