"""ND4J's second name for least squares."""

from ..linalg.solving import lstsq, lstsq_specs

solve_ls = lstsq
solve_ls_specs = lstsq_specs
