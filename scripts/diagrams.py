"""Redraws the diagrams in docs/flows.md from the graphs themselves."""

import re
from pathlib import Path

from whyso.graphs import documents, pacs, stages

PAGE = Path(__file__).parent.parent / "docs" / "flows.md"


def redrawn(page: str) -> str:
    graphs = iter([stages.build_graph(review=True), pacs.graph, documents.graph])

    def diagram(_: re.Match[str]) -> str:
        return f"```mermaid\n{next(graphs).get_graph().draw_mermaid(with_styles=False)}```"

    return re.sub(r"```mermaid\n.*?```", diagram, page, flags=re.DOTALL)


if __name__ == "__main__":
    PAGE.write_text(redrawn(PAGE.read_text("utf-8")), "utf-8")
