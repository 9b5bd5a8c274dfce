import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import org.neo4j.configuration.GraphDatabaseSettings;
import org.neo4j.dbms.api.DatabaseManagementServiceBuilder;

/** Dump HOME FILE [CYPHER]: run a file's statements, then write the indexes, nodes and edges as JSON Lines. */
public class Dump {
    static final List<String> QUERIES = List.of(
            "SHOW INDEXES YIELD labelsOrTypes, properties WHERE properties = ['id'] RETURN labelsOrTypes AS indexed",
            "MATCH (n) RETURN labels(n) AS labels, properties(n) AS properties",
            "MATCH (a)-[r]->(b) RETURN a.id AS source, type(r) AS type, b.id AS target, properties(r) AS properties");

    public static void main(String[] arguments) throws Exception {
        var json = JsonMapper.builder()
                .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
                .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
                .addModule(new SimpleModule().addSerializer(LocalDate.class, ToStringSerializer.instance))
                .build();
        // Embedded, so no port is open.
        var service = new DatabaseManagementServiceBuilder(Path.of(arguments[0]))
                .setConfig(GraphDatabaseSettings.udc_enabled, false)
                .setConfig(GraphDatabaseSettings.preallocate_logical_logs, false)
                .setConfig(GraphDatabaseSettings.pagecache_memory, 128L << 20)
                .build();
        if (arguments.length > 2) {
            for (var statement : Files.readAllLines(Path.of(arguments[2]))) {
                service.database("neo4j").executeTransactionally(statement);
            }
        }
        try (var out = Files.newBufferedWriter(Path.of(arguments[1]));
                var transaction = service.database("neo4j").beginTx()) {
            for (var query : QUERIES) {
                for (var rows = transaction.execute(query); rows.hasNext(); ) {
                    out.write(json.writeValueAsString(rows.next()) + "\n");
                }
            }
        } finally {
            service.shutdown();
        }
    }
}
