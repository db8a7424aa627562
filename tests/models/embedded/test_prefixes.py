from random import Random

from whyso.models.embedded.prefixes import PrefixTree


def hold(tree, tokens):
    path = []
    tree.extend(path, tokens)
    return path


def test_a_common_prefix_is_stored_once():
    tree = PrefixTree(10)
    first, second = hold(tree, [1, 2, 3]), hold(tree, [1, 2, 4])
    assert first[:2] == second[:2]
    assert tree.room == 6


def test_the_least_recently_used_end_is_forgotten_first():
    tree = PrefixTree(5)
    old, recent = hold(tree, [1, 2, 3]), hold(tree, [1, 4])
    for path in (old, recent):
        for node in path:
            node.read = True
        tree.release(path)
    tree.release(hold(tree, [7, 8]))
    assert [node.read for node in hold(tree, [1, 4])] == [True, True]
    assert [node.read for node in hold(tree, [1, 2, 3])] == [True, True, False]


def test_a_slot_never_holds_another_sequence_than_its_node():
    random, tree = Random(0), PrefixTree(24)
    held, written = [], {}
    for _ in range(3000):
        tokens = random.choices(range(3), k=random.randint(1, 8))
        while tree.room < len(tokens):
            tree.release(held.pop(random.randrange(len(held)))[1])
        held.append((tokens, hold(tree, tokens)))
        for sequence, path in held:
            for depth, node in enumerate(path, 1):
                if not node.read:
                    node.read, written[node.slot] = True, sequence[:depth]
                assert written[node.slot] == sequence[:depth]
    assert set(written) == set(range(24))
