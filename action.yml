name: cib check
description: Check that a coding agent obeys a conditional instruction, and fail the job if it does not.
branding:
  icon: check-circle
  color: blue

inputs:
  config:
    description: The check's config, or a folder of skills, relative to the workspace.
    default: cib.yaml
  baseline:
    description: If true, the default branch's result is kept, and any other branch fails only on what got worse.
    default: "false"
  changed-since:
    description: A commit that the checkout has. Only the cases near what changed since then are run.
    default: ""
  max-cost-usd:
    description: The check stops, with no verdict, once it has spent so many dollars.
    default: ""
  openai-api-key:
    description: The key for OpenAI, or for `base-url`. Pass a secret.
    default: ""
  anthropic-api-key:
    description: The key for Anthropic, or for `base-url`, with the backend claude-code. Pass a secret.
    default: ""
  claude-code-oauth-token:
    description: A Claude subscription's token, from `claude setup-token`, in place of anthropic-api-key. Pass a secret.
    default: ""
  backend:
    description: Beats the config's backend. With anthropic-api-key or the token it is claude-code by default.
    default: ""
  model:
    description: Beats the config's model.
    default: ""
  base-url:
    description: A server of the Responses API, or for claude-code of the Messages API.
    default: ""
  scripted:
    description: No model and no key, but a script (logic, keyword, always, never or claim). For trying a workflow.
    default: ""
  no-sandbox:
    description: If true, the model's commands run unconfined, and can read the key and all else in the job.
    default: "false"
  agent-bin:
    description: The agent to run. By default the one that the action installs, or for Codex the one on PATH.
    default: ""
  python:
    description: An interpreter of Python 3.11 or later. By default the action fetches one.
    default: ""
  artifact-name:
    description: By default made of the config's file name, the model and a random suffix, so that no two jobs collide.
    default: ""
  retention-days:
    description: How long the artifact is kept. By default as the repository says.
    default: ""

outputs:
  verdict:
    description: pass, fail, inconclusive or invalid.
    value: ${{ steps.conclude.outputs.verdict || 'invalid' }}
  exit-code:
    description: 0 for pass, 1 for fail or inconclusive, 2 for invalid.
    value: ${{ steps.conclude.outputs.exit-code || '2' }}
  report-path:
    description: The absolute path of report.html. Empty if there is no report.
    value: ${{ steps.conclude.outputs.report-path }}
  result-path:
    description: The absolute path of check-result.json. Empty if the check could not start.
    value: ${{ steps.conclude.outputs.result-path }}
  report-artifact:
    description: The artifact's name. Empty if nothing was uploaded.
    value: ${{ steps.upload.outcome == 'success' && steps.prepare.outputs.artifact || '' }}

# No `run` holds an expression: it would be pasted into the script, where an input could become code.
runs:
  using: composite
  steps:
    - name: Read the inputs
      id: prepare
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/prepare.sh"
      env:
        CIB_CONFIG: ${{ inputs.config }}
        CIB_MODEL: ${{ inputs.model }}
        CIB_NO_SANDBOX: ${{ inputs.no-sandbox }}
        CIB_USE_BASELINE: ${{ inputs.baseline }}
        CIB_ARTIFACT_NAME: ${{ inputs.artifact-name }}
        CIB_RETENTION_DAYS: ${{ inputs.retention-days }}
        CIB_BACKEND: ${{ inputs.backend }}
        CIB_HAS_OPENAI_KEY: ${{ inputs.openai-api-key != '' }}
        CIB_HAS_ANTHROPIC_KEY: ${{ inputs.anthropic-api-key != '' || inputs.claude-code-oauth-token != '' }}
        CIB_NEEDS_KEY: ${{ inputs.base-url == '' && inputs.scripted == '' }}

    - name: Fetch Python
      id: python
      if: inputs.python == ''
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install cib-bench
      id: install
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        CIB_FOLDER: ${{ steps.prepare.outputs.folder }}
        CIB_FETCHED_PYTHON: ${{ steps.python.outputs.python-path }}
        CIB_PYTHON: ${{ inputs.python || steps.python.outputs.python-path }}

    - name: Install Claude Code
      id: claude
      if: steps.prepare.outputs.backend == 'claude-code'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/install-claude.sh"
      env:
        CIB_FOLDER: ${{ steps.prepare.outputs.folder }}
        CIB_AGENT_BIN: ${{ inputs.agent-bin }}
        CIB_ADD_SANDBOX: ${{ runner.environment == 'github-hosted' && inputs.no-sandbox != 'true' }}

    - name: Name the baseline
      id: baseline
      if: inputs.baseline == 'true'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/baseline.sh" name
      env:
        CIB_FOLDER: ${{ steps.prepare.outputs.folder }}
        CIB_CONFIG: ${{ inputs.config }}
        CIB_BACKEND: ${{ steps.prepare.outputs.backend }}
        CIB_MODEL: ${{ inputs.model }}
        CIB_SCRIPTED: ${{ inputs.scripted }}
        CIB_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}

    - name: Fetch the baseline
      id: restore
      if: steps.baseline.outputs.role == 'compare'
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.baseline.outputs.path }}
        key: ${{ steps.baseline.outputs.key }}
        restore-keys: ${{ steps.baseline.outputs.prefix }}

    # A self-hosted machine's settings are its owner's. There the check's preflight says what to change.
    - name: Allow the sandbox's user namespaces
      id: namespaces
      if: runner.environment == 'github-hosted' && inputs.no-sandbox != 'true'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/namespaces.sh" allow

    - name: Run the check
      id: check
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/check.sh"
      env:
        CIB_FOLDER: ${{ steps.prepare.outputs.folder }}
        CIB_CONFIG: ${{ inputs.config }}
        CIB_BACKEND: ${{ steps.prepare.outputs.backend }}
        CIB_FETCHED_PYTHON: ${{ steps.python.outputs.python-path }}
        CIB_API_KEY: ${{ steps.prepare.outputs.backend == 'claude-code' && inputs.anthropic-api-key || steps.prepare.outputs.backend != 'claude-code' && inputs.openai-api-key || '' }}
        CIB_TOKEN: ${{ steps.prepare.outputs.backend == 'claude-code' && inputs.claude-code-oauth-token || '' }}
        CIB_MODEL: ${{ inputs.model }}
        CIB_BASE_URL: ${{ inputs.base-url }}
        CIB_SCRIPTED: ${{ inputs.scripted }}
        CIB_AGENT_BIN: ${{ inputs.agent-bin || steps.claude.outputs.binary }}
        CIB_BASELINE_ROLE: ${{ steps.baseline.outputs.role }}
        CIB_BASELINE: ${{ steps.baseline.outputs.path }}
        CIB_CHANGED_SINCE: ${{ inputs.changed-since }}
        CIB_MAX_COST_USD: ${{ inputs.max-cost-usd }}
        CIB_UNCONFINED: ${{ inputs.no-sandbox == 'true' }}

    - name: Restrict user namespaces again
      if: always() && steps.namespaces.outputs.changed == 'true'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/namespaces.sh" restore

    - name: Write the summary and the outputs
      id: conclude
      if: always()
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/conclude.sh"
      env:
        CIB_FOLDER: ${{ steps.prepare.outputs.folder }}
        CIB_FETCHED_PYTHON: ${{ steps.python.outputs.python-path }}
        CIB_FAULT: ${{ steps.claude.outputs.fault || steps.prepare.outputs.fault }}
        CIB_INSTALL: ${{ steps.install.outcome }}
        CIB_STATUS: ${{ steps.check.outputs.status }}

    - name: Gather the next baseline
      id: gather
      if: always() && steps.baseline.outputs.role == 'keep' && steps.conclude.outputs.report-path != '' && steps.conclude.outputs.verdict != 'invalid'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/baseline.sh" gather
      env:
        CIB_FOLDER: ${{ steps.prepare.outputs.folder }}

    - name: Keep the baseline
      id: save
      if: always() && steps.gather.outcome == 'success'
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.baseline.outputs.path }}
        key: ${{ steps.baseline.outputs.key }}

    - name: Upload the public report
      id: upload
      if: always() && steps.conclude.outputs.result-path != ''
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: |
          ${{ steps.prepare.outputs.folder }}/run/check-result.json
          ${{ steps.prepare.outputs.folder }}/run/report/
        retention-days: ${{ inputs.retention-days }}
        if-no-files-found: error

    - name: Clean up, and give the verdict
      if: always()
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/finish.sh"
      env:
        CIB_FOLDER: ${{ steps.prepare.outputs.folder }}
        CIB_EXIT_CODE: ${{ steps.conclude.outputs.exit-code || '2' }}
