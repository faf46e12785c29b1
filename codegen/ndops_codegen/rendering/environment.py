"""The Jinja environment."""

import functools

import jinja2

from . import classes, docstrings, formulas, functions, layout, linked_functions


def render(name: str, /, **context: object) -> str:
    return template(name).render(context).rstrip("\n")


def render_formatted(name: str, /, **context: object) -> str:
    """Render a template, and have black format the result if a line is too long."""
    return layout.tidy(render(name, **context))


@functools.cache
def template(name: str) -> jinja2.Template:
    found = _environment().get_template(f"{name}.jinja")
    found.globals = dict(found.globals)  # each render copies them, and a ChainMap copies slowly
    return found


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ndops_codegen.rendering"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=jinja2.FileSystemBytecodeCache(pattern="ndops-%s.cache"),
        optimized=False,  # the templates have no constants to fold, and looking for them is slow
    )
    environment.filters |= {
        "code": layout.lay_out,
        "statement": layout.statement,
        "formula_statement": formulas.formula_statement,
        "literal": layout.literal,
        "docstring": docstrings.docstring,
    }
    environment.globals |= {
        "code": layout.from_pattern,
        "literal": layout.literal,
        "prefixed": layout.prefixed,
        "functions": functions,
        "linked_functions": linked_functions,
        "classes": classes,
    }
    return environment
