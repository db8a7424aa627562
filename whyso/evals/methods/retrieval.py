"""BM25 over a KB's statements as sentences: what a model gets without a prover."""

import re
import sqlite3
import threading

from whyso.kb.base import KnowledgeBase
from whyso.logic.detect import looks_like_logic
from whyso.logic.parser import parse_query
from whyso.logic.sentences import say

# Facts and rules are searched separately, because the many facts that share a predicate would crowd out its rules.
_MOST = {"facts": 12, "rules": 8}


class Retriever:
    """A thread-safe full-text index of the KB's facts and rules, worded in English."""

    def __init__(self, kb: KnowledgeBase) -> None:
        sentences = {
            "facts": (kb.literal(key, row) for key, relation in kb.relations.items() for row in relation.rows),
            "rules": (statement.formula for statement in kb.statements if statement.formula),
        }
        self._lock = threading.Lock()
        self._index = sqlite3.connect(":memory:", check_same_thread=False)
        for table, formulas in sentences.items():
            self._index.execute(f"CREATE VIRTUAL TABLE {table} USING fts5(sentence, tokenize=porter)")
            self._index.executemany(f"INSERT INTO {table} VALUES (?)", ((f"{say(each)}.",) for each in formulas))

    def search(self, query: str) -> list[str]:
        """Return the 12 facts and 8 rules that best match the query's words."""
        words = re.findall(r"\w+", say(parse_query(query)) if looks_like_logic(query) else query)
        any_word = " OR ".join(f'"{word}"' for word in dict.fromkeys(words)) or '""'
        with self._lock:
            return [
                sentence
                for table, most in _MOST.items()
                for (sentence,) in self._index.execute(
                    f"SELECT sentence FROM {table}(?) ORDER BY rank LIMIT ?", (any_word, most)
                )
            ]
