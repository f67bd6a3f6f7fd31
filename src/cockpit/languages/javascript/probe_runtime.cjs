// Note what the functions of probed files give to code outside them.
'use strict';
const { fileURLToPath } = require('url');
const { inspect, types } = require('util');
const nearbyInputs = require('./nearby_runtime.cjs');

const MOST_NOTES = 5000;
const MOST_STACKS = 200;
const TEST_FILE = /[/._-](?:tests?|specs?|__tests__)[/._-]/;
const SHOWN = { depth: 5, customInspect: false, showProxy: true, maxArrayLength: 200, breakLength: Infinity };

// A mutant moves the columns of a stack.
function inWords(value) {
  return inspect(value, SHOWN).replace(/\n\s+(?:at |\.\.\. \d+ lines).*/g, '');
}

function digest(text) {
  return require('crypto').createHash('sha256').update(text).digest('hex').slice(0, 12);
}

function withoutWording(error) {
  return types.isNativeError(error) ? [error.name, { ...error, message: '' }] : [error];
}

// The project's files on the stack, the innermost first.
function filesOnTheStack(most) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (error, frames) => frames, stackTraceLimit: most });
  const files = new Error().stack.map((frame) => frame.getFileName() || '');
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  const paths = files.map((file) => (file.startsWith('file:///') ? fileURLToPath(file) : file));
  return paths.filter((file) => file.startsWith('/') && !file.includes('/node_modules/') && !file.startsWith(__dirname));
}

const isTest = (file = '') => TEST_FILE.test(file.replace(process.cwd(), ''));

module.exports = (note, scope, planFile) => {
  const nearby = nearbyInputs(note, scope, planFile);
  let depth = 0;
  let reached = 0;
  let results = 0;
  let decisions = 0;

  function noteResult(result, inputs, isForTest) {
    const state = Object.values(inputs).filter((each) => typeof each === 'object' && each !== scope);
    note(`=${digest(inWords([result, state]))}`);
    if (!isForTest) return;
    const given = inWords(result);
    note(`>${digest(given.replace(/\s|\\[nrt]/g, ''))}`);
    note(`~${digest(given)}`);
  }

  // It stands around the body of each function. One that has a `name` takes its inputs, and so can be given others.
  function call(self, given, name, body) {
    const inputs = { ...given };
    const takeReceiver = () => {
      try {
        return self && (inputs.this = self());
      } catch (error) {} // a constructor has none before `super()`
    };
    const receiver = takeReceiver();
    const run = () => body.apply(receiver, Object.values(given));
    if (nearby.isSearching()) return run();
    const before = reached;
    const isForTest = !depth && results < MOST_NOTES && isTest(filesOnTheStack(12)[1]);
    let result;
    depth += 1;
    try {
      return (result = isForTest && name ? nearby.around(name, inputs, body, run, () => reached > before) : run());
    } catch (error) {
      result = withoutWording(error);
      throw error;
    } finally {
      depth -= 1;
      if (results === MOST_NOTES && !depth) note('*');
      if (!depth && (reached || types.isPromise(result)) && (results += 1) <= MOST_NOTES) {
        takeReceiver();
        const settled = (outcome) => reached && noteResult(outcome, inputs, isForTest);
        if (types.isPromise(result)) result.then(settled, (error) => settled(withoutWording(error)));
        else settled(result);
        // What returns nothing is called for what it does elsewhere.
        if (reached > before && (result === undefined || types.isPromise(result))) note('!');
      }
    }
  }

  function probe(actsElsewhere) {
    if (nearby.isSearching()) return false;
    if ((reached += 1) <= MOST_NOTES && (actsElsewhere || !depth)) note('!');
    const files = reached <= MOST_STACKS ? filesOnTheStack(100) : [];
    const called = files[files.findIndex(isTest) - 1];
    if (called) note(`@${called}`);
    return false;
  }

  function decided(value) {
    if (nearby.isSearching()) nearby.onDecision(value);
    else if ((decisions += 1) <= MOST_NOTES) note(`?${decisions} ${Boolean(value)}`);
    return value;
  }

  function compared(value) {
    nearby.onCompared(value);
    return value;
  }

  return { call, probe, decided, compared, isSearching: nearby.isSearching };
};
