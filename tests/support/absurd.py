"""Call ops with absurd options, under limits on memory and time.

It runs as a process of its own, since a failure may kill it. It prints each op's name as it
begins, and each fault after a tab.
"""

import contextlib
import io
import resource
import signal
import sys
import warnings

import numpy as np

import ndops
from tests.support.samples import samples_of

SIZES = (2**31, 2**62, -(2**62))
MEMORY = 2**30  # bytes, on top of what the process has
SECONDS = 2  # of the processor's time for one call, after which the system ends the process


def _with_each_changed(values, size):
    yield [size] * len(values)
    if len(values) > 1:
        yield [*values[:-1], size]


def absurd_changes(op):
    """Each integer option, and each tensor of sizes or positions, made absurd in turn."""
    for parameter in op.descriptor.parameters:
        value = op.arguments[parameter.name]
        for size in SIZES:
            if parameter.kind in ("integer", "scalar") and not parameter.choices:
                if isinstance(value, tuple):
                    for changed in _with_each_changed(value, size):
                        yield {parameter.name: changed}
                else:
                    yield {parameter.name: size}
            elif parameter.dtypes == "indices" and isinstance(value, np.ndarray) and value.size:
                for changed in _with_each_changed(value.ravel().tolist(), size):
                    yield {parameter.name: np.reshape(changed, value.shape).astype(np.int64)}


def has_small_results(op):
    with contextlib.suppress(ndops.OpError):
        return all(spec.size is not None and spec.size < 2**20 for spec in op.output_specs())
    return False


def faults_of(name):
    for op in samples_of(name)[:3]:
        for change in absurd_changes(op):
            signal.setitimer(signal.ITIMER_PROF, SECONDS)
            try:
                with contextlib.redirect_stdout(io.StringIO()):
                    ndops.execute(op.replace(**change))
            except ndops.OpError as error:
                if isinstance(error, MemoryError) and has_small_results(op.replace(**change)):
                    yield f"{change} takes all memory, for a small result"
            except Exception as error:
                yield f"{change} raises {error!r}"
            signal.setitimer(signal.ITIMER_PROF, 0)


def main(names):
    warnings.simplefilter("ignore")
    for name in names:  # all that is ever loaded counts towards the memory in use
        with contextlib.redirect_stdout(io.StringIO()):
            ndops.execute(samples_of(name)[0])
    with open("/proc/self/statm") as sizes:
        limit = int(sizes.read().split()[0]) * resource.getpagesize() + MEMORY
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for name in names:
        print(name, flush=True)
        for fault in faults_of(name):
            print("\t" + " ".join(fault.split()), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
