"""The translate step: English to logic, for the context and query before the search and for thoughts during it."""

from dataclasses import replace

from whyso.errors import LimitError
from whyso.logic.formulas import TRUE, Formula, Truth, atoms
from whyso.logic.printer import show
from whyso.models.sampling import Reply, Request, Sample
from whyso.pacs import replies, screening, wording
from whyso.pacs.problem import Problem, read_logic, read_problem, tidy_logic
from whyso.pacs.scoring import GroundProblem
from whyso.pacs.state import (
    DroppedSentence,
    ModelStep,
    PacsState,
    SearchContext,
    TranslatedSentence,
    Translation,
    Update,
)
from whyso.words import split_sentences, subject_matter

# The prompts' name for a query of the form "question, proposed answer".
PROPOSED_ANSWER = "answer_is_right"
EVIDENCE_SENTENCES = 2


def needs_translation(state: PacsState) -> bool:
    """Whether the query or the context is English that has not been translated yet."""
    has_english = read_problem(state).query is None or split_sentences(state["asked"]["context"] or "")
    return bool(has_english) and state["translation"] is None


def translate_question(state: PacsState, context: SearchContext) -> ModelStep | None:
    """Plan the one request that translates the English context and query. None if there is nothing to translate."""
    problem, sentences = read_problem(state), split_sentences(state["asked"]["context"] or "")
    if state["settled"] or (problem.query and not sentences):
        return None
    settings = context.settings
    most = min(settings.context_statements, 2 * len(sentences))
    # The whole translation fits in its reply's limit, or is cut short by the budget.
    max_tokens = context.affordable(state, 1, settings.thought_tokens * (most + 1))
    if sentences:
        messages = context.prompts["context"].render(
            sentences=wording.lines(f"{number}. {text}" for number, text in enumerate(sentences, 1)),
            terms=wording.terms(problem.formulas()),
            claim=wording.one_line(show(problem.goal) if problem.query else state["asked"]["query"]),
        )
        stop = () if problem.query else (f"Claim: {PROPOSED_ANSWER}",)
        pattern = replies.context_pattern(most)
        request = Request(messages, max_tokens=max_tokens, temperature=0, stop=stop, pattern=pattern)
    else:
        request = _logic_request(state["asked"]["query"], problem.formulas(), max_tokens, context)

    def read(answers: list[Reply]) -> Update:
        return {"translation": _read_translation(answers[0].samples[0], state, problem, sentences, context)}

    return ModelStep(["context" if sentences else "logic"], [request], read)


def translate_evidence(state: PacsState, context: SearchContext) -> ModelStep | None:
    """Plan the translation of the sentences nearest to a claim that has no logic. None for any other claim.

    They replace what was translated with the claim in view, since a small model copies such a claim into the facts.
    """
    translation, sentences = state["translation"], split_sentences(state["asked"]["context"] or "")
    if not (translation and sentences and (query := translation["query"]) and query["logic"] == replies.WHOLE_CLAIM):
        return None
    settings, subject = context.settings, subject_matter(query["english"])
    ranked = sorted(range(len(sentences)), key=lambda index: -len(subject & subject_matter(sentences[index])))
    most = context.affordable(state, settings.thought_tokens, min(EVIDENCE_SENTENCES, settings.context_statements))
    nearest, problem = sorted(ranked[:most]), replace(read_problem(state), translated=())
    requests = [
        replace(
            _logic_request(sentences[index], problem.statements(), settings.thought_tokens, context),
            pattern=replies.fact_pattern(),
        )
        for index in nearest
    ]

    def read(answers: list[Reply]) -> Update:
        texts = [replies.read_logic_line(each.samples[0]) for each in answers]
        statements, left_out = _usable([*zip(nearest, texts, strict=True)], sentences, problem, context)
        return {"translation": {**translation, "statements": statements, "left_out": left_out}}

    return ModelStep(["logic"], requests, read)


def translate_to_logic(state: PacsState, context: SearchContext) -> ModelStep | None:
    """Plan a request for each distinct thought whose logic is missing or does not parse. None if there is none."""
    problem, limit = read_problem(state), context.settings.thought_tokens
    pending = dict.fromkeys(
        (draft["parent"], draft["english"])
        for draft in state["drafts"]
        if draft["english"] and draft["answer"] is None and tidy_logic(draft["logic"], ()) is None
    )
    keys = list(pending)[: context.affordable(state, limit, len(pending))]
    if not keys:
        return None
    requests = [
        _logic_request(english, problem.formulas(state["beam"][parent]["thoughts"]), limit, context)
        for parent, english in keys
    ]

    def read(answers: list[Reply]) -> Update:
        logic = {key: replies.read_logic_line(each.samples[0]) for key, each in zip(keys, answers, strict=True)}
        return {
            "drafts": [
                draft
                if tidy_logic(draft["logic"], ())
                else {**draft, "logic": logic.get((draft["parent"], draft["english"]), "")}
                for draft in state["drafts"]
            ]
        }

    return ModelStep(["logic"], requests, read)


def _logic_request(english: str, known: list[Formula], max_tokens: int, context: SearchContext) -> Request:
    """Build the request to translate one sentence, reusing the terms of the `known` formulas."""
    messages = context.prompts["logic"].render(terms=wording.terms(known), sentence=wording.one_line(english))
    return Request(messages, max_tokens=max_tokens, temperature=0, pattern=replies.logic_pattern())


def _read_translation(
    sample: Sample, state: PacsState, problem: Problem, sentences: list[str], context: SearchContext
) -> Translation:
    """Read the model's translation of the question, leaving out each sentence whose logic cannot be used.

    If the query has no logic of its own, one atom stands for the whole claim.
    """
    fields = replies.fields(sample)
    numbered = [(int(label) - 1, text) for label, text in fields if label.isdecimal()]
    statements, left_out = _usable(numbered, sentences, problem, context)
    query = None
    if problem.query is None:
        known = [*problem.formulas(), *(read_logic(each["logic"]) for each in statements)]
        claims = (tidy_logic(text, known) for label, text in fields if label in ("claim", "logic"))
        logic = next((claim for claim in claims if claim and _has_content(read_logic(claim))), None)
        query = TranslatedSentence(
            english=wording.one_line(state["asked"]["query"]), logic=logic or replies.WHOLE_CLAIM
        )
    return Translation(query=query, statements=statements, left_out=left_out, quoted=False)


def _usable(
    numbered: list[tuple[int, str]], sentences: list[str], problem: Problem, context: SearchContext
) -> tuple[list[TranslatedSentence], list[DroppedSentence]]:
    """Sort the sentences into those whose logic, given by their index, can be used, and those that are left out."""
    accepted, known = problem.statements(), problem.formulas()
    statements: list[TranslatedSentence] = []
    reasons = dict.fromkeys(range(len(sentences)), "not translated")
    for index, text in numbered:
        if not 0 <= index < len(sentences) or len(statements) == context.settings.context_statements:
            continue
        logic = tidy_logic(text, known)
        if logic is None or (objection := _reason_to_leave_out(read_logic(logic), accepted, problem, context)):
            if index in reasons:
                reasons[index] = objection if logic else "its logic does not parse"
            continue
        reasons.pop(index, None)
        if (formula := read_logic(logic)) not in accepted:
            accepted.append(formula)
            known.append(formula)
            statements.append(TranslatedSentence(english=sentences[index], logic=logic))
    left_out = [DroppedSentence(english=sentences[index], reason=reason) for index, reason in reasons.items()]
    return statements, left_out


def _has_content(formula: Formula) -> bool:
    """Whether a formula is more than a truth value, and mentions no atom that stands for the whole claim."""
    stand_ins = (PROPOSED_ANSWER, replies.WHOLE_CLAIM)
    return not isinstance(formula, Truth) and all(atom.spelling not in stand_ins for atom in atoms(formula))


def _reason_to_leave_out(formula: Formula, accepted: list[Formula], problem: Problem, context: SearchContext) -> str:
    """Say why a translated sentence cannot join the accepted ones, or return "" if it can."""
    if not _has_content(formula):
        return "its logic only asserts an answer"
    try:
        contradictory = GroundProblem([*accepted, formula], TRUE, context.deadline).is_contradictory()
        if not contradictory and any(
            screening.restates(rule, [formula], accepted, TRUE, context.deadline) for rule in problem.forbidden
        ):
            return "its logic is a forbidden bridge"
    except LimitError:
        return "its logic is too large"
    return "its logic contradicts the rest" if contradictory else ""
