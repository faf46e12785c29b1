"""Recipes of nn, cnn, rnn, loss and image."""

import numpy as np

from ndops import base, cnn, image, loss, math, nn, op_class, op_names, rnn

from .recipes import add, for_functions, recipe


@for_functions(
    nn,
    "relu relu6 elu selu gelu precise_gelu mish swish sigmoid softplus softsign log_sigmoid "
    "hard_sigmoid hard_tanh leaky_relu rational_tanh rectified_tanh crelu",
)
def _(function, s, x):
    return function(s.untied(x) * s.pick(1, 3, 200))


@for_functions(nn, "relu relu6 elu leaky_relu thresholded_relu", label="option of")
def _(function, s, x):
    name = {"relu": "cutoff", "relu6": "cutoff", "thresholded_relu": "threshold"}
    return function(s.untied(x) * 4, **{name.get(function.__name__, "alpha"): 0.3})


@for_functions(nn, "softmax log_softmax softmax log_softmax")
def _(function, s, x):
    return function(x * s.pick(1, 1, 100), axis=s.axis(x))


@recipe()
def masked_softmax(s, x):
    lowest = s.pick(np.finfo(s.dtype).min, -1e9)
    return nn.softmax(base.select(s.mask(*s.shape(x)), x, lowest), axis=s.axis(x))


@recipe(ranks=(2, 2, 3, 4), weight=2)
def linear(s, x):
    size, is_transposed = s.shape(x)[-1], s.flip(0.3)
    units = s.width(3)
    weights = s.weights(*((units, size) if is_transposed else (size, units)))
    return nn.linear(x, weights, s.weights(units), transpose_weights=is_transposed)


@recipe(ranks=(2, 3, 4))
def bias_add(s, x):
    is_first = s.flip()
    return nn.bias_add(x, s.weights(s.shape(x)[1 if is_first else -1]), channels_first=is_first)


def _spread(s, x, axis):
    """With enough unlike elements along the axis that their variance is far from 0."""
    return base.concat([x, s.like(x, low=1, high=2), s.like(x, low=-2, high=-1)], axis)


@recipe(weight=3)
def layer_norm(s, x):
    x = _spread(s, x, -1)
    size = s.shape(x)[-1]
    return nn.layer_norm(x, s.weights(size), s.optional(size), epsilon=s.pick(0.0, 0.1))


@recipe(ranks=(2, 3, 4), weight=3)
def batch_norm(s, x):
    axis = s.pick(1, -1, s.rank(x) - 1)
    size = s.shape(x)[axis]
    mean, variance = s.tensor(size), s.tensor(size, low=0.5, high=2)
    if s.flip(0.3):
        x = _spread(s, x, 0)
        mean, variance = math.moments(x, [at for at in range(s.rank(x)) if at != axis % s.rank(x)])
    gamma, beta = s.optional(size), s.optional(size)
    return nn.batch_norm(x, mean, variance, gamma, beta, axis=axis, epsilon=s.pick(1e-5, 0.1))


@recipe(ranks=(4,))
def fused_batch_norm(s, x):
    x, layout = _spread(s, x, 0), s.pick("NHWC", "NCHW")
    size, is_training = s.shape(x)[layout.index("C")], s.flip()
    running = () if is_training else (s.tensor(size), s.tensor(size, low=0.5, high=2))
    scale, offset = s.weights(size), s.weights(size)
    return nn.fused_batch_norm(x, scale, offset, *running, data_format=layout, training=is_training)


@recipe(weight=2)
def embedding_lookup(s, x):
    return nn.embedding_lookup(x, s.indices(s.shape(x)[0], *s.sizes(s.between(0, 2))))


@recipe(weight=3)
def dropout(s, x):
    """Java draws other numbers, so the outputs say what must hold of any draw."""
    keep, ones = s.pick(0.3, 0.8), base.ones_like(s.fed(s.uniform((100, 100))))
    shares = nn.dropout(ones, keep)
    columns = nn.dropout(ones, keep, noise_shape=(1, 100))
    dropped = nn.dropout(x, keep)
    return (
        nn.dropout(x, 1.0) + dropped * (dropped - x / keep),
        math.round(math.reduce_mean(shares) * 5),
        math.reduce_max(shares),
        math.reduce_max(math.abs(columns - columns[0])),
    )


@for_functions(nn, "pad pad mirror_pad")
def _(function, s, x):
    paddings = [[s.between(0, min(size - 1, 2)) for _ in "ab"] for size in s.shape(x)]
    mode = s.pick("reflect", "symmetric")
    if function is nn.pad and s.flip(0.7):
        return nn.pad(x, paddings, s.pick(0, 1.5))
    return function(x, paddings, mode=mode)


def _key_mask(s, batch, keys):
    mask = s.uniform((batch, keys)) > 0
    mask[:, 0] = True
    return s.pick(None, s.given(mask), s.given(mask.astype(s.dtype)))


@recipe(ranks=(3, 4), weight=2)
def attention(s, x):
    *batch, features, _ = s.shape(x)
    steps = s.width(3, chance=0.4)
    keys, values = s.tensor(*batch, features, steps), s.tensor(*batch, s.width(2), steps)
    mask = _key_mask(s, batch[0], steps)
    return nn.dot_product_attention(x, keys, values, mask, scaled=s.flip(), with_weights=s.flip())


@recipe(ranks=(3,), weight=2)
def multi_head_attention(s, x):
    batch, features, steps = s.shape(x)
    heads, size = s.width(2), s.width(3)
    projections = [s.weights(heads, size, features) for _ in "qkv"]
    mask = _key_mask(s, batch, steps)
    joining = s.weights(heads * size, s.width(4))
    return nn.multi_head_dot_product_attention(
        x, x, x, *projections, joining, mask, scaled=s.flip(), with_weights=s.flip()
    )


@recipe(ranks=(3,), weight=2)
def attention_v2(s, x):
    batch, steps, features = s.shape(x)
    masks = _key_mask(s, batch, steps), _key_mask(s, batch, steps)
    values, keys = s.tensor(batch, steps, features), s.optional(batch, steps, features)
    return nn.dot_product_attention_v2(x, values, keys, *masks, scale=0.5, causal=s.flip())[:2]


def with_room(s, x, layouts):
    """x with at least 5 steps along each spatial axis: it, its layout, and its channels."""
    layout = s.pick(*layouts)
    sizes = zip(layout, s.shape(x), strict=True)
    x = base.tile(x, [1 if letter in "NC" else -(-5 // size) for letter, size in sizes])
    return s.untied(x), layout, s.shape(x)[layout.index("C")]


def _window(s, rank, modes=("valid", "same")):
    def widths(*options):
        return s.pick(*options) if rank == 1 else tuple(s.pick(*options) for _ in range(rank))

    mode = s.pick(*modes)
    window = {"stride": widths(1, 1, 2), "dilation": widths(1, 1, 1, 2), "padding_mode": mode}
    return window | ({"padding": widths(0, 1)} if mode == "valid" else {})


def _filter(s, layout, inputs, outputs):
    sizes = {"I": inputs, "O": outputs}
    return s.weights(*(sizes.get(letter) or s.between(1, 3) for letter in layout))


def _choices(function, name):
    descriptors = (op_class(op).descriptor for op in op_names())
    own = next(one for one in descriptors if one.function_name == function.__name__)
    return next(parameter.choices for parameter in own.parameters if parameter.name == name)


def _convolution(function, s, x):
    rank = s.rank(x) - 2
    x, layout, channels = with_room(s, x, _choices(function, "data_format"))
    formats = _choices(function, "weights_format")
    weights_format = s.pick(formats[0], *formats)
    filters = s.width(2)
    weights = _filter(s, weights_format, channels, filters)
    bias = s.optional(filters * channels if function is cnn.depthwise_conv2d else filters)
    window = _window(s, rank, _choices(function, "padding_mode"))
    if function in (cnn.deconv2d, cnn.deconv3d):
        window["dilation"] = 1
    return function(x, weights, bias, data_format=layout, weights_format=weights_format, **window)


for_functions(cnn, "conv1d conv1d", ranks=(3,))(_convolution)
for_functions(cnn, "conv2d conv2d conv2d deconv2d depthwise_conv2d", ranks=(4,))(_convolution)
for_functions(cnn, "conv3d deconv3d", ranks=(5,))(_convolution)


@recipe(ranks=(4,))
def separable_conv2d(s, x):
    x, layout, channels = with_room(s, x, ("NCHW", "NHWC"))
    depth, filters = s.width(2), s.width(3)
    weights = _filter(s, "HWIO", channels, depth), s.weights(1, 1, depth * channels, filters)
    return cnn.separable_conv2d(
        x, *weights, s.optional(filters), data_format=layout, **_window(s, 2)
    )


@recipe(ranks=(4,))
def pointwise_conv2d(s, x):
    layout = s.pick("NCHW", "NHWC")
    weights = s.weights(1, 1, s.shape(x)[layout.index("C")], filters := s.width(3))
    return cnn.pointwise_conv2d(x, weights, s.optional(filters), data_format=layout)


def _pooling(function, s, x):
    rank = s.rank(x) - 2
    x, layout, _ = with_room(s, x, _choices(function, "data_format"))
    options = _window(s, rank) | {"dilation": 1}
    if function in (cnn.avgpool2d, cnn.avgpool3d):
        options["divisor"] = s.pick("elements", "window")
    return function(
        x, [s.width(s.between(2, 3)) for _ in range(rank)], data_format=layout, **options
    )


for_functions(cnn, "maxpool2d maxpool2d avgpool2d avgpool2d pnormpool2d", ranks=(4,))(_pooling)
for_functions(cnn, "maxpool3d avgpool3d", ranks=(5,))(_pooling)


@for_functions(cnn, "space_to_depth depth_to_space", ranks=(4,))
def _(function, s, x):
    return function(base.tile(x, (1, 4, 2, 4)), 2, data_format=s.pick("NCHW", "NHWC"))


@for_functions(
    image,
    "resize resize_images resize_bilinear resize_nearest_neighbor resize_bicubic",
    ranks=(4,),
)
def _(function, s, x):
    if function is image.resize:
        options = {"method": s.pick("bilinear", "nearest", "bicubic", "area")}
    elif function is image.resize_images:
        options = {"method": s.pick("bilinear", "nearest", "bicubic"), "align_corners": s.flip()}
    else:
        options = {s.pick("align_corners", "half_pixel_centers"): s.flip()}
    return function(x, [s.width(s.between(2, 7), chance=0.4) for _ in "hw"], **options)


@for_functions(image, "rgb_to_grayscale rgb_to_yuv rgb_to_hsv", ranks=(2, 3))
def _(function, s, x):
    return function(nn.sigmoid(x[..., None] + s.weights(3)))


@recipe(ranks=(3,), weight=4)
def lstm_layer(s, x):
    layout = s.pick("TNS", "NTS", "NST")
    sizes = dict(zip(layout, s.shape(x), strict=True))
    direction = s.pick(
        "forward", "forward", "backward", "bidirectional_concat", "bidirectional_sum"
    )
    both = (2,) if direction.startswith("bi") else ()
    lengths = s.given(s.integers(sizes["T"] + 1, sizes["N"], low=1)) if s.flip(0.3) else None
    units = s.width(2)
    return rnn.lstm_layer(
        x,
        s.weights(*both, sizes["S"], 4 * units),
        s.weights(*both, units, 4 * units),
        s.optional(*both, 4 * units),
        lengths,
        s.optional(*both, sizes["N"], units),
        s.optional(*both, sizes["N"], units),
        s.weights(*both, 3 * units) if s.flip(0.2) else None,
        data_format=layout,
        direction=direction,
        gate_activation=s.pick("sigmoid", "sigmoid", "hard_sigmoid"),
        cell_clip=s.pick(0.0, 0.0, 0.5),
        return_sequence=s.flip(0.8),
    )


@recipe(ranks=(2,))
def lstm_layer_cell(s, x):
    batch, size = s.shape(x)
    units = s.width(2)
    states = s.tensor(batch, units), s.tensor(batch, units)
    weights = s.weights(size, 4 * units), s.weights(units, 4 * units)
    return rnn.lstm_layer_cell(x, *weights, *states, s.optional(4 * units))


@recipe(ranks=(3,), weight=2)
def gru(s, x):
    _, batch, size = s.shape(x)
    units = s.width(2)
    weights = s.weights(size, 3 * units), s.weights(units, 3 * units), s.weights(3 * units)
    return rnn.gru(x, s.tensor(batch, units), *weights)


@recipe(ranks=(2,))
def gru_cell(s, x):
    (batch, size), units = s.shape(x), s.width(2)
    weights = s.weights(size + units, 2 * units), s.weights(size + units, units)
    return rnn.gru_cell(x, s.tensor(batch, units), *weights, s.weights(2 * units), s.weights(units))


@recipe(ranks=(3,))
def sru(s, x):
    batch, size, _ = s.shape(x)
    return rnn.sru(x, s.weights(3 * size, size), s.weights(2 * size), s.tensor(batch, size))


@for_functions(rnn, "static_rnn dynamic_rnn", ranks=(3,))
def _(function, s, x):
    units = s.width(2)
    weights = s.weights(s.shape(x)[-1], units), s.weights(units, units)
    return function(x, *weights, s.weights(2 * units))


def _weighting(s, shape):
    weights = s.pick(None, None, s.given(s.uniform(shape, 0.5, 2)), s.given(s.uniform((), 0.5, 2)))
    reduction = s.pick("none", "sum", "mean_by_weight", "mean_by_nonzero_weight_count")
    return {"weights": weights, "reduction": reduction}


@for_functions(
    loss,
    "mean_squared_error mean_squared_error absolute_difference huber_loss hinge_loss log_loss "
    "log_poisson sigmoid_cross_entropy",
)
def _(function, s, x):
    shape = s.shape(x)
    options = _weighting(s, shape) | {
        loss.huber_loss: {"delta": 0.4},
        loss.log_loss: {"epsilon": 0.01},
        loss.sigmoid_cross_entropy: {"label_smoothing": s.pick(0.0, 0.2)},
    }.get(function, {})
    x = nn.sigmoid(x) if function is loss.log_loss else x
    return function(x, s.given(s.uniform(shape, 0, 1)), **options)


def _classes(s, x):
    *batch, classes = s.shape(x)
    return s.given(np.eye(classes, dtype=s.dtype)[s.integers(classes, *batch)])


@recipe(ranks=(2, 2, 3), weight=2)
def softmax_cross_entropy(s, x):
    options = _weighting(s, s.shape(x)[:-1]) | {"label_smoothing": s.pick(0.0, 0.2)}
    return loss.softmax_cross_entropy(x, _classes(s, x), **options)


add(
    prelu=lambda s, x: nn.prelu(s.untied(x)[None], s.weights(*s.shape(x))),
    standardize=lambda s, x: nn.standardize(_spread(s, x, axis := s.axis(x)), axis=axis),
    top_k=lambda s, x: nn.top_k(s.untied(x), s.between(1, s.shape(x)[-1])),
    weighted_cross_entropy=lambda s, x: loss.weighted_cross_entropy_with_logits(
        s.given(s.uniform(s.shape(x), 0, 1)), x, s.given(s.uniform((), 0.5, 2))
    ),
    l2_loss=lambda s, x: loss.l2_loss(x),
)
add(
    ranks=(2, 2, 3),
    cross_entropy_with_logits=lambda s, x: loss.softmax_cross_entropy_with_logits(
        x, _classes(s, x)
    ),
    sparse_cross_entropy=lambda s, x: loss.sparse_softmax_cross_entropy(
        s.indices(s.shape(x)[-1], *s.shape(x)[:-1]), x
    ),
    cosine_loss=lambda s, x: loss.cosine_distance(x, s.given(s.uniform(s.shape(x)))),
)
add(
    ranks=(2,),
    relu_layer=lambda s, x: nn.relu_layer(
        x, s.weights(s.shape(x)[1], units := s.width(3)), s.weights(units)
    ),
)
add(
    ranks=(4,),
    upsampling2d=lambda s, x: cnn.upsampling2d(
        x, s.pick(2, (1, 3)), data_format=s.pick("NCHW", "NHWC")
    ),
    local_response=lambda s, x: cnn.local_response_normalization(x, depth=s.between(1, 2)),
    im2col=lambda s, x: cnn.im2col(x, 2, padding=1, stride=s.between(1, 2)),
    adjust_contrast=lambda s, x: image.adjust_contrast(x, 1.5),
)
add(ranks=(5,), upsampling3d=lambda s, x: cnn.upsampling3d(x, (1, 2, 2)))
