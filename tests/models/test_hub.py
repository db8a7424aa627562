import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from whyso.models import hub


def test_two_models_never_load_at_once(tmp_path):
    both_inside = threading.Barrier(2)

    def load(_):
        with hub.pretrained(str(tmp_path)), suppress(threading.BrokenBarrierError):
            both_inside.wait(timeout=0.3)

    load(None)  # The first load imports transformers, which would hold one thread back.
    both_inside.reset()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(load, range(2)))
    assert both_inside.broken
