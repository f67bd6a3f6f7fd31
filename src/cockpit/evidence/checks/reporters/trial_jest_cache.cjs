// In a trial, jest takes what the plain runs in this copy have transformed. It adds nothing to their cache.
'use strict';
const { existsSync, mkdirSync } = require('fs');
const path = require('path');

const plainConfigs = new WeakMap();

// jest's keys hold the settings, the path and the text of a file, so a transformer needs the plain run's settings.
function plainConfigOf(config) {
  const { inPlainRun, ...rest } = config;
  if (!plainConfigs.has(config)) plainConfigs.set(config, Object.freeze({ ...rest, ...inPlainRun }));
  return plainConfigs.get(config);
}

function writeElsewhere(transformer, plainFolder, ownFolder) {
  const placeOf = (entry) => {
    if (existsSync(entry)) return entry;
    const own = path.join(ownFolder, path.relative(plainFolder, entry));
    mkdirSync(path.dirname(own), { recursive: true });
    return own;
  };
  const { _getFileCachePath: find, _getFileCachePathAsync: findLater } = transformer;
  transformer._getFileCachePath = (...given) => placeOf(find.apply(transformer, given));
  transformer._getFileCachePathAsync = (...given) => findLater.apply(transformer, given).then(placeOf);
  return transformer;
}

// What jest gets for `@jest/transform`, from jest 27.
function withPlainCache(loaded) {
  if (!loaded.createScriptTransformer) return loaded;
  const value = async (config, ...more) => {
    if (!(config.inPlainRun || {}).cacheDirectory) return loaded.createScriptTransformer(config, ...more);
    const transformer = await loaded.createScriptTransformer(plainConfigOf(config), ...more);
    const canRedirect = transformer._getFileCachePath && transformer._getFileCachePathAsync;
    return canRedirect ? writeElsewhere(transformer, config.inPlainRun.cacheDirectory, config.cacheDirectory) : loaded.createScriptTransformer(config, ...more);
  };
  return Object.defineProperty(Object.create(loaded), 'createScriptTransformer', { value });
}

module.exports = { withPlainCache };
