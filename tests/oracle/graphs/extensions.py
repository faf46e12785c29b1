"""Recipes of the ops that ND4J lacks."""

from ndops import base, cnn, image, linalg, math, nn

from .layers import with_room
from .recipes import add, for_functions, recipe

_LAYOUTS = {3: "NCW", 4: "NCHW"}


def _window(s, x):
    mode = s.pick("valid", "valid", "same", "same_lower")
    padding = [s.between(0, 1) for _ in range(2 * s.rank(x) - 4)] if mode == "valid" else 0
    return {"stride": s.pick(1, 2), "padding": padding, "padding_mode": mode}


@for_functions(cnn, "conv_nd conv_nd deconv_nd", ranks=(3, 4))
def _(function, s, x):
    x, _, channels = with_room(s, x, [_LAYOUTS[s.rank(x)]])
    groups, kernel = s.pick(1, channels), [s.between(2, 3) for _ in s.shape(x)[2:]]
    leading = (2 * groups, channels // groups) if function is cnn.conv_nd else (channels, 2)
    weights = s.weights(*leading, *kernel)
    return function(x, weights, s.optional(2 * groups), groups=groups, **_window(s, x))


@for_functions(cnn, "max_pool_nd avg_pool_nd", ranks=(3, 4))
def _(function, s, x):
    x, _, _ = with_room(s, x, [_LAYOUTS[s.rank(x)]])
    return function(x, [s.between(2, 3) for _ in s.shape(x)[2:]], **_window(s, x))


@recipe(ranks=(3,), weight=2)
def einsum(s, x):
    batch, rows, inner = s.shape(x)
    others = {
        "bij,jk->bik": (inner, 2),
        "bij,bkj->bik": (batch, 3, inner),
        "...j,j": (inner,),
        "bij,bij->b": (batch, rows, inner),
    }
    equation = s.pick(*others)
    return linalg.einsum([x, s.tensor(*others[equation])], equation)


@recipe()
def gather_elements(s, x):
    axis = s.axis(x)
    return base.gather_elements(x, s.indices(s.shape(x)[axis], *s.shape(x)), axis=axis)


@recipe(ranks=(3, 4))
def interpolate(s, x):
    size = [s.between(1, 6) for _ in s.shape(x)[2:]]
    return image.interpolate(x, size, method=s.pick("nearest", "linear", "cubic"))


add(
    exact_gelu=lambda s, x: nn.exact_gelu(x * 3),
    sort=lambda s, x: math.sort(s.untied(x), axis=s.axis(x), descending=s.flip()),
)
