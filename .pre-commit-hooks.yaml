- id: tidemark-diff
  name: tidemark diff
  description: Fails when the generated files are not those of the contracts.
  entry: tidemark diff
  language: golang
  pass_filenames: false
  # A commit that only deletes a contract has no file to match.
  always_run: true

- id: tidemark-check
  name: tidemark check
  description: Also runs the generated files against the reference evaluator.
  entry: tidemark check
  language: golang
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]
