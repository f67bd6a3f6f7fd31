// A trial under jest. Each test file gets a new sandbox, so one process can run the tests again and again.
'use strict';
const { tmpdir } = require('os');
const path = require('path');
const { env } = process;
const { FOLDER, STANDARD_JEST_RUNNER } = require('./node_results.cjs');
const trial = require('./node_trial.cjs');
const { withPlainCache } = require('./trial_jest_cache.cjs');

const replacing = (module, name, value) => Object.defineProperty(Object.create(module), name, { value });
const FILES_TO_WARM_UP_ON = 10;
let settings, transforms;

// A type error is no test's failure, and looking for one takes most of ts-jest's time.
function withoutTypeCheck({ transform = [], globals }) {
  const isTyped = ([, file, own]) => /[/]ts-jest[/]/.test(file) && !{ ...(globals || {})['ts-jest'], ...own }.isolatedModules;
  if (!transform.some(isTyped)) return null;
  return {
    transform: transform.map((each) => (isTyped(each) ? [each[0], each[1], { ...each[2], diagnostics: false }] : each)),
    globals: { ...globals, 'ts-jest': { ...(globals || {})['ts-jest'], diagnostics: false } },
  };
}

function projectForTrial(own) {
  const untyped = withoutTypeCheck(own);
  // A trial has a temporary folder of its own, where jest keeps its cache unless it is told otherwise.
  const isInScratch = path.dirname(own.cacheDirectory) === tmpdir();
  const cacheDirectory = isInScratch ? path.join(trial.plainTemporary, path.basename(own.cacheDirectory)) : own.cacheDirectory;
  const inPlainRun = { testRunner: own.testRunner, ...(!untyped && { cacheDirectory }) };
  return Object.freeze({ ...own, ...untyped, testRunner: require.resolve('./trial_jest_file.cjs'), inPlainRun });
}

function forTrial(read) {
  if (!read.globalConfig) return read;
  const unmeasured = { collectCoverage: false, coverageThreshold: undefined, bail: 0, watchman: false, testResultsProcessor: undefined };
  const globalConfig = Object.freeze({ ...read.globalConfig, ...unmeasured });
  const configs = read.configs.map(projectForTrial);
  trial.offer(read.configs.every(({ runner }) => STANDARD_JEST_RUNNER.test(runner)));
  return (settings = { ...read, globalConfig, configs });
}

// Only this process can choose among tests, and end at a failure.
function inBandIfNarrow(read) {
  const isNarrow = !trial.withWorkers && (trial.serves || trial.only || trial.bails);
  if (!isNarrow || !read.globalConfig) return read;
  return { ...read, globalConfig: Object.freeze({ ...read.globalConfig, maxWorkers: 1, runInBand: true, workerIdleMemoryLimit: undefined }) };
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

// A compiler takes long to load and is slow at first, and the first request may be a while in coming.
async function warmUp(config) {
  const transformer = await transforms.createScriptTransformer(config);
  const options = { supportsDynamicImport: false, supportsExportNamespaceFrom: false, supportsStaticESM: false, supportsTopLevelAwait: false };
  const files = trial.files.filter((file) => file.startsWith(config.rootDir + path.sep));
  for (const file of files.slice(0, FILES_TO_WARM_UP_ON)) transformer.transform(file, options);
  for (const file of [config.inPlainRun.testRunner, config.testEnvironment]) if (file.includes('/node_modules/')) require(file);
}

async function serve(run) {
  // With no mutant on disk yet, for what stays loaded: a global set-up, and a test environment.
  trial.take({ only: [], bail: false });
  await run();
  for (const config of settings.configs) await warmUp(config).catch(() => {}); // a request will report what is wrong
  trial.optimiseLater();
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
      if (settings) return inBandIfNarrow(settings);
      const read = loaded.readConfigs(...given);
      return read.then ? read.then(forTrial).then(inBandIfNarrow) : inBandIfNarrow(forTrial(read));
    });
  }
  if (request === '@jest/transform') return (transforms = withPlainCache(loaded));
  const Runner = STANDARD_JEST_RUNNER.test(request) && (loaded.default || loaded);
  if (Runner && Runner.prototype && !Runner.prototype.runTests.chooses) chooseFiles(Runner);
  if (request === 'jest-runtime' && trial.serves) keepFileMaps(loaded.default || loaded);
  if (request !== '@jest/core' || !trial.serves || !env[FOLDER]) return loaded;
  return replacing(loaded, 'runCLI', (...given) => serve(() => loaded.runCLI(...given)));
}

module.exports = { steered };
