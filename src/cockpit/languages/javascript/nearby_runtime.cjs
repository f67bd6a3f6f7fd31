// List the calls that tests make, or make them again with the inputs that cockpit has planned.
'use strict';
const { readFileSync } = require('fs');
const { inspect, types } = require('util');
const { Script, createContext } = require('vm');
const { canWatch, unheard, watched } = require('./guard_runtime.cjs');
const { change, copyOf, noted, placesOf, shown, shownAsInput } = require('./input_places.cjs');

const MOST_WATCHED = 3000;
const MOST_LISTED = 200;
const MOST_COMPARED = 12;
const MILLISECONDS_FOR_A_CALL = 400;
// What code throws by accident, when it is given what it was never meant for.
const ACCIDENT = /^(?:Cannot |Maximum call|Invalid (?:array|string|count|time))|is not (?:a function|defined|iterable)/;
const { parse, stringify } = JSON;
const exit = process.reallyExit.bind(process);

// By a call's digest: an index, a place and a value for each input.
function readPlan(file) {
  const plan = new Map();
  for (const line of readFileSync(file, 'utf8').split('\n').filter(Boolean)) {
    const [digest, ...input] = line.split('\t').map((each) => parse(each));
    (plan.get(digest) || plan.set(digest, []).get(digest)).push(input);
  }
  return plan;
}

function digestOf(name, inputs) {
  const text = inspect([name, inputs], { depth: 5, customInspect: false }).replace(/\n\s+at .*/g, '');
  return require('crypto').createHash('sha256').update(text).digest().readUInt32BE();
}

// What `job` gives, in words, and `finish` to give it again. With no result, it is told by what it leaves in its inputs.
function outcome(inputs, job) {
  const before = Object.entries(inputs).map(([name, value]) => [name, value, shown(value)]);
  let result;
  try {
    result = job();
  } catch (error) {
    return { said: thrown(error), finish() { throw error; } };
  }
  const changed = result === undefined ? before.filter(([, value, was]) => shown(value) !== was) : [];
  const left = changed.map(([name, value]) => `${name} = ${shown(value)}`).join(', ');
  return { said: [left ? 'change' : 'value', left || shown(result)], finish: () => result };
}

function inWords(inputs, without) {
  const names = Object.keys(inputs).filter((name) => name !== without);
  return names.map((name) => `${name} = ${shownAsInput(inputs[name])}`).join(', ');
}

function thrown(error) {
  if (!types.isNativeError(error)) return ['error', shown(error)];
  return [ACCIDENT.test(error.message) && /^(?:Type|Range|Reference)Error$/.test(error.name) ? 'accident' : 'error', error.name];
}

const apply = (body, { this: receiver, ...given }) => body.apply(receiver, Object.values(given));

module.exports = (note, scope, planFile) => {
  const plan = readPlan(planFile);
  const done = new Set();
  let left = canWatch() ? MOST_WATCHED : 0;
  let compared = null;
  let decisions = null;

  // A call that reaches out with the test's own input is not listed, and so is never made again.
  function list({ digest, name, copy }, inputs, run, hasReachedTheLine) {
    let hasReachedOut = false;
    compared = [];
    const { said, finish } = outcome(inputs, () => watched({ onReach: () => (hasReachedOut = true), console: scope.console }, run));
    if (hasReachedTheLine() && !hasReachedOut && done.add(digest).size <= MOST_LISTED) {
      note(`^${stringify([digest, placesOf(copy).map(({ value }) => noted(value)), compared])}`);
      note(`+${stringify([digest, -1, name, inWords(copy), '', '', '', 0, ...said, ''])}`);
    }
    compared = null;
    return finish();
  }

  function tryOne(call, [index, at, planned]) {
    const inputs = copyOf(call.copy);
    const place = placesOf(inputs)[at];
    const [own, ownLength] = [shown(place.value), place.value.length];
    const words = inWords(inputs, place.input);
    const value = change(place, planned);
    const size = (value.length !== ownLength && value.length) || 0;
    const given = [call.digest, index, call.name, words, place.words, own, shown(value), size];
    decisions = '';
    return `+${stringify([...given, ...outcome(inputs, () => apply(call.body, inputs)).said, decisions])}`;
  }

  // Nothing can take back a timer or a write that has begun, so the process ends before one does.
  function search(call) {
    const notes = [];
    function end() {
      unheard(() => notes.forEach(note));
      exit(1);
      for (;;); // a worker thread ends a moment later
    }
    function job() {
      decisions = '';
      const inputs = copyOf(call.copy);
      call.again = stringify(outcome(inputs, () => apply(call.body, inputs)).said);
      for (const input of plan.get(call.digest)) notes.push(tryOne(call, input));
    }
    const { stackTraceLimit } = scope.Error;
    scope.Error.stackTraceLimit = 0; // a runner may read source maps for a stack
    const context = createContext({ job });
    try {
      const timed = () => new Script('job()').runInContext(context, { timeout: MILLISECONDS_FOR_A_CALL });
      watched({ onReach: end, console: scope.console, isSilent: true }, timed);
    } catch (error) {
      if (error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') left = 0;
    }
    scope.Error.stackTraceLimit = stackTraceLimit;
    decisions = null;
    return notes;
  }

  // A copy may lack what its original keeps private, so it must give what the original does.
  function searchAndRun(call, inputs, run) {
    done.add(call.digest);
    const notes = search(call);
    const { said, finish } = outcome(inputs, run);
    if (stringify(said) === call.again) notes.forEach(note);
    return finish();
  }

  // It stands around a call that a test makes. `run` makes it with the test's own `inputs`.
  function around(name, inputs, body, run, hasReachedTheLine) {
    const copy = (left -= 1) >= 0 && copyOf(inputs);
    const call = copy && { name, body, copy, digest: digestOf(name, inputs) };
    if (!call || done.has(call.digest) || (plan.size && !plan.has(call.digest))) return run();
    return plan.size ? searchAndRun(call, inputs, run) : list(call, inputs, run, hasReachedTheLine);
  }

  return {
    around,
    isSearching: () => decisions !== null,
    onDecision: (value) => decisions.length < 20 && (decisions += Number(Boolean(value))),
    onCompared: (value) => compared && compared.length < MOST_COMPARED && compared.push(noted(value)),
  };
};
