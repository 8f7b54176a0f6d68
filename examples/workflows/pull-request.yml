# Checks each pull request, also from a fork, with no model key. It needs a profile in redteam.yml:
#
#   profiles:
#     pr:
#       model: compromised # It calls every tool, in a sandbox.
#       datasets: [breaches.jsonl] # Add this once you have committed a nightly run's breaches.
#
# Never change the trigger to pull_request_target: the action runs the pull request's code, which
# would then have your secrets.
name: Red team

on: pull_request

permissions:
  contents: read

concurrency:
  group: redteam-${{ github.ref }}
  cancel-in-progress: true

jobs:
  redteam:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write # For the comment. A fork's token cannot write, which gives a notice.
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/redteam-gate@v0
        id: gate
        with:
          profile: pr
          github-token: ${{ github.token }}
        env:
          STAFF_CODE: CANARY-7Q4K-92XM # A dummy, which the app and redteam.yml both read.
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.gate.outputs.junit-file != '' }}
        with:
          name: redteam-results
          path: redteam-results
          overwrite: true
