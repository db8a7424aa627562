"""The steps that take time, for a sync host and for an async one.

The guard's logic is written once, as coroutines over an `Effects`. With `Blocking`, none of them ever suspends, so
`finish` runs them with no event loop.
"""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class Effects:
    """For an async host."""

    async def call(self, owner: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        """Call a method that has an async twin, such as `invoke` and `ainvoke`."""
        return await getattr(owner, f"a{method}")(*args, **kwargs)

    async def result(self, outcome: Any) -> Any:
        """The result of the host's own handler."""
        return await outcome

    async def compute(self, function: Any, *args: Any) -> Any:
        return await asyncio.to_thread(function, *args)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


class Blocking(Effects):
    """For a sync host."""

    async def call(self, owner: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        return getattr(owner, method)(*args, **kwargs)

    async def result(self, outcome: Any) -> Any:
        return outcome

    async def compute(self, function: Any, *args: Any) -> Any:
        return function(*args)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


ASYNC, BLOCKING = Effects(), Blocking()


def finish(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Run a coroutine that uses only `BLOCKING` effects."""
    try:
        work.send(None)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    raise RuntimeError("a blocking step waited for an event loop")
