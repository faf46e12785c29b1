"""Check one opList block, and make an op of it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from .. import naming
from ..model import (
    CATALOGUE_KERNELS,
    FormerName,
    Formula,
    FunctionPath,
    Op,
    Output,
    Package,
    Parameter,
    ShapeRule,
    SlotKind,
)
from ..problems import Report, did_you_mean
from ..reading.node import Node
from . import linked_signatures, signature
from .arguments import checked_name, identifier, parse_argument, with_arg_indexes
from .linked_meanings import known_patches
from .patches import patched, with_fallback_patch
from .signature import Declared

# ND4J's macros fix the output shape of these kinds of op.
_DECLARED_RULES = {
    "OP_IMPL": ShapeRule.SAME,
    "CONFIGURABLE_OP_IMPL": ShapeRule.SAME,
    "BROADCASTABLE_OP_IMPL": ShapeRule.BROADCAST,
    "BROADCASTABLE_BOOL_OP_IMPL": ShapeRule.BROADCAST,
}


def declared_arguments(arguments: Sequence[Node], report: Report) -> list[Declared]:
    parsed = ((node, parse_argument(node, report)) for node in arguments)
    return [(node, parameter) for node, parameter in parsed if parameter]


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
    patches: Sequence[Node],
    configs: Mapping[str, Node],
    catalogue: Callable[[], Package],
    report: Report,
) -> Op:
    """Build one op. Its Python names may still clash with others, which `build_package` mends."""
    name = checked_name(node, "op", report)
    # Linking goes by what the op's own file says, so that a patch never undoes it.
    is_own = _kernel_module(node, file, report) or "kernel" in node or _is_defined(node)
    link = None if is_own else _link(name, node, catalogue())
    blocks = _all_arguments(node, patches, configs, report)
    if link and name in known_patches():
        blocks = with_fallback_patch(blocks, known_patches()[name])
    if patches:
        node = patched(node, blocks, patches, report)
        blocks = node.all("argDescriptor")
    kernel_module = _kernel_module(node, file, report)
    named_kernel = _named_kernel(node, kernel_module, report)
    kernel_module = kernel_module or (named_kernel.module if named_kernel else "")
    namespace = namespace_of(node, file, link.namespace if link else "base", report)
    python_name = node.text("pythonName") or name

    declared = declared_arguments(blocks, report)
    is_catalogue_or_linked = link is not None or kernel_module.startswith(CATALOGUE_KERNELS)
    signature.check_slots(name, declared, report, minds_gaps=is_catalogue_or_linked)
    results = [(block, result) for block, result in declared if _is_output(result)]
    arguments = signature.merge_namesakes(
        [argument for _, argument in declared if not _is_output(argument)]
    )
    optional = {argument.schema_name for argument in arguments if not argument.required}
    if link:
        arguments = [argument._replace(required=False, implied=False) for argument in arguments]
    arguments = signature.order_and_name(
        name, arguments, report, linked_signatures.MORE if link else ()
    )
    if node.get("random") and not link:
        arguments = signature.with_seed(arguments, node.place)
    signature.check_operands(name, arguments, report)
    parameters = tuple(argument for argument in arguments if not argument.implied)
    outputs = signature.build_outputs(name, results, parameters, report)
    if "gradientOf" in node:
        outputs = signature.like_their_inputs(outputs, parameters)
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
        example=tuple(line for text in node.all("example") for line in text.split("\n")),
        parameters=parameters,
        implied=tuple(argument for argument in arguments if argument.implied),
        outputs=_with_declared_dtype(node, outputs),
        kernel_module=kernel_module,
        named_kernel=named_kernel,
        has_positional_kernel=named_kernel is not None,
        shape_rule=_shape_rule(node, outputs, report),
        custom_slots=bool(node.get("customSlots")),
        slots_like=node.text("slotsLike"),
        gradient_op=node.text("gradientOp"),
        gradient_of=node.text("gradientOf"),
        gradient_function=identifier(node, "gradientFunction", report),
        definition_function=identifier(node, "definitionFunction", report),
        lets=tuple(Formula(*placed) for placed in node.placed("let")),
        requirements=tuple(Formula(*placed) for placed in node.placed("require")),
        has_effects=bool(node.get("effects")),
        elements_from=node.text("elementsFrom").lower(),
        is_extension=bool(node.get("extension")),
        library=file.text("library"),
        no_gradient=node.text("noGradient"),
        legacy=(legacy.get("opType", 0), legacy.get("opNum", 0)) if legacy else None,
        aliases=tuple(sorted(set(node.all("alias")) - {name})),
        onnx_names=tuple(node.all("onnxName")),
        tensorflow_names=tuple(node.all("tensorflowName")),
        java_names=tuple(node.all("javaName")),
        deprecated=node.get("deprecated"),
        former_names=tuple(
            sorted({_former_name(former, namespace) for former in node.all("formerName")})
        ),
        configs=tuple(sorted(naming.class_name(config) for config in node.all("config"))),
    )
    _check_whole(op, node, link, report)
    if not link:
        return op
    own = op if patches else _without_own_rules(op, node, report)
    return _linked(own, node, optional, link, report)


def _is_output(argument: Parameter) -> bool:
    return argument.slots[0].kind == SlotKind.OUTPUTS


def _link(name: str, node: Node, catalogue: Package) -> Op | None:
    names = [name, *(former.rpartition(".")[2] for former in node.all("formerName"))]
    found = (catalogue.by_name[name] for name in names if name in catalogue.by_name)
    return next((op for op in found if not op.is_extension), None)


def _without_own_rules(op: Op, node: Node, report: Report) -> Op:
    """Only a patch can give a linked op rules of its own."""
    if not (op.has_gradient or op.no_gradient or "shapeRule" in node or op.custom_slots):
        return op
    report.add(
        node.place,
        "catalogue-mismatch",
        f"{op.name} is linked, so the catalogue's rules replace its own; "
        "name a kernelModule to keep them, or put them in a patch",
    )
    return replace(
        op,
        parameters=tuple(parameter._replace(gradient=None) for parameter in op.parameters),
        shape_rule="",
        gradient_op="",
        gradient_function="",
        no_gradient="",
    )


def _linked(op: Op, node: Node, optional: Collection[str], link: Op, report: Report) -> Op:
    if not op.kernel_module and (op.gradient_function or op.definition_function):
        report.add(node.place, "bad-field", f"{op.name}: a function needs a kernelModule")
    if (
        op.requirements
        or op.gradient_of
        or any(one.shape for one in op.parameters)
        or any(one.shape for one in op.outputs)
    ):
        message = (
            "so the catalogue's shapes and conditions hold; name a kernelModule to keep its own"
        )
        report.add(node.place, "catalogue-mismatch", f"{op.name} is linked, {message}")
    has_own_shapes = "shapeRule" in node or op.is_defined
    if op.definitions and len(op.outputs) != len(link.outputs):
        message = f"{op.name} has {len(link.outputs)} outputs in the catalogue, so give it a kernel"
        report.add(op.definitions[0].place, "bad-field", message)
    source = link if op.name == link.name else op
    names_its_result = "resultName" in node
    result_name = (
        naming.class_name(node.text("resultName")) if names_its_result else link.result_name
    )
    return replace(
        op,
        link=link,
        outputs=linked_signatures.linked_outputs(op, link, names_its_result),
        doc=op.doc or link.summary,
        parameters=tuple(
            one._replace(shape=None) if one.shape else one
            for one in linked_signatures.linked_parameters(op, optional, link, report)
        ),
        shape_rule=op.shape_rule if has_own_shapes else "",
        custom_slots=False,
        requirements=(),
        gradient_of="",
        has_effects=op.has_effects or link.has_effects,
        result_name=result_name if len(link.outputs) > 1 else "",
        onnx_names=op.onnx_names or source.onnx_names,
        tensorflow_names=op.tensorflow_names or source.tensorflow_names,
        java_names=op.java_names or source.java_names,
    )


def _kernel_module(node: Node, file: Node, report: Report) -> str:
    owner = node if "kernelModule" in node else file
    module = owner.text("kernelModule")
    if module and not naming.is_module(module):
        message = (
            f"kernelModule must be a Python module's name, such as acme.kernels, not {module!r}"
        )
        report.add(owner.at("kernelModule"), "bad-field", message)
    return module


def _named_kernel(node: Node, kernel_module: str, report: Report) -> FunctionPath | None:
    if "kernel" not in node:
        return None
    module, _, name = node.text("kernel").rpartition(".")
    path = FunctionPath(module or kernel_module, name)
    if not (naming.is_module(path.module) and naming.is_module(name)):
        message = (
            "kernel must name a function in the kernelModule, or one with its module, such as "
            f"scipy.special.erf, not {node.text('kernel')!r}"
        )
        report.add(node.at("kernel"), "bad-field", message)
    return path


def _all_arguments(
    node: Node, patches: Sequence[Node], configs: Mapping[str, Node], report: Report
) -> list[Node]:
    """The op's arguments, then those of its configs that it does not declare itself."""
    arguments = node.all("argDescriptor")
    own = {argument.text("name") for argument in arguments}
    owner = next((patch for patch in patches if "config" in patch), node)
    for name in sorted(set(owner.all("config"))):
        if name not in configs:
            message = f"there is no config {name!r}{did_you_mean(name, configs)}"
            report.add(owner.at("config"), "unknown-reference", message)
            continue
        shared = configs[name].all("argDescriptor")
        arguments += [argument for argument in shared if argument.text("name") not in own]
    return with_arg_indexes(arguments)


def _is_defined(node: Node) -> bool:
    arguments = node.all("argDescriptor")
    return "definitionFunction" in node or any("definition" in argument for argument in arguments)


def _shape_rule(node: Node, outputs: Sequence[Output], report: Report) -> str:
    if "shapeRule" in node:
        return identifier(node, "shapeRule", report)
    if all(output.like for output in outputs):
        return ShapeRule.LIKE
    is_stated = all(output.like or (output.shape and not output.many) for output in outputs)
    if is_stated and not _is_defined(node):
        return ShapeRule.SHAPES
    is_list = any(output.many for output in outputs)
    declared = "" if is_list else _DECLARED_RULES.get(node.text("opDeclarationType"), "")
    return declared or (ShapeRule.DEFINITION if _is_defined(node) else "")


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
    if link and (op.named_kernel or op.slots_like):
        message = "a linked op takes no kernel or slotsLike; a patch may give it a kernelModule"
        report.add(node.place, "bad-field", f"{op.name}: {message}")
    if not link and any(parameter.meaning for parameter in op.parameters):
        report.add(node.place, "bad-field", f"{op.name}: means and misnomer are for a linked op")
    if not op.kernel_module and not link:
        for field in ("gradientFunction", "definitionFunction", "customSlots"):
            if field in node:
                report.add(node.at(field), "bad-field", f"{op.name}: {field} needs a kernelModule")
    if not link:
        undocumented = [parameter.name for parameter in op.parameters if not parameter.doc.strip()]
        if not op.doc.strip():
            report.add(node.place, "missing-doc", f"{op.name} has no doc")
        elif undocumented:
            report.add(
                node.place, "missing-doc", f"{op.name} has no doc for {', '.join(undocumented)}"
            )
