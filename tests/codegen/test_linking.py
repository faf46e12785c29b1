"""Ops of a foreign schema run the catalogue's kernels, by slot."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from tests.support.files import as_java_would_save
from tests.support.samples import rebuilt
from tests.support.schemas import ROLL, arg, op, scraped

X = np.arange(12.0).reshape(3, 4)
IMAGE, WEIGHTS = np.arange(32.0).reshape(1, 2, 4, 4), np.ones((2, 2, 2, 3))
WINDOW = "kH kW sH sW pH pW dH dW isSameMode isNCHW"
SCHEMA = ROLL + "".join(
    [
        scraped("add", inputs="input y", b="inPlace", d="dataType"),
        scraped("onehot", inputs="input depth on off", i="dimensions depth", t="on off"),
        scraped("concat", inputs="input concatDimension", i="concatDimension", b="isDynamicAxis"),
        scraped("conv2d", inputs="input weights bias", i=WINDOW),
        scraped("conv2d_bp", inputs="input weights bias", i=WINDOW),
        scraped("cumsum", inputs="input dimensions", b="exclusive reverse", i="exclusive reverse"),
        scraped("matmul", inputs="input y", b="transposeX", i="transX transY"),
        scraped("range", inputs="from to step", i="from to step", t="from to step"),
        scraped("reduce_sum", inputs="input dimensions", i="dimensions", b="keepDims"),
        scraped("top_k", inputs="input", i="k", t="k", d="dtype"),
    ]
)


@pytest.fixture
def linked(project):
    return project.load(SCHEMA)


def test_renaming_an_argument_renames_the_parameter(project):
    assert_array_equal(project.load(ROLL).base.roll(X, shift=2), np.roll(X, 2))
    renamed = project.load(ROLL.replace('"shift"', '"howFar"'))
    assert_array_equal(renamed.base.roll(X, how_far=2), np.roll(X, 2))


def test_what_the_file_states_wins(project):
    stated = op(
        "roll",
        'namespace: "mine" doc: "Mine."',
        arg("x", "INPUT_TENSOR"),
        arg("by", "INT64", 0, "int64Value: 3"),
    )
    roll = project.load(stated).mine.roll
    assert roll.__doc__.startswith("Mine.")
    assert_array_equal(roll(X), np.roll(X, 3))


def test_undeclared_slots_are_reached_through_more(linked):
    assert_array_equal(linked.base.roll(X, shift=1, more_i_args=[0]), np.roll(X, 1, 0))
    incoming = np.ones((1, 3, 3, 3))
    gradients = linked.grad.conv2d_bp(IMAGE, WEIGHTS, np.zeros(3), incoming)
    assert_array_equal(gradients[2], [9, 9, 9])
    assert linked.grad.conv2d_bp(IMAGE, WEIGHTS, None, incoming)[2] is None


def test_gaps_take_the_catalogues_defaults(linked):
    expected = ndops.cnn.conv2d(IMAGE, WEIGHTS, stride=(1, 2), padding_mode="same")
    assert_array_equal(linked.cnn.conv2d(IMAGE, WEIGHTS, s_w=2, is_same_mode=1), expected)
    assert "1 is same" in " ".join(linked.cnn.conv2d.__doc__.split())


def test_a_repeated_name_finds_a_slot_that_the_op_reads(linked):
    assert linked.base.cumsum([1, 2, 3], exclusive=True).tolist() == [0, 1, 3]
    assert linked.nn.top_k([1, 5, 3], k=2).values.tolist() == [5, 3]
    assert linked.base.range(1, 2.5, 1).tolist() == [1, 2]
    for axes in (0, (0,), np.array([0])):
        assert_array_equal(linked.math.reduce_sum(X, axes), X.sum(0))
    for axis in (1, np.array(1)):
        assert_array_equal(linked.base.concat([X, X], axis), np.hstack([X, X]))


def test_python_numbers_stay_weak(linked):
    assert linked.math.add(2.0, np.float32([1])).dtype == np.float32


def test_a_slot_that_the_op_never_reads_is_refused(linked):
    assert linked.math.add(1, 2, in_place=False) == 3
    with pytest.raises(ndops.OpError, match="in_place must be False"):
        linked.math.add(X, X, in_place=True)


def test_a_name_counts_for_more_than_its_slot(linked):
    assert_array_equal(linked.linalg.matmul(X, X, transpose_x=True), X.T @ X)
    with pytest.raises(ndops.OpError, match="trans_x and transpose_x both give"):
        linked.linalg.matmul(X, X, trans_x=1, transpose_x=True)


def test_a_keyword_never_lands_in_another_parameter(linked):
    assert linked.base.onehot([0, 1], 2, off=np.array(5.0)).tolist() == [[1, 5], [5, 1]]
    assert linked.base.range(to=5, step=2).tolist() == [0, 2, 4]
    assert linked.base.range(3).tolist() == [0, 1, 2]
    incoming = np.ones((1, 3, 3, 3))
    assert linked.grad.conv2d_bp(IMAGE, WEIGHTS, incoming)[2] is None
    for function in (linked.grad.conv2d_bp, linked.ops.Conv2dBp):
        with pytest.raises(ndops.OpError, match="grad_output is missing"):
            function(IMAGE, WEIGHTS, bias=incoming)


def test_the_catalogues_parameters_can_be_given_by_name(linked):
    assert_array_equal(linked.base.roll(X, shift=[1, 2], axis=[0, 1]), np.roll(X, (1, 2), (0, 1)))
    gradients = linked.grad.conv2d_bp(
        IMAGE, WEIGHTS, bias=np.zeros(3), grad_output=np.ones((1, 3, 2, 3)), s_h=2, k_h=2
    )
    assert_array_equal(gradients[2], [6, 6, 6])
    with pytest.raises(ndops.OpError, match="kernel_size 3"):
        linked.cnn.conv2d(IMAGE, WEIGHTS, stride=2, k_h=3)
    assert linked.ops.Roll(X, shift=1, axis=0).i_args == ndops.ops.Roll(X, 1, axis=0).i_args


def test_a_signature_requires_inputs_and_shows_defaults(linked):
    parameters = inspect.signature(linked.cnn.conv2d).parameters
    defaults = [parameters[name].default for name in ("weights", "bias", "s_h", "data_format")]
    assert defaults == [inspect.Parameter.empty, None, 1, "NCHW"]


def test_is_nchw_means_what_it_says_and_its_slot_what_nd4j_says(linked):
    expected = ndops.cnn.conv2d(IMAGE, WEIGHTS)
    assert_array_equal(linked.cnn.conv2d(IMAGE, WEIGHTS, is_nchw=True), expected)
    last = linked.ops.Conv2d(IMAGE.transpose(0, 2, 3, 1), WEIGHTS, is_nchw=False)
    assert_array_equal(ndops.execute(last)[0], expected.transpose(0, 2, 3, 1))
    assert last.i_args[9] == 1
    assert rebuilt(last, linked).arguments["is_nchw"] is False
    with pytest.raises(ndops.OpError, match=r"takes True or False.*data_format"):
        linked.cnn.conv2d(IMAGE, WEIGHTS, is_nchw=1)


def test_a_name_that_belies_its_slot_is_refused(project):
    package = project.load(scraped("xw_plus_b", inputs="input w b", i="aTranspose"))
    with pytest.raises(ndops.OpError, match=r"a_transpose is refused.*transpose_weights"):
        package.nn.xw_plus_b(X, X, np.ones(3), a_transpose=1)
    call = ndops.op_class("xw_plus_b")(X, X, np.ones(3), transpose_weights=True)
    assert_array_equal(ndops.execute(rebuilt(call, package))[0], X @ X.T + 1)


def test_two_names_of_one_option_conflict_even_at_the_default(linked):
    for keywords in ({"s_h": 1, "stride": 2}, {"is_nchw": False, "data_format": "NCHW"}):
        for call in (linked.cnn.conv2d, linked.ops.Conv2d):
            with pytest.raises(ndops.OpError, match="both give"):
                call(IMAGE, WEIGHTS, **keywords)
    with pytest.raises(ndops.OpError, match="concat_dimension and axis both give"):
        linked.base.concat([X, X], 1, axis=0)
    made = linked.ops.Conv2d(IMAGE, WEIGHTS, stride=2)
    assert linked.cnn.conv2d(**made.arguments).shape == (1, 3, 2, 2)


@pytest.mark.parametrize("nothing", [(), [], np.zeros(0, int)])
def test_an_empty_axis_is_none_by_name_and_all_by_slot(linked, nothing):
    assert_array_equal(linked.math.reduce_sum(X, nothing), X)
    assert_array_equal(linked.math.reduce_sum(X, axis=nothing), X)
    builder = linked.DynamicCustomOp.builder("reduce_sum").add_inputs(X, np.zeros(0, int))
    assert ndops.execute(builder.build())[0] == X.sum()


def test_dtype_converts_the_result_eagerly_and_in_a_graph(linked):
    assert linked.math.add(X, 1, data_type="float32").dtype == np.float32
    best = linked.nn.top_k(X, dtype=np.float16)
    assert (best.values.dtype, best.indices.dtype.kind) == (np.float16, "i")
    graph = ndops.Graph()
    w = graph.variable("w", X)
    y = linked.math.add(w, w, data_type="float32").rename("y")
    assert y.dtype == np.float32
    assert_array_equal(graph.run({}, y)["y"], np.float32(2 * X), strict=True)
    assert_array_equal(graph.gradients({}, y)["w"], np.full_like(X, 2), strict=True)
    graph.save("graph.fb", java="strict")
    in_java = ndops.Graph.load(as_java_would_save("graph.fb"))
    assert_array_equal(in_java.run({}, "y")["y"], np.float32(2 * X), strict=True)


@pytest.mark.parametrize(
    "call",
    [
        ndops.ops.Roll(X, 1, axis=(0, 1)),
        ndops.ops.Concat([X, X, X], 1),
        ndops.ops.Conv2dBp(IMAGE, WEIGHTS, np.ones((1, 3, 3, 3)), np.zeros(3)),
    ],
    ids=repr,
)
def test_the_packages_builder_gives_its_own_classes(linked, call):
    made = rebuilt(call, linked)
    assert type(made) is linked.op_class(call.op_name)
    assert (made.i_args, made.output_specs()) == (call.i_args, call.output_specs())
    assert_array_equal(linked.execute(made)[0], ndops.execute(call)[0])


def test_an_op_that_reads_its_slots_by_shape_takes_lists(project):
    select = project.load(scraped("select", inputs="cond input y")).base.select
    chosen = select([True, False], np.ones(2, np.float32), [5.0, 6.0])
    np.testing.assert_array_equal(chosen, np.array([1, 6], np.float32), strict=True)


def test_the_names_of_one_list_close_up(project):
    theirs = scraped("broadcastmul", inputs="input", i="shape dimension")
    product = project.load(theirs).legacy.broadcastmul(np.ones((2, 2)), [2, 3], dimension=0)
    assert product.tolist() == [[2, 2], [3, 3]]


def test_nothing_links_to_an_op_that_nd4j_lacks(project):
    package = project.load(
        'opList { name: "sort" argDescriptor { name: "x" argType: INPUT_TENSOR } }'
    )
    with pytest.raises(ndops.MissingKernelError):
        package.base.sort([2, 1])
