"""Render a Markdown reference: an index, and a page for each namespace."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..model import Package
from ..problems import printable
from . import manual
from .environment import template
from .layout import lay_out

_CODE_SPAN = re.compile(r"(`[^`\n]+`)")
_MARKUP = re.compile(
    r"[\\`*\[\]<>|~&#$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|^[-+=]|(?<=\d)[.)](?= )"
)


def _text(text: str) -> str:
    """Schema text as Markdown that shows just that text. Only `code` keeps its meaning."""
    if text.startswith("    "):
        return _fenced(text.split("\n"), "text")
    parts = [printable(text)] if "``" in text else _CODE_SPAN.split(printable(text))
    return "".join(
        part if at % 2 else _MARKUP.sub(r"\\\g<0>", part) for at, part in enumerate(parts)
    )


def _fenced(lines: Sequence[str], language: str) -> str:
    body = printable("\n".join(lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"


def _page_name(namespace: str) -> str:
    return "index-ops.md" if namespace == "index" else f"{namespace}.md"


def render_reference(package: Package) -> dict[str, str]:
    helpers = {"text": _text, "fenced": _fenced, "page": _page_name}
    namespaces = {name: ops for name, ops in package.namespaces.items() if ops}
    files = {"index.md": template("index.md").render(namespaces=namespaces, **helpers)}
    for namespace, ops in namespaces.items():
        configs = [
            (config, manual.config_entries(config))
            for config in package.configs
            if config.namespace == namespace
        ]
        files[_page_name(namespace)] = template("namespace.md").render(
            namespace=namespace,
            ops=[(op, lay_out(manual.signature(op)), manual.manual_of(op)) for op in ops],
            configs=configs,
            **helpers,
        )
    return files
