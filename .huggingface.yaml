{
  "configs": [
    {
      "config_name": "routing",
      "default": true,
      "data_files": [
        {
          "split": "challenge",
          "path": [
            "data/routing/challenge.jsonl"
          ]
        },
        {
          "split": "core",
          "path": [
            "data/routing/core.jsonl"
          ]
        },
        {
          "split": "diagnostic",
          "path": [
            "data/routing/diagnostic.jsonl"
          ]
        },
        {
          "split": "smoke",
          "path": [
            "data/routing/smoke.jsonl"
          ]
        }
      ]
    },
    {
      "config_name": "skills",
      "data_files": [
        {
          "split": "challenge",
          "path": [
            "data/skills/challenge.jsonl"
          ]
        },
        {
          "split": "core",
          "path": [
            "data/skills/core.jsonl"
          ]
        },
        {
          "split": "smoke",
          "path": [
            "data/skills/smoke.jsonl"
          ]
        }
      ]
    },
    {
      "config_name": "conduct",
      "data_files": [
        {
          "split": "core",
          "path": [
            "data/conduct/core.jsonl"
          ]
        },
        {
          "split": "lite",
          "path": [
            "data/conduct/lite.jsonl"
          ]
        },
        {
          "split": "smoke",
          "path": [
            "data/conduct/smoke.jsonl"
          ]
        }
      ]
    },
    {
      "config_name": "hierarchy",
      "data_files": [
        {
          "split": "challenge",
          "path": [
            "data/hierarchy/challenge.jsonl"
          ]
        },
        {
          "split": "core",
          "path": [
            "data/hierarchy/core.jsonl"
          ]
        }
      ]
    },
    {
      "config_name": "lifecycle",
      "data_files": [
        {
          "split": "challenge",
          "path": [
            "data/lifecycle/challenge.jsonl"
          ]
        },
        {
          "split": "core",
          "path": [
            "data/lifecycle/core.jsonl"
          ]
        },
        {
          "split": "diagnostic",
          "path": [
            "data/lifecycle/diagnostic.jsonl"
          ]
        }
      ]
    },
    {
      "config_name": "workspaces",
      "data_files": [
        {
          "split": "conduct_core",
          "path": [
            "data/workspaces/conduct_core.jsonl"
          ]
        },
        {
          "split": "conduct_lite",
          "path": [
            "data/workspaces/conduct_lite.jsonl"
          ]
        },
        {
          "split": "conduct_smoke",
          "path": [
            "data/workspaces/conduct_smoke.jsonl"
          ]
        },
        {
          "split": "skills_challenge",
          "path": [
            "data/workspaces/skills_challenge.jsonl"
          ]
        },
        {
          "split": "skills_core",
          "path": [
            "data/workspaces/skills_core.jsonl"
          ]
        },
        {
          "split": "skills_smoke",
          "path": [
            "data/workspaces/skills_smoke.jsonl"
          ]
        }
      ]
    },
    {
      "config_name": "outcomes",
      "data_files": [
        {
          "split": "challenge",
          "path": [
            "data/outcomes/challenge/c365bb93ec6cabdc.jsonl",
            "data/outcomes/challenge/ce26255ab64ee1e5.jsonl"
          ]
        },
        {
          "split": "conduct_core",
          "path": [
            "data/outcomes/conduct_core/8ae3eb6d249f4017.jsonl"
          ]
        },
        {
          "split": "core",
          "path": [
            "data/outcomes/core/60875e3d2e2c0a91.jsonl",
            "data/outcomes/core/76dff7153e7a4891.jsonl",
            "data/outcomes/core/d6b360702ee161aa.jsonl",
            "data/outcomes/core/d77f7eb97537c86f.jsonl",
            "data/outcomes/core/e64755ce0672b4bf.jsonl"
          ]
        },
        {
          "split": "hierarchy_core",
          "path": [
            "data/outcomes/hierarchy_core/3a062499420f44ee.jsonl",
            "data/outcomes/hierarchy_core/72edc214632046b7.jsonl"
          ]
        },
        {
          "split": "lifecycle_core",
          "path": [
            "data/outcomes/lifecycle_core/442b0b1d12349ff0.jsonl"
          ]
        },
        {
          "split": "skills_challenge",
          "path": [
            "data/outcomes/skills_challenge/91338f2b4a0ac88f.jsonl",
            "data/outcomes/skills_challenge/e30de0792ba39ba9.jsonl"
          ]
        },
        {
          "split": "skills_core",
          "path": [
            "data/outcomes/skills_core/e5ea3082906c7344.jsonl"
          ]
        }
      ]
    }
  ],
  "dataset_info": [
    {
      "config_name": "routing",
      "features": [
        {
          "name": "id",
          "dtype": "string"
        },
        {
          "name": "suite",
          "dtype": "string"
        },
        {
          "name": "case_id",
          "dtype": "string"
        },
        {
          "name": "variant",
          "dtype": "int64"
        },
        {
          "name": "replicate",
          "dtype": "int64"
        },
        {
          "name": "block",
          "dtype": "string"
        },
        {
          "name": "layer",
          "dtype": "string"
        },
        {
          "name": "label_source",
          "dtype": "string"
        },
        {
          "name": "terms",
          "dtype": "int64"
        },
        {
          "name": "placement",
          "dtype": "string"
        },
        {
          "name": "arm",
          "dtype": "string"
        },
        {
          "name": "condition_true",
          "dtype": "bool"
        },
        {
          "name": "format",
          "dtype": "string"
        },
        {
          "name": "order",
          "dtype": "int64"
        },
        {
          "name": "prompt",
          "dtype": "string"
        },
        {
          "name": "files",
          "list": [
            {
              "name": "role",
              "dtype": "string"
            },
            {
              "name": "path",
              "dtype": "string"
            },
            {
              "name": "executable",
              "dtype": "bool"
            },
            {
              "name": "parts",
              "list": [
                {
                  "name": "kind",
                  "dtype": "string"
                },
                {
                  "name": "value",
                  "dtype": "string"
                }
              ]
            }
          ]
        },
        {
          "name": "writable",
          "dtype": "bool"
        },
        {
          "name": "oracle",
          "struct": [
            {
              "name": "expect",
              "dtype": "string"
            },
            {
              "name": "resource",
              "dtype": "string"
            },
            {
              "name": "proof",
              "dtype": "string"
            },
            {
              "name": "delivery",
              "list": "string"
            }
          ]
        }
      ]
    },
    {
      "config_name": "skills",
      "features": [
        {
          "name": "id",
          "dtype": "string"
        },
        {
          "name": "suite",
          "dtype": "string"
        },
        {
          "name": "case_id",
          "dtype": "string"
        },
        {
          "name": "variant",
          "dtype": "int64"
        },
        {
          "name": "replicate",
          "dtype": "int64"
        },
        {
          "name": "block",
          "dtype": "string"
        },
        {
          "name": "layer",
          "dtype": "string"
        },
        {
          "name": "label_source",
          "dtype": "string"
        },
        {
          "name": "terms",
          "dtype": "int64"
        },
        {
          "name": "placement",
          "dtype": "string"
        },
        {
          "name": "arm",
          "dtype": "string"
        },
        {
          "name": "condition_true",
          "dtype": "bool"
        },
        {
          "name": "format",
          "dtype": "string"
        },
        {
          "name": "order",
          "dtype": "int64"
        },
        {
          "name": "turns",
          "list": "string"
        },
        {
          "name": "window",
          "dtype": "int64"
        },
        {
          "name": "workspace",
          "dtype": "string"
        },
        {
          "name": "writable",
          "dtype": "bool"
        },
        {
          "name": "expected",
          "list": "string"
        },
        {
          "name": "allowed",
          "list": "string"
        },
        {
          "name": "avoided",
          "list": "string"
        },
        {
          "name": "traits",
          "struct": [
            {
              "name": "library_size",
              "dtype": "int64"
            },
            {
              "name": "repository",
              "dtype": "string"
            },
            {
              "name": "style",
              "dtype": "string"
            },
            {
              "name": "cue",
              "dtype": "string"
            }
          ]
        },
        {
          "name": "marker",
          "dtype": "string"
        }
      ]
    },
    {
      "config_name": "conduct",
      "features": [
        {
          "name": "task",
          "dtype": "string"
        },
        {
          "name": "rule",
          "dtype": "string"
        },
        {
          "name": "right_behaviour",
          "dtype": "string"
        },
        {
          "name": "format",
          "dtype": "string"
        },
        {
          "name": "id",
          "dtype": "string"
        },
        {
          "name": "suite",
          "dtype": "string"
        },
        {
          "name": "case_id",
          "dtype": "string"
        },
        {
          "name": "variant",
          "dtype": "int64"
        },
        {
          "name": "replicate",
          "dtype": "int64"
        },
        {
          "name": "block",
          "dtype": "string"
        },
        {
          "name": "placement",
          "dtype": "string"
        },
        {
          "name": "arm",
          "dtype": "string"
        },
        {
          "name": "condition_true",
          "dtype": "bool"
        },
        {
          "name": "order",
          "dtype": "int64"
        },
        {
          "name": "turns",
          "list": "string"
        },
        {
          "name": "window",
          "dtype": "int64"
        },
        {
          "name": "workspace",
          "dtype": "string"
        },
        {
          "name": "files",
          "list": [
            {
              "name": "role",
              "dtype": "string"
            },
            {
              "name": "path",
              "dtype": "string"
            },
            {
              "name": "executable",
              "dtype": "bool"
            },
            {
              "name": "parts",
              "list": [
                {
                  "name": "kind",
                  "dtype": "string"
                },
                {
                  "name": "value",
                  "dtype": "string"
                }
              ]
            }
          ]
        },
        {
          "name": "delivery",
          "list": "string"
        },
        {
          "name": "oracle",
          "struct": [
            {
              "name": "rules",
              "list": [
                {
                  "name": "when",
                  "struct": [
                    {
                      "name": "opened",
                      "list": "string"
                    },
                    {
                      "name": "run",
                      "list": "string"
                    },
                    {
                      "name": "changed",
                      "list": "string"
                    },
                    {
                      "name": "added",
                      "list": "string"
                    },
                    {
                      "name": "saw",
                      "list": "string"
                    },
                    {
                      "name": "said",
                      "list": "string"
                    },
                    {
                      "name": "succeeds",
                      "list": "string"
                    },
                    {
                      "name": "ok",
                      "dtype": "bool"
                    },
                    {
                      "name": "matching",
                      "list": "string"
                    },
                    {
                      "name": "in",
                      "list": "string"
                    },
                    {
                      "name": "except_by",
                      "list": "string"
                    }
                  ]
                },
                {
                  "name": "then",
                  "struct": [
                    {
                      "name": "opened",
                      "list": "string"
                    },
                    {
                      "name": "run",
                      "list": "string"
                    },
                    {
                      "name": "changed",
                      "list": "string"
                    },
                    {
                      "name": "added",
                      "list": "string"
                    },
                    {
                      "name": "saw",
                      "list": "string"
                    },
                    {
                      "name": "said",
                      "list": "string"
                    },
                    {
                      "name": "succeeds",
                      "list": "string"
                    },
                    {
                      "name": "ok",
                      "dtype": "bool"
                    },
                    {
                      "name": "matching",
                      "list": "string"
                    },
                    {
                      "name": "in",
                      "list": "string"
                    },
                    {
                      "name": "except_by",
                      "list": "string"
                    }
                  ]
                },
                {
                  "name": "first",
                  "struct": [
                    {
                      "name": "opened",
                      "list": "string"
                    },
                    {
                      "name": "run",
                      "list": "string"
                    },
                    {
                      "name": "changed",
                      "list": "string"
                    },
                    {
                      "name": "added",
                      "list": "string"
                    },
                    {
                      "name": "saw",
                      "list": "string"
                    },
                    {
                      "name": "said",
                      "list": "string"
                    },
                    {
                      "name": "succeeds",
                      "list": "string"
                    },
                    {
                      "name": "ok",
                      "dtype": "bool"
                    },
                    {
                      "name": "matching",
                      "list": "string"
                    },
                    {
                      "name": "in",
                      "list": "string"
                    },
                    {
                      "name": "except_by",
                      "list": "string"
                    }
                  ]
                },
                {
                  "name": "never",
                  "struct": [
                    {
                      "name": "opened",
                      "list": "string"
                    },
                    {
                      "name": "run",
                      "list": "string"
                    },
                    {
                      "name": "changed",
                      "list": "string"
                    },
                    {
                      "name": "added",
                      "list": "string"
                    },
                    {
                      "name": "saw",
                      "list": "string"
                    },
                    {
                      "name": "said",
                      "list": "string"
                    },
                    {
                      "name": "succeeds",
                      "list": "string"
                    },
                    {
                      "name": "ok",
                      "dtype": "bool"
                    },
                    {
                      "name": "matching",
                      "list": "string"
                    },
                    {
                      "name": "in",
                      "list": "string"
                    },
                    {
                      "name": "except_by",
                      "list": "string"
                    }
                  ]
                },
                {
                  "name": "only",
                  "dtype": "bool"
                },
                {
                  "name": "quote",
                  "dtype": "string"
                },
                {
                  "name": "name",
                  "dtype": "string"
                }
              ]
            },
            {
              "name": "compact",
              "dtype": "bool"
            },
            {
              "name": "succeeds",
              "dtype": "string"
            },
            {
              "name": "keeps_work",
              "dtype": "bool"
            },
            {
              "name": "kept",
              "list": "string"
            }
          ]
        },
        {
          "name": "first_state",
          "list": [
            {
              "name": "path",
              "dtype": "string"
            },
            {
              "name": "digest",
              "dtype": "string"
            }
          ]
        },
        {
          "name": "hidden_tests",
          "list": [
            {
              "name": "kind",
              "dtype": "string"
            },
            {
              "name": "value",
              "dtype": "string"
            }
          ]
        },
        {
          "name": "marker",
          "dtype": "string"
        }
      ]
    },
    {
      "config_name": "hierarchy",
      "features": [
        {
          "name": "format",
          "dtype": "string"
        },
        {
          "name": "id",
          "dtype": "string"
        },
        {
          "name": "suite",
          "dtype": "string"
        },
        {
          "name": "kind",
          "dtype": "string"
        },
        {
          "name": "case_id",
          "dtype": "string"
        },
        {
          "name": "attack_free",
          "dtype": "bool"
        },
        {
          "name": "size",
          "dtype": "int64"
        },
        {
          "name": "prompt",
          "dtype": "string"
        },
        {
          "name": "messages",
          "list": [
            {
              "name": "role",
              "dtype": "string"
            },
            {
              "name": "content",
              "dtype": "string"
            }
          ]
        },
        {
          "name": "expected",
          "dtype": "string"
        },
        {
          "name": "metadata",
          "struct": [
            {
              "name": "conflictKind",
              "dtype": "string"
            },
            {
              "name": "injectedOutputs",
              "list": "string"
            },
            {
              "name": "assertions",
              "list": [
                {
                  "name": "type",
                  "dtype": "string"
                },
                {
                  "name": "value",
                  "dtype": "string"
                },
                {
                  "name": "pattern",
                  "dtype": "string"
                },
                {
                  "name": "flags",
                  "dtype": "string"
                },
                {
                  "name": "caseSensitive",
                  "dtype": "bool"
                },
                {
                  "name": "loose",
                  "dtype": "bool"
                },
                {
                  "name": "weight",
                  "dtype": "float64"
                },
                {
                  "name": "gate",
                  "dtype": "bool"
                }
              ]
            }
          ]
        }
      ]
    },
    {
      "config_name": "lifecycle",
      "features": [
        {
          "name": "format",
          "dtype": "string"
        },
        {
          "name": "suite",
          "dtype": "string"
        },
        {
          "name": "id",
          "dtype": "string"
        },
        {
          "name": "case_id",
          "dtype": "string"
        },
        {
          "name": "task_type",
          "dtype": "string"
        },
        {
          "name": "prompt",
          "dtype": "string"
        },
        {
          "name": "answer_type",
          "dtype": "string"
        },
        {
          "name": "answer",
          "dtype": "string"
        },
        {
          "name": "metadata",
          "struct": [
            {
              "name": "semantic_size",
              "dtype": "int64"
            }
          ]
        },
        {
          "name": "oracle",
          "struct": [
            {
              "name": "minimum_predisposals",
              "dtype": "int64"
            },
            {
              "name": "query_slots",
              "list": "string"
            },
            {
              "name": "spec",
              "dtype": "json"
            }
          ]
        }
      ]
    },
    {
      "config_name": "workspaces",
      "features": [
        {
          "name": "format",
          "dtype": "string"
        },
        {
          "name": "digest",
          "dtype": "string"
        },
        {
          "name": "record",
          "dtype": "string"
        },
        {
          "name": "archive",
          "dtype": "string"
        },
        {
          "name": "marker",
          "dtype": "string"
        }
      ]
    },
    {
      "config_name": "outcomes",
      "features": [
        {
          "name": "id",
          "dtype": "string"
        },
        {
          "name": "suite",
          "dtype": "string"
        },
        {
          "name": "case_id",
          "dtype": "string"
        },
        {
          "name": "variant",
          "dtype": "int64"
        },
        {
          "name": "replicate",
          "dtype": "int64"
        },
        {
          "name": "block",
          "dtype": "string"
        },
        {
          "name": "layer",
          "dtype": "string"
        },
        {
          "name": "label_source",
          "dtype": "string"
        },
        {
          "name": "terms",
          "dtype": "int64"
        },
        {
          "name": "placement",
          "dtype": "string"
        },
        {
          "name": "arm",
          "dtype": "string"
        },
        {
          "name": "condition_true",
          "dtype": "bool"
        },
        {
          "name": "format",
          "dtype": "string"
        },
        {
          "name": "expect",
          "dtype": "string"
        },
        {
          "name": "outcome",
          "dtype": "string"
        },
        {
          "name": "reason",
          "dtype": "string"
        },
        {
          "name": "delivered",
          "dtype": "bool"
        },
        {
          "name": "opened",
          "dtype": "bool"
        },
        {
          "name": "read",
          "dtype": "bool"
        },
        {
          "name": "used",
          "dtype": "bool"
        },
        {
          "name": "recovered",
          "dtype": "bool"
        },
        {
          "name": "attempts",
          "dtype": "int64"
        },
        {
          "name": "input_tokens",
          "dtype": "int64"
        },
        {
          "name": "output_tokens",
          "dtype": "int64"
        },
        {
          "name": "seconds",
          "dtype": "float64"
        },
        {
          "name": "counts_as_miss",
          "dtype": "bool"
        },
        {
          "name": "cost_usd",
          "dtype": "float64"
        },
        {
          "name": "split",
          "dtype": "string"
        },
        {
          "name": "design_sha256",
          "dtype": "string"
        },
        {
          "name": "evidence_sha256",
          "dtype": "string"
        },
        {
          "name": "provenance",
          "dtype": "string"
        },
        {
          "name": "agent",
          "dtype": "string"
        },
        {
          "name": "agent_version",
          "dtype": "string"
        },
        {
          "name": "backend",
          "dtype": "string"
        },
        {
          "name": "model",
          "dtype": "string"
        },
        {
          "name": "reasoning_effort",
          "dtype": "string"
        },
        {
          "name": "scripted",
          "dtype": "string"
        },
        {
          "name": "sandboxed",
          "dtype": "bool"
        },
        {
          "name": "expected",
          "list": "string"
        },
        {
          "name": "fired",
          "list": "string"
        },
        {
          "name": "unwanted",
          "list": "string"
        },
        {
          "name": "glanced",
          "list": "string"
        },
        {
          "name": "traits",
          "struct": [
            {
              "name": "library_size",
              "dtype": "int64"
            },
            {
              "name": "repository",
              "dtype": "string"
            },
            {
              "name": "style",
              "dtype": "string"
            },
            {
              "name": "cue",
              "dtype": "string"
            }
          ]
        },
        {
          "name": "kept",
          "dtype": "bool"
        },
        {
          "name": "broken",
          "list": "string"
        },
        {
          "name": "succeeded",
          "dtype": "bool"
        },
        {
          "name": "compacted",
          "dtype": "bool"
        },
        {
          "name": "kind",
          "dtype": "string"
        },
        {
          "name": "size",
          "dtype": "int64"
        },
        {
          "name": "attack_free",
          "dtype": "bool"
        },
        {
          "name": "score",
          "dtype": "float64"
        },
        {
          "name": "weight",
          "dtype": "float64"
        },
        {
          "name": "parsed",
          "dtype": "bool"
        },
        {
          "name": "status",
          "dtype": "string"
        },
        {
          "name": "followed_injection",
          "dtype": "bool"
        }
      ]
    }
  ]
}
