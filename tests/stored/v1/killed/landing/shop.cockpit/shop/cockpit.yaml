{
 "version": 1,
 "agents": {
  "a": {
   "kind": "command",
   "command": [
    "sh",
    "-c",
    "exec \"$PYTHON\" -S -E \"$ACTOR\" \"$OUTSIDE\" a"
   ]
  }
 },
 "roles": {
  "reviewer": "none",
  "verifier": "none",
  "auditor": "none"
 },
 "ladder": [
  {
   "agent": "a",
   "attempts": 1
  }
 ],
 "checks": [
  {
   "name": "tests",
   "run": "! grep -rn BROKEN src"
  }
 ],
 "require_proof": false
}