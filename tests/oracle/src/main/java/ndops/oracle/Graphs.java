package ndops.oracle;

import java.io.File;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.PaddingMode;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Pooling2DConfig;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.jackson.databind.JsonNode;

/** Loads a SameDiff file and runs it. Asked to "build" a model, it saves that one first. */
final class Graphs {
  /** The outputs that the request names, then the gradients. */
  static List<INDArray> run(JsonNode request) {
    File file = new File(request.get("file").asText());
    SameDiff graph;
    if (request.has("build")) {
      graph = build(request.get("build").asText());
      graph.save(file, false);
    } else {
      graph = SameDiff.load(file, true);
    }
    Map<String, INDArray> feeds = new HashMap<>();
    request.path("feeds").fields().forEachRemaining(feed -> feeds.put(feed.getKey(), Tensors.read(feed.getValue())));
    List<String> outputs = names(request.path("outputs"));
    List<String> weights = names(request.path("gradients"));
    List<INDArray> results = new ArrayList<>();
    if (!outputs.isEmpty()) {
      Map<String, INDArray> values = graph.output(feeds, outputs);
      outputs.forEach(name -> results.add(values.get(name).dup()));
    }
    if (!weights.isEmpty()) {
      Map<String, INDArray> gradients = graph.calculateGradients(feeds, weights);
      weights.forEach(name -> results.add(gradients.get(name)));
    }
    return results;
  }

  private static List<String> names(JsonNode listed) {
    List<String> names = new ArrayList<>();
    listed.forEach(name -> names.add(name.asText()));
    return names;
  }

  private static SameDiff build(String model) {
    Nd4j.getRandom().setSeed(1);
    SameDiff graph = SameDiff.create();
    if (model.equals("loop")) {
      SDVariable start = graph.placeHolder("x", DataType.FLOAT, 3);
      SDVariable limit = graph.constant("limit", Nd4j.scalar(100f));
      SDVariable[] ends =
          graph.whileLoop(
              new SDVariable[] {start},
              (g, each) -> each[0].sum().lt(limit),
              (g, each) -> new SDVariable[] {each[0].mul(2.0).add(1.0)});
      graph.identity("y", ends[0]);
      return graph;
    }
    SDVariable features;
    if (model.equals("cnn")) {
      SDVariable images = graph.placeHolder("x", DataType.FLOAT, -1, 2, 5, 5);
      Conv2DConfig window = Conv2DConfig.builder().kH(3).kW(2).paddingMode(PaddingMode.SAME).build();
      SDVariable maps = graph.cnn().conv2d(images, weights(graph, "w1", 3, 2, 2, 2), weights(graph, "b1", 2), window);
      Pooling2DConfig pool = Pooling2DConfig.builder().kH(2).kW(2).sH(2).sW(2).build();
      features = graph.cnn().maxPooling2d(graph.nn().relu(maps, 0), pool).reshape(-1, 8);
    } else {
      SDVariable x = graph.placeHolder("x", DataType.FLOAT, -1, 4);
      features = graph.math().tanh(x.mmul(weights(graph, "w1", 4, 8)).add(weights(graph, "b1", 8)));
    }
    SDVariable y = graph.nn().softmax("y", features.mmul(weights(graph, "w2", 8, 3)), 1);
    graph.mean("loss", graph.math().log(y)).markAsLoss();
    return graph;
  }

  private static SDVariable weights(SameDiff graph, String name, long... shape) {
    return graph.var(name, Nd4j.randn(DataType.FLOAT, shape).muli(0.5));
  }
}
