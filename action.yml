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
    description: >-
      The commit, ref or folder to compare the contracts with; empty for no comparison. The default for a pull request
      is ":base", which stands for the first parent of its merge commit.
    default: ${{ github.event.pull_request && ':base' || github.event.merge_group.base_sha }}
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
    # The action builds tidemark from its own source, so the ref after `uses:` pins tidemark too.
    # That ref may be a branch, and hashFiles sees only the workspace, so the source is hashed here.
    - name: Identify the build
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        files=$(find go.mod go.sum generator templates -type f | LC_ALL=C sort)
        digest=$({ echo "$files"; echo "$files" | tr '\n' '\0' | xargs -0 cat; } | git hash-object --stdin)
        echo "key=tidemark-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$digest" >> "$GITHUB_OUTPUT"

    - uses: actions/cache/restore@v4
      id: cache
      with:
        path: ${{ runner.temp }}/tidemark
        key: ${{ steps.source.outputs.key }}

    - uses: actions/setup-go@v6
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build tidemark
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -ldflags '-s -w' -o "$RUNNER_TEMP/tidemark/" ./generator/cmd/tidemark

    # Saved before the check, so that a failing check does not lose the build.
    - uses: actions/cache/save@v4
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        path: ${{ runner.temp }}/tidemark
        key: ${{ steps.source.outputs.key }}

    # Inputs reach the script as variables, never as its text.
    - name: Check
      id: check
      shell: bash
      env:
        PROJECT_DIR: ${{ inputs.project-dir }}
        AGAINST: ${{ inputs.against }}
        ANNOUNCED: ${{ inputs.announced }}
        JUNIT: ${{ inputs.junit }}
        EVENT_HEAD: ${{ github.event.pull_request.head.sha }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha }}
      run: |
        if [[ "$AGAINST" == :base ]]; then
          # GitHub merges a pull request into the base branch as it is now, but the base in the event can be older.
          # Comparing with that would blame the pull request for other people's changes. The parents are read from
          # the commit's text, because a shallow clone hides them from HEAD^1.
          read -r first second _ <<< "$(git -C "$PROJECT_DIR" cat-file commit HEAD | sed -n '1,/^$/s/^parent //p' | xargs)"
          if [[ "$second" == "$EVENT_HEAD" ]]; then AGAINST=$first; else AGAINST=$EVENT_BASE; fi
        fi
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
