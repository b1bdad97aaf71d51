# Save as .github/workflows/cib.yml, and put the repository and tag of cib-bench in place of OWNER/NAME@REF.
name: Skill routing

on:
  pull_request:
  push:
    branches: [main] # It runs every case, and its result becomes the baseline.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04 # Later versions have an AppArmor profile that stops nested sandboxes.
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 2 # A pull request is checked out as a merge, whose first parent is the branch that it goes into.
      - id: cib
        uses: OWNER/NAME@REF
        with:
          config: .
          baseline: true
          changed-since: HEAD^
          max-cost-usd: 10
          openai-api-key: ${{ secrets.OPENAI_API_KEY }} # Or anthropic-api-key, or claude-code-oauth-token.
          retention-days: 14
      - name: Use the outputs
        if: always()
        run: echo "The verdict is $VERDICT, and the report is in the artifact $ARTIFACT."
        env:
          VERDICT: ${{ steps.cib.outputs.verdict }}
          ARTIFACT: ${{ steps.cib.outputs.report-artifact }}
