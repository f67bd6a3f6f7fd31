// A trial under `node --test`, which starts a process for each file. Whole files are chosen.
'use strict';
const { ChildProcess } = require('child_process');
const path = require('path');
const trial = require('./node_trial.cjs');

function prepare() {
  trial.offer(true);
  trial.supervise('once');
  if (trial.serves) trial.serveOnce();
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    const files = options.args.slice(1).map((word) => path.resolve(word));
    if (trial.hasBailed || !trial.chosenFiles(files).length) return spawn.call(this, { ...options, file: '/bin/sh', args: ['sh', '-c', ':'] });
    trial.reply('running');
    const envPairs = options.envPairs.filter((pair) => !pair.startsWith('NODE_V8_COVERAGE='));
    return spawn.call(this, { ...options, envPairs: trial.serves ? envPairs : options.envPairs });
  };
}

module.exports = { prepare };
