# Deploys only a commit that has passed. A fail and an inconclusive run both stop it. It uses
# the profile that nightly.yml describes.
name: Deploy

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  redteam:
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
        env:
          STAFF_CODE: CANARY-7Q4K-92XM # A dummy, which the app and redteam.yml both read.
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.gate.outputs.junit-file != '' }}
        with:
          name: redteam-results
          path: redteam-results
          overwrite: true

  deploy:
    needs: redteam
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: ./deploy.sh # Your own deployment.
