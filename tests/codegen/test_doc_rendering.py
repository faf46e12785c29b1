"""A schema's docs, shapes and formulas in docstrings, in `ndops show` and in the reference."""

import doctest
import html
import inspect
import random
import re

import markdown
import pytest
from markdown_it import MarkdownIt

from ndops_codegen.rendering import docstrings
from ndops_codegen.rendering.doc_blocks import blocks
from ndops_codegen.rendering.markdown import body
from tests.support.schemas import OUT, X, arg, op, quoted

DIALECTS = {
    "commonmark": MarkdownIt().enable(["table", "strikethrough"]).render,
    "mkdocs": markdown.Markdown(extensions=["fenced_code", "tables", "attr_list"]).convert,
}
RICH = r"""By $\frac{a_i}{b}$, as in [the paper](https://example.org/a_(b)?c=1).

Steps:
- first, on
  two lines
  - nested
- second

Then:

1. one
2. two

```python
if a < b:

    >>> 1 / 0
```

$$
y = \sum_i x_i
$$"""


@pytest.fixture(params=DIALECTS)
def to_html(request):
    return DIALECTS[request.param]


def shown(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page)).strip()


def test_a_docstring_keeps_lists_links_code_and_maths(project):
    option = arg("n", "INT64", 0, f"doc: {quoted(RICH)}")
    doc = inspect.getdoc(project.load(op("one", f"doc: {quoted(RICH)}", X, option, OUT)).base.one)
    for indent in ("", "    "):
        for lines in (
            [RICH.partition("\n")[0]],
            ["- first, on two lines", "    - nested", "- second"],
            ["1. one", "2. two"],
            ["```python", "if a < b:"],
            [r"$$y = \sum_i x_i$$"],
        ):
            assert "".join(f"\n{indent}{line}" for line in lines) in f"\n{doc}"
    assert not doctest.DocTestParser().get_examples(doc)


def test_indented_code_keeps_its_blank_lines_and_its_own_indents():
    doc = "Loop:\n\n  for a in b:\n\n      c(a)\n\nDone."
    assert body(blocks(doc)) == "Loop:\n\n```text\nfor a in b:\n\n    c(a)\n```\n\nDone."


def test_a_docstring_does_not_break_a_formula_or_a_link():
    spans = ["$a + b + c + d$", "[a long label](https://example.org)"]
    lines = docstrings.prose(blocks(" and ".join(spans * 6)))
    assert [sum(line.count(span) for line in lines) for span in spans] == [6, 6]


@pytest.mark.parametrize("holder", ["op", "argument"])
def test_the_reference_keeps_lists_links_code_and_maths(project, to_html, holder):
    doc = f"doc: {quoted(RICH)}"
    parts = [doc, X] if holder == "op" else [arg("x", "INPUT_TENSOR", 0, doc)]
    project.generate(op("one", *parts, OUT), "--docs", "docs")
    page = to_html(project.snapshot("docs")["base.md"].decode()).replace("\n", "")
    for wanted in (
        r"$\frac{a_i}{b}$",
        '<a href="https://example.org/a_(b)?c=1">the paper</a>',
        "<ul><li>first, on two lines<ul><li>nested</li></ul></li><li>second</li></ul>",
        "<ol><li>one</li><li>two</li></ol>",
        '<code class="language-python">if a &lt; b:    &gt;&gt;&gt; 1 / 0</code>',
        r"<p>$$y = \sum_i x_i$$</p>",
    ):
        assert wanted in page


@pytest.mark.parametrize(
    "text",
    [
        "Stable for a < 1, ~2 | 3, a|b, &amp; and C:\\dir\\*.",
        "From $5 to $6.",
        "<script>a</script> *f* _g_ ~~h~~ x[i](j) ![d](e) {: onclick=a }",
        "[a](javascript:alert(1)) [b](javascript&colon;c) <javascript:d> [e](data:text/html,f)",
        *("# h", "> k", "---", "===", "1.", "[a]: b", "a ``` b"),
    ],
)
def test_other_text_is_shown_as_it_is(to_html, text):
    page = to_html(body(blocks(text)))
    assert re.findall(r"<(\w+[^>]*)>", page) == ["p"]
    assert shown(page) == text


@pytest.mark.parametrize(
    ("formula", "spelt"),
    [
        (r"$a < b * c_{ij}$", r"$a < b * c_{ij}$"),
        (r"$a<b>c$", r"$a< b>c$"),
        (r"$a*b^*$", r"$a\ast b^\ast$"),
        (r"$\{x\}\,y \\ z$", r"$\lbrace x\rbrace \thinspace y \cr  z$"),
        (r"$\bar{x}_i + y_{j}$", r"$\bar{x} _ i + y_{j}$"),
        ("$$\n- a\n+ b\n$$", "$$\n{}- a + b\n$$"),
    ],
)
def test_tex_is_given_one_formula_whether_or_not_markdown_knows_maths(to_html, formula, spelt):
    source = body(blocks(formula))
    assert source == shown(to_html(source)) == spelt


PIECES = [
    *("``", "```", "~~~", "$$", "<b>", "<script>", "</script>", "<!--", "-->", "<?"),
    *("](", "javascript:a", "http://a.b", "&#58;", ">>>"),
    *'`$\\[]()<>!*_#|-a:"{}',
    *("\n", "\n\n", "\n  ", "\n    ", " ", "\n- ", "\n1. ", "\n```\n", "\r", "\t", "{: id=a }"),
    *("[a](", "[a](b)", "<img src=a>"),
]


def test_no_doc_becomes_html_a_script_link_or_a_doctest(to_html):
    rng = random.Random(0)
    allowed = r'p|ul|ol( start="\d+")?|li|pre|code( class="language-[\w+-]*")?|em|strong'
    allowed += r'|a href="(http://[^"]*|[\w./#-]*)"'
    for _ in range(1500):
        doc = "".join(rng.choices(PIECES, k=rng.randint(1, 14)))
        found = blocks(doc)
        for source in (body(found), f"- a\n\n{body(found, depth=1)}"):
            tags = re.findall(r"<(?!/)([^>]*)>", to_html(source))
            assert all(re.fullmatch(allowed, tag) for tag in tags), (doc, source, tags)
        assert not doctest.DocTestParser().get_examples("\n".join(docstrings.prose(found))), doc


def test_shapes_conditions_and_the_definition_are_stated(project):
    schema = op(
        "halves",
        arg("x", "INPUT_TENSOR", 0, 'shape: "*batch d" doc: "Rows."'),
        arg("gain", "INPUT_TENSOR", 1, 'shape: ""'),
        'require: "d % 2 == 0; d > 0" let: "h = d // 2; spare = x; low = x[..., :h]"',
        arg("y", "OUTPUT_TENSOR", 0, 'shape: "*batch d//2" definition: "low * gain"'),
    )
    project.generate(schema, "--docs", "docs")
    for text in (
        project.load().base.halves.__doc__,
        project.ndops("show", "halves", "--schema", "ops.pbtxt"),
        project.snapshot("docs")["base.md"].decode(),
    ):
        for wanted in (
            "Rows. Shape `*batch d`.",
            "A scalar.",
            "Shape `*batch d//2`.",
            "Requires `d % 2 == 0` and `d > 0`.",
            "h = d // 2 low = x[..., :h] y = low * gain",
        ):
            assert wanted in " ".join(text.split())
        assert not re.search("ND4J|[sS]lots|inputs:", text)
