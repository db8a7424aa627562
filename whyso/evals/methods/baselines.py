"""Chain of thought and self-consistency: the model reads what Whyso reads, and answers by itself."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from whyso.deadline import Deadline
from whyso.evals.cases import SIDES, Case, Side, as_message, digest, require_well_formed
from whyso.evals.methods.handbook import Handbook
from whyso.evals.results import Attempt, ReasoningPath
from whyso.models.replies import claims_proof, final_verdict, without_reasoning
from whyso.models.sampling import Request, Sample, Sampler
from whyso.prompts.prompt import Prompt
from whyso.words import split_sentences

# The temperature of Wang et al.'s self-consistency.
TEMPERATURE = 0.7
REASONING_TOKENS = 160
_SIDES: dict[str, Side] = {**SIDES, "conflict": "inconsistent"}
_VERDICTS = {"true": "likely", "false": "unlikely"}


def chain_of_thought(
    case: Case,
    sampler: Sampler,
    prompt: Prompt,
    deadline: Deadline,
    *,
    samples: int = 1,
    seed: int = 0,
    retrieved: Sequence[str] = (),
) -> tuple[Attempt, str]:
    """Answer by one greedy chain of thought or, with several `samples`, by their majority.

    `retrieved` sentences are put before the premises. Returns the attempt and the chains' text.
    """
    require_well_formed(case)
    messages = prompt.render(
        given="\n".join(filter(None, [*retrieved, *case.premises, case.context])) or "Nothing.",
        claim=case.query,
        choices="True, false or unknown" if case.may_be_unknown else "True or false",
    )
    request = Request(messages, max_tokens=REASONING_TOKENS, temperature=0)
    if samples > 1:
        own_seed = int(digest(seed, case.fingerprint)[:7], 16)
        request = replace(request, n=samples, temperature=TEMPERATURE, seed=own_seed)
    return _sample_and_vote(request, sampler, deadline)


def read_policy(
    case: Case, sampler: Sampler, prompt: Prompt, deadline: Deadline, handbook: Handbook, today: str
) -> tuple[Attempt, str]:
    """Answer by one greedy chain of thought, with the policy document and its tables in the prompt."""
    question = as_message(case)
    rows = "\n".join(handbook.rows(question))
    messages = prompt.render(
        document=handbook.document, tables=handbook.tables, today=today, rows=rows, question=question
    )
    attempt, chain = _sample_and_vote(Request(messages, max_tokens=REASONING_TOKENS, temperature=0), sampler, deadline)
    return replace(attempt, marks={"called verified": claims_proof(chain)}), "\n\n".join(filter(None, [rows, chain]))


def _sample_and_vote(request: Request, sampler: Sampler, deadline: Deadline) -> tuple[Attempt, str]:
    """Draw the request's chains, read each one's answer, and take the majority."""
    (reply,) = sampler.sample([request], deadline)
    chains = _with_answers(reply.samples, request, sampler, deadline)
    paths = tuple(ReasoningPath(side=side, steps=_steps(chain)) for chain in chains if (side := _side(chain)))
    return _vote(paths, request.n), "\n\n".join(chains)


def _with_answers(samples: Sequence[Sample], request: Request, sampler: Sampler, deadline: Deadline) -> list[str]:
    """Return each sample's text, asking the model for the final answer where one lacks it.

    A chain that ran out of room, or ignored the format, then still votes.
    """
    chains = [without_reasoning(sample.text).strip() for sample in samples]
    # A chain that was cut off may only seem to end on a verdict, as in "Suppose the claim is true".
    unfinished = {
        index: f"{chain}\nAnswer:"
        for index, chain in enumerate(chains)
        if chain and (samples[index].cut_off or not _side(chain))
    }
    follow_ups = [replace(request, prefill=start, n=1, max_tokens=8, temperature=0) for start in unfinished.values()]
    for (index, start), reply in zip(unfinished.items(), sampler.sample(follow_ups, deadline), strict=True):
        # The limit is there to stop the model soon after its one word.
        chains[index] = f"{start} {without_reasoning(reply.samples[0].whole_words).strip()}"
    return chains


def _side(chain: str) -> Side | None:
    """Return the side that a chain's final answer takes, or None if it gives none."""
    verdict = final_verdict(chain)
    return _SIDES[verdict] if verdict else None


def _steps(chain: str) -> int:
    """Count a chain's finished sentences, which leaves out a closing `Answer: true`."""
    return sum(sentence.endswith((".", "!", "?")) for sentence in split_sentences(chain))


def _vote(paths: tuple[ReasoningPath, ...], samples: int) -> Attempt:
    """Return the majority verdict. Of the `samples` drawn, those with no path are counted as dropped."""
    dropped = {"no answer": samples - len(paths)} if len(paths) < samples else {}
    if not paths:
        return Attempt(verdict="unknown", stage="sampling", dropped=dropped)
    # The first chain breaks a tie. Abstaining would count against a baseline for its even k alone.
    ((side, votes),) = Counter(path.side for path in paths).most_common(1)
    # One chain has no share of votes that could be calibrated.
    score = votes / len(paths) if samples > 1 else None
    return Attempt(verdict=_VERDICTS.get(side, side), stage="vote", score=score, paths=paths, dropped=dropped)
