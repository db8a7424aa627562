"""How far the embedded sampler's next-token distributions are from those of plain transformers.

The text is the worked examples of the built-in prompts. Every position counts.
"""

import argparse

import torch
from torch import Tensor

from whyso.models.embedded.hardware import native_precision
from whyso.models.embedded.int8 import quantize
from whyso.models.embedded.loading import load_model
from whyso.models.embedded.network import Network, Span
from whyso.models.sampling import DEFAULT_MODEL
from whyso.prompts.loader import load_prompt


def logits(network: Network, tokens: list[int]) -> Tensor:
    slots = list(range(len(tokens)))
    network.read([Span(tokens, slots)])
    return network.logits(slots)


def report(name: str, outputs: list[Tensor], references: list[Tensor], texts: list[list[int]]) -> None:
    ours = torch.cat([each[:-1] for each in outputs]).float().log_softmax(dim=1)
    theirs = torch.cat([each[:-1] for each in references]).float().log_softmax(dim=1)
    following = torch.tensor([token for tokens in texts for token in tokens[1:]])
    same = (ours.argmax(dim=1) == theirs.argmax(dim=1)).float().mean()
    divergence = torch.nn.functional.kl_div(ours, theirs, reduction="batchmean", log_target=True)
    perplexity = torch.nn.functional.nll_loss(ours, following).exp()
    print(f"| {name} | {same:.1%} | {divergence:.4f} | {perplexity:.2f} |", flush=True)


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL.removeprefix("local:"), help="repository or folder")
    native = native_precision()
    model, tokenizer = load_model(parser.parse_args().model, native)
    texts = []
    for prompt in map(load_prompt, ("thought", "context")):
        messages = prompt.render(**dict.fromkeys(prompt.variables, ""))[:-1]
        chat = [{"role": role, "content": text} for role, text in messages]
        texts.append(tokenizer.apply_chat_template(chat, enable_thinking=False)["input_ids"])

    print(f"{sum(map(len, texts))} tokens")
    print("| method | same likeliest token | KL divergence | perplexity |\n| --- | ---: | ---: | ---: |")
    references = [model(torch.tensor([tokens])).logits[0] for tokens in texts]
    report(f"transformers, {native}", references, references, texts)
    network = Network(model, capacity=max(map(len, texts)))
    report(f"Whyso, {native}", [logits(network, tokens) for tokens in texts], references, texts)
    quantize(model, model.dtype)
    report("Whyso, int8", [logits(network, tokens) for tokens in texts], references, texts)


if __name__ == "__main__":
    main()
