"""Each parameter of each function that is generated from ND4J's own files means what it says."""

import doctest
import importlib
import inspect
import re
import typing
import warnings
from pathlib import Path

import numpy as np
import pytest
from test_real_schemas import package, run  # noqa: F401

import ndops
from ndops_runtime.ops.op import underlying_op
from ndops_runtime.signature.descriptor import REQUIRED
from ndops_runtime.testing.variants import tensors_of
from tests.oracle.calls import agreed, op_from
from tests.support.samples import assert_same_results, is_random, samples_of

UNSAMPLED = ("beta", "value_mask")
"""Optional tensors that no sample of some op gives."""
TRIED_VALUES = {repr(value): value for value in (False, True, 1, 0.5, "float32", (1,))}
TRIED_VALUES["np.ones(2)"] = np.ones(2)


def linked(generated):
    for name in generated.op_names():
        cls = generated.op_class(name)
        if cls.descriptor.links_to:
            yield cls, getattr(getattr(generated, cls.namespace), cls.function_name)


def calls_of(name):
    return [*samples_of(name), *map(op_from, agreed(name)[:4])]


def is_same(first, second):
    if first is None or second is None:
        return first is second
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(is_same, first, second))
    if isinstance(first, (ndops.TensorList, np.dtype, str)):
        return first == second
    first, second = np.ravel(first), np.ravel(second)
    if 1 not in (first.size, second.size) and first.size != second.size:
        return False
    return bool(np.all((first == second) | (first != first)))


def spellings(parameter, value, meant):
    """The keyword that says `value` through `parameter` alone, if it can."""
    if parameter.meaning.is_misnomer:
        return (
            {parameter.name: value == meant.choices[0]} if parameter.meaning.is_inverted else None
        )
    if parameter.meaning.part is None or parameter.many:
        return {parameter.name: value}
    items = meant.plain(value)
    if meant.many and parameter.name == meant.name:
        return {parameter.name: value}
    if meant.many:
        return {parameter.name: items[0]} if len(items) == 1 else None
    return None


def ways_to_say(cls, meant, value):
    takers = [
        parameter
        for parameter in cls.descriptor.parameters
        if parameter.meaning and parameter.meaning[:2] == ("value", meant.name)
    ]
    ways = [spellings(taker, value, meant) for taker in takers]
    parts = {taker.meaning.part: taker.name for taker in takers if taker.meaning.part is not None}
    if meant.width and len(parts) == meant.width:
        ways.append({parts[at]: item for at, item in enumerate(meant.plain(value))})
    return [way for way in ways if way]


def keywords_of(cls, call):
    keywords = {}
    for meant in call.descriptor.parameters:
        if (value := call.arguments[meant.name]) is not None:
            keywords |= next(iter(ways_to_say(cls, meant, value)[-1:]), {})
    return keywords


def is_shown_default(cls, meant, value):
    """Whether the signature promises `value` for a call that leaves it out."""
    shown = [
        parameter.meaning.usual if parameter.default is None else parameter.default
        for parameter in cls.descriptor.parameters
        if parameter.meaning and parameter.meaning[:2] == ("value", meant.name)
    ]
    shown = [default for default in shown if default is not None]
    if isinstance(value, np.dtype):
        value = value.name
    return bool(shown) and all(type(value) is type(item) and value == item for item in shown)


def variations(call):
    """The call, and the call with each option set otherwise, or each optional one left out."""
    yield call
    first_tensor = next(iter(tensors_of(call)), [None])[0]
    for parameter in call.descriptor.parameters:
        value = call.arguments[parameter.name]
        others = [] if parameter.default is REQUIRED else [parameter.default]
        if parameter.choices:
            others += [choice for choice in parameter.choices if choice != value][:1]
        elif parameter.kind == "boolean":
            others.append(not value)
        elif parameter.kind in ("integer", "real", "scalar", "seed") and np.ndim(value) == 0:
            others.append(2 if value is None or parameter.kind == "seed" else value + 1)
        elif parameter.kind == "dtype":
            others.append("float64")
        elif parameter.kind == "tensor" and value is None and parameter.name in UNSAMPLED:
            others.append(first_tensor)
        for other in others:
            if other is not value:
                yield call.replace(**{parameter.name: other})


def test_each_keyword_reaches_what_it_means_and_nothing_else(package):  # noqa: F811
    failures, tried, offered = set(), set(), set()
    for cls, _ in linked(package):
        offered |= {
            (cls.op_name, parameter.name)
            for parameter in cls.descriptor.parameters
            if parameter.meaning and parameter.meaning.role == "value"
            if parameter.meaning.is_inverted or not parameter.meaning.is_misnomer
        }
        samples = calls_of(cls.descriptor.links_to)
        for call in (varied for sample in samples for varied in variations(sample)):
            expected = call.arguments
            ways = {
                meant.name: ways_to_say(cls, meant, value)
                for meant in call.descriptor.parameters
                if (value := expected[meant.name]) is not None
                and not is_shown_default(cls, meant, value)
            }
            if unsaid := [name for name, found in ways.items() if not found]:
                failures.add(f"{cls.op_name} has no keyword for {unsaid}")
                continue
            for turn in range(max(map(len, ways.values()), default=1)):
                keywords = {}
                for found in ways.values():
                    keywords |= found[min(turn, len(found) - 1)]
                required = [
                    parameter.name
                    for parameter in cls.descriptor.parameters
                    if parameter.default is REQUIRED
                ]
                assert keywords.keys() >= set(required), cls.op_name
                tried |= {(cls.op_name, name) for name in keywords}
                try:
                    understood = underlying_op(cls(**keywords)).arguments
                except ndops.OpError as error:
                    failures.add(f"{sorted(keywords)} {error}"[:220].split(" (")[0])
                    continue
                if wrong := [
                    key for key in expected if not is_same(understood[key], expected[key])
                ]:
                    failures.add(f"{cls.op_name}{sorted(keywords)} changes {wrong}")
    assert not failures, "\n".join(sorted(failures))
    assert not offered - tried, sorted(offered - tried)


def test_a_name_of_the_catalogues_means_the_same_there(package):  # noqa: F811
    for cls, _ in linked(package):
        target = ndops.op_class(cls.descriptor.links_to).descriptor
        kinds = {parameter.name: parameter.kind for parameter in target.parameters}
        for parameter in cls.descriptor.parameters:
            is_switch_for_tensor = kinds.get(parameter.name) == "tensor" and parameter.argument_slot
            if parameter.name in kinds and not is_switch_for_tensor:
                assert parameter.meaning.target == parameter.name, (cls.op_name, parameter.name)


def test_what_the_types_allow_of_the_other_parameters_is_accepted(package):  # noqa: F811
    checked = 0
    for cls, function in linked(package):
        call = calls_of(cls.descriptor.links_to)[0]
        keywords = keywords_of(cls, call)
        hints, plain = typing.get_type_hints(function), ndops.execute(call)
        for parameter in cls.descriptor.parameters:
            role = parameter.meaning and parameter.meaning.role
            if role == "unread":
                assert hints[parameter.name] is type(None)
            elif role == "not_in_place":
                assert hints[parameter.name] == typing.Literal[False] | None
                results = ndops.execute(cls(**keywords, in_place=False))
                if not is_random(call):
                    assert_same_results(results, plain)
            elif role == "result_dtype" and plain and plain[0].dtype.kind != "U":
                op = cls(**keywords, **{parameter.name: "float64"})
                assert ndops.execute(op)[0].dtype == op.output_specs()[0].dtype == np.float64
            checked += role in ("unread", "not_in_place", "result_dtype")
    assert checked > 600


def is_refused_as_unread(function, keywords):
    try:
        with warnings.catch_warnings(action="ignore"):
            function(**keywords)
    except ndops.OpError as error:
        return any(
            cause in str(error)
            for cause in ("never reads", "is refused, since", "True or False, since")
        )
    return False


def test_mypy_rejects_each_call_that_is_refused_as_unread(package):  # noqa: F811
    """Other values may be wrong too, but they must be looked at."""
    lines = [f"import typing, numpy as np, {package.__name__}", "given: typing.Any"]
    refused = set()
    for cls, function in linked(package):
        keywords = keywords_of(cls, calls_of(cls.descriptor.links_to)[0])
        path = f"{package.__name__}.{cls.namespace}.{cls.function_name}"
        lines.append(f"{path}({', '.join(f'{key}=given' for key in keywords)})")
        for name in inspect.signature(function).parameters.keys() - {"more_inputs"}:
            for source, value in TRIED_VALUES.items():
                if is_refused_as_unread(function, keywords | {name: value}):
                    spelled = dict.fromkeys(keywords, "given") | {name: source}
                    lines.append(f"{path}({', '.join(map('='.join, spelled.items()))})")
                    refused.add(len(lines))
    folder = Path(package.__file__).parents[1]
    (folder / "calls.py").write_text("\n".join(lines))
    report = run("mypy", "calls.py", status=1, cwd=folder)
    rejected = set(map(int, re.findall(r"^calls.py:(\d+): error", report, re.M)))
    assert refused
    assert [lines[number - 1] for number in sorted(refused ^ rejected)] == []


def test_ndops_test_passes_every_linked_op(package):  # noqa: F811
    folder = Path(package.__file__).parent
    failed = re.findall(r"^FAILED (\S+)", run("ndops_codegen", "test", folder, status=1), re.M)
    assert failed  # the ops that have no kernel
    assert not {f"{cls.namespace}.{cls.function_name}" for cls, _ in linked(package)} & set(failed)


def test_a_name_on_anothers_slot_means_what_it_says(package):  # noqa: F811
    def understood(name, *inputs, **keywords):
        return underlying_op(package.op_class(name)(*inputs, **keywords)).arguments

    x, image = np.ones(3), np.ones((1, 4, 4, 1))
    assert understood("reverse_bp", x, grad=2 * x, axis=0)["grad_output"][0] == 2
    assert understood("distribution_binomial", shape=[2], trials=4, probability=0.25)["p"] == 0.25
    assert understood("dilation2d", image, image[0], strides=[1, 2, 2, 1])["stride"] == (1, 2, 2, 1)
    assert understood("random_multinomial", [x], 2, dim_c=0)["batch_axis"] == 0
    with pytest.raises(ndops.OpError, match=r"stddev is refused.*std"):
        understood("distribution_lognormal", shape=[2], stddev=3.0)


def test_no_recorded_call_lacks_a_required_input(package):  # noqa: F811
    with_required = 0
    for cls, function in linked(package):
        parameters = inspect.signature(function).parameters.values()
        required = [
            parameter.name
            for parameter in parameters
            if parameter.default is parameter.empty and parameter.name != "more_inputs"
        ]
        with_required += bool(required)
        for call in agreed(cls.descriptor.links_to):
            arguments = op_from(call | {"op": cls.op_name}, package).arguments
            assert all(arguments[name] is not None for name in required), cls.op_name
    assert with_required > 620


def test_the_examples_call_the_packages_own_functions(package):  # noqa: F811
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    report, told = [], 0
    for cls, function in linked(package):
        assert "from ndops import" not in function.__doc__
        assert f"ndops.{cls.namespace}.{cls.function_name}(" not in function.__doc__
        scope = dict(vars(importlib.import_module(function.__module__)))
        example = doctest.DocTestParser().get_doctest(function.__doc__, scope, cls.op_name, "", 0)
        told += bool(example.examples)
        with warnings.catch_warnings(action="error"):
            runner.run(example, out=report.append)
    assert not report, "".join(report)
    assert told > 650
