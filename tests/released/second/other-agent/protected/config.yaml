schema_version: cib-check/2
name: "library"
instruction: {library: .}
workspace: .
