import java.nio.charset.*;
import java.nio.file.*;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.time.*;
import java.util.*;
import java.util.regex.*;
import java.util.zip.CRC32;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.*;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.*;
import org.apache.flink.table.runtime.operators.CodeGenOperatorFactory;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * Writes Flink's answers to the cases in the working directory; see README.md.
 *
 * An ordinary job would end at the first row that throws. So Flink plans each expression as a query, and this one
 * operator feeds the rows to the operator that the planner generated.
 */
public final class Record extends AbstractStreamOperator<String> implements OneInputStreamOperator<String, String> {
    private static final Pattern WORD = Pattern.compile("'[^']*'|\\w+");

    private record Column(String line, String name, String type, String[] values) {}

    public static void main(String[] args) throws Exception {
        var config = new Configuration();
        for (String key : List.of("rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host", "taskmanager.host")) {
            config.setString(key, "127.0.0.1");
        }
        var env = StreamExecutionEnvironment.createLocalEnvironment(1, config);
        env.fromData(args).transform("record", Types.STRING, new Record());
        env.execute();
    }

    @Override
    public void processElement(StreamRecord<String> file) throws Exception {
        var columns = new LinkedHashMap<String, Column>();
        for (String line : lines(Path.of("columns.txt"))) {
            String[] parts = line.split(":? ", 3);
            columns.put(parts[0], new Column(line, parts[0], parts[1], parts[2].split(" \\| ")));
        }
        var tables = StreamTableEnvironment.create(StreamExecutionEnvironment.createLocalEnvironment(1));
        tables.getConfig().setLocalTimeZone(ZoneId.of("UTC"));

        Path answersFile = Path.of(file.getValue().replace(".sql", ".tsv"));
        List<String> known = Files.exists(answersFile) ? lines(answersFile) : List.of();
        var answers = new ArrayList<String>();
        for (String line : lines(Path.of(file.getValue()))) {
            String sql = line.split(" -- ")[0];
            List<Column> used = WORD.matcher(sql).results().map(MatchResult::group).distinct()
                    .map(columns::get).filter(Objects::nonNull).toList();
            var checksum = new CRC32();
            used.forEach(column -> checksum.update(column.line.getBytes(StandardCharsets.UTF_8)));
            String key = "%s\t%08x\t".formatted(sql, checksum.getValue());
            answers.add(known.stream().filter(old -> old.startsWith(key)).findAny()
                    .orElseGet(() -> key + answer(tables, sql, used)));
        }
        Files.write(answersFile, answers);
    }

    private static List<String> lines(Path file) throws Exception {
        return Files.readAllLines(file).stream().filter(line -> !line.isBlank() && !line.startsWith("--")).toList();
    }

    @SuppressWarnings("unchecked")
    private String answer(StreamTableEnvironment tables, String sql, List<Column> used) {
        var cells = new ArrayList<String>();
        OneInputStreamOperator<RowData, RowData> operator;
        try {
            var schema = new StringBuilder();
            used.forEach(column -> schema.append("`%s` %s, ".formatted(column.name, column.type)));
            tables.dropTemporaryTable("cases");
            // The unused column keeps the planner from dropping a projection that changes nothing.
            tables.executeSql("CREATE TEMPORARY TABLE cases (" + schema + "unused INT) WITH ('connector' = 'datagen')");
            Table query = tables.sqlQuery("SELECT " + sql + " AS answer FROM cases");
            LogicalType type = query.getResolvedSchema().getColumnDataTypes().get(0).getLogicalType().copy(true);
            cells.add(type.asSummaryString().replace(", ", ","));
            var getter = RowData.createFieldGetter(type, 0);
            var output = Proxy.newProxyInstance(Output.class.getClassLoader(), new Class<?>[] {Output.class}, (self, method, args) -> {
                cells.add(write(getter.getFieldOrNull(((StreamRecord<RowData>) args[0]).getValue())));
                return null;
            });
            var calc = (OneInputTransformation<?, ?>) tables.toDataStream(query).getTransformation().getTransitivePredecessors()
                    .stream().filter(step -> step.getName().startsWith("Calc")).findAny().orElseThrow();
            var code = ((CodeGenOperatorFactory<?>) calc.getOperatorFactory()).getGeneratedClass();
            operator = (OneInputStreamOperator<RowData, RowData>) code.newInstance(getUserCodeClassloader(),
                    code.getReferences(), getContainingTask(), getOperatorConfig(), output, getProcessingTimeService());
            operator.open();
        } catch (Exception | AssertionError refusal) {
            Throwable cause = refusal;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            System.err.println(sql + ": " + String.valueOf(cause).lines().findFirst().orElse(""));
            return "REFUSED";
        }
        int rows = used.stream().mapToInt(column -> column.values.length).reduce(1, (a, b) -> a * b);
        for (int row = 0; row < rows; row++) {
            var input = new GenericRowData(used.size() + 1);
            for (int i = used.size() - 1, rest = row; i >= 0; i--) {
                Column column = used.get(i);
                input.setField(i, read(column.type, column.values[rest % column.values.length]));
                rest /= column.values.length;
            }
            try {
                operator.processElement(new StreamRecord<>(input));
            } catch (Exception | AssertionError failure) {
                cells.add("ERROR");
            }
        }
        return String.join("\t", cells);
    }

    private static Object read(String type, String text) {
        if (text.equals("NULL")) {
            return null;
        }
        String[] parts = type.split("[(,)]");
        return switch (parts[0]) {
            case "BOOLEAN" -> Boolean.valueOf(text);
            case "INT" -> Integer.valueOf(text);
            case "BIGINT" -> Long.valueOf(text);
            case "DOUBLE" -> Double.valueOf(text);
            case "DECIMAL" -> DecimalData.fromBigDecimal(new BigDecimal(text), Integer.parseInt(parts[1]), Integer.parseInt(parts[2]));
            case "TIMESTAMP" -> TimestampData.fromLocalDateTime(LocalDateTime.parse(text));
            case "BYTES" -> HexFormat.of().parseHex(text.substring(1));
            default -> StringData.fromBytes(text.substring(1, text.length() - 1).translateEscapes().getBytes(StandardCharsets.UTF_8));
        };
    }

    private static String write(Object value) {
        if (value instanceof StringData text) {
            return quote(text.toBytes());
        } else if (value instanceof byte[] bytes) {
            return "x" + HexFormat.of().formatHex(bytes);
        } else if (value instanceof TimestampData time) {
            return Long.toString(time.getMillisecond());
        }
        return value == null ? "NULL" : value.toString();
    }

    /** Writes a Go string literal, which can hold bytes that are not UTF-8. */
    private static String quote(byte[] bytes) {
        var out = new StringBuilder("\"");
        boolean valid = Arrays.equals(bytes, new String(bytes, StandardCharsets.UTF_8).getBytes(StandardCharsets.UTF_8));
        new String(bytes, valid ? StandardCharsets.UTF_8 : StandardCharsets.ISO_8859_1).codePoints().forEach(c -> {
            if (c < ' ' || c == 0x7f || c > 0x7f && !valid) {
                out.append("\\x%02x".formatted(c));
            } else {
                out.append(c == '"' || c == '\\' ? "\\" : "").appendCodePoint(c);
            }
        });
        return out.append('"').toString();
    }
}
