// Hear of each way in which code reaches outside its process, or leaves work for later, before it takes effect.
'use strict';
const { createHook } = require('async_hooks');
const { MessagePort } = require('worker_threads');

const TOOLS = /node_modules.*(?:swc|rollup|rolldown|fsevents|resolver|oxc|lightningcss|parcel|tailwindcss)/;
let listener = null;
const reachOut = () => listener && listener();
// A timer, a promise, a connection and a process each begin as such a resource.
const hook = createHook({ init: reachOut });

// What acts at once, as pairs of an object and the name of its method.
function directWays() {
  const ofEveryStream = Object.getPrototypeOf(process.binding('tcp_wrap').TCP.prototype);
  const { UDP } = process.binding('udp_wrap');
  const methods = (holder, pattern) =>
    Object.entries(Object.getOwnPropertyDescriptors(holder))
      .filter(([name, { value }]) => pattern.test(name) && typeof value === 'function')
      .map(([name]) => [holder, name]);
  return [
    ...methods(process.binding('fs'), /^[a-z]/),
    ...methods(process.binding('spawn_sync'), /^spawn$/),
    ...methods(ofEveryStream, /^(?:write|shutdown)/),
    ...methods(UDP.prototype, /^send/),
    ...methods(MessagePort.prototype, /^postMessage$/),
    ...methods(process, /^(?:_kill|reallyExit|abort|dlopen|execve|chdir)$/),
  ];
}

// Native code is not heard.
function hasNativeCode() {
  const addons = Object.keys(require.cache).filter((file) => file.endsWith('.node') && !TOOLS.test(file));
  return addons.length > 0 || process.moduleLoadList.some((name) => /^NativeModule (?:sqlite|wasi|ffi)$/.test(name));
}

function heardBy(other, job) {
  const before = listener;
  listener = other;
  try {
    return job();
  } finally {
    listener = before;
  }
}

// The console is no way out: `isSilent` drops what it is given, and else it prints as ever.
function watched({ onReach, console, isSilent }, job) {
  const undo = [];
  const replace = (holder, name, standIn) => {
    const own = holder[name];
    const put = function (...given) {
      return standIn(() => own.apply(this, given));
    };
    holder[name] = Object.assign(put, own);
    undo.push(() => holder[name] === put && (holder[name] = own));
  };
  try {
    for (const [holder, name] of directWays()) replace(holder, name, (act) => (reachOut(), act()));
    for (const name of ['log', 'info', 'debug', 'warn', 'error']) {
      replace(console, name, (print) => (isSilent ? undefined : heardBy(null, print)));
    }
    hook.enable();
    return heardBy(onReach, job);
  } finally {
    hook.disable();
    undo.forEach((each) => each());
  }
}

// It tries, since these are Node's internals.
function canWatch() {
  try {
    let heard = 0;
    const watching = { onReach: () => (heard += 1), console: { ...console } };
    watched(watching, () => [require('fs').existsSync(__filename), Promise.resolve()]);
    return heard >= 2 && !hasNativeCode();
  } catch (error) {
    return false;
  }
}

module.exports = { canWatch, unheard: (job) => heardBy(null, job), watched };
