"""A tree of the token sequences that the model has read. Sequences share the nodes of a common prefix."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(eq=False, slots=True)
class Node:
    token: int
    slot: int
    """Where the network keeps this token's keys and values."""
    parent: "Node | None"
    children: dict[int, "Node"] = field(default_factory=dict)
    holders: int = 0
    read: bool = False


class PrefixTree:
    """Holds at most `capacity` tokens, and forgets the least recently used ones that no row holds."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._root = Node(token=-1, slot=-1, parent=None)
        self._size = 0
        self._idle: OrderedDict[Node, None] = OrderedDict()

    @property
    def room(self) -> int:
        """How many more tokens can be held."""
        return self.capacity - self._size + len(self._idle)

    def extend(self, path: list[Node], tokens: Iterable[int]) -> None:
        """Append the tokens' nodes to the path, and hold them until `release`."""
        parent = path[-1] if path else self._root
        for token in tokens:
            node = parent.children.get(token)
            if node is None:
                node = parent.children[token] = Node(token, self._take_slot(), parent)
            elif node.holders == 0:
                del self._idle[node]
            node.holders += 1
            path.append(node)
            parent = node

    def release(self, path: list[Node]) -> None:
        """Empty the path and let go of its nodes. Those that no other row holds stay cached until evicted."""
        # Children go idle before their parents, so the oldest idle node is always a leaf.
        while path:
            node = path.pop()
            node.holders -= 1
            if node.holders == 0:
                self._idle[node] = None

    def _take_slot(self) -> int:
        """Return an unused slot or, if the tree is full, evict the least recently used idle leaf for its slot."""
        if self._size < self.capacity:
            self._size += 1
            return self._size - 1
        leaf, _ = self._idle.popitem(last=False)
        assert leaf.parent is not None
        del leaf.parent.children[leaf.token]
        return leaf.slot
