# One task over the packages of a monorepo, as a GitHub Actions workflow. Copy it to .github/workflows/, list your
# packages, and set the secret ANTHROPIC_API_KEY and two variables: MOONLET_GIT_URL, a git repository that holds
# moonlet's source, and MOONLET_COMMIT. It pushes nothing: each job leaves result.json and change.patch as an artifact.
name: moonlet

on:
  workflow_dispatch:
    inputs:
      task:
        description: What to do in each package
        required: true
      check:
        description: The command that must succeed in each package
        default: npm test
        required: true

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        package: [api, cli, web]
    steps:
      - uses: actions/checkout@v4
        with:
          # The model could read a token that stayed in .git/config.
          persist-credentials: false

      - name: Install moonlet
        env:
          URL: ${{ vars.MOONLET_GIT_URL }}
          COMMIT: ${{ vars.MOONLET_COMMIT }}
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "$URL" --rev "$COMMIT" moonlet
          # Ubuntu forbids the namespaces that the sandbox uses.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      # The check runs in the sandbox, so fetch what it needs first.
      - name: Install the dependencies
        run: npm ci

      - name: Run moonlet
        # GitHub pastes an expression into a script as code. In a variable it stays text.
        env:
          TASK: ${{ inputs.task }}
          CHECK: ${{ inputs.check }}
          FOLDER: packages/${{ matrix.package }}
          OUT: ${{ runner.temp }}/moonlet
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          mkdir -p "$OUT"
          start=$(git rev-parse HEAD)
          code=0
          moonlet --dir="$FOLDER" --auto --until="$CHECK" --max-turns 60 --max-cost 2 --timeout 1200 \
            --quiet --format json --literal --no-stdin -- "$TASK" >"$OUT/result.json" || code=$?
          # Unfinished work is worth a look too.
          git add --all
          git diff --cached --binary "$start" >"$OUT/change.patch"
          exit "$code"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: moonlet-${{ matrix.package }}
          path: ${{ runner.temp }}/moonlet
