schema_version: cib-check/2
name: release-notes
instruction:
  skill: release-notes
cases:
  file: cases.csv
thresholds:
  minimum_required_use_rate: 0.8
  minimum_avoided_unnecessary_use_rate: 0.8
