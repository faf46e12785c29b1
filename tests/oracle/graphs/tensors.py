"""Recipes of base, math, bitwise, linalg and random.

A recipe takes a Sampler and a float Variable, and gives one Variable or several.
"""

import operator

import numpy as np

from ndops import base, bitwise, linalg, math, nn, ops, random

from .recipes import add, for_functions, recipe


@for_functions(math, "abs asinh atan cos cosh cube erf erfc exp expm1 neg sin sinh square tanh")
def _(function, s, x):
    return function(x)


@for_functions(math, "ceil floor rint round sign step isfinite isnan isinf replace_nans")
def _(function, s, x):
    result = function(s.untied(x) * 3)
    return result + x if result.dtype == x.dtype else result


@for_functions(math, "log log1p sqrt rsqrt reciprocal lgamma digamma")
def _(function, s, x):
    return function(s.positive(x))


@for_functions(math, "acos asin atanh tan")
def _(function, s, x):
    return function(math.tanh(x) * 0.9)


@for_functions(
    math,
    "add subtract multiply maximum minimum squared_difference atan2 "
    "greater greater_equal less less_equal equals not_equals",
)
def _(function, s, x):
    return function(*s.shuffled([x, s.pick(0.25, s.beside(x), s.beside(x), s.beside(x))]))


@for_functions(math, "divide divide_no_nan floordiv floormod fmod")
def _(function, s, x):
    low, high = s.pick((0.3, 1), (-1, -0.3))
    return function(x, s.beside(x, low=low, high=high))


@for_functions(operator, "add sub mul floordiv mod truediv lt eq and_ or_ xor", label="integer")
def _(function, s, x):
    other = s.integers(5, *s.broadcasting(x), low=1) * s.pick(1, -1)
    return function(s.whole(x), s.pick(3, -2, s.given(np.asarray(other))))


@for_functions(math, "equals less greater_equal", label="narrow")
def _(function, s, x):
    narrow = s.integers(100, *s.shape(x)).astype(s.pick(np.int8, np.uint8, np.int16))
    return function(s.given(narrow), s.whole(x) * 20)


@for_functions(math, "logical_and logical_or logical_xor")
def _(function, s, x):
    return function(s.untied(x) > 0, s.mask(*s.broadcasting(x)))


@for_functions(
    math,
    "reduce_sum reduce_mean reduce_prod reduce_sqnorm reduce_logsumexp moments",
)
def _(function, s, x):
    return function(x, **s.reduction(x))


@for_functions(
    math,
    "reduce_max reduce_min reduce_norm1 reduce_norm2 reduce_norm_max reduce_abs_mean "
    "reduce_abs_min count_nonzero count_zero",
)
def _(function, s, x):
    return function(s.untied(x), **s.reduction(x))


@for_functions(math, "reduce_sum reduce_max reduce_mean", label="integer")
def _(function, s, x):
    return function(s.whole(x), **s.reduction(x))


@for_functions(math, "reduce_variance reduce_stdev")
def _(function, s, x):
    x = base.concat([x, s.like(x)], axis := s.axis(x))
    return function(x, s.pick(axis, None), keepdims=s.flip(), bias_corrected=s.flip())


@for_functions(math, "argmax argmin argmax_abs argmin_abs")
def _(function, s, x):
    return function(s.untied(x), s.pick(None, s.axis(x), s.axis(x)), keepdims=s.flip())


@for_functions(math, "any all")
def _(function, s, x):
    return function(s.untied(x) > 0, **s.reduction(x))


@for_functions(math, "dot cosine_similarity cosine_distance euclidean_distance manhattan_distance")
def _(function, s, x):
    return function(s.untied(x), s.like(x), **s.reduction(x))


@for_functions(math, "entropy shannon_entropy")
def _(function, s, x):
    return function(nn.softmax(x), **s.reduction(x))


@for_functions(math, "merge_add merge_avg merge_max")
def _(function, s, x):
    return function([x, s.like(x), s.like(x)])


@for_functions(math, "clip_by_norm clip_by_avg_norm")
def _(function, s, x):
    return function(s.untied(x), s.pick(0.2, 1.0), axis=s.pick(None, s.axis(x)))


@for_functions(base, "cumsum cumprod")
def _(function, s, x):
    return function(x, s.axis(x), exclusive=s.flip(), reverse=s.flip())


@for_functions(base, "transpose permute")
def _(function, s, x):
    order = [s.signed(axis, x) for axis in s.shuffled(range(s.rank(x)))]
    return function(x, s.pick(None, order, order, order))


@for_functions(base, "scatter_add scatter_sub scatter_upd scatter_max scatter_mul")
def _(function, s, x):
    rows, *rest = s.shape(x)
    indices = s.shuffled(range(rows))[: s.between(1, rows)]
    return function(x, s.given(np.int32(indices)), s.tensor(len(indices), *rest))


@for_functions(base, "scatter_nd_add scatter_nd_update")
def _(function, s, x):
    rows, *rest = s.shape(x)
    return function(x, s.indices(rows, 1, 1), s.tensor(1, *rest))


@for_functions(base, "segment_sum segment_mean segment_max")
def _(function, s, x):
    return function(s.untied(x), s.given(np.arange(s.shape(x)[0]) // 2))


@for_functions(base, "unsorted_segment_sum unsorted_segment_mean")
def _(function, s, x):
    return function(x, s.indices(3, s.shape(x)[0]), 3)


@for_functions(base, "identity stop_gradient zeros_like ones_like shape_of size rank")
def _(function, s, x):
    return function(x), x * 2


@for_functions(bitwise, "left_shift right_shift")
def _(function, s, x):
    return function(s.whole(x), 2)


def _slice(s, size):
    start, stop = s.between(0, size - 1), s.between(1, size)
    return s.pick(
        slice(None),
        s.between(-size, size - 1),
        slice(start, None),
        slice(None, stop),
        slice(start - size, size + 3),
        slice(start, size + 3),
        slice(-size - 2, None),
        slice(None, None, 2),
        slice(None, None, -1),
        slice(start, None, -2),
    )


@recipe(weight=5)
def subscript(s, x):
    key = [_slice(s, size) for size in s.shape(x)]
    start = s.between(0, len(key))
    if s.flip():
        key[start : s.between(start, len(key))] = [...]
    else:
        del key[max(start, 1) :]
    if s.flip(0.3):
        key.insert(s.between(0, len(key)), None)
    return x[tuple(key)]


@recipe(weight=2)
def slice_between_tensors(s, x):
    sizes = s.shape(x)[: s.between(1, s.rank(x))]
    begin = [s.between(-size - 1, size - 1) for size in sizes]
    end = [s.pick(size, size + 2, 2**63 - 1) for size in sizes]
    strides = s.pick(None, [s.between(1, 2) for _ in sizes])
    bounds = (s.pick(bound, s.fed(np.int64(bound), fixed=True)) for bound in (begin, end))
    return base.strided_slice(x, *bounds, strides)


@recipe(weight=3)
def gather(s, x):
    axis = s.axis(x)
    return base.gather(x, s.indices(s.shape(x)[axis], *s.sizes(s.between(0, 2))), axis)


@recipe(weight=2)
def select(s, x):
    other = s.pick(0.0, -9.0, s.beside(x), s.like(x))
    return base.select(s.mask(*s.broadcasting(x)), *s.shuffled([x, other]))


@recipe(weight=2)
def reshape(s, x):
    sizes = s.shuffled(s.shape(x))
    target = s.pick([-1], [-1, *sizes[1:]], sizes, [1, -1], s.given(np.int64(sizes)))
    return base.reshape(x, target)


@recipe(weight=5)
def matmul(s, x):
    *batch, inner = s.shape(x)
    columns, form = (
        s.width(s.between(1, 4)),
        s.pick("matrix", "matrix", "batch", "vector", "flipped"),
    )
    if form == "vector" or not batch:
        return x @ s.tensor(inner, *s.pick((), (columns,)))
    if form == "flipped":
        return s.tensor(columns, batch[-1]) @ x
    batch, transposes = batch[:-1], (s.flip(0.3), s.flip(0.3))
    batch = [s.pick(size, size, 1) for size in batch] if form == "batch" else []
    inner = s.shape(x)[-2] if transposes[0] else inner
    y = s.tensor(*batch, *((columns, inner) if transposes[1] else (inner, columns)))
    return linalg.matmul(x, y, transpose_x=transposes[0], transpose_y=transposes[1])


@recipe()
def tensordot(s, x):
    axes = s.axes(x)
    y = s.tensor(s.width(2), *(s.shape(x)[axis] for axis in axes))
    return linalg.tensordot(x, y, axes, range(1, len(axes) + 1))


@recipe()
def split(s, x):
    axis = s.axis(x)
    return base.split(base.concat([x, s.like(x)], axis), 2, axis)


@recipe()
def split_v(s, x):
    axis = s.axis(x)
    sizes = [1, s.pick(-1, 2 * s.shape(x)[axis] - 1)]
    return base.split_v(base.concat([x, s.like(x)], axis), sizes, axis)[::-1]


@recipe()
def unstack(s, x):
    return base.unstack(base.reshape(x, s.shape(x)), axis=s.axis(x))[-2:]


@recipe()
def slice_(s, x):
    begin = [s.between(0, size - 1) for size in s.shape(x)]
    return base.slice(x, begin, [s.pick(-1, 1) for _ in begin])


@recipe()
def roll(s, x):
    return base.roll(x, s.between(-2, 2), s.pick(None, s.axis(x)))


@recipe()
def dynamic_shapes(s, x):
    shape = base.shape_of(x)
    flat = base.reshape(x, base.concat([shape[:1], np.int64([-1])]))
    return base.reshape(flat * 2, shape) + base.fill(shape, 0.5), base.range(shape[0])


@recipe(ranks=(2, 3), weight=6)
def other_dtypes(s, x):
    """Booleans and integers, through the ops that only move them."""
    moved = s.pick(s.untied(x) > 0, s.untied(x) > 0, s.whole(x))
    moves = [
        lambda: base.unstack(base.reshape(moved, s.shape(x)))[0],
        lambda: base.split(base.concat([moved, moved]), 2)[1],
        lambda: base.stack([moved, moved], axis=-1),
        lambda: base.tile(moved, [2] * s.rank(x)),
        lambda: base.repeat(moved, 2),
        lambda: base.roll(moved, 1),
        lambda: base.select(s.mask(*s.broadcasting(x)), moved, moved[::-1]),
        lambda: base.broadcast_to(moved, (2, *s.shape(x))),
        lambda: base.slice(moved, [0] * s.rank(x), [1] * s.rank(x)),
        lambda: base.gather(moved, s.indices(s.shape(x)[0], 2, 2)),
        lambda: base.gather_nd(moved, s.indices(s.shape(x)[0], 2, 1)),
        lambda: nn.pad(moved, [[1, 0]] * s.rank(x)),
        lambda: linalg.triu(moved),
        lambda: moved.T[None, ..., -1],
        lambda: moved == moved[0],
        lambda: base.cumsum(moved * 1, -1),
        lambda: math.maximum(moved, moved[0]),
        lambda: math.reduce_max(moved, -1),
        lambda: math.argmax(moved * 1, -1),
    ]
    return x * 2, *(move() for move in s.shuffled(moves)[:3])


def _well_conditioned(s, x):
    size = s.shape(x)[-1]
    return linalg.matmul(math.tanh(x), math.tanh(x), transpose_x=True) + np.eye(size, dtype=s.dtype)


@for_functions(linalg, "inv det cholesky trace logdet matrix_diag_part", ranks=(2, 3))
def _(function, s, x):
    return function(_well_conditioned(s, x))


@recipe(ranks=(2, 3))
def solve(s, x):
    a = _well_conditioned(s, x)
    return linalg.solve(a, s.tensor(*s.shape(a)[:-1], s.width(2)))


@for_functions(random, "normal uniform bernoulli truncated_normal exponential lognormal")
def _(function, s, x):
    """Java draws other numbers, so only their mean and spread can be compared."""
    options = {
        random.uniform: {"low": 1, "high": 2},
        random.bernoulli: {"p": 0.3},
        random.exponential: {"rate": 2},
    }.get(function, {"mean": 0.3, "std": 0.2})
    drawn = function(s.given(np.int64([200, 100])), dtype=s.dtype, **options)
    return x * 2, math.round(math.reduce_mean(drawn) * 10), math.reduce_stdev(drawn) < 0.6


add(
    pow=lambda s, x: s.pick(x**2, x**3, s.positive(x) ** s.beside(x), 2.0**x),
    clip_by_value=lambda s, x: math.clip_by_value(s.untied(x), -0.5, 0.25),
    logical_not=lambda s, x: ~(s.untied(x) > 0),
    invert=lambda s, x: ~s.whole(x),
    masked=lambda s, x: x * s.mask(*s.broadcasting(x)),
    mixed_operands=lambda s, x: x + s.indices(5, *s.broadcasting(x)),
    count=lambda s, x: math.reduce_sum(s.untied(x) > 0, **s.reduction(x)),
    cast=lambda s, x: base.cast(x, s.pick(np.float32, np.float64)),
    half=lambda s, x: (x * 2, base.cast(s.whole(math.tanh(x)), np.float16) * 2 + 1),
    concat=lambda s, x: base.concat([x, s.like(x), x], s.axis(x)),
    stack=lambda s, x: base.stack([x, s.like(x)], axis=s.between(-s.rank(x) - 1, s.rank(x))),
    expand_dims=lambda s, x: base.expand_dims(x, s.between(-s.rank(x) - 1, s.rank(x))),
    squeeze=lambda s, x: base.squeeze(x[None, ..., None], s.pick(0, -1, (0, -1), (-1, 0), None)),
    flatten_2d=lambda s, x: base.flatten_2d(x, axis=s.between(0, s.rank(x) - 1)),
    flatten=lambda s, x: base.flatten([x, s.like(x)]),
    reshape_as=lambda s, x: base.reshape_as(x, s.tensor(*s.shape(x)[::-1])),
    fill_like=lambda s, x: base.fill_like(x, 2.5) * x,
    reverse=lambda s, x: base.reverse(x, s.pick(None, s.axis(x), s.axes(x))),
    tile=lambda s, x: base.tile(x, [s.between(1, 2) for _ in s.shape(x)]),
    repeat=lambda s, x: base.repeat(x, 2, axis=s.axis(x)),
    broadcast_to=lambda s, x: base.broadcast_to(x[..., None], (2, *s.shape(x), 3)),
    size_at=lambda s, x: x / base.size_at(x, s.axis(x)),
    onehot=lambda s, x: x[..., None] * base.onehot(s.indices(3, *s.shape(x)), 3, off=0.1),
    sequence_mask=lambda s, x: x[..., None] * base.sequence_mask(s.indices(4, *s.shape(x)), 3),
    gather_nd=lambda s, x: base.gather_nd(x, s.indices(s.shape(x)[0], 3, 1)),
    scatter_nd=lambda s, x: base.scatter_nd(
        s.indices(4, s.shape(x)[0], 1), x, (4, *s.shape(x)[1:])
    ),
    argwhere=lambda s, x: (x * 2, base.argwhere(s.positive(x) > 0)),
    ranges=lambda s, x: (
        x[..., None] * s.graph.apply(ops.Range(0.0, 1.0, 0.25))[0],
        *s.graph.apply(ops.Linspace(0, 1, 4)),
    ),
    matrix_diag=lambda s, x: linalg.matrix_diag(x),
)
add(
    ranks=(2, 3, 4),
    triu=lambda s, x: linalg.triu(x, k=s.between(-1, 1)),
    band_part=lambda s, x: linalg.band_part(x, s.pick(-1, 0), 0),
    tri=lambda s, x: (x * 2, *s.graph.apply(s.pick(ops.Tri, ops.Eye)(3, columns=4))),
    singular_values=lambda s, x: linalg.svd(s.untied(x), compute_uv=s.flip()).s,
    reverse_sequence=lambda s, x: base.reverse_sequence(
        x, s.indices(s.shape(x)[1] + 1, s.shape(x)[0])
    ),
)
