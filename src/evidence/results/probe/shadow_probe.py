"""Reports each test of pytest, which loads this as a plugin, and of unittest. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import json
import os
import sys
import time
from typing import Any

INSIDE_RUNNER = "SHADOW_INSIDE_RUNNER"
OUTPUT_CHARS = 4000


class Report:
    """One runner's file of results. Tests may replace `open` and the file system, so it is opened first."""

    current: Report | None = None

    def __init__(self) -> None:
        name = f"{os.getpid()}-{time.time()}.jsonl"
        self.file = open(os.path.join(os.path.dirname(__file__), name), "a", buffering=1)  # noqa: SIM115
        self.encode = json.JSONEncoder().encode
        self.file.write('"start"\n')

    @classmethod
    def start(cls) -> Report | None:
        """None for a runner that another's test has started."""
        if cls.current is not None or INSIDE_RUNNER in os.environ:
            return None
        try:
            cls.current = cls()
        except OSError:
            return None
        os.environ[INSIDE_RUNNER] = "1"
        return cls.current

    def add(self, name: str, status: str, file: str | None, line: int | None, output: str) -> None:
        path = file and os.path.realpath(file)
        test = {"name": name, "status": status, "file": path, "line": line, "output": output[-OUTPUT_CHARS:]}
        self.file.write(self.encode({"test": test}) + "\n")

    def close(self, reached_end: bool) -> None:
        if reached_end:
            self.file.write('"end"\n')
        self.file.close()
        os.environ.pop(INSIDE_RUNNER, None)
        Report.current = None


class PytestPlugin:
    def __init__(self, report: Report, root: str) -> None:
        self.report = report
        self.root = root
        self.was_cut_short = False

    def pytest_configure(self, config: Any) -> None:
        # Otherwise one file that does not load hides the results of all. The run fails either way.
        config.option.continue_on_collection_errors = True

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.add(report, "not-loaded" if report.failed else "skipped", None)

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        is_verdict = report.when == "call" or report.skipped
        if report.failed or (is_verdict and not is_subtest and report.outcome != "rerun"):
            line = report.location[1]
            self.add(report, report.outcome, None if line is None or line < 0 else line + 1)

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        self.was_cut_short = True

    def pytest_sessionfinish(self, session: Any) -> None:
        self.was_cut_short |= sys.exc_info()[0] is SystemExit

    def pytest_unconfigure(self) -> None:
        self.report.close(not self.was_cut_short)

    def add(self, report: Any, status: str, line: int | None) -> None:
        file = os.path.join(self.root, report.nodeid.split("::")[0])
        self.report.add(report.nodeid, status, file, line, report.longreprtext if report.failed else "")


def pytest_load_initial_conftests(early_config: Any) -> None:
    report = Report.start()
    if report is not None:
        root = getattr(early_config, "rootpath", None) or early_config.rootdir
        early_config.pluginmanager.register(PytestPlugin(report, str(root)))


def watch_unittest() -> None:
    import unittest

    program: Any = unittest.TestProgram
    runner: Any = unittest.TextTestRunner
    load, run = program.parseArgs, runner.run
    loading: list[Report] = []

    # A module can exit while it is imported, so the report starts before the tests are loaded.
    def watched_load(self: Any, argv: list[str]) -> None:
        report = Report.start() if self.testRunner is None else None
        loading.extend([report] if report else [])
        load(self, argv)

    def watched_run(self: Any, suite: Any) -> Any:
        report = loading.pop() if loading else Report.start()
        if report is None:
            return run(self, suite)
        make_result = self._makeResult
        self._makeResult = lambda: watch_result(make_result(), report)
        result = run(self, suite)
        report.close(True)
        return result

    program.parseArgs, runner.run = watched_load, watched_run


def watch_result(result: Any, report: Report) -> Any:
    def watch(method: str, status: str) -> None:
        original = getattr(result, method)

        def watched(test: Any, *details: Any) -> None:
            original(test, *details)
            error = details[-1] if details and isinstance(details[-1], tuple) else None
            if method != "addSubTest" or error:
                add_unittest(report, getattr(test, "test_case", test), status, error)

        setattr(result, method, watched)

    watch("addSuccess", "passed")
    for method in ("addSkip", "addExpectedFailure"):
        watch(method, "skipped")
    for method in ("addFailure", "addError", "addSubTest", "addUnexpectedSuccess"):
        watch(method, "failed")
    return result


def add_unittest(report: Report, test: Any, status: str, error: Any) -> None:
    import traceback

    output = "".join(traceback.format_exception(*error)) if error else ""
    # unittest makes up a test of its own for a module or a class that fails before its tests.
    if type(test).__module__.startswith("unittest."):
        if not (error and error[0] is AttributeError and type(test).__name__ == "_FailedTest"):
            report.add(test.id(), "not-loaded" if status == "failed" else status, None, None, output)
        return
    file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
    code = getattr(getattr(test, getattr(test, "_testMethodName", ""), None), "__code__", None)
    line = code.co_firstlineno if code and code.co_filename == file else None
    report.add(test.id(), status, None if type(test).__module__ == "doctest" else file, line, output)
