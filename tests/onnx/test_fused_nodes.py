"""Attention, and onnxruntime's fused float ops."""

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose

import ndops
from tests.support.fused_nodes import MS, RECIPES, case_of, fused_node, tables
from tests.support.imports import by_onnxruntime, check_import
from tests.support.plans import ops_in_plan
from tests.support.random_nodes import Lots

FORMS = ("constants", "free", "fixed")
onnxruntime.set_default_logger_severity(4)


@pytest.mark.parametrize("recipe", RECIPES)
def test_against_onnxruntime(recipe):
    for number in range(15):
        check_import(*case_of(recipe, number, FORMS[number % 3]), 1e-4)


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("opset", [21, 24])
def test_the_export_gives_the_same(recipe, opset):
    for number in range(4):
        model, feeds = case_of(recipe, number, FORMS[number % 3])
        exported = ndops.Graph.from_onnx(model).to_onnx(opset=opset)
        onnx.checker.check_model(exported, full_check=True)
        found = by_onnxruntime(exported, feeds)
        for name, wanted in by_onnxruntime(model, feeds).items():
            assert_allclose(found[name], wanted, 1e-4, 1e-4)
        if recipe.startswith("standard") and opset > 23:
            assert model.graph.node[0].op_type in {node.op_type for node in exported.graph.node}


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_float_input_has_the_gradient_that_a_small_step_shows(recipe):
    for number in range(3):
        op_type, inputs, attributes = RECIPES[recipe](lot := Lots(f"{recipe} {number}"))
        inputs = [x if x is None or x.dtype != np.float32 else np.float64(x) for x in inputs]
        model, feeds = fused_node(op_type, inputs, **attributes)
        graph = ndops.Graph.from_onnx(model)
        loss = ndops.math.reduce_sum(ndops.math.sin(graph["y0"]))
        floats = [name for name, feed in feeds.items() if feed.dtype == np.float64]
        for name, gradient in graph.gradients(feeds, loss, floats).items():
            step = 1e-7 * lot.normal(*gradient.shape)
            ahead, behind = (loss.eval(feeds | {name: feeds[name] + by}) for by in (step, -step))
            assert_allclose(np.vdot(gradient, step), (ahead - behind) / 2, 1e-4, 1e-12)


def results(op_type, *inputs, **attributes):
    model, feeds = fused_node(MS + op_type, inputs, **attributes)
    return list(ndops.Graph.from_onnx(model).run(feeds).values())


def by_peer(op_type, *inputs, **attributes):
    return list(by_onnxruntime(*fused_node(MS + op_type, inputs, **attributes)).values())


@pytest.mark.parametrize("options", [{}, {"local_window_size": 2}, {"do_rotary": 1}])
@pytest.mark.parametrize("positions", [None, np.int64([[4, 1, 2], [0, 5, 3]])])
def test_padded_queries_stay_out_of_the_cache(options, positions):
    lot, lengths = Lots("padded queries"), np.int32([3, 1])
    inputs = [*lot.floats(3, 2, 3, 32), *lot.floats(2, 2, 2, 8, 16), np.int32([6, 2]), np.int32(7)]
    inputs += [*tables(lot, 12, 8), positions, *[None] * 6, lengths]
    options = options | {"num_heads": 2, "kv_num_heads": 2, "outputs": 3}
    found, *caches = results("GroupQueryAttention", *inputs, **options)
    wanted, *their_caches = by_peer("GroupQueryAttention", *inputs, **options)
    is_specified = np.arange(3) < lengths[:, None]
    assert_allclose(found[is_specified], wanted[is_specified], atol=1e-5)
    assert_allclose(caches, their_caches, atol=1e-5)
    assert not found[~is_specified].any()


def padded_prompt(dtype):
    return [
        *Lots("prompt").floats(3, 2, 4, 16).astype(dtype),
        None,
        None,
        np.int32([3, 1]),
        np.int32(4),
    ]


@pytest.mark.parametrize("options", [{}, {"local_window_size": 2}, {"causal": 0}])
def test_the_padded_queries_of_a_prompt_agree_too(options):
    inputs, name = padded_prompt(np.float32), MS + "GroupQueryAttention"
    check_import(*fused_node(name, inputs, outputs=3, **HEADS, **options))


@pytest.mark.parametrize("filter_value", [-1e4, -1e9])
@pytest.mark.parametrize("causal", [0, 1])
@pytest.mark.parametrize("mask", [[0, 1, 1], [0, 0, 0]])
def test_float16_scores_are_masked_in_float32(filter_value, causal, mask):
    lot, options = Lots("float16"), {"unidirectional": causal, "mask_filter_value": filter_value}
    inputs = [*np.float16(lot.floats(3, 1, 3, 4)), None, np.int32([mask]), None]
    inputs += [*np.float16(lot.floats(2, 1, 1, 0, 4))]
    model, feeds = fused_node(MS + "MultiHeadAttention", inputs, num_heads=1, outputs=4, **options)
    model.graph.output[-1].type.tensor_type.elem_type = onnx.TensorProto.FLOAT16
    graph, wanted = ndops.Graph.from_onnx(model), by_onnxruntime(model, feeds)
    for found in (graph.run(feeds), by_onnxruntime(graph.to_onnx(), feeds)):
        for name, array in wanted.items():
            assert_allclose(found[name], array, 2e-3, 2e-3, strict=True)


@pytest.mark.parametrize("activation", ["Tanh", "LeakyRelu", "Selu"])
def test_an_activation_passes_over_the_parameters_that_it_lacks(activation):
    options = {"activation_alpha": 0.4, "activation_beta": 0.6, "activation_gamma": 0.8}
    inputs = Lots("surplus").floats(2, 3, 3)
    check_import(*fused_node(MS + "FusedGemm", inputs, activation=activation, **options))
    planes = inputs[:, None, None]
    check_import(*fused_node(MS + "FusedConv", planes, activation="Tanh", activation_params=[0.5]))


@pytest.mark.parametrize("number", range(12))
def test_a_sliding_cache(number):
    lot = Lots(f"sliding {number}")
    window, steps, past = lot.pick(2, 3), lot.pick(1, 2, 7), lot.pick(0, 2, 9, 10)
    capacity, total = window + lot.pick(0, 2), past + steps
    counts = np.int32([total, max(total - 1, 1)] if steps == 1 else [total])
    batch = len(counts)
    inputs = [*lot.floats(3, batch, steps, 32), *lot.floats(2, batch, 2, capacity, 16)]
    inputs += [counts - 1, np.int32(total), *tables(lot, 20, 8), None]
    inputs.append(lot.pick(None, lot.floats(lot.pick(1, batch), 2, steps, total)))
    options = {"num_heads": 2, "kv_num_heads": 2, "do_rotary": 1, "local_window_size": window}
    options |= {"sliding_window_cache": 1, "outputs": 3}
    model, feeds = fused_node(MS + "GroupQueryAttention", inputs, FORMS[number % 3], **options)
    graph, wanted = ndops.Graph.from_onnx(model), by_onnxruntime(model, feeds)
    for found in (graph.run(feeds), by_onnxruntime(graph.to_onnx(), feeds)):
        assert_allclose(found["y0"], wanted["y0"], atol=1e-5)
        for item, count in enumerate(counts):
            while count > capacity:  # the rows after those that it holds are not specified
                count -= capacity - window + 1
            for name in ("y1", "y2"):
                assert found[name].shape == wanted[name].shape
                assert_allclose(
                    found[name][item, :, :count], wanted[name][item, :, :count], atol=1e-5
                )


# Next, onnxruntime's CPU kernel contradicts itself, and ndops follows the specification.


def test_a_lone_causal_query_sees_what_the_first_of_two_sees():
    lot, options = Lots("lone query"), {"is_causal": 1, "opset": 24, "outputs": 3}
    queries, past, new = (
        lot.floats(1, 1, 2, 4),
        lot.floats(2, 1, 1, 2, 4),
        lot.floats(2, 1, 1, 3, 4),
    )
    both, lone = (
        fused_node("Attention", [one, *new, None, *past], **options)
        for one in (queries, queries[:, :, :1])
    )
    wanted = by_onnxruntime(*both)["y0"][:, :, :1]
    assert_allclose(ndops.Graph.from_onnx(lone[0]).run(lone[1])["y0"], wanted, atol=1e-5)
    assert not np.allclose(by_onnxruntime(*lone)["y0"], wanted, atol=1e-3)


def test_a_matrix_is_transposed_before_a_vector_too():
    matrix, vector = Lots("matrix").floats(3, 4), Lots("vector").floats(3)
    (wanted,) = by_peer("FusedMatMul", matrix, vector[:, None], transA=1)
    assert_allclose(results("FusedMatMul", matrix, vector, transA=1), wanted.T, atol=1e-5)
    assert not np.allclose(by_peer("FusedMatMul", matrix, vector, transA=1), wanted.T, atol=1e-3)


@pytest.mark.parametrize(
    ("dtype", "more"), [(np.float16, {}), (np.float32, {"qk_output": 2, "outputs": 4})]
)
def test_a_padded_query_has_one_window_whatever_the_dtype_and_the_outputs(dtype, more):
    options = HEADS | {"local_window_size": 1, "outputs": 3}
    wanted = by_peer("GroupQueryAttention", *padded_prompt(np.float32), **options)[0]
    inputs, options = padded_prompt(dtype), options | more
    assert_allclose(results("GroupQueryAttention", *inputs, **options)[0], wanted, atol=2e-3)
    assert not np.allclose(by_peer("GroupQueryAttention", *inputs, **options)[0], wanted, atol=0.1)


def test_onnxruntime_never_writes_the_rows_that_query_seqlens_leaves_out():
    lot = Lots("unwritten")
    inputs = [*lot.floats(3, 2, 3, 16), *lot.floats(2, 2, 1, 8, 16), np.int32([6, 2]), np.int32(7)]
    inputs += [*[None] * 9, np.int32([3, 1])]
    model, feeds = fused_node(MS + "GroupQueryAttention", inputs, outputs=3, **HEADS)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    binding, output = session.io_binding(), np.full((2, 3, 16), 99, np.float32)
    for name, feed in feeds.items():
        binding.bind_cpu_input(name, feed)
    binding.bind_ortvalue_output("y0", onnxruntime.OrtValue.ortvalue_from_numpy(output))
    session.run_with_iobinding(binding)
    assert (output == 99).all(axis=2).tolist() == [[False] * 3, [False, True, True]]


@pytest.mark.parametrize("form", FORMS)
def test_the_columns_of_a_rotary_table_beyond_the_rotated_pairs_change_nothing(form):
    lot, options = Lots("wide table"), {"num_heads": 2, "rotary_embedding_dim": 4}
    x, positions, wide = lot.floats(1, 2, 3, 8), np.int64([[1, 5, 2]]), tables(lot, 8, 4)
    (wanted,) = by_peer("RotaryEmbedding", x, positions, *(one[:, :2] for one in wide), **options)
    model, feeds = fused_node(MS + "RotaryEmbedding", [x, positions, *wide], form, **options)
    graph = ndops.Graph.from_onnx(model, trainable=True)
    assert_allclose(graph.run(feeds)["y0"], wanted, atol=1e-5)
    assert not (graph["x2"].trainable or graph["x3"].trainable)
    assert not np.allclose(by_onnxruntime(model, feeds)["y0"], wanted, atol=1e-3)


def test_an_odd_number_of_features_is_refused_since_onnxruntime_does_not_rotate_them():
    lot = Lots("odd")
    x = lot.floats(1, 1, 3, 9)
    inputs = x, np.int64([[1, 5, 2]]), *tables(lot, 8, 4)
    lengths = np.linalg.norm([x, *by_peer("RotaryEmbedding", *inputs)], axis=-1)
    assert not np.allclose(*lengths, atol=1e-3)
    with pytest.raises(ndops.GraphError, match="pairs"):
        results("RotaryEmbedding", *inputs)


def beam_step(run, mask, bias, beams):
    lot = Lots("beams")
    inputs = [*lot.floats(3, 4, 1, 8), None, mask, bias, *lot.floats(2, 4, 2, 6, 4), np.int32([3])]
    return run("MultiHeadAttention", *inputs, beams, num_heads=2, outputs=3)[0]


def test_a_mask_that_keeps_every_key_changes_nothing_in_a_beam_search():
    beams, mask = np.ones((2, 2, 6), np.int32), np.int32([4] * 4)
    wanted = beam_step(by_peer, None, None, beams)
    assert_allclose(beam_step(results, mask, None, beams), wanted, atol=1e-5)
    assert not np.allclose(beam_step(by_peer, mask, None, beams), wanted, atol=1e-3)


def test_beams_that_hold_their_own_steps_keep_their_own_bias():
    beams, bias = np.int32([[[0] * 6, [1] * 6]] * 2), Lots("bias").floats(4, 2, 1, 4)
    wanted = beam_step(by_peer, None, bias, None)
    assert_allclose(beam_step(results, None, bias, beams), wanted, atol=1e-5)
    assert not np.allclose(beam_step(by_peer, None, bias, beams), wanted, atol=1e-3)


# onnxruntime runs the next forms only on a GPU, so each is held to a form that says the same.


def test_packed_inputs_are_the_separate_ones():
    packed, bias = Lots("packed").floats(2, 3, 2, 3, 4), Lots("bias").floats(24)
    q, k, v = (packed[:, :, :, at].reshape(2, 3, 8) for at in range(3))
    (wanted,) = by_peer("MultiHeadAttention", q, k, v, bias, num_heads=2)
    for inputs in ([packed, None], [q, packed[:, :, :, 1:]]):
        (found,) = results("MultiHeadAttention", *inputs, None, bias, num_heads=2)
        assert_allclose(found, wanted, atol=1e-5)


def test_a_shared_buffer_is_a_past_of_its_filled_steps():
    lot, options = Lots("buffer"), {"num_heads": 2, "unidirectional": 1, "outputs": 2}
    layer = lot.floats(2, 2, 4), lot.floats(4, 12), lot.floats(12), None
    buffer = lot.floats(2, 2, 2, 7, 2)
    wanted, present = by_peer("Attention", *layer, buffer[:, :, :, :3], **options)
    found, filled = results(
        "Attention", *layer, buffer, None, np.int32([3]), past_present_share_buffer=1, **options
    )
    assert_allclose(found, wanted, atol=1e-5)
    assert filled.shape == buffer.shape
    assert_allclose(filled[:, :, :, :5], present, atol=1e-5)
    assert_allclose(filled[:, :, :, 5:], buffer[:, :, :, 5:])


def test_a_mask_of_four_axes_is_cut_to_the_steps():
    lot, mask = Lots("long mask"), np.tri(5, dtype=np.int32)[None, None]
    layer = lot.floats(1, 3, 4), lot.floats(4, 12), lot.floats(12)
    wanted = by_peer("Attention", *layer, mask[:, 0, :3, :3], num_heads=2)
    assert_allclose(results("Attention", *layer, mask, num_heads=2), wanted, atol=1e-5)


@pytest.mark.parametrize("epsilons", [{}, {"qk_norm_epsilon": 0.5, "k_norm_epsilon": 2.0}])
def test_queries_and_keys_are_normalized_by_head_before_they_are_rotated(epsilons):
    def normalized(x, gain, epsilon):
        heads = x.reshape(1, 3, -1, 16)
        mean_squares = np.mean(heads**2, -1, keepdims=True)
        return (heads / np.sqrt(mean_squares + epsilon) * gain).reshape(x.shape)

    lot, options = (
        Lots("qk norm"),
        {"num_heads": 4, "kv_num_heads": 2, "do_rotary": 1, "outputs": 3},
    )
    q, (k, v), gains = lot.floats(1, 3, 64), lot.floats(2, 1, 3, 32), lot.floats(2, 16)
    rest = [v, None, None, np.int32([2]), np.int32(3), *tables(lot, 4, 8)]
    wanted = by_peer(
        "GroupQueryAttention",
        normalized(q, gains[0], epsilons.get("qk_norm_epsilon", 1e-6)),
        normalized(k, gains[1], epsilons.get("k_norm_epsilon", 1e-6)),
        *rest,
        **options,
    )
    found = results("GroupQueryAttention", q, k, *rest, *[None] * 5, *gains, **options, **epsilons)
    for own, theirs in zip(found, wanted, strict=True):
        assert_allclose(own, theirs, atol=1e-5)


def test_a_gate_with_a_weight_is_projected_and_squashed():
    lot = Lots("gate")
    (x, y), gate, weight = lot.floats(2, 2, 3, 4), lot.floats(2, 3, 5), lot.floats(5, 1)
    wanted = by_peer("GatedAdd", x, y, 1 / (1 + np.exp(-gate @ weight)))
    assert_allclose(results("GatedAdd", x, y, gate, weight), wanted, atol=1e-5)


def test_a_convolution_with_its_channels_last():
    lot = Lots("channels last")
    x, weights, addend = lot.floats(1, 2, 4, 5), lot.floats(3, 2, 3, 3), lot.floats(1, 3, 2, 3)
    (wanted,) = by_peer("FusedConv", x, weights, None, addend, activation="Relu")
    x, addend, wanted = (np.moveaxis(one, 1, 3) for one in (x, addend, wanted))
    (found,) = results("NhwcFusedConv", x, weights, None, addend, activation="Relu")
    assert_allclose(found, wanted, atol=1e-5)
    (found,) = results("NhwcConv", x, np.moveaxis(weights, 1, 3))
    assert_allclose(np.maximum(found + addend, 0), wanted, atol=1e-5)


def test_a_group_norm_with_its_channels_last():
    lot, options = Lots("group norm"), {"groups": 2, "activation": 1}
    x, skip, (gain, shift, bias) = lot.floats(2, 3, 3, 4), lot.floats(2, 4), lot.floats(3, 4)
    total = x + skip[:, None, None] + bias
    plain = fused_node("GroupNormalization", [np.moveaxis(total, 3, 1), gain, shift], num_groups=2)
    normed = np.moveaxis(by_onnxruntime(*plain)["y0"], 1, 3)
    wanted = normed / (1 + np.exp(-normed))
    found = results("SkipGroupNorm", x, gain, shift, skip, bias, outputs=2, **options)
    assert_allclose(found, [wanted, total], atol=1e-5)
    assert_allclose(results("GroupNorm", total, gain, shift, **options)[0], wanted, atol=1e-5)


def test_the_feed_forward_ops_of_gpus():
    lot = Lots("feed forward")
    x, weights, bias = lot.floats(1, 3, 4), lot.floats(4, 4), lot.floats(4)
    wanted = by_peer("FastGelu", x @ weights, bias)
    assert_allclose(results("GemmFastGelu", x, weights, bias), wanted, atol=1e-5)
    wanted = (x + bias)[..., :2] * by_peer("BiasGelu", x, bias)[0][..., 2:]
    assert_allclose(results("BiasSplitGelu", x, bias)[0], wanted, atol=1e-5)
    assert_allclose(results("BiasAdd", x, bias, x)[0], 2 * x + bias, atol=1e-5)


X, LAST = np.ones((1, 2, 16), np.float32), [None, None, np.int32([1]), np.int32(2)]
HEADS = {"num_heads": 1, "kv_num_heads": 1}


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "message"),
    [
        ("Attention", [X, X[0]], {"num_heads": 1, "do_rotary": 1}, "do_rotary=1"),
        (
            "GroupQueryAttention",
            [X, X, X, *LAST],
            HEADS | {"k_quant_type": "PER_TENSOR"},
            "k_scale",
        ),
        ("GroupQueryAttention", [X, X, X, *LAST], HEADS | {"sliding_window_cache": 1}, "past_key"),
        ("GroupQueryAttention", [X, X, X, *LAST], HEADS | {"do_rotary": 1}, "cos_cache"),
        ("FusedGemm", [X[0], X[0].T], {"activation": "Softmax"}, "activation='Softmax'"),
    ],
)
def test_refusals(op_type, inputs, attributes, message):
    with pytest.raises(ndops.GraphError, match=message):
        results(op_type, *inputs, **attributes)


def test_a_length_beyond_the_cache_is_refused():
    past = np.ones((1, 1, 1, 16), np.float32)
    with pytest.raises((ndops.GraphError, ndops.OpError), match="ind"):
        results("GroupQueryAttention", X, X, X, past, past, np.int32([4]), np.int32(5), **HEADS)


@pytest.mark.parametrize("key_heads", [4, 2])
def test_a_plan_gets_its_fused_attention(key_heads):
    lot = Lots("plan")
    inputs = [lot.floats(1, 200, 128 * count) for count in (4, key_heads, key_heads)]
    inputs += [None, None, np.int32([199]), np.int32(200)]
    options = {"num_heads": 4, "kv_num_heads": key_heads, "outputs": 3}
    model, feeds = fused_node(MS + "GroupQueryAttention", inputs, **options)
    for declared in model.graph.input[:3]:
        declared.type.tensor_type.shape.dim[1].dim_param = "steps"
    assert "Attention" in ops_in_plan(check_import(model, feeds), feeds, "y0")


def test_rotary_tables_and_masks_stay_frozen():
    lot, mask = Lots("frozen"), np.float32([[[[0, -1e4], [0, 0]]]])
    inputs = [X, lot.floats(1, 2, 16), X, *LAST, *tables(lot, 4, 8), None, mask]
    model, _ = fused_node(MS + "GroupQueryAttention", inputs, "constants", do_rotary=1, **HEADS)
    graph = ndops.Graph.from_onnx(model, trainable=True)
    assert set(graph.gradients({"x0": X}, ndops.math.reduce_sum(graph["y0"]))) == {"x1", "x2"}
