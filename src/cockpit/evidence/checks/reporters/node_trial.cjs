// What line proof asks of a test runner, as trial.py reads it for Python. docs/runners.md gives the protocol.
'use strict';
const { spawnSync } = require('child_process');
const { appendFileSync, openSync, readFileSync, readSync, readdirSync, writeSync } = require('fs');
const path = require('path');
const { inLog, shared, testOf } = require('./node_marks.cjs');
const { FOLDER, Results, TRIAL } = require('./node_results.cjs');

const LIFE = 'COCKPIT_RUNNER_LIFE';
const REQUEST = 'COCKPIT_REQUEST';
const AGAIN = 75;
const ONCE_EACH = 76;
const NO_TESTS = /^(eslint|prettier|standard|semistandard|ts-standard|xo|biome|oxlint|tslint|jshint|stylelint|tsd|attw|publint|size-limit)$/;
// By Node's version, since V8 complains of a flag that it does not know.
const OPTIMISE_LATER = { 20: '--interrupt-budget=2000000', 22: '--invocation-count-for-turbofan=90000' };
const { env } = process;
const { parse } = JSON;
const exit = process.reallyExit.bind(process);
const readJson = (file) => parse(readFileSync(file, 'utf8'));

class Trial {
  constructor(folder) {
    const order = readJson(path.join(folder, 'order.json'));
    Object.assign(this, { folder, serves: order.serve, files: order.files, plainTemporary: order.temporary, log: openSync(order.log, 'a') });
    // Under `supervise`: `long`, or `once` where each request needs a new process.
    this.life = env[LIFE];
    this.take(this.life === 'taken' ? readJson(env[REQUEST]) : order);
  }

  take({ only, bail, with_workers: withWorkers }) {
    this.withWorkers = withWorkers;
    this.bails = bail;
    this.hasBailed = false;
    // For each file, in the order asked for: the names of its tests, or null for all of them.
    this.only = only && new Map();
    for (const [group, name] of only || []) {
      const names = this.only.has(group) ? this.only.get(group) : new Set();
      this.only.set(group || name, group && names ? names.add(name) : null);
    }
    // Another report's names may not tell the file.
    if (only && ![...this.only.keys()].every((group) => /\.\w+$/.test(group))) this.only = null;
  }

  // Those of `items` whose file has a test to run.
  chosenFiles(items, fileOf = (item) => item) {
    if (!this.only) return items;
    const places = new Map([...this.only.keys()].map((group, place) => [group, place]));
    const placeOf = (item) => places.get(testOf(fileOf(item))[1]);
    return items.filter((item) => placeOf(item) !== undefined).sort((one, other) => placeOf(one) - placeOf(other));
  }

  // The names to run in a file, or null for all, as also where one is not among `known` because it differs in each run.
  chosenNames(file, known) {
    const group = testOf(file)[1];
    const names = this.only && (this.only.has(group) ? this.only.get(group) : new Set());
    return names && (!known || [...names].every((name) => known.includes(name))) ? names : null;
  }

  onFailure() {
    this.hasBailed = this.bails;
  }

  // For a runner that runs one test at a time. The marks that follow are this test's, whichever process leaves them.
  announce(test) {
    shared.seen.clear();
    writeSync(this.log, `${inLog(test)}\n`);
  }

  offer(canServe) {
    if (!this.serves) appendFileSync(path.join(this.folder, 'can-serve'), canServe ? 'yes\n' : 'no\n');
  }

  reply(word) {
    if (!this.serves) return;
    this.replies = this.replies || openSync(path.join(this.folder, 'replies'), 'r+');
    writeSync(this.replies, `${word}\n`);
  }

  // It blocks, so nothing that an earlier run left behind goes on meanwhile.
  nextRequest() {
    if (!this.requests) {
      this.requests = openSync(path.join(this.folder, 'requests'), 'r+');
      this.reply('ready');
    }
    const line = Buffer.alloc(4096);
    env[REQUEST] = line.toString('utf8', 0, readSync(this.requests, line, 0, line.length, null) - 1);
    const request = readJson(env[REQUEST]);
    this.take(request);
    env[FOLDER] = request.results;
    shared.seen.clear();
    return request;
  }

  // A third of a loaded runner's work is V8 optimising code that is thrown away, on a core that another copy needs.
  // Code that is really hot is still optimised.
  optimiseLater() {
    const flag = OPTIMISE_LATER[parseInt(process.versions.node, 10)];
    if (flag) require('v8').setFlagsFromString(flag);
  }

  // This process only starts the runner, and does so again whenever that asks for it. It returns in the runner.
  supervise(life) {
    if (!this.serves || this.life) return;
    const words = [...process.execArgv, ...process.argv.slice(1)];
    for (;;) {
      const variables = { ...env, [LIFE]: life, NODE_V8_COVERAGE: '' };
      const { status } = spawnSync(process.execPath, words, { stdio: 'inherit', env: variables });
      if (status === ONCE_EACH) life = 'once';
      else if (status !== AGAIN) exit(1);
    }
  }

  restart({ onceEach }) {
    this.reply('loading');
    exit(onceEach ? ONCE_EACH : AGAIN);
  }

  // Wait for a request, and then let the runner go its usual way.
  serveOnce() {
    const { results } = this.nextRequest();
    env[LIFE] = 'taken'; // the runner may hand the work to a second process
    this.reply('loading');
    process.on('exit', () => {
      if (!readdirSync(results).length) this.reportCrash(results);
      this.reply('done');
      this.restart({ onceEach: true });
    });
  }

  reportCrash(results) {
    env[FOLDER] = results;
    new Results().end(true);
  }

  // What a linter or a coverage threshold says of marked code is no test's failure, and only takes time.
  skipOtherTools(script) {
    const tool = path.basename(script).replace(/\.[cm]?js$/, '');
    const words = process.argv.slice(2);
    if (!/[/]node_modules[/]/.test(script)) return;
    const isInScript = (env.npm_lifecycle_script || '').split(/[\s;&|/]+/).includes(tool);
    const onlyChecksTypes = /^(vue-)?tsc$/.test(tool) && words.includes('--noEmit');
    const onlyReports = /^(nyc|c8)$/.test(tool) && /^(report|check-coverage)$/.test(words[0]);
    if (isInScript && (NO_TESTS.test(tool) || onlyChecksTypes || onlyReports)) exit(0);
    if (tool === 'nyc' && words[0] !== 'instrument') process.argv.splice(2, 0, '--instrument=false', '--check-coverage=false');
  }
}

module.exports = new Trial(env[TRIAL]);
