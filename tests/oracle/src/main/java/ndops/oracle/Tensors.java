package ndops.oracle;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.node.ArrayNode;
import org.nd4j.shade.jackson.databind.node.ObjectNode;

/** Arrays as JSON: a dtype, a shape, and the values in C order. */
final class Tensors {
  private static final Map<String, DataType> TYPES =
      Map.ofEntries(
          Map.entry("bool", DataType.BOOL),
          Map.entry("float16", DataType.HALF),
          Map.entry("bfloat16", DataType.BFLOAT16),
          Map.entry("float32", DataType.FLOAT),
          Map.entry("float64", DataType.DOUBLE),
          Map.entry("int8", DataType.BYTE),
          Map.entry("int16", DataType.SHORT),
          Map.entry("int32", DataType.INT),
          Map.entry("int64", DataType.LONG),
          Map.entry("uint8", DataType.UBYTE),
          Map.entry("uint16", DataType.UINT16),
          Map.entry("uint32", DataType.UINT32),
          Map.entry("uint64", DataType.UINT64),
          Map.entry("str", DataType.UTF8));

  static DataType type(String name) {
    return TYPES.get(name);
  }

  static List<INDArray> readAll(JsonNode tensors) {
    List<INDArray> arrays = new ArrayList<>();
    tensors.forEach(tensor -> arrays.add(read(tensor)));
    return arrays;
  }

  static INDArray read(JsonNode tensor) {
    DataType type = type(tensor.get("dtype").asText());
    long[] shape = longs(tensor.get("shape"));
    JsonNode data = tensor.get("data");
    if (data == null) {
      return Nd4j.rand(type, shape).muli(0.9).addi(0.1);
    }
    if (data.size() == 0) {
      return Nd4j.create(type, shape);
    }
    if (type == DataType.UTF8) {
      List<String> strings = new ArrayList<>();
      data.forEach(value -> strings.add(value.asText()));
      return shape.length == 0 ? Nd4j.scalar(strings.get(0)) : Nd4j.create(strings, shape);
    }
    INDArray flat = type.isFPType() ? Nd4j.createFromArray(doubles(data)) : Nd4j.createFromArray(longs(data));
    if (shape.length == 0) {
      return (type.isFPType() ? Nd4j.scalar(flat.getDouble(0)) : Nd4j.scalar(longs(data)[0])).castTo(type);
    }
    return flat.castTo(type).reshape('c', shape).dup('c');
  }

  static long[] longs(JsonNode values) {
    long[] result = new long[values.size()];
    for (int at = 0; at < result.length; at++) {
      result[at] = values.get(at).asLong();
    }
    return result;
  }

  /** NaN and the infinities travel as strings. */
  static double[] doubles(JsonNode values) {
    double[] result = new double[values.size()];
    for (int at = 0; at < result.length; at++) {
      result[at] = Double.parseDouble(values.get(at).asText());
    }
    return result;
  }

  static void write(INDArray array, ObjectNode tensor) {
    DataType type = array.dataType();
    TYPES.forEach(
        (name, each) -> {
          if (each == type) {
            tensor.put("dtype", name);
          }
        });
    ArrayNode shape = tensor.putArray("shape");
    for (long size : array.isEmpty() && array.rank() == 0 ? new long[] {0} : array.shape()) {
      shape.add(size);
    }
    ArrayNode data = tensor.putArray("data");
    if (array.isEmpty() || array.length() == 0) {
      return;
    }
    if (type == DataType.UTF8) {
      for (long at = 0; at < array.length(); at++) {
        data.add(array.getString(at));
      }
      return;
    }
    INDArray wide = array.castTo(type.isFPType() ? DataType.DOUBLE : DataType.LONG).dup('c');
    for (long at = 0; at < array.length(); at++) {
      if (type.isFPType()) {
        data.add(wide.data().getDouble(at));
      } else {
        data.add(wide.data().getLong(at));
      }
    }
  }
}
