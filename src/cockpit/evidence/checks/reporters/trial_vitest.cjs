// A trial under vitest. Each test file gets a new worker, so one process can run the tests again and again.
'use strict';
const { mkdirSync, writeFileSync } = require('fs');
const path = require('path');
const { Results, leaveTestsAlone } = require('./node_results.cjs');
const trial = require('./node_trial.cjs');

// A reporter is the one way to get hold of a running vitest.
const REPORTER = 'export default class { onInit(vitest) { process.emit("cockpit:vitest", vitest) } }';
const STATUSES = { pass: 'passed', fail: 'failed' };
const fileOf = (spec) => spec.moduleId || spec[1];
const projectOf = (spec) => spec.project || spec[0];
const said = ([error] = []) => error && { message: String(error.message), detail: String(error.stack || '') };

// Whether anything failed.
function report(results, file, task, titles) {
  const { state, errors } = task.result || {};
  if (!task.tasks) results.add(file, titles, STATUSES[state] || 'skipped', said(errors));
  else if (state === 'fail' && errors && errors.length) results.add(file, titles, 'failed', { unloaded: true, ...said(errors) });
  for (const each of task.tasks || []) report(results, file, each, [...titles, each.name]);
  return state === 'fail';
}

// vitest matches it against a test's titles, joined by spaces. In the log, a line break in a title is a space too.
function patternOf(names) {
  const escaped = [...names].map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/ > /g, '(?: >)? '));
  return new RegExp(`(?:${escaped.join('|').replace(/ /g, '\\s')})$`);
}

function invalidate(vitest, files) {
  for (const project of vitest.projects) {
    const server = project.vite || project.server;
    const graphs = [server, ...Object.values(server.environments || {})].map((each) => each.moduleGraph);
    for (const graph of graphs) for (const file of files) graph.onFileChange(file);
  }
}

function takeOver(vitest) {
  const { runFiles } = vitest;
  const ownPatterns = new Map(vitest.projects.map((project) => [project, project.config.testNamePattern]));

  async function run(specs) {
    const results = new Results();
    const isNarrow = trial.only || trial.bails;
    let outcome;
    for (const batch of isNarrow ? trial.chosenFiles(specs, fileOf).map((spec) => [spec]) : [specs]) {
      const files = batch.map(fileOf);
      const names = isNarrow && trial.chosenNames(files[0]);
      for (const [{ config }, own] of ownPatterns) {
        Object.assign(config, { bail: Number(trial.bails), testNamePattern: names ? patternOf(names) : own });
      }
      trial.reply('loading');
      outcome = await runFiles.call(vitest, batch, false);
      const projects = batch.map((spec) => projectOf(spec).config.name || '');
      const tasks = vitest.state.getFiles(files).filter((task) => !isNarrow || projects.includes(task.projectName || ''));
      const errors = vitest.config.dangerouslyIgnoreUnhandledErrors ? [] : vitest.state.getUnhandledErrors();
      if (errors.length) results.add(errors[0].VITEST_TEST_PATH || files[0], [], 'failed', { unloaded: true, ...said(errors) });
      if (tasks.filter((task) => report(results, task.filepath, task, [])).length || errors.length) trial.onFailure();
      if (trial.hasBailed) break;
    }
    results.end(trial.hasBailed);
    return outcome || { testModules: [], unhandledErrors: [] };
  }

  async function serve(specs) {
    if (vitest.initializeGlobalSetup) {
      const restore = leaveTestsAlone();
      await vitest.initializeGlobalSetup(specs); // with no mutant on disk yet
      restore();
    }
    for (let earlier = []; ; ) {
      const { changed } = trial.nextRequest();
      invalidate(vitest, [...earlier, ...changed]);
      earlier = changed;
      await run(specs);
      trial.reply('done');
    }
  }

  const isIsolated = ({ config }) => !/"(isolate":false|single(Thread|Fork)":true)/.test(JSON.stringify([{ isolate: config.isolate }, config.poolOptions]));
  trial.offer(vitest.projects.every((project) => isIsolated(project) && !(project.config.browser || {}).enabled));
  vitest.reporters = [{ onCollected: () => trial.reply('running'), onTestModuleCollected: () => trial.reply('running') }];
  // A type error is no test's failure.
  vitest.runFiles = (specs) => (trial.serves ? serve : run)(specs.filter((spec) => spec.pool !== 'typescript'));
}

// Vite refuses a file outside the project, unless it takes it for a package's.
function writtenReporter() {
  const file = path.join(trial.folder, 'node_modules', 'reporter.mjs');
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, REPORTER);
  return file;
}

function prepare() {
  const words = process.argv.splice(2).filter((word) => !/^--coverage(\.enabled)?(=|$)/.test(word));
  const added = ['--no-coverage.enabled', `--reporter=${writtenReporter()}`];
  words.splice(words.includes('--') ? words.indexOf('--') : words.length, 0, ...added);
  process.argv.push(...words);
  process.once('cockpit:vitest', (vitest) => (vitest.runFiles && vitest.projects ? takeOver(vitest) : leaveTestsAlone()));
}

module.exports = { prepare };
