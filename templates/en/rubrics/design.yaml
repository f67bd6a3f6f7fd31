version: 1
blockers:
  - Modules depend on each other in a circle, or a lower layer calls a higher one.
  - A stated goal has no task or story that delivers it.
  - It makes two statements that cannot both hold, on a point that matters.
  - Following it would lose data, expose a secret or let someone act without permission.
dimensions:
  - name: Approach
    weight: 30
    checks:
      - It solves the stated problem with no more machinery than that needs.
      - Choices that matter come with their reasons.
      - Failure, migration and compatibility are planned where they apply.
  - name: Modules
    weight: 20
    checks:
      - Each module has one job, and each piece of data one owner.
      - Dependencies point one way.
  - name: Interfaces and data
    weight: 25
    checks:
      - Inputs, outputs and errors are defined well enough to code against.
      - Names and types agree wherever they appear.
  - name: Tasks
    weight: 25
    checks:
      - If there are stories, each is small enough for one sitting, and needs only those before it.
      - Each criterion can be seen to pass or fail, and the design says how the whole is verified.
