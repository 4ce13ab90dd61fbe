// node loads this before every program. If that is jest, vitest or mocha, it has each test reported.
'use strict';

const fs = require('fs');
const path = require('path');

const INSIDE_RUNNER = 'SHADOW_INSIDE_RUNNER';
const OUTPUT_CHARS = 4000;
/** With these a runner runs no test, or has been told where to report. */
const LEAVE_ALONE = /^(--(version|help|init|listTests|showConfig|clearCache|outputFile)|(list|bench|init)$)/;

/**
 * @typedef {{name: string, status: string, file?: string, line?: number, output: string}} Test
 * @typedef {{fullName: string, status: string, failing?: boolean, failureMessages?: string[],
 *   location?: {line: number}}} JestTest
 * @typedef {{name: string, status: string, message?: string, assertionResults: JestTest[]}} JestFile
 * @typedef {{fullTitle(): string, file?: string, state?: string, pending?: boolean, err?: Error}} MochaTest
 * @typedef {{tests: MochaTest[], suites: MochaSuite[], parent?: MochaSuite}} MochaSuite
 */

const report = path.join(__dirname, `${process.pid}-${Date.now()}.jsonl`);
// Tests may replace these.
const { readFileSync, writeFileSync } = fs;

/** @param {Test[]} tests */
function finish(tests) {
  const lines = tests.map((test) => JSON.stringify({ test: { ...test, output: test.output.slice(0, OUTPUT_CHARS) } }));
  writeFileSync(report, `${lines.join('\n')}\n"end"\n`);
}

/**
 * @param {JestFile} file
 * @returns {Test[]}
 */
function testsOfFile(file) {
  /** @type {Test[]} */
  const tests = file.assertionResults.map((test) => ({
    name: `${file.name} > ${test.fullName.trim()}`,
    status: test.status === 'failed' || (test.status === 'passed' && !test.failing) ? test.status : 'skipped',
    file: file.name,
    line: test.location ? test.location.line : undefined,
    output: (test.failureMessages || []).join('\n'),
  }));
  if (file.status === 'failed' && !tests.some((test) => test.status === 'failed')) {
    tests.push({ name: file.name, status: 'not-loaded', file: file.name, output: file.message || '' });
  }
  return tests;
}

/**
 * vitest writes the same JSON as jest.
 * @param {(file: string) => void} askFor
 */
function watchJest(askFor) {
  const json = `${report}.json`;
  askFor(json);
  process.on('exit', () => {
    try {
      finish(JSON.parse(readFileSync(json, 'utf8')).testResults.flatMap(testsOfFile));
    } catch {
      // The runner stopped early, or its settings sent the file elsewhere. Its summary tells which.
    }
  });
}

/**
 * @param {MochaSuite} suite
 * @returns {Test[]}
 */
function testsOfSuite(suite) {
  const ran = suite.tests.filter((test) => test.state || test.pending);
  const tests = ran.map((test) => ({
    name: `${test.file} > ${test.fullTitle()}`,
    status: test.state === 'passed' || test.state === 'failed' ? test.state : 'skipped',
    file: test.file,
    output: test.err ? String(test.err.stack || test.err) : '',
  }));
  return [...tests, ...suite.suites.flatMap(testsOfSuite)];
}

function watchMocha() {
  process.argv.splice(2, 0, '--require', __filename);
  exports.mochaHooks = {
    /** @this {{test: {parent: MochaSuite}}} */
    afterAll() {
      finish(testsOfSuite(this.test.parent));
    },
  };
}

/** @type {Record<string, () => void>} */
const RUNNERS = {
  jest: () => watchJest((file) => process.argv.splice(2, 0, '--json', `--outputFile=${file}`)),
  vitest: () =>
    watchJest((file) => {
      const named = process.argv.some((word) => word.startsWith('--reporter'));
      const flags = [...(named ? [] : ['--reporter=default']), '--reporter=json', `--outputFile.json=${file}`];
      const end = process.argv.indexOf('--');
      process.argv.splice(end < 0 ? process.argv.length : end, 0, ...flags);
    }),
  mocha: watchMocha,
  _mocha: watchMocha,
};

/** Early releases of vitest crash on a report's file that is named for one reporter. Their summary is read instead. */
function isEarlyVitest() {
  const manifest = path.join(path.dirname(require.resolve(process.argv[1])), 'package.json');
  return fs.existsSync(manifest) && /"version":\s*"0\.\d\./.test(readFileSync(manifest, 'utf8'));
}

function start() {
  const program = path.basename(process.argv[1] || '').replace(/\.[cm]?js$/, '');
  if (process.env[INSIDE_RUNNER] || (program === 'vitest' && isEarlyVitest())) {
    return;
  }
  if (process.execArgv.includes('--test') || process.env.NODE_TEST_CONTEXT) {
    process.env[INSIDE_RUNNER] = '1';
  } else if (Object.keys(RUNNERS).includes(program) && !process.argv.slice(2).some((word) => LEAVE_ALONE.test(word))) {
    try {
      writeFileSync(report, '');
    } catch {
      return;
    }
    process.env[INSIDE_RUNNER] = '1';
    RUNNERS[program]();
  }
}

start();
