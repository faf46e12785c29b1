package ndops.oracle;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.api.MultiDataSetPreProcessor;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;
import org.nd4j.linalg.learning.config.*;
import org.nd4j.linalg.learning.regularization.*;
import org.nd4j.linalg.schedule.*;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.node.ArrayNode;
import org.nd4j.shade.jackson.databind.node.ObjectNode;

/** Trains a file's model, or one of its own by the settings that tests/oracle/training.py names. */
final class Training {
  private static final ScheduleType STEP = ScheduleType.ITERATION;

  /** Answers with the weights after the epochs. Given "checkpoint", it saves halfway. */
  static void answer(JsonNode request, ObjectNode answer) {
    SameDiff graph =
        request.has("file")
            ? SameDiff.load(new File(request.get("file").asText()), true)
            : build(request.get("train").asText(), Tensors.readAll(request.get("weights")));
    List<MultiDataSet> batches = new ArrayList<>();
    for (JsonNode batch : request.get("batches")) {
      batches.add(new MultiDataSet(Tensors.readAll(batch).toArray(new INDArray[0]), new INDArray[0]));
    }
    int epochs = request.get("epochs").asInt();
    if (request.has("checkpoint")) {
      graph.fit(new Batches(batches), epochs / 2);
      graph.save(new File(request.get("checkpoint").asText()), true);
      epochs -= epochs / 2;
    }
    graph.fit(new Batches(batches), epochs);
    ArrayNode outputs = answer.putArray("outputs");
    for (String name : List.of("w", "b")) {
      Tensors.write(graph.getVariable(name).getArr(), outputs.addObject());
    }
  }

  private static SameDiff build(String settings, List<INDArray> weights) {
    SameDiff graph = SameDiff.create();
    SDVariable x = graph.placeHolder("x", DataType.DOUBLE, -1, 3);
    SDVariable target = graph.placeHolder("target", DataType.DOUBLE, -1, 2);
    SDVariable sums = x.mmul(graph.var("w", weights.get(0))).add(graph.var("b", weights.get(1)));
    graph.mean("loss", graph.math().square(graph.math().tanh(sums).sub(target))).markAsLoss();
    graph.setTrainingConfig(
        configured(settings).dataSetFeatureMapping("x", "target").markLabelsUnused().build());
    return graph;
  }

  private static TrainingConfig.Builder with(IUpdater updater) {
    return TrainingConfig.builder().updater(updater);
  }

  private static TrainingConfig.Builder configured(String settings) {
    ISchedule falling = new ExponentialSchedule(STEP, 0.1, 0.9);
    switch (settings) {
      case "step": return with(new Sgd(new StepSchedule(STEP, 0.4, 0.5, 3)));
      case "exponential": return with(new Adam(falling));
      case "per_epoch": return with(new AdaMax(new ExponentialSchedule(ScheduleType.EPOCH, 0.1, 0.5)));
      case "inverse": return with(new RmsProp(new InverseSchedule(STEP, 0.05, 0.3, 2)));
      case "poly": return with(new AdaGrad(new PolySchedule(STEP, 0.1, -2, 10)));
      case "sigmoid": return with(new Nadam(new SigmoidSchedule(STEP, 0.05, -0.7, 5)));
      case "map": return with(new AMSGrad(new MapSchedule(STEP, Map.of(0, 0.1, 4, 0.02, 9, 0.05))));
      case "cycle": return with(new Nesterovs(new CycleSchedule(STEP, 0.01, 0.2, 9, 2, 0.5)));
      case "ramp": return with(new Sgd(new RampSchedule(new FixedSchedule(0.3), 8)));
      case "momentum": return with(new Nesterovs(0.1, new ExponentialSchedule(STEP, 0.9, 0.9)));
      case "l1": return with(new Sgd(0.2)).l1(0.05);
      case "l2": return with(new Adam(0.05)).l2(0.3);
      case "weight_decay": return with(new Adam(falling)).weightDecay(0.2, true);
      case "plain_decay": return with(new Sgd(0.2)).weightDecay(0.02, false);
      case "decay_without_rate": return with(new AdaDelta()).weightDecay(0.01, true);
      case "all_three":
        return with(new Nesterovs(0.1, 0.8))
            .regularization(new L1Regularization(falling), new L2Regularization(0.1), new WeightDecay(falling, true));
      case "maximize": return with(new Sgd(0.1)).l2(0.1).minimize(false);
      default: throw new IllegalArgumentException("no such settings: " + settings);
    }
  }

  private static final class Batches implements MultiDataSetIterator {
    private final List<MultiDataSet> batches;
    private int next;

    Batches(List<MultiDataSet> batches) {
      this.batches = batches;
    }

    public boolean hasNext() { return next < batches.size(); }
    public MultiDataSet next() { return batches.get(next++); }
    public MultiDataSet next(int count) { return next(); }
    public void reset() { next = 0; }
    public boolean resetSupported() { return true; }
    public boolean asyncSupported() { return false; }
    public void setPreProcessor(MultiDataSetPreProcessor processor) {}
    public MultiDataSetPreProcessor getPreProcessor() { return null; }
  }
}
