"""Checks tool calls against a KB and the host's facts. Every host goes through this, and it imports none of them."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from whyso.actions.authorizer import authorize, unchecked
from whyso.actions.decision import Decision
from whyso.actions.inputs import History, PastCall
from whyso.actions.rules import rules_for
from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.reasoner import DEFAULT_SECONDS, KbSource, Reasoner, as_reasoner
from whyso.tools.trusted import FactsHook, Scope, TrustedFacts, takes_arguments, wait_for

_log = logging.getLogger("whyso")


class CallAuthorizer:
    """Decides tool calls by a KB's `permit`, `forbid` and `confirm` statements. Safe to share between threads.

    Args:
        kb: A file, a folder, a list of them, a loaded KB or a `Reasoner`.
        facts: A function that takes the run's context and returns facts to trust for that call.
        on_decision: A function, sync or async, that receives each `Decision`. If it fails, the call is blocked.
        **settings: Options for `Reasoner`, such as `now`, `timezone` and `timeout`.

    Raises:
        WhysoError: If the KB cannot be loaded, or an option is invalid.
    """

    def __init__(
        self,
        kb: KbSource | Reasoner = None,
        *,
        facts: FactsHook | None = None,
        on_decision: Callable[[Decision], Any] | None = None,
        **settings: Any,
    ) -> None:
        if on_decision is not None and not takes_arguments(on_decision, 1):
            raise WhysoError("`on_decision` is a function of one decision, such as decisions.append")
        self.trusted, self.on_decision = TrustedFacts(as_reasoner(kb, settings), facts), on_decision

    @property
    def reasoner(self) -> Reasoner:
        return self.trusted.reasoner

    def check(self, name: str, args: Any, context: Any = None, history: History | None = ()) -> Decision:
        """Decide whether a call may run. It raises nothing: an error or a timeout blocks the call.

        Args:
            name: The tool's name.
            args: The values that the tool would receive, as a mapping.
            context: The host's run context. It is `context` in rules, and goes to the `facts` hook.
            history: This conversation's earlier calls, each a `PastCall` or a mapping with `name`, `args`, `result`
                and `ok`. None means that they are not known.
        """
        return self.report(self.decide(name, args, context, history))

    async def acheck(self, name: str, args: Any, context: Any = None, history: History | None = ()) -> Decision:
        """As `check`, off the event loop. Cancelling it stops the work."""
        return await self.areport(await self.adecide(name, args, context, history))

    def decide(
        self,
        name: str,
        args: Any,
        context: Any = None,
        history: History | None = (),
        *,
        needs_permit: bool = True,
        unrecorded: Sequence[PastCall] = (),
    ) -> Decision:
        """As `check`, without telling `on_decision`. The `unrecorded` calls may have come first, and only restrict."""
        deadline = self._deadline()
        try:
            return _authorizer(self.trusted.scope(context), deadline)(
                name, args, context=context, history=history, needs_permit=needs_permit, unrecorded=unrecorded
            )
        except Exception as error:
            return unchecked(name, error, {})

    async def adecide(
        self,
        name: str,
        args: Any,
        context: Any = None,
        history: History | None = (),
        *,
        needs_permit: bool = True,
        unrecorded: Sequence[PastCall] = (),
    ) -> Decision:
        """As `acheck`, without telling `on_decision`."""
        deadline = self._deadline()
        try:
            scope = await asyncio.wait_for(self.trusted.ascope(context), deadline.remaining())
            return await asyncio.to_thread(
                lambda: _authorizer(scope, deadline)(
                    name, args, context=context, history=history, needs_permit=needs_permit, unrecorded=unrecorded
                )
            )
        except Exception as error:
            return unchecked(name, error, {})
        finally:
            deadline.cancel()

    def report(self, decision: Decision) -> Decision:
        """Hand the decision to `on_decision`, and return it. If that fails, return one that blocks the call."""
        try:
            if self.on_decision and inspect.isawaitable(pending := self.on_decision(decision)):
                wait_for(pending)
        except Exception as error:
            return _unlogged(decision, error)
        return decision

    async def areport(self, decision: Decision) -> Decision:
        """As `report`, off the event loop."""
        try:
            if self.on_decision and inspect.isawaitable(pending := await asyncio.to_thread(self.on_decision, decision)):
                await pending
        except Exception as error:
            return _unlogged(decision, error)
        return decision

    def reads_history(self, name: str) -> bool:
        """Whether the tool's rules may read `history`, so that its call has to wait for earlier ones to end."""
        try:
            return "history" in rules_for(self.reasoner.prover, name).inputs
        except WhysoError:
            return True

    def _deadline(self) -> Deadline:
        timeout = self.trusted.reasoner.timeout
        return Deadline(DEFAULT_SECONDS["strict"] if timeout is None else timeout)


def _authorizer(scope: Scope, deadline: Deadline) -> Callable[..., Decision]:
    def decide(*call: Any, history: History | None, unrecorded: Sequence[PastCall], **options: Any) -> Decision:
        with scope.reasoner.snapshot(deadline):
            prover, clock = scope.reasoner.prover_in_time(deadline), scope.reasoner.clock()
            decided = partial(authorize, prover, *call, facts=scope.given, clock=clock, deadline=deadline, **options)
            decision = decided(history=history)
            if unrecorded and decision.verdict != "blocked" and "history" in decision.inputs:
                stricter = decided(history=[*unrecorded, *(history or ())])
                decision = decision if stricter.allowed else stricter
        return replace(decision, snapshot=scope.reasoner.snapshot) if prover.kb.is_live else decision

    return decide


def _unlogged(decision: Decision, error: Exception) -> Decision:
    if decision.verdict != "blocked":
        return unchecked(decision.tool, error, decision.inputs, decision.clock)
    _log.error("`on_decision` failed.", exc_info=error)
    return decision
