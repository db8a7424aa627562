"""Runs cases × variants concurrently, and keeps each result as it comes."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from datetime import date, datetime
from pathlib import Path
from time import monotonic

from whyso.deadline import Deadline, OutOfTime
from whyso.errors import ModelError, WhysoError
from whyso.evals.cases import Case, digest
from whyso.evals.folder import RunFolder, open_run
from whyso.evals.metering import Meters, SampleCache
from whyso.evals.methods.dispatch import run_variant
from whyso.evals.methods.resources import Resources
from whyso.evals.methods.variants import Variant
from whyso.evals.results import Attempt, CaseResult, Evaluation, GradedResult
from whyso.logic.detect import looks_like_logic
from whyso.logic.times import Clock

# This many model errors in a row mean a wrong key or address, and not bad luck.
_MODEL_ERRORS_TO_STOP = 5


def evaluate(
    cases: Sequence[Case],
    variants: Sequence[Variant],
    *,
    run: str | Path,
    kb: str | Path | Sequence[str | Path] = (),
    document: str | Path | None = None,
    today: date | str | None = None,
    now: datetime | str | None = None,
    timezone: str | None = None,
    entailment: str | None = None,
    concurrency: int = 8,
    timeout: float = 600,
    time_limit: float = math.inf,
    unknown_is_false: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Run each variant on each case, and return the graded results.

    Results that the folder already holds are reused, unless they ended in an error or a timeout, or the KB has a
    database.

    Args:
        cases: From `load_cases`, or made by hand.
        variants: The methods to compare, each with its model, prompts and settings. `grid` makes them.
        run: The folder that keeps the results and samples.
        kb: The KB's files or folders, for the methods that read one.
        document: The policy's text file, for the method `policy-in-prompt`.
        today: The date that `today` stands for.
        now: The time that `now()` stands for. It has no default, so that a run can be continued later.
        timezone: The IANA name of the zone of times that have no offset.
        entailment: The model that bridges, if it is not the variant's own.
        concurrency: How many cases run at a time.
        timeout: Seconds for one case.
        time_limit: Seconds after which no further case starts. 0 only reads the folder.
        unknown_is_false: Count `unknown` as right where false is expected.
        progress: Called with the number of pairs done and their total.

    Raises:
        WhysoError: An argument is invalid, or the folder is in use or cannot be written.
        ModelError: A model cannot be loaded, or has failed five times in a row.
    """
    if not (cases and variants):
        raise WhysoError("An evaluation needs at least one case and one variant.")
    if concurrency < 1 or not timeout > 0 or not time_limit >= 0:
        raise WhysoError("concurrency and timeout must be above 0, and the time limit cannot be negative.")
    for index, variant in enumerate(variants):
        if variant.label in (other.label for other in variants[:index]):
            raise WhysoError(f"The variant {variant.label} is there twice. Name it once.")
    clock = Clock.read(today or (None if now else date.today()), now, timezone)
    resources = Resources([kb] if isinstance(kb, str | Path) else kb, clock, entailment, document)
    settled = {variant: (variant.fingerprint, resources.fingerprint(variant)) for variant in variants}
    # Case by case, so that a run cut short is still paired, and variants share a case's prompt prefix.
    jobs = [
        (case, variant, digest(case.dataset, case.id, case.fingerprint, settled[variant]))
        for case in cases
        for variant in variants
    ]
    with open_run(Path(run)) as folder:
        # A database may have changed since any earlier result.
        for _, _, key in jobs if resources.databases else ():
            folder.results.pop(key, None)
        todo = [job for job in jobs if job[2] not in folder.results or folder.results[job[2]].failed_to_run]
        if todo and time_limit:
            worker = _Worker(folder, resources, {variant for _, variant, _ in todo}, timeout, time_limit)
            progress(done := len(jobs) - len(todo), len(jobs))
            with ThreadPoolExecutor(concurrency) as pool:
                try:
                    for future in as_completed([pool.submit(worker.run, *job) for job in todo]):
                        progress(done := done + future.result(), len(jobs))
                finally:
                    worker.stop()
        outcomes = [
            GradedResult(case, variant.label, folder.results[key], folder.text(key) or "", unknown_is_false)
            for case, variant, key in jobs
            if key in folder.results
        ]
    return Evaluation(list(cases), {variant.label: variant.record() for variant in variants}, outcomes)


class _Worker:
    """Runs pairs of case and variant for the pool's threads, and stores their results."""

    def __init__(
        self,
        folder: RunFolder,
        resources: Resources,
        variants: set[Variant],
        timeout: float,
        time_limit: float,
    ) -> None:
        self._folder, self._resources, self._timeout = folder, resources, timeout
        for variant in variants:
            resources.prepare(variant)
        samplers = {each.name: each for variant in variants for each in resources.samplers(variant)}
        self._caches = {name: SampleCache(sampler, folder) for name, sampler in samplers.items()}
        for sampler in filter(None, (variant.sampler for variant in variants)):
            # A model that cannot be loaded stops the run here, before any case fails for it.
            self._caches[sampler.name].load()
        self._lock, self._prover_turn = threading.Lock(), threading.Lock()
        self._deadlines: set[Deadline] = set()
        self._model_errors = dict.fromkeys(variants, 0)
        self._stopped = False
        self._last_start = monotonic() + time_limit

    def stop(self) -> None:
        """Start no further case, and cancel those that are running."""
        with self._lock:
            self._stopped = True
            for deadline in self._deadlines:
                deadline.cancel()

    def run(self, case: Case, variant: Variant, key: str) -> bool:
        """Run one variant on one case and store the result. Returns False if the run had stopped or its time was up."""
        deadline = Deadline(self._timeout)
        with self._lock:
            if self._stopped or monotonic() > self._last_start:
                return False
            self._deadlines.add(deadline)
        meters = Meters(self._caches, deadline)
        with ExitStack() as turn:
            if not variant.sampler and looks_like_logic(case.query):
                # Proofs hold the interpreter's lock: side by side, each would be charged for the others.
                with deadline.paused():
                    turn.enter_context(self._prover_turn)
            start = monotonic()
            attempt, reasoning = self._attempt(case, variant, meters, deadline)
            seconds, usage = monotonic() - start + meters.correction, meters.usage
        result = CaseResult(
            case=case.id,
            variant=variant.label,
            key=key,
            attempt=attempt,
            prompt_tokens=usage.prompt_tokens,
            generated_tokens=usage.generated_tokens,
            seconds=round(seconds, 4),
        )
        with self._lock:
            self._deadlines.remove(deadline)
            if self._stopped and result.failed_to_run:
                return False
            self._folder.add(result, reasoning)
            self._model_errors[variant] = self._model_errors[variant] + 1 if attempt.stage == "model" else 0
            if self._model_errors[variant] >= _MODEL_ERRORS_TO_STOP:
                self._stopped = True
                raise ModelError(f"{reasoning}\nThe run stopped. The same command continues it.")
        return True

    def _attempt(self, case: Case, variant: Variant, meters: Meters, deadline: Deadline) -> tuple[Attempt, str]:
        """Run the variant, turning a timeout or a `WhysoError` into an attempt with that verdict."""
        try:
            return run_variant(case, variant, meters, self._resources, deadline)
        except OutOfTime:
            return Attempt(verdict="timeout", stage="timeout"), ""
        except WhysoError as error:
            return Attempt(verdict="error", stage="model" if isinstance(error, ModelError) else "input"), str(error)
