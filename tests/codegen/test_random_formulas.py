"""Random formulas give NumPy's values, and random text never gives a broken package.

Set NDOPS_FORMULA_SEEDS to a range, such as 1000:3000, to try others.
"""

import os
import random
import re

import black
import numpy as np

from ndops_runtime.execution import plan
from tests.support import formulas
from tests.support.formulas import assert_same, field, in_graph, option, output, tensor
from tests.support.random_formulas import OPTIONS, RandomOp
from tests.support.schemas import op

SEEDS = range(*map(int, os.environ.get("NDOPS_FORMULA_SEEDS", "0:150").split(":")))


def test_a_random_formula_gives_numpys_values_and_dtypes(library, monkeypatch):
    monkeypatch.setattr(plan, "LARGE", 0)
    drawn = list(map(RandomOp, SEEDS))
    ops = library("".join(one.declared() for one in drawn), "at_random").base
    for one in drawn:
        function, wanted = getattr(ops, one.name), one.by_numpy()
        assert_same(function(**one.arrays, **OPTIONS), wanted, 1e-9, one.formula)
        built = in_graph(function, one.arrays, OPTIONS, "free")
        for route in (formulas.ran, formulas.optimized, formulas.exported):
            assert_same(route(*built), wanted, 1e-9, f"{route.__name__}: {one.formula}")

        narrow = {name: narrowed(array) for name, array in one.arrays.items()}
        for sizes in ("fixed", "free"):
            results = formulas.optimized(*in_graph(function, narrow, OPTIONS, sizes))
            assert_same(results, function(**narrow, **OPTIONS), 1e-4, f"{sizes}: {one.formula}")


def narrowed(array):
    return array.astype({"f": np.float32, "i": np.int32, "b": bool}[array.dtype.kind])


PIECES = [
    *re.split(" ", "x y n m k dims grad output low _ _rt np *batch #n class __import__("),
    *re.split(" ", ". , : ; = := ... ( ) [ ] { } * ** // / % + - ~ @ # ? < =="),
    *re.split(" ", "is in not and or if else for lambda await yield async None True"),
    *re.split(" ", "0 1 -1 2.5 1e999 1e22 1j 0x10 1_0 007 'a' \"'\" b'a' f'{x}' \\ \n \0 é ﬁ ²"),
    *re.split(" ", ".shape .T .dtype .sum( .values range( len( top_k( np.tri( np.einsum( zip("),
]
SOUND = {
    "shape": ["*batch n m", "... #n k", "n m+1 2*k", "n (m-k)//2 _", "*dims n m", "n**2 -m%k"],
    "result": ["*batch n", "? m", "n*m k+1", "min(n,k) 3", ""],
    "require": ["n % 2 == 0; k > 0", "y is None or 0 < m <= k ** 2", "all(i > 0 for i in dims)"],
    "let": [
        "low = x[..., : m // 2]",
        "low, *rest = unstack(x); k = k + 1",
        "low = top_k(x, k=k)[0]",
    ],
    "definition": [
        "low * -x ** 2 if y is None else (x @ y.mT)[1:, ::-1]",
        "stack([x[i] for i, _ in enumerate(dims) if i != 1]).sum(axis=0)",
        "np.where(x > 0, 1e-30, x.astype('float32') / n)",
    ],
    "gradient": ["grad * (1 - output ** 2)", "0", "grad[..., None] * low"],
}


def garbled(seed):
    """An op of sound fields, one of which is changed a little, or is all noise."""
    choices = random.Random(seed)
    texts = {name: sound[0] for name, sound in SOUND.items()}
    name = choices.choice(list(SOUND))
    tokens = re.findall(r"\w+|.", choices.choice(SOUND[name])) if choices.random() < 0.9 else []
    for _ in range(choices.choice([1, 1, 1, 2, 4])):
        at = choices.randint(0, len(tokens))
        tokens[at : at + choices.randint(0, 1)] = choices.choices(PIECES, k=choices.randint(0, 2))
    texts[name] = "".join(tokens)
    return op(
        f"op_{seed}",
        tensor("x", texts["shape"], field("gradient", texts["gradient"])),
        tensor("y", "m #j", "argOptional: true"),
        option("dims", [1]),
        option("k", 2),
        field("require", texts["require"]),
        field("let", texts["let"]),
        output(texts["definition"], texts["result"]),
    )


def test_any_text_gives_a_located_problem_or_a_package_that_imports(project):
    texts = {seed: garbled(seed) for seed in range(4 * SEEDS.start, 4 * SEEDS.stop)}
    sound, seeds = dict(texts), list(texts)
    for start in range(0, len(seeds), 20):  # a report lists only so many problems
        project.write("ops.pbtxt", "".join(texts[seed] for seed in seeds[start : start + 20]))
        errors = re.findall(r".*error: .*", project.ndops("lint", "ops.pbtxt", status=1))
        for error in errors:
            located = re.match(r"ops\.pbtxt:\d+:\d+: error: op_(\d+): ", error)
            assert located, error
            sound.pop(int(located[1]), None)
    assert len(texts) / 20 < len(sound) < len(texts) / 2

    package = project.load("".join(sound.values()))
    assert all(
        package.op_class(f"op_{seed}") and getattr(package.base, f"op_{seed}") for seed in sound
    )
    for name in ("base.py", "ops/_base.py"):
        source = (project.folder / "pkg" / name).read_text()
        assert black.format_str(source, mode=black.Mode()) == source
