// A reporter is the one way to get hold of a running vitest. trial_vitest.cjs does the rest.
export default class {
  onInit(vitest) {
    process.emit('cockpit:vitest', vitest);
  }
}
