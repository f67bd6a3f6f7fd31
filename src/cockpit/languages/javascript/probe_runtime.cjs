// Note what a marked file's functions give to code outside the file.
'use strict';
const { inspect, types } = require('util');

const MOST_NOTES = 5000;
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

// The stack holds this function, `call` and the marked function, and then its callers.
function isCalledByTest() {
  const frames = String(new Error().stack).split('\n').slice(4);
  const caller = frames.find((frame) => /:\d+:\d+/.test(frame) && !/node:|node_modules/.test(frame)) || '';
  return TEST_FILE.test(caller.replace(process.cwd(), '').replace(/.*\(/, ''));
}

module.exports = (note, scope) => {
  let depth = 0;
  let reached = 0;
  let results = 0;
  let decisions = 0;

  function noteResult(result, self, values, isForTest) {
    let receiver;
    try {
      receiver = self();
    } catch (error) {} // a constructor has none before `super()`
    const state = [receiver, ...values].filter((each) => typeof each === 'object' && each !== scope);
    note(`=${digest(inWords([result, state]))}`);
    if (!isForTest) return;
    const given = inWords(result);
    note(`>${digest(given.replace(/\s|\\[nrt]/g, ''))}`);
    note(`~${digest(given)}`);
  }

  // It stands around the body of each function.
  function call(self, values, body) {
    const before = reached;
    let result;
    depth += 1;
    try {
      return (result = body());
    } catch (error) {
      result = withoutWording(error);
      throw error;
    } finally {
      depth -= 1;
      if (results === MOST_NOTES && !depth) note('*');
      if (!depth && (reached || types.isPromise(result)) && (results += 1) <= MOST_NOTES) {
        const isForTest = isCalledByTest();
        const settled = (outcome) => reached && noteResult(outcome, self, values, isForTest);
        if (types.isPromise(result)) result.then(settled, (error) => settled(withoutWording(error)));
        else settled(result);
        // What returns nothing is called for what it does elsewhere.
        if (reached > before && (result === undefined || types.isPromise(result))) note('!');
      }
    }
  }

  function probe(actsElsewhere) {
    if ((reached += 1) <= MOST_NOTES && (actsElsewhere || !depth)) note('!');
    return false;
  }

  function decided(value) {
    if ((decisions += 1) <= MOST_NOTES) note(`?${decisions} ${Boolean(value)}`);
    return value;
  }

  return { call, probe, decided };
};
