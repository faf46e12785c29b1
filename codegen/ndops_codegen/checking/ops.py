"""Check one opList block, and make an op of it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from .. import naming
from ..model import FormerName, Op, Output, Package, Parameter, ShapeRule, SlotKind
from ..problems import Report, did_you_mean
from ..reading.node import Node
from . import linking, signature
from .arguments import checked_name, identifier, parse_argument
from .signature import Declared

_MODULE = re.compile(r"\.*[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)
# ND4J's macros fix the output shape of these kinds of op.
_DECLARED_RULES = {
    "OP_IMPL": ShapeRule.SAME,
    "CONFIGURABLE_OP_IMPL": ShapeRule.SAME,
    "BROADCASTABLE_OP_IMPL": ShapeRule.BROADCAST,
    "BROADCASTABLE_BOOL_OP_IMPL": ShapeRule.BROADCAST,
}


def declared_arguments(node: Node, report: Report) -> list[Declared]:
    parsed = ((child, parse_argument(child, report)) for child in node.all("argDescriptor"))
    return [(child, parameter) for child, parameter in parsed if parameter]


def namespace_of(node: Node, file: Node, default: str, report: Report) -> str:
    owner = node if "namespace" in node else file
    given = owner.text("namespace")
    name = naming.namespace_name(given) if given else default
    if given and name != given:
        report.add(
            owner.at("namespace"), "changed-name", f"namespace {given!r} is {name} in Python"
        )
    return name


def build_op(
    node: Node,
    file: Node,
    configs: Mapping[str, Sequence[Declared]],
    catalogue: Callable[[], Package],
    report: Report,
) -> Op:
    """The op, with the names that it wishes for. The package settles clashes."""
    name = checked_name(node, "op", report)
    kernel_module = _kernel_module(node, file, report)
    link = None if kernel_module else _link(name, node, catalogue())
    namespace = namespace_of(node, file, link.namespace if link else "base", report)
    python_name = node.text("pythonName") or name

    declared = _with_configs(node, declared_arguments(node, report), configs, report)
    signature.check_slots(name, declared, report)
    results = [each for each in declared if each[1].slots[0].kind == SlotKind.OUTPUTS]
    arguments = signature.merge_namesakes(
        [each for _, each in declared if each.slots[0].kind != SlotKind.OUTPUTS]
    )
    if link:
        arguments = [each._replace(required=False) for each in arguments]
    arguments = signature.order_and_name(name, arguments, report, linking.MORE if link else ())
    if node.get("random") and not link:
        arguments = signature.with_seed(arguments, node)
    signature.check_operands(name, arguments, report)
    parameters = tuple(each for each in arguments if not each.implied)
    outputs = signature.build_outputs(name, results, parameters, report)
    class_name = naming.class_name(node.text("className") or python_name)
    result_name = naming.class_name(node.text("resultName") or class_name)
    legacy = node.get("legacy")
    op = Op(
        name=name,
        namespace=namespace,
        function_name=naming.function_name(python_name),
        class_name=class_name,
        place=node.place,
        result_name=result_name if len(outputs) > 1 else "",
        doc=node.text("doc"),
        example=tuple(line for each in node.all("example") for line in each.split("\n")),
        parameters=parameters,
        implied=tuple(each for each in arguments if each.implied),
        outputs=_with_declared_dtype(node, outputs),
        kernel_module=kernel_module,
        shape_rule=_shape_rule(node, outputs, report),
        custom_slots=bool(node.get("customSlots")),
        gradient_op=node.text("gradientOp"),
        gradient_function=identifier(node, "gradientFunction", report),
        no_gradient=node.text("noGradient"),
        legacy=(legacy.get("opType", 0), legacy.get("opNum", 0)) if legacy else None,
        aliases=tuple(sorted(set(node.all("alias")) - {name})),
        onnx_names=tuple(node.all("onnxName")),
        tensorflow_names=tuple(node.all("tensorflowName")),
        java_names=tuple(node.all("javaName")),
        deprecated=node.get("deprecated"),
        former_names=tuple(
            sorted({_former_name(each, namespace) for each in node.all("formerName")})
        ),
        configs=tuple(sorted(naming.class_name(each) for each in node.all("config"))),
    )
    _check_whole(op, node, link, report)
    return _linked(op, node, arguments, link, report) if link else op


def _link(name: str, node: Node, catalogue: Package) -> Op | None:
    names = [name, *(former.rpartition(".")[2] for former in node.all("formerName"))]
    return next((catalogue.by_name[each] for each in names if each in catalogue.by_name), None)


def _linked(op: Op, node: Node, arguments: Sequence[Parameter], link: Op, report: Report) -> Op:
    is_namesake = op.name == link.name
    if op.has_gradient or "shapeRule" in node or op.custom_slots:
        report.add(
            node.place,
            "catalogue-mismatch",
            f"{op.name} is linked, so the catalogue's rules replace its own; "
            "name a kernelModule to keep them",
        )
    op = replace(
        op,
        link=link,
        doc=op.doc or link.summary,
        parameters=linking.linked_parameters(op.name, op.place, arguments, link, report),
        implied=(),
        shape_rule="",
        custom_slots=False,
        gradient_op="",
        gradient_function="",
        result_name=naming.class_name(node.text("resultName")),
        onnx_names=op.onnx_names or link.onnx_names * is_namesake,
        tensorflow_names=op.tensorflow_names or link.tensorflow_names * is_namesake,
        java_names=op.java_names or link.java_names * is_namesake,
    )
    return linking.linked_result(op, link, "resultName" in node)


def _kernel_module(node: Node, file: Node, report: Report) -> str:
    owner = node if "kernelModule" in node else file
    module = owner.text("kernelModule")
    if module and not (_MODULE.fullmatch(module) and all(map(naming.is_free, module.split(".")))):
        message = (
            f"kernelModule must be a Python module's name, such as acme.kernels, not {module!r}"
        )
        report.add(owner.at("kernelModule"), "bad-field", message)
    return module


def _with_configs(
    node: Node, declared: list[Declared], configs: Mapping[str, Sequence[Declared]], report: Report
) -> list[Declared]:
    """Add the arguments of the op's configs, except those that it declares itself."""
    own = {each.schema_name for _, each in declared}
    for name in sorted(set(node.all("config"))):
        if name not in configs:
            message = f"there is no config {name!r}{did_you_mean(name, configs)}"
            report.add(node.at("config"), "unknown-reference", message)
        declared += [each for each in configs.get(name, ()) if each[1].schema_name not in own]
    return declared


def _shape_rule(node: Node, outputs: Sequence[Output], report: Report) -> str:
    if "shapeRule" in node:
        return identifier(node, "shapeRule", report)
    if all(output.like for output in outputs):
        return ShapeRule.LIKE
    is_list = any(output.many for output in outputs)
    return "" if is_list else _DECLARED_RULES.get(node.text("opDeclarationType"), "")


def _with_declared_dtype(node: Node, outputs: tuple[Output, ...]) -> tuple[Output, ...]:
    if node.get("opDeclarationType") != "BROADCASTABLE_BOOL_OP_IMPL":
        return outputs
    return tuple(output._replace(dtype=output.dtype or "bool") for output in outputs)


def _former_name(text: str, namespace: str) -> FormerName:
    old_namespace, _, name = text.rpartition(".")
    return FormerName(
        name,
        naming.namespace_name(old_namespace) if old_namespace else namespace,
        naming.function_name(name),
        naming.class_name(name),
    )


def _check_whole(op: Op, node: Node, link: Op | None, report: Report) -> None:
    if sum(map(bool, (op.gradients, op.gradient_op, op.gradient_function, op.no_gradient))) > 1:
        message = "give only one of gradient formulas, gradientOp, gradientFunction and noGradient"
        report.add(node.place, "bad-field", f"{op.name}: {message}")
    if not op.kernel_module and not link:
        for field in ("gradientFunction", "customSlots"):
            if field in node:
                report.add(node.at(field), "bad-field", f"{op.name}: {field} needs a kernelModule")
    if not link:
        undocumented = [each.name for each in op.parameters if not each.doc.strip()]
        if not op.doc.strip():
            report.add(node.place, "missing-doc", f"{op.name} has no doc")
        elif undocumented:
            report.add(
                node.place, "missing-doc", f"{op.name} has no doc for {', '.join(undocumented)}"
            )
