- id: shadow-lint
  name: git shadow lint
  description: Refuses a commit that would break a PLAN.md. Warns and passes where git-shadow is not installed.
  entry: hooks/pre-commit
  language: script
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  verbose: true
