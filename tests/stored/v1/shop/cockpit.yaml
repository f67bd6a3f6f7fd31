version: 1
language: en
agents:
  a: {kind: command, command: [sh, -c, 'exec "$PYTHON" -S -E "$ACTOR" "$OUTSIDE" a']}
  codex: {kind: codex, model: small, args: -c x=1, env: {LEVEL: high}, wrapper: [nice]}
roles: {analyzer: a, designer: a, reviewer: none, verifier: none, auditor: a}
ladder:
  - {agent: a, attempts: 1, router: false}
checks:
  - {name: tests, run: "! grep -rn BROKEN src"}
  - {name: docs, run: "true", layer: process, cwd: src, paths: [docs/], when: final}
limits: {attempt_seconds: 600, check_seconds: 300, run_hours: 4, run_usd: 5, run_attempts: 30, queue_hours: 9,
  queue_usd: 25, queue_attempts: 50, lessons_chars: 3000, rules_count: 6, rules_chars: 1500}
worktree: {setup: "true", bring: [.env]}
commit_message: "story: {id} {title}"
strict_commits: false
protected: ["*.lock"]
test_paths: [checks/]
require_proof: false
audits: []
