package ndops.oracle;

import java.io.File;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.*;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.RelativeError;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.bool.And;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.jackson.databind.JsonNode;

/**
 * Runs a legacy op through its Java class.
 *
 * <p>These ops have no slots of their own. In ours, the scalar is tArg 0 or input 1, further extras
 * are tArgs, axes are iArgs or the last input, keepdims is bArg 0, and bias correction is bArg 1.
 */
final class LegacyOps {
  private static final Map<String, Class<?>> CLASSES = new HashMap<>();

  static List<INDArray> run(JsonNode call, List<INDArray> inputs) throws Exception {
    BaseOp op = create(call.get("op").asText());
    double[] extras = Tensors.doubles(call.path("tArgs"));
    int[] axes = Arrays.stream(Tensors.longs(call.path("iArgs"))).mapToInt(axis -> (int) axis).toArray();
    INDArray x = inputs.get(0);
    op.setX(x);
    // Given an extra, the logical scalar ops would take it, and not zero, for false.
    if (extras.length > 0 && !(op instanceof BaseScalarBoolOp)) {
      set(op, "extraArgs", Arrays.stream(extras).boxed().toArray());
    }
    if (op instanceof ReduceOp || op instanceof IndexAccumulation) {
      return List.of(reduce(op, inputs, axes, call.path("bArgs")));
    }
    if (op instanceof ScalarOp) {
      double number = inputs.size() > 1 ? inputs.get(1).getDouble(0) : extras.length > 0 ? extras[0] : 0;
      ((ScalarOp) op).setScalar(Nd4j.scalar(x.dataType(), number));
    } else if (inputs.size() > 1) {
      op.setY(inputs.get(1));
    }
    boolean isBool = op instanceof BaseScalarBoolOp || op instanceof BaseBroadcastBoolOp;
    DataType type = op instanceof TransformOp ? ((TransformOp) op).resultType() : x.dataType();
    op.setZ(Nd4j.create(isBool ? DataType.BOOL : type, x.shape()));
    if (op instanceof BroadcastOp) {
      setAxes(op, axes);
      return List.of(Nd4j.getExecutioner().exec((BroadcastOp) op));
    }
    Nd4j.getExecutioner().exec(op);
    return List.of(op.z());
  }

  /** Some classes carry a stale number or type, so their kernels are reached by libnd4j's own. */
  private static BaseOp create(String opName) throws Exception {
    switch (opName) {
      case "RelativeError":
        return pairwise(24);
      case "BinaryRelativeError":
        return pairwise(25);
      case "BinaryMinimalRelativeError":
        return pairwise(26);
      case "eps":
        return pairwiseBool(3);
      case "not":
        return pairwiseBool(10);
      default:
        return (BaseOp) classOf(opName).getConstructor().newInstance();
    }
  }

  private static BaseOp pairwise(int number) {
    return new RelativeError() {
      @Override
      public int opNum() {
        return number;
      }
    };
  }

  private static BaseOp pairwiseBool(int number) {
    return new And() {
      @Override
      public int opNum() {
        return number;
      }
    };
  }

  private static INDArray reduce(BaseOp op, List<INDArray> inputs, int[] axes, JsonNode flags) throws Exception {
    boolean takesTwo = op.opType() == Op.Type.REDUCE3;
    if (takesTwo) {
      op.setY(inputs.get(1));
    }
    if (inputs.size() > (takesTwo ? 2 : 1)) {
      axes = inputs.get(inputs.size() - 1).toIntVector();
    }
    setAxes(op, axes);
    set(op, "keepDims", flags.path(0).asBoolean());
    if (op instanceof Variance) {
      ((Variance) op).setBiasCorrected(flags.path(1).asBoolean());
      return Nd4j.getExecutioner().exec((Variance) op);
    }
    if (op instanceof IndexAccumulation) {
      return Nd4j.getExecutioner().exec((IndexAccumulation) op);
    }
    return Nd4j.getExecutioner().exec((ReduceOp) op);
  }

  private static void setAxes(BaseOp op, int[] axes) throws Exception {
    int rank = op.x().rank();
    int[] sorted = Arrays.stream(axes).map(axis -> axis < 0 ? axis + rank : axis).sorted().toArray();
    sorted = sorted.length == 0 ? new int[] {Integer.MAX_VALUE} : sorted;
    set(op, "dimension", sorted);
    set(op, "dimensions", sorted);
    set(op, "dimensionz", Nd4j.createFromArray(sorted));
  }

  /** Sets every field of this name, since some classes shadow their parent's. */
  private static void set(Object op, String name, Object value) throws Exception {
    for (Class<?> owner = op.getClass(); owner != null; owner = owner.getSuperclass()) {
      for (Field field : owner.getDeclaredFields()) {
        if (field.getName().equals(name)) {
          field.setAccessible(true);
          field.set(op, value);
        }
      }
    }
  }

  private static Class<?> classOf(String opName) throws Exception {
    if (CLASSES.isEmpty()) {
      File api = new File(BaseOp.class.getProtectionDomain().getCodeSource().getLocation().toURI());
      try (JarFile jar = new JarFile(api)) {
        jar.stream().map(JarEntry::getName).sorted().forEach(LegacyOps::consider);
      }
    }
    if (!CLASSES.containsKey(opName)) {
      throw new UnsupportedOperationException("this release has no class for " + opName);
    }
    return CLASSES.get(opName);
  }

  private static void consider(String entry) {
    if (!entry.startsWith("org/nd4j/linalg/api/ops/") || !entry.endsWith(".class")) {
      return;
    }
    try {
      Class<?> candidate = Class.forName(entry.replace(".class", "").replace('/', '.'));
      if (BaseOp.class.isAssignableFrom(candidate)) {
        CLASSES.putIfAbsent(((BaseOp) candidate.getConstructor().newInstance()).opName(), candidate);
      }
    } catch (ReflectiveOperationException | RuntimeException | LinkageError unusable) {
      // It is abstract, or cannot be made without arguments.
    }
  }
}
