"""Reruns the benchmarks, one after the other, and keeps each one's output.

    python benchmarks/run_all.py DATA [--no-models] [--only NAME]... [--output FOLDER]

DATA holds things/, geo/, airline/, baggage/, entailment/, gaps/, recipe-mpr/, folio/, cosmosqa/ and quail/.
With the models this takes hours. Recorded replies need no model. Each script names the extra packages that it needs.
`experiment` and `agent` run only what benchmarks/results/ lacks: empty that folder to measure them anew.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent


def sets_in(folder):
    return [path.stem for path in sorted((HERE / folder).glob("*.jsonl")) if "tuning" not in path.stem]


WITHOUT_MODELS = {
    "prover_peers": "prover_peers.py {data} --runs 5",
    "prover_scale": "prover_scale.py",
    "records": "records.py",
    "baggage": "baggage.py {data}/baggage",
    "interfaces": "interfaces.py",
    "airline": "airline.py {data} --runs 3",
    "policy_peers": "policy_peers.py",
    "database": "-m benchmarks.database",
    "document_import": "document_import.py expenses --repairs 0",
    "review": "review.py --recorded",
    "english_recorded": "english.py --set informal_third --recording english --results {output}/english_recorded.jsonl",
    "guard_recorded": "guard.py --cases {here}/guard_cases/informal_fourth.jsonl --recording guard "
    "--results {output}/guard_recorded.jsonl",
    "experiment_recorded": "experiment.py {data} --recorded",
}
WITH_MODELS = {
    "interfaces_models": "interfaces.py --only bridge --only rank --only abduce --fresh-models",
    "bridging": "bridging.py {data}",
    "beam_step": "beam_step.py",
    "int8_agreement": "int8_agreement.py",
    **{
        f"english_{name}": f"english.py {{data}} --set {name} --results {{output}}/english_{name}.jsonl"
        for name in sets_in("english_questions")
    },
    **{
        f"guard_{name}": f"guard.py --cases {{here}}/guard_cases/{name}.jsonl --results {{output}}/guard_{name}.jsonl"
        for name in sets_in("guard_cases")
    },
    "ranking": "ranking.py {data}/recipe-mpr --results {output}/ranking.jsonl",
    "agent": "agent.py",
    "experiment": "experiment.py {data}",
}
BENCHMARKS = WITHOUT_MODELS | WITH_MODELS


def run(name, data, output):
    script, *words = (word.format(data=data, output=output, here=HERE) for word in BENCHMARKS[name].split())
    words = [script if script == "-m" else f"benchmarks/{script}", *words]
    print(f"\n## {name}\n\npython {' '.join(words)}\n", flush=True)
    started = time.perf_counter()
    command = [sys.executable, "-u", *words]
    with (
        (output / f"{name}.md").open("w", encoding="utf-8") as kept,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=HERE.parent) as process,
    ):
        for line in process.stdout:
            print(line, end="", flush=True)
            kept.write(line)
    print(f"\n{name} {'failed' if process.returncode else 'ended'} after {time.perf_counter() - started:.0f} s.")
    return process.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--no-models", action="store_true", help=f"only {', '.join(WITHOUT_MODELS)}")
    parser.add_argument("--only", action="append", choices=BENCHMARKS, metavar="NAME", help=", ".join(BENCHMARKS))
    summary = "for the outputs; english, guard and ranking go on from what it holds (default: a new temporary folder)"
    parser.add_argument("--output", type=Path, metavar="FOLDER", help=summary)
    arguments = parser.parse_args()
    names = arguments.only or list(WITHOUT_MODELS if arguments.no_models else BENCHMARKS)
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is no folder")
    output = arguments.output or Path(tempfile.mkdtemp(prefix="whyso-benchmarks-"))
    output.mkdir(parents=True, exist_ok=True)
    failed = [name for name in names if not run(name, arguments.data.resolve(), output.resolve())]
    print(f"\nThe outputs are in {output}.")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
