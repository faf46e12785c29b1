"""Cases of one op each, with the corners in which TensorFlow and ND4J are apt to differ."""

import collections
import inspect

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from .tracing import as_array, flags, floats, integers, positive, traced

inf, nan = np.inf, np.nan
NONE = np.zeros(0, np.int32)
EDGES = np.float32([-inf, -2.5, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2.5, inf, nan])
CALLS = collections.defaultdict(list)
"""The inputs and options of each op's cases so far."""


class Fixed(list):
    """An input that is a constant in every form of the case."""


class Many(list):
    """The tensors of an input that takes several."""


def op(name, *inputs, keep=None, **attributes):
    """`keep` counts the outputs to compare."""
    CALLS[name].append((inputs, {"keep": keep, **attributes}))
    run, declared = getattr(tf.raw_ops, name), op_def_registry.get(name).input_arg
    fed = [
        tensor
        for given in inputs
        if not isinstance(given, Fixed)
        for tensor in (given if isinstance(given, Many) else [given])
    ]

    def build(*placeholders):
        waiting, arguments = list(placeholders), {}
        for parameter, given in zip(inspect.signature(run).parameters, inputs, strict=False):
            if isinstance(given, Fixed):
                arguments[parameter] = as_array(given[0])
            elif isinstance(given, Many):
                arguments[parameter] = [waiting.pop(0) for _ in given]
            else:
                arguments[parameter] = waiting.pop(0)
        assert len(arguments) == len(declared), name
        return tf.nest.flatten(run(**arguments, **attributes))[:keep]

    return name, traced(build, *fed)


def fixed(value):
    return Fixed([value])


def elementwise():
    for name in """Abs Neg Sign Reciprocal Inv Square Sqrt Rsqrt Ceil Floor Rint Round Exp Expm1 Log
        Log1p Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Erf Erfc IsFinite IsInf
        IsNan Elu Selu Sigmoid Softplus Softsign Relu Relu6 LeakyRelu Identity Snapshot DeepCopy
        StopGradient PreventGradient ZerosLike OnesLike""".split():  # noqa: SIM905
        yield op(name, EDGES)
    for name in ("Lgamma", "Digamma"):
        yield op(name, [-2.5, -1, 0, 0.5, 1, 7.5])
    for name in ("Abs", "Neg", "Sign", "Square", "Round", "Relu", "Relu6", "Invert"):
        yield op(name, integers(7))
    for name in """Add AddV2 Sub Mul Div RealDiv FloorDiv TruncateDiv FloorMod Mod TruncateMod Pow
        Maximum Minimum SquaredDifference Atan2 DivNoNan MulNoNan Xdivy Xlogy Xlog1py Equal NotEqual
        Less LessEqual Greater GreaterEqual""".split():  # noqa: SIM905
        yield op(name, EDGES[:, None], EDGES)
    for name in """AddV2 Mul Div FloorDiv TruncateDiv FloorMod Mod TruncateMod Maximum BitwiseAnd
        BitwiseOr BitwiseXor""".split():  # noqa: SIM905
        yield op(name, integers(6, 1), [-4, -1, 3, 5])
    yield op("Pow", integers(4), [0, 1, 2, 3])
    for dtype in (np.int8, np.uint16, np.int64):
        for name in ("LeftShift", "RightShift"):
            yield op(name, integers(5, 1, dtype=dtype), np.array([-1, 0, 3, 8, 70]).astype(dtype))
    yield op("Equal", ["a", "bc", "é"], "é")
    yield op("ApproximateEqual", [1.0, 2.0], [1.05, 2.2], tolerance=0.1)
    yield op("LogicalAnd", flags(3, 1), flags(4))
    yield op("LogicalOr", flags(3, 1), flags(4))
    yield op("LogicalNot", flags(4))
    yield op("ClipByValue", floats(2, 3), floats(2, 3, high=0), positive(2, 3))
    yield op("AddN", Many([integers(2), integers(2), integers(2)]))
    yield op("AccumulateNV2", Many([floats(2), floats(2)]), shape=[2])
    yield op("Polygamma", [0.0, 1, 2, 2.5], positive(4))
    yield op("Igamma", positive(4), positive(4))
    yield op("Igammac", positive(4), positive(4))
    yield op("Betainc", positive(4), positive(4), floats(4, low=0, high=1))
    yield op("Zeta", [0.5, 1, 1.5, 4], positive(4))
    yield op("Erfinv", np.float64([-1, -0.999999, -0.3, 0, 1e-12, 0.7, 1, 2]))
    yield op("Ndtri", np.float64([0, 1e-200, 0.1, 0.5, 0.9, 1, -1]))
    yield op("PopulationCount", integers(2, 3))
    yield op("Select", flags(3), floats(3, 3), floats(3, 3))
    yield op("Select", True, floats(2, 3), floats(2, 3))
    yield op("SelectV2", [True, False, False], floats(3, 3), floats(3, 3))
    yield op("SelectV2", flags(2, 2), floats(4, 2, 2), floats(4, 2, 2))
    yield op("SelectV2", flags(2, 1), "yes", ["a", "bb", "ccc"])
    yield op("Where", integers(3, 4, low=0, high=2))
    for dtype in (tf.int32, tf.bool, tf.half, tf.bfloat16, tf.float64):
        yield op("Cast", EDGES[1:-2], DstT=dtype)
    yield op("Cast", [-1, 300], DstT=tf.uint8)
    yield op("Bitcast", integers(3), type=tf.uint8)
    yield op("CheckNumerics", floats(3), message="bad")
    for value in (0, 2.0, "", "a", NONE, [0]):
        yield op("ToBool", value)


def shapes():
    x = floats(2, 3, 4)
    for name in ("Shape", "Size"):
        yield op(name, x)
        yield op(name, 1.0, out_type=tf.int64)
    yield op("Rank", x)
    yield op("ShapeN", Many([x, floats(0, 2)]))
    yield op("IdentityN", Many([x, integers(2)]))
    yield op("EnsureShape", x, shape=[2, None, 4])
    yield op("PlaceholderWithDefault", x, shape=None)
    yield op("BroadcastArgs", [2, 1, 3], [4, 1])
    for value in (1.5, 7, True, "text"):
        yield op("Fill", [2, 3], value)
    yield op("Fill", NONE, 1.5)
    yield op("Empty", [2, 2], dtype=tf.int32, init=True)
    for limits in ((0, 7, 2), (5, -2, -3), (3, 3, 1), (0.5, 2.0, 0.3)):
        yield op("Range", *limits)
    yield op("LinSpace", 1.0, 2.0, 4)
    yield op("LinSpace", 1.0, 2.0, 1)
    yield op("OneHot", [[0, 2], [-1, 7]], 3, 5, -1, axis=1)
    yield op("OneHot", np.uint8(1), 3, True, False)
    yield op("RaggedRange", [0, 5, 3], [3, 0, 3], [1, -2, 1])
    yield op("RaggedRange", 0.0, 2.0, 0.5)
    for shape in ([4, -1], [-1], np.int64([2, 12])):
        yield op("Reshape", x, shape)
    yield op("Reshape", floats(1), NONE)
    yield op("Reshape", floats(2, 0), [0, 5])
    yield op("ExpandDims", x, -1)
    yield op("ExpandDims", x, [1])
    yield op("Squeeze", floats(1, 3, 1))
    yield op("Squeeze", floats(1, 3, 1), axis=[-1])
    yield op("Transpose", x, [2, 0, 1])
    yield op("Transpose", 1.0, NONE)
    yield op("BroadcastTo", floats(3, 1), [2, 3, 4])
    yield op("Tile", x, [2, 0, 1])
    yield op("Tile", ["a", "bc"], [2])
    yield op("Pad", integers(2, 3), [[0, 1], [2, 0]])
    yield op("Pad", ["a", "bc"], [[1, 0]])
    yield op("PadV2", floats(2, 3), [[0, 1], [2, 0]], -inf)
    yield op("Pad", 1.0, np.zeros((0, 2), np.int32))
    for mode in ("REFLECT", "SYMMETRIC"):
        yield op("MirrorPad", floats(2, 3), [[0, 1], [2, 1]], mode=mode)
    for axis in (NONE, [0, -1]):
        yield op("ReverseV2", x, axis)
    yield op("ReverseSequence", x, [3, 0], seq_dim=2)
    yield op("Roll", x, [1, -5, 2], [0, 2, -1])
    yield op("Roll", x, 1, 1)
    yield op("Concat", -1, Many([x, floats(2, 3, 1)]))
    yield op("ConcatV2", Many([x, floats(2, 0, 4), x]), 1)
    yield op("Pack", Many([x, x]), axis=-2)
    yield op("Unpack", x, num=3, axis=-2)
    yield op("Split", -1, x, num_split=2)
    yield op("SplitV", x, [1, -1, 0], 2, num_split=3)


def indexing():
    x = floats(3, 4, 5)
    yield op("Slice", x, [1, 0, 5], [-1, 2, 0])
    yield op("StridedSlice", x, [9, 0, -1], [-9, 0, 0], [-2, 1, 1], shrink_axis_mask=4, end_mask=2)
    yield op("StridedSlice", x, [0, 0, 1], [0, 0, 3], [1, 1, 1], new_axis_mask=1, ellipsis_mask=2)
    yield op("StridedSlice", x, [2], [1], [1])
    yield op("TensorStridedSliceUpdate", x, [0, 1], [3, 2], [2, 1], floats(5), shrink_axis_mask=2)
    yield op("Gather", x, [[2], [0]])
    yield op("GatherV2", x, 1, -1)
    yield op("GatherV2", x, NONE, 1)
    yield op("GatherV2", x, integers(3, 2, 2, low=0, high=5), fixed(2), batch_dims=1)
    yield op("GatherV2", x, integers(3, 4, 2, low=0, high=5), fixed(-1), batch_dims=-1)
    yield op("GatherV2", x, integers(3, low=0, high=4), fixed(1), batch_dims=1)
    yield op("GatherNd", x, [[[0, 1]], [[2, 3]]])
    yield op("GatherNd", x, np.zeros((2, 0), np.int32))
    yield op("InvertPermutation", [2, 0, 1])
    yield op("DynamicPartition", x, [2, 0, 2], num_partitions=3)
    for name in ("DynamicStitch", "ParallelDynamicStitch"):
        yield op(name, Many([1, [[0, 2]]]), Many([floats(2), floats(1, 2, 2)]))
    places = [[0, 1], [2, 3], [0, 1]]
    yield op("ScatterNd", places, floats(3, 5), [3, 4, 5])
    for name in ("Add", "Sub", "Max", "Min"):
        yield op(f"TensorScatter{name}", x, places, floats(3, 5))
    yield op("TensorScatterUpdate", x, places[:2], floats(2, 5))
    yield op("SparseToDense", places[:2], [3, 4], 2.0, -1.0)
    yield op("SparseToDense", [1, 3], [5], [4, 5], 0)
    sparse = np.int64(places), floats(3), np.int64([3, 4])
    yield op("SparseTensorDenseAdd", *sparse, floats(3, 4))
    yield op("SparseTensorDenseMatMul", *sparse, floats(4, 2))
    yield op("SparseTensorDenseMatMul", *sparse, floats(2, 3), adjoint_a=True, adjoint_b=True)
    for values in (floats(4, 2), integers(4, 2)):
        for name in ("Max", "Mean", "Min", "Prod", "Sum"):
            yield op(f"Segment{name}", values, [0, 0, 2, 2])
        for name in ("Max", "Min", "Prod", "Sum"):
            yield op(f"UnsortedSegment{name}", values, [2, -1, 0, 2], 4)
    yield op("UnsortedSegmentSum", floats(2, 2, 3), [[0, 1], [1, 1]], 2)
    yield op("UnsortedSegmentMax", floats(2), 1, 3)
    for name in ("Sum", "Mean", "SqrtN"):
        yield op(f"SparseSegment{name}", floats(4, 2), [3, 0, 1], [0, 2, 2])
        yield op(f"SparseSegment{name}WithNumSegments", floats(4, 2), [3, 0, 1], [0, 2, 2], 5)
    yield op("SparseReshape", sparse[0], sparse[2], np.int64([2, -1, 2]))
    yield op("UnravelIndex", [5, 22], [4, 6])
    yield op("UnravelIndex", 5, [4, 6])
    for name in ("InplaceAdd", "InplaceSub", "InplaceUpdate"):
        yield op(name, x, [2, 0], floats(2, 4, 5))
    splits, rows = np.int64([0, 2, 2, 3]), np.int64([0, 0, 2, 2, 2])
    for shape, partitions, kinds in (
        (-1, [splits, np.int64([0, 1, 4, 5])], ["ROW_SPLITS"] * 2),
        ([5, 2, -1], [np.int64(4), rows], ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]),
    ):
        ragged = fixed(np.int64(shape)), floats(5, 2), 9.0, Many(partitions)
        yield op("RaggedTensorToTensor", *ragged, row_partition_types=kinds)


def reductions():
    for name in ("Sum", "Prod", "Max", "Min", "Mean", "EuclideanNorm"):
        yield op(name, floats(2, 3, 4), [0, -1], keep_dims=True)
        yield op(name, floats(2, 3), NONE, keep_dims=True)
        yield op(name, floats(2, 0), 1)
        yield op(name, integers(3, 4), [1])
    for name in ("Max", "Min"):
        yield op(name, integers(2, 0), 1)
    for name in ("All", "Any"):
        yield op(name, flags(3, 2), 1)
        yield op(name, True, NONE)
    for name in ("ArgMax", "ArgMin"):
        yield op(name, integers(4, 5, low=0, high=3), -1, output_type=tf.int32)
    for name in ("Cumsum", "Cumprod"):
        yield op(name, integers(2, 3), -1, exclusive=True, reverse=True)
    ties = np.float32([[1, 3, 3, 0], [2, 2, 2, 2], [nan, 1, 0, 0], [4, 3, 2, 1]])
    yield op("TopKV2", ties[:2], 3)
    yield op("TopKV2", integers(3), 0)
    for options in ({}, {"exclusive": True, "reverse": True}):
        yield op("CumulativeLogsumexp", floats(3, 2) * 999, fixed(0), **options)
    yield op("NthElement", ties[:2], 1, reverse=True)
    yield op("InTopK", ties, [2, 3, 1, 9], k=1)
    yield op("InTopKV2", ties, [0, 3, 1, 1], 2)
    for name in ("LowerBound", "UpperBound"):
        yield op(name, [[0, 3, 3, 9]], [[3, -1, 10]])
    yield op("Bucketize", [-1.0, 0, 0.5, 7], boundaries=[0, 1, 5])
    yield op("Unique", ["b", "a", "b"])
    yield op("UniqueWithCounts", integers(9, low=0, high=4), out_idx=tf.int64)
    yield op("UniqueV2", integers(9, low=0, high=4), fixed(NONE))
    yield op("UniqueWithCountsV2", integers(2, 7, low=0, high=2), fixed([1]))
    yield op("ListDiff", [1, 2, 3, 2], [3])
    yield op("ListDiff", [1, 2], [1, 2])
    yield op("Bincount", [0, 1, 1, 7], 4, NONE)
    yield op("Bincount", [0, 1, 1, 7], 4, floats(4))
    yield op("DenseBincount", [[0, 1, 1], [7, 2, 2]], 4, floats(2, 3))
    yield op("DenseBincount", [0, 1, 1], 4, fixed(NONE), binary_output=True)
    yield op("HistogramFixedWidth", floats(20), [-1.0, 1.0], 4)


def linear_algebra():
    square = floats(2, 3, 3) + np.float32(2 * np.eye(3))
    definite = square @ square.transpose(0, 2, 1) + np.float32(np.eye(3))
    yield op("MatMul", floats(3, 2), floats(4, 3), transpose_a=True, transpose_b=True)
    yield op("MatMul", integers(2, 0), integers(0, 3))
    yield op("BatchMatMul", floats(2, 3, 2), floats(2, 3, 4), adj_x=True)
    yield op("BatchMatMulV2", floats(2, 1, 2, 3), floats(3, 4, 3), adj_y=True)
    yield op("BatchMatMulV3", *[integers(2, 2, 2, dtype=np.int8) * 9] * 2, Tout=tf.int32)
    for equation in ("abc,cd->abd", "...c,cd->d..."):
        yield op("Einsum", Many([floats(2, 3, 4), floats(4, 2)]), equation=equation)
    yield op("Einsum", Many([square]), equation="bii->i")
    yield op("Cross", floats(2, 3), floats(2, 3))
    yield op("Diag", integers(2, 2))
    yield op("DiagPart", floats(2, 3, 2, 3))
    yield op("MatrixDiag", floats(2, 3))
    yield op("MatrixDiagPart", floats(2, 3, 4))
    yield op("MatrixSetDiag", floats(2, 3, 4), floats(2, 3))
    yield op("MatrixBandPart", floats(2, 3, 4), np.int64(1), np.int64(-1))
    wide = floats(2, 3, 4)
    for k, packed in ((0, (2, 3)), (2, (2, 2)), ([-1, 2], (2, 4, 3)), ([-2, -1], (2, 2, 2))):
        for version, options in (("V2", {}), ("V3", {}), ("V3", {"align": "LEFT_RIGHT"})):
            yield op(f"MatrixDiagPart{version}", wide, fixed(k), 9.0, **options)
            diagonals = fixed(floats(*packed))
            yield op(f"MatrixSetDiag{version}", fixed(wide), diagonals, fixed(k), **options)
            yield op(f"MatrixDiag{version}", diagonals, fixed(k), -1, -1, 9.0, **options)
    yield op("MatrixDiagV3", floats(2, 3), fixed(0), -1, -1, 0.0)
    yield op("MatrixDiagV3", floats(2), fixed(1), 2, -1, 0.0)
    yield op("MatrixDiagPartV3", wide, -1, 0.0)
    yield op("MatrixDeterminant", square)
    yield op("LogMatrixDeterminant", np.stack([square[0] * 1e20, -square[1], square[0] * 0]))
    yield op("MatrixInverse", square, adjoint=True)
    yield op("MatrixSquareRoot", definite)
    yield op("MatrixSolve", square, floats(2, 3, 2), adjoint=True)
    yield op("MatrixTriangularSolve", square, floats(1, 3, 2), lower=False, adjoint=True)
    yield op("MatrixSolveLs", floats(4, 2), floats(4, 3), fixed(np.float64(0.5)))
    yield op("Cholesky", definite)
    yield op("Lu", square, output_idx_type=tf.int64)
    for tall_or_wide in (floats(2, 4, 3), floats(2, 3), np.triu(floats(3, 3))):
        yield op("Qr", tall_or_wide)
        yield op("Qr", tall_or_wide, full_matrices=True)
    yield op("SelfAdjointEigV2", floats(2, 3, 3), keep=1)
    yield op("Svd", floats(2, 4, 3), compute_uv=False, keep=1)


def layers():
    x, channel = floats(2, 3, 3, 4), [floats(4), floats(4), floats(4), positive(4)]
    yield op("Softmax", x)
    yield op("LogSoftmax", x)
    yield op("BiasAdd", x, floats(4))
    yield op("BiasAdd", integers(2, 3, 2), integers(3), data_format="NCHW")
    yield op("FusedBatchNorm", x, *channel, is_training=False, keep=3)
    yield op("FusedBatchNormV2", x, *channel, exponential_avg_factor=0.25)
    yield op("FusedBatchNormV3", x, *channel[:2], floats(0), floats(0), keep=5)
    yield op("FusedBatchNormV3", floats(2, 4, 2, 1, 3), *channel, data_format="NCDHW", keep=3)
    yield op("LRN", x, depth_radius=1, bias=2.0, alpha=0.5, beta=0.75)
    yield op("FakeQuantWithMinMaxArgs", x, min=-1.0, max=1.5, num_bits=4, narrow_range=True)
    yield op("FakeQuantWithMinMaxVars", x, 0.25, 1.5)
    yield op("FakeQuantWithMinMaxVarsPerChannel", x, -positive(4), positive(4), num_bits=3)
    yield op("L2Loss", x)
    yield op("SoftmaxCrossEntropyWithLogits", floats(2, 3), positive(2, 3))
    yield op("SparseSoftmaxCrossEntropyWithLogits", floats(2, 3), [2, 0])
    yield op("CTCLoss", floats(5, 2, 4), np.int64([[0, 0], [0, 1], [1, 0]]), [1, 1, 2], [5, 3])
    for options in ({}, {"merge_repeated": True, "blank_index": 0}):
        yield op("CTCGreedyDecoder", floats(9, 2, 3), [9, 6], **options)
    states = [floats(2, 3), floats(2, 3)]
    yield op(
        "GRUBlockCell", floats(2, 2), states[0], floats(5, 6), floats(5, 3), floats(6), floats(3)
    )
    weights = [floats(5, 12), floats(3), floats(3), floats(3), floats(12)]
    yield op("LSTMBlockCell", floats(2, 2), *states, *weights, use_peephole=True, cell_clip=0.5)
    for name in ("BlockLSTM", "BlockLSTMV2"):
        yield op(name, np.int64(3), floats(3, 2, 2), *states, *weights, use_peephole=True)


def windows():
    x, volume = floats(2, 5, 6, 4), floats(1, 4, 3, 5, 2)
    explicit = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 2, 1, 0, 0]}
    for padding in ({"padding": "SAME"}, {"padding": "VALID"}, explicit):
        options = {"strides": [1, 2, 2, 1], **padding}
        yield op("Conv2D", x, floats(2, 3, 4, 2), **options)
        yield op("DepthwiseConv2dNative", x, floats(2, 3, 4, 2), **options)
        yield op("MaxPool", x - 3, ksize=[1, 2, 3, 1], **options)
        shape = tf.raw_ops.Conv2D(input=x, filter=floats(2, 3, 4, 2), **options).shape
        for sizes in ([2, 5, 6, 4], [5, 6]):
            yield op(
                "Conv2DBackpropInput", fixed(sizes), floats(2, 3, 4, 2), floats(*shape), **options
            )
    same = {"strides": [1, 2, 1, 1], "padding": "SAME"}
    yield op("Conv2DBackpropInput", [1, 4, 2, 3], floats(3, 3, 3, 2), floats(1, 2, 2, 2), **same)
    yield op(
        "Conv2D", x, floats(2, 2, 4, 2), strides=[1] * 4, padding="SAME", dilations=[1, 2, 3, 1]
    )
    yield op("Conv2D", fixed(x), fixed(floats(2, 2, 2, 6)), **same)
    yield op("AvgPool", x, ksize=[1, 3, 2, 1], **same)
    yield op("MaxPool", x, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding="VALID")
    yield op("MaxPoolV2", x, fixed([1, 2, 2, 1]), fixed([1, 2, 1, 1]), padding="SAME")
    yield op("MaxPoolWithArgmax", x, ksize=[1, 2, 2, 1], **same)
    yield op("MaxPoolWithArgmax", x, ksize=[1, 2, 2, 1], include_batch_in_index=True, **same)
    yield op("Dilation2D", x, floats(2, 2, 4), rates=[1, 1, 2, 1], **same)
    yield op("ExtractImagePatches", x, ksizes=[1, 2, 3, 1], rates=[1, 2, 1, 1], **same)
    deep = {"strides": [1, 2, 1, 2, 1], "padding": "SAME"}
    yield op("Conv3D", volume, floats(2, 2, 3, 2, 3), **deep)
    yield op(
        "Conv3DBackpropInputV2", volume.shape, floats(2, 2, 3, 2, 3), floats(1, 2, 3, 3, 3), **deep
    )
    for name in ("AvgPool3D", "MaxPool3D"):
        yield op(name, volume, ksize=[1, 3, 2, 2, 1], **deep)
    yield op("DepthToSpace", x, block_size=2)
    yield op("SpaceToDepth", x[:, :4], block_size=2)
    yield op("SpaceToBatch", x, [[1, 0], [0, 0]], block_size=2)
    yield op("BatchToSpace", floats(4, 2, 2, 1), [[1, 0], [0, 1]], block_size=2)
    yield op("SpaceToBatchND", x, fixed([3]), [[1, 0]])
    yield op("BatchToSpaceND", x, fixed([1, 2]), [[1, 0], [0, 2]])


def images():
    x, pixels = floats(1, 4, 5, 3, low=0, high=1), integers(1, 4, 5, 1, low=0, dtype=np.uint8)
    yield op("AdjustContrastv2", x, 1.5)
    yield op("AdjustHue", x, -0.3)
    yield op("AdjustSaturation", x, 1.5)
    yield op("RGBToHSV", x)
    yield op("HSVToRGB", x * 3 - 1)
    warp = [[0.9, 0.6, -3.3, -1.1, 1.7, 0.2, 0.01, 0.02]]
    for mode in ("CONSTANT", "NEAREST", "REFLECT", "WRAP"):
        for interpolation in ("NEAREST", "BILINEAR"):
            options = {"fill_mode": mode, "interpolation": interpolation}
            yield op("ImageProjectiveTransformV3", floats(2, 3, 4, 1), warp, [7, 6], 5.0, **options)
    yield op("DrawBoundingBoxesV2", x, [[[0.0, 0.25, 0.8, 1.0]]], [[1.0, 0.5, 0.25, 1.0]])
    for name in ("ResizeBicubic", "ResizeBilinear", "ResizeNearestNeighbor"):
        for options in ({}, {"align_corners": True}, {"half_pixel_centers": True}):
            yield op(name, pixels, [7, 3], **options)
    yield op("ResizeArea", x, [3, 2])
    for kernel in ("box", "gaussian", "keyscubic", "lanczos3", "mitchellcubic", "triangle"):
        yield op("ScaleAndTranslate", x, [7, 3], [1.75, 0.6], [0.6, 0.0], kernel_type=kernel)
    for method in ("bilinear", "nearest"):
        regions = [[0.1, 0.2, 0.9, 1.3], [1, 1, 0, 0]]
        yield op("CropAndResize", x, regions, [0, 0], [2, 3], method=method, extrapolation_value=9)
    boxes = np.float32([[0, 0, 1, 2], [0, 0, 1, 1], [1, 2, 0, 0.1], [5, 5, 6, 6], [7, 7, 8, 8]])
    scores = [0.9, 0.8, 0.7, 0.25, 0.5]
    yield op("NonMaxSuppression", boxes, scores, 3)
    yield op("NonMaxSuppressionV2", boxes, scores, 9, 0.4)
    yield op("NonMaxSuppressionV3", boxes, scores, 9, 0.5, 0.25)
    yield op("NonMaxSuppressionV3", boxes, scores, 9, 0.5, 1.0)
    yield op("NonMaxSuppressionV4", boxes, scores, 6, 0.5, 0.0, pad_to_max_output_size=True)
    for sigma in (0.0, 0.5):
        yield op("NonMaxSuppressionV5", boxes, scores, 4, 0.5, 0.1, sigma)
    yield op("NonMaxSuppressionWithOverlaps", floats(5, 5, low=0, high=1), scores, 4, 0.6, 0.25)


def stateless_random():
    key, counter = np.uint64([2**63 + 5]), np.uint64([2**64 - 1, 7])
    for dtype in (tf.half, tf.bfloat16, tf.float32, tf.float64):
        yield op("StatelessRandomUniform", [3, 3], [1, -2], dtype=dtype)
    for dtype in (tf.float32, tf.float64):
        yield op("StatelessRandomNormal", [5], np.int64([2**40, 3]), dtype=dtype)
    for dtype in (np.int32, np.int64):
        yield op("StatelessRandomUniformInt", [7], [4, 5], dtype(-3), dtype(1000))
    yield op("StatelessRandomGetKeyCounter", [1, 2])
    yield op("StatelessRandomUniformV2", [9], key, counter, fixed(1))
    yield op("StatelessRandomNormalV2", NONE, key, counter, fixed(3))
    yield op("StatelessRandomUniformIntV2", [2, 2], key, counter, fixed(1), 0, 10)


def gradients():
    for name in """Relu Relu6 LeakyRelu Elu Selu Softplus Softsign Sigmoid Tanh Sqrt Rsqrt
        Reciprocal""".split():  # noqa: SIM905
        yield op(f"{name}Grad", floats(9) * 4, floats(9) * 4)
    for first, second in (([2, 1, 3], [4, 1]), ([1, 3], [1, 3]), (NONE, [1, 2]), ([1, 3], [3])):
        yield op("BroadcastGradientArgs", first, second)
    yield op("ConcatOffset", -1, Many([[2, 3], [2, 1], [2, 4]]))
    yield op("StridedSliceGrad", [3, 4], [0, 1], [3, 2], [2, 1], floats(2), shrink_axis_mask=2)
    x, dy, same = (
        floats(2, 4, 3, 2),
        floats(2, 2, 2, 2),
        {"strides": [1, 2, 2, 1], "padding": "SAME"},
    )
    yield op("BiasAddGrad", x)
    yield op("BiasAddGrad", x, data_format="NCHW")
    yield op("Conv2DBackpropFilter", x, [2, 3, 2, 2], dy, **same)
    yield op("DepthwiseConv2dNativeBackpropFilter", x, [2, 3, 2, 1], dy, **same)
    yield op("DepthwiseConv2dNativeBackpropInput", x.shape, floats(2, 3, 2, 1), dy, **same)
    yield op("AvgPoolGrad", x.shape, dy, ksize=[1, 3, 2, 1], **same)
    yield op("MaxPoolGrad", x, dy, dy, ksize=[1, 3, 2, 1], **same)


def cases():
    for family in (elementwise, shapes, indexing, reductions, linear_algebra, layers, windows):
        yield from family()
    yield from images()
    yield from gradients()
    yield from stateless_random()
