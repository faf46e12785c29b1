package ndops.oracle;

import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.ObjectMapper;
import org.nd4j.shade.jackson.databind.node.ArrayNode;
import org.nd4j.shade.jackson.databind.node.ObjectNode;

/**
 * Answers a file of requests, one JSON object a line, with a file of answers.
 *
 * <p>Each answer is flushed at once, so that after a native crash the caller can tell which request
 * caused it. Files are used because libnd4j prints to standard output.
 */
public final class Main {
  public static void main(String[] arguments) throws Exception {
    ObjectMapper json = new ObjectMapper();
    try (PrintWriter answers = new PrintWriter(arguments[1], "UTF-8")) {
      for (String line : Files.readAllLines(Path.of(arguments[0]))) {
        ObjectNode answer = json.createObjectNode();
        try {
          answer(json.readTree(line), answer);
        } catch (Throwable failure) {
          answer.removeAll().put("error", describe(failure));
        }
        answers.println(json.writeValueAsString(answer));
        answers.flush();
      }
    }
    Runtime.getRuntime().halt(0); // ND4J's threads would keep the process alive
  }

  private static void answer(JsonNode request, ObjectNode answer) throws Exception {
    List<INDArray> inputs = Tensors.readAll(request.path("inputs"));
    if (request.has("time")) {
      answer.put("seconds", bestTime(request, inputs));
      return;
    }
    if (request.has("train")) {
      Training.answer(request, answer);
      return;
    }
    List<INDArray> results = request.has("file") ? Graphs.run(request) : run(request, inputs);
    ArrayNode outputs = answer.putArray("outputs");
    for (INDArray result : results) {
      Tensors.write(result, outputs.addObject());
    }
  }

  private static List<INDArray> run(JsonNode call, List<INDArray> inputs) throws Exception {
    return call.has("legacy") ? LegacyOps.run(call, inputs) : CustomOps.run(call, inputs);
  }

  /** The quickest of at least two calls. A request may ask for more milliseconds of trying. */
  private static double bestTime(JsonNode call, List<INDArray> inputs) throws Exception {
    long best = Long.MAX_VALUE;
    long end = System.nanoTime() + 1_000_000 * call.path("milliseconds").asLong(20);
    for (int calls = 0; calls < 2 || System.nanoTime() < end; calls++) {
      long start = System.nanoTime();
      List<INDArray> results = run(call, inputs);
      best = Math.min(best, System.nanoTime() - start);
      results.stream().filter(each -> each.length() > 100_000 && each.closeable()).forEach(INDArray::close);
    }
    return best / 1e9;
  }

  private static String describe(Throwable failure) {
    while (failure.getCause() != null) {
      failure = failure.getCause();
    }
    return failure.getClass().getSimpleName() + ": " + failure.getMessage();
  }
}
