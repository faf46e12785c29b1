"""Arguments for LSTM layers, which the tests of the layer and of its gradients share."""

import itertools

import numpy as np

STEPS, BATCH, FEATURES, UNITS = 4, 3, 5, 2
DIRECTIONS = (
    "forward",
    "backward",
    "bidirectional_sum",
    "bidirectional_concat",
    "bidirectional_stack",
)
LAYOUTS = [*itertools.product(("TNS", "NTS", "NST"), DIRECTIONS), ("T2NS", "bidirectional_stack")]
OPTIONAL = ("bias", "sequence_lengths", "initial_h", "initial_c", "peepholes")
CONSTANTS = {
    "tanh": (),
    "relu": (),
    "sigmoid": (),
    "affine": (0.4, 0.2),
    "leaky_relu": (0.3,),
    "thresholded_relu": (0.1,),
    "scaled_tanh": (1.2, 0.7),
    "hard_sigmoid": (),
    "elu": (0.6,),
    "softsign": (),
    "softplus": (),
}
ROLES = ("gate", "cell", "output")


def layer_arguments(
    draw, data_format="TNS", direction="forward", optional=OPTIONAL, dtype=np.float64
):
    lead = (2,) if direction.startswith("bidirectional") else ()
    sizes = {"T": STEPS, "N": BATCH, "S": FEATURES}
    shapes = {
        "x": [sizes[letter] for letter in data_format.replace("2", "")],
        "weights": (*lead, FEATURES, 4 * UNITS),
        "recurrent_weights": (*lead, UNITS, 4 * UNITS),
        "bias": (*lead, 4 * UNITS),
        "initial_h": (*lead, BATCH, UNITS),
        "initial_c": (*lead, BATCH, UNITS),
        "peepholes": (*lead, 3 * UNITS),
    }
    tensors = {name: draw.uniform(-1, 1, *shape, dtype=dtype) for name, shape in shapes.items()}
    tensors["sequence_lengths"] = np.int32([2, STEPS, 0])
    kept = {
        name: tensor for name, tensor in tensors.items() if name in optional or name not in OPTIONAL
    }
    return {**kept, "data_format": data_format, "direction": direction}


def activation_arguments(role, name):
    constants = zip((f"{role}_alpha", f"{role}_beta"), CONSTANTS[name], strict=False)
    return {f"{role}_activation": name, **dict(constants)}
