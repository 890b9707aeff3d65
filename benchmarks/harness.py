"""What the benchmarks share: data, peers, timing under limits, and the table of results."""

import json
import os
import platform
import resource
import subprocess
import sys
import time
from pathlib import Path

import psutil

HERE = Path(__file__).resolve().parent
WORK = Path(os.environ.get("SELFREP_BENCH", HERE / ".work"))
SELFREP = Path(sys.executable).with_name("selfrep")
MEMORY_CAP = 11 << 30

# An installed package has its bytecode, so a checkout must be allowed to write its own.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def data(name):
    """A file of the public data, or None without it."""
    path = Path(os.environ.get("SELFREP_DATA", "/nonexistent"), name)
    return path.resolve() if path.exists() else None


def corpus():
    """`news` as plain JSONL, alone in its folder; without the public data, a generated corpus as large."""
    import pyarrow
    from generated import write_corpus

    packed = data("news/news.jsonl.zst")
    path = WORK / ("news" if packed else "generated") / "corpus.jsonl"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        if packed:
            path.write_bytes(pyarrow.input_stream(packed).read())
        else:
            write_corpus(path, 16_000_000)
    return path


def summaries(name, count, length, seed=1):
    """A file of the public data, or generated summaries in its place."""
    from generated import texts

    if path := data(name):
        return path
    path = WORK / f"generated-{name.replace('/', '-')}"
    path.write_text("".join(text + "\n" for text in texts(count, length, seed)))
    return path


def lines(path):
    return Path(path).read_text(encoding="utf-8").removesuffix("\n").split("\n")


def run(*command, timeout=900, **options):
    """Run a process under a time-out and a memory cap, and return what it printed."""
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        timeout=timeout,
        preexec_fn=_cap_memory,
        **options,
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-3000:]}")
    return done.stdout


def watch(*command, timeout=3600):
    """Run a process, and return its seconds and its peak anonymous memory in bytes (Linux)."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, preexec_fn=_cap_memory
    ) as process:
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            memory = watched.memory_info()
            peak = max(peak, memory.rss - memory.shared)
            if time.perf_counter() - start > timeout:
                process.kill()
            time.sleep(0.01)
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed")
    return time.perf_counter() - start, peak


def peer_python(environment):
    python = WORK / environment / "bin/python"
    if not python.exists():
        raise SystemExit("the peers are not installed: run `make peers`")
    return python


def peer(environment, job, *arguments):
    """Run a job of peers.py in a peer's own environment."""
    return json.loads(run(peer_python(environment), HERE / "peers.py", job, *arguments).splitlines()[-1])


def size_of(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def heading(*columns):
    cpuinfo = Path("/proc/cpuinfo")
    models = [line for line in lines(cpuinfo) if line.startswith("model name")] if cpuinfo.exists() else []
    cpu = models[0].split(": ")[1] if models else platform.processor()
    python, load = platform.python_version(), os.getloadavg()[0]
    print(f"\n{cpu}, {os.cpu_count()} cores, Python {python}, load {load:.1f}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(seconds):
    value, unit = (
        (seconds, "s")
        if seconds >= 0.5
        else (seconds * 1e3, "ms")
        if seconds >= 1e-3
        else (seconds * 1e6, "µs")
    )
    return f"{value:.3g} {unit}"


def versus(job, peer_name, theirs, ours):
    row(job, peer_name, duration(theirs), duration(ours), f"{theirs / ours:.1f}×")


def _cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
