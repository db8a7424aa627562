"""Which nodes of a directed graph lie on one cycle (Gabow's path-based algorithm, without recursion)."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def strongly_connected_components(
    starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]]
) -> dict[Node, Node]:
    """Map each node that is reachable from the starts to a representative of its component."""
    leaders: dict[Node, Node] = {}
    order: dict[Node, int] = {}
    unplaced: list[Node] = []
    candidates: list[Node] = []
    path: list[Node] = []
    unvisited: list[Iterator[Node]] = [iter(starts)]
    while unvisited:
        for node in unvisited[-1]:
            if node not in order:
                order[node] = len(order)
                for stack in (unplaced, candidates, path):
                    stack.append(node)
                unvisited.append(iter(successors(node)))
                break
            while node not in leaders and order[candidates[-1]] > order[node]:
                candidates.pop()
        else:
            unvisited.pop()
            if path and path.pop() == candidates[-1]:
                leader = candidates.pop()
                while leader not in leaders:
                    leaders[unplaced.pop()] = leader
    return leaders
