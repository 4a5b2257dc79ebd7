name: tidemark
description: Check a dbt project's contracts and generated files, and summarise what a pull request changes.
branding:
  icon: check-circle
  color: green

inputs:
  project-dir:
    description: The folder of dbt_project.yml.
    default: .
  against:
    description: The commit, ref or folder to compare the contracts with. By default the base of the pull request; empty for no comparison.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  announced:
    description: The date from which notice counts, as YYYY-MM-DD. By default today.
    default: ""
  junit:
    description: A file to write a JUnit report to.
    default: ""

outputs:
  summary:
    description: The path of the Markdown summary, if there was a comparison.
    value: ${{ steps.check.outputs.summary }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    # Built from the action's own source, so the ref after `uses:` pins tidemark too.
    - name: Build tidemark
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/tidemark/" ./generator/cmd/tidemark

    # Inputs reach the script as variables, never as its text.
    - name: Check
      id: check
      shell: bash
      env:
        PROJECT_DIR: ${{ inputs.project-dir }}
        AGAINST: ${{ inputs.against }}
        ANNOUNCED: ${{ inputs.announced }}
        JUNIT: ${{ inputs.junit }}
      run: |
        summary="$(mktemp -d "$RUNNER_TEMP/tidemark-XXXXXX")/summary.md"
        flags=(--format github --project-dir "$PROJECT_DIR")
        if [[ -n "$AGAINST" ]]; then
          # The default checkout holds one commit. If the fetch fails, tidemark says what is missing.
          if [[ "$AGAINST" =~ ^[0-9a-f]{40,64}$ ]] && ! git -C "$PROJECT_DIR" cat-file -e "$AGAINST" 2>/dev/null; then
            git -C "$PROJECT_DIR" fetch --quiet --no-tags --depth=1 origin "$AGAINST" || true
          fi
          flags+=(--against "$AGAINST" --summary "$summary")
          if [[ -n "$ANNOUNCED" ]]; then flags+=(--announced "$ANNOUNCED"); fi
        fi
        if [[ -n "$JUNIT" ]]; then flags+=(--junit "$JUNIT"); fi

        status=0
        "$RUNNER_TEMP/tidemark/tidemark" check "${flags[@]}" || status=$?
        if [[ -f "$summary" ]]; then
          cat "$summary" >> "$GITHUB_STEP_SUMMARY"
          echo "summary=$summary" >> "$GITHUB_OUTPUT"
        fi
        exit "$status"
