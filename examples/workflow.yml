# Save as .github/workflows/cib.yml, and put the repository and tag of cib-bench in place of OWNER/NAME@REF.
name: Routing check

on:
  pull_request:
    paths: [cib.yaml] # Every run is paid for.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: cib
        uses: OWNER/NAME@REF
        with:
          config: cib.yaml
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          retention-days: 14
      - name: Use the outputs
        if: always()
        run: echo "The verdict is $VERDICT, and the report is in the artifact $ARTIFACT."
        env:
          VERDICT: ${{ steps.cib.outputs.verdict }}
          ARTIFACT: ${{ steps.cib.outputs.report-artifact }}
