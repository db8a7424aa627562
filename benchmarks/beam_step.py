"""Times one beam step: plain `generate` against the embedded sampler, on the same model and prompts.

Both sides sample at the same temperature from the 50 likeliest tokens, with no pattern, until the
model ends its turn. Loading is not timed.
"""

import argparse
from collections.abc import Callable
from functools import partial
from time import perf_counter, process_time

import torch

from whyso.deadline import Deadline
from whyso.models.embedded.loading import load_model, native_precision, supports_int8
from whyso.models.embedded.rows import TOP_K
from whyso.models.embedded.sampler import EmbeddedSampler
from whyso.models.sampling import DEFAULT_MODEL, Request
from whyso.prompts.loader import load_prompt

PROBLEM = {
    "context": "The bakery's shutters were still down at nine. A note on the door said 'Back on Monday', "
    "and the van that always stands in the yard was gone. Ines had come to collect a birthday cake.",
    "premises": "shutters_down(bakery)\nnote_on_door(bakery)\n~in_yard(van)\ncame_for(ines, cake)",
    "claim": "disappointed(ines)",
}
PATHS = [
    ["shutters_down(x) -> closed(x)", "closed(bakery) -> ~gets(ines, cake)"],
    ["note_on_door(bakery) -> away(baker)", "away(baker) -> ~baked(cake)"],
    ["came_for(x, y) -> wants(x, y)", "~in_yard(van) -> away(baker)"],
]


def beam(samples: int, depth: int) -> list[Request]:
    prompt = load_prompt("thought", "v2")
    values = dict.fromkeys(prompt.variables, "-") | PROBLEM
    chats = [prompt.render(**values | {"assumed": "; ".join(path[:depth])}) for path in PATHS]
    return [Request(chat, n=samples, max_tokens=64, temperature=0.7, seed=seed) for seed, chat in enumerate(chats)]


def timed(step: Callable[[], int]) -> tuple[float, int]:
    start, used = perf_counter(), process_time()
    tokens = step()
    seconds = perf_counter() - start
    print(f"{tokens} tokens in {seconds:.1f} s, {(process_time() - used) / seconds:.1f} cores busy", flush=True)
    return seconds, tokens


def time_generate(source: str, prompts: list[list[int]], request: Request) -> tuple[float, int]:
    model, tokenizer = load_model(source, native_precision())
    pad = tokenizer.pad_token_id = tokenizer.eos_token_id

    def step(batch: list[list[int]], max_tokens: int) -> int:
        inputs = tokenizer.pad({"input_ids": batch}, padding_side="left", return_tensors="pt")
        output = model.generate(
            **inputs.to(model.device),
            do_sample=True,
            num_return_sequences=request.n,
            max_new_tokens=max_tokens,
            temperature=request.temperature,
            top_k=TOP_K,
            top_p=1.0,
            use_cache=True,
            pad_token_id=pad,
        )[:, inputs["input_ids"].shape[1] :]
        return int((output != pad).sum() + (output == pad).any(dim=1).sum())

    torch.manual_seed(0)
    step([prompts[0][:4]], 2)
    return timed(partial(step, prompts, request.max_tokens))


def time_sampler(sampler: EmbeddedSampler, samples: int) -> list[tuple[float, int]]:
    """A step with nothing but a greeting in the cache, and the step after it."""

    def step(requests: list[Request]) -> int:
        return sum(reply.usage.generated_tokens for reply in sampler.sample(requests, Deadline()))

    step([Request((("user", "Hello"),), max_tokens=2)])
    return [timed(partial(step, beam(samples, depth))) for depth in (1, 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL.removeprefix("local:"), help="repository or folder")
    parser.add_argument("--samples", type=int, default=2, help="samples for each of the three paths")
    arguments = parser.parse_args()

    requests = beam(arguments.samples, 1)
    native = native_precision()
    results = {}
    for precision in [native, "int8"] if supports_int8() else [native]:
        sampler = EmbeddedSampler(arguments.model, precision=precision)
        start = perf_counter()
        prompts = list(map(sampler.load().encode, requests))
        print(f"{precision} loaded in {perf_counter() - start:.1f} s", flush=True)
        cold, warm = time_sampler(sampler, arguments.samples)
        results |= {f"Whyso, {precision}": cold, f"Whyso, {precision}, next step": warm}
    del sampler
    plain = time_generate(arguments.model, prompts, requests[0])

    lengths = [len(prompt) for prompt in prompts]
    print(f"prompts of {lengths} tokens, {arguments.samples} samples each, {torch.get_num_threads()} threads")
    print("| method | seconds | tokens written | speed-up |\n| --- | ---: | ---: | ---: |")
    for name, (seconds, tokens) in {f"`generate`, {native}": plain, **results}.items():
        print(f"| {name} | {seconds:.1f} | {tokens} | {plain[0] / seconds:.1f} |")


if __name__ == "__main__":
    main()
