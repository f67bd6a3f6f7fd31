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
      # Install your project's dependencies here.
      - uses: OWNER/REPOSITORY@COMMIT # where you got cockpit, and its version
