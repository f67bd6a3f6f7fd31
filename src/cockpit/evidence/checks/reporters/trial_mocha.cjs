// A trial under mocha. Where all the project's modules can be loaded anew, one process runs the tests again and again.
'use strict';
const fs = require('fs');
const Module = require('module');
const { types } = require('util');
const { shared, testOf } = require('./node_marks.cjs');
const trial = require('./node_trial.cjs');

const { setImmediate } = globalThis;
const NO_TEST = ['', ''];
const fileOf = (test) => test.file || (test.parent && fileOf(test.parent));
const titlesOf = (test) => (test.titlePath ? test.titlePath() : [test.fullTitle()]);
const suitesIn = (suite) => [suite, ...suite.suites.flatMap(suitesIn)];
const isOwn = (file) => !/[/]node_modules[/]|[/]reporters[/][^/]+\.cjs$|[/]mark_runtime\.cjs$/.test(file);
let isCommand = false;
let isLoopRunning = false;

// As the runner starts.
function steer(runner) {
  if (trial.life === 'long' && !isLoopRunning) trial.restart({ onceEach: true });
  trial.offer(isCommand);
  trial.reply('running');
  const suites = suitesIn(runner.suite);
  const nameOf = (test) => titlesOf(test).join(' > ');
  const known = new Map();
  for (const test of suites.flatMap((suite) => suite.tests)) {
    if (!known.has(fileOf(test))) known.set(fileOf(test), []);
    known.get(fileOf(test)).push(nameOf(test));
  }
  const chosen = new Map([...known].map(([file, names]) => [file, trial.chosenNames(file, names)]));
  for (const suite of suites) {
    suite.tests = suite.tests.filter((test) => !chosen.get(fileOf(test)) || chosen.get(fileOf(test)).has(nameOf(test)));
    suite.bail(trial.bails);
  }
  runner.on('test', (test) => trial.announce(testOf(fileOf(test), titlesOf(test))));
  runner.on('hook', (hook) => /^"\w+ all"/.test(hook.title) && trial.announce(hook.parent.root ? NO_TEST : testOf(fileOf(hook))));
  runner.on('end', () => trial.announce(NO_TEST));
}

// What a failed test tends to leave behind, such as fake timers, a stub or a server. Equal lists mean no change.
function surroundings(builtIns) {
  const holders = [fs, console, process.stdout, process.stderr, Math, Date, JSON, Object.prototype, Array.prototype];
  const functionsOf = (holder) =>
    Object.values(Object.getOwnPropertyDescriptors(holder)).map((each) => each.value).filter((each) => typeof each === 'function');
  const open = process._getActiveHandles().filter((handle) => handle !== process.stdout && handle !== process.stderr);
  const variables = Object.entries(process.env).filter(([name]) => !name.startsWith('COCKPIT_')).sort().join();
  const replaceable = [process.cwd(), process.exit, process.platform, process.argv.join(), variables, open.length];
  return [...holders.flatMap(functionsOf), ...builtIns.map((name) => globalThis[name]), Object.keys(globalThis).length, ...replaceable];
}

class Loop {
  // `mocha` is as the command has set it up, with no test file loaded.
  constructor(mocha) {
    this.mocha = mocha;
    this.kept = new Set(Object.keys(require.cache));
    this.onlyTests = new Set();
  }

  async serve() {
    const builtIns = ['Date', 'setTimeout', 'setInterval', 'setImmediate', 'Promise', 'fetch', 'console', 'process'];
    // A `--require` that loads marked code would go on with the old module.
    if (shared.loads || this.mocha.options.delay || !this.load(this.mocha.files) || !this.unload()) trial.restart({ onceEach: true });
    await new Promise(setImmediate);
    const before = surroundings(builtIns);
    for (;;) {
      const { results, changed } = trial.nextRequest();
      trial.reply('loading');
      const chosen = trial.chosenFiles(this.mocha.files);
      const mocha = this.load(this.mocha.files.filter((file) => chosen.includes(file) || !this.onlyTests.has(file)));
      if (mocha) await new Promise((resolve) => mocha.run(resolve));
      else trial.reportCrash(results);
      await new Promise(setImmediate);
      const { ranOldCode } = shared;
      const isUnloaded = this.unload(changed);
      const after = surroundings(builtIns);
      trial.reply(ranOldCode ? 'cannot' : 'done');
      const isClean = mocha && after.length === before.length && after.every((each, index) => each === before[index]);
      if (ranOldCode || !isUnloaded || !isClean) trial.restart({ onceEach: ranOldCode || (mocha && !isUnloaded) });
    }
  }

  // Null if a file fails to load.
  load(files) {
    const mocha = (this.current = new this.mocha.constructor({ ...this.mocha.options, reporter: class {} }));
    mocha.files = files;
    const root = mocha.suite;
    const size = () => root.tests.length + root.suites.length;
    const hooks = () => [root._beforeAll, root._beforeEach, root._afterEach, root._afterAll].flat().length;
    let before;
    root.on('pre-require', (context, file) => {
      trial.announce(testOf(file));
      before = { size: size(), hooks: hooks() };
    });
    // A hook outside any suite is for the tests of all files.
    root.on('post-require', (context, file) => size() > before.size && hooks() === before.hooks && this.onlyTests.add(file));
    try {
      mocha.loadFiles();
    } catch (error) {
      return null;
    }
    mocha.files = [];
    return mocha;
  }

  // False if some module stays, as an ES module does.
  unload(changed = []) {
    const own = Object.keys(require.cache).filter((file) => isOwn(file) && !this.kept.has(file));
    const hasModules = own.some((file) => types.isModuleNamespaceObject(require.cache[file].exports));
    const isWhole = !hasModules && (shared.loads || 0) <= own.filter((file) => trial.files.includes(file) || changed.includes(file)).length;
    for (const file of own) delete require.cache[file];
    if (this.current.dispose) this.current.dispose();
    Object.assign(shared, { loads: 0, generation: (shared.generation || 0) + 1, ranOldCode: false });
    return isWhole;
  }
}

// The command calls one of these two once it has found the files.
function takeOver({ prototype }) {
  for (const name of ['loadFilesAsync', 'run'].filter((each) => prototype[each])) {
    const usual = prototype[name];
    prototype[name] = function () {
      if (isLoopRunning) return usual.apply(this, arguments);
      isLoopRunning = true;
      return new Loop(this).serve().catch(() => process.reallyExit(1));
    };
  }
}

// Before mocha's command loads. It may start a second process, which then comes here too.
function prepare() {
  isCommand = true;
  if (!process.argv.includes('--no-parallel')) process.argv.push('--no-parallel');
  trial.supervise('long');
  if (trial.life === 'once') trial.serveOnce();
  if (trial.life !== 'long') return;
  const load = Module._load;
  Module._load = function () {
    const loaded = load.apply(this, arguments);
    const Mocha = typeof loaded === 'function' && loaded.prototype && loaded.prototype.loadFiles && loaded;
    if (Mocha) {
      Module._load = load;
      takeOver(Mocha);
    }
    return loaded;
  };
}

module.exports = { prepare, steer };
