name: cockpit verify
on: pull_request
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install cockpit
        env:
          SOURCE: ${{ vars.COCKPIT_SOURCE }}
        run: pipx install "$SOURCE"
      # Install your project's dependencies here.
      - name: Judge the change
        env:
          BASE: ${{ github.base_ref }}
        run: cockpit verify --base "origin/$BASE" --format github --fail-on fault
