import ndops
from tests.support.pages import pages
from tests.support.samples import is_random, notes, samples_of


def test_the_coverage_and_differences_pages_are_current():
    stale = [
        path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text
    ]
    assert not stale, "run make pages"


def test_at_most_one_op_in_ten_goes_without_real_nd4js_answers():
    fixed = [name for name in ndops.op_names() if not is_random(samples_of(name)[0])]
    assert len(notes("ND4J_CANNOT_RUN")) <= len(fixed) / 10
