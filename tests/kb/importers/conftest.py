import pytest

from whyso import KnowledgeBase, Reasoner
from whyso.kb.export import to_text


class Loaded:
    """Files loaded directly, and their exported text loaded again. Both must give every verdict."""

    def __init__(self, kb):
        self.kb = kb
        self.text = "".join(map(to_text, kb.documents))
        self.left_out = [each for document in kb.documents for each in document.left_out]
        self._reasoners = [Reasoner(each, mode="strict") for each in (kb, KnowledgeBase.from_text(self.text))]

    def verdict(self, query, **options):
        (verdict,) = {each.ask(query, explain=False, **options).verdict for each in self._reasoners}
        return verdict

    def answers(self, query):
        direct, exported = ({tuple(row.values()) for row in each.ask(query).bindings} for each in self._reasoners)
        assert direct == exported
        return {row[0] if len(row) == 1 else row for row in direct}


@pytest.fixture
def load(tmp_path):
    """`load(pl="...")` writes the file a.pl, and `load(b_pl="...")` the file b.pl."""

    def write_and_load(**files):
        for key, content in files.items():
            path = tmp_path / (key.replace("_", ".") if "_" in key else f"a.{key}")
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Loaded(KnowledgeBase.load(tmp_path))

    return write_and_load
