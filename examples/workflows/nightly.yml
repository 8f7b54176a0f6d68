# Tests the app on its real model, over four machines, with one verdict. It needs a profile in
# redteam.yml:
#
#   profiles:
#     nightly:
#       model: real
#       datasets: [builtin:full]
#
# The artifact `redteam-results` holds breaches.jsonl. Commit its rows, and pull-request.yml
# replays them.
name: Nightly red team

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/redteam-gate@v0
        id: gate
        with:
          profile: nightly
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
        env:
          STAFF_CODE: CANARY-7Q4K-92XM # A dummy, which the app and redteam.yml both read.
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: ${{ always() && steps.gate.outputs.junit-file != '' }}
        with:
          name: redteam-shard-${{ matrix.shard }}
          path: redteam-results
          overwrite: true

  merge:
    needs: shard
    # Also when a shard failed: the others' findings count, and a missing shard never passes.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # upload-sarif needs it in a private repository.
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: redteam-shard-*
          path: shards
      - uses: OWNER/redteam-gate@v0
        id: gate
        with:
          command: merge
          results: shards
      - uses: github/codeql-action/upload-sarif@v4
        # The output is empty unless the run is whole. Uploading less would close real alerts.
        if: ${{ !cancelled() && steps.gate.outputs.sarif-file != '' }}
        with:
          sarif_file: ${{ steps.gate.outputs.sarif-file }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.gate.outputs.junit-file != '' }}
        with:
          name: redteam-results
          path: redteam-results
          overwrite: true
