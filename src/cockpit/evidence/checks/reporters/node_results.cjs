// The file of JSON lines that one run of a test runner leaves, as results.py describes it.
'use strict';
const { openSync, writeSync } = require('fs');
const path = require('path');

const { env } = process;
const { stringify } = JSON;
const preloading = (name) => `--require ${stringify(path.join(__dirname, name))}`;
const FOLDER = 'COCKPIT_TEST_RESULTS';
const TRIAL = 'COCKPIT_TRIAL';
const STANDARD_JEST_RUNNER = /(^|[/])jest-runner([/]build[/]index\.js)?$/;
const OPTION = preloading('node.cjs');

// From here on nothing is reported by a runner that a test starts. It gives a function that undoes that.
function leaveTestsAlone() {
  const saved = { [FOLDER]: env[FOLDER], NODE_OPTIONS: env.NODE_OPTIONS || '', ...(env[TRIAL] && { [TRIAL]: env[TRIAL] }) };
  env.NODE_OPTIONS = saved.NODE_OPTIONS.split(OPTION).join(env[TRIAL] ? preloading('node_marks.cjs') : '').trim();
  delete env[FOLDER];
  delete env[TRIAL];
  if (!env.NODE_OPTIONS) delete env.NODE_OPTIONS;
  return () => Object.assign(env, saved);
}

class Results {
  constructor() {
    this.path = path.join(env[FOLDER], `${Date.now() * 1000}-${process.pid}.jsonl`);
    try {
      this.file = openSync(this.path, 'a');
    } catch (error) {} // the tests must run all the same
    this.folder = process.cwd();
    this.count = 0;
    this.restore = leaveTestsAlone();
  }

  add(file, titles, status, more) {
    const group = file ? path.relative(this.folder, file) : '';
    const name = titles.join(' > ');
    this.write({ key: String(++this.count), group: name ? group : '', name: name || group, path: file || '', status, ...more });
  }

  end(stoppedEarly, { keepsFilesApart = false } = {}) {
    this.write({ stopped_early: stoppedEarly, keeps_files_apart: keepsFilesApart });
    this.restore();
  }

  write(record) {
    try {
      writeSync(this.file, `${stringify(record)}\n`);
    } catch (error) {}
  }
}

module.exports = { FOLDER, OPTION, Results, STANDARD_JEST_RUNNER, TRIAL, leaveTestsAlone };
