"""The figures as a Markdown table and a chart."""

import html
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from .measure import Row

Sections = Mapping[str, Sequence[Row]]
_MARK = "<!-- `make bench WRITE=1` writes all that follows. -->"


def table(sections: Sections) -> str:
    lines = []
    for title, rows in sections.items():
        lines += [f"### {title}", "", "| Work | Against | Ratio | Target |", "|---|---|---|---|"]
        for row in rows:
            verdict = (
                ""
                if row.target is None
                else f"{row.target:.3g}: {'**missed**' if row.is_missed else 'met'}"
            )
            lines.append(f"| {row.work} | {row.rival} | {row.ratio:.3g} | {verdict} |")
        lines.append("")
    return "\n".join(lines)


def chart(rows: Sequence[Row]) -> str:
    """A bar for each ratio, from 1, on a log scale. A tick marks its target."""

    def across(ratio: float) -> int:
        return round(700 + 45 * max(-4, min(4, math.log2(ratio))))

    height = 22 * len(rows) + 40
    parts = [f'<rect width="970" height="{height}" fill="white"/>']
    for ratio, label in ((1 / 8, "1/8"), (1 / 2, "1/2"), (1, "1"), (2, "2"), (8, "8")):
        parts.append(f'<path d="M{across(ratio)} 24V{height}" stroke="#ddd"/>')
        parts.append(f'<text x="{across(ratio)}" y="16" text-anchor="middle">{label}</text>')
    for at, row in enumerate(rows):
        top, (left, right) = 32 + 22 * at, sorted((across(1), across(row.ratio)))
        label = html.escape(f"{row.work} / {row.rival}".replace("`", ""))
        color = "#c4452f" if row.is_missed else "#3b7ea1"
        figure = f"{row.ratio:.2f}{' missed' if row.is_missed else ''}"
        parts += [
            f'<text x="505" y="{top + 11}" text-anchor="end">{label}</text>',
            f'<rect x="{left}" y="{top}" width="{max(right - left, 1)}" height="14" '
            f'fill="{color}"/>',
            f'<path d="M{across(row.target or 1)} {top - 2}v18" stroke="black" stroke-width="2"/>',
            f'<text x="885" y="{top + 11}" fill="{color}">{figure}</text>',
        ]
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="970" height="{height}" '
    return "\n".join([opening + 'font-family="sans-serif" font-size="12">', *parts, "</svg>\n"])


def write_page(page: Path, sections: Sections) -> None:
    with_targets = [row for rows in sections.values() for row in rows if row.target is not None]
    page.with_suffix(".svg").write_text(chart(with_targets), encoding="utf-8", newline="\n")
    method = page.read_text(encoding="utf-8").partition(_MARK)[0]
    picture = "![Each ratio on a log scale. A tick is its target, and red a miss.](performance.svg)"
    page.write_text(
        f"{method}{_MARK}\n\n{picture}\n\n{table(sections)}", encoding="utf-8", newline="\n"
    )
