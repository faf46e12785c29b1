"""The bridges to torch and JAX. Each framework is imported only when its bridge is called."""

from collections.abc import Callable
from typing import Any

from ..public_paths import public


@public("ndops")
def to_torch(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f` on torch tensors, with autograd and `torch.compile`.

    `f` is one generated function, or any function made of them, and is traced as by `function`.
    It runs on NumPy, on the CPU, and its shapes and gradients are those of the schema.
    """
    from ..bridges.torch_ops import TorchFunction

    return TorchFunction(f)


@public("ndops")
def to_jax(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f` on JAX arrays, under `jit`, `grad` and `vmap`.

    `f` is one generated function, or any function made of them, and is traced as by `function`.
    It must not draw random numbers, nor give a size that only the values tell.
    """
    from ..bridges.jax_ops import JaxFunction

    return JaxFunction(to_jax, f)
