from html.parser import HTMLParser

import pytest

from tests.doubles import ScriptedSampler, always
from tests.evals.support import numbered
from whyso.evals import Case, Variant, comparisons, evaluate, figures, render_report


def knows(right, name):
    """Of 4 chains, `right(n)` give case n's right answer."""

    def script(question, draw):
        number = int(question.partition("even(n")[2].partition(")")[0])
        return f"Answer: {(number % 2 == 0) == (draw.index < right(number))}"

    return Variant("self-consistency@4", ScriptedSampler(script, name))


def test_figures_and_the_paired_test_match_hand_calculations(tmp_path):
    old = knows(lambda n: 4 if n < 10 else 1 if n < 15 else 0, "old")
    new = knows(lambda n: 3 if 1 <= n < 19 else 0, "new")
    evaluation = evaluate(numbered(20), [old, new], run=tmp_path)
    (before, after), (pair,) = figures(evaluation), comparisons(evaluation)

    assert (before.accuracy, after.accuracy, before.generated_tokens) == (0.5, 0.9, 40)
    assert before.interval == pytest.approx((0.2993, 0.7007), abs=1e-4)
    assert (before.never_sampled, before.failed_at) == (0.25, {"vote": 5, "sampling": 5})
    # 5 answers at 0.75, all wrong; 15 at 1, of which 10 are right.
    assert before.calibration_error == pytest.approx((5 * 0.75 + 15 * (1 / 3)) / 20)
    assert (pair.gained, pair.lost) == ([f"c{n}" for n in range(10, 19)], ["c0"])
    assert (pair.difference, pair.p_value) == pytest.approx((0.4, 2 * 11 / 1024))
    assert 0 < pair.interval[0] < 0.4 < pair.interval[1]


def test_only_cases_that_both_have_run_are_compared(tmp_path):
    variants = [knows(lambda n: 4, "a"), knows(lambda n: 4, "b")]
    evaluate(numbered(6), variants[:1], run=tmp_path)
    evaluate(numbered(2), variants[1:], run=tmp_path)
    evaluation = evaluate(numbered(6), variants, run=tmp_path, time_limit=0)
    (pair,) = comparisons(evaluation)
    assert (evaluation.not_run, pair.cases, pair.p_value) == (4, 2, 1)
    assert pair.interval[0] < 0 < pair.interval[1]


def test_text_from_cases_and_models_stays_text_in_the_report(tmp_path):
    markup = '</pre>"><script>alert(1)</script><img src=x onerror=alert(1)> {{ 7 * 7 }} $\\frac$ \ud800'
    name = markup[:-2]
    case = Case(
        id=name,
        question=name,
        query=f"The page shows this text: {name}",
        context=name,
        note=markup,
        dataset=markup,
        expected="true",
    )
    variants = [
        Variant("self-consistency", always(f"{markup}\nAnswer: {side}", name + side)) for side in ("false", "true")
    ]
    tags, text = [], []

    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append((tag, dict(attributes)))

        def handle_data(self, data):
            text.append(data)

    report = render_report(evaluate([case], variants, run=tmp_path))
    Page().feed(report.encode().decode())
    assert "script" not in {tag for tag, _ in tags}
    addresses = [value for _, each in tags for key, value in each.items() if key in ("src", "href")]
    assert len(addresses) == 4
    assert all(address.startswith(("data:image/svg+xml", "#case-")) for address in addresses)
    assert f"{markup[:-1]}?\nAnswer: true" in "".join(text)
