name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD" && .ci/run

  speed:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      # A pull request is checked out as a merge, whose first parent is the base branch.
      - name: Gate on the base's speed
        env:
          BASE: ${{ github.event_name == 'push' && !github.event.created && !github.event.forced && github.event.before || 'HEAD~1' }}
        run: ./dev compare "$BASE" --json comparison.json --markdown summary.md
      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('summary.md') != '' }}
        run: cat summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Time this commit beside OpenBLAS
        if: ${{ !cancelled() }}
        run: ./dev bench --suite ci --json result.json --html report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: speed-${{ github.sha }}
          path: |
            comparison.json
            result.json
            report.html

  # A failed gate belongs in the history too. GitHub Pages must be set to deploy from Actions.
  history:
    needs: speed
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    concurrency: speed-history
    permissions:
      contents: write
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: speed-${{ github.sha }}
      - run: .ci/keep_history.sh comparison.json result.json
      - run: mkdir site && ./dev bench report build-history/kept/*.json --html site/index.html
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - uses: actions/deploy-pages@v4
