"""`**Config` in a formula's call."""

SCHEMA = """
config {
  name: "LineConfig"
  argDescriptor { name: "slope" argType: DOUBLE doubleValue: 1 }
  argDescriptor { name: "offset" argType: DOUBLE argIndex: 1 doubleValue: 0 }
}
formula { name: "along" inputs: "x, offset, slope" outputs: "line(x, **LineConfig)" }
opList {
  name: "line" config: "LineConfig"
  argDescriptor { name: "x" argType: INPUT_TENSOR dtypes: FLOATS }
  argDescriptor { name: "y" argType: OUTPUT_TENSOR definition: "slope * x + offset" }
}
opList {
  name: "twice" config: "LineConfig"
  argDescriptor { name: "x" argType: INPUT_TENSOR dtypes: FLOATS }
  argDescriptor { name: "y" argType: OUTPUT_TENSOR
                  definition: "line(along(x, **LineConfig), **LineConfig)" }
}
"""


def test_a_config_passes_on_each_of_its_options(library):
    assert library(SCHEMA, "config_kit").base.twice(1.0, slope=2, offset=3) == 13


def test_a_config_goes_by_its_name_in_the_schema(project):
    package = project.load(SCHEMA.replace("LineConfig", "line_config"))
    assert package.base.twice(1.0, slope=2, offset=3) == 13


def test_a_config_passes_on_what_a_let_has_made_of_an_option(project):
    package = project.load(SCHEMA.replace('name: "twice"', 'name: "twice" let: "slope = -slope"'))
    assert package.base.twice(1.0, slope=2, offset=3) == 1
    assert "slope = -slope" in package.base.twice.__doc__


def test_the_callee_must_take_each_option_once(project):
    def message(call):
        return project.generate(SCHEMA.replace("line(x, **LineConfig)", call), status=2)

    assert "given slope twice" in message("line(x, slope=2, **LineConfig)")
    assert "given slope but has no such parameter" in message("sigmoid(x, **LineConfig)")
    assert "is not allowed" in message("line(x, **OtherConfig)")
