// In a trial, the tests' processes load this first. It tells the marks which test runs.
'use strict';
const path = require('path');

const OWNER = 'COCKPIT_MARKS_OWNER';
const KEY = Symbol.for('cockpit.marks');
const shared = globalThis[KEY] || (globalThis[KEY] = { seen: new Set(), owner: null });
const { env } = process;
const folder = process.cwd();

// A test as the results name it. With no titles it is the whole file.
function testOf(file, titles = []) {
  const group = file ? path.relative(folder, file) : '';
  return titles.length ? [group, titles.join(' > ')] : ['', group];
}

const inLog = (test) => test.map((text) => `\t${text.replace(/[\t\n\0]/g, ' ')}`).join('');

// The marks that follow are this test's, and so are those of the processes that it starts with `variables`.
function begin(test, variables = env) {
  const owner = inLog(test);
  if (env[OWNER] === owner && variables === env) return;
  shared.seen.clear();
  shared.owner = () => owner;
  env[OWNER] = variables[OWNER] = owner;
}

// Node runs each test and hook in the scope of a resource that stands for it.
function followNodeTests(file) {
  const { prototype } = require('async_hooks').AsyncResource;
  const { runInAsyncScope } = prototype;
  const titles = (test) => (test.parent ? [...titles(test.parent), test.name] : []);
  const isAlone = (test) => !test.parent || (!(test.parent.concurrency > 1) && isAlone(test.parent));
  begin(testOf(file));
  prototype.runInAsyncScope = function () {
    const kind = this.constructor.name;
    if (/^(Test|TestHook|Suite)$/.test(kind)) begin(testOf(file, kind === 'Test' && isAlone(this) ? titles(this) : []));
    return runInAsyncScope.apply(this, arguments);
  };
}

function followVitest() {
  const titles = (task) => (task && !task.filepath ? [...titles(task.suite), task.name] : []);
  let lastTask, lastFile, owner;
  shared.owner = ({ __vitest_worker__: { current, filepath } = {} }) => {
    if (current !== lastTask || filepath !== lastFile) {
      [lastTask, lastFile] = [current, filepath];
      const isTest = current && current.type === 'test' && !current.concurrent;
      owner = inLog(testOf(filepath, isTest ? titles(current).filter(Boolean) : []));
      shared.seen.clear();
    }
    return owner;
  };
}

// Marked code gets its support through this, also from inside jest's sandbox.
Object.defineProperty(process, '__cockpit_require__', { value: (name) => require(name), configurable: true });

if (/[/]jest-worker[/]/.test(process.argv[1] || '')) {
  const Module = require('module');
  const { withPlainCache } = require('./trial_jest_cache.cjs');
  const load = Module._load;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    return request === '@jest/transform' ? withPlainCache(loaded) : loaded;
  };
}

const inherited = env[OWNER];
if (inherited) shared.owner = () => inherited;
else if (env.NODE_TEST_CONTEXT) followNodeTests(process.argv[1]);
else followVitest();

module.exports = { OWNER, begin, inLog, shared, testOf };
