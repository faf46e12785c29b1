package ndops.oracle;

import java.util.List;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.jackson.databind.JsonNode;

/** Runs one of libnd4j's declarable ops, by name and slot. */
final class CustomOps {
  static List<INDArray> run(JsonNode call, List<INDArray> inputs) {
    String name = call.get("op").asText();
    if (!Nd4j.getExecutioner().getCustomOperations().containsKey(name)) {
      throw new UnsupportedOperationException("this release has no op " + name);
    }
    DynamicCustomOp op = new DynamicCustomOp(name, inputs.toArray(new INDArray[0]), null);
    op.addIArgument(Tensors.longs(call.path("iArgs")));
    op.addTArgument(Tensors.doubles(call.path("tArgs")));
    call.path("bArgs").forEach(flag -> op.addBArgument(flag.asBoolean()));
    call.path("dArgs").forEach(type -> op.addDArgument(Tensors.type(type.asText())));
    call.path("sArgs").forEach(text -> op.addSArgument(text.asText()));
    // Zeroed outputs keep an answer the same from run to run where an op leaves some unwritten.
    if (!call.has("time")) {
      op.calculateOutputShape().forEach(shape -> op.addOutputArgument(Nd4j.create(shape, true)));
    }
    return List.of(Nd4j.exec(op));
  }
}
