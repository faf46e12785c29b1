"""ND4J's second name for least squares."""

from ..linalg.solving import lstsq, lstsq_encode, lstsq_from_nd4j, lstsq_specs

solve_ls = lstsq
solve_ls_specs = lstsq_specs
solve_ls_encode = lstsq_encode
solve_ls_from_nd4j = lstsq_from_nd4j
