"""Imports point one way only, as docs/design.md says."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "whyso"
LAYERS = [
    {"errors", "deadline", "lazy", "limits", "stats", "storage", "words"},
    {"logic"},
    {"kb"},
    {"proof"},
    {"prover"},
    {"solver"},
    {"bridging"},
    {"answers"},
    {"actions"},
    {"prompts"},
    {"models"},
    {"pacs"},
    # Only the vote's graph and its display: the pipeline runs that one, and the other graphs run the pipeline.
    {"graphs"},
    {"english"},
    {"pipeline"},
    {"reasoner"},
    {"checking", "ranking"},
    {"drafting", "review"},
    {"graphs.review"},
    # The flows that drive the Python API, where the others serve it.
    {"graphs.stages", "graphs.documents"},
    {"graphs.served"},
    {"tools"},
    {"evals"},
    {"cli", "__init__", "__main__"},
]
HEIGHT = {part: height for height, parts in enumerate(LAYERS) for part in parts}
HEAVY = ("langchain", "langgraph", "torch", "transformers")
MODULES = sorted(PACKAGE.rglob("*.py"))


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def part_of(names):
    return ".".join(names[:2]) if ".".join(names[:2]) in HEIGHT else names[0]


def part_of_file(path):
    return part_of(path.relative_to(PACKAGE).with_suffix("").parts)


@pytest.mark.parametrize("part", sorted(HEIGHT))
def test_a_part_imports_only_those_before_it(part):
    own = [path for path in MODULES if part_of_file(path) == part]
    imported = {name for path in own for name in imports(path)}
    assert own
    ours = [name for name in imported if name.startswith("whyso.")]
    assert [name for name in ours if HEIGHT[part_of(name.split(".")[1:])] > HEIGHT[part]] == []
    assert HEIGHT[part] > HEIGHT["actions"] or [name for name in imported if name.startswith(HEAVY)] == []


def test_the_steps_of_pacs_do_not_import_langgraph():
    imported = {name for path in (PACKAGE / "pacs").glob("*.py") for name in imports(path)}
    assert imported and [name for name in imported if name.startswith("langgraph")] == []


def test_every_part_has_a_place():
    assert set(map(part_of_file, MODULES)) == set(HEIGHT)


def test_no_modules_import_each_other_in_a_cycle():
    """Imports inside functions and under TYPE_CHECKING count too."""
    from graphlib import TopologicalSorter

    names = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in MODULES}
    paths = {name.removesuffix(".__init__"): path for name, path in names.items()}

    def module_of(name):
        return name if name in paths else name.rpartition(".")[0]

    graph = {name: {module_of(each) for each in imports(path)} & paths.keys() - {name} for name, path in paths.items()}
    assert any(graph.values())
    # Raises CycleError, which names the modules.
    TopologicalSorter(graph).prepare()
