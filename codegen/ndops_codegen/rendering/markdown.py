"""A doc as Markdown that CommonMark and Python-Markdown read alike.

Lists, links, code and maths keep their meaning. All else is shown as the text that it is.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..problems import printable
from . import doc_blocks
from .doc_blocks import INLINE_MATHS, Block, Kind

_URL_PART = r"""[^\s<>()\[\]"`\\]"""
_URL = rf"(?:https?://|mailto:)(?:{_URL_PART}|\({_URL_PART}*\))+"
_SPAN = re.compile(
    r"(?P<code>(?<!`)(?P<ticks>`{1,2})[^`]+(?P=ticks)(?!`))"
    r"|(?P<dollar>\\\$)"
    rf"|(?P<maths>{INLINE_MATHS})"
    # A target that is no URL is a plain path, so that it cannot spell another scheme.
    rf"""|(?<![\w!\]])\[(?P<label>[^\[\]]+)\]\((?P<target>{_URL}|[\w./#-]+)(?: "[^"]*")?\)"""
    rf"|<(?P<bracketed>{_URL})>"
    rf"|\b(?P<bare>(?=http){_URL}(?<![.,;:!?'*]))"
)
_MARKUP = re.compile(
    r"[\\`*\[\]<>~&#${]|(?<! )\||\|(?! )|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])"
    r"|^[-+=]|^\d+[.)](?= |$)"
)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"} | {
    mark: f"&#{ord(mark)};" for mark in "\\`|~$="
}
"""The marks that one of the two dialects does not let a backslash escape."""

_TEX_MARKUP = re.compile(
    r"\\(?:begin|end)\{\w+\*\}|\\operatorname\*|\\[\\{}|,;!]|(?<! )\*|\*(?! )"
    r"|<(?=\S)|&(?=#?\w+;)|\](?=[(:\[])"
)
_TEX_SYNONYMS = {
    "\\\\": r"\cr ",
    r"\{": r"\lbrace ",
    r"\}": r"\rbrace ",
    r"\|": r"\Vert ",
    r"\,": r"\thinspace ",
    r"\;": r"\thickspace ",
    r"\!": r"\negthinspace ",
    "*": r"\ast ",
    "<": "< ",
    "&": "& ",
    "]": "]{}",
}
_OPENS_EMPHASIS = re.compile(r"(?<![A-Za-z0-9\\])_")
_CLOSES_EMPHASIS = re.compile(r"_.*_(?![A-Za-z0-9])")


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda mark: _ENTITIES.get(mark[0], f"{mark[0][:-1]}\\{mark[0][-1]}"), text)


def _tex(formula: str, may_emphasize: bool) -> str:
    """The same formula, spelt so that Markdown finds no markup in it.

    Escapes would not do, since a renderer that knows maths hands them on to TeX.
    """
    formula = _TEX_MARKUP.sub(lambda mark: _TEX_SYNONYMS.get(mark[0], mark[0]), formula)
    return (_OPENS_EMPHASIS.sub(" _ ", formula) if may_emphasize else formula).strip()


def _may_emphasize(text: str) -> bool:
    return bool(_CLOSES_EMPHASIS.match(text, max(text.find("_"), 0)))


def inline(text: str, page: str = "") -> str:
    """One line of running text. `page` is where its links to a bare `#anchor` lead."""
    text = printable(text)
    may_emphasize = "$" in text and _may_emphasize(text)
    parts: list[str] = []
    end = 0
    for span in _SPAN.finditer(text):
        parts += _escaped(text[end : span.start()]), _span(span, page, may_emphasize)
        end = span.end()
    return "".join([*parts, _escaped(text[end:])])


def _span(span: re.Match[str], page: str, may_emphasize: bool) -> str:
    if span["code"]:
        return span["code"]
    if span["dollar"]:
        return _ENTITIES["$"]
    if span["maths"]:
        dollars = "$$" if span["maths"].startswith("$$") else "$"
        return dollars + _tex(span["maths"].strip("$"), may_emphasize) + dollars
    if target := span["target"]:
        label = span["label"]
        label = _escaped(label) if "://" in label else inline(label)
        return f"[{label}]({page if target.startswith('#') else ''}{target})"
    return f"<{span['bracketed'] or span['bare']}>"


def fenced(lines: Iterable[str], language: str) -> str:
    return doc_blocks.fenced(printable("\n".join(lines)), language)


def body(blocks: Iterable[Block], depth: int = 0) -> str:
    """The blocks, within `depth` list items."""
    lines = []
    for has_gap, block in doc_blocks.with_gaps(blocks):
        lines += [""] if has_gap else []
        if block.kind == Kind.CODE:
            lines.append(fenced([block.text], block.mark or "text"))
            depth = 0  # Python-Markdown knows a fence only at the margin, which ends the list
            continue
        margin = "    " * (depth + block.depth)
        lines += [margin + line for line in _lines(block)]
    return "\n".join(lines)


def _lines(block: Block) -> list[str]:
    if block.kind == Kind.MATHS:
        formula = printable(" ".join(block.text.split()))
        formula = _tex(formula, _may_emphasize(formula))
        could_start_a_block = re.match(r"[-+=>#~_|:<\[]|\d+[.)]( |$)", formula)
        return ["$$", "{}" + formula if could_start_a_block else formula, "$$"]
    if block.kind == Kind.ITEM:
        mark = f"{block.mark[:-1]}." if block.mark[0].isdigit() else "-"
        return [f"{mark} {inline(block.text)}"]
    return [inline(block.text)]
