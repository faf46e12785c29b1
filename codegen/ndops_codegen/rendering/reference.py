"""Render a Markdown reference: an index, and a page for each namespace."""

from __future__ import annotations

from ..model import Op, Package
from . import markdown, op_docs
from .doc_blocks import Kind, blocks
from .environment import template
from .layout import lay_out


def _summary(op: Op) -> str:
    first = next((block for block in blocks(op.doc) if block.kind == Kind.PARAGRAPH), None)
    return f": {markdown.inline(first.text, _page_name(op.namespace))}" if first else ""


def _entry(entry: op_docs.Entry) -> str:
    """A list item. The first paragraph stands beside the name, and the other blocks below it."""
    line, rest = f"- `{entry.name}` ({markdown.inline(entry.type)})", entry.blocks
    if rest and rest[0].kind == Kind.PARAGRAPH:
        line, rest = f"{line}: {markdown.inline(rest[0].text)}", rest[1:]
    return f"{line}\n\n{markdown.body(rest, depth=1)}\n" if rest else line


def _page_name(namespace: str) -> str:
    return "index-ops.md" if namespace == "index" else f"{namespace}.md"


def render_reference(package: Package) -> dict[str, str]:
    helpers = {"markdown": markdown, "entry": _entry, "summary": _summary, "page": _page_name}
    namespaces = {name: ops for name, ops in package.namespaces.items() if ops}
    files = {"index.md": template("index.md").render(namespaces=namespaces, **helpers)}
    for namespace, ops in namespaces.items():
        configs = [
            (config, blocks(config.doc), op_docs.config_entries(config))
            for config in package.configs
            if config.namespace == namespace
        ]
        files[_page_name(namespace)] = template("namespace.md").render(
            namespace=namespace,
            ops=[(op, lay_out(op_docs.signature(op)), op_docs.docs_of(op)) for op in ops],
            configs=configs,
            **helpers,
        )
    return files
