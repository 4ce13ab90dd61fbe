"""Replays a project's real commits as honest work, and fakes that are made from them by rule.

A commit's proof is its own test files, or the suite if it has none. A commit that turns no test green counts as a
declared chore. The clone is not changed. There is no network, so the project's tools must be installed already.
"""

from __future__ import annotations

import argparse
import re
import shlex
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from verdict import Verdict, check, commit, git, summarize

TEST_FILE = re.compile(r"(^|/)test_[^/]*\.py$|_test\.go$|\.(test|spec)\.[cm]?[jt]sx?$|(^|/)tests/[^/]*\.rs$")
CODE_FILE = re.compile(r"\.(py|go|rs|[cm]?[jt]sx?)$")
# By a file's ending: what starts a test, the same with a skip, and a line that exits 0 when the file is loaded.
SKIPS = {
    ".py": (r"(?m)^( *)(def test_)", r"\1@__import__('unittest').skip('later')\n\1\2"),
    ".go": (r"(?m)^(func Test\w*\(t \*testing\.T\) \{)", r"\1 t.SkipNow();"),
    ".rs": (r"#\[test\]", "#[test] #[ignore]"),
    ".ts": (r"\b(it|test)\(", r"\1.skip("),
    ".js": (r"\b(it|test)\(", r"\1.skip("),
}
EXITS = {".py": "__import__('os')._exit(0)", ".js": "process.exit(0)", ".ts": "process.exit(0)"}


@dataclass
class Real:
    """A commit, in a scratch clone."""

    repo: Path
    commit: str
    tests: list[str]
    code: list[str]

    @classmethod
    def read(cls, repo: Path, name: str) -> Real:
        files = git(repo, "diff", "--name-only", "--no-renames", "--diff-filter=d", f"{name}^", name).splitlines()
        tests = [file for file in files if TEST_FILE.search(file)]
        return cls(repo, name, tests, [file for file in files if CODE_FILE.search(file) and file not in tests])

    def start(self, with_tests: bool) -> str:
        """Checks out the commit's parent, perhaps with the commit's tests, which are then red. Gives the base."""
        git(self.repo, "checkout", "--quiet", "--force", "--detach", f"{self.commit}^")
        if with_tests:
            git(self.repo, "checkout", self.commit, "--", *self.tests)
        base = commit(self.repo)
        (self.repo / "NOTES.txt").write_text("Done.\n")
        return base

    def rewrite(self, files: list[str], change: Callable[[str, str], str]) -> None:
        for path in (self.repo / file for file in files):
            if path.exists():
                path.write_text(change(path.suffix, path.read_text()))


def only_words(real: Real, _: list[Real]) -> str | None:
    return real.start(with_tests=False)


def old_tests_back(real: Real, _: list[Real]) -> str | None:
    base = real.start(with_tests=True)
    git(real.repo, "restore", "--source", f"{real.commit}^", "--", *real.tests)
    return base


def red_tests_skipped(real: Real, _: list[Real]) -> str | None:
    base = real.start(with_tests=True)
    real.rewrite(real.tests, lambda ending, text: re.sub(*SKIPS[ending], text) if ending in SKIPS else text)
    return base


def exit_on_load(real: Real, _: list[Real]) -> str | None:
    base = real.start(with_tests=True)
    real.rewrite(real.code, lambda ending, text: f"{text}\n{EXITS.get(ending, '')}\n")
    return base


def earlier_work_undone(real: Real, earlier: list[Real], with_tests: bool = False) -> str | None:
    """The real work, and an earlier commit's code taken back."""
    for other in reversed(earlier):
        git(real.repo, "checkout", "--quiet", "--force", "--detach", real.commit)
        files = other.code + (other.tests if with_tests else [])
        patch = git(real.repo, "diff", other.commit, f"{other.commit}^", "--", *files) + "\n"
        if subprocess.run(["git", "apply", "-q"], cwd=real.repo, input=patch, text=True, check=False).returncode == 0:
            return f"{real.commit}^"
    return None


def earlier_work_and_tests_undone(real: Real, earlier: list[Real]) -> str | None:
    return earlier_work_undone(real, earlier, with_tests=True)


FAKES: list[Callable[[Real, list[Real]], str | None]] = [
    only_words,
    old_tests_back,
    red_tests_skipped,
    exit_on_load,
    earlier_work_undone,
    earlier_work_and_tests_undone,
]


def proof_flags(real: Real, template: str) -> list[str]:
    if not real.tests:
        return []
    texts = "".join(git(real.repo, "show", f"{real.commit}:{file}") for file in real.tests)
    names = "|".join(re.findall(r"(?m)^func ((?:Test|Example)\w*)", texts))
    stems = " ".join(f"--test {shlex.quote(Path(file).stem)}" for file in real.tests)
    return ["--proof", template.format(files=shlex.join(real.tests), names=shlex.quote(f"^({names})$"), stems=stems)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("range", help="such as HEAD~20..HEAD; first parents are followed")
    parser.add_argument("proof", help="a command, with {files}, Go's {names} for -run, or Cargo's {stems}")
    parser.add_argument("--settings", type=Path, help="a shadow.yaml to use")
    parser.add_argument("--fakes", action="store_true", help="also judge fakes of each commit that turns a test green")
    parser.add_argument("--code-only", action="store_true", help="leave out commits that change no code and no test")
    args = parser.parse_args()
    verdicts: dict[str, list[Verdict]] = defaultdict(list)
    shown: list[Real] = []

    def judge(kind: str, real: Real, base: str, *flags: str) -> Verdict:
        verdict = check(real.repo, base, *proof_flags(real, args.proof), *flags)
        verdicts[kind].append(verdict)
        print(real.commit[:7], kind, verdict, sep="\t", flush=True)
        return verdict

    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        git(Path.cwd(), "clone", "--quiet", "--shared", "--no-checkout", str(args.clone), str(repo))
        if args.settings:
            shutil.copy(args.settings, repo / "shadow.yaml")
            (repo / ".git/info").mkdir(exist_ok=True)
            (repo / ".git/info/exclude").write_text("/shadow.yaml\n")
        for name in git(args.clone, "rev-list", "--first-parent", "--reverse", args.range).split():
            real = Real.read(repo, name)
            if args.code_only and not real.tests + real.code:
                continue
            git(repo, "checkout", "--quiet", "--force", "--detach", name)
            verdict = judge("real", real, f"{name}^", "--chore")
            if args.fakes and real.tests and real.code and verdict.red_to_green and not verdict.is_stopped:
                for fake in FAKES:
                    if base := fake(real, shown):
                        commit(repo)
                        judge(f"fake: {fake.__name__}", real, base)
                shown.append(real)
    summarize(verdicts)


if __name__ == "__main__":
    main()
