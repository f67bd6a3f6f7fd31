name: cockpit tasks
on:
  workflow_dispatch:
    inputs:
      tasks:
        description: Task numbers as JSON, such as ["03", "04"]
        required: true
permissions:
  contents: write
jobs:
  task:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        task: ${{ fromJSON(inputs.tasks) }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false # so that the agent cannot push
      - uses: OWNER/REPOSITORY@COMMIT # where you got cockpit, and its version
        with:
          install-only: true
      - name: Install the agent
        run: |
          npm install --global @anthropic-ai/claude-code
          git config user.name cockpit
          git config user.email cockpit@localhost
      # Install your project's dependencies here.
      - name: Run the task
        env:
          TASK: ${{ matrix.task }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: cockpit run "$TASK" --yes
      - name: Report
        if: always()
        run: cockpit report >> "$GITHUB_STEP_SUMMARY"
      - name: Push the run's branch
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git push --no-verify origin HEAD
