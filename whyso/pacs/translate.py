"""The translate step: English to logic, for the context and query before the search and for thoughts during it."""

from whyso.errors import LimitError
from whyso.logic.detect import looks_like_logic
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
from whyso.words import split_sentences

# The prompts' name for a query of the form "question, proposed answer".
PROPOSED_ANSWER = "answer_is_right"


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
        stop = (f"Claim: {PROPOSED_ANSWER}",) if _may_quote(state, context) else ()
        pattern = replies.context_pattern(most)
        request = Request(messages, max_tokens=max_tokens, temperature=0, stop=stop, pattern=pattern)
    else:
        request = _logic_request(state["asked"]["query"], problem.formulas(), max_tokens, context)

    def read(answers: list[Reply]) -> Update:
        return {"translation": _read_translation(answers[0].samples[0], state, problem, sentences, context)}

    return ModelStep(["context" if sentences else "logic"], [request], read)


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
    translation = Translation(query=None, statements=statements, left_out=left_out, quoted=False)
    if problem.query is not None:
        return translation
    claims = (tidy_logic(text, known) for label, text in fields if label in ("claim", "logic"))
    if logic := next((claim for claim in claims if claim and _has_content(read_logic(claim))), None):
        english = wording.one_line(state["asked"]["query"])
        return {**translation, "query": TranslatedSentence(english=english, logic=logic)}
    return with_whole_claim(translation, state, context)


def with_whole_claim(translation: Translation, state: PacsState, context: SearchContext) -> Translation:
    """Stand one atom for the query and, if the question is all English, one for each sentence of the context.

    A claim with no logic of its own gains nothing from a translated text. A small model copies such a claim into the
    facts, and without the claim in view it writes facts that do not bear on it.
    """
    query = TranslatedSentence(english=wording.one_line(state["asked"]["query"]), logic=replies.WHOLE_CLAIM)
    if not _may_quote(state, context):
        return {**translation, "query": query}
    sentences = enumerate(split_sentences(state["asked"]["context"] or ""), 1)
    quoted = [TranslatedSentence(english=text, logic=replies.QUOTED_SENTENCE.format(at)) for at, text in sentences]
    return Translation(query=query, statements=quoted, left_out=[], quoted=True)


def _may_quote(state: PacsState, context: SearchContext) -> bool:
    """Whether the question is all English with a context. The paper's search translates even that."""
    asked = state["asked"]
    is_english = not (asked["premises"] or looks_like_logic(asked["query"]))
    return is_english and bool(split_sentences(asked["context"] or "")) and not context.settings.published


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
