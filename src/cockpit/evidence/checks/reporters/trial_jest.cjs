// A trial under jest. Each test file gets a new sandbox, so one process can run the tests again and again.
'use strict';
const { env } = process;
const { FOLDER, STANDARD_JEST_RUNNER } = require('./node_results.cjs');
const trial = require('./node_trial.cjs');

const replacing = (module, name, value) => Object.defineProperty(Object.create(module), name, { value });
let settings;

// A type error is no test's failure, and looking for one takes most of ts-jest's time.
function withoutTypeCheck({ transform = [], globals }) {
  const isTyped = ([, file]) => /[/]ts-jest[/]/.test(file);
  if (!transform.some(isTyped)) return {};
  return {
    transform: transform.map((each) => (isTyped(each) ? [each[0], each[1], { ...each[2], diagnostics: false }] : each)),
    globals: { ...globals, 'ts-jest': { ...(globals || {})['ts-jest'], diagnostics: false } },
  };
}

function forTrial(read) {
  if (!read.globalConfig) return read;
  const isNarrow = trial.serves || trial.only || trial.bails;
  const unmeasured = { collectCoverage: false, coverageThreshold: undefined, bail: 0, watchman: false, testResultsProcessor: undefined };
  const globalConfig = Object.freeze({ ...read.globalConfig, ...unmeasured, ...(isNarrow && { maxWorkers: 1, runInBand: true, workerIdleMemoryLimit: undefined }) });
  const testRunner = require.resolve('./trial_jest_file.cjs');
  const configs = read.configs.map((own) => Object.freeze({ ...own, ...withoutTypeCheck(own), testRunner, ownTestRunner: own.testRunner }));
  trial.offer(read.configs.every(({ runner }) => STANDARD_JEST_RUNNER.test(runner)));
  return (settings = { ...read, globalConfig, configs });
}

function chooseFiles({ prototype }) {
  const { runTests } = prototype;
  prototype.runTests = function (tests, watcher, ...more) {
    const untilBail = Object.create(watcher, { isInterrupted: { value: () => trial.hasBailed || watcher.isInterrupted() } });
    const run = runTests.call(this, trial.chosenFiles(tests, (test) => test.path), trial.bails ? untilBail : watcher, ...more);
    return run.catch((error) => trial.hasBailed || Promise.reject(error));
  };
  prototype.runTests.chooses = true;
}

// A mutant adds no file, so the list of files and what imports resolve to are kept from one run to the next.
function keepFileMaps(Runtime) {
  for (const name of ['createHasteMap', 'createResolver'].filter((each) => Runtime[each] && !Runtime[each].kept)) {
    const [create, kept] = [Runtime[name], new WeakMap()];
    Runtime[name] = function (config, ...more) {
      if (!kept.has(config)) kept.set(config, create.call(this, config, ...more));
      return kept.get(config);
    };
    Runtime[name].kept = true;
  }
}

async function serve(run) {
  // With no mutant on disk yet, for what stays loaded: a global set-up, and a test environment.
  trial.take({ only: [], bail: false });
  await run();
  for (;;) {
    trial.nextRequest();
    trial.reply('loading');
    await run();
    trial.reply('done');
  }
}

// What jest gets for a module of its own that it asks for.
function steered(request, loaded, isForJest) {
  if (isForJest && loaded.readConfigs) {
    return replacing(loaded, 'readConfigs', (...given) => {
      const read = settings || loaded.readConfigs(...given);
      return settings || (read.then ? read.then(forTrial) : forTrial(read));
    });
  }
  const Runner = STANDARD_JEST_RUNNER.test(request) && (loaded.default || loaded);
  if (Runner && Runner.prototype && !Runner.prototype.runTests.chooses) chooseFiles(Runner);
  if (request === 'jest-runtime' && trial.serves) keepFileMaps(loaded.default || loaded);
  if (request !== '@jest/core' || !trial.serves || !env[FOLDER]) return loaded;
  return replacing(loaded, 'runCLI', (...given) => serve(() => loaded.runCLI(...given)));
}

module.exports = { steered };
