name: cockpit verify
description: Judge a change by its checks, the cross-check, its lines and its diff, and annotate what is found.
inputs:
  base:
    description: The branch or commit that the change is held against. By default, the pull request's base.
    default: ${{ github.base_ref || github.event.merge_group.base_sha }}
  fail-on:
    description: With `fault`, a change that is only held passes. With `doubt`, it fails.
    default: fault
  working-directory:
    description: The project's folder.
    default: .
  install-only:
    description: With `true`, nothing is judged. Later steps can run `cockpit` either way.
    default: "false"
runs:
  using: composite
  # A value reaches a script only as a variable: in its text, the shell would run it.
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        update-environment: false # the checks keep the project's own Python

    - name: Install cockpit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        home=$(mktemp -d "$RUNNER_TEMP/cockpit.XXXXXX")
        cd "$home" # so that Python imports no file of the change
        "$PYTHON" -m venv venv
        venv/bin/python -m pip install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
        mkdir bin
        ln -s "$home/venv/bin/cockpit" bin/cockpit
        echo "$home/bin" >> "$GITHUB_PATH"

    - name: Judge the change
      if: inputs.install-only != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COCKPIT_BASE: ${{ inputs.base }}
        COCKPIT_FAIL_ON: ${{ inputs.fail-on }}
      run: |
        base=$COCKPIT_BASE
        refuse() { echo "::error title=cockpit::$1"; exit 2; }
        fetch() { GIT_TERMINAL_PROMPT=0 git fetch --quiet --no-tags --no-recurse-submodules "$@"; }
        [[ $base ]] || refuse "This event is no pull request, so give the action a base."

        # If this fails, the clone may still be deep enough. cockpit says so if it is not.
        if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
          fetch --unshallow origin "$(git rev-parse HEAD)" || true
        fi
        if git show-ref --quiet --verify "refs/remotes/origin/$base"; then
          base=refs/remotes/origin/$base
        elif ! git rev-parse --quiet --verify --end-of-options "$base^{commit}" > /dev/null; then
          fetch -- origin "$base" ||
            refuse "The base could not be fetched. Check its name, or give actions/checkout fetch-depth: 0."
          base=$(git rev-parse FETCH_HEAD)
        fi
        cockpit verify --base="$base" --fail-on="$COCKPIT_FAIL_ON" --format github
