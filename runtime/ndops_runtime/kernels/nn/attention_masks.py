"""Softmax and matrix products in which hidden pairs of a query and a key play no part.

Each function first uses the plain formula, and then corrects what a hidden pair has affected.
`hidden` broadcasts to the shape of the logits or weights, and is None if nothing is hidden.
"""

import numpy as np

from ...values.types import Array
from .softmax import softmax


@np.errstate(invalid="ignore")
def visible_softmax(logits: Array, hidden: Array | None) -> Array:
    """Hidden keys get a weight of 0, also in a row that has no others.

    A row's hidden logits must all be one very low number, so that checking the first will do.
    """
    weights = softmax(logits, -1)
    if hidden is None or not weights.size:
        return weights
    first = np.broadcast_to(hidden.argmax(-1, keepdims=True), (*logits.shape[:-1], 1))
    leaks = (np.take_along_axis(weights, first, -1)[..., 0] != 0) & hidden.any(-1)
    if leaks.any():
        unseen = np.broadcast_to(hidden, logits.shape)[leaks]
        weights[leaks] = np.where(unseen, 0, softmax(np.where(unseen, -np.inf, logits[leaks]), -1))
    return weights


def visible_product(weights: Array, rows: Array, hidden: Array | None) -> Array:
    """`weights @ rows`, where a hidden weight is 0 and stops even an infinity or a NaN."""
    if hidden is None:
        return np.asarray(weights @ rows)
    with np.errstate(invalid="ignore"):
        product: Array = weights @ rows
    if np.isfinite(product).all():
        return product
    is_wild = ~np.isfinite(rows).all(-1, keepdims=True)
    product = weights @ np.where(is_wild, 0, rows)
    sees_wild = np.broadcast_to(~hidden, weights.shape) & is_wild.mT
    for row in np.unique(np.nonzero(sees_wild)[-1]):
        seen = np.where(sees_wild[..., row, None], rows[..., row, None, :], 0)
        product += np.where(sees_wild[..., row], weights[..., row], 0)[..., None] * seen
    return product
