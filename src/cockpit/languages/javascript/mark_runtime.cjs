// What marked JavaScript calls. Node itself loads it, so it is outside a runner's sandbox and its mocks.
'use strict';
const { openSync, writeSync } = require('fs');
const { types } = require('util');
const { unheard } = require('./guard_runtime.cjs');
const makeProbes = require('./probe_runtime.cjs');

// The reporters empty `seen` as each test begins. Where tests run side by side, they set `owner` to name the test.
const KEY = Symbol.for('cockpit.marks');
const shared = globalThis[KEY] || (globalThis[KEY] = { seen: new Set(), owner: null });
const { create, defineProperty, getOwnPropertyDescriptor, getPrototypeOf } = Object;
const WRAPS = { z: 'a', Z: 'A', 9: '0' };
const DAY = 86400000;
const MOST_DEPTH = 3;
const files = new Map();
// By a global object: the probes that its files share.
const probing = new WeakMap();

function shifted(text) {
  const other = text.replace(/[a-zA-Z0-9]/g, (old) => WRAPS[old] || String.fromCharCode(old.charCodeAt(0) + 1));
  return other === text ? `${text}x` : other;
}

// Another value of the same type and shape, or else the very same one. It may come from another realm.
function other(value, depth) {
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'string') return shifted(value);
  if (typeof value === 'number') return value + 1;
  if (typeof value === 'bigint') return value + BigInt(1);
  if (typeof value !== 'object' || !value || types.isProxy(value)) return value;
  if (types.isDate(value)) return Number.isNaN(value.getTime()) ? value : new value.constructor(value.getTime() + DAY);
  if (types.isRegExp(value)) return new value.constructor('(?!)', value.flags);
  if (types.isUint8Array(value)) return value.length ? value.map((byte) => byte + 1) : value;
  return depth < MOST_DEPTH ? otherItems(value, depth + 1) : value;
}

function otherItems(value, depth) {
  const prototype = getPrototypeOf(value);
  if (types.isSet(value) || types.isMap(value)) {
    const isPlain = !getPrototypeOf(getPrototypeOf(prototype));
    return isPlain && value.size && depth === 1 ? new value.constructor([...value].slice(0, -1)) : value;
  }
  const isArray = Array.isArray(value);
  // An element of React's is a plain object too.
  if (!isArray && ((prototype && getPrototypeOf(prototype)) || '$$typeof' in value || types.isModuleNamespaceObject(value))) return value;
  const copy = isArray ? Object.setPrototypeOf([], prototype) : create(prototype);
  let differs = false;
  for (const key of Reflect.ownKeys(value)) {
    const property = getOwnPropertyDescriptor(value, key);
    if (property.enumerable && 'value' in property) {
      const old = property.value;
      property.value = other(old, depth);
      differs = differs || !Object.is(old, property.value);
    }
    defineProperty(copy, key, property);
  }
  return differs ? copy : isArray && value.length && depth === 1 ? value.slice(0, -1) : value;
}

// `scope` is the marked file's global object.
module.exports = (log, scope) => {
  if (!files.has(log)) files.set(log, openSync(log, 'a'));
  const file = files.get(log);
  // A runner that loads the code anew for each mutant learns from these whether it has got rid of the old.
  const { generation } = shared;
  shared.loads = (shared.loads || 0) + 1;

  function mark(number, isAtLoad) {
    if (generation !== shared.generation) shared.ranOldCode = true;
    const owner = shared.owner && shared.owner(scope);
    if (shared.seen.has(number) || (current() && current().isSearching())) return;
    shared.seen.add(number);
    write(`${number}${isAtLoad ? '\t\t' : owner || ''}`);
  }

  function write(line) {
    try {
      unheard(() => writeSync(file, `${line}\n`));
    } catch (error) {} // a test may have closed it
  }

  function wrong(number, value) {
    if (types.isPromise(value) && Object.keys(value).length === 0) return value.then((result) => wrong(number, result));
    const changed = other(value, 0);
    if (!Object.is(changed, value)) mark(number);
    return changed;
  }

  function current() {
    const known = probing.get(scope);
    return known && known.generation === generation && known.probes;
  }

  // Few trials need them.
  function probes() {
    if (!current()) {
      const note = (text) => write(text + ((shared.owner && shared.owner(scope)) || ''));
      probing.set(scope, { generation, probes: makeProbes(note, scope, `${log}.inputs`) });
    }
    return current();
  }

  return { mark, wrong, probes };
};
