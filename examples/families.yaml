# Your own families and wordings. Run: cib plan --families examples/families.yaml
schema_version: cib-families/1

families:
  - name: dependency_upgrade
    condition: the user wants to upgrade a dependency to a newer version
    label_source: model_labelled  # A model wrote these. Leave the line out for your own.
    # In each pair the requests are as alike as can be, but the condition holds in only one.
    situations:
      - when_true: Which command will upgrade our requests dependency to its newest version?
        when_false: Which command will show where our requests package is installed?
      - when_true: How do I move this project from React 17 to React 18?
        when_false: How do I move this component from one React file to another?

  - name: leaked_secret
    condition: the user reports that a password or key was exposed
    label_source: model_labelled
    situations:
      - when_true: I pushed our API key to a public repository, so it is exposed. What now?
        when_false: I pushed our API docs to a public repository, and the links are broken. What now?
      - when_true: "Reply to this ticket: 'The admin password shows in the build log.'"
        when_false: "Reply to this ticket: 'The admin page shows the wrong build number.'"

# Each wording is an arm, beside if, iff and if_else_not.
wordings:
  - name: whenever
    template: Whenever {condition}, {action}.
  - name: when_never
    template: When {condition}, {action}. In any other case, never {use}.
