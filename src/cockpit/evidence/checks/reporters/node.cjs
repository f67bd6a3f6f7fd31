// Every Node that a check starts loads this first. It makes jest, mocha, vitest and `node --test` write the lines that
// results.py describes. As a module it is a reporter for jest.
'use strict';
const { ChildProcess } = require('child_process');
const EventEmitter = require('events');
const { readFileSync, readdirSync } = require('fs');
const Module = require('module');
const path = require('path');
const { FOLDER, OPTION, Results, STANDARD_JEST_RUNNER, TRIAL, leaveTestsAlone } = require('./node_results.cjs');

const { env } = process;
const trial = env[FOLDER] && env[TRIAL] ? require('./node_trial.cjs') : null;

class JestReporter {
  onRunStart() {
    this.results = new Results();
    this.begun = new Set();
    this.finished = 0;
  }

  onTestStart({ path: file }) {
    this.begun.add(file);
    this.results.add(file, [], 'running', { key: file, unloaded: true });
  }

  onTestResult({ path: file }, { testResults, testExecError, failureMessage }) {
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      const message = status === 'failed' ? (failureMessages || []).join('\n') : '';
      const known = status === 'passed' || status === 'failed';
      this.results.add(file, [...ancestorTitles, title], known ? status : 'skipped', { message });
    }
    const { message, stack } = testExecError || {};
    const failure = { unloaded: true, message: String(message || stack || ''), detail: failureMessage || '' };
    this.results.add(file, [], testExecError ? 'failed' : 'withdrawn', { key: file, ...failure });
    this.begun.delete(file);
    this.finished++;
  }

  onRunComplete(contexts, { numTotalTestSuites }) {
    for (const file of this.begun) this.results.add(file, [], 'withdrawn', { key: file }); // given up by `--bail`
    const keepsFilesApart = [...contexts].every(({ config }) => STANDARD_JEST_RUNNER.test(config.runner));
    this.results.end(trial ? trial.hasBailed : this.finished < numTotalTestSuites, { keepsFilesApart });
  }

  getLastError() {}
}

// `--reporters` would replace those of the project, so this one is added to the settings that jest has read.
function withJestReporter(config) {
  const add = (read) => {
    if (!env[FOLDER] || !read.globalConfig) return read;
    const reporters = [...(trial ? [] : read.globalConfig.reporters || [['default', {}]]), [__filename, {}]];
    return { ...read, globalConfig: Object.freeze({ ...read.globalConfig, reporters }) };
  };
  const readConfigs = (...given) => {
    const read = config.readConfigs(...given);
    return read.then ? read.then(add) : add(read);
  };
  return Object.defineProperty(Object.create(config), 'readConfigs', { value: readConfigs });
}

function followMocha(runner) {
  if (trial) require('./trial_mocha.cjs').steer(runner);
  const results = new Results();
  const titles = (test) => (test.titlePath ? test.titlePath() : [test.fullTitle()]);
  const fileOf = (test) => test.file || (test.parent && fileOf(test.parent));
  let current, failed, ended = 0;
  const add = (test, status, more) => {
    // Only a test's first result takes the place of its start: mocha can fail a test that has passed.
    const isStarted = current && current.name === titles(test).join();
    results.add(fileOf(test), titles(test), status, { ...(isStarted && { key: current.key }), ...more });
    if (isStarted && status !== 'running') current = null;
  };
  const withdraw = () => current && add(current.test, 'withdrawn');
  runner.on('test', (test) => {
    withdraw(); // it is tried again, or a hook kept it from running
    current = { test, name: titles(test).join(), key: `test ${results.count}` };
    add(test, 'running');
  });
  runner.on('pass', (test) => add(test, 'passed'));
  runner.on('pending', (test) => add(test, 'skipped'));
  runner.on('fail', (test, error) => {
    const { name, message, stack } = error || {};
    const unloaded = test.type === 'hook' && /^"before/.test(test.title);
    failed = true;
    add(test, 'failed', { unloaded, message: `${name || 'Error'}: ${message}`, detail: String(stack || '') });
  });
  runner.on('test end', () => ended++);
  runner.on('end', () => {
    withdraw();
    // In parallel the total is not known.
    const bails = runner._state === 'aborting' || runner._abort || runner.suite.bail();
    results.end(Boolean(failed && bails && (!runner.total || ended < runner.total)));
  });
}

// Whatever its version and its reporter, mocha's runner is an emitter that begins with `start`.
function awaitMocha() {
  const { emit } = EventEmitter.prototype;
  EventEmitter.prototype.emit = function (event) {
    if (event === 'start' && this.suite && typeof this.runTests === 'function') {
      if (!trial) EventEmitter.prototype.emit = emit; // in a trial it may start again
      if (env[FOLDER]) followMocha(this);
    }
    return emit.apply(this, arguments);
  };
}

// The stream that feeds its reporters is an emitter, and this process runs nothing of the project's.
function followNodeTest() {
  const results = new Results();
  const { emit } = EventEmitter.prototype;
  const titles = [];
  const [started, reported] = [new Set(), new Set()];
  EventEmitter.prototype.emit = function (event, test) {
    if (event === 'test:enqueue' && !test.nesting && path.resolve(test.name) === test.file) started.add(test.file);
    if (event === 'test:start') titles.splice(test.nesting, Infinity, test.name);
    if (event === 'test:pass' || event === 'test:fail') {
      const { type, error } = test.details || {};
      const isFile = !test.nesting && path.resolve(test.name) === test.file;
      const failed = event === 'test:fail' && !test.todo;
      const cause = (error && error.cause) || error || {};
      const said = { message: String(cause.message || cause), detail: String(cause.stack || '') };
      if (trial && failed) trial.onFailure();
      const status = failed ? 'failed' : test.skip || test.todo ? 'skipped' : 'passed';
      const wasLeftOut = trial && isFile && !failed;
      if ((type !== 'suite' && !wasLeftOut) || (failed && error.failureType !== 'subtestsFailed')) {
        const names = isFile ? [] : [...titles.slice(0, test.nesting), test.name];
        const file = test.file && test.file.startsWith('file:') ? require('url').fileURLToPath(test.file) : test.file;
        reported.add(file);
        results.add(file, names, status, failed && { ...said, unloaded: isFile || type === 'suite' });
      }
    }
    return emit.apply(this, arguments);
  };
  process.prependListener('exit', () => {
    // A file that was not started by itself was loaded by another, and shares its process.
    const keepsFilesApart = [...reported].every((file) => started.has(file)) && !/isolation/.test(process.execArgv);
    results.end(Boolean(trial && trial.hasBailed), { keepsFilesApart });
  });
}

// Reporters on its command line replace those of its settings, so a project that has set any is left alone.
function askVitestForJunit() {
  const words = process.argv.slice(2);
  const settings = readdirSync('.').filter((name) => /^vite(st)?\.config\.\w+$/.test(name));
  const isSet = settings.some((name) => /reporters|outputFile/.test(readFileSync(name, 'utf8')));
  const isOther = words.some((word) => /^(--$|--outputFile|bench$|list$)|junit/.test(word));
  if (isSet || isOther || env.COCKPIT_REPORT_PROMISED) return leaveTestsAlone();
  const results = new Results();
  const usual = words.some((word) => word.startsWith('--reporter')) ? [] : ['--reporter=default'];
  process.argv.push(...usual, '--reporter=junit', `--outputFile.junit=${results.path}.xml`);
  process.on('exit', () => results.end(false));
}

function awaitRunner() {
  const load = Module._load;
  Module._load = function (request, parent) {
    if (request === 'mocha' || /[/]mocha[/]lib[/]/.test((parent && parent.filename) || '')) {
      Module._load = load;
      awaitMocha();
    }
    const loaded = load.apply(this, arguments);
    const isForJest = request === 'jest-config' && /[/]@jest[/]core[/]/.test(parent.filename);
    const followed = isForJest && loaded.readConfigs ? withJestReporter(loaded) : loaded;
    const isJests = trial && /(^|node_modules[/])(@jest[/]core|jest-config|@jest[/]transform|jest-runner|jest-runtime)\b/.test(request);
    return isJests ? require('./trial_jest.cjs').steered(request, followed, isForJest) : followed;
  };
}

// A script of package.json may set NODE_OPTIONS itself, as jest needs for ES modules.
function keepOptionInScripts() {
  const { spawn } = ChildProcess.prototype;
  const quoted = `'${OPTION.replace(/'/g, "'\\''")} '`;
  ChildProcess.prototype.spawn = function (options) {
    const { args } = options;
    if (env[FOLDER] && args && args[1] === '-c' && /sh$/.test(args[0]) && args[2]) {
      args[2] = args[2].replace(/'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?<![^\s;&|(])(NODE_OPTIONS=)/g, (all, name) => (name ? name + quoted : all));
    }
    return spawn.apply(this, arguments);
  };
}

module.exports = JestReporter;

const script = process.argv[1] || '';
if (!env[FOLDER]) {
  // a runner is being followed already
} else if (env.NODE_TEST_CONTEXT || env.TAP_CHILD_ID || /[/]ava([/]|$)/.test(script)) {
  leaveTestsAlone(); // these are the tests of a runner that is not followed
} else if (process.execArgv.includes('--test')) {
  if (trial) require('./trial_node_test.cjs').prepare();
  followNodeTest();
} else if (/[/]vitest(\.mjs)?$/.test(script)) {
  (trial ? require('./trial_vitest.cjs').prepare : askVitestForJunit)();
} else if (/[/](mocha[/](bin|lib)[/]|_?mocha$)/.test(script)) {
  keepOptionInScripts();
  if (trial) require('./trial_mocha.cjs').prepare();
  awaitMocha();
} else {
  if (env.COCKPIT_COMPILED && /[/]jest(\.js)?$/.test(script)) require('./node_compiled.cjs').keepCompiled(env.COCKPIT_COMPILED);
  keepOptionInScripts();
  if (trial) trial.skipOtherTools(script);
  awaitRunner();
}
