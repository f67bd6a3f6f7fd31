// In a trial, jest's `testRunner`: it runs one file with the project's own, and follows each test where that is circus.
'use strict';
const { OWNER, begin, testOf } = require('./node_marks.cjs');

// jest's workers have none, and run all the tests.
const { exports: trial } = require.cache[require.resolve('./node_trial.cjs')] || {};
const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.name] : []);
const testsIn = ({ children, tests = [] }) => [...tests, ...children.flatMap((each) => (each.children ? testsIn(each) : [each]))];

function choose(file, tests) {
  const nameOf = (test) => titlesOf(test).join(' > ');
  const chosen = trial.chosenNames(file, tests.map(nameOf));
  for (const test of tests) if (chosen && !chosen.has(nameOf(test))) test.mode = 'skip';
}

module.exports = async (globalConfig, config, environment, runtime, file, ...more) => {
  const turnTo = (titles) => {
    begin(testOf(file, titles), environment.global.process.env);
    if (trial) trial.announce(testOf(file, titles));
  };
  const own = environment.handleTestEvent;
  environment.handleTestEvent = function ({ name, test }, state) {
    if (name === 'test_start') turnTo(test.concurrent ? [] : titlesOf(test));
    if (name === 'test_done' || name === 'test_skip') turnTo([]);
    if (trial && name === 'run_start') {
      choose(file, testsIn(state.rootDescribeBlock));
      trial.reply('running');
    }
    if (trial && name === 'test_start' && trial.hasBailed) test.mode = 'skip';
    const mayRetry = environment.global[Symbol.for('RETRY_TIMES')];
    if (trial && name === 'test_done' && test.errors.length && !mayRetry) trial.onFailure();
    return own && own.apply(this, arguments);
  };
  turnTo([]);
  try {
    const run = require(config.inPlainRun.testRunner);
    const result = await (run.default || run)(globalConfig, config, environment, runtime, file, ...more);
    if (trial && result.numFailingTests) trial.onFailure();
    return result;
  } catch (error) {
    if (trial) trial.onFailure();
    throw error;
  } finally {
    delete process.env[OWNER];
    if (trial) trial.reply('loading');
  }
};
