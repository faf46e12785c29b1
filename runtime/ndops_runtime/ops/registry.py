"""Find op classes: by name in a generated package, and by id for custom ops."""

from __future__ import annotations

import contextlib
import functools
import importlib
import re
import sys
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from ..errors import UnknownOpError
from ..public_paths import public
from ..signature.deprecation import warn, warn_former
from ..signature.kernel_functions import module_name

if TYPE_CHECKING:
    from .op import Op

_tables: dict[str, OpTable] = {}
_custom: dict[tuple[str, str], type[Op]] = {}


@public("ndops.runtime")
class OpTable:
    """A generated package's ops by name. It loads a class when first asked for it."""

    def __init__(
        self,
        package: str | None,
        *,
        ops: Mapping[str, tuple[str, str]],
        aliases: Mapping[str, str],
        former_names: Mapping[str, str],
        former_classes: Mapping[str, str],
        former_ids: Collection[str],
        onnx: Mapping[str, str],
        tensorflow: Mapping[str, str],
    ) -> None:
        self._package = package
        self._loaded: dict[str, type[Op]] = {}
        self._ops = ops
        self._aliases = aliases
        self._former_names = former_names
        self._former_classes = former_classes
        self._former_ids = former_ids
        self._frameworks = {"ONNX": onnx, "TensorFlow": tensorflow}
        _tables[package or ""] = self

    def op_names(self) -> list[str]:
        """The schema name of every op, sorted. Aliases are left out."""
        return sorted(self._ops)

    def op_class(
        self, name: str | None = None, *, tensorflow: str | None = None, onnx: str | None = None
    ) -> type[Op]:
        """The class of an op, by its schema name, an alias, or its name in another framework.

        Raises KeyError if there is no such op.
        """
        if [name, tensorflow, onnx].count(None) != 2:
            raise TypeError("op_class takes one of a name, tensorflow= and onnx=")
        if name is None:
            framework, foreign = ("TensorFlow", tensorflow) if onnx is None else ("ONNX", onnx)
            if foreign not in self._frameworks[framework]:
                raise KeyError(f"no op has the {framework} name {foreign!r}")
            name = self._frameworks[framework][foreign or ""]
        if name in self._former_names:
            warn_former(name, self._former_names[name])
            name = self._former_names[name]
        name = self._aliases.get(name, name)
        if name not in self._ops:
            import difflib

            near = difflib.get_close_matches(str(name), [*self._ops, *self._aliases])
            hint = f"; did you mean {' or '.join(map(repr, near))}?" if near else ""
            raise KeyError(f"no op is named {name!r}{hint}")
        return self._load(*self._ops[name])

    def class_named(self, class_name: str) -> type[Op]:
        """What `ops.<class_name>` stands for."""
        if class_name in self._former_classes:
            warn_former(class_name, self._former_classes[class_name])
            class_name = self._former_classes[class_name]
        if class_name not in self._namespaces:
            raise AttributeError(f"module '{self._package}.ops' has no attribute {class_name!r}")
        return self._load(self._namespaces[class_name], class_name)

    @functools.cached_property
    def _namespaces(self) -> dict[str, str]:
        return {class_name: namespace for namespace, class_name in self._ops.values()}

    def _load(self, namespace: str, class_name: str) -> type[Op]:
        if class_name not in self._loaded:
            module = importlib.import_module(f"{self._package}.ops._{namespace}")
            self._loaded[class_name] = getattr(module, class_name)
        return self._loaded[class_name]

    def known_as(self, guess: str) -> list[type[Op]]:
        """The ops that go by this name anywhere, whatever its case and underscores."""
        known = [(spelt, name) for name, (_, cls) in self._ops.items() for spelt in (name, cls)]
        for names in (self._aliases, *self._frameworks.values()):
            known += names.items()
        meant = {name for spelt, name in known if _folded(spelt) == _folded(guess)}
        return [self.op_class(name) for name in sorted(meant)]

    def with_id(self, custom_id: str) -> type[Op] | None:
        """The op of this package that has this id, or had it before it was renamed or moved.

        An id with no library also matches, since the schema may have gained its `library` later.
        """
        library, path = _split(custom_id)
        namespace, _, name = path.partition(".")
        place = self._ops.get(self._former_names.get(name, name))
        if place is None or not (place[0] == namespace or path in self._former_ids):
            return None
        own_id = self._load(*place).custom_id
        is_ours = own_id is not None and library in ("", _split(own_id)[0])
        return self.op_class(name) if is_ours else None


def known_as(package: str, guess: str) -> list[type[Op]]:
    return _tables[package].known_as(guess)


def users_packages() -> list[str]:
    """The generated packages that have been imported, besides ndops."""
    return [package for package in list(_tables) if package != "ndops" and package in sys.modules]


def users_op_named(framework: str, foreign: str) -> type[Op] | None:
    """The op with this name in ONNX or TensorFlow, among the packages that users have imported."""
    for package in users_packages():
        with contextlib.suppress(KeyError):
            return _tables[package].op_class(**{framework.lower(): foreign})
    return None


def _split(custom_id: str) -> tuple[str, str]:
    """The library and the "namespace.name" of an id. Only a name can hold another colon."""
    found = re.fullmatch(r"([\w.-]+):(\w+\..*)", custom_id, re.DOTALL)
    return (found[1], found[2]) if found else ("", custom_id)


def _folded(name: str) -> str:
    return name.replace("_", "").casefold()


def register_custom(cls: type[Op]) -> None:
    """Remember a class. One defined again in its own module replaces the earlier one."""
    _custom[cls.__module__, cls.__qualname__] = cls


def origin_of(cls: type[Op]) -> dict[str, str] | None:
    """The package and the kernel module of a generated op, to store beside its id.

    They tell it from another package's op of the same name. An id with a library needs neither.
    """
    if "descriptor" not in cls.__dict__ or _split(cls.custom_id or "")[0]:
        return None
    return _place_of(cls)


def _place_of(cls: type[Op]) -> dict[str, str]:
    descriptor = cls.descriptor
    if descriptor.kernels is not None:
        runs = module_name(descriptor.kernels)
    else:
        runs = "catalogue" if descriptor.links_to and not descriptor.definition else ""
    return {"package": cls.__module__.removesuffix(".ops"), "runs": runs}


def _from_origin(
    found: list[type[Op]], custom_id: str, origin: Mapping[str, str]
) -> list[type[Op]]:
    """Keep the classes that match the saved `origin`, and drop other packages' ops of that id.

    A package may have been renamed, or its kernels moved. If both differ, it is another op.
    """
    origins = {cls: _place_of(cls) for cls in found if "descriptor" in cls.__dict__}
    same = [cls for cls in origins if origins[cls]["package"] == origin["package"]]
    alike = [cls for cls in origins if origins[cls]["runs"] == origin["runs"]]
    if same or not origins:
        return same or found
    names = " and ".join(sorted({place["package"] for place in origins.values()}))
    saved = f"the op {custom_id!r} was saved from the package {origin['package']}"
    if not alike:
        return [cls for cls in found if cls not in origins]
    if not origin["runs"] or origin["runs"].startswith("."):
        advice = "Give the schema a library, or choose with custom_ops."
        warn(f"{saved}, which is not imported; that of {names} will run. {advice}", UserWarning)
    return alike


def find_custom(custom_id: str, origin: Mapping[str, str] | None = None) -> type[Op] | None:
    """The class of this id among those defined, or in the generated packages imported."""
    found = [cls for cls in _custom.values() if cls.custom_id == custom_id]
    for package, table in list(_tables.items()):
        if package in sys.modules and (generated := table.with_id(custom_id)) is not None:
            found.append(generated)
    found = [cls for cls in found if _is_current(cls)]
    if origin is not None:
        found = _from_origin(found, custom_id, origin)
    # A script that is also imported defines its classes twice, from one file.
    by_origin = {(_origin(cls), cls.__qualname__): cls for cls in found}
    if len(by_origin) > 1:
        names = " and ".join(f"{cls.__module__}.{cls.__qualname__}" for cls in by_origin.values())
        raise UnknownOpError(
            f"the id {custom_id!r} belongs to both {names}; choose with custom_ops"
        )
    return next(iter(by_origin.values()), None)


def _origin(cls: type[Op]) -> str:
    return getattr(sys.modules.get(cls.__module__), "__file__", None) or cls.__module__


def _is_current(cls: type[Op]) -> bool:
    """A generated class is stale once its package has been unloaded."""
    return "descriptor" not in cls.__dict__ or reference(cls) is cls


def reference(cls: type[Op]) -> Any:
    """What to pickle in place of an op class.

    Pickle cannot name a local class, or one whose notebook cell has run again. Those are stored by
    name, and found again among the registered custom ops.
    """
    found: Any = sys.modules.get(cls.__module__)
    for part in cls.__qualname__.split("."):
        found = getattr(found, part, None)
    return cls if found is cls or cls.custom_id is None else _ByName(cls)


class _ByName:
    def __init__(self, cls: type[Op]) -> None:
        self.cls = cls

    def __deepcopy__(self, memo: object) -> type[Op]:
        return self.cls

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_class, (self.cls.__module__, self.cls.__qualname__)


def dereference(reference: Any) -> type[Op]:
    cls: type[Op] = reference.cls if isinstance(reference, _ByName) else reference
    return cls


@public("ndops.runtime")
def restore_class(module: str, qualname: str) -> type[Op]:
    # multiprocessing runs the main script of a spawned worker under another name.
    for name in (module, "__mp_main__") if module == "__main__" else (module,):
        if (name, qualname) in _custom:
            return _custom[name, qualname]
    raise UnknownOpError(
        f"the custom op {qualname} of module {module} is not defined in this process; "
        "define it at the top level of a module"
    )
