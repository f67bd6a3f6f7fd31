// Keeps what V8 has compiled of a runner's own packages, for its next start in the same private copy.
'use strict';
const { createHash } = require('crypto');
const { mkdirSync, readFileSync, renameSync, writeFileSync } = require('fs');
const Module = require('module');
const path = require('path');
const { Script } = require('vm');

const FEWEST_CHARACTERS = 4000;
const HASH_BYTES = 32;
// A script that is compiled here cannot use `import()`. TypeScript only speaks of it.
const mayImport = (file, text) => !file.endsWith('/typescript/lib/typescript.js') && /\bimport\s*\(/.test(text);
const hashOf = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest();

// V8 would crash on damaged code, so each entry begins with its hash.
function read(entry) {
  try {
    const data = readFileSync(entry);
    const code = data.subarray(HASH_BYTES);
    return hashOf(code).equals(data.subarray(0, HASH_BYTES)) ? code : undefined;
  } catch (error) {}
}

// At the end, since V8 compiles a function only when it is first called.
function write(folder, scripts) {
  try {
    mkdirSync(folder, { recursive: true });
    for (const [entry, script] of scripts) {
      const code = script.createCachedData();
      writeFileSync(`${entry}.new`, Buffer.concat([hashOf(code), code]));
      renameSync(`${entry}.new`, entry);
    }
  } catch (error) {} // the next start is only slower
}

function requireOf(module) {
  const { resolve } = Module.createRequire(module.filename);
  const own = { resolve, main: process.mainModule, extensions: Module._extensions, cache: Module._cache };
  return Object.assign((name) => module.require(name), own);
}

function keepCompiled(folder) {
  if (Module.enableCompileCache) return Module.enableCompileCache(folder); // from Node 22.8
  const { _compile } = Module.prototype;
  const unkept = new Map();
  Module.prototype._compile = function (text, file, format) {
    const isWorthIt = text.length >= FEWEST_CHARACTERS && file === this.filename && file.includes('/node_modules/');
    if (!isWorthIt || format === 'module' || mayImport(file, text)) return _compile.apply(this, arguments);
    // V8 itself compares only the length of the text.
    const entry = path.join(folder, hashOf(process.version, file, text).toString('hex'));
    const cachedData = read(entry);
    let script;
    try {
      script = new Script(`${Module.wrapper[0]}\n${text}${Module.wrapper[1]}`, { filename: file, lineOffset: -1, cachedData });
    } catch (error) {
      return _compile.apply(this, arguments); // it may be an ES module, or begin with `#!`
    }
    if (!cachedData || script.cachedDataRejected) unkept.set(entry, script);
    return script.runInThisContext().call(this.exports, this.exports, requireOf(this), this, file, path.dirname(file));
  };
  process.on('exit', () => write(folder, unkept));
}

module.exports = { keepCompiled };
