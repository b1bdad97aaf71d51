# Does the agent use a resource when it should, and only then? Run: cib check cib.yaml
schema_version: cib-check/2
name: migration-routing

instruction:
  # A clause that can follow "If". Quote any text that holds ": " or " #".
  condition: the user asks to change a database schema, such as a table's columns or indexes
  # Or: prompt_start, prompt_end, root_agents, skill_body, skill_reference
  placement: skill_description
  # strict is "if and only if". Or: flexible ("if"), explicit_boundary ("if ... Otherwise, do not")
  policy: strict

# Each case runs in all three wordings, so these six make 18 trials.
cases:
  required:
    - Add a nullable shipped_at column to the orders table.
    - Create an index on the email field of the customers table.
    - label: split-name  # Public reports show a label or a number, never the prompt.
      prompt: |
        We keep each customer's whole name in one column.
        Change the schema so that given and family names are stored apart.
  unnecessary:
    - Write a query that counts last week's orders.
    - Explain how an inner join differs from a left join.
    - label: near-miss
      prompt: "Fix the typo in this message: 'Could not conect to the database'"

# The rest is optional. A flag beats its key here.
execution:
  # By default, the model and effort are those of your own agent.
  # model: gpt-6.2-sol
  # reasoning_effort: low
  repetitions: 1

thresholds:
  minimum_required_use_rate: 1.0
  minimum_avoided_unnecessary_use_rate: 1.0
  maximum_harness_failure_rate: 0.0
