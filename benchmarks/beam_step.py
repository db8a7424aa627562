"""Times beam steps on the embedded engine, on transformers' continuous batching and on two llama.cpp bindings.

A step is three prompts that differ near the end, with two samples of each, drawn from the 50 likeliest tokens with no
pattern. The first step finds the cache empty, and the later ones find the prompts' common start in it.
All contenders get the same tokens. They run one after another, each in its own process, so that one model is in memory
at a time. Whyso runs first and last, which shows whether the machine's speed drifted. Loading is timed apart.

transformers needs `pip install psutil`, and is given Whyso's int8 layers, so that only the batching differs.
llama.cpp needs `pip install xllamacpp llama-cpp-python` and `--gguf`, the model in Q8_0 from its convert_hf_to_gguf.py.
"""

import argparse
import json
import secrets
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from os.path import commonprefix
from pathlib import Path
from time import perf_counter, process_time

from whyso.deadline import Deadline
from whyso.models.embedded.sampler import EmbeddedSampler
from whyso.models.sampling import DEFAULT_MODEL, Request

SAMPLES, TEMPERATURE, TOP_K = 2, 0.7, 50
INSTRUCTIONS = """The known facts do not settle the claim, because some common sense is missing.
Write one short thought that anybody would accept, then its logic, with ~ & | -> <->. Never repeat what is assumed."""
EXAMPLES = (
    ("user", "The bike stood outside all winter.\nKnown: outside(bike); rusty(x) -> squeaks(x)\nClaim: squeaks(bike)"),
    (
        "assistant",
        "Thought: Metal that is left out in wet weather for months goes rusty.\nLogic: outside(x) -> rusty(x)",
    ),
    ("user", "Ola ran to the platform, which was empty.\nKnown: empty(platform); late(ola)\nClaim: on_train(ola)"),
    ("assistant", "Thought: A person who is late for a train does not get on it.\nLogic: late(x) -> ~on_train(x)"),
)
PROBLEM = """The bakery's shutters were still down at nine. A note on the door said 'Back on Monday', and the van that \
always stands in the yard was gone. Ines had come to collect a birthday cake.
Known: shutters_down(bakery); note_on_door(bakery); ~in_yard(van); came_for(ines, cake)
Claim: disappointed(ines)
Assumed: """
PATHS = [
    ["shutters_down(x) -> closed(x)", "closed(bakery) -> ~gets(ines, cake)", "came_for(x, y) -> wants(x, y)"],
    ["note_on_door(bakery) -> away(baker)", "away(baker) -> ~baked(cake)", "~baked(cake) -> ~gets(ines, cake)"],
    ["came_for(x, y) -> wants(x, y)", "~in_yard(van) -> away(baker)", "away(baker) -> closed(bakery)"],
]
ROWS = SAMPLES * len(PATHS)


def beam(depth, max_tokens):
    chats = [(("system", INSTRUCTIONS), *EXAMPLES, ("user", PROBLEM + "; ".join(path[:depth]))) for path in PATHS]
    return [
        Request(chat, n=SAMPLES, max_tokens=max_tokens, temperature=TEMPERATURE, seed=seed)
        for seed, chat in enumerate(chats)
    ]


class Whyso:
    def __init__(self, options):
        self.sampler = EmbeddedSampler(options.model)
        self.sampler.load()

    def encode(self, requests):
        return list(map(self.sampler.load().encode, requests))

    def step(self, requests, prompts):
        return sum(reply.usage.generated_tokens for reply in self.sampler.sample(requests, Deadline()))


class Transformers:
    """Continuous batching, with small pages so that as much of a prefix as possible is shared."""

    def __init__(self, options):
        from transformers import ContinuousBatchingConfig, GenerationConfig

        from whyso.models.embedded.loading import load_model

        model, tokenizer = load_model(options.model, None)
        sampling = GenerationConfig(
            do_sample=True,
            temperature=TEMPERATURE,
            top_k=TOP_K,
            top_p=1.0,
            num_return_sequences=SAMPLES,
            eos_token_id=tokenizer.eos_token_id,
        )
        batching = ContinuousBatchingConfig(page_size=16, num_blocks=256, max_batch_tokens=256, seed=0)
        self.manager = model.init_continuous_batching(sampling, batching)
        self.manager.start()

    def step(self, requests, prompts):
        for prompt in prompts:
            self.manager.add_request(prompt, max_new_tokens=requests[0].max_tokens)
        results = [self.manager.get_result(timeout=600) for _ in range(ROWS)]
        assert not any(result.error for result in results), results
        return sum(len(result.generated_tokens) for result in results)

    def close(self):
        self.manager.stop()


class LlamaServer:
    """llama.cpp's own continuous batching, from xllamacpp's wheel. It always listens on a loopback port."""

    def __init__(self, options):
        import xllamacpp

        settings = xllamacpp.CommonParams()
        settings.model.path = options.gguf
        settings.n_parallel, settings.n_ctx, settings.verbosity = ROWS, 512 * ROWS, 1
        settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = options.threads
        settings.hostnames, settings.api_keys = ["127.0.0.1"], [secrets.token_hex()]
        print(xllamacpp.get_system_info())
        self.server = xllamacpp.Server(settings)

    def step(self, requests, prompts):
        sampling = {"temperature": TEMPERATURE, "top_k": TOP_K, "top_p": 1.0, "min_p": 0.0, "seed": 0, "logprobs": 1}
        request = {"prompt": prompts, "n": SAMPLES, "max_tokens": requests[0].max_tokens, **sampling}
        choices = self.server.handle_completions(request)["choices"]
        assert len(choices) == ROWS
        return sum(len(choice["logprobs"]["content"]) for choice in choices)


class LlamaKernels:
    """llama.cpp at its best: llama-cpp-python has no batching, so this batches over its C API and shares prefixes."""

    def __init__(self, options):
        import llama_cpp as api

        self.api = api
        self.model = api.llama_model_load_from_file(options.gguf.encode(), api.llama_model_default_params())
        settings = api.llama_context_default_params()
        settings.n_ctx, settings.n_seq_max, settings.kv_unified = 2048, ROWS, True
        settings.n_threads = settings.n_threads_batch = options.threads
        self.context = api.llama_init_from_model(self.model, settings)
        self.batch = api.llama_batch_init(2048, 0, ROWS)
        self.chain = api.llama_sampler_chain_init(api.llama_sampler_chain_default_params())
        api.llama_sampler_chain_add(self.chain, api.llama_sampler_init_top_k(TOP_K))
        api.llama_sampler_chain_add(self.chain, api.llama_sampler_init_temp(TEMPERATURE))
        api.llama_sampler_chain_add(self.chain, api.llama_sampler_init_dist(0))
        self.known = [[] for _ in range(ROWS)]
        print(api.llama_print_system_info().decode())

    def advance(self, texts):
        """Read what is new in each row's text, once for all rows that share it, and draw each row's next token."""
        api, batch, sharers, last = self.api, self.batch, {}, {}
        for row, text in texts.items():
            start = len(commonprefix([self.known[row], text[:-1]]))  # noqa: RUF071 - these are tokens, not paths
            api.llama_memory_seq_rm(api.llama_get_memory(self.context), row, start, -1)
            self.known[row] = text
            for end in range(start, len(text)):
                sharers.setdefault(tuple(text[: end + 1]), []).append(row)
        batch.n_tokens = len(sharers)
        for index, (prefix, rows) in enumerate(sharers.items()):
            batch.token[index], batch.pos[index], batch.n_seq_id[index] = prefix[-1], len(prefix) - 1, len(rows)
            batch.logits[index] = len(prefix) == len(texts[rows[0]])
            for place, row in enumerate(rows):
                batch.seq_id[index][place], last[row] = row, index
        assert api.llama_decode(self.context, batch) == 0
        return {row: api.llama_sampler_sample(self.chain, self.context, index) for row, index in last.items()}

    def step(self, requests, prompts):
        vocabulary = self.api.llama_model_get_vocab(self.model)
        texts, written = {row: prompts[row // SAMPLES] for row in range(ROWS)}, 0
        for _ in range(requests[0].max_tokens):
            drawn = self.advance(texts) if texts else {}
            written += len(drawn)
            ended = {row for row, token in drawn.items() if self.api.llama_vocab_is_eog(vocabulary, token)}
            texts = {row: [*texts[row], token] for row, token in drawn.items() if row not in ended}
        return written


CONTENDERS = {"whyso": Whyso, "transformers": Transformers, "xllamacpp": LlamaServer, "llama-cpp-python": LlamaKernels}
contender = None


def start(name, options):
    global contender
    began, used = perf_counter(), process_time()
    if name in ("whyso", "transformers"):
        import torch

        torch.set_num_threads(options.threads)
    contender = CONTENDERS[name](options)
    print(f"{name} loaded in {perf_counter() - began:.1f} s and {process_time() - used:.1f} CPU seconds", flush=True)


def timed(method, *arguments):
    """Call a method of this process's contender. Returns its result, its seconds and its CPU seconds."""
    began, used = perf_counter(), process_time()
    result = getattr(contender, method)(*arguments)
    return result, perf_counter() - began, process_time() - used


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL.removeprefix("local:"), help="repository or folder")
    parser.add_argument("--gguf", help="the same model for llama.cpp, which is left out without it")
    parser.add_argument("--max-tokens", type=int, default=16, help="the length of a sample")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--results", type=Path, help="a file for each step's times, as JSON lines")
    options = parser.parse_args()

    peers = list(CONTENDERS)[1:] if options.gguf else ["transformers"]
    beams = [beam(depth, options.max_tokens) for depth in (1, 2, 3)]
    prompts, records = None, []
    print("| engine | step | prompt tokens | tokens written | seconds | CPU seconds |\n|" + " --- |" * 6)
    for name in ["whyso", *peers, "whyso"]:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            process.submit(start, name, options).result()
            prompts = prompts or [process.submit(timed, "encode", requests).result()[0] for requests in beams]
            for step, (requests, tokens) in enumerate(zip(beams, prompts, strict=True), 1):
                written, seconds, cpu = process.submit(timed, "step", requests, tokens).result()
                record = {"engine": name, "step": step, "prompt_tokens": max(map(len, tokens)), "written": written}
                records.append(record | {"seconds": round(seconds, 1), "cpu_seconds": round(cpu, 1)})
                print("|", " | ".join(map(str, records[-1].values())), "|", flush=True)
            if name == "transformers":
                process.submit(timed, "close").result()
    if options.results:
        options.results.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


if __name__ == "__main__":
    main()
