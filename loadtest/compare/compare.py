"""Races SparseCore against its peers, in turn, on one core, with the same events and weights."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

Figures = dict[str, float | str]

PRODUCTS = {"compact": "width:64/live%:15", "large": "width:1024/live%:10"}


def output_of(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr or f"{command[0]} ended with {done.returncode}")
    return done.stdout


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def processor() -> str:
    name = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return name[1] if name else platform.machine()


class Race:
    def __init__(self, build: Path, events: Path, store: Path, work: Path) -> None:
        self.bench = (build / "sparsecore-bench", f"--input={events}", f"--store={store}")
        self.events, self.work = events, work
        self.figures: Figures = {"processor": processor()}
        output_of(*self.bench, f"--export={work}")

    def ours(self, benchmark: str, counter: str = "events_per_second", repeats: int = 3) -> float:
        """The best of its repeats, as a peer's figure is."""
        flags = [f"--benchmark_filter=^{benchmark}", f"--benchmark_repetitions={repeats}"]
        report = json.loads(output_of(*self.bench, *flags, "--benchmark_format=json"))
        self.figures["simd"] = report["context"]["simd"]
        runs = [run for run in report["benchmarks"] if run["run_type"] == "iteration"]
        if failed := [run["error_message"] for run in runs if run.get("error_occurred")]:
            raise SystemExit(f"{benchmark}: {failed[0]}")
        return max(float(run[counter]) for run in runs)

    def peer(self, name: str, preset: str, *arguments: object, variant: str = "") -> float:
        note(f"{name}{variant}, {preset}")
        script = Path(__file__).with_name(f"peer_{name}.py")
        lines = output_of(sys.executable, "-B", script, self.work / preset, *arguments)
        report = json.loads(lines.splitlines()[-1])
        self.figures[f"{name}_version"] = report.pop("version")
        self.figures |= {f"{preset}_{name}{variant}_{key}": x for key, x in report.items()}
        return float(report["events_per_second"])

    def scoring(self) -> None:
        # Each side gets about eight seconds, in which a shared host should have a quiet moment.
        for preset, repeats in (("compact", 12), ("large", 6)):
            ours = self.ours(f"network/{preset}/batch:64", repeats=repeats)
            self.figures[f"{preset}_events_per_second"] = ours
            self.figures[f"{preset}_vs_onnxruntime"] = ours / self.peer("onnxruntime", preset)
        int8 = self.peer("onnxruntime", "large", "int8", variant="_int8")
        self.figures["large_vs_onnxruntime_int8"] = ours / int8
        self.figures["large_p99_ms"] = self.ours("large_event/sparse", "p99_ms", repeats=1)

    def files(self) -> None:
        note("LightGBM and Vowpal Wabbit")
        ours = self.ours("end_to_end/.*/batch:64")
        self.figures["line_to_score_events_per_second"] = ours
        script = Path(__file__).with_name("peer_files.py")
        rates = json.loads(output_of(sys.executable, "-B", script, self.events, self.work))
        self.figures |= {f"line_to_score_vs_{name}": ours / rate for name, rate in rates.items()}

    def arithmetic(self) -> None:
        counter = "multiply_adds_per_second"
        peak = self.figures[f"peak_{counter}"] = self.ours("peak", counter)
        for preset, matrix in PRODUCTS.items():
            share = self.ours(f"product/sparse/{matrix}$", counter) / peak
            self.figures[f"{preset}_product_share_of_peak"] = share

    def training(self) -> None:
        batch = int(self.ours("step/compact/sparse", "batch", repeats=1))
        fastest = max(self.peer(name, "compact", batch) for name in ("pytorch", "mindspore"))
        for kind in ("sparse", "dense"):
            ours = self.ours(f"step/compact/{kind}")
            self.figures[f"compact_{kind}_step_events_per_second"] = ours
            self.figures[f"compact_{kind}_step_vs_fastest_framework"] = ours / fastest
        sparse, dense = (self.ours(f"step/large/{kind}", repeats=1) for kind in ("sparse", "dense"))
        self.figures["large_sparse_step_vs_dense"] = sparse / dense


def main() -> None:
    parser = argparse.ArgumentParser("compare.sh", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help=argparse.SUPPRESS)
    parser.add_argument("--input", type=Path, help="labelled events; by default, simulated ones")
    parser.add_argument("--store", type=Path, help="their compact model; by default, trained now")
    parser.add_argument("--no-training", action="store_true", help="leave out the training steps")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    flags = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        work, binary = Path(scratch), flags.build / "sparsecore"
        events, store = flags.input or work / "plant.jsonl", flags.store or work / "store"
        if not flags.input:
            events.write_text(output_of(binary, "simulate", "--events=40000", "--attack-rate=0.02"))
        if not flags.store:
            note("training the compact model")
            output_of(binary, "train", events, "--store", store)

        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        os.environ["OMP_NUM_THREADS"] = "1"
        race = Race(flags.build, events, store, work)
        race.figures["events"] = str(flags.input or "simulated")
        race.scoring()
        race.files()
        race.arithmetic()
        if not flags.no_training:
            race.training()

    figures = {
        key: float(f"{value:.4g}") if isinstance(value, float) else value
        for key, value in race.figures.items()
    }
    table = "\n".join(f"{key.replace('_', ' '):45} {value}" for key, value in figures.items())
    print(json.dumps(figures) if flags.json else table)


if __name__ == "__main__":
    main()
