"""Counts, backbones and decisions against brute force."""

import random
from itertools import product

import pytest

from whyso.deadline import Deadline, OutOfTime
from whyso.errors import LimitError
from whyso.logic import formulas as f
from whyso.logic.names import atom
from whyso.logic.parser import parse_formula
from whyso.pacs import model_counting
from whyso.pacs.scoring import GroundProblem


def grounded(statements, query):
    return GroundProblem([parse_formula(text) for text in statements], parse_formula(query), Deadline())


def random_formula(rng, leaf, depth, bound=None):
    """Quantifiers appear only where `bound`, the variables in scope, is given."""
    if depth == 0 or rng.random() < 0.15:
        return leaf(bound)
    kind = rng.choice([f.Not, f.And, f.Or, f.Implies, f.Iff, f.Xor] + [f.Forall, f.Exists] * 3 * (bound is not None))
    if kind in (f.Forall, f.Exists):
        variable = f.Var(f"v{len(bound)}")
        return kind((variable,), random_formula(rng, leaf, depth - 1, [*bound, variable]))
    parts = tuple(random_formula(rng, leaf, depth - 1, bound) for _ in range(2))
    return f.Not(parts[0]) if kind is f.Not else kind(parts) if kind in (f.And, f.Or) else kind(*parts)


def holds(node, true_atoms, domain=()):
    def check(inner):
        return holds(inner, true_atoms, domain)

    match node:
        case f.Atom():
            return node in true_atoms
        case f.Not():
            return not check(node.body)
        case f.And() | f.Or():
            return (all if isinstance(node, f.And) else any)(map(check, node.parts))
        case f.Implies():
            return not check(node.left) or check(node.right)
        case f.Iff() | f.Xor():
            return (check(node.left) == check(node.right)) == isinstance(node, f.Iff)
    cases = (check(f.substitute(node.body, {node.variables[0]: name})) for name in domain)
    return (all if isinstance(node, f.Forall) else any)(cases)


def models_of(statements, atoms, domain=()):
    worlds = ({a for a, on in zip(atoms, row, strict=True) if on} for row in product((0, 1), repeat=len(atoms)))
    return [world for world in worlds if all(holds(each, world, domain) for each in statements)]


@pytest.mark.parametrize("seed", range(150))
def test_score_matches_brute_force(seed):
    rng = random.Random(seed)
    *statements, query = (
        random_formula(rng, lambda _: atom(f"p{rng.randrange(8)}"), rng.randrange(4)) for _ in range(rng.randint(1, 6))
    )
    atoms = list({each for formula in [*statements, query] for each in f.atoms(formula)})
    models = models_of(statements, atoms)
    backbone = sum(len({each in model for model in models}) < 2 for each in atoms)
    solved = GroundProblem(statements, query, Deadline())
    score = solved.score()
    assert (score.models, score.variables, score.backbone, score.exact) == (
        len(models),
        len(atoms),
        backbone,
        True,
    )
    assert score.value == len(models) * (len(atoms) - backbone)
    assert solved.is_contradictory() == (not models)
    if models:
        answers = {holds(query, model) for model in models}
        assert solved.decision() == (answers.pop() if len(answers) == 1 else None)


def test_what_the_grounding_decides_holds_in_larger_worlds_too():
    domain, decided = ["Ann", "stranger", "another"], 0
    atoms = [atom(name, [thing]) for name in ("pp", "qq") for thing in domain]
    for seed in range(300):
        rng = random.Random(seed)

        def leaf(bound, rng=rng):
            return atom(rng.choice(["pp", "qq"]), [rng.choice(["Ann", *bound, *bound])])

        *statements, query = (random_formula(rng, leaf, 3, []) for _ in range(3))
        if (side := GroundProblem(statements, query, Deadline()).decision()) is not None:
            decided += 1
            assert all(holds(query, model, domain) == side for model in models_of(statements, atoms, domain)), seed
    assert decided > 60


@pytest.mark.parametrize(
    ("statements", "query", "expected"),
    [
        (["wise(Ann)"], "forall x. wise(x)", None),
        (["~wise(Ann)"], "exists x. wise(x)", None),
        (["exists x. wise(x)"], "wise(Ann)", None),
        (["~wise(Ann)"], "forall x. wise(x)", False),
        (["exists x. owl(x)", "owl(x) -> wise(x)"], "exists x. wise(x)", True),
        (["owl(x) -> bird(x)", "bird(x) -> animal(x)"], "owl(x) -> animal(x)", True),
        (["forall x. wise(x)"], "exists x. wise(x)", True),
        (["forall x. exists y. loves(x, y)"], "exists y. forall x. loves(x, y)", None),
        (["exists y. forall x. loves(x, y)"], "forall x. exists y. loves(x, y)", True),
        (["owl(Ann)", "owl(x) -> exists y (eats(x, y))", "eats(x, y) -> fed(x)"], "fed(Ann)", True),
        (["age(Ann, 30)", "age(x, n) & n > 99 -> old(x)"], "old(Ann)", None),
    ],
)
def test_quantifiers_have_witnesses(statements, query, expected):
    assert grounded(statements, query).decision() is expected


def test_counts_past_64_bits_are_exact():
    score = grounded(["owl(x) -> wise(x)", *(f"named(n{i})" for i in range(100))], "wise(n0)").score()
    assert (score.models, score.variables, score.backbone, score.exact) == (3**100, 300, 100, True)


def test_past_the_diagram_budget_the_score_is_an_upper_bound(monkeypatch):
    rng = random.Random(0)
    clauses = [" | ".join(f"{rng.choice(['', '~'])}p{i}" for i in rng.sample(range(24), 3)) for _ in range(40)]
    exact = grounded(clauses, "p0").score()
    model_counting._count_component.cache_clear()
    monkeypatch.setattr(model_counting, "MAX_DIAGRAM_NODES", 64)
    bound = grounded(clauses, "p0").score()
    model_counting._count_component.cache_clear()
    assert exact.exact
    assert not bound.exact
    assert bound.value > exact.value


def test_a_large_domain_is_cut_down_to_the_constants_nearest_the_query():
    chain = [f"above(n{i}, n{i + 1})" for i in range(200)]
    solved = grounded([*chain, "above(x, y) & above(y, z) -> above(x, z)"], "above(n0, n2) | hidden(n1)")
    assert solved.decision() is True
    assert not solved.score().exact


def test_quantifiers_that_cannot_be_grounded_are_refused():
    nested = "".join(f"forall v{i} (p(v{i}) xor " for i in range(30)) + "q" + ")" * 30
    with pytest.raises(LimitError):
        grounded([], nested)


def test_needed_statements_are_minimal():
    assert grounded(["red(Bo)", "owl(Bo)", "owl(x) -> wise(x)", "owl(Cy)"], "wise(Bo)").needed_for(True) == [
        1,
        2,
    ]


def test_the_deadline_is_checked():
    with pytest.raises(OutOfTime):
        GroundProblem([], f.TRUE, Deadline(0))
