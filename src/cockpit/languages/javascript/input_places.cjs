// Copy a call's inputs, find where they hold a value, and put another there. Only own data is read, and no getter.
'use strict';
const { inspect, types } = require('util');

const MOST_OBJECTS = 1000;
const MOST_PLACES = 16;
const MOST_PARTS = 6;
const DEEPEST = 3;
const LONGEST = 5000;
const PRIVATE_FIELD = /\.#\w|[pP]rivate(?:Add|Field)/;
const SHOWN = { depth: 6, customInspect: false, showProxy: true, breakLength: Infinity, compact: true };
const { create, defineProperty, getOwnPropertyDescriptor, getPrototypeOf } = Object;

const isPrivate = (key) => typeof key !== 'string' || key.startsWith('_');
const isPlain = (value) => !getPrototypeOf(getPrototypeOf(value) || Object.prototype);
const ownValue = (holder, key) => (getOwnPropertyDescriptor(holder, key) || {}).value;
const put = (holder, key, value, more) =>
  defineProperty(holder, key, { enumerable: true, ...more, value, writable: true, configurable: true });

// As with `#fields`, however they were compiled, or with no property of its own.
function hidesState(value) {
  for (let kind = getPrototypeOf(value); kind && getPrototypeOf(kind); kind = getPrototypeOf(kind)) {
    const maker = ownValue(kind, 'constructor');
    if (typeof maker === 'function' && PRIVATE_FIELD.test(Function.prototype.toString.call(maker))) return true;
  }
  return !isPlain(value) && !Reflect.ownKeys(value).length;
}

// What is shared is neither copied nor changed.
function isShared(value) {
  if (typeof value !== 'object' || !value || types.isProxy(value) || types.isModuleNamespaceObject(value)) return true;
  if (types.isDate(value) || types.isMap(value) || types.isSet(value) || types.isTypedArray(value)) return false;
  const isSpecial = types.isRegExp(value) || types.isNativeError(value) || types.isPromise(value);
  return isSpecial || ownValue(value, 'globalThis') === value || hidesState(value);
}

// Null if there is too much. `isForReader` leaves out what is private, and the wording of errors.
function copyOf(root, isForReader) {
  const copies = new Map();
  let isTooMuch = false;
  function copy(value) {
    if (isForReader && types.isNativeError(value)) return { error: value.name, code: ownValue(value, 'code') };
    if (isShared(value)) return value;
    if (copies.has(value)) return copies.get(value);
    isTooMuch = isTooMuch || copies.size > MOST_OBJECTS || ownValue(value, 'length') > LONGEST;
    if (isTooMuch) return null;
    if (types.isTypedArray(value)) return Uint8Array.prototype.slice.call(value);
    const made = Object.setPrototypeOf(emptyLike(value), getPrototypeOf(value));
    copies.set(value, made);
    if (types.isSet(value)) Set.prototype.forEach.call(value, (item) => Set.prototype.add.call(made, copy(item)));
    if (types.isMap(value)) Map.prototype.forEach.call(value, (item, key) => Map.prototype.set.call(made, key, copy(item)));
    for (const key of Reflect.ownKeys(value).filter((each) => !(isForReader && isPrivate(each)))) {
      const property = getOwnPropertyDescriptor(value, key);
      if (key === 'length' && Array.isArray(value)) made.length = value.length;
      else if ('value' in property) put(made, key, copy(property.value), property);
      else defineProperty(made, key, property);
    }
    return made;
  }
  const whole = copy(root);
  return isTooMuch ? null : whole;
}

function emptyLike(value) {
  if (types.isDate(value)) return new Date(Date.prototype.getTime.call(value));
  return types.isMap(value) ? new Map() : types.isSet(value) ? new Set() : Array.isArray(value) ? [] : create(null);
}

// As planned_inputs.py reads it. Null is a value that has no others near it.
function noted(value) {
  if (typeof value === 'string') return value.length <= LONGEST && !/\p{Cs}/u.test(value) ? value : null;
  if (typeof value === 'boolean' || Number.isFinite(value)) return value;
  if (isShared(value)) return null;
  if (types.isUint8Array(value)) return noted(Buffer.from(value.subarray(0, LONGEST + 1)).toString('latin1'));
  if (types.isDate(value)) return Number.isNaN(value.getTime()) ? null : { time: value.getTime() };
  return Array.isArray(value) ? { items: value.length } : isPlain(value) ? { keys: Object.keys(value).length } : null;
}

function fromPlan(own, planned) {
  if (typeof own !== 'object') return planned;
  if (types.isUint8Array(own)) return own.constructor.from(Buffer.from(planned, 'latin1'));
  if (types.isDate(own)) return Object.setPrototypeOf(new Date(planned), getPrototypeOf(own));
  if (Array.isArray(own)) return Object.setPrototypeOf(planned.map((index) => own[index]), getPrototypeOf(own));
  Object.keys(own).forEach((key, index) => planned.includes(index) || delete own[key]);
  return own;
}

// Each input has as many, the shallowest first.
function placesOf(inputs) {
  return Object.keys(inputs).flatMap((input) => {
    const found = [{ input, words: input, holder: inputs, key: input, depth: 0 }];
    for (let index = 0; index < found.length && found.length < MOST_PLACES; index += 1) {
      const { words, holder, key, depth } = found[index];
      const value = ownValue(holder, key);
      const keys = isShared(value) || types.isTypedArray(value) || depth === DEEPEST ? [] : Object.keys(value);
      for (const each of keys.filter((one) => !isPrivate(one)).slice(0, Array.isArray(value) ? MOST_PARTS : MOST_PLACES)) {
        const step = Array.isArray(value) ? `[${each}]` : /^[a-z$]\w*$/i.test(each) ? `.${each}` : `[${inspect(each)}]`;
        found.push({ input, words: words + step, holder: value, key: each, depth: depth + 1 });
      }
    }
    return found.slice(0, MOST_PLACES).map((place) => ({ ...place, value: ownValue(place.holder, place.key) }));
  });
}

// The value that is there now.
function change({ holder, key, value }, planned) {
  return put(holder, key, fromPlan(value, planned))[key];
}

function shown(value) {
  return inspect(copyOf(value, true), SHOWN).slice(0, LONGEST);
}

// With what is private, since the result may depend on it.
function shownAsInput(value) {
  const isHidden = typeof value === 'object' && value && !types.isProxy(value) && isShared(value) && hidesState(value);
  const text = inspect(value, { ...SHOWN, depth: 3 }).slice(0, 200);
  return isHidden ? text.replace(/ ?}$/, ' … }') : text;
}

module.exports = { change, copyOf, noted, placesOf, shown, shownAsInput };
