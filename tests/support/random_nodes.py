"""ONNX nodes of the windowed, resizing, quantised and sampling ops, with options drawn by lot.

Each recipe gives the op's type, its inputs, and its attributes. `opset` and `outputs` among those
are the model's opset and the node's number of outputs.
"""

import numpy as np

from .draws import Draws

RECIPES = {}


def recipe(function):
    RECIPES[function.__name__] = function
    return function


class Lots(Draws):
    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def sizes(self, low, high, count):
        return self.integers(low, high + 1, count).tolist()

    def floats(self, *shape):
        return self.rng.standard_normal(shape, np.float32)

    def bytes(self, dtype, *shape):
        return self.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, *shape, dtype=dtype)

    def scales(self, *shape):
        return self.uniform(0.01, 0.05, *shape, dtype=np.float32)

    def window(self, rank, *modes):
        """Spatial sizes, and the attributes of windows that fit them."""
        kernel, mode = self.sizes(1, 3, rank), self.pick("NOTSET", "NOTSET", *modes)
        dilations = self.sizes(1, 1 if "SAME" in mode else 2, rank)
        attributes = {"kernel_shape": kernel, "dilations": dilations}
        if mode == "NOTSET":
            attributes["pads"] = [self.pick(*range(size)) for size in kernel * 2]
        else:
            attributes["auto_pad"] = mode
        # onnxruntime's pools skip elements where the padding of a "SAME" mode would be negative.
        longest = kernel if "SAME" in mode else [3] * rank
        attributes["strides"] = [self.pick(*range(1, most + 1)) for most in longest]
        return self.sizes(5, 8, rank), attributes


AUTOMATIC = ("SAME_UPPER", "SAME_LOWER", "VALID")


@recipe
def convolution(lot):
    sizes, window = lot.window(lot.pick(1, 2, 3), *AUTOMATIC)
    group, depth, filters = lot.sizes(1, 3, 3)
    weights = lot.floats(group * filters, depth, *window["kernel_shape"])
    inputs = [
        lot.floats(2, group * depth, *sizes),
        weights,
        lot.pick(None, lot.floats(len(weights))),
    ]
    return "Conv", inputs, window | {"group": group}


@recipe
def transposed_convolution(lot):
    sizes, window = lot.window(lot.pick(1, 2, 3), *AUTOMATIC)
    group, depth, filters = lot.sizes(1, 3, 3)
    weights = lot.floats(group * depth, filters, *window["kernel_shape"])
    if "pads" in window and lot.pick(True, False):
        window["output_padding"] = [lot.pick(*range(step)) for step in window["strides"]]
    elif window.get("auto_pad") != "VALID" and lot.pick(True, False):
        window.pop("pads", None)
        steps = zip(sizes, window["strides"], strict=True)
        window["output_shape"] = [(size - 1) * step + lot.pick(0, 1) for size, step in steps]
    inputs = [lot.floats(2, group * depth, *sizes), weights, lot.floats(group * filters)]
    return "ConvTranspose", inputs, window | {"group": group}


@recipe
def pooling(lot):
    sizes, window = lot.window(lot.pick(1, 2, 3), *AUTOMATIC)
    name, more = lot.pick(
        ("MaxPool", {}),
        ("MaxPool", {"outputs": 2, "storage_order": lot.pick(0, 1)}),
        ("AveragePool", {"count_include_pad": 0}),
        ("AveragePool", {"count_include_pad": 1}),
        ("LpPool", {"p": lot.pick(1, 2, 3)}),
    )
    return name, [lot.floats(2, 3, *sizes)], window | more | {"ceil_mode": lot.pick(0, 1)}


@recipe
def global_pooling(lot):
    name = lot.pick("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")
    return name, [lot.floats(2, 3, *lot.sizes(1, 4, lot.pick(1, 2, 3)))], {}


@recipe
def unpooling(lot):
    kernel = lot.sizes(2, 3, 2)
    indices = lot.rng.permutation(2 * 3 * kernel[0] * 2 * kernel[1])[:12].reshape(1, 2, 3, 2)
    inputs = [lot.floats(1, 2, 3, 2), indices]
    return "MaxUnpool", inputs, {"kernel_shape": kernel, "strides": kernel}


@recipe
def columns_to_images(lot):
    sizes, window = lot.window(2)  # in other ranks, onnxruntime lets padding spill into the image
    kernel = np.array(window.pop("kernel_shape"))
    room = sizes + np.reshape(window["pads"], (2, -1)).sum(0) - (kernel - 1) * window["dilations"]
    count = np.prod((room - 1) // window["strides"] + 1)
    return "Col2Im", [lot.floats(2, 2 * kernel.prod(), count), np.array(sizes), kernel], window


@recipe
def resizing(lot):
    x, mode = lot.floats(2, 2, *lot.sizes(2, 9, 2)), lot.pick("nearest", "linear", "cubic")
    coordinates = ("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")
    attributes = {
        "mode": mode,
        "coordinate_transformation_mode": lot.pick(*coordinates, "half_pixel_symmetric"),
        "nearest_mode": lot.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
        "cubic_coeff_a": lot.pick(-0.5, -0.75),
        "exclude_outside": lot.pick(0, int(mode == "cubic")),
        "antialias": lot.pick(0, int(mode != "nearest")),
    }
    if lot.pick(True, False):
        scales = [lot.pick(0.5, 0.7, 1.5, 2, 2.6, 3) for _ in range(2)]
        return "Resize", [x, None, np.float32([1, 1, *scales])], attributes
    policy = lot.pick("stretch", "stretch", "not_larger", "not_smaller")
    attributes |= {"axes": [2, 3], "keep_aspect_ratio_policy": policy}
    return "Resize", [x, None, None, np.array(lot.sizes(3, 12, 2))], attributes


@recipe
def early_resizing(lot):
    name, opset = lot.pick(("Upsample", 7), ("Upsample", 9), ("Resize", 10))
    scales = [1.0, 1.0, lot.pick(1.5, 2.0), lot.pick(3.0, 0.6 if name == "Resize" else 2.5)]
    attributes = {"mode": lot.pick("nearest", "linear"), "opset": opset}
    if opset == 7:
        return name, [lot.floats(2, 2, 5, 7)], attributes | {"scales": scales}
    return name, [lot.floats(2, 2, 5, 7), np.float32(scales)], attributes


@recipe
def ranking(lot):
    x = lot.integers(0, 4, 3, 4, 5, dtype=lot.pick(np.float32, np.int64))
    if lot.pick(True, False):
        attributes = {"axis": lot.pick(0, -2, 2), "largest": lot.pick(0, 1), "outputs": 2}
        return "TopK", [x, np.array([lot.pick(0, 1, 3)])], attributes
    along = lot.pick({}, {"axis": 0}, {"axis": -1})
    return "Unique", [x[:, :1] // 2], along | {"sorted": lot.pick(0, 1), "outputs": 4}


@recipe
def quantizing(lot):
    dtype = lot.pick(np.uint8, np.int8, np.int16)
    shape, attributes = lot.pick(
        ((), {}), ((3,), {}), ((5,), {"axis": -1}), ((2, 3, 3), {"axis": 2, "block_size": 2})
    )
    factors = [lot.scales(*shape), lot.bytes(dtype, *shape)]
    return lot.pick(
        ("QuantizeLinear", [lot.floats(2, 3, 5), *factors], attributes),
        ("DequantizeLinear", [lot.bytes(dtype, 2, 3, 5), *factors], attributes),
        ("DynamicQuantizeLinear", [lot.floats(2, 9) + lot.pick(-5, 0, 5)], {"outputs": 3}),
        ("DynamicQuantizeLinear", [lot.floats(2, 9) * lot.pick(0, 1)], {"outputs": 3}),
    )


@recipe
def integer_products(lot):
    depth, columns = lot.pick(7, 258, 2000), lot.pick((), (4,))
    a, b = lot.bytes(np.uint8, 2, 3, depth), lot.bytes(np.uint8, depth, 4)
    zeros = lot.bytes(np.uint8) // 8, lot.bytes(np.uint8, *columns) // 8
    if lot.pick(True, False):
        return "MatMulInteger", [a, b, *zeros], {}
    result = [np.float32(depth / 10), lot.bytes(np.uint8) // 4]
    return (
        "QLinearMatMul",
        [a, lot.scales(), zeros[0], b, lot.scales(*columns), zeros[1], *result],
        {},
    )


@recipe
def integer_convolution(lot):
    sizes, window = lot.window(2, *AUTOMATIC)
    x, w = lot.bytes(np.uint8, 2, 4, *sizes), lot.bytes(np.uint8, 6, 2, *window["kernel_shape"])
    zeros, window = (lot.bytes(np.uint8), lot.bytes(np.uint8)), window | {"group": 2}
    if lot.pick(True, False):
        return "ConvInteger", [x, w, *zeros], window
    operands = [x, lot.scales(), zeros[0], w, lot.scales(*lot.pick((), (6,))), zeros[1]]
    result = [np.float32(0.9), np.uint8(128), lot.integers(-9000, 9000, 6)]
    return "QLinearConv", operands + result, window


@recipe
def spectra(lot):
    inverse, onesided, opset = lot.pick(0, 1), lot.pick(0, 1), lot.pick(17, 20)
    x = lot.floats(2, *lot.sizes(3, 8, 2), 1 + inverse if onesided else lot.pick(1, 2))
    length, axis = lot.pick(None, np.array(lot.pick(4, 5, 11))), lot.pick(1, 2, -2)
    if inverse and onesided:  # onnxruntime misreads a half spectrum that does not fit the length
        length = None
    attributes = {"inverse": inverse, "onesided": onesided, "opset": opset}
    if opset == 17:
        return "DFT", [x, length], attributes | {"axis": axis}
    return "DFT", [x, length, np.array(axis)], attributes


@recipe
def short_spectra(lot):
    length = lot.pick(5, 8)
    frame = lot.pick([lot.floats(length)], [None, np.array(length)])
    inputs = [lot.floats(2, 23, 1), np.array(lot.pick(1, 3, 9)), *frame]
    return "STFT", inputs, {"onesided": lot.pick(0, 1)}


@recipe
def mel_bands(lot):
    counts = [np.array(count) for count in (lot.pick(5, 40), lot.pick(16, 400), 16000)]
    return "MelWeightMatrix", [*counts, np.float32(lot.pick(0, 80)), np.float32(7600)], {}


@recipe
def grid_sampling(lot):
    rank = lot.pick(2, 3)
    attributes = {
        "mode": lot.pick("nearest", "linear", "cubic" if rank == 2 else "linear"),
        "padding_mode": lot.pick("zeros", "border", "reflection"),
        "align_corners": lot.pick(0, 1),
    }
    grid = lot.floats(2, *lot.sizes(1, 3, rank), rank) * 2
    return "GridSample", [lot.floats(2, 3, *lot.sizes(2, 5, rank)), grid], attributes


@recipe
def region_pooling(lot):
    corners = lot.uniform(-3, 14, 4, 2, 2, dtype=np.float32)
    attributes = {"opset": lot.pick(10, 16), "mode": lot.pick("avg", "max"), "spatial_scale": 0.5}
    attributes |= {"output_height": 2, "output_width": 3, "sampling_ratio": lot.pick(0, 2)}
    inputs = [lot.floats(2, 3, 6, 7), np.sort(corners, 1).reshape(4, 4), np.array([1, 0, 0, 1])]
    return "RoiAlign", inputs, attributes


@recipe
def deformed_convolution(lot):
    sizes, window = lot.window(2)
    kernel, groups = np.array(window["kernel_shape"]), lot.sizes(1, 2, 2)
    room = sizes + np.reshape(window["pads"], (2, -1)).sum(0) - (kernel - 1) * window["dilations"]
    taps, counts = groups[1] * kernel.prod(), (room - 1) // window["strides"] + 1
    inputs = [lot.floats(2, 4, *sizes), lot.floats(2, 4 // groups[0], *kernel)]
    inputs += [lot.floats(2, 2 * taps, *counts), lot.floats(2), lot.floats(2, taps, *counts)]
    return "DeformConv", inputs, window | {"group": groups[0], "offset_group": groups[1]}


@recipe
def suppression(lot):
    boxes, scores = lot.positive(2, 9, 4, dtype=np.float32), lot.distinct(2, 3, 9, dtype=np.float32)
    limits = [np.array([lot.pick(0, 2, 2**63 - 1)]), np.float32([0.2]), scores[0, 0, :1]]
    inputs = [boxes, scores, *limits[: lot.pick(1, 2, 3, 3)]]
    return "NonMaxSuppression", inputs, {"center_point_box": lot.pick(0, 1)}
