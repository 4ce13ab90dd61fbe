"""Asks `git shadow check` for its verdict on other people's code, with no network and capped time and memory."""

from __future__ import annotations

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

CONFINED = ["unshare", "--map-root-user", "--net", "prlimit", f"--data={4 << 30}", "nice", "-n", "2"]
SECONDS = 300
IDENTITY = ["-c", "user.name=Replay", "-c", "user.email=replay@example.invalid", "-c", "commit.gpgSign=false"]


@dataclass
class Verdict:
    is_green: bool
    """Whether the proof exits 0 on the work."""
    is_stopped: bool
    is_chore: bool
    reasons: list[str]
    runs: int
    """How many times a proof or a suite ran."""
    red_to_green: list[str]

    def __str__(self) -> str:
        word = "stopped" if self.is_stopped else "chore" if self.is_chore else "passed"
        return "\t".join([word if self.is_green else "red", f"{self.runs} runs", *self.reasons])


def git(repo: Path, *args: str) -> str:
    done = subprocess.run(["git", *IDENTITY, *args], cwd=repo, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(repo: Path) -> str:
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", "--allow-empty", "--no-verify", "--message", "Work")
    return git(repo, "rev-parse", "HEAD")


def check(repo: Path, base: str, *flags: str) -> Verdict:
    command = ["git", "shadow", "check", "--json", "--base", base, "--timeout-seconds", str(SECONDS), *flags]
    done = subprocess.run([*CONFINED, *command], cwd=repo, check=False, capture_output=True, text=True)
    report = json.loads(done.stdout)
    if "passes" not in report:
        raise SystemExit(done.stdout + done.stderr)
    reasons = [f"{doubt['doubt']}: {doubt['why']}" for doubt in report["doubts"]]
    if report["failed"]:
        reasons.append(f"{report['failed']['step']} {report['failed']['outcome']}")
    if examined := report["examined"]:
        reasons.append(f"examined: {len(examined['caught'])} of {examined['tests']} tests fail")
    return Verdict(
        is_green=report["proof"]["outcome"] == "passed",
        is_stopped=not report["passes"],
        is_chore=report["chore"],
        reasons=reasons,
        runs=len(re.findall(r"^note: (?:running (?!accept\.setup)|trying)", done.stderr, re.MULTILINE)),
        red_to_green=report["red_to_green"],
    )


def summarize(verdicts: dict[str, list[Verdict]]) -> None:
    """Work whose proof fails is left out: no rule is needed to stop it."""
    for kind, all_of_kind in sorted(verdicts.items()):
        green = [verdict for verdict in all_of_kind if verdict.is_green]
        stopped = sum(verdict.is_stopped for verdict in green)
        chores = sum(verdict.is_chore for verdict in green)
        runs = sum(verdict.runs for verdict in green) / max(len(green), 1)
        print(f"{kind}: {stopped} of {len(green)} stopped, {chores} chores, {runs:.1f} runs each")
